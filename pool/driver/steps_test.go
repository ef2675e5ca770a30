package driver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// notes is a transport that describes each request and answers none.
type notes struct{ requests []string }

func (n *notes) Do(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Method == http.MethodPost {
		body, _ = io.ReadAll(req.Body)
	}
	n.requests = append(n.requests, fmt.Sprint(req.Method, " ", strings.ToLower(req.URL.EscapedPath()), req.URL.Query(),
		req.Header["If-Match"], req.Header["If-None-Match"], string(body)))
	return nil, errors.New("only noted")
}

// planFirstStep returns a step with no body, of the sample pool in a resource group. Only a plan's step has a request.
func planFirstStep(t *testing.T, group string) pool.Step {
	t.Helper()
	tfvars := strings.ReplaceAll(string(fixture.Read(t, "vectors/inputs.json")), fixture.Group+`"`, group+`"`)
	inputs, err := pool.ParseInputs([]byte(tfvars))
	fixture.Check(t, err)
	plan, err := pool.PlanApply(inputs, pool.Observed{}, pool.State{})
	fixture.Check(t, err)
	return plan.Steps[0]
}

func TestRequestsAreThoseOfTheSDK(t *testing.T) {
	const subscription, group, name = fixture.Subscription, "grüppe(1)", "pool-0"
	ctx, azure, noted := t.Context(), azuresim.New(subscription, group), &notes{}
	options := azure.ClientOptions()
	options.Transport = noted
	compute, err := armcompute.NewClientFactory(subscription, azure.Credential(), options)
	fixture.Check(t, err)
	settings, err := armmonitor.NewAutoscaleSettingsClient(subscription, azure.Credential(), options)
	fixture.Check(t, err)
	options.APIVersion = "1999-01-01" // The driver must ignore it.
	d, err := New(azure.Credential(), &Options{Client: options})
	fixture.Check(t, err)

	r := reconcile{
		driver: d, client: &client{connection: d.connection, remaining: remaining{}},
		scope: pool.Scope{SubscriptionID: subscription, ResourceGroup: group},
	}
	sets, star, etag, id := compute.NewVirtualMachineScaleSetsClient(), "*", `"7"`, "4"
	ids := armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: []*string{&id}}
	same := func(what string) {
		t.Helper()
		if got := noted.requests; len(got) != 2 || got[0] != got[1] {
			t.Errorf("%s: the SDK and the driver sent:\n%s", what, strings.Join(got, "\n"))
		}
		noted.requests = nil
	}
	for kind, sdk := range map[pool.StepKind]func(){
		pool.CreateScaleSet: func() {
			_, _ = sets.BeginCreateOrUpdate(ctx, group, name, armcompute.VirtualMachineScaleSet{}, &armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfNoneMatch: &star})
		},
		pool.UpdateScaleSet: func() {
			_, _ = sets.BeginUpdate(ctx, group, name, armcompute.VirtualMachineScaleSetUpdate{}, &armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{IfMatch: &etag})
		},
		pool.DeleteScaleSet:   func() { _, _ = sets.BeginDelete(ctx, group, name, nil) },
		pool.DeleteInstances:  func() { _, _ = sets.BeginDeleteInstances(ctx, group, name, ids, nil) },
		pool.UpgradeInstances: func() { _, _ = sets.BeginUpdateInstances(ctx, group, name, ids, nil) },
		pool.PutAutoscale:     func() { _, _ = settings.CreateOrUpdate(ctx, group, name, armmonitor.AutoscaleSettingResource{}, nil) },
		pool.DeleteAutoscale:  func() { _, _ = settings.Delete(ctx, group, name, nil) },
	} {
		sdk()
		step := planFirstStep(t, group)
		step.Kind, step.Name, step.IfMatch, step.InstanceIDs = kind, name, etag, []string{id}
		fixture.WantError(t, string(kind), r.write(ctx, step).Err, "only noted")
		same(string(kind))
	}
	fixture.WantError(t, "a new kind", r.write(ctx, pool.Step{Kind: "Reimage", Name: name}).Err, "not a plan's write")

	// The benchmark in the conformance module holds the four lists of a pool to the SDK's.
	at, filter := place{subscription, "westeurope"}, "location eq 'westeurope'"
	_, _ = compute.NewResourceSKUsClient().NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: &filter}).NextPage(ctx)
	_ = r.client.list(ctx, sizesQuery(at), new(vmsize.SizesReader).AddJSON)
	same("sizes")
	_, _ = compute.NewUsageClient().NewListPager(at.region, nil).NextPage(ctx)
	_ = r.client.list(ctx, quotaQuery(at), new(vmsize.QuotaReader).AddJSON)
	same("quota")
}
