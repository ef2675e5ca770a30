package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// The tags by which cluster-autoscaler finds a scale set.
const (
	AutoscalerEnabledTag = "cluster-autoscaler-enabled"
	AutoscalerNameTag    = "cluster-autoscaler-name"
)

// tagging holds the contract's tags and the user's, as Azure spells them.
type tagging struct {
	Tags map[string]string
}

func (tagging) create(body newBody) { body.Tags = ptr.Map(body.spec.scaleSetTags(nil)) }

// diff sends others' tags along with ours, because PATCH replaces the map whole.
func (t tagging) diff(d *differ) {
	t.Tags = d.spec.scaleSetTags(d.observed.Tags)
	desired, claims := t.Tags, d.claims
	if d.only != "" {
		name, isTag := strings.CutPrefix(d.only, "tags.")
		if !isTag {
			return
		}
		desired, claims = t.justOne(name, d.observed.Tags, claims)
	}
	merge := MergeTags(desired, d.observed.Tags, claims)
	d.TagsLeftOut = merge.LeftOut
	if len(merge.Changes) > 0 {
		d.Changes, d.Removed = append(d.Changes, merge.Changes...), append(d.Removed, merge.Removed...)
		d.Body.Tags, d.Guarded = ptr.Map(merge.Tags), true
	}
}

// justOne narrows the desired tags and the claims to one tag. If the scale set
// has no room for it, all claims are kept, so that the update removes our dropped tags too.
func (t tagging) justOne(name string, observed map[string]*string, claims Claims) (map[string]string, Claims) {
	value, isDesired := t.Tags[name]
	if !isDesired {
		return nil, Claims{tagKey(name): claims[tagKey(name)]}
	}
	if len(observed) < naming.MaxTags || tagKeys(observed)[tagKey(name)] {
		claims = nil
	}
	return map[string]string{name: value}, claims
}

func (t tagging) describe() (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(t.Tags)) {
		changes = append(changes, Change{Field: "tags." + name, To: strconv.Quote(t.Tags[name])})
	}
	return changes
}

// TagMerge is a resource's whole tag map, as a write must send it.
type TagMerge struct {
	Tags map[string]string
	// Changes is empty if no write is needed.
	Changes []Change
	// Removed are our former tags that Tags no longer has.
	Removed []Key
	// LeftOut are desired tags for which Azure has no room.
	LeftOut []string
}

// MergeTags adds the desired tags to the observed ones, and removes those of
// ours that are no longer desired.
func MergeTags(desired map[string]string, observed map[string]*string, claims Claims) TagMerge {
	m := TagMerge{Tags: make(map[string]string, len(observed))}
	spelling := make(map[Key]string, len(observed))
	for _, name := range slices.Sorted(maps.Keys(observed)) {
		key, value := tagKey(name), ptr.Value(observed[name])
		ours, worthAWrite := claims.dropped(key)
		if !ours {
			m.Tags[name], spelling[key] = value, name
			continue
		}
		m.Removed = append(m.Removed, key)
		if worthAWrite {
			m.Changes = append(m.Changes, Change{Field: "tags." + name, From: strconv.Quote(value)})
		}
	}

	// If there is no room for every tag, the contract's come first, since they mark the resource as ours.
	names := slices.Sorted(maps.Keys(desired))
	slices.SortStableFunc(names, func(a, b string) int { return tagRank(a) - tagRank(b) })
	for _, name := range names {
		value, change := desired[name], Change{Field: "tags." + name, To: strconv.Quote(desired[name])}
		switch have, exists := spelling[tagKey(name)]; {
		case exists && m.Tags[have] == value:
			continue
		case exists:
			change.From, m.Tags[have] = strconv.Quote(m.Tags[have]), value
		case len(m.Tags) >= naming.MaxTags:
			m.LeftOut = append(m.LeftOut, name)
			continue
		default:
			m.Tags[name] = value
		}
		m.Changes = append(m.Changes, change)
	}
	return m
}

// HideFromAutoscaler returns an update of the tags alone, which removes the two by
// which cluster-autoscaler finds a scale set. It has no changes if neither is there.
func HideFromAutoscaler(observed *armcompute.VirtualMachineScaleSet) Update {
	merge := MergeTags(nil, observed.Tags, Claims{tagKey(AutoscalerEnabledTag): leaving, tagKey(AutoscalerNameTag): leaving})
	return Update{Body: armcompute.VirtualMachineScaleSetUpdate{Tags: ptr.Map(merge.Tags)}, Changes: merge.Changes, Guarded: true}
}

// IsOwnerTag reports whether a tag is one of the four that mark a resource as the pool's.
func IsOwnerTag(name string) bool { return tagRank(name) == 0 }

// tagRank puts the four owner tags first, then the contract's others, then the user's.
func tagRank(name string) int {
	switch end, contract := strings.CutPrefix(name, "captf.io_"); {
	case !contract:
		return 2
	case slices.Contains([]string{"cluster", "namespace", "kind", "name"}, end):
		return 0
	}
	return 1
}
