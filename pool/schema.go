package pool

import (
	"encoding/json"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// JSONType is the canonical JSON type of a variable. [ParseVariables] also converts other types, such as "64" to 64.
type JSONType string

// The JSON types. All but the last are named as in JSON Schema.
const (
	JSONString  JSONType = "string"
	JSONBoolean JSONType = "boolean"
	JSONInteger JSONType = "integer"
	JSONNumber  JSONType = "number"
	JSONArray   JSONType = "array"
	JSONObject  JSONType = "object"
	// JSONIntOrString is a count such as 2, or a percentage such as "25%".
	JSONIntOrString JSONType = "int-or-string"
)

// VariableSchema describes a variable, a field of an object, or the elements of an array or a map.
// An object with neither Fields nor Element accepts any content.
type VariableSchema struct {
	// Name is the JSON key. It is empty for an element, and so is Description.
	Name        string
	Type        JSONType
	Description string
	// Required is true for a field that [ParseVariables] requires. No variable is required by itself.
	Required bool
	// Default is the JSON of the value that an unset variable or field has. It is nil if
	// there is none or if it depends on the pool, and Description then gives the behavior.
	Default json.RawMessage
	// Enum has the allowed strings in their canonical letter case, or is nil if they are not a fixed set.
	Enum []string
	// Minimum and Maximum are the inclusive bounds of an integer, or nil.
	Minimum, Maximum *int
	// Effect is what a change of the variable does, as from [lifecycle.ChangeOf] with autoscaling
	// disabled. It is empty for a field and for an element.
	Effect lifecycle.Effect
	// Element describes the items of an array, or the values of an object that is a map.
	Element *VariableSchema
	// Fields are the keys of an object that is not a map.
	Fields []VariableSchema
}

// DescribeVariables returns the schema of every variable, in the order of the fields of [Variables].
// It is for generating a CRD, a form or a reference page. [Variables.Validate] checks
// more than a schema expresses, such as conflicts between variables.
func DescribeVariables() []VariableSchema { return describeRows(input.Variables) }

func describeRows(rows []input.Row) (schemas []VariableSchema) {
	for _, row := range rows {
		schema := describeForm(row.Form)
		schema.Name, schema.Description, schema.Required = row.Name, row.Description, row.Required
		schema.Effect = lifecycle.Effect(row.Effect.Kind)
		if row.Default != nil {
			schema.Default, _ = json.Marshal(row.Default) // A default is a string, a boolean or an integer.
		} else if row.Form.Kind == input.Bool {
			schema.Default = json.RawMessage("false")
		}
		schemas = append(schemas, schema)
	}
	return schemas
}

var jsonTypes = map[input.Kind]JSONType{
	input.Text: JSONString, input.Choice: JSONString, input.Verbatim: JSONString, input.CountOrPercent: JSONIntOrString,
	input.Bool: JSONBoolean, input.Int: JSONInteger, input.Number: JSONNumber, input.List: JSONArray,
	input.TextMap: JSONObject, input.RawObject: JSONObject, input.Object: JSONObject, input.LooseObject: JSONObject,
}

func describeForm(form input.Form) VariableSchema {
	schema := VariableSchema{Type: jsonTypes[form.Kind], Fields: describeRows(form.Members)}
	switch {
	case form.OnlySpellings:
		schema.Enum = slices.Clone(form.Spellings)
	case form.Range != input.Range{}:
		schema.Minimum, schema.Maximum = new(form.Range.Min), new(form.Range.Max)
	case form.Item != nil:
		schema.Element = new(describeForm(*form.Item))
	case form.Kind == input.TextMap:
		schema.Element = &VariableSchema{Type: JSONString}
	}
	return schema
}
