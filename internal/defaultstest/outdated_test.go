package defaultstest

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

func TestRollEndsOnLatestImageAndSize(t *testing.T) {
	type editCase struct {
		surge      lifecycle.Surge
		waitToEdit func(*testPool)
	}
	waitForCreate := func(p *testPool) { p.ReconcileFor(time.Minute) }
	cases := map[string]editCase{
		"after the create":          {waitToEdit: waitForCreate},
		"after a cordon":            {waitToEdit: (*testPool).waitUntilCordon},
		"surge 1, after the create": {lifecycle.SurgeCount(1), waitForCreate},
		"surge 1, in mid-roll": {lifecycle.SurgeCount(1), func(p *testPool) {
			p.waitUntil("a third of the removals", 2*time.Hour, func() bool { return len(p.Cluster.Removals) > p.size/3 })
		}},
	}
	forEachCase(t, cases, allModes, []int{2, 12}, func(p *testPool, c editCase) {
		p.variables.ImageID, p.variables.RollMaxSurge = galleryImage+"/versions/1.0.1", c.surge
		p.createPool()
		p.trackPeaks()
		p.SetVersion(newVersion)
		c.waitToEdit(p)
		p.variables.ImageID, p.variables.VMSize = galleryImage+"/versions/1.0.2", "Standard_D8s_v5"
		p.assertSettlesAt(p.size, 4*time.Hour)
		p.assertImageSuffix("/1.0.2")
		hasOtherSize := func(node *clustersim.Node) bool { return node.Instance.Size != p.variables.VMSize }
		p.assertCount("instances of another size", p.countNodes(hasOtherSize), 0, 0)
		p.assertCount("serving Nodes at the minimum", p.peaks.minServing, p.size, p.size)
		p.assertCount("instances at the peak", p.peaks.maxInstances, p.size, p.size+min(p.size, c.surge.Instances(p.size)))
	})
}

func TestRevertKeepsInstancesThatWereOutdatedBeforeTheRoll(t *testing.T) {
	forEachCase(t, stateCases, allModes, []int{1, 12}, func(p *testPool, editState func(*testPool)) {
		p.variables.ImageID = galleryImage + "/versions/1.0.1"
		p.createPool()
		p.variables.ImageID = galleryImage + "/versions/1.0.2"
		p.waitUntilSettled(time.Hour)
		p.SetVersion(newVersion)
		p.ReconcileFor(3 * time.Minute)
		p.SetVersion(oldVersion)
		editState(p)
		p.assertSettlesAt(p.size, time.Hour)
		p.assertImageSuffix("/1.0.1")
	})
}
