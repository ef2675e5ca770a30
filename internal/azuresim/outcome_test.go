package azuresim_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// outcome returns the status of the operation that a write started, with its code if it has one.
func (g group) outcome(write reply) string {
	body := g.call(http.MethodGet, operationOf(write), "").body
	return strings.TrimSpace(azuresim.At[string](body, "status") + " " + azuresim.At[string](body, "error.code"))
}

// viewStatus returns the status in the scale set's own instance view.
func (g group) viewStatus() string {
	return strings.TrimPrefix(azuresim.At[string](g.call(http.MethodGet, setPath+"/instanceView", "").body, "statuses.code"), "ProvisioningState/")
}

func TestOperationsSayHowTheyEnded(t *testing.T) {
	g := running(t, 2)
	g.FailOperations, g.FailureCode = 1, "VMExtensionProvisioningError"
	upgrade := g.call(http.MethodPost, setPath+"/manualupgrade", `{"instanceIds":["*"]}`)
	expect(t, []string{g.outcome(upgrade), g.viewStatus()}, []string{"InProgress", "updating"})
	g.Tick()
	expect(t, []string{g.outcome(upgrade), g.viewStatus()}, []string{"Failed VMExtensionProvisioningError", "failed/VMExtensionProvisioningError"})
	expect(t, strings.Contains(string(g.Page(azuresim.ScaleSets, "")), "VMExtension"), false)

	preempted := g.call(http.MethodPost, setPath+"/delete", `{"instanceIds":["0"]}`)
	g.Preempt(g.set())
	deletion := g.call(http.MethodDelete, setPath, "")
	g.Tick()
	expect(t, []string{g.outcome(preempted), g.outcome(deletion)}, []string{"Canceled OperationPreempted", "Succeeded"})
	expect(t, g.call(http.MethodGet, setPath+"/instanceView", "").refusal(), "404 ResourceNotFound")
	expect(t, g.call(http.MethodGet, strings.Replace(operationOf(deletion), "/operations/", "/operations/9", 1), "").refusal(), "404 NotFound")
}

func TestAnAllocationFailsInOneZone(t *testing.T) {
	for _, behaviour := range []azuresim.Behaviour{{}, {Delay: 1}} {
		g := running(t, 2)
		g.Behaviour, g.FullZones = behaviour, []string{"2"}
		growth := g.call(http.MethodPatch, setPath, capacity(4))
		g.settle()
		g.settle()
		expect(t, g.statuses()[1:], []string{"succeeded running", "succeeded running", "failed/ZonalAllocationFailed"})
		expect(t, []string{growth.code(), g.outcome(growth), g.viewStatus()}, []string{"", "Failed ZonalAllocationFailed", "failed/ZonalAllocationFailed"})

		g.FullZones = nil
		next := g.call(http.MethodPatch, setPath, token("next"))
		g.settle()
		expect(t, []string{g.outcome(next), g.set().CustomData, g.set().ProvisioningState()}, []string{"Succeeded", "next", "Failed"})
		g.post("delete", "3")
		g.settle()
		expect(t, g.viewStatus(), "succeeded")
	}
}

func TestAScalersAllocationFailsNoEarlierWrite(t *testing.T) {
	g := running(t, 0, `{"zones":null}`)
	growth := g.call(http.MethodPatch, setPath, capacity(1))
	g.settle()
	g.FullZones = []string{""}
	g.Resize(g.set(), 2)
	g.Tick()
	expect(t, []string{g.outcome(growth), g.viewStatus()}, []string{"Succeeded", "failed/AllocationFailed"})
}

func TestTheSDKPollsAnOperation(t *testing.T) {
	g := running(t, 1)
	client, err := armcompute.NewVirtualMachineScaleSetsClient("sub", g.Credential(), g.ClientOptions())
	check(t, err)
	for _, failures := range []int{0, 1} {
		g.FailOperations = failures
		poller, err := client.BeginUpdate(t.Context(), "rg", "pool", armcompute.VirtualMachineScaleSetUpdate{}, nil)
		check(t, err)
		g.Tick()
		result, err := poller.PollUntilDone(t.Context(), nil)
		if failures == 0 {
			check(t, err)
			expect(t, *result.Name, "pool")
		} else if err == nil || !strings.Contains(err.Error(), azuresim.CodeInternal) {
			t.Errorf("the error is %v", err)
		}
	}
}
