package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const fieldExtensions = "extensions"

// extensions are the pool's own. Policies add others to the same list.
type extensions struct {
	Extensions []Extension
}

func (x extensions) create(body newBody) {
	if len(x.Extensions) > 0 {
		body.profile.ExtensionProfile = x.profile()
		body.profile.OSProfile.AllowExtensionOperations = new(true)
	}
}

// diff writes nothing while the scale set has others' extensions. A write replaces the
// whole list, and Azure never returns protected settings, so resending theirs may blank those.
func (x extensions) diff(d *differ) {
	if !d.covers(fieldExtensions) {
		return
	}
	var ours, others []Extension
	var removed []Key
	for _, e := range extensionsOf(d.profile) {
		key := extensionKey(e.Name)
		switch _, worthAWrite := d.claims.dropped(key); {
		case slices.ContainsFunc(x.Extensions, func(desired Extension) bool { return strings.EqualFold(desired.Name, e.Name) }):
			ours = append(ours, e)
		case worthAWrite:
			ours, removed = append(ours, e), append(removed, key)
		default:
			others = append(others, e)
		}
	}
	if ExtensionsKey(ours) == ExtensionsKey(x.Extensions) {
		return
	}
	if len(others) > 0 {
		d.Refused = append(d.Refused, fmt.Sprintf("%s: %s has others' extensions, such as %q, whose protected settings an update could erase, so it keeps %s; "+
			"the next roll takes up %s, and a new roll_token starts one",
			fieldExtensions, d.spec.Name, others[0].Name, cmp.Or(inWords(ours), "none of ours"), cmp.Or(inWords(x.Extensions), "none")))
		return
	}
	if x.needsRoll(d, ours) {
		return
	}
	d.Changes = append(d.Changes, Change{fieldExtensions, inWords(ours), inWords(x.Extensions)})
	d.vmProfile().ExtensionProfile, d.Guarded = x.profile(), true
	d.Removed = append(d.Removed, removed...)
}

// needsRoll reports whether Azure rejects an update from the current extensions to x, and records the reason.
func (x extensions) needsRoll(d *differ, current []Extension) bool {
	// A scale set that was created with no extension has this flag off, and an update has no field for it.
	if !ptr.Or(ptr.Value(d.profile.OSProfile).AllowExtensionOperations, true) && len(x.Extensions) > len(current) {
		d.refuse(fieldExtensions, "extension support", inWords(current), inWords(x.Extensions))
		return true
	}
	for _, observed := range current {
		for _, desired := range x.Extensions {
			from, to := observed.Publisher+"."+observed.Type, desired.Publisher+"."+desired.Type
			if strings.EqualFold(observed.Name, desired.Name) && from != "." && !strings.EqualFold(from, to) {
				d.refuse(fieldExtensions, "type of extension "+desired.Name, from, to)
				return true
			}
		}
	}
	return false
}

func (x extensions) describe() []Change { return ifSet(fieldExtensions, inWords(x.Extensions)) }

func (x extensions) digest() []Change { return ifSet("extensions", ExtensionsKey(x.Extensions)) }

// profile has an empty list for no extensions, since an absent one would remove nothing.
func (x extensions) profile() *armcompute.VirtualMachineScaleSetExtensionProfile {
	list := []*armcompute.VirtualMachineScaleSetExtension{}
	for _, e := range byName(x.Extensions) {
		list = append(list, e.resource())
	}
	return &armcompute.VirtualMachineScaleSetExtensionProfile{Extensions: list}
}

func inWords(all []Extension) string {
	var texts []string
	for _, e := range byName(all) {
		texts = append(texts, e.String())
	}
	return strings.Join(texts, ", ")
}

func extensionsOf(profile armcompute.VirtualMachineScaleSetVMProfile) (all []Extension) {
	for _, e := range ptr.Values(ptr.Value(profile.ExtensionProfile).Extensions) {
		all = append(all, ExtensionOf(ptr.Value(e.Name), ptr.Value(e.Properties)))
	}
	return all
}
