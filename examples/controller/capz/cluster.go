// Package capz reads the objects of CAPZ, Cluster API's Azure provider, without importing it. It derives a pool's
// exports from an AzureCluster, checks an AzureClusterIdentity, and converts an AzureMachinePool. It does no I/O.
package capz

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/exports"
)

// GroupVersion is the version of CAPZ's API that this package reads.
var GroupVersion = schema.GroupVersion{Group: infrav1.GroupVersion.Group, Version: "v1beta1"}

// CAPZ's kinds.
const (
	ClusterKind     = "AzureCluster"
	IdentityKind    = "AzureClusterIdentity"
	MachinePoolKind = "AzureMachinePool"
)

// CAPZ writes a Secret for each AzureMachinePool and AzureMachineTemplate.
const (
	// CloudProviderSecretSuffix follows the owner's name in the Secret's name.
	CloudProviderSecretSuffix = "-azure-json"
	// WorkerConfigKey is the Secret's key for a worker's azure.json.
	WorkerConfigKey = "worker-node-azure.json"
)

// Cluster has the fields of an AzureCluster that a pool uses.
type Cluster struct {
	Metadata objectRef `json:"metadata"`
	Spec     struct {
		SubscriptionID   string            `json:"subscriptionID"`
		Location         string            `json:"location"`
		ResourceGroup    string            `json:"resourceGroup"`
		AdditionalTags   map[string]string `json:"additionalTags"`
		IdentityRef      objectRef         `json:"identityRef"`
		ExtendedLocation objectRef         `json:"extendedLocation"`
		Network          network           `json:"networkSpec"`
	} `json:"spec"`
	Status struct {
		FailureDomains map[string]struct{} `json:"failureDomains"`
	} `json:"status"`
}

type objectRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

type network struct {
	Vnet struct {
		ResourceGroup string   `json:"resourceGroup"`
		Name          string   `json:"name"`
		CIDRBlocks    []string `json:"cidrBlocks"`
	} `json:"vnet"`
	Subnets        []subnet `json:"subnets"`
	NodeOutboundLB struct {
		Name        string    `json:"name"`
		BackendPool objectRef `json:"backendPool"`
	} `json:"nodeOutboundLB"`
}

type subnet struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role string `json:"role"`
}

// ParseCluster reads an AzureCluster.
func ParseCluster(object *unstructured.Unstructured) (*Cluster, error) {
	return parseObject[Cluster](object)
}

func parseObject[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return nil, fmt.Errorf("parsing %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return typed, nil
}

// IdentityKey returns the key of the cluster's AzureClusterIdentity. Its name is empty if the cluster has none.
func (c *Cluster) IdentityKey() types.NamespacedName {
	ref := c.Spec.IdentityRef
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, c.Metadata.Namespace), Name: ref.Name}
}

// BuildExports returns the exports of a pool in this cluster. azureJSON is the workers' cloud provider config.
// Fields that CAPZ has not set yet stay empty, and the library reports them.
func (c *Cluster) BuildExports(options infrav1.AzureClusterOptions, azureJSON []byte) ([]byte, error) {
	if c.Spec.ExtendedLocation.Name != "" {
		return nil, errors.New("spec.extendedLocation is set, and edge zones are not supported")
	}
	subnetID, err := c.findSubnetID(options.SubnetName)
	if err != nil {
		return nil, err
	}
	// The encoder's error would quote a character of what may be a secret.
	if !json.Valid(azureJSON) {
		return nil, errors.New(WorkerConfigKey + " is not valid JSON")
	}
	return json.Marshal(map[string]any{
		"schema":                exports.Schema,
		"subscription_id":       c.Spec.SubscriptionID,
		"region":                c.Spec.Location,
		"resource_group_name":   c.Spec.ResourceGroup,
		"failure_domains":       c.Status.FailureDomains,
		"worker_subnet_id":      subnetID,
		"admin_username":        "capi",
		"admin_ssh_public_key":  options.SSHPublicKey,
		"cloud_provider_config": json.RawMessage(azureJSON),
		"worker": map[string]any{
			"no_identity": options.IdentityID == "",
			"identity_id": options.IdentityID,
			// The cloud provider accepts a resource ID. The client ID in azureJSON may be another identity's.
			"identity_client_id": options.IdentityID,
			// CAPZ attaches the security group to the subnet.
			"no_network_security_group":     true,
			"no_application_security_group": true,
		},
	})
}

// findSubnetID returns the ID of the named subnet, or of the only node subnet if name is empty.
func (c *Cluster) findSubnetID(name string) (string, error) {
	subnets := slices.DeleteFunc(slices.Clone(c.Spec.Network.Subnets), func(s subnet) bool {
		if name != "" {
			return s.Name != name
		}
		return s.Role != "node" && s.Role != "cluster"
	})
	switch vnet := c.Spec.Network.Vnet; {
	case len(subnets) != 1 && name != "":
		return "", fmt.Errorf("spec.networkSpec.subnets has %d subnets named %q, expected 1", len(subnets), name)
	case len(subnets) != 1:
		return "", fmt.Errorf(
			"spec.networkSpec.subnets has %d node subnets; set the pool's spec.azureCluster.subnetName",
			len(subnets),
		)
	case subnets[0].ID != "" || vnet.Name == "":
		return subnets[0].ID, nil
	default:
		group := cmp.Or(vnet.ResourceGroup, c.Spec.ResourceGroup)
		return c.formatNetworkID(group, "virtualNetworks/"+vnet.Name+"/subnets/"+subnets[0].Name), nil
	}
}

// OutboundBackendPoolID returns the backend pool for the nodes' outbound traffic, or "" if they use no load balancer.
func (c *Cluster) OutboundBackendPoolID() string {
	balancer := c.Spec.Network.NodeOutboundLB
	if balancer.Name == "" || balancer.BackendPool.Name == "" {
		return ""
	}
	return c.formatNetworkID(c.Spec.ResourceGroup,
		"loadBalancers/"+balancer.Name+"/backendAddressPools/"+balancer.BackendPool.Name)
}

func (c *Cluster) formatNetworkID(resourceGroup, path string) string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s",
		c.Spec.SubscriptionID, resourceGroup, path)
}
