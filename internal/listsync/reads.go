package listsync

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Requirements are the inputs that decide what must be read.
type Requirements struct {
	// Profile has the pool's size: replicas, or the autoscaling bounds. It and Tags are what its setting should have.
	Profile     autoscale.Profile
	Tags        map[string]string
	UsesSetting bool
	// MayStartBatch is set if a replacement can start with no change of the inputs, as for the maximum age.
	MayStartBatch bool
	IsDestroy     bool
}

// Observation is what has been read of one pool, with the state that it is compared to.
type Observation struct {
	Requirements
	// Observed has its instances, as far as they have been read.
	Observed observe.Pool
	Stored   *state.Pool
}

// Purpose is what a read is required for. Each purpose also needs the reads of those below it.
type Purpose uint8

// The purposes.
const (
	// ForOutputs reads are enough to publish the instances.
	ForOutputs Purpose = iota + 1
	// ForPlan reads are enough for every step.
	ForPlan
	// optional reads stop nothing if they fail or are omitted.
	optional
)

// need is a resource to read.
type need struct {
	observe.Resource
	purpose Purpose
	// mayFail is set if [Observation.Sync] has a safe result after a failure. The read must still be made.
	mayFail bool
}

// maxInstanceReads is the most instances that one reconcile reads by name. Later reconciles read the others.
const maxInstanceReads = 100

// stages returns the reads in their order. Each stage depends on the responses to those before it.
func (o Observation) stages() []func() []need {
	return []func() []need{o.groupReads, o.settingListRead, o.resourceReads, o.instanceLists, o.instanceReads, o.detailReads}
}

// PendingRead is a read that is still to be made.
type PendingRead struct {
	observe.Read
	// IsOptional is set if its failure stops nothing.
	IsOptional bool
}

// PendingReads returns the next reads, or none once the observation is complete or cannot be completed.
func (o Observation) PendingReads() (reads []PendingRead) {
	for _, stage := range o.stages() {
		hasFailed := false
		for _, n := range stage() {
			isOptional := n.purpose == optional || n.mayFail
			switch result := o.Observed.ResultOf(n.Resource); result.Status {
			case observe.NotRead:
				reads = append(reads, PendingRead{observe.Read{Resource: n.Resource}, isOptional})
			case observe.HasNextPage:
				reads = append(reads, PendingRead{result.Next, isOptional})
			case observe.Failed:
				hasFailed = hasFailed || n.Kind == observe.InstanceList
			default:
			}
		}
		if len(reads) > 0 || hasFailed {
			break
		}
	}
	return reads
}

// UnmetRead returns the first read that a purpose requires and that has failed, is incomplete or was omitted.
// An omitted list of the group counts as empty.
func (o Observation) UnmetRead(purpose Purpose) (resource observe.Resource, result observe.Result, isUnmet bool) {
	for _, stage := range o.stages() {
		for _, n := range stage() {
			result := o.Observed.ResultOf(n.Resource)
			isGroupList := n.Kind == observe.ScaleSetList || n.Kind == observe.SettingList
			switch {
			case result.Status == observe.HasNextPage && n.Kind != observe.InterfaceList &&
				n.Kind != observe.PublicIPList,
				result.Status == observe.Failed && n.purpose <= purpose && !n.mayFail,
				result.Status == observe.NotRead && n.purpose <= purpose && !isGroupList:
				return n.Resource, result, true
			}
		}
	}
	return observe.Resource{}, observe.Result{}, false
}

// groupReads polls before it lists, so that no operation's status is newer than the resources.
func (o Observation) groupReads() (needs []need) {
	for _, name := range sortedKeys(o.Stored.ScaleSets) {
		for _, path := range slices.Sorted(maps.Values(o.Stored.ScaleSets[name].DeleteOperations)) {
			needs = append(needs, need{Resource: observe.Resource{Kind: observe.OperationPoll, Name: path}, purpose: optional})
		}
	}
	return append(needs, need{Resource: observe.Resource{Kind: observe.ScaleSetList}, purpose: ForOutputs})
}

func (o Observation) hasListFailed() bool {
	return o.Observed.ResultOf(observe.Resource{Kind: observe.ScaleSetList}).Status == observe.Failed
}

// settingListRead finds other owners' settings and stray ones. The pool's own can be read by name, so only a destroy
// requires the list. A pool that has no setting works without any access to Microsoft.Insights.
func (o Observation) settingListRead() []need {
	list := need{Resource: observe.Resource{Kind: observe.SettingList}, purpose: optional}
	if o.hasListFailed() {
		return nil
	}
	if o.IsDestroy && (o.UsesSetting || len(o.Stored.Settings) > 0) {
		list.purpose = ForPlan
	}
	return []need{list}
}

// resourceReads has the scale sets and settings to read by name.
func (o Observation) resourceReads() (needs []need) {
	isSteady := o.isSteady()
	for _, name := range o.scaleSetNames() {
		read := need{Resource: observe.Resource{Kind: observe.ScaleSetByName, Name: name}, purpose: ForPlan}
		_, isStored := o.Stored.ScaleSets[name]
		isListed := o.Observed.Find(name) != nil
		if !isListed && !isStored && !o.Stored.HasSetting(name) {
			// The state cannot supply the instances that the list would omit.
			read.purpose = ForOutputs
		}
		if o.isNewPool(name) {
			read.purpose = optional
		}
		if !isListed || !isSteady {
			needs = append(needs, read)
		}
	}
	if !isSteady && !o.hasListFailed() {
		needs = append(needs, o.settingReads()...)
	}
	return needs
}

// isNewPool reports whether nothing suggests that a scale set exists, and its read has not failed.
// A caller may then omit the read, since the create fails if the scale set does exist.
func (o Observation) isNewPool(name string) bool {
	return !o.IsDestroy && !o.Stored.HasLocation() && len(o.Observed.Generations) == 0 &&
		len(o.Observed.ReadyButUnlisted(o.Observed.Unlisted(name))) == 0 &&
		o.Observed.ResultOf(observe.Resource{Kind: observe.ScaleSetByName, Name: name}).Status != observe.Failed
}

// scaleSetNames returns every scale set that may be the pool's: listed, stored, desired, or named by a Ready Node.
func (o Observation) scaleSetNames() []string {
	names := append(sortedKeys(o.Stored.ScaleSets), sortedKeys(o.Stored.Settings)...)
	for _, scaleSet := range o.Observed.Generations {
		names = append(names, scaleSet.Name)
	}
	const hashLength = 8
	if desired := o.Observed.Scope.Desired; len(desired) > hashLength {
		names = append(names, desired)
		for _, name := range o.Observed.ScaleSetsWithReadyNodes(desired[:len(desired)-hashLength]) {
			if len(name) == len(desired) && !o.Observed.ListsScaleSet(name) {
				names = append(names, name)
			}
		}
	}
	return sortedUnique(names)
}

// settingReads has each setting that is listed or stored, and the one that each of the pool's scale sets would have.
func (o Observation) settingReads() (needs []need) {
	purposes := map[string]Purpose{}
	if o.UsesSetting {
		for _, scaleSet := range o.Observed.Generations {
			purposes[o.settingName(scaleSet.Name)] = ForPlan
		}
		if desired := o.Observed.Scope.Desired; o.IsDestroy && desired != "" {
			purposes[o.settingName(desired)] = ForPlan
		}
	}
	for _, scaleSet := range o.Observed.Generations {
		if scaleSet.Setting != nil {
			purposes[o.settingName(scaleSet.Name)] = ForPlan
		}
		if name := o.Stored.ScaleSets[scaleSet.Name].ForeignSetting; name != "" && scaleSet.ForeignSetting == "" {
			purposes[name] = cmp.Or(purposes[name], optional)
		}
	}
	for scaleSet := range o.Stored.Settings {
		purposes[o.settingName(scaleSet)] = ForPlan
	}
	for _, name := range o.Observed.StraySettings {
		purposes[name] = ForPlan
	}
	for _, name := range sortedKeys(purposes) {
		needs = append(needs, need{Resource: observe.Resource{Kind: observe.SettingByName, Name: name}, purpose: purposes[name]})
	}
	return needs
}

func (o Observation) settingName(scaleSet string) string {
	return SettingName(o.Observed, o.Stored, scaleSet)
}

// SettingName returns the name of the pool's setting on a scale set.
// An adopted setting keeps its name, as Azure allows no second one on a target.
func SettingName(observed observe.Pool, stored *state.Pool, scaleSet string) string {
	if listed := observed.Find(scaleSet); listed != nil && listed.Setting != nil {
		return observe.SettingName(listed.Setting)
	}
	return cmp.Or(stored.Settings[scaleSet].Name, defaultSettingName(scaleSet))
}

func defaultSettingName(scaleSet string) string {
	return strings.ToLower(naming.AutoscaleSetting(scaleSet))
}

func (o Observation) instanceLists() (needs []need) {
	if o.hasListFailed() {
		return nil
	}
	for _, scaleSet := range o.Observed.Generations {
		needs = append(needs, need{Resource: observe.Resource{Kind: observe.InstanceList, Name: scaleSet.Name}, purpose: ForOutputs})
	}
	return needs
}

// instanceReads has the instances whose deletes are unresolved, and then those that the lists have omitted for long.
func (o Observation) instanceReads() (needs []need) {
	if o.hasListFailed() {
		return nil
	}
	budget := maxInstanceReads - o.Observed.CountReads(observe.InstanceByName)
	for _, idsToRead := range []func(*observe.Generation) []string{o.unresolvedDeletes, o.overdueInstances} {
		for _, scaleSet := range o.Observed.Generations {
			for _, id := range idsToRead(scaleSet) {
				resource := instanceResource(scaleSet, id)
				if len(needs) < budget && o.Observed.ResultOf(resource).Status == observe.NotRead {
					needs = append(needs, need{Resource: resource, purpose: ForPlan, mayFail: true})
				}
			}
		}
	}
	return needs
}

func instanceResource(scaleSet *observe.Generation, id string) observe.Resource {
	return observe.Resource{Kind: observe.InstanceByName, Name: scaleSet.Name, InstanceID: id}
}

// detailReads has why a scale set is Failed, and the addresses.
func (o Observation) detailReads() (needs []need) {
	if o.hasListFailed() {
		return nil
	}
	for _, scaleSet := range o.Observed.Generations {
		failure := o.Stored.ScaleSets[scaleSet.Name].Failure
		if scaleSet.HasFailed && !o.IsDestroy && (!failure.IsRead || failure.Etag != scaleSet.Etag()) {
			needs = append(needs, need{Resource: observe.Resource{Kind: observe.ScaleSetView, Name: scaleSet.Name}, purpose: optional})
		}
	}
	for _, scaleSet := range o.Observed.Generations {
		needs = append(needs, need{Resource: observe.Resource{Kind: observe.InterfaceList, Name: scaleSet.Name}, purpose: optional})
		if scaleSet.HasPublicIPs() {
			publicIPs := observe.Resource{Kind: observe.PublicIPList, Name: scaleSet.Name}
			needs = append(needs, need{Resource: publicIPs, purpose: optional})
		}
	}
	return needs
}

func sortedKeys[M ~map[string]V, V any](entries M) []string { return slices.Sorted(maps.Keys(entries)) }
