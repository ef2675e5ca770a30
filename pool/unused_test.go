package pool_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// eachValue calls visit for every value in decoded JSON, with a function that replaces the value.
func eachValue(path string, value any, visit func(path string, set func(any))) {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			was := v[key]
			visit(path+"."+key, func(other any) { v[key] = other })
			v[key] = was
			eachValue(path+"."+key, was, visit)
		}
	case []any:
		for i, was := range v {
			visit(path, func(other any) { v[i] = other })
			v[i] = was
			eachValue(path, was, visit)
		}
	}
}

// Each value of each list in turn gets a type that no field has. The page must then be
// refused, or give the same outputs and requests as before, so no used field is lost.
func TestAWrongTypeIsRefusedOrChangesNothing(t *testing.T) {
	const options = `"spot":true,"trusted_launch":true,"encryption_at_host":true,"data_disks":[{"lun":0,"size_gib":8}],"replicas":1,
		"autoscaling":{"enabled":true,"min":1,"max":3}`
	same := inputs(t, "{"+options+"}")
	changed := inputs(t, "{"+options+`,"ip_forwarding":true,"os_disk_size_gib":512,"additional_tags":{"a":"b"},"image_id":"/sharedGalleries/g/images/i/versions/1.0.0"}`)
	g := running(t, same)
	g.FullInstances = true
	lists := []azuresim.List{azuresim.ScaleSets, azuresim.Settings, azuresim.Instances, azuresim.Interfaces}
	var pages []any
	for _, list := range lists {
		pages = append(pages, fixture.Decode[map[string]any](t, g.Page(list, g.scaleSet().Name))["value"])
	}
	decide := func() (results []any, err error) {
		seen := newObserved(t, g.Now())
		_, errSets := seen.AddScaleSetsJSON(fixture.Encode(t, pages[0]))
		_, errSettings := seen.AddAutoscaleSettingsJSON(fixture.Encode(t, pages[1]))
		_, errInstances := seen.AddInstancesJSON(g.scaleSet().Name, fixture.Encode(t, pages[2]))
		_, errNICs := seen.AddNetworkInterfacesJSON(fixture.Encode(t, pages[3]))
		if err := errors.Join(errSets, errSettings, errInstances, errNICs); err != nil {
			return nil, err
		}
		return []any{refresh(t, same, seen, g.state), apply(t, same, seen, g.state), apply(t, changed, seen, g.state)}, nil
	}
	want, err := decide()
	fixture.Check(t, err)

	var ignored []string
	for n, page := range pages {
		eachValue(string(lists[n]), page, func(path string, set func(any)) {
			set(1.5)
			if strings.HasSuffix(path, "maxPrice") || strings.HasSuffix(path, "threshold") {
				set("x")
			}
			// What an instance was built from counts as unknown if it cannot be read.
			isMachine := lists[n] == azuresim.Instances && slices.ContainsFunc([]string{".sku", ".imageReference", ".diskSizeGB", ".linuxConfiguration"},
				func(key string) bool { return strings.Contains(path, key) })
			switch got, err := decide(); {
			case err == nil && !isMachine && !reflect.DeepEqual(want, got):
				t.Errorf("%s is used, and its wrong type is not reported", path)
			case err == nil:
				ignored = append(ignored, path)
			case !errors.Is(err, pool.ErrObserved):
				t.Errorf("%s: %v", path, err)
			}
		})
	}
	for _, list := range lists {
		if !slices.ContainsFunc(ignored, func(path string) bool { return strings.HasPrefix(path, string(list)+".") }) {
			t.Errorf("no field of %s is ignored", list)
		}
	}
}

func TestOnlyAUsedFieldNeedsTheRightType(t *testing.T) {
	const profile = `"properties":{"virtualMachineProfile":{%s}}`
	add := map[string]func(*pool.Observed, []byte) (string, error){
		"scale set": (*pool.Observed).AddScaleSetsJSON,
		"setting":   (*pool.Observed).AddAutoscaleSettingsJSON,
		"NIC":       (*pool.Observed).AddNetworkInterfacesJSON,
		"instance":  func(o *pool.Observed, page []byte) (string, error) { return o.AddInstancesJSON("a", page) },
	}
	for _, c := range []struct{ kind, members, refusal string }{
		{"scale set", fmt.Sprintf(profile, `"securityPostureReference":{"excludeExtensions":["Agent"]}`), ""},
		{"scale set", fmt.Sprintf(profile, `"extensionProfile":{"extensions":[{"properties":{"settings":1e999}},7]},"osProfile":{"secrets":{}}`), ""},
		{"scale set", `"sku":{"tier":1},"properties":{"timeCreated":{},"platformFaultDomainCount":3000000000,"overprovision":"no"}`, ""},
		{"scale set", `"identity":{"userAssignedIdentities":{"/a":{"principalId":1}}}`, ""},
		{"scale set", `"sku":{"capacity":"3"}`, ".SKU.Capacity"},
		{"scale set", `"properties":[]`, "entry[0].Properties has"},
		{"scale set", fmt.Sprintf(profile, `"diagnosticsProfile":{"bootDiagnostics":{"enabled":1}}`), ".BootDiagnostics.Enabled"},
		{"scale set", fmt.Sprintf(profile, `"networkProfile":{"healthProbe":"sent back"}`), ".NetworkProfile.HealthProbe"},
		{"setting", `"systemData":{"createdAt":"yesterday"},"properties":{"predictiveAutoscalePolicy":"Disabled"}`, ""},
		{"setting", `"properties":{"notifications":[{"email":"sent back"}]}`, ".Notifications.Email"},
		{"instance", `"resources":{},"properties":{"instanceView":{"statuses":[{"time":1}]},"osProfile":{"linuxConfiguration":{"provisionVMAgent":1}}}`, ""},
		{"instance", `"properties":{"provisioningState":1}`, "expected a string"},
		{"NIC", `"properties":{"macAddress":1,"ipConfigurations":[{"properties":{"subnet":"a"}}]}`, ""},
		{"NIC", `"properties":{"primary":"yes"}`, "expected a boolean"},
	} {
		_, err := add[c.kind](new(pool.Observed), []byte(`[{"name":"a",`+c.members+`}]`))
		if c.refusal == "" {
			fixture.WantError(t, c.members, err)
		} else {
			fixture.WantError(t, c.members, err, c.refusal)
		}
	}
}

func TestTheRulesOfAnothersSettingAreNotUsed(t *testing.T) {
	scope, err := pool.Locate(inputs(t, `{}`), pool.State{})
	fixture.Check(t, err)
	add := func(name string) error {
		var seen pool.Observed
		seen.Focus(scope)
		_, err := seen.AddAutoscaleSettingsJSON(fmt.Appendf(nil, `[{"name":%q,"properties":{"profiles":[{"capacity":{"minimum":1}}]}}]`, name))
		return err
	}
	fixture.Check(t, add("web-app"))
	fixture.WantError(t, "the pool's own", add(naming.AutoscaleSetting(scope.ScaleSetName)), ".Capacity.Minimum")
}

func TestARecordedSecurityPostureIsRead(t *testing.T) {
	recording := fixture.Decode[struct {
		Exchanges []struct{ Response map[string]any }
	}](t, fixture.Recorded(t, "recordings/26-security-posture-strings.json"))
	_, err := new(pool.Observed).AddScaleSetsJSON(fixture.Encode(t, []any{recording.Exchanges[0].Response}))
	fixture.Check(t, err)
}
