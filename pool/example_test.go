package pool_test

import (
	"errors"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// An admission webhook has only the variables.
func ExampleVariables_Validate() {
	v, err := pool.ParseVariables([]byte(`{"image_id": "/sharedGalleries/nodes/images/ubuntu", "vm_size": "Standard_B12ms", "spot": "true"}`))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(v.Validate())
	// Output: [SpotSizeUnsupported: vm_size Standard_B12ms is in the first B-series, which Spot excludes; use another size, or unset spot] <nil>
}

func ExampleFaults() {
	_, err := pool.ParseVariables([]byte(`{"vm_sise": "Standard_D2s_v5", "os_disk_size_gib": 20}`))
	fmt.Println(errors.Is(err, pool.ErrInvalid))
	for _, fault := range pool.Faults(err) {
		fmt.Println(fault)
	}
	// Output:
	// true
	// vm_sise (line 1, column 2): unknown name; did you mean "vm_size"?
	// os_disk_size_gib: 20 is out of range; use 30 to 4095
}

// Tell a user that an edit will replace every node.
func ExampleChanges() {
	before := pool.Inputs{Variables: pool.Variables{VMSize: "Standard_D4s_v5"}}
	after := pool.Inputs{Variables: pool.Variables{VMSize: "Standard_D8s_v5", Spot: true}}
	for _, change := range pool.Changes(before, after) {
		fmt.Println(change.Input, change.Effect)
	}
	// Output:
	// vm_size UpdateModel
	// spot Replace
}

// An annotation that is not there is a new pool.
func ExampleParseState() {
	annotations := map[string]string{}
	state, err := pool.ParseState([]byte(annotations["example.com/pool-state"]))
	fmt.Println(state.IsZero(), err)

	_, err = pool.ParseState([]byte(`{"version": 3}`))
	fmt.Println(err)
	// Output:
	// true <nil>
	// state: has version 3 and this release reads up to 2; upgrade the controller
}
