package health_test

import (
	"fmt"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
)

func TestFromVM(t *testing.T) {
	view := func(statuses string) string { return `{"properties":{"instanceView":{"statuses":[` + statuses + `]}}}` }
	for _, c := range []struct{ why, vm, want string }{
		{"a nil instance", `null`, "pending PowerState/unknown false"},
		{"no properties", `{}`, "pending PowerState/unknown false"},
		{"nil statuses and codes", view(`null,{}`), "pending PowerState/unknown false"},
		{"failed and running is running", view(`{"code":"ProvisioningState/failed/X"},{"code":"powerstate/Running"}`), "running  false"},
		{"failed with no power state will not start", view(`{"code":"ProvisioningState/failed/AllocationFailed"}`), "degraded ProvisioningState/failed false"},
		{"the same with no view", `{"properties":{"provisioningState":"Failed"}}`, "degraded ProvisioningState/failed false"},
		{"a disk's status does not count", `{"properties":{"instanceView":{"disks":[{"statuses":[{"code":"ProvisioningState/failed"}]}]}}}`, "pending PowerState/unknown false"},
		{"the power state is lowered", view(`{"code":"PowerState/Deallocating"}`), "stopped PowerState/deallocating false"},
		{"a new power state", view(`{"code":"PowerState/hibernated"}`), "unknown UnknownState false"},
		{"deleting shows before the view has it", `{"properties":{"provisioningState":"Deleting","instanceView":{"statuses":[{"code":"ProvisioningState/succeeded"},{"code":"PowerState/running"}]}}}`, "running  true"},
	} {
		s := health.FromVM(fixture.Decode[*armcompute.VirtualMachineScaleSetVM](t, []byte(c.vm))).Status
		if diff := cmp.Diff(c.want, fmt.Sprintf("%s %s %t", s.State(), s.Reason(), s.Deleting())); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

var (
	running  = health.Instance{ID: "1", Hostname: "a", Status: health.Status{Power: "running"}}
	starting = health.Instance{ID: "2", Hostname: "b", Status: health.Status{Power: "starting"}}
	stopped  = health.Instance{ID: "3", Hostname: "c", Status: health.Status{Power: "stopped"}}
	failed   = health.Instance{ID: "4", Status: health.Status{Provisioning: "failed"}}
)

func TestAssess(t *testing.T) {
	pool := func(scaleSets, capacity int, instances ...health.Instance) health.Pool {
		return health.Pool{ScaleSets: scaleSets, SeenBefore: true, Capacity: &capacity, Instances: instances}
	}
	report := func(state health.State, reasons ...string) health.Report {
		return health.Report{State: state, Healthy: len(reasons) == 0, Reasons: append([]string{}, reasons...)}
	}
	for _, c := range []struct {
		why  string
		pool health.Pool
		want health.Report
	}{
		{"gone comes before capacity 0", pool(0, 0), report(health.Terminated, "ScaleSetNotFound")},
		{"never seen", health.Pool{}, report(health.Pending, "NoMembers")},
		{"capacity 0 comes before a stopped instance", pool(1, 0, stopped), report(health.Running)},
		{"degraded is worst, and an ID stands in for a hostname", pool(1, 9, stopped, failed), report(health.Degraded, "PowerState/stopped:c", "ProvisioningState/failed:4")},
		{"all run, at the capacity", pool(1, 2, running, running), report(health.Running)},
		{"no instance yet", pool(1, 2), report(health.Pending, "NoMembers")},
		{"too few instances", pool(1, 2, running), report(health.Running, "ScalingInProgress")},
		{"too many instances", pool(1, 1, running, running), report(health.Running, "ScalingInProgress")},
		{"a roll at the right count", pool(2, 1, running), report(health.Running, "ScalingInProgress")},
		{"pending alone is not scaling", pool(1, 1, starting), report(health.Running, "PowerState/starting:b")},
		{"no capacity matches no count", health.Pool{ScaleSets: 1, Instances: []health.Instance{running}}, report(health.Running, "ScalingInProgress")},
	} {
		if diff := cmp.Diff(c.want, health.Assess(c.pool), cmpopts.IgnoreFields(health.Report{}, "Message")); diff != "" {
			t.Errorf("%s: %s", c.why, diff)
		}
	}
}

func TestAnUnhealthyPoolHasReasonsInAFixedOrder(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		instances := rapid.SliceOfN(rapid.SampledFrom([]health.Instance{running, running, running, starting, stopped, failed}), 0, 3).Draw(t, "instances")
		capacity := rapid.SampledFrom([]int{len(instances), len(instances), 0, 2}).Draw(t, "capacity")
		p := health.Pool{ScaleSets: rapid.SampledFrom([]int{1, 1, 2, 0}).Draw(t, "scale sets"), SeenBefore: rapid.Bool().Draw(t, "seen"), Capacity: new(capacity), Instances: instances}
		report := health.Assess(p)
		if report.Reasons == nil || report.Healthy != (len(report.Reasons) == 0) {
			t.Fatalf("got %+v", report)
		}
		p.Instances = rapid.Permutation(instances).Draw(t, "order")
		if diff := cmp.Diff(report, health.Assess(p)); diff != "" {
			t.Fatalf("the order matters: %s", diff)
		}
	})
}
