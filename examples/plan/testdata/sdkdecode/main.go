// Command sdkdecode is the yardstick of BenchmarkCommand. It decodes one page of
// instances with the SDK, prints how many there are, and does nothing else.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
)

func main() {
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var page armcompute.VirtualMachineScaleSetVMListResult
	if err := json.Unmarshal(data, &page); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(page.Value), "instances")
}
