package driver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Options adjust a [Driver]. The zero value is for Azure's public cloud, with everything on.
type Options struct {
	// Client selects the cloud, the transport and extra policies. The driver works
	// on a copy, in which retries, body logging, APIVersion and the registration
	// of resource providers are off. Retry.TryTimeout limits each request, and is
	// two minutes if it is not set.
	//
	// A Transport that is an *http.Client is kept from following redirects. Any
	// other must not follow them by itself. A policy of yours sees every request's
	// body, with its bootstrap data.
	Client *arm.ClientOptions
	// Now is the clock for the planner, for Retry-After and for the age of shared lists, sizes and
	// quota. Nil is [time.Now]. It must be safe for concurrent use.
	Now func() time.Time
	// NoAddresses lists no network interfaces or public IP addresses, so instances have no InternalIP or ExternalIP.
	NoAddresses bool
	// NoSizes lists no VM sizes and no quota. Plans then lack the warnings that
	// need them, and [Status.Size] is zero. Otherwise all pools of one
	// subscription and region share them: sizes for six hours, quota for two minutes.
	NoSizes bool
	// NoModelUpgrades upgrades instances at Azure's limit of ten models only in pools that set
	// [pool.Variables.UpgradeOnModelLimit]. Otherwise that happens in every pool that does not set
	// [pool.Variables.NoUpgradeOnModelLimit], as "upgrade_on_model_limit": false does.
	NoModelUpgrades bool
	// ShareListsFor lets the pools of one resource group share its lists of scale sets and
	// autoscale settings, for this long after a list began. With 0 each pool makes its own.
	// A pool never gets a list that began before its own last reconcile ended, so it always
	// sees its own writes. It may see what others did this much later. 30 seconds suits most fleets.
	ShareListsFor time.Duration
}

// Driver reconciles any number of pools, in any subscriptions that its credential
// reaches. It is safe for concurrent use, but each pool must have only one
// reconcile at a time. It starts no goroutine and needs no closing.
type Driver struct {
	connection  *connection
	now         func() time.Time
	noAddresses bool
	noUpgrades  bool
	// catalogs has a *placeCache for every place that has had a pool. It is nil with [Options.NoSizes].
	catalogs *sync.Map
	// shared is nil without [Options.ShareListsFor].
	shared   *sharedLists
	reserves *reserves
	payloads *payloadCache
}

// New returns a Driver. It makes no request. Options may be nil.
func New(credential azcore.TokenCredential, options *Options) (*Driver, error) {
	if credential == nil {
		return nil, errors.New("driver: the credential is nil")
	}
	o := ptr.Value(options)
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.ShareListsFor < 0 {
		return nil, fmt.Errorf("driver: ShareListsFor is %s, and must not be negative", o.ShareListsFor)
	}
	c, err := newConnection(credential, o.Client, o.Now)
	if err != nil {
		return nil, err
	}
	d := &Driver{connection: c, reserves: newReserves(), now: o.Now, noAddresses: o.NoAddresses, noUpgrades: o.NoModelUpgrades}
	d.payloads = newPayloadCache()
	if !o.NoSizes {
		d.catalogs = new(sync.Map)
	}
	if o.ShareListsFor > 0 {
		d.shared = newSharedLists(o.ShareListsFor)
	}
	return d, nil
}

// Request is one pool as its Kubernetes objects describe it. It is safe to log.
type Request struct {
	// Inputs are what the pool should be.
	Inputs pool.Inputs
	// TFVars, if not nil, is a terraform.tfvars.json that takes the place of Inputs.
	// If [pool.ParseInputs] fails on it, the reconcile goes on with what could be read.
	TFVars []byte `json:"-"`
	// VariablesJSON, if not nil, is the user's variables as JSON, which take the place
	// of Inputs.Variables. If [pool.Inputs.WithVariablesJSON] fails on it, the reconcile
	// goes on with what could be read. To set both it and TFVars is an error.
	VariablesJSON []byte `json:"-"`
	// State is what [Kubernetes.SaveState] stored last. It is zero for a new pool.
	State pool.State
	// Deleting asks to drain the Nodes and delete all that the pool has in Azure.
	Deleting bool
	// NeverPublished says that no [pool.Outputs.ProviderID] was ever published for
	// the pool. It matters only to the deletion of a pool that has no State and
	// cannot be located, as when its cluster's exports never arrived. With it, that
	// pool is [Result.Gone]. Without it the State may have been lost, and the
	// deletion fails until the inputs say where the pool is.
	NeverPublished bool
	// NoReadiness says that the caller knows nothing of Nodes. [Kubernetes.Nodes]
	// is then not called, and a roll goes on once new instances run. The caller
	// then cannot request [pool.Node.Remove] or [pool.Node.RemoveFirst] either.
	NoReadiness bool
}

// Format prints the fields for any verb, but not TFVars and VariablesJSON, which may hold secrets.
func (r Request) Format(f fmt.State, verb rune) {
	type fields Request // The same without this method.
	r.TFVars, r.VariablesJSON = nil, nil
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), fields(r))
}

// Kubernetes is the Kubernetes side of one pool. A reconcile calls its methods
// one at a time, from the goroutine that called [Driver.Reconcile].
//
// It will never gain a method. What a later release has to tell comes as new
// fields of [Status] and [DrainRequest].
type Kubernetes interface {
	// Nodes returns all of the workload cluster's Nodes, as for [pool.Observed.SetNodes].
	// After an error no Node counts as Ready, so a roll waits while other work goes on.
	// Remove and RemoveFirst still count in entries that come with an error, since those
	// requests are stored in the management cluster.
	Nodes(ctx context.Context) ([]pool.Node, error)
	// Publish reports the pool's members and health. It is called once, before any
	// step, and after an error only the join token is written.
	Publish(ctx context.Context, status Status) error
	// SaveState stores the state durably before it returns. One reconcile may call
	// it several times. A step that keeps failing changes the state in every
	// reconcile, so saving it should not itself start another.
	SaveState(ctx context.Context, state pool.State) error
	// Drain cordons the instances' Nodes and starts to evict their pods. It reports
	// whether all are drained, and should not wait for that: a later reconcile asks
	// again. An instance with no Node is drained. With no drainer, return true.
	// Once a drain has been unfinished for five minutes, it is also called for each instance alone.
	Drain(ctx context.Context, req DrainRequest) (done bool, err error)
}

// DrainRequest names the instances whose Nodes are to be drained. Its slices are the callee's to keep.
type DrainRequest struct {
	// ProviderIDs has one entry for each instance.
	ProviderIDs []string
	// NodeNames has their [pool.Instance.NodeName], in the same order. It finds a
	// Node that has no provider ID yet. An entry is empty if the name is not known.
	NodeNames []string
	// Cause is why they leave.
	Cause pool.Cause
}

// Result is how far a reconcile came. Use it even when the error is not nil.
type Result struct {
	// Status is what [Kubernetes.Publish] was given. It is nil if the pool could not be located or listed.
	Status *Status
	// Postponed is set if at most the join token was written, because the subscription's last list calls are kept
	// for tokens. Nothing is wrong with the pool: Status is nil, so keep the last one, and come back after RequeueAfter.
	Postponed bool
	// Plan is zero if none could be made. After invalid inputs, a failed read or a failed Publish,
	// it writes only the join token and is never Settled.
	Plan pool.Plan
	// StepsDone is how many of the plan's steps succeeded, from the first on.
	StepsDone int
	// State is the last that was saved, or else the request's.
	State pool.State
	// Draining has the provider IDs of a drain that is not done yet. The steps
	// after it did not run, and that is no error.
	Draining []string
	// Gone reports that a pool that is being deleted has nothing left in Azure, so
	// its finalizer can go. It never comes with an error.
	Gone bool
	// RequeueAfter is when to reconcile again at the latest. It is 0 only with Gone.
	// Today it is 15 seconds in a drain and a minute once that has stalled, 3 minutes
	// for a pool with nothing to do,
	// and otherwise 30 seconds or an error's longer Retry-After. As Azure's list calls run
	// short the driver stretches it, up to 4 minutes, unless a join token is still to be written.
	//
	// controller-runtime ignores a delay that comes with an error. So report the
	// error in a condition, and return the delay alone.
	RequeueAfter time.Duration
	// Tolerated are the failures that stopped nothing: of Nodes, of each [pool.Read] that is Optional, of
	// sizes and quota, and of parsing the TFVars or VariablesJSON of a pool that is being deleted.
	Tolerated []error
}
