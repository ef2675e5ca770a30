package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldIdentity        = "identity_id"
	fieldExtraIdentities = "additional_identity_ids"
)

// identity holds the managed identities of the instances.
type identity struct {
	// IdentityID comes from the exports. It is empty if they give workers no identity.
	IdentityID       string
	ExtraIdentityIDs []string
}

func (i identity) create(body newBody) {
	identities := map[string]*armcompute.UserAssignedIdentitiesValue{}
	for _, id := range append(i.exportedIdentities(), i.extraIdentities()...) {
		identities[id] = &armcompute.UserAssignedIdentitiesValue{}
	}
	if len(identities) > 0 {
		body.Identity = &armcompute.VirtualMachineScaleSetIdentity{
			Type: new(armcompute.ResourceIdentityTypeUserAssigned), UserAssignedIdentities: identities,
		}
	}
}

// diff keeps the identities that others have added, a system-assigned one too.
func (i identity) diff(d *differ) {
	exported, extras := i.exportedIdentities(), i.extraIdentities()
	i.diffSome(d, fieldIdentity, exported, extras, identityKey)
	i.diffSome(d, fieldExtraIdentities, extras, exported, extraIdentityKey)
	if patch := d.Body.Identity; patch != nil && removesAllIdentities(patch, d.observed.Identity) {
		// Azure rejects the type UserAssigned with no identity, so the last one is removed by changing the type.
		kind := armcompute.ResourceIdentityTypeNone
		if *patch.Type == armcompute.ResourceIdentityTypeSystemAssignedUserAssigned {
			kind = armcompute.ResourceIdentityTypeSystemAssigned
		}
		d.Body.Identity = &armcompute.VirtualMachineScaleSetIdentity{Type: &kind}
	}
}

// removesAllIdentities reports whether patch adds no identity and has a null for each observed one.
func removesAllIdentities(patch, observed *armcompute.VirtualMachineScaleSetIdentity) bool {
	for _, value := range patch.UserAssignedIdentities {
		if value != nil {
			return false
		}
	}
	return len(patch.UserAssignedIdentities) == len(ptr.Value(observed).UserAssignedIdentities)
}

// diffSome is diff for the identities of one field. It never removes one that the
// other field has, since a user may move an identity between the two.
func (identity) diffSome(d *differ, field string, desired, others []string, keyOf func(string) Key) {
	have := ptr.Value(d.observed.Identity)
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(have.UserAssignedIdentities)), func(id string) bool { return containsFold(others, id) })
	edit := d.compareMembers(field, ids, desired, keyOf)
	if !edit.changed {
		return
	}
	if d.Body.Identity == nil {
		kind := armcompute.ResourceIdentityTypeUserAssigned
		if strings.Contains(strings.ToLower(string(ptr.Value(have.Type))), "systemassigned") {
			kind = armcompute.ResourceIdentityTypeSystemAssignedUserAssigned
		}
		d.Body.Identity = &armcompute.VirtualMachineScaleSetIdentity{Type: &kind, UserAssignedIdentities: map[string]*armcompute.UserAssignedIdentitiesValue{}}
	}
	// PATCH merges identities by key, and a null under Azure's own spelling removes one.
	for _, id := range edit.add {
		d.Body.Identity.UserAssignedIdentities[id] = &armcompute.UserAssignedIdentitiesValue{}
	}
	// An update in flight may be removing an identity that is desired again. So a
	// removal also resends those that stay, or the instances could be left with none.
	for id := range have.UserAssignedIdentities {
		if len(edit.remove) > 0 && (containsFold(desired, id) || containsFold(others, id)) {
			d.Body.Identity.UserAssignedIdentities[id] = &armcompute.UserAssignedIdentitiesValue{}
		}
	}
	for _, id := range edit.remove {
		d.Body.Identity.UserAssignedIdentities[id] = nil
		d.Removed = append(d.Removed, keyOf(id))
	}
	d.Guarded = true
}

func (i identity) describe() []Change {
	return append(ifSet(fieldIdentity, i.IdentityID),
		ifSet(fieldExtraIdentities, strings.Join(i.extraIdentities(), ", "))...)
}

func (i identity) digest() []Change {
	return append([]Change{{Field: "identity_id", To: i.IdentityID}}, ifSet("additional_identity_ids", strings.Join(i.extraIdentities(), ","))...)
}

// exportedIdentities has the exports' identity, if there is one.
func (i identity) exportedIdentities() []string { return listIfSet(i.IdentityID) }

// extraIdentities are sorted, and hold neither a repeat nor the exports' identity.
func (i identity) extraIdentities() []string {
	return slices.DeleteFunc(distinctIDs(i.ExtraIdentityIDs), func(id string) bool { return strings.EqualFold(id, i.IdentityID) })
}
