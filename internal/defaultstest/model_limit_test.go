package defaultstest

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

var unversionedImages = map[string]func(*pool.Variables){
	"gallery":        func(v *pool.Variables) { v.ImageID = galleryImage },
	"gallery latest": func(v *pool.Variables) { v.ImageID = galleryImage + "/versions/latest" },
	"community":      func(v *pool.Variables) { v.ImageID = "/communityGalleries/demo-1/images/node/versions/latest" },
	"shared":         func(v *pool.Variables) { v.ImageID = "/sharedGalleries/demo-1/images/node" },
	"marketplace": func(v *pool.Variables) {
		v.ImageID = ""
		v.MarketplaceImage = &pool.MarketplaceImage{Publisher: "example", Offer: "linux", SKU: "server", Version: "latest"}
	},
}

// simulatedLatestVersion is the exactVersion that the simulator gives for an unversioned image.
const simulatedLatestVersion = "1.0.0"

// addInstancesWithNewTokens adds count instances, each under another token and so with another model.
func (p *testPool) addInstancesWithNewTokens(count int) {
	p.t.Helper()
	for range count {
		p.ReconcileFor(tokenInterval)
		size := p.Azure.InstanceCount() + 1
		p.setSize(size)
		p.waitUntilServing(size, 30*time.Minute)
	}
}

func (p *testPool) assertNoRestart() {
	p.t.Helper()
	wasRestarted := func(node *clustersim.Node) bool { return node.Instance.Restarts+node.Instance.Reimages > 0 }
	p.assertCount("restarted or reimaged instances", p.countNodes(wasRestarted), 0, 0)
}

func TestTokensPassModelLimitWithUnversionedImage(t *testing.T) {
	forEachCase(t, unversionedImages, boundedModes, []int{1}, func(p *testPool, setImage func(*pool.Variables)) {
		setImage(p.variables)
		p.Azure.ModelLimit = azuresim.AzureModelLimit
		p.createPoolWithRotatingToken()
		p.addInstancesWithNewTokens(12)
		p.assertNoRestart()

		p.SetVersion(newVersion)
		p.waitUntil("a second scale set", 10*time.Minute, func() bool { return len(p.Azure.ScaleSets()) == 2 })
		for _, scaleSet := range p.Azure.ScaleSets() {
			if p.Now().Sub(scaleSet.Created) < time.Hour && strings.HasSuffix(scaleSet.Build.Image, simulatedLatestVersion) {
				p.t.Errorf("the new scale set starts from %s, expected the latest version", scaleSet.Build.Image)
			}
		}
	})
}

func TestTokensPassModelLimitAfterLostState(t *testing.T) {
	cases := map[string]int{"5 models": 4, "10 models": 9}
	forEachCase(t, cases, boundedModes, []int{1}, func(p *testPool, addedCount int) {
		p.variables.ImageID, p.Azure.ModelLimit = galleryImage, azuresim.AzureModelLimit
		p.createPoolWithRotatingToken()
		p.addInstancesWithNewTokens(addedCount)
		p.loseState()
		p.addInstancesWithNewTokens(13 - addedCount)
		p.assertNoRestart()
	})
}

func TestFixedTokenPinsNoImageVersion(t *testing.T) {
	forEachCase(t, unversionedImages, allModes, []int{1}, func(p *testPool, setImage func(*pool.Variables)) {
		setImage(p.variables)
		p.createPool()
		p.ReconcileFor(20 * time.Minute)
		p.assertCount("models", p.getOnlyScaleSet().ModelNumber, 1, 1)
	})
}

func TestWithdrawnImageVersionIsUnpinned(t *testing.T) {
	rejectWrites := func(status int, code string) func(*testPool) {
		return func(p *testPool) {
			p.Azure.Refusals = []azuresim.Refusal{{Image: simulatedLatestVersion, Status: status, Code: code}}
		}
	}
	cases := map[string]func(*testPool){
		"write not found":  rejectWrites(http.StatusNotFound, "GalleryImageNotFound"),
		"write deprecated": rejectWrites(http.StatusBadRequest, "ImageVersionDeprecated"),
		"instances fail": func(p *testPool) {
			p.Cluster.OnCreate = func(node *clustersim.Node) {
				if strings.HasSuffix(node.Instance.Image, simulatedLatestVersion) {
					node.Instance.Fail("GalleryImageNotFound")
				}
			}
		},
	}
	forEachCase(t, cases, boundedModes, []int{2}, func(p *testPool, withdraw func(*testPool)) {
		p.variables.ImageID = galleryImage
		p.createPoolWithRotatingToken()
		scaleSet := p.getOnlyScaleSet()
		if !strings.HasSuffix(scaleSet.Build.Image, simulatedLatestVersion) {
			p.t.Fatalf("the model has the image %s, expected a pinned version", scaleSet.Build.Image)
		}
		withdraw(p)
		p.setSize(4)
		p.ReconcileFor(2 * tokenInterval)
		p.assertSettlesAt(4, 30*time.Minute)
		if scaleSet.Build.Image != galleryImage {
			p.t.Errorf("the model has the image %s, expected %s", scaleSet.Build.Image, galleryImage)
		}
	})
}

func TestModelLimitUpgradeSkipsInstance(t *testing.T) {
	cases := map[string]func(*testPool, *azuresim.Instance){
		"protected from actions": func(p *testPool, instance *azuresim.Instance) {
			instance.Protected = true
			p.rewriteReads(`"protectFromScaleSetActions":false`, `"protectFromScaleSetActions":true`)
		},
		"backend pool added": func(p *testPool, _ *azuresim.Instance) {
			p.variables.LoadBalancerBackendPoolIDs = []string{ownBackendPoolID, foreignBackendPoolID}
		},
	}
	forEachCase(t, cases, boundedModes, []int{1}, func(p *testPool, edit func(*testPool, *azuresim.Instance)) {
		p.Azure.ModelLimit, p.variables.LoadBalancerBackendPoolIDs = azuresim.AzureModelLimit, []string{ownBackendPoolID}
		p.createPoolWithRotatingToken()
		first := p.getOnlyScaleSet().Instances[0]
		edit(p, first)
		p.addInstancesWithNewTokens(12)
		p.assertCount("upgrades of the first instance", first.Upgrades, 0, 0)
	})
}
