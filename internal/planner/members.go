package planner

import (
	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// countScaleSet returns a generation as the budget counts it, but for what the lists lack.
func countScaleSet(listed observe.Pool, g *observe.Generation, known state.ScaleSet, desired model.Machine) *fleet.ScaleSet {
	set := &fleet.ScaleSet{
		Name: g.Name, Capacity: ptr.Value(g.Capacity), NoCapacity: g.Capacity == nil, Deleting: g.Status == model.Deleting,
		Instances: Members(listed, g, known, desired),
	}
	set.ForeignSetting = known.HasActiveForeignSetting()
	set.Outdated = desired.Outdates(model.MachineOf(g.Resource))
	if bounds, ok := autoscale.BoundsOf(g.Setting); ok {
		set.SettingMin, set.Resizing = bounds.Min, bounds.Clamp(set.Capacity)-set.Capacity
	}
	return set
}

// Members judges a generation's instances, in their order. desired is the inputs' image and size.
func Members(listed observe.Pool, g *observe.Generation, known state.ScaleSet, desired model.Machine) []fleet.Instance {
	members := make([]fleet.Instance, len(g.Instances))
	var judged *model.Machine
	var outdated bool
	for n, i := range g.Instances {
		if i.Machine != judged {
			judged, outdated = i.Machine, desired.Outdates(*i.Machine)
		}
		node := listed.NodeOf(g, i)
		l, isLeaving := known.Leaving[i.ID]
		isLeaving = isLeaving && i.HasUID(l.UID)
		// Our own drain cordons a leaving instance, and a revert must still see that it works.
		unschedulable := node.Unschedulable
		node.Unschedulable = unschedulable && !isLeaving
		m := &members[n]
		*m = fleet.Instance{
			ID: i.ID, Zone: i.Zone, Created: i.Created, Condition: conditionOf(i, node, listed.HasReadiness(), listed.NoNodeReady()),
			Unschedulable: unschedulable, Requested: node.Remove, RemoveFirst: node.RemoveFirst, Protected: i.Protected, Outdated: outdated || g != listed.Desired,
		}
		m.Starting = !node.Ready && (i.Provisioning("creating") || i.Status.State() == health.Pending)
		m.Broken = m.Condition == fleet.Dead || (listed.HasReadiness() && !node.Ready)
		if isLeaving {
			m.Stage, m.Cause, m.DrainAsked = fleet.Marked, l.Cause, l.Drain.RequestedAt
			m.DeleteTried = l.Cause != "" && l.Phase != state.Marked && l.Phase != state.Drained
		}
		if g.Status == model.Deleting || i.Provisioning("deleting") || (isLeaving && !l.IsLive()) {
			m.Stage = fleet.Deleting
		}
	}
	return members
}

// conditionOf does not take power as proof that an instance works: Azure reports
// it for machines that never finished booting. Nor does it take a missing power
// state as proof that one is off. A Ready Node outweighs whatever Azure says of provisioning.
func conditionOf(i *observe.Instance, node observe.Node, hasReadiness, noNodeReady bool) fleet.Condition {
	running, failed := i.Status.State() == health.Running, i.Provisioning("failed")
	switch {
	case node.Ready && node.Unschedulable:
		return fleet.Unproven
	case running && node.Ready && !node.NotReady:
		return fleet.Up
	case running && !hasReadiness && !failed && !i.Provisioning("creating"):
		return fleet.Up
	case node.Ready && !running && i.Status.Power != "":
		return fleet.Disputed
	case node.Ready || (!hasReadiness && i.Status.Power == "" && i.Provisioning("succeeded")):
		return fleet.Likely
	case running:
		return fleet.Unproven
	// A failed disk attach leaves a working machine Failed. Only its Node could tell, and none answers.
	case failed && noNodeReady && i.Status.Power == "" && i.FailureCode == "":
		return fleet.Unproven
	case failed:
		return fleet.Dead
	// With no Nodes, nothing shows that an instance has booted since a stale list.
	case i.Status.Power == "" || (!hasReadiness && i.Provisioning("creating")):
		return fleet.Unproven
	}
	return fleet.Off
}
