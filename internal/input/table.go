// Package input declares every input of a pool in one table. A [Row] gives the
// input's name, its valid values, its default and what a change of it does.
//
// The table knows no public type, and no type of Azure's SDK, because package
// lifecycle imports it. A [Binding] ties the rows to a struct's fields through typed
// accessors. That is enough to parse, default, check and compare such structs.
package input

import "slices"

// Contract lists the inputs that the machine pool contract gives, in the order
// of the fields of pool.Inputs.
var Contract = []Row{
	{Name: "captf_contract", Form: text, Effect: noEffect("it only names the contract")},
	{Name: "captf_cluster", Form: objectRef, Effect: unused},
	{Name: "captf_object", Form: objectRef, Effect: unused},
	{Name: "captf_cluster_outputs", Form: rawObject, Effect: InModel},
	{Name: "captf_tags", Form: textMap, Effect: inTags},
	{Name: "machinepool_name", Form: text, Effect: InName},
	{
		Name: "replicas", Form: integer,
		Effect:           Effect{updateSetting, "the autoscale setting pins the new capacity, and Azure applies it within about a minute"},
		WhileAutoscaling: noEffect("with autoscaling on, the scaler owns the capacity"),
	},
	{Name: "bootstrap_data", Form: verbatim, Effect: InCustomData, CheckedWith: []string{"compress_bootstrap", "extend_ignition", "raw_bootstrap"}},
	{Name: "bootstrap_format", Form: text, Effect: InCustomData, CheckedWith: []string{"raw_bootstrap"}},
	{Name: "failure_domains", Form: listOf(zone), Effect: InName},
	{Name: "cluster_failure_domains", Form: listOf(zone), Effect: noEffect("the cluster's zones were pinned at the first apply")},
	{Name: "kubernetes_version", Form: version, Effect: InName},
	{Name: "node_labels", Form: textMap, Effect: InCustomData, CheckedWith: []string{"extend_ignition"}},
	{Name: "autoscaling", Form: autoscaling, Effect: inSetting},
}

// Variables lists the user's variables, in the order of the fields of pool.Variables.
var Variables = []Row{
	{
		Name: "image_id", Form: Form{Kind: Text, Printable: true}, Effect: InModel,
		CheckedWith: []string{"kubernetes_version", "marketplace_image"},
		Description: "Resource ID of a managed or gallery image, or /communityGalleries/G/images/I[/versions/V], " +
			"or the same under /sharedGalleries. {version} and {semver} expand to the Kubernetes version. " +
			"Required unless marketplace_image is set.",
	},
	{
		Name: "vm_size", Form: Form{Kind: Choice, AnyCase: true}, Default: "Standard_D4s_v5", Effect: InModel,
		Sample:      "Standard_D8s_v5",
		Description: "VM size of new instances, in any letter case.",
	},
	{
		Name: "os_disk_size_gib", Form: between(MinOSDiskGiB, 4095), Default: 128, Effect: InModel, Sample: 256,
		Description: "Size of the OS disk in GiB.",
	},
	{
		Name: "os_disk_storage_account_type", Form: oneOf(OSDiskTypes...), Default: "Premium_LRS", Effect: InName,
		Sample:      "Premium_ZRS",
		Description: "Storage type of the OS disk.",
	},
	{
		Name: "accelerated_networking", Form: boolean, Default: true, Effect: InModel,
		Description: "Enables accelerated networking on each NIC.",
	},
	{
		Name: "boot_diagnostics", Form: boolean, Default: true, Effect: InModel,
		Property:    Property{Path: vmProfile + "diagnosticsProfile.bootDiagnostics.enabled"},
		Description: "Enables boot diagnostics in Azure-managed storage.",
	},
	{
		Name: "encryption_at_host", Form: boolean, Effect: InModel,
		Property:    Property{Path: vmProfile + "securityProfile.encryptionAtHost"},
		Description: "Encrypts disks and caches on the host. The subscription must have the feature registered.",
	},
	{
		Name: "ip_forwarding", Form: boolean, Effect: InModel,
		Description: "Lets instances send traffic from addresses that are not their own.",
	},
	{
		Name: "spot", Form: boolean, Effect: InName,
		Description: "Uses Spot instances, which are deleted on eviction.",
	},
	{
		Name: "trusted_launch", Form: boolean, Effect: InName,
		Description: "Enables trusted launch, with secure boot and a vTPM.",
	},
	{
		Name: "autoscaling_scale_in_cpu_percent", Form: between(1, 100), Default: 25, Effect: whileNotScaling,
		WhileAutoscaling: inSetting,
		CheckedWith:      []string{"autoscaling_scale_out_cpu_percent", "autoscaler", "autoscaling"},
		Description: "CPU load below which Azure Autoscale removes an instance. Must be below the scale-out " +
			"threshold.",
	},
	{
		Name: "autoscaling_scale_out_cpu_percent", Form: between(1, 100), Default: 75, Effect: whileNotScaling,
		WhileAutoscaling: inSetting, CheckedWith: []string{"autoscaler", "autoscaling"},
		Description: "CPU load above which Azure Autoscale adds an instance.",
	},
	{
		Name: "additional_tags", Form: orInString(textMap), Effect: inTags,
		Description: "Up to 44 tags for the scale set and its autoscale setting.",
	},
	{
		Name: "external_cluster_exports", Form: orInString(rawObject), Effect: InModel,
		CheckedWith: []string{"captf_cluster_outputs"},
		Description: "Cluster exports to use when the cluster publishes none. May contain secrets.",
	},
	{
		Name: "autoscaler", Form: autoscaler, Default: "native", Effect: whileNotScaling, WhileAutoscaling: inSetting,
		Description: "Owner of the capacity while autoscaling is enabled: Azure Autoscale on CPU load, or an " +
			"external autoscaler such as cluster-autoscaler.",
	},
	{
		Name: "roll_max_surge", Form: countOrPercent, Effect: paceOfRoll,
		CheckedWith: []string{"roll_max_unavailable"},
		Description: "Count or percentage of extra instances in a roll. If unset, a full second scale set, reduced " +
			"to fit the quota. 0 requires roll_max_unavailable.",
	},
	{
		Name: "compress_bootstrap", Form: boolean, Effect: InCustomData,
		Description: "Compresses custom data that would exceed Azure's size limit.",
	},
	{
		Name: "extend_ignition", Form: boolean, Effect: InCustomData,
		Description: "Adds azure.json, labels and taints to an Ignition payload, and accepts gzipped Ignition.",
	},
	{
		Name: "roll_max_unavailable", Form: countOrPercent, Effect: paceOfRoll,
		Description: "Count or percentage by which a roll may take the serving instances below its target. 0 if " +
			"unset.",
	},
	{
		Name: "roll_paused", Form: boolean, Effect: noEffect("it only pauses or resumes a roll"),
		Description: "Stops a roll from marking more old instances for removal.",
	},
	{
		Name: "roll_token", Form: text, Effect: InName, Sample: "a",
		Description: "Any string of up to 256 bytes. A new value starts a roll.",
	},
	{
		Name: "roll_on_change", Form: orInString(setOf(text)), Effect: InName,
		Description: "Names of inputs, such as image_id or vm_size, whose change starts a roll instead of reaching " +
			"only new instances.",
	},
	{
		Name: "direct_scaling", Form: boolean, Effect: inSetting,
		WhileAutoscaling: noEffect("with autoscaling on, the scaler owns the capacity"),
		Description:      "Sets the capacity directly, with no autoscale setting, while autoscaling is disabled.",
	},
	{
		Name: "repair_after_minutes", Form: between(5, 1440),
		Effect: noEffect("it only says when a broken instance is replaced"), Sample: 10,
		Description: "Minutes after which an unhealthy instance is replaced. If unset, only an instance that is " +
			"failed and not running is replaced, after 10 minutes.",
	},
	{
		Name: "upgrade_on_model_limit", Form: boolean, Default: true, Effect: atModelLimit,
		Description: "Upgrades instances in place when Azure's limit of ten models blocks an update, if that does " +
			"not restart them.",
	},
	{
		Name: "os_disk_ephemeral", Form: oneOf(Placements...), Effect: InName, Sample: "CacheDisk",
		Description: "Location of an ephemeral OS disk on the host. If unset, the OS disk is a managed disk.",
	},
	{
		Name: "data_disks", Form: orInString(listOf(dataDisk)), Effect: InName,
		Description: "Empty, unformatted data disks of each instance.",
	},
	{
		Name: "disk_encryption_set_id", Form: idOf("Microsoft.Compute/diskEncryptionSets/N"), Effect: InName,
		Description: "Resource ID of the disk encryption set for all disks.",
	},
	{
		Name: "disk_controller_type", Form: oneOf(DiskControllers...), Effect: InName, Sample: "NVMe",
		Property: Property{
			Path: vmProfile + "storageProfile.diskControllerType", Noun: "disk controller", AzureChooses: true,
		},
		Description: "Disk controller. If unset, Azure chooses.",
	},
	{
		Name: "marketplace_image", Form: orInString(marketplaceImage), CheckedWith: []string{"kubernetes_version"},
		Effect: Effect{
			updateModel, "new instances get a new version; another publisher, offer or SKU starts a roll",
		},
		Description: "Marketplace image to use instead of image_id.",
	},
	{
		Name: "image_plan", Form: orInString(imagePlan), Effect: InName,
		Description: "Purchase plan of a paid image. Its values are case-sensitive.",
	},
	{
		Name: "spot_max_price", Form: number, Effect: InModel, CheckedWith: []string{"spot"},
		Description: "Maximum Spot price in US dollars per hour, with at most five decimals. If unset or -1, the " +
			"price of a regular instance. Requires spot.",
	},
	{
		Name: "capacity_reservation_group_id", Form: idOf("Microsoft.Compute/capacityReservationGroups/N"),
		Effect: InName,
		Property: Property{
			Path: vmProfile + "capacityReservation.capacityReservationGroup.id", Noun: "capacity reservation",
		},
		Description: "Resource ID of a capacity reservation group. Conflicts with spot and with Ultra disks.",
	},
	{
		Name: "subnet_id", Form: subnetID, Effect: InModel,
		Description: "Resource ID of the subnet to use instead of the exports' worker subnet.",
	},
	{
		Name: "additional_identity_ids",
		Form: orInString(setOf(idOf("Microsoft.ManagedIdentity/userAssignedIdentities/N"))), Effect: InModel,
		Description: "Resource IDs of up to 50 more user-assigned identities.",
	},
	{
		Name: "ipv6", Form: boolean, Effect: InName,
		Description: "Adds an IPv6 address to the primary NIC.",
	},
	{
		Name: "extensions", Form: orInString(listOf(extension)), Effect: InModel,
		Description: "VM extensions of each instance.",
	},
	{
		Name: "load_balancer_backend_pool_ids", Effect: InModel,
		Form:        orInString(setOf(idOf("Microsoft.Network/loadBalancers/L/backendAddressPools/N"))),
		Description: "Resource IDs of backend pools for the primary IPv4 address.",
	},
	{
		Name: "confidential_vm", Form: oneOf("VMGuestStateOnly", "DiskWithVMGuestState"), Effect: InName,
		Sample: "VMGuestStateOnly",
		Description: "Makes instances confidential VMs, and selects whether the OS disk is encrypted too. " +
			"Conflicts with trusted_launch.",
	},
	{
		Name: "ultra_ssd", Form: boolean, Effect: InName,
		Property:    Property{Path: "properties.additionalCapabilities.ultraSSDEnabled", Noun: "Ultra disk support"},
		Description: "Lets instances attach Ultra disks. An Ultra disk in data_disks implies it.",
	},
	{
		Name: "zone_balance", Form: boolean, Effect: InName,
		CheckedWith: []string{"failure_domains", "cluster_failure_domains"},
		Property:    Property{Path: "properties.zoneBalance", Noun: "zone balance"},
		Description: "Makes Azure reject scaling that would unbalance the zones. Requires two zones or more.",
	},
	{
		Name: "raw_bootstrap", Form: boolean, Effect: InCustomData,
		Description: "Uses the bootstrap data unchanged as the custom data, as Talos requires. Nodes get no " +
			"azure.json, labels or taints.",
	},
	{
		Name: "cluster_autoscaler_tags", Form: boolean, CheckedWith: []string{"autoscaler", "autoscaling"},
		Effect: whileNotScaling, WhileAutoscaling: Effect{"UpdateTags", "the scale set is tagged in place"},
		Description: "Adds cluster-autoscaler's discovery and node template tags. Requires autoscaler set to " +
			"external.",
	},
	{
		Name: "min_ready_seconds", Form: between(0, 86_400), Effect: paceOfRoll, Sample: 60,
		Description: "Seconds for which a new Node must be Ready before it replaces another. If unset, 300, waived " +
			"once half of the new scale set's serving instances have passed it.",
	},
	{
		Name: "max_concurrent_drains", Form: countOrPercent, Effect: noEffect("it only sets the pace of drains"),
		Sample: "10%",
		Description: "Count or percentage of instances that are drained at a time. If unset, 10%, rounded up. " +
			"\"100%\" removes the limit.",
	},
	{
		Name: "drain_timeout_seconds", Form: between(60, 604_800),
		Effect: noEffect("it only says when a drain is given up"), Sample: 3600,
		Description: "Seconds after the start of a drain at which the instance is deleted with its remaining pods. " +
			"If unset, no timeout, except 3600 when the pool is deleted.",
	},
	{
		Name: "max_node_age_hours", Form: between(1, 8760),
		Effect: noEffect("it only says when an instance is replaced"), Sample: 720,
		Description: "Age in hours at which an instance is replaced. If unset, no limit.",
	},
	{
		Name: "maintenance_windows", Form: orInString(listOf(maintenanceWindow)),
		Effect: noEffect("it only says when instances may be replaced"),
		Description: "Up to 20 weekly windows in which a roll or the maximum age may start a replacement. If " +
			"unset, any time.",
	},
	{
		Name: "os_disk_caching", Form: caching, Effect: InName, Sample: "None",
		Property:    Property{Path: vmProfile + "storageProfile.osDisk.caching", Noun: "OS disk caching", AzureChooses: true},
		Description: "Host caching of the OS disk. If unset, ReadWrite. An ephemeral OS disk always has ReadOnly.",
	},
	{
		Name: "node_taints", Form: orInString(listOf(text)), Effect: InCustomData,
		Sample: []string{"example.com/dedicated=batch:NoSchedule"}, CheckedWith: []string{"extend_ignition"},
		Description: "Taints of the form key[=value]:Effect, which each new Node has from its registration.",
	},
	{
		Name: "public_ip", Form: boolean, Effect: InName,
		Description: "Gives each instance a public IPv4 address, which is reported as its ExternalIP.",
	},
	{
		Name: "public_ip_prefix_id", Form: idOf("Microsoft.Network/publicIPPrefixes/N"), Effect: InName,
		CheckedWith: []string{"public_ip"},
		Description: "Resource ID of the prefix from which public addresses are allocated. Requires public_ip.",
	},
	{
		Name: "proximity_placement_group_id", Form: idOf("Microsoft.Compute/proximityPlacementGroups/N"), Effect: InName,
		Property:    Property{Path: "properties.proximityPlacementGroup.id", Noun: "proximity placement group"},
		Description: "Resource ID of a proximity placement group.",
	},
	{
		Name: "host_group_id", Form: idOf("Microsoft.Compute/hostGroups/N"), Effect: InName,
		CheckedWith: []string{"failure_domains", "cluster_failure_domains"},
		Property:    Property{Path: "properties.hostGroup.id", Noun: "host group"},
		Description: "Resource ID of a dedicated host group. Allows at most one zone. " +
			"Conflicts with spot and with single_placement_group.",
	},
	{
		Name: "single_placement_group", Form: boolean, Effect: InName,
		Property: Property{Path: "properties.singlePlacementGroup", Noun: "single placement group setting"},
		Description: "Keeps all instances in one placement group, as InfiniBand requires. Limits the pool to 100 " +
			"instances, or 300 on request. Conflicts with capacity_reservation_group_id.",
	},
	{
		Name: "secondary_ip_count", Form: between(0, 255), Effect: InName, Sample: 2,
		Description: "Number of private IPv4 addresses on the primary NIC besides its primary one, for Azure CNI.",
	},
	{
		Name: "additional_subnet_ids", Form: orInString(sequenceOf(subnetID)), Effect: InName,
		CheckedWith: []string{"subnet_id"},
		Description: "Resource IDs of subnets in the pool's virtual network. Each adds one NIC, in the given order.",
	},
}

// Properties lists the variables that have a [Property].
var Properties = slices.DeleteFunc(slices.Clone(Variables), func(r Row) bool { return r.Property.Path == "" })

const vmProfile = "properties.virtualMachineProfile."

// MinOSDiskGiB is the smallest OS disk.
const MinOSDiskGiB = 30

// The choices that code outside the table needs too.
var (
	OSDiskTypes     = []string{"Premium_LRS", "Premium_ZRS", "Standard_LRS", "StandardSSD_LRS", "StandardSSD_ZRS"}
	Placements      = []string{"CacheDisk", "ResourceDisk", "NvmeDisk"}
	DiskControllers = []string{"SCSI", "NVMe"}
)

// A pool stores its zones and versions, so their limits are low.
var (
	zone    = Form{Kind: Text, MaxText: 64, Printable: true}
	version = Form{Kind: Verbatim, MaxText: 256}
)

var (
	autoscaler = Form{Kind: Choice, Spellings: []string{"native", "external"}, OnlySpellings: true, CaseSensitive: true}
	caching    = oneOf("None", "ReadOnly", "ReadWrite")
	subnetID   = idOf("Microsoft.Network/virtualNetworks/V/subnets/N")
)
