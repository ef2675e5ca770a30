package pool

import (
	"bytes"
	"errors"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// ParseInputs reads a terraform.tfvars.json: the contract's inputs, with the
// user's variables beside them.
//
// It takes UTF-8, and UTF-16 with a byte order mark, up to 4 MiB and 64 levels
// deep. A list may have 100 items, and a map 10,000 entries. Null is the same as
// leaving a name out. Values convert as in Terraform, so "true" is a boolean,
// "64" a number, and 4711 a tag's value. Only kubernetes_version must be a string
// already, because it is hashed.
//
// It fails on syntax, duplicate keys, unknown names and wrong types, and then
// adds what is wrong with the other values, so that one error has it all.
// Otherwise it leaves values to [Inputs.Validate] and [PlanApply]: a pool with
// a bad value can still be refreshed and destroyed.
//
// With an error, such as a misspelt name, the Inputs hold what can still be
// relied on, and PlanApply refuses them. [Locate], [Refresh] and [PlanDestroy]
// work if the tags and the exports could be read. [PlanBootstrap] works if the
// inputs of the custom data and of the scale set's name could be read too. A
// typo such as vm_sise also makes vm_size invalid. If vm_size cannot be read,
// [Variables.VMSize] holds a placeholder, so that it is not taken for the
// default. Do not show or store such Inputs.
func ParseInputs(tfvarsJSON []byte) (Inputs, error) {
	in, report, unreadable := inputFields.Parse(tfvarsJSON)
	if unreadable != nil {
		return Inputs{}, syntaxFault(ErrInvalid, report.SyntaxErrorPath, unreadable)
	}
	if len(report.Faults) == 0 {
		return in, nil
	}
	_, invalid := in.Validate()
	return in.usablePart(report.Failed), parseError(report, invalid)
}

// ParseVariables reads the user's variables alone, as a webhook has them, by
// the rules of [ParseInputs]. An empty document or null sets nothing.
func ParseVariables(json []byte) (Variables, error) {
	if setsNothing(json) {
		return Variables{}, nil
	}
	v, report, unreadable := variableFields.Parse(json)
	if unreadable != nil {
		return Variables{}, syntaxFault(ErrInvalid, report.SyntaxErrorPath, unreadable)
	}
	if len(report.Faults) == 0 {
		return v, nil
	}
	_, invalid := v.Validate()
	return Variables{}, parseError(report, invalid)
}

// WithVariablesJSON returns the inputs with Variables replaced by those in raw,
// which it reads as [ParseVariables] does. It is for a caller that has the other
// inputs in Go, and the user's variables as JSON. Set the other inputs first.
//
// With an error, such as a misspelt name, the result holds what can still be
// relied on, by the rules of [ParseInputs]: [PlanApply] refuses it, and
// [PlanBootstrap] takes it if the inputs of the custom data and of the name could
// be read. If raw is not a JSON object at all, every variable counts as unreadable.
func (in Inputs) WithVariablesJSON(raw []byte) (Inputs, error) {
	in.Variables = Variables{}
	if setsNothing(raw) {
		return in, nil
	}
	v, report, unreadable := variableFields.Parse(raw)
	if unreadable != nil {
		isVariable := func(name string) bool {
			_, found := input.Find(input.Variables, name)
			return found
		}
		return in.usablePart(isVariable), syntaxFault(ErrInvalid, report.SyntaxErrorPath, unreadable)
	}
	if in.Variables = v; len(report.Faults) == 0 {
		return in, nil
	}
	_, invalid := in.Validate()
	return in.usablePart(report.Failed), parseError(report, invalid)
}

func setsNothing(variables []byte) bool {
	text := bytes.TrimSpace(variables)
	return len(text) == 0 || string(text) == "null"
}

// parseError joins the parser's faults with those that validation found in the
// values. It leaves out any that may only follow from a value that did not parse.
func parseError(report input.Report, invalid error) error {
	var all faults
	for _, f := range report.Faults {
		all = append(all, Fault{
			Kind: ErrInvalid, Field: f.Path, Line: f.Position.Line, Column: f.Position.Column, Message: f.Message,
		})
	}
	for _, f := range Faults(invalid) {
		if errors.Is(f, ErrInvalid) && report.CanCheck(rootOf(f.Field)) {
			all = append(all, f)
		}
	}
	return all.err()
}

// syntaxFault is the fault for a document that cannot be read. If the path near
// lies in a known input, the message names that input as a hint.
func syntaxFault(kind error, near string, err error) Fault {
	f := Fault{Kind: kind, Message: err.Error()}
	if at, placed := errors.AsType[*jsonread.Error](err); placed {
		f.Line, f.Column, f.Message = at.Position.Line, at.Position.Column, "cannot read the JSON: "+at.Reason
	}
	if _, known := input.Find(input.All(), rootOf(near)); known {
		f.Message += " (in or after " + rootOf(near) + ")"
	}
	return f
}
