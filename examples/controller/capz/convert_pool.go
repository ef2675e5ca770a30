package capz

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// poolConverter maps the spec of one AzureMachinePool.
type poolConverter struct {
	reporter
	source      poolSpec
	machinePool *clusterv1.MachinePool
	// cluster is nil if the manifest has no AzureCluster for the pool.
	cluster *Cluster

	spec      infrav1.ScaleSetMachinePoolSpec
	variables pool.Variables
}

func (c *poolConverter) convertSpec() {
	for _, convert := range []func(){
		c.convertClusterFields, c.convertZones, c.convertIdentity, c.convertStrategy, c.convertAutoscaling,
		c.convertNetwork, c.convertMachine, c.convertImage, c.convertOSDisk, c.convertDataDisks, c.convertSecurity,
		c.convertSpot, c.convertExtensions,
	} {
		convert()
	}
	if c.source.ProviderID != "" || len(c.source.ProviderIDList) > 0 {
		c.addNote("spec.providerID", "it and providerIDList are outputs; the new pool creates its own scale set")
	}
	if mode := c.source.OrchestrationMode; mode != "" && mode != "Uniform" {
		c.addUnsupported("spec.orchestrationMode", "is %q, and only Uniform is supported", mode)
	}
}

// convertClusterFields handles what CAPZ takes from the AzureCluster.
func (c *poolConverter) convertClusterFields() {
	c.variables.AdditionalTags = map[string]string{}
	if c.cluster == nil {
		c.addNote("spec.location", "the region comes from the AzureCluster. The manifest has none, so the region is "+
			"not compared, and neither the cluster's additionalTags nor IPv6 is carried over")
	} else {
		maps.Copy(c.variables.AdditionalTags, c.cluster.Spec.AdditionalTags)
		c.variables.IPv6 = slices.ContainsFunc(c.cluster.Spec.Network.Vnet.CIDRBlocks, func(block string) bool {
			prefix, err := netip.ParsePrefix(block)
			return err == nil && prefix.Addr().Is6()
		})
		if region := c.cluster.Spec.Location; c.source.Location != "" && !strings.EqualFold(region, c.source.Location) {
			c.addUnsupported(
				"spec.location",
				"is %q, and a pool is in its AzureCluster's region, %q",
				c.source.Location,
				region,
			)
		}
		if c.cluster.Spec.ExtendedLocation.Name != "" {
			c.addUnsupported(
				"spec.location",
				"the AzureCluster has an extendedLocation, and edge zones are not supported",
			)
		}
	}
	maps.Copy(c.variables.AdditionalTags, c.source.AdditionalTags)
}

func (c *poolConverter) convertZones() {
	zoneCount := len(c.machinePool.Spec.FailureDomains)
	if zoneCount == 0 {
		c.addNote(
			"spec",
			"the MachinePool has no failureDomains: CAPZ uses no zones, and the new pool uses the cluster's",
		)
	}
	if c.variables.ZoneBalance = c.source.ZoneBalance &&
		zoneCount >= 2; c.variables.ZoneBalance != c.source.ZoneBalance {
		c.addNote("spec.zoneBalance", "is omitted, since CAPZ ignores it with fewer than two failureDomains")
	}
}

func (c *poolConverter) convertIdentity() {
	var ids []string
	for _, identity := range c.source.UserAssignedIdentities {
		ids = append(ids, strings.TrimPrefix(identity.ProviderID, "azure://"))
	}
	switch kind := cmp.Or(c.source.Identity, "None"); {
	case kind == "UserAssigned" && len(ids) > 0:
		c.spec.AzureCluster.IdentityID, c.variables.AdditionalIdentityIDs = ids[0], ids[1:]
	case kind == "UserAssigned":
		c.addUnsupported("spec.userAssignedIdentities", "is empty, and spec.identity is UserAssigned")
	case kind != "None":
		c.addUnsupported("spec.identity", "is %q; use UserAssigned or None", kind)
	case len(ids) > 0:
		c.addNote("spec.userAssignedIdentities", "is omitted, since spec.identity is None")
	}
	if len(c.source.SystemAssignedIdentityRole) > 0 {
		c.addUnsupported("spec.systemAssignedIdentityRole", "assign the role to a user-assigned identity instead")
	}
}

func (c *poolConverter) convertStrategy() {
	strategy := c.source.Strategy
	if strategy.Type != "" && strategy.Type != "RollingUpdate" {
		c.addUnsupported("spec.strategy.type", "is %q, and only RollingUpdate is supported", strategy.Type)
	}
	// The library parses counts and percentages. An IntOrString always has a JSON form.
	limitsJSON, _ := json.Marshal(map[string]*intstr.IntOrString{
		"roll_max_surge":       cmp.Or(strategy.RollingUpdate.MaxSurge, new(intstr.FromInt32(1))),
		"roll_max_unavailable": strategy.RollingUpdate.MaxUnavailable,
	})
	limits, err := pool.ParseVariables(limitsJSON)
	for _, fault := range pool.Faults(err) {
		if fault.Field != "image_id" {
			c.addUnsupported("spec.strategy.rollingUpdate", "as %s: %s", fault.Field, fault.Message)
		}
	}
	c.variables.RollMaxSurge, c.variables.RollMaxUnavailable = limits.RollMaxSurge, limits.RollMaxUnavailable
	c.variables.RollOnChange = []lifecycle.Input{"image_id", "vm_size"}
	// CAPZ sets the capacity itself too.
	c.variables.DirectScaling = true
	const path = "spec.strategy.rollingUpdate.deletePolicy"
	if policy := strategy.RollingUpdate.DeletePolicy; policy == "Oldest" {
		c.addNote(path, "has no variable; the library's order of removal is similar to Oldest")
	} else if policy != "" {
		c.addUnsupported(path, "is %q; the library's order of removal is fixed, and similar to Oldest", policy)
	}
}

// convertAutoscaling takes the bounds from the tags by which cluster-autoscaler discovers a scale set.
func (c *poolConverter) convertAutoscaling() {
	if !annotations.ReplicasManagedByExternalAutoscaler(c.machinePool) {
		return
	}
	tags := c.variables.AdditionalTags
	minimum, errMin := strconv.ParseInt(tags["min"], 10, 32)
	maximum, errMax := strconv.ParseInt(tags["max"], 10, 32)
	if errMin != nil || errMax != nil {
		c.addUnsupported("spec.additionalTags", "the MachinePool has the annotation %s, and there are no numeric tags "+
			"min and max; add them, or set spec.autoscaling in the result", clusterv1.ReplicasManagedByAnnotation)
		return
	}
	c.spec.Autoscaling = &infrav1.Bounds{Min: int32(minimum), Max: int32(maximum)}
	c.variables.Autoscaler = pool.AutoscalerExternal
	// The library then writes these four tags, and removes the first two from a scale set that a roll replaces.
	if tags["cluster-autoscaler-enabled"] == "true" &&
		tags["cluster-autoscaler-name"] == c.machinePool.Spec.ClusterName {
		c.variables.ClusterAutoscalerTags = true
		for _, key := range []string{"cluster-autoscaler-enabled", "cluster-autoscaler-name", "min", "max"} {
			delete(tags, key)
		}
	}
}

func (c *poolConverter) convertNetwork() {
	template := c.source.Template
	var primary networkInterface
	if len(template.NetworkInterfaces) > 0 {
		primary = template.NetworkInterfaces[0]
	}
	if primary.SubnetName != "" && template.SubnetName != "" && primary.SubnetName != template.SubnetName {
		c.addUnsupported("spec.template.subnetName", "differs from networkInterfaces[0].subnetName; remove one")
	}
	c.spec.AzureCluster.SubnetName = cmp.Or(primary.SubnetName, template.SubnetName)
	c.variables.IPForwarding = true // CAPZ always enables it.
	c.variables.SecondaryIPCount = max(0, primary.PrivateIPConfigs-1)
	c.variables.AcceleratedNetworking = cmp.Or(primary.AcceleratedNetworking, template.AcceleratedNetworking)
	if c.variables.AcceleratedNetworking == nil {
		c.addNote("spec.template.acceleratedNetworking", "is unset, and the library's default is true; "+
			"set accelerated_networking to false if the size does not support it")
	}
	for i := 1; i < len(template.NetworkInterfaces); i++ {
		c.convertAdditionalInterface(
			"spec.template.networkInterfaces["+strconv.Itoa(i)+"]",
			template.NetworkInterfaces[i],
		)
	}
}

func (c *poolConverter) convertAdditionalInterface(path string, nic networkInterface) {
	if nic.PrivateIPConfigs > 1 {
		c.addUnsupported(path+".privateIPConfigs", "only the first interface can have secondary addresses")
	}
	if own := nic.AcceleratedNetworking; own != nil && *own != *cmp.Or(c.variables.AcceleratedNetworking, new(true)) {
		c.addUnsupported(path+".acceleratedNetworking", "differs from the first interface's, and one variable sets all")
	}
	if c.cluster == nil || c.cluster.Spec.SubscriptionID == "" {
		c.addUnsupported(path+".subnetName", "the subnet's ID is unknown; add the AzureCluster to the manifest")
	} else if id, err := c.cluster.findSubnetID(nic.SubnetName); err != nil {
		c.addUnsupported(path+".subnetName", "in the AzureCluster, %v", err)
	} else {
		c.variables.AdditionalSubnetIDs = append(c.variables.AdditionalSubnetIDs, id)
	}
}

func (c *poolConverter) convertMachine() {
	template := c.source.Template
	if c.variables.VMSize = template.VMSize; template.VMSize == "" {
		c.addUnsupported("spec.template.vmSize", "is required")
	}
	if key, err := base64.StdEncoding.DecodeString(template.SSHPublicKey); err != nil {
		c.addUnsupported("spec.template.sshPublicKey", "is not base64")
	} else {
		c.spec.AzureCluster.SSHPublicKey = strings.TrimSpace(string(key))
	}
	switch kind := template.Diagnostics.Boot.StorageAccountType; kind {
	case "", "Managed":
	case "Disabled":
		c.variables.BootDiagnostics = new(false)
	default:
		c.addUnsupported("spec.template.diagnostics.boot.storageAccountType", "is %q; use Managed or Disabled", kind)
	}
}
