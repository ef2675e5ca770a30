package driver

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// When to come back. Azure allows a scale set four updates a minute.
const (
	whileDraining = 15 * time.Second
	whileStalled  = time.Minute
	whileBusy     = 30 * time.Second
	whileIdle     = 3 * time.Minute
	// atTheLatest is for a caller that finds a new token only at its next reconcile. Cluster API
	// replaces a token five minutes before it expires, and one failed write must fit in too.
	atTheLatest = 4 * time.Minute
)

// delay returns [Result.RequeueAfter].
func (r *reconcile) delay(failure error) time.Duration {
	usual := r.usualDelay(failure)
	if r.result.Gone || r.client == nil || r.hasFailedScaleSetList {
		return usual // Without the list of scale sets, a token may be waiting.
	}
	stretch := time.Duration(r.client.remaining.shortage() * float64(max(r.key.slowest()-usual, 0))).Truncate(time.Second)
	isUrgent := stretch > 0 && r.tokenWaits()
	r.recordUrgency(isUrgent)
	if isUrgent {
		return usual
	}
	return usual + stretch
}

func (r *reconcile) usualDelay(failure error) time.Duration {
	var refused *AzureError
	switch {
	case r.result.Gone:
		return 0
	case errors.As(failure, &refused):
		return max(whileBusy, refused.RetryAfter)
	case r.stalled && slices.ContainsFunc(r.result.Plan.Steps[r.result.StepsDone:], mayBeForToken):
		return whileDraining
	case r.stalled && slices.ContainsFunc(r.result.Plan.Warnings, mayBeAboutToken):
		return whileBusy
	case r.stalled:
		return whileStalled
	case r.result.Draining != nil:
		return whileDraining
	case failure != nil || r.result.Postponed || r.unsure || len(r.result.Plan.Steps) > 0 || r.result.Plan.Waiting.Code != "":
		return whileBusy
	}
	return whileIdle
}

// A stalled drain must not slow down a token's retry, whether that is behind it in the plan or backing off.
func mayBeForToken(s pool.Step) bool {
	return s.Kind == pool.UpdateScaleSet || s.Kind == pool.UpgradeInstances
}

func mayBeAboutToken(n pool.Notice) bool {
	return n.Code == pool.WarnUpdateRefused || n.Code == pool.WarnRequestsFailing
}

// slowest is the pool's longest delay. It differs among pools, so that those which were reconciled together drift apart.
func (k poolKey) slowest() time.Duration {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, k) // A hash never fails.
	const seconds = uint32((atTheLatest - whileIdle) / time.Second)
	return atTheLatest - time.Duration(hash.Sum32()%seconds)*time.Second
}

// tokenWaits reports whether the reconcile left custom data unwritten, or its write is backing off.
func (r *reconcile) tokenWaits() bool {
	if r.req.Deleting {
		return false
	}
	steps := r.result.Plan.Steps
	if slices.ContainsFunc(steps, updatesCustomData) {
		return slices.ContainsFunc(steps[r.result.StepsDone:], updatesCustomData)
	}
	return r.result.Plan.TokenDelayed
}

func updatesCustomData(step pool.Step) bool {
	return step.Kind == pool.UpdateScaleSet && slices.ContainsFunc(step.Changes, func(c pool.FieldChange) bool { return c.Field == "custom_data" })
}
