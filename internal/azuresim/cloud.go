// Package azuresim is a simulated Azure subscription with its resource groups, for
// tests. The SDK's real clients talk to it in process: it is their transport, and
// opens no socket.
//
// It works on the requests' JSON and shares no code with the planner. Time
// stands still until [Subscription.Tick], and the same calls always have the same
// results. It does what Azure was recorded to do. Where Azure's behaviour is not known
// for sure, a field of [Behaviour] selects either way.
package azuresim

import (
	"slices"
	"strings"
	"time"
)

// Cloud is one resource group. It is not safe for concurrent use.
type Cloud struct {
	*Subscription
	Behaviour
	// Before, if set, may return a status with which the call fails, with no effect.
	Before func(Call) (status int)
	// After, if set, sees each call once it has had its effect. It may return a
	// status that replaces the answer, as when the answer is lost.
	After func(Call) (status int)
	// Refusals refuse the requests that they match for as long as they are listed.
	Refusals []Refusal
	// BootOutcome, if set, decides how the boot of a new, restarted or reimaged instance ends.
	BootOutcome func(*ScaleSet, *Instance) BootOutcome
	// OnRemove, if set, sees each instance just before its removal starts. It must
	// not change the cloud.
	OnRemove func(*ScaleSet, *Instance, Cause)
	// OnBoot, if set, sees each instance whose boot has just ended well. It must not
	// change the cloud.
	OnBoot func(*ScaleSet, *Instance)
	// Ignore, if set, chooses writes that are accepted and have no effect.
	Ignore func(Call) bool
	// PolicyTags are set in each write of a scale set or a setting, as by a policy. So one
	// that a write removes or changes is put back.
	PolicyTags map[string]string
	// FullZones have no hardware left, and "" stands for the whole region. A write is still
	// accepted. Then each new instance there fails, and so does the operation that asked for
	// it. The scale set is Failed until an operation ends with no such instance left.
	FullZones []string
	// Counts are this group's calls. The first group also counts those that belong to none.
	Counts Counts

	groupID string
	// groupRegion is the location of the first scale set that was created in the group.
	groupRegion  string
	created      time.Duration
	groupMissing bool
	// sets and settings are sorted by name.
	sets     []*ScaleSet
	settings []*Setting

	frozen map[List]*snapshot
	lags   map[List]time.Duration
	// history is oldest first.
	history       []*snapshot
	historyLength time.Duration
	lingering     []lingering
	omissions     []*omission
	record        *Record
	throttles     []throttle
}

// ScaleSet returns a scale set as it really is, or nil.
func (c *Cloud) ScaleSet(name string) *ScaleSet { return find(c.sets, strings.ToLower(name)) }

// ScaleSets returns the scale sets as they really are, by name.
func (c *Cloud) ScaleSets() []*ScaleSet { return slices.Clone(c.sets) }

// Setting returns an autoscale setting as it really is, or nil.
func (c *Cloud) Setting(name string) *Setting { return find(c.settings, strings.ToLower(name)) }

// Settings returns the autoscale settings as they really are, by name.
func (c *Cloud) Settings() []*Setting { return slices.Clone(c.settings) }

// ScaleSetID returns a scale set's resource ID in its usual spelling.
func (c *Cloud) ScaleSetID(name string) string {
	return c.groupID + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + name
}

// InstanceCount returns how many instances the group has, in any state.
func (c *Cloud) InstanceCount() (n int) {
	for _, s := range c.sets {
		n += len(s.Instances)
	}
	return n
}

// named is an entry of a list. Its key is unique in that list.
type named interface{ key() string }

func search[V named](sorted []V, key string) (int, bool) {
	return slices.BinarySearchFunc(sorted, key, func(v V, key string) int { return strings.Compare(v.key(), key) })
}

func find[V named](sorted []V, key string) (v V) {
	if n, found := search(sorted, key); found {
		v = sorted[n]
	}
	return v
}

// stored adds an entry, or replaces the one with its key.
func stored[V named](sorted []V, v V) []V {
	n, found := search(sorted, v.key())
	if !found {
		return slices.Insert(sorted, n, v)
	}
	sorted[n] = v
	return sorted
}

func without[V named](sorted []V, key string) []V {
	return slices.DeleteFunc(sorted, func(v V) bool { return v.key() == key })
}
