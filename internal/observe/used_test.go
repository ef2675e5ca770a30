package observe

import (
	"reflect"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/go-json-experiment/json/jsontext"
)

// A misspelt path would let a wrong type through in a field that is used.
func TestEveryUsedFieldIsOneOfTheSDK(t *testing.T) {
	for root, fields := range map[reflect.Type]usedFields{
		reflect.TypeFor[armcompute.VirtualMachineScaleSet]():   scaleSetFields,
		reflect.TypeFor[armmonitor.AutoscaleSettingResource](): settingFields,
	} {
		for _, field := range fields {
			path := "." + strings.TrimSuffix(field, ".*")
			if found := fieldPath(root, jsontext.Pointer(strings.ReplaceAll(path, ".", "/"))); !strings.EqualFold(found, path) {
				t.Errorf("%v has no %s, only %s", root, path, found)
			}
		}
	}
}
