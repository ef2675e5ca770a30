// Package clustersim is the Kubernetes side of one pool, for tests: Nodes that follow the instances of an
// [azuresim.Cloud], drains, join tokens and a state store. azuretest.Cluster is its public interface.
//
// It shares no code with the planner. It has no clock: [Cluster.Sync] reads the time and the instances of the Cloud.
package clustersim

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// ErrUnreachable is the error of Nodes and Drain under [Behaviour.Unreachable].
var ErrUnreachable = errors.New("the workload cluster cannot be reached")

// Method is the name of a method of [driver.Kubernetes].
type Method string

// The methods of [driver.Kubernetes].
const (
	Nodes     Method = "Nodes"
	Publish   Method = "Publish"
	SaveState Method = "SaveState"
	Drain     Method = "Drain"
)

// Call is one call of a [driver.Kubernetes] method. Only that method's argument is set.
type Call struct {
	Method Method
	Status driver.Status
	State  pool.State
	Drain  driver.DrainRequest
}

// Behaviour has the switches of a [Cluster]. They may change at any time.
type Behaviour struct {
	// JoinDelay is the time from the end of an instance's boot to the registration of its Node.
	JoinDelay time.Duration
	// IgnoresTokenExpiry lets an instance join with an expired token.
	IgnoresTokenExpiry bool
	// IsDown, if set, keeps a Node from being Ready although its instance runs.
	IsDown func(*Node) bool
	// IsUninitialized, if set, selects Nodes that can be Ready and never take pods.
	IsUninitialized func(*Node) bool
	// NotReadyWhileDeleting makes a Node NotReady when its instance's deletion starts. Otherwise the kubelet
	// runs until the instance is gone.
	NotReadyWhileDeleting bool
	// DeletesNodesImmediately deletes a Node together with its instance. Otherwise the Node stays Ready for
	// [ReadyGracePeriod] and is listed for [DeletionGracePeriod].
	DeletesNodesImmediately bool
	// KeepsUnpublishedNodes keeps a Node whose provider ID leaves the published list. Cluster API deletes it.
	KeepsUnpublishedNodes bool

	// Unreachable fails Nodes and Drain with [ErrUnreachable].
	Unreachable bool
	// ListsByName identifies Nodes by name, and OmitsTimes leaves [pool.Node.Since] zero.
	ListsByName, OmitsTimes bool
	// EditNodes, if set, changes the result of Nodes.
	EditNodes func([]pool.Node) []pool.Node

	// DrainDuration is the time from a Node's cordon until a Drain call finds it empty.
	DrainDuration time.Duration
	// DrainsBlocked keeps every drain from finishing.
	DrainsBlocked bool
	// DrainsUnregistered drains an instance that has no Node as if it had one, so that its drain can block.
	// Otherwise such an instance counts as drained, and is not cordoned if it joins later.
	DrainsUnregistered bool
	// CheckDrain, if set, is called for each Node of a Drain call after its cordon. False blocks the Node's
	// drain, and an error fails the call.
	CheckDrain func(*Node) (canFinish bool, err error)
}

// Cluster implements [driver.Kubernetes]. It is not safe for concurrent use.
type Cluster struct {
	Behaviour
	Cloud  *azuresim.Cloud
	Tokens Tokens
	// State is the state store. A test may clear it, or copy it and restore the copy.
	State pool.State
	// Status is the argument of the last successful Publish.
	Status driver.Status

	// Includes, if set, selects the scale sets whose instances have Nodes in this cluster.
	Includes func(*azuresim.ScaleSet) bool
	// BeforeCall, if set, may return an error with which the call fails, with no effect.
	BeforeCall func(context.Context, Call) error
	// AfterCall, if set, runs after a successful call. Its error replaces the result, as for a lost response.
	AfterCall func(context.Context, Call) error
	// OnCreate, if set, receives the Node of each new instance at its first [Cluster.Sync].
	OnCreate func(*Node)

	// Removals has every removal of an instance, in order.
	Removals []Removal
	// Unpublished has the Ready Nodes of live instances whose provider IDs left the published list, in order.
	Unpublished []*Node

	isInstanceDown func(*azuresim.Instance) bool
	// bySerial has every Node that ever existed, and current those whose instance exists, in the Cloud's order.
	bySerial map[int]*Node
	current  []*Node
	// registered has the Nodes that are listed, in the order of their registration.
	registered []*Node
	syncCount  int
	syncedAt   time.Time
}

// Removal is the start of an instance's removal.
type Removal struct {
	Node  *Node
	Cause azuresim.Cause
	At    time.Time
	// HeldPods is the value of [Node.HoldsPods] just before the removal.
	HeldPods bool
}

// Probes read what the Cloud's instances do not show directly.
type Probes struct {
	// IsDown reports whether a running instance has no working kubelet.
	IsDown func(*azuresim.Instance) bool
	// Contains reports whether base64 custom data contains text, in any encoding that a node would unpack.
	Contains func(customData, text string) bool
}

// New returns a Cluster for the instances of cloud. It chains itself into cloud.OnRemove, so a later hook must
// call the earlier one.
func New(cloud *azuresim.Cloud, probes Probes) *Cluster {
	c := &Cluster{Cloud: cloud, Tokens: newTokens(cloud.Now, probes.Contains), isInstanceDown: probes.IsDown}
	c.bySerial = map[int]*Node{}
	previous := cloud.OnRemove
	cloud.OnRemove = func(scaleSet *azuresim.ScaleSet, instance *azuresim.Instance, cause azuresim.Cause) {
		if c.includes(scaleSet) {
			node := c.NodeOf(scaleSet, instance)
			c.Removals = append(c.Removals, Removal{node, cause, cloud.Now(), node.HoldsPods()})
		}
		if previous != nil {
			previous(scaleSet, instance, cause)
		}
	}
	return c
}

// ListUndrained returns the Nodes that held pods when their instances were removed. Spot evictions do not count.
func (c *Cluster) ListUndrained() (nodes []*Node) {
	for _, removal := range c.Removals {
		if removal.HeldPods && removal.Cause != azuresim.Evicted {
			nodes = append(nodes, removal.Node)
		}
	}
	return nodes
}

// runCall runs apply between the BeforeCall and AfterCall hooks.
func (c *Cluster) runCall(ctx context.Context, call Call, apply func() error) error {
	c.Sync()
	if c.BeforeCall != nil {
		if err := c.BeforeCall(ctx, call); err != nil {
			return err
		}
	}
	if err := apply(); err != nil || c.AfterCall == nil {
		return err
	}
	return c.AfterCall(ctx, call)
}

// SaveState implements [driver.Kubernetes].
func (c *Cluster) SaveState(ctx context.Context, state pool.State) error {
	return c.runCall(ctx, Call{Method: SaveState, State: state}, func() error {
		c.State = state
		return nil
	})
}

// Publish implements [driver.Kubernetes]. As Cluster API does, it deletes each Node whose provider ID was
// published and no longer is. A kubelet does not register again.
func (c *Cluster) Publish(ctx context.Context, status driver.Status) error {
	return c.runCall(ctx, Call{Method: Publish, Status: status}, func() error {
		c.Status = status
		providerIDs := slices.Sorted(slices.Values(status.ProviderIDList))
		for _, node := range c.current {
			wasPublished := node.Published
			_, node.Published = slices.BinarySearch(providerIDs, node.ProviderID)
			if wasPublished && !node.Published && node.IsRegistered() && node.IsLive() {
				if node.Ready {
					c.Unpublished = append(c.Unpublished, node)
				}
				node.Deleted = !c.KeepsUnpublishedNodes
			}
		}
		c.Sync()
		return nil
	})
}

// Drain implements [driver.Kubernetes]. It cordons every named Node, and empties those whose drain can finish.
func (c *Cluster) Drain(ctx context.Context, req driver.DrainRequest) (done bool, err error) {
	err = c.runCall(ctx, Call{Method: Drain, Drain: req}, func() (err error) {
		done, err = c.drainNodes(c.FindNodes(req.ProviderIDs))
		return err
	})
	return done && err == nil, err
}

func (c *Cluster) drainNodes(nodes []*Node) (done bool, err error) {
	if c.Unreachable {
		return false, ErrUnreachable
	}
	if index := slices.IndexFunc(nodes, func(node *Node) bool { return node.DrainError != nil }); index >= 0 {
		return false, nodes[index].DrainError
	}
	done = true
	for _, node := range nodes {
		if node.IsRegistered() || c.DrainsUnregistered {
			err = errors.Join(err, c.drainNode(node))
			done = done && node.Drained
		}
	}
	return done, err
}

func (c *Cluster) drainNode(node *Node) (err error) {
	now, canFinish := c.Cloud.Now(), true
	if !node.Cordoned {
		node.Cordoned, node.CordonedAt = true, now
	}
	if c.CheckDrain != nil {
		canFinish, err = c.CheckDrain(node)
	}
	isBlocked := c.DrainsBlocked || node.DrainBlocked || !canFinish || err != nil
	node.Drained = node.Drained || (!isBlocked && now.Sub(node.CordonedAt) >= c.DrainDuration)
	return err
}
