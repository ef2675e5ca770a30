package input

import (
	"errors"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

const maxDocumentBytes = 4 << 20

// MaxFaults bounds the size of an error. A [Report] has at most one more fault, which indicates truncation.
const MaxFaults = 100

// Report lists the duplicate keys, unknown names and wrong types of a document.
type Report struct {
	Faults []Fault
	// SyntaxErrorPath is the path that was being read when a syntax error occurred, or "".
	SyntaxErrorPath string

	rows []Row
	// present holds the document's top-level keys.
	present map[string]bool
	// failed holds the inputs that have a fault or are probably misspelled.
	failed map[string]bool
}

// Parse decodes a terraform.tfvars.json. It checks names and types, and leaves ranges to [Binding.Check].
// An input that is absent or null keeps its zero value, and so does one for which [Report.Failed]
// is true. The error is for a document that cannot be decoded at all.
func (b Binding[T]) Parse(file []byte) (value T, report Report, err error) {
	if len(file) > maxDocumentBytes {
		return value, report, errors.New("the document is larger than 4 MiB; make it smaller")
	}
	text, err := jsonread.UTF8(file)
	if err != nil {
		return value, report, err
	}
	d := newDecoder(text)
	present, err := d.checkDocument(jsonread.Object)
	if err != nil {
		return value, Report{SyntaxErrorPath: d.path}, err
	}
	fields := b.Fields(&value)
	d.readInputs(b.Rows, fields)
	for _, row := range b.Rows {
		if d.failed[row.Name] {
			fields[row.Name].SetZero()
		}
	}
	return value, Report{Faults: d.faults, rows: b.Rows, present: present, failed: d.failed}, nil
}

// readInputs decodes the top-level object, and marks as failed each absent input that an unknown key resembles.
func (d *decoder) readInputs(rows []Row, fields Fields) {
	var suggested []string
	unknownCount, hasValue := 0, map[string]bool{}
	for key := range d.Fields {
		d.input, d.path = key, key
		switch row, known := Find(rows, key); {
		case !known:
			if unknownCount++; unknownCount <= MaxFaults+1 {
				suggested = append(suggested, d.reportUnknownInput(key, rows)...)
			}
		case d.Kind() != jsonread.Null:
			if !hasValue[key] && !d.canSkipInput() { // checkDocument has reported a duplicate key.
				d.readField(&row.Form, fields[key])
			}
			hasValue[key] = true
		}
	}
	for _, row := range rows {
		// Unknown keys above the limit were not examined, so any of them may be a misspelling of this input.
		if !hasValue[row.Name] && (unknownCount > MaxFaults+1 || slices.Contains(suggested, row.Name)) {
			d.failed[row.Name] = true
		}
	}
}

func (d *decoder) reportUnknownInput(key string, rows []Row) (suggested []string) {
	if _, inContract := Find(Contract, key); inContract {
		d.addFault(d.KeyOffset(), "comes from the contract and is no variable; remove it")
		return nil
	}
	return d.reportUnknownKey(key, rows)
}

// Failed reports whether an input has a fault, or is probably misspelled.
func (r Report) Failed(name string) bool { return r.failed[name] }

// CanCheck reports whether the document has the input, and it and the inputs that its check reads were decoded.
func (r Report) CanCheck(name string) bool {
	row, known := Find(r.rows, name)
	return known && r.present[name] && !r.Failed(name) && !slices.ContainsFunc(row.CheckedWith, r.Failed)
}
