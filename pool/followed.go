package pool

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/azurejson"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// An input is followed if roll_on_change names it. Its resolved value is then
// part of the name, so this file is frozen as name.go is.

const (
	// followedKey starts the key of a followed input among a name's options.
	followedKey = "roll_on_change."
	// unknownExports stands for a value that needs exports which are missing or invalid.
	unknownExports = "?"
)

// checkRollOnChange accepts the inputs whose change would reach only new instances.
func checkRollOnChange(fs *faults, names []lifecycle.Input) {
	for i, name := range names {
		path := fmt.Sprintf("roll_on_change[%d]", i)
		switch change, known := lifecycle.ChangeOf(name, lifecycle.Mode{}); {
		case !known:
			fs.add(ErrInvalid, path, "%s is not an input; name one that reaches only new instances, such as image_id or vm_size", quote.Text(string(name)))
		case name == "bootstrap_data":
			fs.add(ErrInvalid, path, "bootstrap_data changes with every new token, so the pool would never stop rolling; remove it, and use roll_token")
		case change.Effect == lifecycle.Replace:
			fs.add(ErrInvalid, path, "a change of %s always starts a roll; remove it", name)
		case change.Effect != lifecycle.UpdateModel:
			fs.add(ErrInvalid, path, "%s does not affect instances, so a roll would change nothing; remove it", name)
		}
	}
}

// sourcesOf returns the inputs that can change a followed input's value. For example,
// following image_id also follows marketplace_image, which can take its place.
func sourcesOf(followed string) []string {
	switch followed {
	case "image_id", "marketplace_image":
		return []string{"image_id", "marketplace_image"}
	case "captf_cluster_outputs", "external_cluster_exports", "subnet_id":
		return []string{"captf_cluster_outputs", "external_cluster_exports", "subnet_id"}
	}
	return []string{followed}
}

// followedValue returns what new instances get from an input, in one spelling.
// If the input is invalid or missing it returns false, and a text that must not
// go into a name but can be compared. It needs the defaults applied.
func (in Inputs) followedValue(name lifecycle.Input) (value string, resolved bool) {
	v := in.Variables
	switch name {
	case "image_id", "marketplace_image":
		if image, ok := in.image(); ok {
			return image.Key(), true
		}
		return fmt.Sprint(v.ImageID, ptr.Value(v.MarketplaceImage)), false
	case "captf_cluster_outputs", "external_cluster_exports":
		return in.exportsInName()
	case "subnet_id":
		return in.subnetInName()
	case "node_labels":
		return pairs(in.keptLabels()), bootstrap.CheckLabels(in.NodeLabels) == nil
	case "node_taints":
		var fs faults
		taints := v.parseTaints(&fs)
		return bootstrap.FormatTaints(taints), len(fs) == 0
	case "bootstrap_format":
		return string(in.BootstrapFormat), v.RawBootstrap || in.BootstrapFormat.Validate() == nil
	case "vm_size":
		return strings.ToLower(v.VMSize), true
	case "spot_max_price":
		return model.PriceText(ptr.Value(v.SpotMaxPrice)), true
	case "additional_identity_ids":
		return idsInName(v.AdditionalIdentityIDs), true
	case "load_balancer_backend_pool_ids":
		return idsInName(v.LoadBalancerBackendPoolIDs), true
	case "extensions":
		return model.ExtensionsKey(v.extensions()), true
	}
	row, _ := input.Find(input.Variables, string(name))
	if lifecycle.Effect(row.Effect.Kind) != lifecycle.UpdateModel || !row.Form.IsScalar() {
		return "", false
	}
	return textInName(row, cmp.Or(variableFields.FormatScalars(&v)[row.Name], row.Off())), true
}

func idsInName(ids []string) string {
	ids = strings.Fields(strings.ToLower(strings.Join(ids, " ")))
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), ",")
}

// exportsInName returns the part of the exports that reaches an instance, as a hash
// because it holds secrets. It leaves out the cluster's zones and unknown keys.
func (in Inputs) exportsInName() (value string, resolved bool) {
	e, _, err := in.exports()
	if err != nil || e.Validate() != nil {
		return unknownExports, false
	}
	azureJSON, err := encodeConfigForName(e)
	if err != nil {
		return unknownExports, false
	}
	ids := []string{cmp.Or(in.Variables.SubnetID, e.WorkerSubnetID), e.Worker.NetworkSecurityGroupID, e.Worker.ApplicationSecurityGroupID, e.Worker.IdentityID}
	lines := []string{strings.ToLower(strings.Join(ids, "\n")), e.AdminUsername, strings.TrimSpace(e.AdminSSHPublicKey), string(azureJSON)}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:]), true
}

// encodeConfigForName returns azure.json before its strings are converted. The set of converted keys follows
// the cloud provider's releases, so a name must not depend on it.
func encodeConfigForName(e exports.Exports) ([]byte, error) {
	if _, err := e.AzureJSON(); err != nil {
		return nil, err
	}
	config, err := azurejson.Decode(e.CloudProviderConfig)
	if err != nil {
		return nil, err
	}
	config.SetIdentity(e.Worker.IdentityClientID, e.Worker.NoIdentity)
	return config.Encode()
}

func (in Inputs) subnetInName() (value string, resolved bool) {
	id := in.Variables.SubnetID
	if id == "" {
		e, _, err := in.exports()
		if id = e.WorkerSubnetID; err != nil || id == "" || id != strings.TrimSpace(id) {
			return unknownExports, false
		}
	}
	return strings.ToLower(id), true
}

// keptLabels returns the labels that reach a node.
func (in Inputs) keptLabels() map[string]string {
	kept := maps.Clone(in.NodeLabels)
	for _, key := range bootstrap.DroppedLabels(kept) {
		delete(kept, key)
	}
	return kept
}

// pairs writes a map as "a=1,b=2".
func pairs(m map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		all = append(all, key+"="+m[key])
	}
	return strings.Join(all, ",")
}
