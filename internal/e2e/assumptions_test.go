package e2e

import (
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// This file keeps injected faults within the assumptions of docs/limits.md. Some assumptions depend on what the
// controller has stored, so it tracks that too. No invariant reads these records.

// maxListAge is the age of a list that the pool does not have to survive.
const maxListAge = 15 * time.Minute

// observationRecord is what the controller has had the opportunity to store about one scale set.
type observationRecord struct {
	// isStored and isSettingStored are set while its last stored lists had the scale set and its setting.
	isStored, isSettingStored bool
	// wasEverStored is set once it has stored such a list, and isCreateStored once it has stored Azure's response
	// to the create.
	wasEverStored, isCreateStored bool
	// hasUnobservedChange is set from another client's change until the controller has stored a list with it.
	hasUnobservedChange bool
	wasDeleting         bool
	lastExistedAt       time.Time
}

// recordObservations runs after a reconcile.
func (env *testEnv) recordObservations() {
	current := env.current
	if current.hasOmission {
		env.hasStoredCorrectLists = false
	}
	if !current.isStored(env.Err) {
		return
	}
	env.hasStoredCorrectLists = !current.hasListFault()
	for _, record := range env.scaleSetRecords {
		record.isStored = false
	}
	for _, listed := range env.listObservedScaleSets() {
		if record := env.scaleSetRecords[listed.Serial]; record != nil {
			setting := env.findObservedSetting(listed.Name)
			record.isStored, record.wasEverStored, record.isCreateStored = true, true, true
			record.isSettingStored = setting != nil && env.ownSettings[setting.Name]
			if reflect.DeepEqual(listed.Model, ptr.Value(env.Azure.ScaleSet(listed.Name)).Model) {
				record.hasUnobservedChange = false
			}
		}
	}
}

// listObservedScaleSets returns the latest reconcile's list of scale sets.
func (env *testEnv) listObservedScaleSets() []azuresim.ScaleSet {
	return ptr.Value(env.record.Last(azuresim.ScaleSets, "")).ScaleSets
}

// findObservedSetting returns a scale set's setting in the latest reconcile's list, or nil.
func (env *testEnv) findObservedSetting(scaleSet string) *azuresim.Setting {
	for _, setting := range ptr.Value(env.record.Last(azuresim.Settings, "")).Settings {
		if setting.Target == scaleSet {
			return setting
		}
	}
	return nil
}

// recordStoredCreates runs at each save. One that follows a create in the same reconcile has its response.
func (env *testEnv) recordStoredCreates() {
	for _, call := range env.calls {
		if set := env.Azure.ScaleSet(call.Name); set != nil && call.Status == http.StatusCreated && env.firedFaultCount == 0 {
			env.scaleSetRecords[set.Serial].isCreateStored = true
		}
	}
}

func (env *testEnv) recordScaleSetLifetimes() {
	for _, set := range env.listOwnScaleSets() {
		record := env.scaleSetRecords[set.Serial]
		record.lastExistedAt, record.wasDeleting = env.Now(), record.wasDeleting || set.Deleting
	}
}

// enforceListAssumptions runs before a reconcile, and ends a list lag that exceeds an assumption.
func (env *testEnv) enforceListAssumptions() {
	env.recordScaleSetLifetimes()
	if !env.frozenAt.IsZero() && env.Now().Sub(env.frozenAt) >= maxListAge {
		env.Azure.ClearListLag()
	}
	if !env.Azure.Stale() {
		env.frozenAt = time.Time{}
	}
	if env.Azure.Stale() &&
		(env.listsReusedInstanceID() || env.listsUnknownPredecessor() || env.hidesChangeAtModelLimit()) {
		env.Azure.ClearListLag()
	}
}

// listsReusedInstanceID reports whether a list lags for as long as Azure takes to delete an instance and reuse its ID.
func (env *testEnv) listsReusedInstanceID() bool {
	return env.Azure.ReuseIDs && slices.ContainsFunc(env.Azure.ScaleSets(), func(set *azuresim.ScaleSet) bool {
		return slices.ContainsFunc(env.Azure.ListedInstances(set.Name), func(listed azuresim.Instance) bool {
			instance := set.Instance(listed.ID)
			return instance != nil && instance.Serial != listed.Serial
		})
	})
}

// listsUnknownPredecessor reports whether a list has a deleted scale set in place of its successor, other than for
// less than 15 minutes and with both the first one's unique ID and the second one's create stored.
func (env *testEnv) listsUnknownPredecessor() bool {
	return slices.ContainsFunc(env.Azure.ListedScaleSets(), func(listed azuresim.ScaleSet) bool {
		predecessor, set := env.scaleSetRecords[listed.Serial], env.Azure.ScaleSet(listed.Name)
		if predecessor == nil || set == nil || set.Serial == listed.Serial {
			return false
		}
		isIdentified := !env.Azure.NoUniqueIDs && predecessor.wasEverStored && env.scaleSetRecords[set.Serial].isCreateStored
		return !isIdentified || env.Now().Sub(predecessor.lastExistedAt) >= maxListAge
	})
}

// hidesChangeAtModelLimit reports whether, at the limit on models, no list has yet had another client's change.
func (env *testEnv) hidesChangeAtModelLimit() bool {
	return slices.ContainsFunc(env.listOwnScaleSets(), func(set *azuresim.ScaleSet) bool {
		record := env.scaleSetRecords[set.Serial]
		return record.reachedModelLimit && record.hasUnobservedChange
	})
}
