package pool_test

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// recordedLists is what a recording has shown so far of one scale set, as if it were the sample pool's.
type recordedLists struct {
	set, setting          azuresim.Object
	instances, interfaces []azuresim.Object
}

// TestRecordingsAreRead gives the readers each recorded resource, as JSON and as the SDK's
// pages. The outputs must say what the recording does, and a plan must follow. Errors and
// operations are for no reader, so a recording with nothing else is skipped.
func TestRecordingsAreRead(t *testing.T) {
	fixture.EachRecording(t, func(t *testing.T, _ string, exchanges []fixture.Exchange) {
		reference := fixture.Decode[azuresim.Object](t, fixture.Read(t, "reference-scale-set.json"))
		lists, read := recordedLists{set: reference}, 0
		for _, e := range exchanges {
			if e.Status >= http.StatusBadRequest || e.Response == nil {
				continue
			}
			entries := []azuresim.Object{e.Response}
			if e.Response["value"] != nil {
				entries = fixture.Decode[[]azuresim.Object](t, fixture.Encode(t, e.Response["value"]))
			}
			switch url := strings.ToLower(e.URL); {
			case strings.Contains(url, "/operations/"), strings.Contains(url, "/instanceview?"):
				continue
			case strings.Contains(url, "/networkinterfaces"):
				lists.interfaces = entries
			case strings.Contains(url, "/virtualmachines?"), strings.Contains(url, "/virtualmachines/"):
				lists.instances = entries
			case strings.Contains(url, "/autoscalesettings"):
				lists.setting = entries[0]
				lists.setting["name"], lists.setting["tags"] = fixture.ScaleSet+"-autoscale", reference["tags"]
			default:
				for _, lists.set = range entries {
					lists.set["tags"] = reference["tags"]
					lists.check(t)
				}
			}
			lists.check(t)
			read++
		}
		if read == 0 {
			t.Skip("it has no resource")
		}
	})
}

// setID returns the ID of the scale set that the other resources belong to.
func (l recordedLists) setID() string {
	switch {
	case l.setting != nil:
		return azuresim.At[string](l.setting, "properties.targetResourceUri")
	case len(l.instances) > 0:
		return path.Dir(path.Dir(azuresim.At[string](l.instances[0], "id")))
	}
	return azuresim.At[string](l.set, "id")
}

func (l recordedLists) check(t *testing.T) {
	t.Helper()
	set := maps.Clone(l.set)
	set["id"], set["name"] = l.setID(), fixture.ScaleSet
	// Each recording has its own group and names, and the readers go by those.
	sampleID := "/subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + fixture.ScaleSet
	page := func(entries ...azuresim.Object) []byte {
		entries = slices.DeleteFunc(append([]azuresim.Object{}, entries...), func(o azuresim.Object) bool { return o == nil })
		text := string(fixture.Encode(t, azuresim.Object{"value": entries}))
		if l.setID() != "" {
			text = strings.ReplaceAll(text, l.setID(), sampleID)
		}
		return []byte(text)
	}

	raw, decoded := newObserved(t, startTime), newObserved(t, startTime)
	check := func(_ string, err error) { t.Helper(); fixture.Check(t, err) }
	check(raw.AddScaleSetsJSON(page(set)))
	check(raw.AddAutoscaleSettingsJSON(page(l.setting)))
	check(raw.AddInstancesJSON(fixture.ScaleSet, page(l.instances...)))
	all := []*pool.Observed{&raw}
	if azuresim.At[any](set, azuresim.Profile+"securityPostureReference") == nil { // The SDK cannot decode one.
		decoded.AddScaleSets(fixture.Decode[scaleSetPage](t, page(set)))
		decoded.AddAutoscaleSettings(fixture.Decode[settingPage](t, page(l.setting)))
		decoded.AddInstances(fixture.ScaleSet, fixture.Decode[instancePage](t, page(l.instances...)))
		all = append(all, &decoded)
	}

	in := withExports(inputs(t, `{}`), "westeurope", azuresim.At[string](set, "location"))
	for _, seen := range all {
		check(seen.AddNetworkInterfacesJSON(page(l.interfaces...)))
		out := refresh(t, in, *seen, pool.State{})
		got := []string{fmt.Sprint(ptr.Value(out.Replicas), out.AutoscaleSettingID != nil)}
		for _, i := range out.Instances {
			facts := []any{i.InstanceID, i.State == health.Running}
			for _, address := range i.Addresses {
				facts = append(facts, address.Address)
			}
			got = append(got, fmt.Sprintln(facts...))
		}
		if diff := cmp.Diff(l.facts(), got); diff != "" {
			t.Error(diff)
		}
		apply(t, in, *seen, pool.State{})
		_, err := pool.PlanDestroy(in, *seen, pool.State{})
		fixture.Check(t, err)
	}
}

// facts returns the capacity and whether there is a setting, then each instance's ID, whether it runs, and its addresses.
func (l recordedLists) facts() []string {
	all := []string{fmt.Sprint(azuresim.At[float64](l.set, "sku.capacity"), l.setting != nil)}
	for _, i := range l.instances {
		facts := []any{i["instanceId"], strings.Contains(fmt.Sprint(azuresim.At[any](i, "properties.instanceView.statuses")), "PowerState/running")}
		for _, nic := range l.interfaces {
			if azuresim.At[string](nic, "properties.virtualMachine.id") == i["id"] {
				facts = append(facts, azuresim.At[string](nic, "properties.ipConfigurations.properties.privateIPAddress"))
			}
		}
		name := azuresim.At[string](i, "properties.osProfile.computerName")
		if name == "" {
			name = azuresim.At[string](i, "properties.instanceView.computerName")
		}
		facts = append(facts, name)
		all = append(all, fmt.Sprintln(facts...))
	}
	return all
}
