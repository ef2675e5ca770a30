package input

import (
	"bytes"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// readField decodes the next value into field, replacing its previous value.
func (d *decoder) readField(form *Form, field Field) {
	field.SetZero()
	if form.InString && d.Kind() == jsonread.String {
		d.readEmbeddedJSON(form, field)
		return
	}
	switch field := allocate(field).(type) {
	case Scalar:
		d.readScalar(form.Kind, field)
	case mapField:
		*field.value = d.readMap()
	case rawField:
		if d.expectKind("an object", jsonread.Object) {
			*field.value = bytes.Clone(d.Raw())
		}
	case slice:
		d.readList(form.Item, field)
	case Fields:
		if form.Kind == LooseObject {
			d.readLooseObject(field)
		} else {
			d.readObject(form, field)
		}
	}
}

func (d *decoder) readMap() map[string]string {
	offset := d.Offset()
	if !d.expectKind("an object of strings", jsonread.Object) {
		return nil
	}
	entries, entryCount := map[string]string{}, 0
	for key := range d.Fields {
		if entryCount++; entryCount <= MaxEntries {
			var value string
			d.withPath(key, func() { d.readField(&text, StringField(&value)) })
			entries[key] = value
		}
	}
	if entryCount > MaxEntries {
		d.addFault(offset, "%s", formatTooMany(MaxEntries, "entries"))
	}
	return entries
}

func (d *decoder) readList(itemForm *Form, items slice) {
	offset := d.Offset()
	if !d.expectKind("a list", jsonread.Array) {
		return
	}
	for index := range d.Items {
		switch {
		case index < MaxItems:
			d.withPath(formatIndex(index), func() { d.readField(itemForm, items.appendItem()) })
		case index == MaxItems:
			d.addFault(offset, "%s", formatTooMany(MaxItems, "items"))
		}
	}
}

func (d *decoder) readObject(form *Form, fields Fields) {
	offset, previousFaultCount := d.Offset(), len(d.faults)
	if !d.expectKind("an object with "+quote.List(listNames(form.Members), " and "), jsonread.Object) {
		return
	}
	present := Fields{}
	for key := range d.Fields {
		d.withPath(key, func() {
			switch member, known := Find(form.Members, key); {
			case !known:
				d.reportUnknownKey(key, form.Members)
			case d.Kind() != jsonread.Null:
				d.readField(&member.Form, fields[key])
				present[key] = fields[key]
			}
		})
	}
	for _, member := range form.Members {
		if member.Required && present[member.Name] == nil {
			d.withPath(member.Name, func() { d.addFault(offset, "is missing; set it") })
		}
	}
	if form.Check != nil && len(d.faults) == previousFaultCount {
		if err := form.Check(present); err != nil {
			d.addFault(offset, "%v", err)
		}
	}
}

func (d *decoder) readLooseObject(fields Fields) {
	if d.Kind() != jsonread.Object {
		return
	}
	for key := range d.Fields {
		if fields[key] != nil && d.Kind() == jsonread.String {
			d.readField(&text, fields[key])
		}
	}
}

// readEmbeddedJSON decodes the JSON object or list that the next string holds. Its faults
// keep their paths, and all have the position of the string.
func (d *decoder) readEmbeddedJSON(form *Form, field Field) {
	offset := d.Offset()
	inner := newDecoder([]byte(d.Text()))
	kind, expected := jsonread.Object, "object; make it an object"
	if form.Kind == List {
		kind, expected = jsonread.Array, "list; make it a list"
	}
	if _, err := inner.checkDocument(kind); err != nil {
		d.addFault(offset, "is a string that holds no JSON %s", expected)
		return
	}
	inner.path = ""
	inner.readField(form, field)
	for _, fault := range inner.faults {
		d.withPath(fault.Path, func() { d.addFault(offset, "%s", fault.Message) })
	}
}
