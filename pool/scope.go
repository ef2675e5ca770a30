package pool

import (
	"cmp"
	"errors"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/listsync"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Scope is where a pool lives, and what marks a resource as its own.
//
// A Scope from [Locate] also holds the State, from which it knows what to read, and finds the pool's
// scale sets even if their owner tags are edited. Its JSON form omits that, so pass on the value
// itself. Compare with [Scope.Equal], and not with ==.
type Scope struct {
	// SubscriptionID and ResourceGroup are for every list call and every step.
	SubscriptionID string `json:"subscription_id"`
	ResourceGroup  string `json:"resource_group"`
	// ScaleSetName is the name of the desired scale set. If the inputs are too
	// incomplete to give one, it is the last one stored in the state, or else empty.
	ScaleSetName string       `json:"scale_set_name"`
	Owner        naming.Owner `json:"owner"`

	// stored is never changed.
	stored       *state.Pool
	requirements *listsync.Requirements
}

// Equal reports whether s and t have the same exported fields. It is there for go-cmp too.
func (s Scope) Equal(t Scope) bool {
	s.stored, s.requirements = t.stored, t.requirements
	return s == t
}

// Locate says where to list. It needs only the four owner tags, and a
// subscription and a group. Those come from the state once it has them, so a
// pool can be found after its exports have vanished or changed.
//
// With neither state nor exports it returns an [ErrMissing]. The state is saved before
// anything is created, so nothing then exists in Azure, unless the state was lost
// or the pool was created by another tool.
func Locate(in Inputs, st State) (Scope, error) {
	return locate(in, in.scaleSetName(), st)
}

// ForDestroy returns the scope whose [Scope.PendingReads] are those that [PlanDestroy] needs.
func (s Scope) ForDestroy() Scope {
	s.requirements = new(ptr.Value(s.requirements))
	s.requirements.IsDestroy = true
	return s
}

// locate takes the result of [Inputs.scaleSetName], which a plan has worked out already.
func locate(in Inputs, scaleSetName string, st State) (Scope, error) {
	var fs faults
	owner, err := naming.OwnerOf(in.Tags)
	fs.addAll(ErrInvalid, "captf_tags", err)
	stored := state.Open(st.text, owner)
	scope := Scope{SubscriptionID: stored.SubscriptionID, ResourceGroup: stored.ResourceGroup, ScaleSetName: cmp.Or(scaleSetName, stored.Desired), Owner: owner}
	scope.stored, scope.requirements = stored, new(in.requirements())

	if scope.SubscriptionID == "" || scope.ResourceGroup == "" {
		e, source, err := in.exports()
		if err == nil {
			err = errors.Join(slices.DeleteFunc(joined(e.Validate()), func(err error) bool {
				var key *exports.KeyError
				return errors.As(err, &key) && key.Key != "subscription_id" && key.Key != "resource_group_name"
			})...)
		}
		fs.addExports(source, err)
		scope.SubscriptionID, scope.ResourceGroup = e.SubscriptionID, e.ResourceGroupName
	}
	if len(fs) > 0 {
		return Scope{}, fs.err()
	}
	return scope, nil
}

// ScaleSets returns the sorted names of the pool's own scale sets in seen.
//
// A scale set is the pool's if its four owner tags match, if it has the desired
// name and no tag names another owner, or if the state has its unique ID.
func (s Scope) ScaleSets(seen Observed) (names []string) {
	observed, _ := seen.lists.Resources(s.internal(), func(string) bool { return false }) // A plan reports a bad list.
	for _, scaleSet := range observed.Generations {
		names = append(names, scaleSet.Name)
	}
	return names
}

func (s Scope) internal() observe.Scope {
	scope := observe.Scope{SubscriptionID: s.SubscriptionID, ResourceGroup: s.ResourceGroup, Desired: s.ScaleSetName, Owner: s.Owner}
	if s.stored != nil {
		scope.UniqueIDs = s.stored.UniqueIDs()
	}
	return scope
}

// observe selects the pool's part of what has been read.
func (s Scope) observe(observed Observed) (listsync.Observation, error) {
	selected, err := observed.lists.Resources(s.internal(), s.stored.HasSetting)
	if err == nil {
		err = selected.AddInstances()
	}
	return listsync.Observation{Requirements: *s.requirements, Observed: selected, Stored: s.stored}, observedFault(err)
}
