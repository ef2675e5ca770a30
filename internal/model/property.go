package model

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// property is the concern of a variable whose row has an [input.Property].
type property struct {
	input.Row
	// value is "" while the variable is unset.
	value string
	// whileUnset is what the description then has, if anything.
	whileUnset string
}

// Stored digests have these two flags even while they are false.
const (
	fieldEncryption  = "encryption_at_host"
	fieldDiagnostics = "boot_diagnostics"
)

// flag returns the concern of one of those two.
func (s *Spec) flag(name string) property {
	row, _ := input.Find(input.Properties, name)
	return property{Row: row, value: s.Properties[name], whileUnset: "false"}
}

// create leaves an unset property out. Azure may refuse even a false one, as it
// does encryptionAtHost in a subscription without that feature, and
// zoneBalance below two zones.
func (p property) create(body newBody) {
	if p.value != "" {
		setAt(body.VirtualMachineScaleSet, p.Property.Path, p.value)
	}
}

func (p property) diff(d *differ) {
	listed := valueAt(d.observed, p.Property.Path)
	have, desired := cmp.Or(listed, p.Off()), cmp.Or(p.value, p.Off())
	if p.Effect != input.InName {
		if desired != "" && d.compareText(p.Name, have, desired) {
			setAt(&d.Body, p.Property.Path, desired)
		}
	} else if listed != "" || !p.Property.AzureChooses {
		d.compareFixed(p.Name, cmp.Or(p.Property.Noun, p.Name), have, p.value)
	}
}

func (p property) describe() []Change { return ifSet(p.Name, cmp.Or(p.value, p.whileUnset)) }

// valueAt returns the property at a path in a struct of the SDK, or "" if it is absent.
func valueAt(resource any, path string) string {
	v := reflect.ValueOf(resource)
	for key := range strings.SplitSeq(path, ".") {
		if v = fieldOf(v, key); !v.IsValid() || v.IsNil() {
			return ""
		}
	}
	return fmt.Sprint(v.Elem())
}

// setAt sets the property at a path in a struct of the SDK, and adds the objects on the way.
func setAt(body any, path, value string) {
	v := reflect.ValueOf(body)
	for key := range strings.SplitSeq(path, ".") {
		if v = fieldOf(v, key); !v.IsValid() {
			return // a mistake in the row, which the row's tests report
		}
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
	}
	switch v = v.Elem(); v.Kind() {
	case reflect.String:
		v.SetString(value)
	case reflect.Bool:
		v.SetBool(value == "true")
	default:
		n, _ := strconv.ParseInt(value, 10, 64) // it was written from an int
		v.SetInt(n)
	}
}

// fieldOf finds a JSON key's field in *object. The SDK has no JSON tags, and
// names each field like its key.
func fieldOf(object reflect.Value, key string) reflect.Value {
	return object.Elem().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
}
