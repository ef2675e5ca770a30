package observe

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// sdkReader decodes a resource into the SDK's type for it.
type sdkReader[T any] struct {
	used usedFields
	// plain has, for each struct in T, a pointer to a struct with the same fields and no
	// methods. The SDK's UnmarshalJSON methods read a value again at each level above it,
	// and fail on any field of the wrong type.
	plain   map[reflect.Type]reflect.Type
	options json.Options
}

var (
	scaleSetReader     = newSDKReader[armcompute.VirtualMachineScaleSet](scaleSetFields)
	settingReader      = newSDKReader[armmonitor.AutoscaleSettingResource](settingFields)
	otherSettingReader = newSDKReader[armmonitor.AutoscaleSettingResource](otherSettingFields)

	sdkTimes = json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalTime))
)

func newSDKReader[T any](used usedFields) *sdkReader[T] {
	r := &sdkReader[T]{used: used, plain: map[reflect.Type]reflect.Type{}}
	for queue := []reflect.Type{reflect.TypeFor[T]()}; len(queue) > 0; queue = queue[1:] {
		if t := innermost(queue[0]); hasFields(t) && r.plain[t] == nil {
			r.plain[t] = reflect.PointerTo(reflect.StructOf(slices.Collect(t.Fields())))
			for field := range t.Fields() {
				queue = append(queue, field.Type)
			}
		}
	}
	r.options = json.JoinOptions(jsonread.AnyCase, json.WithUnmarshalers(json.UnmarshalFromFunc(r.unmarshal)))
	return r
}

// decode fails only if a used field has the wrong type. Any other such field is left nil.
func (r *sdkReader[T]) decode(text []byte) (*T, error) {
	resource := new(T)
	return resource, jsonread.Unmarshal(text, resource, r.options)
}

// unmarshal is called for every value in the resource.
func (r *sdkReader[T]) unmarshal(d *jsontext.Decoder, out any) error {
	v := reflect.ValueOf(out)
	v.Elem().SetZero() // As in the SDK, a repeated key replaces the earlier value.
	if holdsMembers(v.Type(), d.PeekKind()) {
		if t := r.plain[v.Type().Elem()]; t != nil {
			return json.UnmarshalDecode(d, v.Convert(t).Interface())
		}
		return errors.ErrUnsupported // The library then decodes it as usual.
	}
	value, err := d.ReadValue()
	if err != nil || jsonread.Unmarshal(value, out, sdkTimes) == nil {
		return err
	}
	if r.used.has(fieldPath(reflect.TypeFor[T](), d.StackPointer())) {
		return &json.SemanticError{JSONPointer: d.StackPointer()}
	}
	v.Elem().SetZero()
	return nil
}

// holdsMembers reports whether a value is an object or a list that fits its type.
func holdsMembers(t reflect.Type, kind jsontext.Kind) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return (kind == '[' && t.Kind() == reflect.Slice) || (kind == '{' && (t.Kind() == reflect.Map || hasFields(t)))
}

func hasFields(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]()
}

// innermost returns the T of *T, []*T and map[string]*T.
func innermost(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

// fieldPath gives the SDK's fields that a pointer into t leads through, such as
// ".SKU.Capacity". It leaves out indexes and the keys of maps.
func fieldPath(t reflect.Type, pointer jsontext.Pointer) (path string) {
	for key := range pointer.Tokens() {
		if t.Kind() != reflect.Struct {
			continue
		}
		if field, found := t.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) }); found {
			path, t = path+"."+field.Name, innermost(field.Type)
		}
	}
	return path
}

func unmarshalTime(d *jsontext.Decoder, out *time.Time) (err error) {
	var text string
	if err := json.UnmarshalDecode(d, &text); err != nil {
		return err
	}
	*out, err = parseTime(text)
	return err
}

// parseTime takes the forms that the SDK takes, and a time with no zone as UTC.
func parseTime(text string) (t time.Time, err error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05"} {
		if t, err = time.ParseInLocation(layout, strings.ToUpper(text), time.UTC); err == nil {
			break
		}
	}
	return t, err
}
