package azuresim_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestLastingRefusals(t *testing.T) {
	for _, c := range []struct {
		refusal                   azuresim.Refusal
		patch, code, codeOfCreate string
	}{
		{azuresim.Refusal{Size: "standard_d4s_v5"}, `{"sku":{"name":"Standard_D4s_v5"}}`, azuresim.CodeSizeRefused, azuresim.CodeSizeRefused},
		{azuresim.Refusal{Size: "Standard_D4s_v5", UpdatesOnly: true}, `{"sku":{"name":"Standard_D4s_v5"}}`, azuresim.CodeSizeRefused, ""},
		{azuresim.Refusal{Image: "/Versions/1.31.4"}, withImage(image), azuresim.CodeImageRefused, azuresim.CodeImageRefused},
		{azuresim.Refusal{Image: nextImage}, withImage(nextImage), azuresim.CodeImageRefused, ""},
		{azuresim.Refusal{Tag: "Cost"}, `{"tags":{"cost":"1"}}`, azuresim.CodePolicyRefused, ""},
		{azuresim.Refusal{When: func(c azuresim.Call) bool { return c.Body["zones"] != nil }, Code: "Own"}, `{"zones":["1","2"]}`, "Own", "Own"},
	} {
		g := running(t, 1)
		g.Refusals = []azuresim.Refusal{c.refusal}
		expect(t, []string{g.patch(c.patch), g.patch(c.patch), g.patch(token("next"))}, []string{c.code, c.code, ""})
		g.Refusals = nil
		g.accept(c.patch)

		g = empty(t)
		g.Refusals = []azuresim.Refusal{c.refusal}
		expect(t, g.create(), c.codeOfCreate)
	}
	g := running(t, 1)
	g.Refusals = []azuresim.Refusal{{Tag: "cost"}}
	expect(t, g.call(http.MethodPut, settingsPath+"/auto", `{"tags":{"cost":"1"}}`).status, http.StatusForbidden)
}

func TestFailedSticks(t *testing.T) {
	for _, late := range []bool{false, true} {
		g := running(t, 1)
		g.LateModel = late
		g.StickFailed(g.set())
		g.accept(token("next"))
		g.accept(capacity(2))
		g.settle()
		expectAt(t, g.listedSet(), object{"properties.provisioningState": "Failed"})
		expect(t, g.set().Instance(1).CustomData, "next")
		g.set().StaysFailed = false
		g.accept(token("last"))
		g.Tick()
		expectAt(t, g.listedSet(), object{"properties.provisioningState": "Succeeded"})
	}
}

func TestPreemptedDeletes(t *testing.T) {
	for _, late := range []bool{false, true} {
		g := running(t, 3)
		g.PreemptDeletes, g.LateCapacity = 1, late
		g.accept(token("nothing to preempt"))
		g.post("delete", "0")
		expect(t, g.patch(capacity(-1)), "InvalidCapacity")
		expect(t, g.set().Instance(0).Deleting(), true)
		g.accept(token("preempts"))
		g.settle()
		expect(t, []any{g.ids(), g.set().Capacity, g.set().Instance(0).Works(), g.set().Failed}, []any{[]int{0, 1, 2}, 3, true, false})

		g.post("delete", "0")
		g.accept(token("the count is used up"))
		g.settle()
		expect(t, []any{g.ids(), g.set().Capacity}, []any{[]int{1, 2}, 2})
	}
}

func TestAnImageResetsTheDisk(t *testing.T) {
	const kept, reset = "Premium_LRS ReadWrite", "Standard_LRS None"
	whole := inStorage(`"imageReference":{"communityGalleryImageId":"` + nextImage + `"},"osDisk":{"caching":"ReadWrite","managedDisk":{"storageAccountType":"Premium_LRS"}}`)
	for _, c := range []struct {
		behaviour   azuresim.Behaviour
		patch, want string
	}{
		{azuresim.Behaviour{}, withImage(nextImage), kept},
		{azuresim.Behaviour{ImageResetsDisk: true}, withImage(image), reset},
		{azuresim.Behaviour{ImageResetsDisk: true}, token("next"), kept},
		{azuresim.Behaviour{ImageResetsDisk: true}, whole, kept},
		{azuresim.Behaviour{NewImageResetsDisk: true}, withImage(image), kept},
		{azuresim.Behaviour{NewImageResetsDisk: true, LateModel: true}, withImage(nextImage), reset},
	} {
		g := running(t, 1)
		g.Behaviour = c.behaviour
		g.accept(c.patch)
		g.Tick()
		disk := azuresim.At[object](g.listedSet(), storage+"osDisk")
		expect(t, azuresim.At[string](disk, "managedDisk.storageAccountType")+" "+azuresim.At[string](disk, "caching"), c.want)
	}
}

func TestIgnoredImageNulls(t *testing.T) {
	g := running(t, 1)
	otherKind := inStorage(`"imageReference":{"communityGalleryImageId":null,"sharedGalleryImageId":"/sharedGalleries/g/images/i"}`)
	g.IgnoreImageNulls = true
	expect(t, g.patch(otherKind), "InvalidImageReference")
	g.accept(inStorage(`"imageReference":{"id":null,"communityGalleryImageId":"` + nextImage + `"}`))
	g.IgnoreImageNulls = false
	g.accept(otherKind)
	expect(t, g.set().Build.Image, "/sharedGalleries/g/images/i")
}

func TestThrottling(t *testing.T) {
	g := running(t, 1)
	g.Throttle(45*time.Second, func(c azuresim.Call) bool { return c.Method != http.MethodGet })
	for _, left := range []string{"45", "15"} {
		r := g.call(http.MethodPatch, setPath, token("next"))
		expect(t, []any{r.status, r.header.Get("Retry-After"), g.set().CustomData, len(g.list(setsPath))}, []any{429, left, "first", 1})
		g.Tick()
	}
	g.accept(token("next"))
	g.Throttle(time.Hour, nil)
	expect(t, g.call(http.MethodGet, setsPath, "").code(), azuresim.CodeThrottled)
	g.Unthrottle()
	g.accept(token("last"))

	g.RetryAfter, g.Before = 7*time.Second, func(azuresim.Call) int { return http.StatusTooManyRequests }
	expect(t, g.call(http.MethodGet, setsPath, "").header.Get("Retry-After"), "7")
}

func TestACancelledRequestHasNoEffect(t *testing.T) {
	g := running(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	g.Before = func(azuresim.Call) int { calls++; cancel(); return 0 }
	for range 2 {
		//nolint:bodyclose // There is no response.
		if _, err := g.Do(g.request(http.MethodPatch, setPath, token("next")).WithContext(ctx)); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
	}
	expect(t, []any{calls, g.set().CustomData}, []any{1, "first"})
}

func TestTheSDKUpgradesAndReadsTheCatalog(t *testing.T) {
	g := running(t, 1)
	g.PageSize, g.FullInstances = 1, true
	check(t, g.SetSizes([]byte(`[{"name":"A","locations":["EastUS"]},{"name":"B","locations":["westus"]},{"name":"C","locations":["eastus"]}]`)))
	check(t, g.SetUsages([]byte(`{"value":[{"name":{"value":"cores"},"limit":100}]}`)))
	for _, bad := range []string{`{}`, `[`, `7`} {
		if g.SetSizes([]byte(bad)) == nil {
			t.Errorf("%s is taken as a list", bad)
		}
	}
	clients, err := armcompute.NewClientFactory("sub", g.Credential(), g.ClientOptions())
	check(t, err)

	g.accept(withImage(nextImage))
	id := "0"
	_, err = clients.NewVirtualMachineScaleSetsClient().BeginUpdateInstances(t.Context(), "rg", "pool", armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs{InstanceIDs: []*string{&id}}, nil)
	check(t, err)
	g.Tick()
	vms, err := clients.NewVirtualMachineScaleSetVMsClient().NewListPager("rg", "pool", nil).NextPage(t.Context())
	check(t, err)
	expect(t, *vms.Value[0].Properties.StorageProfile.ImageReference.CommunityGalleryImageID, nextImage)
	expect(t, vms.Value[0].Properties.TimeCreated.Equal(g.set().Instance(0).Created), true)

	g.DeleteGroup()
	filter, names := "location eq 'eastus'", ""
	for pager := clients.NewResourceSKUsClient().NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: &filter}); pager.More(); {
		page, err := pager.NextPage(t.Context())
		check(t, err)
		names += *page.Value[0].Name
	}
	expect(t, names, "AC")
	usages, err := clients.NewUsageClient().NewListPager("eastus", nil).NextPage(t.Context())
	check(t, err)
	expect(t, *usages.Value[0].Limit, 100)
}

func TestCustomDataIsReadExactly(t *testing.T) {
	const long = "bG9uZyBlbm91Z2ggdG8gYmUgY3V0IG91dA=="
	g := running(t, 1)
	g.After = func(c azuresim.Call) int {
		expect(t, azuresim.At[string](c.Body, azuresim.Profile+"osProfile.customData"), g.set().CustomData)
		return 0
	}
	for _, c := range []struct{ patch, want string }{
		{token(long), long},
		{token(long + `\/`), long + "/"},
		{token(long + `\"`), long + `"`},
		{`{"tags":{"customData":"` + long + `"},` + token("short")[1:], "short"},
	} {
		g.accept(c.patch)
		expect(t, g.set().CustomData, c.want)
	}
	expect(t, g.set().Tags(), object{"customData": long})
}

// A value of the wrong type, anywhere in a write, gets an answer and leaves lists that parse.
func TestDamagedWritesNeverPanic(t *testing.T) {
	parts := strings.Split(sample, `":`)
	for n := 1; n < len(parts); n++ {
		for _, value := range []string{`null`, `7`, `"x"`, `[{}]`, `{}`, `[7]`} {
			// The original value stays, under another key.
			body := strings.Join(parts[:n], `":`) + `":` + value + `,"moved":` + strings.Join(parts[n:], `":`)
			g := running(t, 1)
			g.patch(body)
			g.call(http.MethodPut, setsPath+"/second", body)
			g.Resize(g.set(), 2)
			g.Tick()
			expect(t, len(g.listedInstances()), 2)
			g.list(setsPath)
		}
	}
}
