package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Claims records which entries of a resource's shared collections are ours:
// tags, identities, application security groups, load balancer pools and extensions.
// When the inputs drop one we
// remove it, and what we never claimed we leave alone. It is part of the stored
// state, so keys and values keep their meaning.
type Claims map[Key]claim

// Key names an entry: "tag:", "identity:", "extra-identity:", "asg:", "pool:" or "extension:",
// then the entry's name in lower case. A long key is stored as "#" and a hash: see [Key.short].
type Key string

// claim is how far the removal of an entry has come.
type claim int

const (
	// missed is a dropped entry that the latest list lacked. That list may be wrong.
	missed claim = iota - 1
	// held is an entry that the inputs ask for. A dropped entry stays held until a
	// list shows it, because the lists so far may be stale.
	held
	// leaving is an entry that is no longer desired and is still there.
	leaving
	// removed is an entry whose removal Azure has accepted once. That may yet fail.
	removed
	// abandoned is an entry that is still there after two accepted removals, so
	// something such as an Azure Policy puts it back. It causes no more writes.
	abandoned
)

func tagKey(name string) Key            { return claimKey("tag:", name) }
func identityKey(id string) Key         { return claimKey("identity:", id) }
func extraIdentityKey(id string) Key    { return claimKey("extra-identity:", id) }
func applicationGroupKey(id string) Key { return claimKey("asg:", id) }
func backendPoolKey(id string) Key      { return claimKey("pool:", id) }
func extensionKey(name string) Key      { return claimKey("extension:", name) }

func claimKey(kind, name string) Key { return Key(kind + strings.ToLower(name)).short() }

// short hashes a key that is longer than usual for its kind. A state holds each
// tag twice for each scale set, and has to fit an annotation.
func (k Key) short() Key {
	longest := 256
	switch kind, _, _ := strings.Cut(string(k), ":"); kind {
	case "tag", "extra-identity", "pool", "extension": // there may be many of these
		longest = 64
	}
	if quote.EncodedLen(string(k)) <= longest {
		return k
	}
	sum := sha256.Sum256([]byte(k))
	return Key("#" + hex.EncodeToString(sum[:12]))
}

// maxUnseenBytes bounds the claims on entries that are neither desired nor listed,
// so that a pool whose tags keep changing does not grow its state for ever.
const maxUnseenBytes = 4096

// ForScaleSet returns the claims, updated from the listed scale set, which may be nil.
// etagAtWrite is the etag that it had when we last sent changed fields. Only a
// list with another etag can show the result of that write.
func (c Claims) ForScaleSet(s Spec, observed *armcompute.VirtualMachineScaleSet, etagAtWrite string) Claims {
	desired := tagKeys(s.scaleSetTags(ptr.Value(observed).Tags))
	for _, id := range s.exportedIdentities() {
		desired[identityKey(id)] = true
	}
	for _, id := range s.extraIdentities() {
		desired[extraIdentityKey(id)] = true
	}
	for _, id := range s.applicationGroups() {
		desired[applicationGroupKey(id)] = true
	}
	for _, id := range s.BackendPoolIDs {
		desired[backendPoolKey(id)] = true
	}
	for _, e := range s.Extensions {
		desired[extensionKey(e.Name)] = true
	}

	set := ptr.Value(observed)
	present := tagKeys(set.Tags)
	for id := range ptr.Value(set.Identity).UserAssignedIdentities {
		present[identityKey(id)], present[extraIdentityKey(id)] = true, true
	}
	nic, ip := primaryOf(profileOf(observed).NetworkProfile)
	for _, id := range applicationGroupsOf(nic) {
		present[applicationGroupKey(id)] = true
	}
	for _, id := range backendPoolsOf(ip) {
		present[backendPoolKey(id)] = true
	}
	for _, e := range extensionsOf(profileOf(observed)) {
		present[extensionKey(e.Name)] = true
	}
	etag := ptr.Value(set.Etag)
	return c.withTaggedIdentities(set).next(desired, present, StatusOf(observed), etag != "" && etag != etagAtWrite)
}

// ForTags returns the claims, updated from a listed resource that has tags and no
// etag. It does not claim a tag for which there is no room.
func (c Claims) ForTags(desired map[string]string, observed map[string]*string) Claims {
	next := c.next(tagKeys(desired), tagKeys(observed), Idle, false)
	for _, name := range MergeTags(desired, observed, next).LeftOut {
		if _, claimed := c[tagKey(name)]; !claimed {
			delete(next, tagKey(name))
		}
	}
	return next
}

// DroppedTags returns the sorted keys of our former tags: those in before or in
// claimed that are not desired now. If there are too many, it keeps the claimed ones first.
func DroppedTags(before []Key, claimed []Claims, desired map[string]string) []Key {
	all := Claims{}
	for _, key := range before {
		all[key] = removed
	}
	for _, claims := range claimed {
		for key := range claims {
			all[key] = held
		}
	}
	isDesired := tagKeys(desired)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all.next(isDesired, nil, Idle, false))), func(key Key) bool { return isDesired[key] })
}

// Reclaim returns the claims, with a new one for each dropped tag that has come back.
func (c Claims) Reclaim(dropped []Key, observed map[string]*string) Claims {
	if len(dropped) == 0 {
		return c
	}
	all, present := Claims{}, tagKeys(observed)
	for _, key := range dropped {
		if present[key] {
			all[key] = leaving
		}
	}
	maps.Copy(all, c)
	return all
}

// next updates each claim from a list.
//
// The claim on a missing entry ends at once if we removed the entry, and otherwise
// when a second list lacks it too. On a resource with no etag it never ends,
// because a write that is based on a stale list could bring the entry back.
func (c Claims) next(desired, present map[Key]bool, status Status, listIsNewer bool) Claims {
	next := make(Claims, len(desired))
	var unseen []Key
	for key, was := range c {
		switch key = key.short(); { // a stored state may have long keys whole
		case desired[key]:
		case present[key] && status == Failed:
			next[key] = leaving // the failed operation may have been the removal, so it does not count
		case present[key]:
			next[key] = max(was, leaving)
		case !listIsNewer || status == Busy:
			next[key], unseen = was, append(unseen, key)
		case was == held || was == leaving:
			next[key] = missed
		}
	}
	// Those that we have not removed are the likeliest to be there still, so they stay longest.
	slices.SortFunc(unseen, func(a, b Key) int { return cmp.Or(cmp.Compare(next[a], next[b]), cmp.Compare(a, b)) })
	size := 0
	for _, key := range unseen {
		if size += len(key); size > maxUnseenBytes {
			delete(next, key)
		}
	}
	for key := range desired {
		next[key] = held
	}
	return next
}

// Release notes that Azure has accepted the removal of these entries.
func (c Claims) Release(keys []Key) {
	for _, key := range keys {
		c[key] = min(max(c[key]+1, removed), abandoned)
	}
}

func (c Claims) has(key Key) bool {
	_, exists := c[key]
	return exists
}

// dropped reports whether an observed entry is ours to remove, and whether to
// send an update for that alone.
func (c Claims) dropped(key Key) (ours, worthAWrite bool) {
	state := c[key]
	return state > held, state > held && state < abandoned
}

func tagKeys[V any](tags map[string]V) map[Key]bool {
	keys := make(map[Key]bool, len(tags))
	for name := range tags {
		keys[tagKey(name)] = true
	}
	return keys
}
