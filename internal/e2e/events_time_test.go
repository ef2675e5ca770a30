package e2e

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// These are the events of a random history in which time matters: the controller's pace, outages, and lists that are wrong or late.

// maxListLag is how far behind a list can be, unless it is frozen.
const maxListLag = 5 * time.Minute

var laggingLists = []azuresim.List{azuresim.ScaleSets, azuresim.Settings, azuresim.Instances}

// advanceTime ends with a reconcile, as each event does most of the time.
func (h *history) advanceTime(t *rapid.T) {
	switch pickAndLog(t, "away", "attends", "burst", "away") {
	case "away":
		h.Advance(pickAndLog(t, 5*time.Minute, 16*time.Minute, time.Minute, 70*time.Minute))
	case "attends":
		for range pickAndLog(t, 3, 6) {
			h.reconcileOnce(t)
			h.Advance(maxRequeueDelay)
		}
	case "burst":
		h.reconcileOnce(t)
		h.Advance(burstInterval)
	}
}

// startOutage takes the Nodes of one zone out of Ready, or all.
func (h *history) startOutage(t *rapid.T) {
	zone := pickAndLog(t, "", "1")
	for _, set := range h.listOwnScaleSets() {
		for _, i := range set.Instances {
			h.nodeOf(i).Down = h.nodeOf(i).Down || zone == "" || i.Zone == zone
		}
	}
	if h.repairAfter() > 0 && drawBool(t, "it lasts") {
		h.reconcileOnce(t)
		h.Advance(2 * h.repairAfter())
		h.reconcileOnce(t)
		h.endOutage(t)
	}
}

// endOutage brings the Nodes back one by one. The controller sees the last two return.
func (h *history) endOutage(t *rapid.T) {
	h.Cluster.Unreachable = false
	left := h.countInstances(func(_ *azuresim.ScaleSet, i *azuresim.Instance) bool { return h.nodeOf(i).Down })
	for _, set := range h.listOwnScaleSets() {
		for _, i := range slices.Clone(set.Instances) {
			if node := h.nodeOf(i); node.Down {
				if left--; left < 2 {
					h.reconcileOnce(t)
					h.Advance(10 * time.Second)
				}
				node.Down = false
			}
		}
	}
}

// failCalls starts a failure that lasts, with the status and the code that Azure gives.
func (h *history) failCalls(t *rapid.T) {
	switch event := pickAndLog(t, "refusal", "settings", "instances", "refusal", "publish", "no effect"); event {
	case "refusal":
		h.Azure.Refusals = []azuresim.Refusal{h.Azure.RefusalFor(pickAndLog(t,
			azuresim.CodeLocked, azuresim.CodeQuota, azuresim.CodeSubnetFull, azuresim.CodePolicyRefused, azuresim.CodeUnregistered, azuresim.CodeThrottled))}
	case "publish":
		h.publishFailsUntil = h.Now().Add(pickAndLog(t, time.Minute, 20*time.Minute))
	case "no effect":
		h.Azure.Ignore = func(call azuresim.Call) bool { return call.Method == http.MethodPut }
	default:
		h.throttleList(azuresim.List(event), pickAndLog(t, time.Minute, 20*time.Minute))
	}
}

func (env *testEnv) throttleList(list azuresim.List, length time.Duration) {
	env.Azure.Throttle(length, func(call azuresim.Call) bool { return call.Method == http.MethodGet && call.Resource == string(list) })
}

// injectListOrStateFault loses the state or makes a list wrong, but never both, which docs/limits.md excludes.
func (h *history) injectListOrStateFault(t *rapid.T) {
	switch event := pickAndLog(t, "thaw", "omit", "lag", "thaw", "omit", "lag", "lose state", "freeze"); event {
	case "thaw":
		h.Azure.ClearListLag()
	case "lose state":
		h.loseState()
	case "omit":
		h.omitListEntries(t)
	case "freeze":
		h.frozenAt = cmp.Or(h.frozenAt, h.Now())
		h.Azure.CancelOmissions()
		for _, list := range pickLists(t) {
			h.Azure.Freeze(list)
		}
	case "lag":
		if !h.hasStoredCorrectLists && !h.Azure.Stale() {
			return
		}
		// A replica that is further behind takes over, so the list goes back in time.
		h.Azure.CancelOmissions()
		lag := min(pickAndLog(t, 2*time.Minute, time.Minute, maxListLag), h.Now().Sub(h.stateCreatedAt))
		for _, list := range pickLists(t) {
			h.Azure.Lag(list, lag)
		}
	}
}

func pickLists(t *rapid.T) []azuresim.List {
	return pickAndLog(t, laggingLists[2:], laggingLists, laggingLists[:1], laggingLists[1:2])
}

// omitListEntries makes one list short in the next reconcile, or in two that are a moment apart.
func (h *history) omitListEntries(t *rapid.T) {
	set := h.pickScaleSet(t)
	if set == nil || !h.hasStoredCorrectLists || h.Azure.Stale() || h.Azure.Omitting() {
		return
	}
	list, scaleSet, keys := azuresim.Instances, set.Name, []string(nil)
	switch pickAndLog(t, "scale set", "all scale sets", "settings", "instances", "one instance") {
	case "scale set":
		list, scaleSet, keys = azuresim.ScaleSets, "", []string{set.Name}
	case "all scale sets":
		list, scaleSet = azuresim.ScaleSets, ""
	case "settings":
		list, scaleSet = azuresim.Settings, ""
	case "one instance":
		if len(set.Instances) > 0 {
			keys = []string{strconv.Itoa(pick(t, "instance", set.Instances...).ID)}
		}
	}
	h.Azure.OmitOnce(list, scaleSet, keys...)
	// A setting that two lists in a row lack counts as deleted, however close they are.
	if list != azuresim.Settings && drawBool(t, "twice") {
		h.reconcileOnce(t)
		h.Advance(burstInterval)
		h.Azure.CancelOmissions()
		h.Azure.OmitOnce(list, scaleSet, keys...)
		h.reconcileOnce(t)
	}
}

// approachModelLimit gives a settled pool nine models, as if it had scaled out under so many tokens.
func (env *testEnv) approachModelLimit() {
	set := env.desiredScaleSet()
	for n := len(set.Instances); set.ModelsInUse() < azuresim.AzureModelLimit-1; n++ {
		env.Azure.Edit(set, azuresim.Profile+"userData", strconv.Itoa(1000+n))
		env.resize(set, n+1)
		env.Tick()
	}
}
