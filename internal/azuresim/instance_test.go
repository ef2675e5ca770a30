package azuresim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

func TestFates(t *testing.T) {
	g := empty(t)
	g.BootTicks, g.TimeoutTicks = 2, 1
	g.BootOutcome = func(_ *azuresim.ScaleSet, i *azuresim.Instance) azuresim.BootOutcome {
		return []azuresim.BootOutcome{azuresim.Boots, azuresim.FailsOff, azuresim.Hangs, azuresim.TimesOut}[i.ID]
	}
	g.create(capacity(4))
	for _, want := range [][]string{
		{"creating", "creating", "creating", "creating"},
		{"creating starting", "creating", "creating starting", "creating starting"},
		{"succeeded running", "failed/AllocationFailed", "creating running", "creating running"},
		{"succeeded running", "failed/AllocationFailed", "creating running", "failed/OSProvisioningTimedOut running"},
		{"succeeded running", "failed/AllocationFailed", "creating running", "failed/OSProvisioningTimedOut running"},
	} {
		g.Tick()
		expect(t, g.statuses(), want)
	}
	expect(t, texts(g.listedInstances(), "properties.provisioningState"), []string{"Succeeded", "Failed", "Creating", "Failed"})
	for _, i := range g.set().Instances {
		expect(t, i.Works(), i.ID == 0)
		i.Recover()
		expect(t, i.Works(), true)
	}
}

func TestEarlyPowerAndTheClock(t *testing.T) {
	g := empty(t)
	g.BootTicks, g.EarlyPower = 10, true
	g.create(capacity(1))
	g.Advance(5 * time.Minute)
	i := g.set().Instance(0)
	expect(t, g.statuses(), []string{"creating running"})
	expect(t, i.Booted, false)
	g.Tick()
	expect(t, i.Booted, true)
	expect(t, g.Now().Sub(i.Created), 5*time.Minute)
}

func TestListsShowEachInstancesOwnBuild(t *testing.T) {
	for _, full := range []bool{false, true} {
		g := running(t, 1)
		g.listedInstances()
		g.FullInstances = full
		g.accept(`{"sku":{"name":"Standard_D8s_v5","capacity":2}}`)
		g.accept(withImage(nextImage))
		g.accept(inOSDisk(`"diskSizeGB":256`))
		g.accept(withKey("key 2"))
		g.Tick()
		g.set().Instance(1).Protected = true
		for n, want := range [][]any{
			{"Standard_D4s_v5", image, "1.31.4", 128.0, "key 1", false, "2026-01-01T00:00:30.0000000+00:00", nil},
			{"Standard_D8s_v5", nextImage, "1.32.0", 256.0, "key 2", true, "2026-01-01T00:01:30.0000000+00:00", true},
		} {
			expectAt(t, g.listedInstances()[n], object{
				"sku.name": want[0],
				"properties.storageProfile.imageReference.communityGalleryImageId": want[1],
				"properties.storageProfile.imageReference.exactVersion":            want[2],
				"properties.storageProfile.osDisk.diskSizeGB":                      want[3],
				"properties.osProfile.linuxConfiguration.ssh.publicKeys.keyData":   want[4],
				"properties.latestModelApplied":                                    want[5],
				"properties.timeCreated":                                           want[6],
				"properties.protectionPolicy.protectFromScaleIn":                   want[7],
			})
		}
		expect(t, g.set().Instance(0).Build, azuresim.Build{Image: image, Size: "Standard_D4s_v5", OSDiskGiB: 128, SSHKey: "key 1"})

		g.SparseInstances = true
		expectAt(t, g.listedInstances()[0], object{
			"sku": nil, "properties.storageProfile": nil, "properties.latestModelApplied": nil, "properties.timeCreated": nil,
			"properties.osProfile": object{"computerName": "pool000000"},
		})
	}
}

func withKey(key string) string {
	return inProfile(`"osProfile":{"linuxConfiguration":{"ssh":{"publicKeys":[{"path":"/home/ops/.ssh/authorized_keys","keyData":"` + key + `"}]}}}`)
}

func TestHiddenStates(t *testing.T) {
	g := running(t, 3)
	g.set().Instance(1).Hidden, g.set().Instance(2).Hidden = azuresim.HidePower, azuresim.HideView
	expect(t, g.statuses(), []string{"succeeded running", "succeeded", ""})
	expect(t, g.set().Instance(2).Works(), true)
}

func TestModelLimit(t *testing.T) {
	for _, counts := range []bool{false, true} {
		g := running(t, 1)
		g.ModelLimit, g.CustomDataIsNoModel = azuresim.AzureModelLimit, !counts
		for size := 2; size <= 10; size++ {
			g.accept(token(fmt.Sprint(size)))
			g.accept(capacity(size))
			g.settle()
		}
		if expect(t, g.set().Instance(0).LatestModel, !counts); !counts {
			expect(t, g.set().ModelsInUse(), 1)
			g.accept(token("next"))
			continue
		}
		expect(t, g.set().ModelsInUse(), 10)
		expect(t, g.patch(token("next")), azuresim.CodeModelLimit)
		expect(t, g.patch(withImage(nextImage)), azuresim.CodeModelLimit)
		expect(t, g.Edit(g.set(), storage+"osDisk.diskSizeGB", 256.0), false)
		for _, noNewModel := range []string{token("10"), withImage(image), `{"tags":{"new":"1"}}`, capacity(11)} {
			g.accept(noNewModel)
		}
		expect(t, g.post("manualupgrade", "0"), "")
		g.Tick()
		g.accept(token("next"))
	}
}

func TestUpgrades(t *testing.T) {
	for _, c := range []struct {
		patch              string
		restarts, reimages int
		data               string
	}{
		{`{}`, 0, 0, "first"},
		{`{"sku":{"name":"Standard_D8s_v5"}}`, 1, 0, "first"},
		{inOSDisk(`"diskSizeGB":256`), 1, 0, "first"},
		{withImage(nextImage), 0, 1, "second"},
		{withKey("key 2"), 0, 1, "second"},
	} {
		g := running(t, 2)
		g.accept(token("second"))
		g.accept(c.patch)
		expect(t, g.post("manualupgrade", "0", "7"), "InvalidParameter")
		expect(t, g.post("manualupgrade", "0"), "")
		g.Tick()
		i := g.set().Instance(0)
		expect(t, []any{i.Restarts, i.Reimages, i.CustomData, i.Works(), i.Build}, []any{c.restarts, c.reimages, c.data, c.restarts+c.reimages == 0, g.set().Build})
		g.Tick()
		expect(t, []bool{i.Works(), i.LatestModel, g.set().Instance(1).LatestModel}, []bool{true, true, false})
		expectAt(t, g.listedInstances()[0], object{"sku.name": g.set().Build.Size})
	}
}

func TestAnUpgradeAppliesTheWholeProfile(t *testing.T) {
	const nic = "properties.networkProfileConfiguration.networkInterfaceConfigurations.properties."
	const config = nic + "ipConfigurations.properties."
	for _, c := range []struct {
		edited, listed   string
		value            any
		reconfigurations int
	}{
		{azuresim.IPConfig + "subnet.id", config + "subnet.id", subnet + "2", 1},
		{azuresim.NIC + "enableAcceleratedNetworking", nic + "enableAcceleratedNetworking", true, 1},
		{azuresim.NIC + "enableIPForwarding", nic + "enableIPForwarding", true, 1},
		{azuresim.NIC + "networkSecurityGroup.id", nic + "networkSecurityGroup.id", "/nsg", 1},
		{azuresim.IPConfig + "applicationSecurityGroups", config + "applicationSecurityGroups", []any{object{"id": "/asg"}}, 1},
		{azuresim.Profile + "securityProfile.encryptionAtHost", "properties.securityProfile.encryptionAtHost", true, 1},
		{azuresim.IPConfig + "loadBalancerBackendAddressPools", config + "loadBalancerBackendAddressPools", []any{object{"id": "/pool"}}, 0},
	} {
		g := running(t, 2)
		before := azuresim.At[any](g.listedInstances()[0], c.listed)
		g.Edit(g.set(), c.edited, c.value)
		g.post("manualupgrade", "0")
		g.Tick()
		expectAt(t, g.listedInstances()[0], object{c.listed: c.value})
		expectAt(t, g.listedInstances()[1], object{c.listed: before})
		i := g.set().Instance(0)
		expect(t, []int{i.Upgrades, i.Reconfigurations, i.Restarts}, []int{1, c.reconfigurations, 0})
	}
}

func TestWhatAnInstanceBootedWithAndWhen(t *testing.T) {
	g := empty(t)
	start := g.Now()
	var boots []string
	g.OnBoot = func(_ *azuresim.ScaleSet, i *azuresim.Instance) {
		boots = append(boots, fmt.Sprint(i.CustomData, " ", i.CustomDataAt.Sub(start), " ", i.BootedAt.Sub(start)))
	}
	g.UpgradeRestarts = true
	g.create(capacity(1))
	g.settle()
	for _, patch := range []string{token("second"), `{}`, withImage(nextImage)} {
		g.accept(patch)
		g.post("manualupgrade", "0")
		g.settle()
	}
	expect(t, boots, []string{"first 30s 1m0s", "first 30s 2m0s", "second 3m30s 4m0s"})
	expect(t, []int{g.set().Instance(0).Restarts, g.set().Instance(0).Reimages}, []int{1, 1})
}
