package pool

import (
	"encoding/json"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// Variables are the user's choices for a pool. Only an image is required: a
// field left at its zero value gets its default. [ParseVariables] must be able to
// read their JSON back, so that JSON shows the secrets in ExternalClusterExports.
// Printing and logging hide them: see [Variables.LogValue].
type Variables struct {
	// ImageID is the ID of a managed, gallery, community or shared gallery
	// image. {version} becomes "v1.31.4" and {semver} "1.31.4".
	ImageID string `json:"image_id,omitempty"`
	// VMSize defaults to "Standard_D4s_v5".
	VMSize string `json:"vm_size,omitempty"`
	// OSDiskSizeGiB is 30 to 4095, and defaults to 128.
	OSDiskSizeGiB *int `json:"os_disk_size_gib,omitempty"`
	// OSDiskStorageAccountType defaults to [DiskPremiumLRS]. Letter case does
	// not matter. A change starts a roll.
	OSDiskStorageAccountType DiskType `json:"os_disk_storage_account_type,omitempty"`
	// AcceleratedNetworking defaults to true.
	AcceleratedNetworking *bool `json:"accelerated_networking,omitempty"`
	// BootDiagnostics defaults to true, and uses Azure-managed storage.
	BootDiagnostics *bool `json:"boot_diagnostics,omitempty"`
	// EncryptionAtHost needs the feature to be registered in the subscription.
	EncryptionAtHost bool `json:"encryption_at_host,omitempty"`
	// IPForwarding lets instances send traffic from addresses that are not theirs.
	IPForwarding bool `json:"ip_forwarding,omitempty"`
	// Spot uses Spot instances, deleted on eviction. A change starts a roll.
	Spot bool `json:"spot,omitempty"`
	// TrustedLaunch turns on secure boot and a vTPM. A change starts a roll.
	TrustedLaunch bool `json:"trusted_launch,omitempty"`
	// AutoscalingScaleInCPUPercent is 1 to 100, below the scale-out one, and defaults to 25.
	AutoscalingScaleInCPUPercent *int `json:"autoscaling_scale_in_cpu_percent,omitempty"`
	// AutoscalingScaleOutCPUPercent is 1 to 100, and defaults to 75.
	AutoscalingScaleOutCPUPercent *int `json:"autoscaling_scale_out_cpu_percent,omitempty"`
	// AdditionalTags go on the scale set and its autoscale setting: see [naming.CheckAdditionalTags].
	AdditionalTags map[string]string `json:"additional_tags,omitempty"`
	// ExternalClusterExports stand in for the exports of an externally managed
	// cluster. Their schema is checked even when they are not used.
	ExternalClusterExports json.RawMessage `json:"external_cluster_exports,omitempty"`
	// Autoscaler defaults to [AutoscalerNative].
	Autoscaler Autoscaler `json:"autoscaler,omitempty"`
	// RollMaxSurge limits how many extra instances a roll starts. By default a roll doubles the pool for a time.
	// It may be 0 only together with RollMaxUnavailable. In Go that is
	// lifecycle.SurgeCount(0), since the zero value is no limit.
	RollMaxSurge lifecycle.Surge `json:"roll_max_surge,omitzero"`
	// CompressBootstrap compresses custom data that would not fit.
	CompressBootstrap bool `json:"compress_bootstrap,omitempty"`
	// ExtendIgnition gives Ignition nodes azure.json and their labels, and accepts gzipped Ignition.
	ExtendIgnition bool `json:"extend_ignition,omitempty"`
	// RollMaxUnavailable is how far a roll may let the serving instances fall
	// below its target. By default they never do. With a surge of 0, a percentage
	// comes to at least 1.
	RollMaxUnavailable lifecycle.Allowance `json:"roll_max_unavailable,omitzero"`
	// RollPaused keeps a roll from marking more old instances for removal.
	RollPaused bool `json:"roll_paused,omitempty"`
	// RollToken is any text of up to 256 bytes. A change starts a roll.
	RollToken string `json:"roll_token,omitempty"`
	// RollOnChange names inputs whose change starts a roll, where it would
	// otherwise reach only new instances. Setting it starts one too. It takes the
	// inputs for which [lifecycle.ChangeOf] gives [lifecycle.UpdateModel], such as
	// "image_id", "vm_size" and "node_labels", but not "bootstrap_data".
	RollOnChange []lifecycle.Input `json:"roll_on_change,omitempty"`
	// DirectScaling has the planner set the capacity itself while autoscaling is
	// off. It scales out at once, and drains an instance before it scales it in.
	DirectScaling bool `json:"direct_scaling,omitempty"`
	// RepairAfterMinutes is 5 to 1,440. An instance that has been broken for that
	// long is removed. Nil repairs nothing.
	RepairAfterMinutes *int `json:"repair_after_minutes,omitempty"`
	// UpgradeOnModelLimit and NoUpgradeOnModelLimit set upgrade_on_model_limit to true and to false. With
	// neither it has its default, true: when Azure's limit of ten models blocks an update, a plan
	// upgrades instances to the latest model, if that does not restart them.
	UpgradeOnModelLimit   bool `json:"upgrade_on_model_limit,omitempty"`
	NoUpgradeOnModelLimit bool `json:"no_upgrade_on_model_limit,omitempty"`
	// OSDiskEphemeral keeps the OS disk in that place on the host. A change starts
	// a roll. While it is set, a change of VMSize or OSDiskSizeGiB starts one too.
	OSDiskEphemeral vmsize.Placement `json:"os_disk_ephemeral,omitempty"`
	// DataDisks are empty disks for each instance, in any order. A change starts a roll.
	DataDisks []DataDisk `json:"data_disks,omitempty"`
	// DiskEncryptionSetID puts every disk under a customer's key. A change starts a roll.
	DiskEncryptionSetID string `json:"disk_encryption_set_id,omitempty"`
	// DiskControllerType is by default Azure's choice. A change starts a roll.
	DiskControllerType DiskController `json:"disk_controller_type,omitempty"`
	// MarketplaceImage takes the place of ImageID. A change of any part but the
	// version starts a roll.
	MarketplaceImage *MarketplaceImage `json:"marketplace_image,omitempty"`
	// ImagePlan is for a paid image, or one built from it. A change starts a roll.
	ImagePlan *ImagePlan `json:"image_plan,omitempty"`
	// SpotMaxPrice is in US dollars an hour, from 0.00001 and with at most five
	// decimals. Nil and -1 pay up to the price of a regular instance. It needs Spot.
	// A change goes to the scale set in place, which Azure may refuse, and replaces no running node.
	SpotMaxPrice *float64 `json:"spot_max_price,omitempty"`
	// CapacityReservationGroupID cannot go with Spot. A change starts a roll.
	CapacityReservationGroupID string `json:"capacity_reservation_group_id,omitempty"`
	// SubnetID takes the place of the exports' worker subnet. A change reaches only
	// new instances. A subnet in another virtual network is not used until the next roll.
	SubnetID string `json:"subnet_id,omitempty"`
	// AdditionalIdentityIDs are user-assigned identities beside the exports' one.
	// A change goes to the scale set in place and replaces no running node, so count
	// on it only for new instances. To reach every node, name it in RollOnChange.
	AdditionalIdentityIDs []string `json:"additional_identity_ids,omitempty"`
	// IPv6 gives each instance an IPv6 address too. A change starts a roll.
	IPv6 bool `json:"ipv6,omitempty"`
	// Extensions are VM extensions, in any order. A change reaches only new instances.
	// While the scale set has others' extensions too, it waits for the next roll.
	Extensions []Extension `json:"extensions,omitempty"`
	// LoadBalancerBackendPoolIDs are backend pools for the IPv4 address, beside those
	// that the cloud provider adds. A change reaches only new instances.
	LoadBalancerBackendPoolIDs []string `json:"load_balancer_backend_pool_ids,omitempty"`
	// ConfidentialVM makes instances confidential VMs, with secure boot and a vTPM.
	// It cannot go with TrustedLaunch. A change starts a roll.
	ConfidentialVM ConfidentialVM `json:"confidential_vm,omitempty"`
	// UltraSSD lets instances attach Ultra disks, as a CSI driver needs. An Ultra
	// disk in DataDisks implies it. A change starts a roll.
	UltraSSD bool `json:"ultra_ssd,omitempty"`
	// ZoneBalance has Azure refuse to scale the zones out of balance, also while one
	// is down. It needs two zones or more. A change starts a roll.
	ZoneBalance bool `json:"zone_balance,omitempty"`
	// RawBootstrap makes the bootstrap data the whole custom data, byte for byte, as
	// Talos needs. Nodes then get neither azure.json nor labels.
	RawBootstrap bool `json:"raw_bootstrap,omitempty"`
	// ClusterAutoscalerTags tags the scale set for cluster-autoscaler while
	// autoscaling is enabled. It needs [AutoscalerExternal].
	ClusterAutoscalerTags bool `json:"cluster_autoscaler_tags,omitempty"`
	// MinReadySeconds is 0 to 86,400. A new instance takes over from another only
	// once its Node has been Ready for that long, with no break.
	MinReadySeconds *int `json:"min_ready_seconds,omitempty"`
	// MaxConcurrentDrains limits how many instances are drained at a time, not counting requests and repairs.
	MaxConcurrentDrains lifecycle.DrainLimit `json:"max_concurrent_drains,omitzero"`
	// DrainTimeoutSeconds is 60 to 604,800. That long after its drain began, an instance
	// is deleted with the pods that are left. Nil waits for ever.
	DrainTimeoutSeconds *int `json:"drain_timeout_seconds,omitempty"`
	// MaxNodeAgeHours is 1 to 8,760. An older instance is replaced, at the pace of
	// RollMaxSurge, which here is 1 if it is not set, plus RollMaxUnavailable.
	MaxNodeAgeHours *int `json:"max_node_age_hours,omitempty"`
	// MaintenanceWindows, if there are any, are the only times at which a roll
	// or the maximum age starts to replace an instance. There may be 20.
	MaintenanceWindows []MaintenanceWindow `json:"maintenance_windows,omitempty"`
	// OSDiskCaching defaults to [CachingReadWrite]. With OSDiskEphemeral it can only be [CachingReadOnly].
	// A change starts a roll.
	OSDiskCaching Caching `json:"os_disk_caching,omitempty"`
	// NodeTaints have the form "key[=value]:Effect", in any order. A new Node has them from its
	// registration. A change reaches only new instances, unless RollOnChange names it.
	NodeTaints []string `json:"node_taints,omitempty"`
	// PublicIP gives each instance a public IPv4 address. A change starts a roll.
	PublicIP bool `json:"public_ip,omitempty"`
	// PublicIPPrefixID is the prefix from which those addresses are allocated. It needs PublicIP. A change starts a roll.
	PublicIPPrefixID string `json:"public_ip_prefix_id,omitempty"`
	// ProximityPlacementGroupID keeps instances in one datacenter. A change starts a roll.
	ProximityPlacementGroupID string `json:"proximity_placement_group_id,omitempty"`
	// HostGroupID runs instances on dedicated hosts. It allows at most one zone, and
	// cannot go with Spot or SinglePlacementGroup. A change starts a roll.
	HostGroupID string `json:"host_group_id,omitempty"`
	// SinglePlacementGroup is for InfiniBand. It limits the pool to 100 instances, or 300 on
	// request, and cannot go with CapacityReservationGroupID. A change starts a roll.
	SinglePlacementGroup bool `json:"single_placement_group,omitempty"`
	// SecondaryIPCount is the number of private IPv4 addresses on the primary NIC besides
	// its primary one: 0 to 255, or to 254 with IPv6. A change starts a roll.
	SecondaryIPCount int `json:"secondary_ip_count,omitempty"`
	// AdditionalSubnetIDs each add one NIC, in this order. They must be in the
	// virtual network of the primary NIC. A change starts a roll.
	AdditionalSubnetIDs []string `json:"additional_subnet_ids,omitempty"`
}

// DiskType is a disk's storage account type.
type DiskType string

// The types that an OS disk can have.
const (
	DiskPremiumLRS     DiskType = "Premium_LRS"
	DiskPremiumZRS     DiskType = "Premium_ZRS"
	DiskStandardLRS    DiskType = "Standard_LRS"
	DiskStandardSSDLRS DiskType = "StandardSSD_LRS"
	DiskStandardSSDZRS DiskType = "StandardSSD_ZRS"
)

// The types that only a data disk can have.
const (
	DiskPremiumV2LRS DiskType = "PremiumV2_LRS"
	DiskUltraSSDLRS  DiskType = "UltraSSD_LRS"
)

// Autoscaler says who owns the capacity while autoscaling is enabled.
type Autoscaler string

// The scalers.
const (
	// AutoscalerNative is Azure Autoscale, on CPU load.
	AutoscalerNative Autoscaler = "native"
	// AutoscalerExternal is an outside scaler such as cluster-autoscaler. The
	// pool then has no autoscale setting, and the CPU thresholds go unchecked.
	AutoscalerExternal Autoscaler = "external"
)

// MarshalJSON encodes the variables that are set, in the form that [ParseVariables] reads.
func (v Variables) MarshalJSON() ([]byte, error) {
	type fields Variables // It has no methods, so the encoder does not recurse.
	document := struct {
		fields
		UpgradeOnModelLimit *bool `json:"upgrade_on_model_limit,omitempty"`
	}{fields: fields(v)}
	if v.UpgradeOnModelLimit || v.NoUpgradeOnModelLimit {
		document.UpgradeOnModelLimit, document.NoUpgradeOnModelLimit = new(!v.NoUpgradeOnModelLimit), false
	}
	return json.Marshal(document)
}

// MarshalJSON gives log/slog the same keys as [Variables.MarshalJSON].
func (v redactedVariables) MarshalJSON() ([]byte, error) { return Variables(v).MarshalJSON() }

// UnmarshalJSON is [ParseVariables], so it fails on an unknown name. In a Kubernetes
// API type keep the variables as raw JSON, or one bad object would fail a whole list.
func (v *Variables) UnmarshalJSON(data []byte) error {
	parsed, err := ParseVariables(data)
	if err == nil {
		*v = parsed
	}
	return err
}

// Validate reports every fault and warning that needs no other input, as an
// admission webhook would. [Inputs.Validate] finds the rest.
func (v Variables) Validate() ([]Notice, error) { return v.ValidateWithSizes(vmsize.Sizes{}, "", nil) }

// withDefaults applies the defaults and canonical spellings of the variables' rows.
// A pointer whose variable has a default is then never nil.
func (v Variables) withDefaults() Variables {
	variableFields.ApplyDefaults(&v)
	return v
}

func (v Variables) thresholds() autoscale.Thresholds {
	return autoscale.Thresholds{ScaleIn: *v.AutoscalingScaleInCPUPercent, ScaleOut: *v.AutoscalingScaleOutCPUPercent}
}
