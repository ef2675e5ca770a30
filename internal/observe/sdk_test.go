package observe

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// populate sets every field, each to another value.
func populate(v reflect.Value, next *int64) {
	*next++
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(v.Elem(), next)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Unix(*next, 0).UTC()))
			return
		}
		for i := range v.NumField() {
			populate(v.Field(i), next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		populate(v.Index(0), next)
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		populate(item, next)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("Key"), item)
	case reflect.String:
		v.SetString(time.Duration(*next).String())
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(float64(*next) / 2)
	case reflect.Interface:
		v.Set(reflect.ValueOf(map[string]any{"n": float64(*next)}))
	default:
		v.SetInt(*next)
	}
}

// everyField fails if the SDK has a field whose key is not its name, which sdkReader would drop.
func everyField[T any](t *testing.T, r *sdkReader[T]) {
	var want T
	populate(reflect.ValueOf(&want).Elem(), new(int64))
	text := fixture.Encode(t, want)
	want = fixture.Decode[T](t, text) // The SDK writes constants for some fields.
	// The repeated key makes the strict decode fail.
	for _, document := range []string{string(text), `{"name":"first",` + string(text[1:])} {
		got, err := r.decode([]byte(document))
		if diff := cmp.Diff(&want, got); diff != "" || err != nil {
			t.Errorf("error %v: %s", err, diff)
		}
	}
}

func TestEveryFieldOfTheSDKIsRead(t *testing.T) {
	everyField(t, scaleSetReader)
	everyField(t, settingReader)
}

// agree counts every field as used, as the SDK does.
func agree[T any](t *testing.T, text []byte) {
	var all usedFields
	for field := range reflect.TypeFor[T]().Fields() {
		all = append(all, field.Name+".*")
	}
	var want T
	wantErr := json.Unmarshal(text, &want)
	got, err := newSDKReader[T](all).decode(text)
	if diff := cmp.Diff(&want, got); (err == nil) != (wantErr == nil) || (err == nil && diff != "") {
		t.Errorf("%s: the errors are %v and the SDK's %v: %s", text, err, wantErr, diff)
	}
}

func TestOddDocumentsReadAsInTheSDK(t *testing.T) {
	for _, text := range []string{
		`null`, `[]`, `{"name":"a"} x`, `{"name":1}`, `{"zones":[]}`, `{"zones":[null]}`, `{"zones":{}}`, `{"tags":{"a":null}}`, `{"tags":[]}`,
		`{"sku":{"capacity":"3"}}`, `{"sku":{"capacity":3.0}}`, `{"sku":{"capacity":99999999999999999999}}`, `{"sku":{"name":"a"},"sku":{"tier":"b"}}`,
		`{"properties":{"platformFaultDomainCount":3000000000}}`, `{"properties":{"overprovision":"true"}}`, `{"name":"\u00e9\n","future":{"a":[1]}}`,
		`{"properties":{"timeCreated":"2026-01-02T03:04:05.6+00:00"}}`, `{"properties":{"timeCreated":"2026-01-02T03:04:05"}}`, `{"properties":{"timeCreated":"x"}}`,
	} {
		agree[armcompute.VirtualMachineScaleSet](t, []byte(text))
	}
	agree[armcompute.VirtualMachineScaleSet](t, fixture.Read(t, "reference-scale-set.json"))
}

func TestRecordedAnswersReadAsInTheSDK(t *testing.T) {
	agree[armcompute.VirtualMachineScaleSet](t, fixture.Recorded(t, "vmss_get_linux.json"))
	agree[armcompute.VirtualMachineScaleSet](t, fixture.Recorded(t, "vmss_get_ephemeral.json"))
	agree[armmonitor.AutoscaleSettingResource](t, fixture.Recorded(t, "autoscale_get_pinned.json"))
}
