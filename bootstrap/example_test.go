package bootstrap_test

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
)

// Azure never returns custom data, so a digest tells when to write it again.
func ExampleBuild() {
	config := bootstrap.Config{
		Payload:   bootstrap.NewPayload([]byte("#cloud-config\nruncmd: [kubeadm join --token fake00]\n")),
		Format:    bootstrap.CloudConfig,
		AzureJSON: []byte(`{"vmType": "vmss"}`),
		Labels:    map[string]string{"team": "data"},
	}
	written, err := bootstrap.Build(config)
	fmt.Println(config.Payload, written.Len() <= bootstrap.MaxSize, err)

	config.Payload = bootstrap.NewPayload([]byte("#cloud-config\nruncmd: [kubeadm join --token fake01]\n"))
	rotated, _ := bootstrap.Build(config)
	fmt.Println("write again:", rotated.Digest() != written.Digest())
	// Output:
	// [redacted] true <nil>
	// write again: true
}

func ExampleDroppedLabels() {
	fmt.Println(bootstrap.DroppedLabels(map[string]string{"team": "data", "node-role.kubernetes.io/batch": ""}))
	// Output: [node-role.kubernetes.io/batch]
}
