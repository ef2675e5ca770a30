package pool_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// A caller that is not CAPTF builds its inputs from typed values.
func ExampleNewInputs() {
	const group = "/subscriptions/0000/resourceGroups/shop/providers/"
	in, err := pool.NewInputs(
		naming.Owner{Cluster: "shop", Namespace: "prod", Kind: "MyMachinePool", Name: "workers"},
		exports.Exports{
			SubscriptionID: "0000", Region: "westeurope", ResourceGroupName: "shop",
			WorkerSubnetID: group + "Microsoft.Network/virtualNetworks/shop/subnets/workers",
			AdminUsername:  "ops", AdminSSHPublicKey: "ssh-ed25519 AAAA",
			Worker: exports.Worker{
				IdentityID:                 group + "Microsoft.ManagedIdentity/userAssignedIdentities/workers",
				IdentityClientID:           "1111",
				NetworkSecurityGroupID:     group + "Microsoft.Network/networkSecurityGroups/workers",
				NoApplicationSecurityGroup: true,
			},
		})
	if err != nil {
		fmt.Println(err)
		return
	}
	replicas := 3
	in.Replicas, in.Variables.ImageID = &replicas, "/sharedGalleries/nodes/images/ubuntu"
	in.BootstrapData, in.BootstrapFormat = bootstrap.NewPayload([]byte("#cloud-config\n")), bootstrap.CloudConfig

	plan, err := pool.PlanApply(in, pool.Observed{}, pool.State{})
	for _, step := range plan.Steps {
		if step.Kind == pool.CreateScaleSet {
			fmt.Println(step.Kind, step.Name, err)
		}
	}
	// Output: CreateScaleSet workers-d0756b33 <nil>
}

func TestTypedInputsGiveTheSamePool(t *testing.T) {
	parsed := inputs(t, `{}`)
	cluster, err := exports.Parse(parsed.ClusterOutputs)
	fixture.Check(t, err)
	owner, err := naming.OwnerOf(parsed.Tags)
	fixture.Check(t, err)
	build := func(cluster exports.Exports) pool.Inputs {
		typed, err := pool.NewInputs(owner, cluster)
		fixture.Check(t, err)
		in := parsed
		in.Contract, in.ClusterOutputs, in.MachinePoolName, in.Tags = typed.Contract, typed.ClusterOutputs, typed.MachinePoolName, typed.Tags
		return in
	}
	g := running(t, build(cluster))
	for _, c := range stepOf(t, g.plan(parsed), pool.UpdateScaleSet).Changes {
		if !strings.HasPrefix(c.Field, "tags.") || c.From != "" {
			t.Errorf("the contract's further tags should be the only change: %+v", c)
		}
	}

	cluster.Worker.ApplicationSecurityGroupID = ""
	_, err = build(cluster).Validate()
	fixture.WantError(t, "an empty ID alone", err, "worker.application_security_group_id")
	cluster.Worker.NoApplicationSecurityGroup = true
	body, err := stepOf(t, apply(t, build(cluster), pool.Observed{}, pool.State{}), pool.CreateScaleSet).RequestJSON()
	if fixture.Check(t, err); strings.Contains(string(body), "applicationSecurityGroups") || !running(t, build(cluster)).plan(build(cluster)).Settled {
		t.Errorf("with no group: %s", body)
	}

	const secret = "s3cr3t-of-the-client"
	cluster.CloudProviderConfig = []byte(`{"aadClientSecret":"` + secret + `"}`)
	typed := build(cluster)
	if !strings.Contains(string(typed.ClusterOutputs), secret) {
		t.Error("the nodes would not get the secret")
	}
	guard.Hidden(t, typed, secret, "%v", "%+v", "%#v", "%s")

	cluster.CloudProviderConfig = []byte{}
	build(cluster)
	cluster.CloudProviderConfig = []byte(`{"aadClientSecret":Z}`)
	if _, err = pool.NewInputs(owner, cluster); strings.Contains(fmt.Sprint(err), "Z") {
		t.Errorf("the error quotes the config: %v", err)
	}
	expect(t, fieldsOf(err), []string{"captf_cluster_outputs.cloud_provider_config"})
}
