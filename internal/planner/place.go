package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// MovedKey returns the key by which two exports name different places, or "".
// An empty value is not known, and so differs from nothing.
func MovedKey(from, to exports.Exports) string {
	differ := func(a, b string, same func(a, b string) bool) bool { return a != "" && b != "" && !same(a, b) }
	switch {
	case differ(from.SubscriptionID, to.SubscriptionID, strings.EqualFold):
		return "subscription_id"
	case differ(from.ResourceGroupName, to.ResourceGroupName, strings.EqualFold):
		return "resource_group_name"
	case differ(from.Region, to.Region, model.SameLocation):
		return "region"
	}
	return ""
}

// canStartOver reports whether the exports name a new place while Azure never
// accepted anything in the stored one, as after a misspelt resource group.
func canStartOver(desired Desired, listed observe.Pool, stored *state.Pool) bool {
	at := exports.Exports{SubscriptionID: stored.SubscriptionID, ResourceGroupName: stored.ResourceGroup, Region: stored.Region}
	if MovedKey(at, desired.Exports) == "" || stored.EverObserved || len(listed.Generations)+len(listed.StraySettings) > 0 {
		return false
	}
	for _, set := range stored.ScaleSets {
		if set.Data.Digest != "" {
			return false
		}
	}
	return true
}

// startOver leaves the stored location once nothing can exist there. The caller has read that location,
// so the work in the new one waits for the next reconcile.
func startOver(desired Desired, observation listsync.Observation) Plan {
	s := newSnapshot(desired, observation)
	s.journal.Record("what the lists show", func(*state.Pool) { s.observation.Sync() })
	b := newBuilder(s)
	if names := slices.Sorted(maps.Keys(s.known.ScaleSets)); len(names) > 0 {
		return Plan{Steps: b.finish(), Warnings: desired.Warnings, Waiting: recentCreateWait(names[0])}
	}
	b.Record("that the pool starts over, as nothing is left in its former location", (*state.Pool).Reset)
	return Plan{Steps: b.finish(), Warnings: desired.Warnings}
}

// checkPlace refuses exports that name another place than the pool runs in.
func checkPlace(desired Desired, listed observe.Pool, stored *state.Pool) error {
	at := exports.Exports{SubscriptionID: listed.Scope.SubscriptionID, ResourceGroupName: listed.Scope.ResourceGroup, Region: stored.Region}
	for _, g := range listed.Generations {
		at.Region = cmp.Or(at.Region, ptr.Value(g.Resource.Location))
	}
	if key := MovedKey(at, desired.Exports); key != "" {
		return refuse(Invalid, string(desired.ExportsSource)+"."+key,
			"has changed, and the pool runs in group %s of subscription %s, in %s; restore it, or make a new pool and destroy this one",
			at.ResourceGroupName, at.SubscriptionID, at.Region)
	}
	return nil
}

// checkNames refuses a desired name that has another owner.
func checkNames(desired Desired, listed observe.Pool) error {
	const message = "%s %s exists, and its captf.io_ tags name another owner; rename this pool, or delete that one"
	name := desired.Spec.Name
	if listed.Desired == nil && listed.ListsScaleSet(name) {
		return refuse(Conflict, "machinepool_name", message, "scale set", name)
	}
	// Someone else's setting on our own scale set is no conflict: it only owns the capacity.
	needsSetting := desired.Scaling.UsesSetting() && (listed.Desired == nil || listed.Desired.ForeignSetting == "")
	if needsSetting && listed.HasForeignSetting(naming.AutoscaleSetting(name)) {
		return refuse(Conflict, "machinepool_name", message, "autoscale setting", naming.AutoscaleSetting(name))
	}
	return nil
}
