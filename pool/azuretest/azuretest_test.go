package azuretest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/testenv"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// testEnv adds assertions on the Cloud's instances to a [testenv.Env].
type testEnv struct{ *testenv.Env }

func newTestEnv() *testEnv { return &testEnv{testenv.New(testenv.Options{})} }

// reconcileFor restarts the driver, reconciles twice a minute for d, and returns the last outcome.
func (env *testEnv) reconcileFor(d time.Duration) (result driver.Result, err error) {
	for env.Restart(); d > 0; d -= 30 * time.Second {
		result, err = env.Reconcile()
		env.Advance(30 * time.Second)
	}
	return result, err
}

// expectInstances runs the pool for five minutes, and checks how many instances it then has and how many work.
func (env *testEnv) expectInstances(t *testing.T, instances, working int) driver.Result {
	t.Helper()
	result, err := env.reconcileFor(5 * time.Minute)
	fixture.Check(t, errors.Join(append(result.Tolerated, err)...))
	all := env.Cloud.Instances()
	if works := slices.DeleteFunc(slices.Clone(all), func(i azuretest.Instance) bool { return !i.Works }); len(all) != instances || len(works) != working {
		t.Fatalf("want %d instances of which %d work, got %+v", instances, working, all)
	}
	return result
}

func TestTheSampleInputsAreValidAndOwnTheirMemory(t *testing.T) {
	for _, name := range []string{"workers", `A "b" %s\`} {
		in := azuretest.Inputs(name)
		if warnings, err := in.Validate(); err != nil || len(warnings) > 0 || in.MachinePoolName != name || *in.Replicas != 3 {
			t.Errorf("%s: got %v and %v", name, warnings, err)
		}
		*in.Replicas = 9
	}
}

func TestTheViewAgreesWithWhatAPoolPublishes(t *testing.T) {
	env := newTestEnv()
	result := env.expectInstances(t, 3, 3)
	outputs, set := result.Status.Outputs, env.Cloud.ScaleSets()[0]
	for n, i := range env.Cloud.Instances() {
		o := outputs.Instances[n]
		want := azuretest.Instance{
			ProviderID: o.ProviderID, NodeName: o.NodeName, ScaleSet: *outputs.ScaleSetName, Zone: *o.FailureDomain,
			Image: set.Image, Size: "Standard_D4s_v5", Created: time.Date(2026, 1, 1, 0, 0, 30, 0, time.UTC), Works: true,
		}
		if !cmp.Equal(i, want) {
			t.Errorf("got  %+v\nwant %+v", i, want)
		}
	}
	pinned := []azuretest.AutoscaleSetting{{Name: set.Name + "-autoscale", ScaleSet: set.Name, Min: 3, Max: 3}}
	if set.Capacity != 3 || !strings.HasSuffix(set.Image, "/1.31.4") || !cmp.Equal(env.Cloud.AutoscaleSettings(), pinned) || len(result.Plan.Warnings) > 0 {
		t.Errorf("got %+v, %+v and %v", set, env.Cloud.AutoscaleSettings(), result.Plan.Warnings)
	}

	env.Request.Deleting = true
	_, err := env.Reconcile()
	fixture.Check(t, err)
	if i := env.Cloud.Instances()[0]; !i.Deleting || i.Works || !env.Cloud.ScaleSets()[0].Deleting {
		t.Errorf("in a deletion, got %+v", i)
	}
	fixture.WantError(t, "a deleting instance", env.Cloud.Fail(outputs.ProviderIDList[0]), "being deleted")
	fixture.WantError(t, "a deleting scale set", env.Cloud.Resize(set.Name, 1), "being deleted")
}

func TestShortTimesAddUp(t *testing.T) {
	env := newTestEnv()
	env.expectInstances(t, 3, 3)
	start := env.Cloud.Now()
	fixture.Check(t, env.Cloud.Evict(env.Cloud.Instances()[0].ProviderID))
	for _, step := range []struct {
		advance, since time.Duration
		instances      int
	}{{29 * time.Second, 29 * time.Second, 2}, {-time.Hour, 29 * time.Second, 2}, {2 * time.Second, 31 * time.Second, 3}} {
		if env.Cloud.Advance(step.advance); env.Cloud.Now().Sub(start) != step.since || len(env.Cloud.Instances()) != step.instances {
			t.Errorf("%+v: it is %v, with %d instances", step, env.Cloud.Now(), len(env.Cloud.Instances()))
		}
	}
}

func TestFaultsOfOneInstance(t *testing.T) {
	env := newTestEnv()
	ids := env.expectInstances(t, 3, 3).Status.ProviderIDList
	fixture.Check(t, errors.Join(env.Cloud.Fail(ids[0]), env.Cloud.MakeUnready(ids[1])))
	if shown := env.expectInstances(t, 3, 1).Status.Outputs.Instances; shown[0].State == health.Running || shown[1].State != health.Running {
		t.Errorf("Azure shows %+v", shown)
	}
	fixture.Check(t, errors.Join(env.Cloud.Recover(ids[0]), env.Cloud.Recover(ids[1]), env.Cloud.Evict(ids[2])))
	if env.Cloud.ScaleSets()[0].Capacity != 2 || slices.Contains(env.expectInstances(t, 3, 3).Status.ProviderIDList, ids[2]) {
		t.Error("the eviction had no effect")
	}
	for _, change := range []func(string) error{env.Cloud.Fail, env.Cloud.MakeUnready, env.Cloud.Recover, env.Cloud.Evict} {
		for _, id := range []string{"", ids[2], strings.ToUpper(ids[0])} {
			fixture.WantError(t, id, change(id), "no instance")
		}
	}
}

func TestResize(t *testing.T) {
	env := newTestEnv()
	env.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: true, Min: 1, Max: 5}
	name := *env.expectInstances(t, 3, 3).Status.Outputs.ScaleSetName
	fixture.Check(t, env.Cloud.Resize(name, 9))
	env.expectInstances(t, 5, 5)
	fixture.WantError(t, "no such scale set", env.Cloud.Resize("other", 1), `"other"`)
	fixture.WantError(t, "a negative capacity", env.Cloud.Resize(name, -1), "-1")
}

// listSizes asks the SDK's clients for the sizes and the quota, and counts the entries of the size list.
func listSizes(t *testing.T, compute *armcompute.ClientFactory) (vmsize.Sizes, vmsize.Quota, int) {
	skus, err := compute.NewResourceSKUsClient().NewListPager(nil).NextPage(t.Context())
	fixture.Check(t, err)
	usages, err := compute.NewUsageClient().NewListPager(azuretest.Region, nil).NextPage(t.Context())
	fixture.Check(t, err)
	var sizes vmsize.SizesReader
	var quota vmsize.QuotaReader
	sizes.Add(skus)
	quota.Add(usages)
	return sizes.Sizes(), quota.Quota(), len(skus.Value)
}

// headroom asks the SDK's clients how many more instances of the sample's size fit.
func headroom(t *testing.T, azure *azuretest.Cloud) int {
	compute, err := armcompute.NewClientFactory(azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	fixture.Check(t, err)
	sizes, quota, _ := listSizes(t, compute)
	fixture.Check(t, errors.Join(sizes.Skipped(), quota.Skipped()))
	size, _ := sizes.Lookup(azuretest.Region, "Standard_D4s_v5")
	room, known := quota.Headroom(size, false)
	if !known || room.Partial {
		t.Fatalf("got %+v", room)
	}
	return room.Instances
}

func TestLimitsOverlapAndLift(t *testing.T) {
	env := newTestEnv()
	liftFive, liftNone, liftTwo := env.Cloud.LimitInstances(5), env.Cloud.LimitInstances(0), env.Cloud.LimitInstances(2)
	for _, step := range []struct {
		lift            func()
		instances, room int
	}{{func() {}, 0, 0}, {liftNone, 2, 0}, {liftNone, 2, 0}, {liftTwo, 3, 2}} {
		step.lift()
		if env.expectInstances(t, step.instances, step.instances); headroom(t, env.Cloud) != step.room {
			t.Errorf("with %d instances, %d more fit", step.instances, headroom(t, env.Cloud))
		}
	}
	if liftFive(); headroom(t, env.Cloud) < 1000 {
		t.Error("a limit is left")
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		impose     func(*azuretest.Cloud, string) func()
		what, want string
	}{
		{(*azuretest.Cloud).RefuseSize, "standard_d4s_v5", "409 SkuNotAvailable"},
		{(*azuretest.Cloud).RefuseSize, "", "409 SkuNotAvailable"},
		{(*azuretest.Cloud).RefuseImage, "1.31.4", "403 LinkedAuthorizationFailed"},
		{(*azuretest.Cloud).RefuseImage, "", "403 LinkedAuthorizationFailed"},
	} {
		ctl := newTestEnv()
		c.impose(ctl.Cloud, "something else")
		lift := c.impose(ctl.Cloud, c.what)
		_, err := ctl.reconcileFor(time.Minute)
		fixture.WantError(t, c.what, err, c.want)
		lift()
		ctl.expectInstances(t, 3, 3)
	}
}

func TestABrokenImageHoldsARoll(t *testing.T) {
	env := newTestEnv()
	env.Request.Inputs.Variables.MinReadySeconds = new(0) // The roll must fit into one call of expectInstances.
	lift := env.Cloud.BreakImage("1.32.0")
	env.expectInstances(t, 3, 3)
	version := "v1.32.0"
	env.Request.Inputs.KubernetesVersion = &version
	env.expectInstances(t, 6, 3)
	lift()
	for _, i := range env.Cloud.Instances() {
		if !i.Works {
			fixture.Check(t, env.Cloud.Evict(i.ProviderID))
		}
	}
	if env.expectInstances(t, 3, 3); !strings.HasSuffix(env.Cloud.Instances()[0].Image, "1.32.0") {
		t.Errorf("got %+v", env.Cloud.Instances())
	}
}

func TestAThrottleEndsOrIsLifted(t *testing.T) {
	azure := azuretest.New()
	client, err := armcompute.NewVirtualMachineScaleSetsClient(azuretest.SubscriptionID, azure.Credential(), azure.ClientOptions())
	fixture.Check(t, err)
	want := func(retryAfter string) {
		t.Helper()
		got := ""
		_, err := client.NewListPager(azuretest.ResourceGroup, nil).NextPage(t.Context())
		if refused := new(azcore.ResponseError); errors.As(err, &refused) {
			got = refused.RawResponse.Header.Get("Retry-After")
		}
		if got != retryAfter || (err == nil) != (got == "") {
			t.Errorf("want Retry-After %q, got %q with %v", retryAfter, got, err)
		}
	}
	azure.Throttle(0)
	want("")
	lift := azure.Throttle(time.Hour)
	azure.Throttle(45 * time.Second)
	want("3600")
	lift()
	want("60")
	azure.Advance(time.Minute)
	want("")
}

func TestBootstrapDataIsFoundInEveryPacking(t *testing.T) {
	const token = "abcdef.0123456789abcdef"
	long := token + strings.Repeat("=long", 30)
	for why, c := range map[string]struct {
		payload string
		format  bootstrap.Format
	}{
		"cloud-config": {"#cloud-config\ntoken: " + long + "\n", bootstrap.CloudConfig},
		"MIME":         {"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/cloud-config\n\ntoken: " + long + "\n--b--\n", bootstrap.CloudConfig},
		"Ignition":     {`{"ignition":{"version":"3.3.0"},"token":"` + long + `"}`, bootstrap.Ignition},
	} {
		for _, packed := range []bool{false, true} {
			ctl := newTestEnv()
			first := ctl.expectInstances(t, 3, 3).Status.ProviderIDList[0]
			in, four := &ctl.Request.Inputs, 4
			in.BootstrapData, in.BootstrapFormat, in.Replicas = bootstrap.NewPayload([]byte(c.payload)), c.format, &four
			in.Variables.CompressBootstrap, in.Variables.ExtendIgnition = packed, packed && c.format == bootstrap.Ignition
			ctl.expectInstances(t, 4, 4)
			azure, last := ctl.Cloud, ctl.Cloud.Instances()[3]
			if !azure.BootedWith(last.ProviderID, long) || !azure.WouldBootWith(last.ScaleSet, long) || !azure.BootedWith(first, "kubeadm join") ||
				azure.BootedWith(first, long) || azure.WouldBootWith(last.ScaleSet, "kubeadm join") || azure.BootedWith("", "") || azure.WouldBootWith("", "") {
				t.Errorf("%s, packed %v: a wrong answer", why, packed)
			}
		}
	}
}
