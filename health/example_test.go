package health_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/health"
)

func ExampleAssess() {
	capacity := 2
	report := health.Assess(health.Pool{ScaleSets: 1, Capacity: &capacity, Instances: []health.Instance{
		{ID: "0", Hostname: "web-0b0a6688000000", Status: health.Status{Power: "running"}},
		{ID: "1", Hostname: "web-0b0a6688000001", Status: health.Status{Power: "deallocated"}},
	}})
	fmt.Println(report.State, report.Healthy, report.Reasons)
	// Output: stopped false [PowerState/deallocated:web-0b0a6688000001]
}

func ExampleStatus_WithCode() {
	status := health.Status{}.WithCode("ProvisioningState/failed/AllocationFailed")
	fmt.Println(status.State(), status.Reason())
	// Output: degraded ProvisioningState/failed
}
