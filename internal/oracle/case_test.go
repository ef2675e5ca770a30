package oracle

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// testCase is everything that decides a run. Its times count from the first edit of the settled pool.
type testCase struct {
	pool   poolConfig
	timing timing
	azure  azureConfig
	// edits are in the order of their times.
	edits      []edit
	listFault  listFault
	writeFault writeFault
	event      event
	// exclusions names the exclusions that changed the case after it was drawn.
	exclusions []string
}

// poolConfig is the settled pool that a case starts from.
type poolConfig struct {
	size   int
	mode   scalingMode
	limits rollLimits
	// hasNodes is false if the controller declares that it has no Nodes. The cluster still has them.
	hasNodes     bool
	rotatesToken bool
}

// timing has the durations of the cluster and of the controller.
type timing struct {
	drainTime time.Duration
	// tokenAge is the age of a rotating join token at the first edit.
	tokenAge time.Duration
	// reconcileInterval is the shortest time between two reconciles.
	reconcileInterval time.Duration
}

// azureConfig selects among the behaviours that Azure may have. None is a fault.
type azureConfig struct {
	extraOperationTicks int
	bootTicks           int
	lowersCapacityLate  bool
	scaleInOrder        azuresim.ScaleInOrder
	// hasNeighbor adds another owner's scale set and autoscale setting to the resource group.
	hasNeighbor bool
}

type scalingMode string

const (
	pinnedScaling   scalingMode = "pinned"
	azureScaling    scalingMode = "azure-autoscale"
	externalScaling scalingMode = "external-autoscaler"
	directScaling   scalingMode = "direct-scaling"
)

func (m scalingMode) isAutoscaled() bool { return m == azureScaling || m == externalScaling }

// The bounds of an autoscaled pool. No case reaches the maximum unless it lowers it.
const (
	autoscalingMin = 1
	autoscalingMax = 20
)

// rollLimits are roll_max_surge and roll_max_unavailable. The zero value leaves both unset.
type rollLimits struct{ surge, unavailable int }

func (l rollLimits) isSet() bool { return l != rollLimits{} }

// edit is one change of the inputs.
type edit struct {
	at   time.Duration
	kind editKind
	// version is for setVersion, and size for the kinds that resize the pool.
	version string
	size    int
}

type editKind string

const (
	setVersion         editKind = "set kubernetes_version"
	setMaxNodeAge      editKind = "set max_node_age_hours"
	setReplicas        editKind = "set replicas"
	setAutoscalingMax  editKind = "set autoscaling.max"
	disableAutoscaling editKind = "disable autoscaling, and set replicas"
	destroyPool        editKind = "destroy the pool"
)

const (
	firstVersion  = "v1.31.4"
	secondVersion = "v1.32.0"
	thirdVersion  = "v1.32.1"
	// maxNodeAge is the age of the first instances at the first edit. It exceeds the length of a
	// run, so that each instance is replaced at most once.
	maxNodeAge = 4 * time.Hour
)

func (e edit) String() string {
	switch e.kind {
	case setVersion:
		return fmt.Sprintf("%s to %s", e.kind, e.version)
	case setMaxNodeAge, destroyPool:
		return string(e.kind)
	default:
		return fmt.Sprintf("%s to %d", e.kind, e.size)
	}
}

// listFault makes lists wrong from start until end. The zero value is no fault.
type listFault struct {
	kind       listFaultKind
	lists      []azuresim.List
	start, end time.Duration
	// lag is the age of what a lagging list shows.
	lag time.Duration
	// omittedIndex selects the entry that a short list omits, modulo the number of entries.
	omittedIndex int
	// notFoundAfterCreate is how long a read by name returns 404 for a new resource during the fault.
	notFoundAfterCreate time.Duration
}

type listFaultKind string

const (
	laggingList   listFaultKind = "lagging"
	frozenList    listFaultKind = "frozen"
	shortList     listFaultKind = "short"
	emptyList     listFaultKind = "empty"
	failingList   listFaultKind = "failing"
	throttledList listFaultKind = "throttled"
)

// isStale reports whether the lists show an earlier state.
func (f listFault) isStale() bool { return f.kind == laggingList || f.kind == frozenList }

func (f listFault) String() string {
	text := fmt.Sprintf("%s list of %v from %v to %v", f.kind, f.lists, f.start, f.end)
	if f.kind == laggingList {
		text += fmt.Sprintf(", %v behind", f.lag)
	}
	if f.notFoundAfterCreate > 0 {
		text += fmt.Sprintf(", 404 by name for %v after a create", f.notFoundAfterCreate)
	}
	return text
}

// writeFault hits one write. The zero value is no fault.
type writeFault struct {
	kind writeFaultKind
	// start is the earliest time of the fault, and skipCount how many eligible writes pass after it.
	start     time.Duration
	skipCount int
	// status is the HTTP status of a rejected write.
	status int
}

type writeFaultKind string

const (
	rejectedWrite writeFaultKind = "rejected"
	lostResponse  writeFaultKind = "lost response"
	// failedOperation and canceledDelete are accepted, and their operation ends as Failed or Canceled.
	failedOperation writeFaultKind = "failed operation"
	canceledDelete  writeFaultKind = "canceled delete"
	// A crash ends the controller's process just before or just after a write reaches Azure.
	crashBeforeWrite writeFaultKind = "crash before write"
	crashAfterWrite  writeFaultKind = "crash after write"
)

func (f writeFault) String() string {
	return fmt.Sprintf("%s, at eligible write %d from %v", f.kind, f.skipCount+1, f.start)
}

// event is something that another actor does once. The zero value is no event.
type event struct {
	kind eventKind
	// at is the earliest time. A scaler waits until the scale set has reached its capacity.
	at time.Duration
	// targetsNewest selects the newest scale set, and not the oldest.
	targetsNewest bool
	// instanceCount is how many instances a scale-out adds.
	instanceCount int
	// backupAt is when the State and the inputs of a restore were copied, before any edit at that time.
	backupAt time.Duration
}

type eventKind string

const (
	scaleOut eventKind = "scaler adds instances"
	// scaleIn drains one Node and deletes its instance, as cluster-autoscaler does.
	scaleIn         eventKind = "scaler removes an instance"
	deletedScaleSet eventKind = "someone deletes a scale set"
	// reusedIDs holds for the whole run.
	reusedIDs     eventKind = "Azure reuses instance IDs"
	lostState     eventKind = "the State is lost"
	restoredState eventKind = "the State and the inputs are restored"
)

func (e event) isScaler() bool      { return e.kind == scaleOut || e.kind == scaleIn }
func (e event) replacesState() bool { return e.kind == lostState || e.kind == restoredState }

func (e event) String() string {
	switch e.kind {
	case reusedIDs:
		return string(e.kind)
	case restoredState:
		return fmt.Sprintf("%s at %v, from %v", e.kind, e.at, e.backupAt)
	default:
		return fmt.Sprintf("%s at %v", e.kind, e.at)
	}
}

func (c testCase) hasEdit(kind editKind) bool {
	return slices.ContainsFunc(c.edits, func(e edit) bool { return e.kind == kind })
}

// hasRevert reports whether the inputs may return to an earlier version.
func (c testCase) hasRevert() bool {
	isRevert := func(e edit) bool { return e.version == firstVersion }
	return slices.ContainsFunc(c.edits, isRevert) || (c.event.kind == restoredState && c.hasEdit(setVersion))
}

// String describes the case on one line.
func (c testCase) String() string {
	parts := []string{fmt.Sprintf("%d %s", c.pool.size, c.pool.mode)}
	if limits := c.pool.limits; limits.isSet() {
		parts[0] += fmt.Sprintf(", surge %d, unavailable %d", limits.surge, limits.unavailable)
	}
	if !c.pool.hasNodes {
		parts[0] += ", no Nodes"
	}
	for _, e := range c.edits {
		parts = append(parts, fmt.Sprintf("%v at %v", e, e.at))
	}
	if c.listFault.kind != "" {
		parts = append(parts, c.listFault.String())
	}
	if c.writeFault.kind != "" {
		parts = append(parts, c.writeFault.String())
	}
	if c.event.kind != "" {
		parts = append(parts, c.event.String())
	}
	return strings.Join(parts, "; ")
}

// formatDetails describes what String leaves out.
func (c testCase) formatDetails() string {
	return fmt.Sprintf("drainTime=%v reconcileInterval=%v rotatesToken=%v azure=%+v exclusions=%v",
		c.timing.drainTime, c.timing.reconcileInterval, c.pool.rotatesToken, c.azure, c.exclusions)
}
