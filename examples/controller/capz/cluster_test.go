package capz

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/exports"
)

func parseTestObject[T any](t *testing.T, spec string) *T {
	t.Helper()
	objects, err := parseManifest([]byte("{kind: Test, metadata: {namespace: a}, spec: {" + spec + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	typed, err := parseObject[T](objects[0])
	if err != nil {
		t.Fatal(err)
	}
	return typed
}

func TestAllowsNamespace(t *testing.T) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"team": "x"}}}
	for spec, want := range map[string]bool{
		"":                                  false,
		"allowedNamespaces: null":           false,
		"allowedNamespaces: {}":             true,
		"allowedNamespaces: {list: []}":     false,
		"allowedNamespaces: {list: [b]}":    false,
		"allowedNamespaces: {list: [b, a]}": true,
		"allowedNamespaces: {selector: {}}": false,
		"allowedNamespaces: {list: [b], selector: {matchLabels: {team: x}}}":                 true,
		"allowedNamespaces: {selector: {matchLabels: {team: z}}}":                            false,
		"allowedNamespaces: {selector: {matchExpressions: [{key: team, operator: Exists}]}}": true,
	} {
		if got, err := parseTestObject[Identity](t, spec).AllowsNamespace(namespace); got != want || err != nil {
			t.Errorf("%q: got %t and %v, want %t", spec, got, err, want)
		}
	}
}

func TestBuildExportsSelectsTheSubnet(t *testing.T) {
	const prefix = "/subscriptions/s/resourceGroups/"
	for _, c := range []struct{ network, subnetName, want string }{
		{"vnet: {name: v}, subnets: [{name: c, role: control-plane}, {name: w, role: node}]", "",
			prefix + "g/providers/Microsoft.Network/virtualNetworks/v/subnets/w"},
		{"vnet: {name: v, resourceGroup: hub}, subnets: [{name: w, role: cluster}]", "",
			prefix + "hub/providers/Microsoft.Network/virtualNetworks/v/subnets/w"},
		{"subnets: [{name: a, role: node, id: first}, {name: b, role: node, id: second}]", "b", "second"},
		{"subnets: [{name: a, role: node}, {name: b, role: node}]", "", "set the pool's spec.azureCluster.subnetName"},
		{"subnets: [{name: a, role: node}]", "b", `has 0 subnets named "b", expected 1`},
	} {
		cluster := parseTestObject[Cluster](
			t,
			"subscriptionID: s, resourceGroup: g, location: l, networkSpec: {"+c.network+"}",
		)
		document, err := cluster.BuildExports(
			infrav1.AzureClusterOptions{SubnetName: c.subnetName, SSHPublicKey: "key"},
			[]byte("{}"),
		)
		got := fmt.Sprint(err)
		if err == nil {
			parsed, err := exports.Parse(document)
			if got = parsed.WorkerSubnetID; err != nil || parsed.Validate() != nil {
				t.Errorf("%s: the exports are invalid: %v, %v", c.network, err, parsed.Validate())
			}
		}
		if !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.network, got, c.want)
		}
	}
}

func TestBuildExportsRejectsEdgeZonesAndInvalidConfigs(t *testing.T) {
	const network = "networkSpec: {subnets: [{role: node, id: a}]}"
	for _, c := range []struct{ spec, azureJSON, want string }{
		{network + ", extendedLocation: {name: edge}", "{}",
			"spec.extendedLocation is set, and edge zones are not supported"},
		{network, "{s3cr3t", "worker-node-azure.json is not valid JSON"},
	} {
		_, err := parseTestObject[Cluster](t, c.spec).BuildExports(infrav1.AzureClusterOptions{}, []byte(c.azureJSON))
		if fmt.Sprint(err) != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestOutboundBackendPoolID(t *testing.T) {
	cluster := parseTestObject[Cluster](
		t,
		"subscriptionID: s, resourceGroup: g, networkSpec: {nodeOutboundLB: {name: l, backendPool: {name: p}}}",
	)
	const want = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/loadBalancers/l/backendAddressPools/p"
	if got := cluster.OutboundBackendPoolID(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
