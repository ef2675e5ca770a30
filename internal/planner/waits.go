package planner

import (
	"fmt"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

const checkSupply = "check the quota and the scale set's activity log"

func waitForList(missing string) Notice {
	return notice(WaitList, "the list lacks %s, which an earlier one had; lists can lag, so nothing is added or removed until later ones agree", missing)
}

// syncWait says why the lists are out of sync.
func (s *snapshot) syncWait() Notice {
	if s.verdict.Reason == listsync.CapacityUnknown {
		return notice(WaitCapacityUnknown, "%s", s.verdict)
	}
	return notice(WaitList, "%s; lists can lag, so no instance is added or removed until later reads agree", s.verdict)
}

// wait says why the plan goes no further.
func (d decided) wait() Notice {
	wait := d.budgetWait()
	if len(d.listed.Old) > 0 {
		wait.Message += "; " + d.describePeak()
	}
	return wait
}

func (d decided) budgetWait() Notice {
	w, name := d.Wait, d.desired.Spec.Name
	switch w.Reason {
	case fleet.NotListed:
		return notice(WaitScaleSet, "%s is not listed yet", name)
	case fleet.DesiredDeleting:
		return notice(WaitDeletion, "%s is on its way out, and will be created again once it is gone", name)
	case fleet.RollPaused:
		return notice(WaitRollPaused, "roll_paused holds the roll, with %d of %d serving in %s and %s in %s; "+
			"unset it to go on, or revert the change and unset it to go back",
			w.Have, w.Want, name, quote.Count(d.Old, "instance"), namesOf(d.listed.Old))
	case fleet.WindowClosed:
		return d.windowWait()
	case fleet.Soaking:
		return d.soakWait()
	case fleet.NoneReady:
		return notice(WaitInstances, "no Node is Ready, so nothing tells which instances the pool can do without; "+
			"check the workload cluster, or remove instances by request")
	case fleet.TooFewServe:
		return notice(WaitInstances, "%s has %d of %d serving%s; if this lasts, %s", name, w.Have, w.Want, d.awaited(), d.waysOut())
	case fleet.Starting:
		return notice(WaitInstances, "%s has started %d of %s%s; if this lasts, %s", name, w.Have, quote.Count(w.Want, "instance"), d.awaited(), d.waysOut())
	case fleet.Protected:
		return notice(WaitInstancesProtected, "%s keeps %d instances for a target of %d, since Azure protects %s from scale-in; lift the protection, or remove them by request",
			name, w.Have, w.Want, d.nodeNames(w.Members))
	case fleet.Leaving:
		return d.leavingWait()
	case fleet.Resizing:
		return d.resizingWait()
	case fleet.AwaitingRepair:
		return notice(WaitInstances, "%s has %d of %d serving, because %s failed; each is replaced after %d minutes",
			name, w.Have, w.Want, d.nodeNames(w.Members), d.fleet.FailedRepairAfter/60)
	case fleet.SurgeLeft:
		return notice(WaitInstances, "%s has yet to shrink from %d to %d%s; if this lasts, delete those that are broken", name, w.Have, w.Want, d.awaited())
	default:
	}
	// The setting has room for instances that the list lacks, since they may be leaving.
	if n := d.fleet.Desired.Unlisted; n > 0 && d.Ceiling > max(d.Goal, d.fleet.Max) {
		return waitForList(quote.Count(n, "instance") + " of " + name)
	}
	if d.listed.Desired.Status == model.Busy || d.awaitsUpgrade() {
		return notice(WaitScaleSet, "%s has an operation in flight", name)
	}
	return Notice{}
}

// awaited names what keeps too few instances from serving.
func (d decided) awaited() (text string) {
	w := d.Wait
	var parts []string
	if len(w.Members) > 0 {
		parts = append(parts, d.nodeNames(w.Members))
	}
	if w.Unsupplied > 0 {
		parts = append(parts, quote.Count(w.Unsupplied, "instance")+" that Azure has yet to create")
	}
	if len(parts) > 0 {
		text = ", and waits for " + strings.Join(parts, " and for ")
	}
	if w.StillNeeded > 0 {
		text += "; the pool keeps " + quote.Count(w.StillNeeded, "leaving instance") + " until the replacements are Ready"
	}
	return text
}

// waysOut lists only what would end the wait in the pool's present mode.
func (d decided) waysOut() string {
	w, f := d.Wait, d.fleet
	var ways []string
	if f.NoNodeReady && w.Reason == fleet.TooFewServe {
		ways = append(ways, "check the workload cluster since no Node at all is Ready")
	}
	if len(w.Members) > 0 {
		ways = append(ways, "delete those that are broken")
	}
	if w.Unsupplied > 0 || len(w.Members) == 0 {
		ways = append(ways, checkSupply)
	}
	// If every instance that Azure supplied is down, to need fewer of them helps only by giving up the pool.
	canDoWithFewer := w.Have > 0 || len(w.Members) == 0
	if d.InBatch {
		ways = append(ways, "unset max_node_age_hours")
	}
	if len(d.listed.Old) > 0 {
		// This surge brings the goal down to the instances that Azure has supplied. It has no effect on those that are on their way.
		supplied := w.Want - w.Unsupplied
		switch surge := supplied + d.Old - d.Target; {
		case w.Unsupplied == 0 || supplied == 0 || d.limits.fitsSurgeToQuota:
		case surge > 0 && (f.Desired.ShortOfCapacity || f.Refused):
			ways = append(ways, fmt.Sprintf("set roll_max_surge to %d", surge))
		case f.Refused && f.Surge > 1:
			ways = append(ways, "lower roll_max_surge")
		}
		// After a revert that would only give up the nodes that still work.
		if canDoWithFewer && w.StillNeeded == 0 && !f.NoNodeReady {
			ways = append(ways, "raise roll_max_unavailable")
		}
	}
	switch {
	case f.Desired.ForeignSetting || !canDoWithFewer:
	case len(w.Members) > 0 && (f.Scaling.UsesSetting() || w.Want < d.Target):
		// Azure's scale-in may well take the instances that work, and a batch stays as large as it is.
	case !d.desired.Sizing.Autoscaling:
		ways = append(ways, "lower replicas")
	case f.Min == f.Max:
		ways = append(ways, "lower the autoscaling bounds")
	case f.Rolling || f.Scaling.UsesSetting():
		ways = append(ways, "lower autoscaling.max")
	}
	// An old generation that has shrunk needs quota to grow back.
	if len(d.listed.Old) > 0 && d.Floor == d.Goal && w.StillNeeded == 0 && (w.Unsupplied == 0 || d.Old >= d.Target) {
		ways = append(ways, "revert the change")
	}
	return either(ways)
}

func (d decided) leavingWait() Notice {
	going := ""
	if len(d.Wait.Members) > 0 {
		going = d.nodeNames(d.Wait.Members) + " must go"
	}
	// A removal that does not finish gets a warning of its own. With no marked instance left, only Azure is at work.
	if len(d.Leaving) == 0 && going != "" {
		going = "Azure is deleting " + d.nodeNames(d.Wait.Members) + ", and its activity log shows why if that lasts"
	}
	if len(d.listed.Old) == 0 {
		return notice(WaitDeletion, "%s", going)
	}
	if going != "" {
		going = "; " + going
	} else if n := unlistedIn(d.fleet.Old); n > 0 {
		return waitForList(quote.Count(n, "instance") + " of " + namesOf(d.listed.Old))
	}
	return notice(WaitDeletion, "the new %s has %d of %d serving, with %s left in the old %s%s",
		d.desired.Spec.Name, d.Serving, d.Target, quote.Count(d.Old, "instance"), namesOf(d.listed.Old), going)
}

func unlistedIn(sets []*fleet.ScaleSet) (n int) {
	for _, set := range sets {
		n += set.Unlisted
	}
	return n
}

func (d decided) resizingWait() Notice {
	w, name, capacity := d.Wait, d.desired.Spec.Name, d.fleet.Desired.Capacity
	switch {
	case len(w.Members) > 0:
		return notice(WaitInstancesProtected, "%s has yet to shrink from %d to %d, and Azure protects %s from scale-in; if this lasts, lift the protection",
			name, w.Have, w.Want, d.nodeNames(w.Members))
	case capacity == w.Want:
		return notice(WaitDeletion, "%s has %d instances, and Azure has yet to remove those above its capacity of %d", name, w.Have, capacity)
	case capacity < w.Want && d.known.Attempts.Of(dataWork).Refusals() >= refusals:
		return notice(WaitScaleSet, "the capacity of %s is %d, and goes to %d only once Azure takes the custom data; see the warning %s", name, w.Have, w.Want, WarnUpdateRefused)
	case !d.fleet.Scaling.UsesSetting() && d.fleet.Scaling.KeepsBounds():
		return notice(WaitScaleSet, "the capacity of %s is %d, and has yet to become %d; if this lasts, %s", name, w.Have, w.Want, checkSupply)
	}
	return notice(WaitAutoscale, "the capacity of %s is %d, and Azure Autoscale has yet to move it to %d; if this lasts beyond a few minutes, %s",
		name, w.Have, w.Want, checkSupply)
}
