package planner

import (
	"cmp"

	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file names the instances that run and never join.

// joinTime is how long a running instance may lack a Node that takes pods before a warning names it.
const joinTime = 15 * state.Minute

// recordNotJoined times the instances that Azure lists with no time of creation. Repair's time
// cannot stand in, since it leaves out Nodes that are Ready and take no pods.
func (s *snapshot) recordNotJoined(set *state.ScaleSet, g *observe.Generation) {
	records := set.RecordsOfUnlisted(set.NotJoined)
	for n, i := range g.Instances {
		m := s.counted[g.Name].Instances[n]
		if i.Created == 0 && s.listed.HasReadiness() && m.Stage == fleet.Staying && m.Condition <= fleet.Unproven {
			records[i.ID] = s.seenAgain(i, set.NotJoined)
		}
	}
	set.NotJoined = records
}

func (s *snapshot) notJoinedWarnings() []Notice {
	if !s.listed.HasReadiness() {
		return nil
	}
	var late []fleet.Member
	for _, g := range s.listed.Generations {
		for n, i := range g.Instances {
			m := fleet.Member{Set: s.counted[g.Name], Instance: &s.counted[g.Name].Instances[n]}
			if m.Stage != fleet.Staying || m.Condition != fleet.Unproven || i.Status.State() != health.Running {
				continue
			}
			node := s.listed.NodeOf(g, i)
			if node.Remove || node.Ready && node.Cordoned {
				continue
			}
			since := cmp.Or(max(i.Created, node.Since), s.known.ScaleSets[g.Name].NotJoined[i.ID].Since)
			if joinTime.HasPassed(since, s.listed.Now()) {
				late = append(late, m)
			}
		}
	}
	if len(late) == 0 {
		return nil
	}
	way := "if their Nodes are Ready, look for a cordon or the cloud provider's taint; otherwise check their boot diagnostics, the image and the network, and delete those that cannot join"
	if s.fleet.NoNodeReady {
		way = "no Node at all is Ready, so check the workload cluster"
	}
	return []Notice{notice(WarnInstancesNotJoined, "these instances run, but lack a Ready, schedulable Node after 15 minutes: %s; %s", s.nodeNames(late), way)}
}
