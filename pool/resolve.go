package pool

import (
	"errors"
	"maps"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// maxManagedImageInstances is Azure's limit for a scale set with a managed image.
const maxManagedImageInstances = 600

// desired is the pool that the inputs ask for. It is complete only if there were no faults.
type desired struct {
	exports exports.Exports
	source  exports.Source
	// azureJSON is what the exports give for the custom data.
	azureJSON  []byte
	generation naming.Generation
	// spec lacks the zones, which depend on the state.
	spec          model.Spec
	imageTemplate model.Image
	customData    bootstrap.CustomData
	// profile holds the capacity outside a roll.
	profile autoscale.Profile
	// variables have their defaults.
	variables Variables
	// warnings lack those about the size, which depend on the size list.
	warnings []Notice
}

// resolve checks every input, and works out all that follows from them alone.
func (in Inputs) resolve() (desired, faults) {
	var fs faults
	var d desired
	cut := inputFields.Limit(&in)
	in.Variables = in.Variables.withDefaults()
	v := in.Variables

	if in.Contract != Contract {
		fs.add(ErrInvalid, "captf_contract", "%s is not the contract that this library follows; use %q", quote.Text(in.Contract), Contract)
	}
	if in.MachinePoolName == "" {
		fs.add(ErrInvalid, "machinepool_name", "is empty; set it to the MachinePool's name")
	}
	fs.addInvalid(contractFields.Check(in)...)
	d.imageTemplate = v.check(&fs, !in.hasOutsideScaler())
	image, err := d.imageTemplate.For(in.KubernetesVersion)
	fs.addAll(ErrInvalid, v.imageField(), err)
	d.profile = in.resolveProfile(&fs, d.imageTemplate)
	d.exports, d.source = in.resolveExports(&fs)
	tags := in.resolveTags(&fs)
	d.customData, d.azureJSON = in.resolveCustomData(&fs, d.exports, d.source)

	d.variables = v
	d.checkNetworkAgainstExports(&fs)
	d.warnings = slices.Concat(in.warnings(d), d.checkVMType(),
		d.checkApplicationGroupLimit(), d.checkPlacementGroupLimit(&fs))
	d.generation, d.spec = in.generation(), in.spec(d.exports, image, tags)
	d.spec.Name = naming.ScaleSet(in.MachinePoolName, d.generation)
	if fs = fs.afterLimits(cut); fs.has("node_taints") {
		d.customData = bootstrap.CustomData{} // A token written with this data would let Nodes join without their taints.
	}
	return d, fs
}

// spec returns the scale set, less its name, for inputs that have their defaults. A variable
// whose row has an [input.Property] needs no line here.
func (in Inputs) spec(e exports.Exports, image model.Image, tags map[string]string) model.Spec {
	v := in.Variables
	v.UltraSSD = v.usesUltraDisks()
	s := model.Spec{Properties: variableFields.FormatScalars(&v)}
	s.Size, s.Image, s.Tags = v.VMSize, image, tags
	s.Plan = model.Plan(ptr.Value(v.ImagePlan))
	s.DiskSizeGiB, s.DiskType = int32(*v.OSDiskSizeGiB), string(v.OSDiskStorageAccountType) //nolint:gosec // its row has a range
	s.Ephemeral, s.EncryptionSetID = string(v.OSDiskEphemeral), v.DiskEncryptionSetID
	for _, disk := range v.DataDisks {
		s.DataDisks = append(s.DataDisks, model.DataDisk{
			LUN: int32(disk.LUN), SizeGiB: int32(disk.SizeGiB), //nolint:gosec // their rows have ranges
			Type: string(disk.StorageAccountType), Caching: string(disk.Caching),
			IOPS: int64(ptr.Value(disk.IOPS)), MBps: int64(ptr.Value(disk.MBps)),
		})
	}
	s.Spot, s.MaxPrice = v.Spot, ptr.Value(v.SpotMaxPrice)
	s.TrustedLaunch, s.Confidential = v.TrustedLaunch, string(v.ConfidentialVM)
	s.AcceleratedNetworking, s.IPForwarding = *v.AcceleratedNetworking, v.IPForwarding
	s.IPv6, s.OwnSubnetID = v.IPv6, v.SubnetID
	s.PublicIP, s.PublicIPPrefixID = v.PublicIP, v.PublicIPPrefixID
	s.SecondaryIPCount, s.AdditionalSubnetIDs = v.SecondaryIPCount, v.AdditionalSubnetIDs
	s.ExtraIdentityIDs = v.AdditionalIdentityIDs
	s.BackendPoolIDs, s.Extensions = v.LoadBalancerBackendPoolIDs, v.extensions()

	s.Location = e.Region
	s.AdminUser, s.SSHKey = e.AdminUsername, e.AdminSSHPublicKey
	s.IdentityID = e.Worker.IdentityID
	s.SubnetID = e.WorkerSubnetID
	s.SecurityGroupID, s.ApplicationGroupID = e.Worker.NetworkSecurityGroupID, e.Worker.ApplicationSecurityGroupID
	return s
}

func (in Inputs) resolveProfile(fs *faults, image model.Image) autoscale.Profile {
	if in.Replicas == nil {
		fs.add(ErrMissing, "replicas", "is not set; pass the MachinePool's replicas, which have no default")
	} else {
		fs.addAll(ErrInvalid, "replicas", input.Range{Max: autoscale.MaxCapacity}.Check(*in.Replicas))
	}
	profile, field := autoscale.Pinned(ptr.Value(in.Replicas)), "replicas"
	if in.Autoscaling.Enabled {
		profile, field = autoscale.CPU(in.Autoscaling.bounds(), in.Variables.thresholds()), "autoscaling"
		fs.addAll(ErrInvalid, field, profile.Bounds.Validate())
	}
	if image.Kind == model.ManagedImage && profile.Bounds.Max > maxManagedImageInstances {
		fs.add(ErrInvalid, field, "allows %d instances and image_id is a managed image, which supports at most %d; use a gallery image",
			profile.Bounds.Max, maxManagedImageInstances)
	}
	return profile
}

func (in Inputs) resolveExports(fs *faults) (exports.Exports, exports.Source) {
	e, source, err := in.exports()
	if err != nil {
		if !fs.has(string(source)) { // Variables.check has already reported faults in external exports
			fs.addExports(source, err)
		}
		return e, source
	}
	fs.addExports(source, e.Validate())
	for _, zone := range in.FailureDomains {
		if _, found := slices.BinarySearch(e.FailureDomains, zone); !found && len(*fs) <= maxFaults {
			fs.add(ErrInvalid, "failure_domains", "the cluster has no zone %s; use some of %q", quote.Text(zone), e.FailureDomains)
		}
	}
	if slices.Contains(in.ClusterFailureDomains, "") {
		fs.add(ErrInvalid, "cluster_failure_domains", "a zone is empty; remove it")
	}
	return e, source
}

func (in Inputs) resolveTags(fs *faults) map[string]string {
	_, err := naming.OwnerOf(in.Tags)
	fs.addAll(ErrInvalid, "captf_tags", err)
	additional := in.Variables.AdditionalTags
	if fs.has("additional_tags") {
		additional = nil // Variables.check has reported them, and naming.Tags would do so again
	}
	tags, err := naming.Tags(in.Tags, additional)
	fs.addAll(ErrInvalid, "captf_tags", err)
	if err == nil {
		in.addAutoscalerTags(fs, tags)
	}
	return tags
}

// filterValidLabels returns the labels that a token's custom data keeps while others are invalid.
func filterValidLabels(labels map[string]string) map[string]string {
	valid := maps.Clone(labels)
	maps.DeleteFunc(valid, func(key, value string) bool {
		return bootstrap.CheckLabels(map[string]string{key: value}) != nil
	})
	if bootstrap.CheckLabels(valid) != nil {
		return nil // Their count exceeds the limit.
	}
	return valid
}

func (in Inputs) resolveBootstrapConfig(fs *faults, e exports.Exports, source exports.Source) bootstrap.Config {
	config := bootstrap.Config{
		Payload:        in.BootstrapData,
		Format:         in.BootstrapFormat,
		Labels:         in.NodeLabels,
		Taints:         in.Variables.parseTaints(new(faults)),
		Compress:       in.Variables.CompressBootstrap,
		ExtendIgnition: in.Variables.ExtendIgnition,
		Raw:            in.Variables.RawBootstrap,
	}
	// A faulty part is replaced by a harmless one, so that faults in the payload are still found.
	if err := bootstrap.CheckLabels(config.Labels); err != nil {
		fs.addAll(ErrInvalid, "node_labels", err)
		config.Labels = filterValidLabels(config.Labels)
	}
	var err error
	config.AzureJSON, err = e.AzureJSON()
	fs.addExports(source, err)
	return config
}

func (in Inputs) resolveCustomData(fs *faults, e exports.Exports, source exports.Source) (data bootstrap.CustomData, azureJSON []byte) {
	config := in.resolveBootstrapConfig(fs, e, source)
	if err := config.Format.Validate(); err != nil && !config.Raw {
		// If both are missing, report only the data: the format will arrive with it.
		if config.Format != "" || !config.Payload.IsZero() {
			fs.addAll(ErrInvalid, "bootstrap_format", err)
		}
		if !config.Payload.IsZero() {
			return bootstrap.CustomData{}, config.AzureJSON
		}
		config.Format = bootstrap.CloudConfig
	}

	data, err := bootstrap.Build(config)
	for _, err := range joined(err) {
		switch {
		case errors.Is(err, bootstrap.ErrNoPayload):
			fs.add(ErrMissing, "bootstrap_data", "%v", err)
		case errors.Is(err, bootstrap.ErrUndeliverableLabels):
			fs.add(ErrInvalid, "node_labels", "%v", err)
		case errors.Is(err, bootstrap.ErrUndeliverableTaints):
			fs.add(ErrInvalid, "node_taints", "%v", err)
		default:
			fs.add(ErrInvalid, "bootstrap_data", "%v", err)
		}
	}
	return data, config.AzureJSON
}
