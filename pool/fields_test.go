package pool

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// listJSONKeys returns the sorted JSON keys of a struct's fields.
func listJSONKeys(structType reflect.Type) (keys []string) {
	for field := range structType.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Name == "Variables" {
			keys = append(keys, listJSONKeys(field.Type)...)
		} else if field.Name != "NoUpgradeOnModelLimit" {
			keys = append(keys, key)
		}
	}
	return slices.Sorted(slices.Values(keys))
}

func checkBinding[T any](t *testing.T, rows []input.Row, fields input.Field) {
	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
	}
	slices.Sort(names)
	accessors := slices.Sorted(maps.Keys(fields.(input.Fields)))
	if diff := cmp.Diff(names, accessors) + cmp.Diff(names, listJSONKeys(reflect.TypeFor[T]())); diff != "" {
		t.Errorf("the rows, accessors and JSON tags of %v differ: %s", reflect.TypeFor[T](), diff)
	}
}

func TestEveryRowHasFieldAndAccessor(t *testing.T) {
	listMembers := func(name string) []input.Row {
		row, _ := input.Find(input.All(), name)
		if row.Form.Item != nil {
			return row.Form.Item.Members
		}
		return row.Form.Members
	}
	checkBinding[Inputs](t, input.All(), bindInputs(new(Inputs)))
	checkBinding[ObjectRef](t, listMembers("captf_cluster"), bindObjectRef(new(ObjectRef)))
	checkBinding[Autoscaling](t, listMembers("autoscaling"), bindAutoscaling(new(Autoscaling)))
	checkBinding[DataDisk](t, listMembers("data_disks"), bindDataDisk(new(DataDisk)))
	checkBinding[Extension](t, listMembers("extensions"), bindExtension(new(Extension)))
	checkBinding[ImagePlan](t, listMembers("image_plan"), bindImagePlan(new(ImagePlan)))
	checkBinding[MarketplaceImage](t, listMembers("marketplace_image"), bindMarketplaceImage(new(MarketplaceImage)))
	checkBinding[MaintenanceWindow](t, listMembers("maintenance_windows"), bindMaintenanceWindow(new(MaintenanceWindow)))
}

func TestRowsAreConsistent(t *testing.T) {
	for _, f := range input.All() {
		if f.Property.Path != "" && (!f.Form.IsScalar() || (f.Effect != input.InModel && f.Effect != input.InName)) {
			t.Errorf("%s has a Property, so it must be a text, a flag or a whole number, with the effect InModel or InName", f.Name)
		}
		for _, name := range f.CheckedWith {
			if _, known := input.Find(input.All(), name); !known {
				t.Errorf("%s is checked with %s, which is no input", f.Name, name)
			}
		}
	}
}

func TestTheTableSpellsChoicesAsTheConstantsDo(t *testing.T) {
	constants := []DiskType{DiskPremiumLRS, DiskPremiumZRS, DiskStandardLRS, DiskStandardSSDLRS, DiskStandardSSDZRS}
	if !slices.EqualFunc(input.OSDiskTypes, constants, func(a string, b DiskType) bool { return a == string(b) }) {
		t.Errorf("disk types = %v, want %v", input.OSDiskTypes, constants)
	}
	if v := (Variables{}).withDefaults(); v.OSDiskStorageAccountType != DiskPremiumLRS || v.Autoscaler != AutoscalerNative {
		t.Errorf("the defaults are %s and %s", v.OSDiskStorageAccountType, v.Autoscaler)
	}
}
