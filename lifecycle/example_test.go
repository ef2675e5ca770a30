package lifecycle_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

func ExampleChangeOf() {
	for _, input := range []lifecycle.Input{"vm_size", "kubernetes_version", "replicas"} {
		change, _ := lifecycle.ChangeOf(input, lifecycle.Mode{Autoscaling: true})
		fmt.Println(input, change.Effect)
	}
	// Output:
	// vm_size UpdateModel
	// kubernetes_version Replace
	// replicas None
}

// The first new instance of a roll serves, so one old one can go: the stopped one.
func ExampleRoll_Next() {
	moves, err := lifecycle.Roll{
		Target: 3,
		Surge:  lifecycle.SurgeCount(1),
		Wanted: &lifecycle.ScaleSet{Name: "web-82794554", Capacity: 1, Instances: []lifecycle.Instance{{ID: "0", Up: true}}},
		Old: []lifecycle.ScaleSet{{Name: "web-0b0a6688", Capacity: 3, Instances: []lifecycle.Instance{
			{ID: "0", Up: true}, {ID: "1"}, {ID: "2", Up: true},
		}}},
	}.Next()
	fmt.Printf("goal %d, peak %d, %+v, %v\n", moves.Goal, moves.Peak, moves.Remove, err)
	// Output: goal 1, peak 4, [{ScaleSet:web-0b0a6688 Whole:false InstanceIDs:[1]}], <nil>
}

func ExampleZones_Resolve() {
	_, pin := lifecycle.Zones{Cluster: []string{"1", "2"}}.Resolve()
	zones, _ := lifecycle.Zones{Stored: pin, Cluster: []string{"1", "2", "3"}}.Resolve()
	fmt.Println(zones)
	// Output: [1 2]
}
