package pool

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// ModelDigests returns a short digest for each input whose change reaches only new instances, such as
// node_labels or os_disk_size_gib. Store them when an instance appears: an input whose digest differs
// later is one that the instance does not have. The digests contain no secret.
//
// Values are compared as for [Variables.RollOnChange], and invalid ones are omitted. So are the bootstrap
// data, which changes with each token, and the image and the size, which [Instance.UpToDate] covers.
// The exports in use have the key captf_cluster_outputs.
func (in Inputs) ModelDigests() map[lifecycle.Input]string {
	in.Variables = in.Variables.withDefaults()
	digests := map[lifecycle.Input]string{}
	for _, name := range lifecycle.AllInputs() {
		switch name {
		case "bootstrap_data", "image_id", "marketplace_image", "vm_size", "external_cluster_exports":
			continue
		}
		if change, _ := lifecycle.ChangeOf(name, lifecycle.Mode{}); change.Effect != lifecycle.UpdateModel {
			continue
		}
		if value, resolved := in.followedValue(name); resolved {
			sum := sha256.Sum256([]byte(value))
			digests[name] = hex.EncodeToString(sum[:4])
		}
	}
	return digests
}

// Image returns the image of new instances in lower case, with its placeholders filled, or "" if the inputs
// give no valid one. A marketplace image has the form "publisher:offer:sku/versions/V".
func (in Inputs) Image() string { return in.machine().Image }
