package pool

import (
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Node is what the caller knows of one Node of the workload cluster, and any request to remove its instance.
//
// A request can come in a separate entry, with only ID and Remove or RemoveFirst
// set. The Node's other entry then decides its readiness. If it has none, it is not Ready.
type Node struct {
	// ID is the Node's provider ID or its name, in any letter case.
	ID string
	// Ready is whether its Ready condition is true.
	Ready bool
	// Unschedulable is whether it takes no pods although it may be Ready: it is cordoned, its network
	// is unavailable, or the cloud provider has not initialised it. Its instance then does not
	// serve. This is ignored for a leaving instance, which the pool's own drain cordons.
	Unschedulable bool
	// Cordoned is whether it has joined, and is unschedulable only because of spec.unschedulable.
	// It implies Unschedulable, and [WarnInstancesNotJoined] omits such a Node while it is Ready.
	Cordoned bool
	// Since is when Ready last changed. Leave it zero if that is not known, or if
	// the entry only carries a request.
	Since time.Time
	// Remove asks to drain and delete the instance now, even if the pool is then
	// short. Set it when the Node's Machine is being deleted. Once a plan has marked
	// the instance for removal, clearing Remove does not cancel that.
	Remove bool
	// RemoveFirst puts the instance first in a scale-in with direct scaling. Otherwise it comes right after
	// the instances that do not serve. It removes nothing by itself. Set it for the
	// annotation cluster.x-k8s.io/delete-machine.
	RemoveFirst bool
}

// SetNodes gives the Nodes' readiness and the caller's removal requests. An instance
// then serves only while its Node is Ready and schedulable. It replaces any earlier call of SetNodes
// or [Observed.SetNoNodes].
//
// Pass the Nodes of the whole cluster, because repair trusts the list only if some
// Node is Ready. If the cluster is unreachable, pass nil, which means that none is.
// A Node outside this pool has no other effect.
//
// If a Node is given twice, the requests of both entries apply, and it serves only
// if both are Ready. [Node] describes the exception for an entry with only a request.
//
// A Since outside the years 2000 to 2199 gives an [ErrObserved]. The Nodes are
// still used, and that time counts as unknown.
func (o *Observed) SetNodes(nodes []Node) error {
	var first error
	all := observe.NewNodes()
	for _, node := range nodes {
		onlyARequest := (node.Remove || node.RemoveFirst) && node.Since.IsZero()
		known := observe.Node{Ready: node.Ready, Unschedulable: node.Unschedulable, NotReady: !node.Ready && !onlyARequest, Remove: node.Remove, RemoveFirst: node.RemoveFirst}
		known.Cordoned, known.Unschedulable = node.Cordoned, node.Unschedulable || node.Cordoned
		if !node.Since.IsZero() {
			var inRange bool
			if known.Since, inRange = observe.UnixTime(node.Since); !inRange && first == nil {
				first = timeFault("nodes", "since of Node "+quote.Text(node.ID), node.Since)
			}
		}
		all.Add(node.ID, known)
	}
	o.lists.SetNodes(all)
	return first
}

// SetNoNodes declares that the caller knows nothing of Nodes. An instance then serves once it has booted, so a
// roll to an image that cannot join replaces every working node. It replaces any earlier call of [Observed.SetNodes].
func (o *Observed) SetNoNodes() { o.lists.DeclineNodes() }

// SetTime gives the present time, because the library reads no clock.
// The error is an [ErrObserved] for a time outside the years 2000 to 2199, which then counts as not set.
func (o *Observed) SetTime(now time.Time) error {
	seconds, inRange := observe.UnixTime(now)
	o.lists.SetTime(seconds)
	if !inRange {
		return timeFault("now", "the time", now)
	}
	return nil
}

func timeFault(field, what string, t time.Time) error {
	return fault(ErrObserved, field, "%s is %s, which is out of range; give a time in the years 2000 to 2199", what, t.UTC().Format(time.RFC3339))
}
