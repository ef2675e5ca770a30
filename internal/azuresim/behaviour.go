package azuresim

import "time"

// AzureModelLimit is the [Behaviour.ModelLimit] of the real Azure.
const AzureModelLimit = 10

// Behaviour holds the simulation's switches. They may change at any time.
type Behaviour struct {
	// Delay is how many ticks more than one an operation or a deletion takes.
	Delay int
	// FailOperations is how many of the next operations fail after being accepted.
	FailOperations int
	// FailureCode is the reason that those give. It is [CodeInternal] if empty.
	FailureCode string
	// Seed decides the steady evictions and a random scale-in.
	Seed uint64

	// PageSize is the most entries on a page. 0 is no limit.
	PageSize int
	// OddCase gives read-backs another spelling with the same meaning, as Azure
	// does from one call to the next.
	OddCase bool
	// NoVMIDs leaves vmId out of instance lists.
	NoVMIDs bool
	// NoUniqueIDs leaves uniqueId and both timeCreated out of scale sets.
	NoUniqueIDs bool
	// SparseInstances lists instances with no size, storage profile, SSH key, network or
	// security profile, latestModelApplied or timeCreated. It outweighs FullInstances.
	SparseInstances bool
	// FullInstances lists instances and their network interfaces at their real size, which is kilobytes.
	FullInstances bool
	// EmptyInterfacesNotFound answers 404 for the network interfaces of a scale
	// set with no instances.
	EmptyInterfacesNotFound bool
	// Linger is how long a deleted scale set stays in the list, as Deleting. Every other
	// call on it gets 404.
	Linger time.Duration
	// NotFoundAfterCreate is how long after its creation a GET by name of a scale set, of one of
	// its instances or of a setting returns 404. Lists and writes are unaffected.
	NotFoundAfterCreate time.Duration
	// ParentNotFound gives ParentResourceNotFound, and not ResourceNotFound, for the
	// instances and interfaces of a scale set that does not exist.
	ParentNotFound bool
	// MissingGroupForbidden answers 403 for a deleted group, since the caller's role went with it.
	MissingGroupForbidden bool
	// RetryAfter, if set, goes with each 429 or 503 that a hook injects.
	RetryAfter time.Duration

	// LateModel shows an update only once it has finished. One that fails is then
	// lost, and the scale set stays Failed until custom data is written. No recording
	// shows that: the answer to each write already has the final model.
	LateModel bool
	// LateCapacity lowers the capacity when deleted instances are gone, not before.
	LateCapacity bool
	// RefuseUncertain refuses the in-place changes that Azure may or may not take.
	RefuseUncertain bool
	// RefuseDiskAndSKUChanges refuses an update of the data disks, the ephemeral OS disk or a
	// marketplace image's sku. Azure takes those, but running nodes would not get them, so
	// this is for a test that expects a roll.
	RefuseDiskAndSKUChanges bool
	// ModelLimit is how many models a scale set's instances may use before a write
	// that makes another is refused. 0 is no limit.
	ModelLimit int
	// CustomDataIsNoModel keeps new custom data alone from counting as a new model.
	CustomDataIsNoModel bool
	// UpgradeRestarts makes an upgrade restart each instance that lacks the latest model,
	// even if only its custom data differs.
	UpgradeRestarts bool
	// PreemptDeletes is how many more times a write to a scale set ends the
	// deletions of instances that it has in flight. Those instances come back.
	PreemptDeletes int
	// ImageResetsDisk makes an update that names an image reset the OS disk's
	// managedDisk and caching, each unless the update sends it too.
	ImageResetsDisk bool
	// NewImageResetsDisk does the same only when the image changes.
	NewImageResetsDisk bool
	// IgnoreImageNulls takes a null in imageReference as an absent field. A change
	// to another kind of image then names two images, and is refused.
	IgnoreImageNulls bool
	// SpotTakesNotifications accepts terminate notifications on a Spot scale set.
	// Azure's docs rule them out, and yet the Terraform module asks for them.
	SpotTakesNotifications bool

	// Quota is the most instances in the group. 0 is no limit, and [NoInstances] allows none.
	Quota int
	// QuotaRefuses refuses a create, or an update that raises the capacity, whose
	// instances do not fit. Otherwise, and always for a scaler, the capacity is
	// taken and instances are missing.
	QuotaRefuses bool
	// ReuseIDs gives a new instance the lowest free ID.
	ReuseIDs bool
	// StartsFail makes the provisioning of new instances fail, whatever their BootOutcome.
	StartsFail bool
	// BootTicks is how long an instance takes to boot. 0 is one tick, or two with a Delay.
	BootTicks int
	// TimeoutTicks is how long after the boot time an instance that [TimesOut] fails.
	TimeoutTicks int
	// EarlyPower shows an instance as running for all the time that it boots.
	EarlyPower bool
	// ScaleIn chooses the instances that a lower capacity removes.
	ScaleIn ScaleInOrder
	// EvictionsPerHour is the share of each Spot scale set that is evicted in an
	// hour, such as 0.2.
	EvictionsPerHour float64
	// EvictionKeepsCapacity leaves the capacity as it is after an eviction.
	EvictionKeepsCapacity bool
}

// ScaleInOrder says which instances a scale-in takes. None takes a protected one.
type ScaleInOrder int

// The orders of a scale-in.
const (
	// Balanced is Azure's default. It takes from the fullest zone, there from the fullest
	// fault domain, and there the highest ID.
	Balanced ScaleInOrder = iota
	NewestFirst
	OldestFirst
	RandomOrder
)

// NoInstances is the [Behaviour.Quota] that allows no instance.
const NoInstances = -1
