package naming_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/naming"
)

func ExampleScaleSet() {
	version := "v1.31.4"
	generation := naming.Generation{KubernetesVersion: &version, DiskType: "Premium_LRS"}
	fmt.Println(naming.ScaleSet("demo-pool-0", generation))

	generation.Spot = true // a scale set cannot change its priority
	fmt.Println(naming.ScaleSet("demo-pool-0", generation))
	// Output:
	// demo-pool-0-0b0a6688
	// demo-pool-0-7e85d2ae
}

func ExampleHostname() {
	hostname, err := naming.Hostname("demo-pool-0-0b0a6688", "10")
	fmt.Println(hostname, naming.NodeName(hostname), err)
	// Output: demo-pool-0-0b0a668800000A demo-pool-0-0b0a668800000a <nil>
}

func ExampleTags() {
	fmt.Println(naming.Tags(map[string]string{"captf.io/cluster": "demo"}, map[string]string{"costCenter": "4711"}))
	// Output: map[captf.io_cluster:demo costCenter:4711] <nil>
}
