package defaultstest

import (
	"net/http"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// startRejectedRoll changes the version of a new pool, and waits until Azure has rejected the create several times.
func (p *testPool) startRejectedRoll(rotatesToken bool) {
	p.t.Helper()
	if rotatesToken {
		p.createPoolWithRotatingToken()
	} else {
		p.createPool()
	}
	p.rejectCreates(http.StatusForbidden, azuresim.CodePolicyRefused)
	p.SetVersion(newVersion)
	p.ReconcileFor(10 * time.Minute)
}

var tokenCases = map[string]bool{"fixed token": false, "rotating token": true}

func TestOldScaleSetFollowsSizeWhileCreateIsRejected(t *testing.T) {
	forEachCase(t, tokenCases, boundedModes, allSizes, func(p *testPool, rotatesToken bool) {
		p.startRejectedRoll(rotatesToken)
		for _, size := range []int{p.size + 3, p.size / 2, p.size + 1} {
			p.setSize(size)
			p.waitUntilServing(size, 40*time.Minute)
		}
		p.Azure.Refusals = nil
		p.assertRollFinishes(p.size+1, time.Hour)
	})
}

func TestEvictedInstanceIsReplacedWhileCreateIsRejected(t *testing.T) {
	forEachCase(t, tokenCases, boundedModes, []int{1, 2, 12}, func(p *testPool, rotatesToken bool) {
		p.setSize(p.size)
		p.startRejectedRoll(rotatesToken)
		scaleSet := p.getOnlyScaleSet()
		p.Azure.Evict(scaleSet, scaleSet.Instances[0])
		p.waitUntilServing(p.size, 20*time.Minute)
	})
}

func TestAutoscaleKeepsItsRangeWhileCreateIsRejected(t *testing.T) {
	forEachCase(t, tokenCases, []scalingMode{autoscaled}, []int{2, 12}, func(p *testPool, rotatesToken bool) {
		p.startRejectedRoll(rotatesToken)
		p.setSize(p.size + 2)
		p.waitUntilServing(p.size+2, 20*time.Minute)
		scaleSet := p.getOnlyScaleSet()
		p.AfterTick = func() { p.Azure.Demand(scaleSet, p.size+5) }
		p.waitUntilServing(p.size+5, 30*time.Minute)
	})
}

func TestOldScaleSetGetsNoPayloadOfNewVersion(t *testing.T) {
	forEachCase(t, stateCases, boundedModes, []int{2}, func(p *testPool, editState func(*testPool)) {
		p.createPoolWithRotatingToken()
		p.rejectCreates(http.StatusConflict, azuresim.CodeSizeRefused)
		p.SetVersion(newVersion)
		p.Cluster.Tokens.PayloadFormat += "  - install-kubelet 1.32\n"
		editState(p)
		p.setSize(4)
		p.ReconcileFor(30 * time.Minute)
		if p.Cloud.WouldBootWith(p.getOnlyScaleSet().Name, "install-kubelet") {
			p.t.Error("the old scale set has the payload of the new version")
		}
		p.assertCount("instances", p.Azure.InstanceCount(), 2, 2)
	})
}

func TestOldScaleSetWithInputsImageGrowsAfterLostState(t *testing.T) {
	cases := map[string]string{"versioned": galleryImage + "/versions/1.2.3", "unversioned": galleryImage}
	forEachCase(t, cases, boundedModes, []int{2}, func(p *testPool, imageID string) {
		p.variables.ImageID = imageID
		p.createPoolWithRotatingToken()
		p.rejectCreates(http.StatusBadRequest, "InvalidParameter")
		p.variables.RollToken = "second"
		p.loseState()
		p.ReconcileFor(30 * time.Minute)
		p.setSize(4)
		p.waitUntilServing(4, 20*time.Minute)
	})
}
