package clustersim

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// After an instance is gone, the node controller marks its Node NotReady, and then the cloud provider deletes it.
const (
	ReadyGracePeriod    = 40 * time.Second
	DeletionGracePeriod = 90 * time.Second
)

// ControlPlaneNode is the name of a Node that is always Ready and belongs to no pool.
const ControlPlaneNode = "control-plane-0"

// Node is the true state of one instance in the cluster. It exists from the instance's creation, before the
// kubelet registers, and belongs to that instance alone even if Azure reuses the instance ID.
type Node struct {
	ScaleSet *azuresim.ScaleSet
	Instance *azuresim.Instance
	// ProviderID and Name are computed without package providerid, so that tests check that package too.
	ProviderID, Name string

	// The fields of this block are set by tests.

	// Down keeps the Node from being Ready although its instance runs.
	Down bool
	// Unschedulable is a cordon by an operator.
	Unschedulable bool
	// DrainBlocked keeps its drain from finishing. DrainError fails each Drain call that names it, with no effect.
	DrainBlocked bool
	DrainError   error
	// Remove and RemoveFirst are the requests of [pool.Node].
	Remove, RemoveFirst bool

	// The remaining fields are set by the Cluster.

	// Ready is the Ready condition at the last Sync, and Since its last transition. JoinedAt is the first.
	Ready           bool
	Since, JoinedAt time.Time
	// TokenExpired is set if its join token had expired when it tried to join. It then never joins.
	TokenExpired bool
	// Cordoned is set by the first Drain call that finds the Node, at CordonedAt. Drained is set once it is empty.
	Cordoned, Drained bool
	CordonedAt        time.Time
	// Published is whether the last published list had its provider ID, and Deleted is set once Cluster API has
	// deleted the Node because it did not.
	Published, Deleted bool
	// LastExistedAt is the time of the last Sync at which the instance existed.
	LastExistedAt time.Time

	cluster     *Cluster
	triedToJoin bool
	// syncCount is the Cluster's at the last Sync at which the instance existed.
	syncCount int
}

// String returns the Node's name.
func (n *Node) String() string { return n.Name }

// Exists reports whether the instance existed at the last Sync.
func (n *Node) Exists() bool { return n.syncCount == n.cluster.syncCount }

// IsLive reports whether the instance exists and is not being deleted.
func (n *Node) IsLive() bool { return n.Exists() && !n.Instance.Deleting() && !n.ScaleSet.Deleting }

// IsRegistered reports whether the kubelet has created a Node object, and Cluster API has not deleted it.
func (n *Node) IsRegistered() bool { return !n.JoinedAt.IsZero() && !n.Deleted }

// IsUnschedulable reports whether the Node takes no pods for a reason other than a drain.
func (n *Node) IsUnschedulable() bool {
	return n.Unschedulable || (n.cluster.IsUninitialized != nil && n.cluster.IsUninitialized(n))
}

// HoldsPods reports whether the Node is Ready, its instance is live, and no drain of it has finished.
func (n *Node) HoldsPods() bool { return n.Ready && n.IsLive() && !n.Drained }

// IsServing reports whether the Node holds pods and takes new ones.
func (n *Node) IsServing() bool { return n.HoldsPods() && !n.Cordoned && !n.IsUnschedulable() }

// NodeOf returns the Node of an instance.
func (c *Cluster) NodeOf(scaleSet *azuresim.ScaleSet, instance *azuresim.Instance) *Node {
	node := c.bySerial[instance.Serial]
	if node == nil {
		node = &Node{
			ScaleSet: scaleSet, Instance: instance, Name: strings.ToLower(instance.Hostname(scaleSet.Name)),
			ProviderID: "azure://" + c.Cloud.ScaleSetID(scaleSet.Name) + "/virtualMachines/" + strconv.Itoa(instance.ID),
			cluster:    c, syncCount: c.syncCount,
		}
		c.bySerial[instance.Serial] = node
	}
	return node
}

// Node returns the Node of the instance that has or had a serial number, or nil.
func (c *Cluster) Node(serial int) *Node {
	if c.bySerial[serial] == nil {
		c.Sync()
	}
	return c.bySerial[serial]
}

// ListNodes syncs, and returns the Nodes of the existing instances that match, by scale set name and then by age.
// A nil matches selects all.
func (c *Cluster) ListNodes(matches func(*Node) bool) (nodes []*Node) {
	c.Sync()
	for _, node := range c.current {
		if matches == nil || matches(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// FindNodes returns the Nodes of the existing instances that have one of providerIDs.
func (c *Cluster) FindNodes(providerIDs []string) []*Node {
	sorted := slices.Sorted(slices.Values(providerIDs))
	return c.ListNodes(func(node *Node) bool {
		_, found := slices.BinarySearch(sorted, node.ProviderID)
		return found
	})
}

// FindNode returns the Node of the existing instance with providerID, or nil.
func (c *Cluster) FindNode(providerID string) *Node {
	if nodes := c.FindNodes([]string{providerID}); len(nodes) > 0 {
		return nodes[0]
	}
	return nil
}

func (c *Cluster) includes(scaleSet *azuresim.ScaleSet) bool {
	return c.Includes == nil || c.Includes(scaleSet)
}

// Sync updates the Nodes from the Cloud. The methods of [driver.Kubernetes] and [Cluster.ListNodes] call it.
// Call it before and after each tick too, so that every transition has its exact time.
func (c *Cluster) Sync() {
	now := c.Cloud.Now()
	c.Tokens.rotateIfDue()
	c.syncCount++
	c.current = c.current[:0]
	for _, scaleSet := range c.Cloud.ScaleSets() {
		if !c.includes(scaleSet) {
			continue
		}
		for _, instance := range scaleSet.Instances {
			node := c.NodeOf(scaleSet, instance)
			isNew := node.LastExistedAt.IsZero()
			node.syncCount, node.LastExistedAt, c.current = c.syncCount, now, append(c.current, node)
			if isNew && c.OnCreate != nil {
				c.OnCreate(node)
			}
			c.updateReadiness(node, now)
		}
	}
	c.registered = slices.DeleteFunc(c.registered, func(node *Node) bool {
		return node.Deleted || now.Sub(node.LastExistedAt) > DeletionGracePeriod
	})
	c.syncedAt = now
}

func (c *Cluster) updateReadiness(node *Node, now time.Time) {
	transition := now
	if !node.triedToJoin {
		joinAt := node.Instance.BootedAt.Add(c.JoinDelay)
		if !node.Instance.Booted || now.Before(joinAt) {
			return
		}
		if joinAt.After(c.syncedAt) && !node.Instance.BootedAt.IsZero() {
			transition = joinAt
		}
		node.triedToJoin, node.TokenExpired = true, !c.IgnoresTokenExpiry &&
			!c.Tokens.CanJoin(node.Instance.CustomData, transition)
	}
	if ready := c.isKubeletReady(node); ready != node.Ready {
		if node.JoinedAt.IsZero() {
			node.JoinedAt, c.registered = transition, append(c.registered, node)
		}
		node.Ready, node.Since = ready, transition
	}
}

func (c *Cluster) isKubeletReady(node *Node) bool {
	isRunning := node.Instance.Booted && node.Instance.Power == "running" && (node.IsLive() || !c.NotReadyWhileDeleting)
	isDown := node.Down || c.isInstanceDown(node.Instance) || (c.IsDown != nil && c.IsDown(node))
	return isRunning && !isDown && !node.TokenExpired && !node.Deleted
}

// Nodes implements [driver.Kubernetes]. It returns the Nodes even with an error, because the removal requests
// among them still count and nothing else may.
func (c *Cluster) Nodes(ctx context.Context) ([]pool.Node, error) {
	err := c.runCall(ctx, Call{Method: Nodes}, func() error {
		if c.Unreachable {
			return ErrUnreachable
		}
		return nil
	})
	nodes := []pool.Node{{ID: ControlPlaneNode, Ready: true}}
	for _, node := range c.current {
		if node.IsRegistered() || node.Remove || node.RemoveFirst {
			nodes = append(nodes, c.convertNode(node, node.Ready, node.Since))
		}
	}
	if !c.DeletesNodesImmediately {
		nodes = c.appendOrphans(nodes)
	}
	if c.EditNodes != nil {
		nodes = c.EditNodes(nodes)
	}
	return nodes, err
}

// appendOrphans appends the Nodes whose instances are gone. The cloud provider deletes such a Node before Azure
// reuses its instance ID.
func (c *Cluster) appendOrphans(nodes []pool.Node) []pool.Node {
	for _, node := range slices.Backward(c.registered) {
		if node.Exists() {
			continue
		}
		entry := c.convertNode(node, node.Ready, node.Since)
		if notReadyAt := node.LastExistedAt.Add(ReadyGracePeriod); node.Ready && !c.Cloud.Now().Before(notReadyAt) {
			entry = c.convertNode(node, false, notReadyAt)
		}
		isReused := slices.ContainsFunc(c.current, func(other *Node) bool { return other.ProviderID == node.ProviderID })
		if !isReused && !slices.ContainsFunc(nodes, func(other pool.Node) bool { return other.ID == entry.ID }) {
			nodes = append(nodes, entry)
		}
	}
	return nodes
}

func (c *Cluster) convertNode(node *Node, ready bool, since time.Time) pool.Node {
	entry := pool.Node{
		ID: node.ProviderID, Ready: ready, Since: since, Unschedulable: node.Cordoned || node.IsUnschedulable(),
		Cordoned: node.Cordoned || node.Unschedulable,
		Remove:   node.Remove, RemoveFirst: node.RemoveFirst,
	}
	if c.ListsByName {
		entry.ID = node.Name
	}
	if c.OmitsTimes {
		entry.Since = time.Time{}
	}
	return entry
}
