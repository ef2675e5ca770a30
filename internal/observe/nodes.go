package observe

import (
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// Node is what the caller knows of an instance's Node. The zero value is no Node.
type Node struct {
	// Ready and NotReady are both set if the Node was given twice, in ways that disagree.
	Ready, NotReady bool
	// Cordoned is set if a cordon is the only reason for Unschedulable.
	Unschedulable, Cordoned bool
	// Since is the Unix time of its last change, or 0 if that is not known.
	Since               int64
	Remove, RemoveFirst bool
}

func (n Node) merge(m Node) Node {
	return Node{
		Ready: n.Ready || m.Ready, NotReady: n.NotReady || m.NotReady, Unschedulable: n.Unschedulable || m.Unschedulable,
		Since: max(n.Since, m.Since), Remove: n.Remove || m.Remove, RemoveFirst: n.RemoveFirst || m.RemoveFirst,
		Cordoned: n.Cordoned || m.Cordoned,
	}
}

// Nodes are the workload cluster's Nodes, of every pool.
type Nodes struct {
	// byID has its keys in lower case, and so has byName.
	byID   map[nodeKey]Node
	byName map[string]Node
	// readyIDs has the instance IDs of the Ready Nodes, by a key with no ID.
	readyIDs map[nodeKey][]string
	// readyIDsByName has the same for the Nodes that are given by name, by scale set.
	readyIDsByName map[string][]string
	anyReady       bool
}

type nodeKey struct {
	subscription, group string
	memberKey
}

// memberKey identifies an instance within a group. The scale set's name is in lower case.
type memberKey struct{ scaleSet, id string }

func keyOf(id providerid.Instance) memberKey {
	return memberKey{strings.ToLower(id.ScaleSet().Name()), id.InstanceID()}
}

// NewNodes returns an empty list, in which no Node is Ready.
func NewNodes() *Nodes {
	return &Nodes{
		byID: map[nodeKey]Node{}, byName: map[string]Node{}, readyIDs: map[nodeKey][]string{},
		readyIDsByName: map[string][]string{},
	}
}

// Add takes a Node by its provider ID or its name.
func (n *Nodes) Add(idOrName string, node Node) {
	n.anyReady = n.anyReady || node.Ready
	if id, err := providerid.ParseInstance(idOrName); err == nil {
		key := nodeKey{id.ScaleSet().SubscriptionID(), id.ScaleSet().ResourceGroup(), keyOf(id)}
		if node.Ready && !n.byID[key].Ready {
			scaleSetKey := nodeKey{key.subscription, key.group, memberKey{scaleSet: key.scaleSet}}
			n.readyIDs[scaleSetKey] = append(n.readyIDs[scaleSetKey], key.id)
		}
		n.byID[key] = n.byID[key].merge(node)
		return
	}
	name := naming.NodeName(idOrName)
	if scaleSet, id, err := naming.ParseHostname(name); err == nil && node.Ready && !n.byName[name].Ready {
		n.readyIDsByName[scaleSet] = append(n.readyIDsByName[scaleSet], id)
	}
	n.byName[name] = n.byName[name].merge(node)
}

// SetNodes gives readiness. The nodes must not change afterwards.
func (l *Lists) SetNodes(nodes *Nodes) { l.nodes, l.declinesNodes = nodes, false }

// DeclineNodes records that the caller has no Nodes.
func (l *Lists) DeclineNodes() { l.nodes, l.declinesNodes = nil, true }

// KnowsOfNodes reports whether the caller gave Nodes or declined to.
func (l Lists) KnowsOfNodes() bool { return l.nodes != nil || l.declinesNodes }

// Now returns the Unix time, or 0 if the caller gave none.
func (l Lists) Now() int64 { return l.now }

// SetTime gives the Unix time, or takes it away with 0.
func (l *Lists) SetTime(now int64) { l.now = now }

// UnixTime returns t in seconds. It reports false, with 0, for a time that no
// cluster's clock can show, such as the zero time or milliseconds taken for seconds.
func UnixTime(t time.Time) (seconds int64, inRange bool) {
	const earliest, latest = 946684800, 7258118400 // The years 2000 and 2200 start then.
	if seconds = t.Unix(); seconds < earliest || seconds >= latest {
		return 0, false
	}
	return seconds, true
}

// Now returns the Unix time, or 0 if the caller gave none.
func (p Pool) Now() int64 { return p.lists.now }

// HasReadiness reports whether the caller gave Nodes, even if none.
func (p Pool) HasReadiness() bool { return p.lists.nodes != nil }

// NoNodeReady reports whether the caller gave Nodes and none is Ready. Most likely it cannot reach the cluster.
func (p Pool) NoNodeReady() bool { return p.HasReadiness() && !p.AnyNodeReady() }

// AnyNodeReady reports whether any Node is Ready, whichever pool it is in.
func (p Pool) AnyNodeReady() bool { return p.lists.nodes != nil && p.lists.nodes.anyReady }

// NodeOf returns an instance's Node. A provider ID counts only within the pool's own subscription and group.
func (p Pool) NodeOf(g *Generation, i *Instance) Node {
	nodes := ptr.Value(p.lists.nodes)
	node := nodes.byID[nodeKey{g.ID.SubscriptionID(), g.ID.ResourceGroup(), memberKey{g.lowerName, i.ID}}]
	if len(nodes.byName) > 0 {
		if name := g.NodeName(i); name != "" {
			node = node.merge(nodes.byName[name])
		}
	}
	return node
}

// Unlisted stands in for a generation that the list lacks, so that its Nodes can be looked up.
func (p Pool) Unlisted(name string) *Generation {
	id, _ := providerid.NewScaleSet(p.Scope.SubscriptionID, p.Scope.ResourceGroup, name) // A bad name matches no Node.
	return &Generation{Name: name, ID: id, lowerName: strings.ToLower(name)}
}

// ReadyButUnlisted returns the instance IDs of the Ready Nodes of a generation that it does not list.
func (p Pool) ReadyButUnlisted(g *Generation) (ids []string) {
	key := nodeKey{g.ID.SubscriptionID(), g.ID.ResourceGroup(), memberKey{scaleSet: g.lowerName}}
	nodes := ptr.Value(p.lists.nodes)
	for _, id := range slices.Concat(nodes.readyIDs[key], nodes.readyIDsByName[g.lowerName]) {
		if g.Instance(id) == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// ScaleSetsWithReadyNodes returns the sorted names of the group's scale sets that start with prefix
// and have a Ready Node. The names are in lower case.
func (p Pool) ScaleSetsWithReadyNodes(prefix string) (names []string) {
	subscription, group := strings.ToLower(p.Scope.SubscriptionID), strings.ToLower(p.Scope.ResourceGroup)
	for key := range ptr.Value(p.lists.nodes).readyIDs {
		if key.subscription == subscription && key.group == group && strings.HasPrefix(key.scaleSet, prefix) {
			names = append(names, key.scaleSet)
		}
	}
	slices.Sort(names)
	return names
}

// NodeOfID is [Pool.NodeOf] for an instance that is not listed.
func (p Pool) NodeOfID(g *Generation, id string) Node {
	var i Instance
	i.ID = id
	return p.NodeOf(g, &i)
}

// NodeName returns the name that an instance's Node has or will get, or "" if its ID gives none.
func (g *Generation) NodeName(i *Instance) string {
	hostname := i.Hostname
	if hostname == "" {
		hostname, _ = naming.Hostname(g.Name, i.ID) // It is empty for an ID that is too large.
	}
	return naming.NodeName(hostname)
}
