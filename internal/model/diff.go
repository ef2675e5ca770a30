package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Findings are the differences that need a warning.
type Findings struct {
	// Refused has a message for each change that Azure cannot make in place. The
	// update leaves those out.
	Refused []string
	// Risky has a message for each change that is sent although Azure may refuse it.
	Risky []string
	// TagsLeftOut names the desired tags for which the scale set has no room.
	TagsLeftOut []string
}

// Diff returns the update that brings observed to the spec. It has no changes
// if they match, however Azure spells its answer. claims must come from
// [Claims.ForScaleSet] with the same arguments.
func (s Spec) Diff(observed *armcompute.VirtualMachineScaleSet, claims Claims) (Update, Findings, error) {
	return s.diffOf(s.concerns(), "", observed, claims)
}

// DiffField returns the update for one [Change.Field] of [Spec.Diff], and leaves
// every other field as observed. So a field that Azure refuses does not block the others.
// It has no changes if that field matches.
func (s Spec) DiffField(field string, observed *armcompute.VirtualMachineScaleSet, claims Claims) (Update, error) {
	update, _, err := s.diffOf(s.concerns(), field, observed, claims)
	if field == fieldDiskSize {
		update.LeaveOutImage()
	}
	return update, err
}

// diffOf is Diff for some of the spec's concerns, and for one field unless only is "".
func (s *Spec) diffOf(concerns []concern, only string, observed *armcompute.VirtualMachineScaleSet, claims Claims) (Update, Findings, error) {
	d := differ{Update: s.EmptyUpdate(observed), spec: s, only: only, observed: observed, profile: profileOf(observed), claims: claims}
	for _, c := range concerns {
		c.diff(&d)
	}
	if d.err != nil {
		return Update{}, Findings{}, d.err
	}
	return d.Update, d.Findings, nil
}

// differ holds what the concerns compare with, and collects what they find.
type differ struct {
	Update
	Findings
	spec *Spec
	// only is the one field to compare, or "" for all.
	only     string
	observed *armcompute.VirtualMachineScaleSet
	// profile is the observed virtualMachineProfile, or empty.
	profile armcompute.VirtualMachineScaleSetVMProfile
	claims  Claims
	// err is the first failure to copy a part of the observed model.
	err error
}

func (d *differ) keepError(err error) { d.err = cmp.Or(d.err, err) }

func (d *differ) covers(field string) bool { return d.only == "" || d.only == field }

// compareText records a change unless the values differ only in letter case.
func (d *differ) compareText(field, have, desired string) (changed bool) {
	if !d.covers(field) || strings.EqualFold(have, desired) {
		return false
	}
	d.Changes = append(d.Changes, Change{field, have, desired})
	return true
}

// compareFlag records a change if the values differ. It takes an absent value as
// false, as Azure does.
func (d *differ) compareFlag(field string, have *bool, desired bool) (changed bool) {
	return d.compareText(field, strconv.FormatBool(ptr.Value(have)), strconv.FormatBool(desired))
}

// memberEdit is an edit of a collection of IDs that others add to as well.
type memberEdit struct {
	// changed is whether to send an update. If it is false, remove may still have
	// IDs to remove in an update that is sent for another reason.
	changed bool
	// add holds the desired IDs that are missing.
	add []string
	// remove holds our former IDs, as Azure spells them.
	remove []string
}

// compareMembers records a change if a shared collection lacks a desired ID, or
// still has one that we added and that the inputs have dropped.
func (d *differ) compareMembers(field string, have, desired []string, keyOf func(string) Key) (edit memberEdit) {
	if !d.covers(field) {
		return edit
	}
	edit.add = slices.DeleteFunc(slices.Clone(desired), func(id string) bool { return containsFold(have, id) })
	var urgent []string
	for _, id := range have {
		ours, worthAWrite := d.claims.dropped(keyOf(id))
		if ours {
			edit.remove = append(edit.remove, id)
		}
		if worthAWrite {
			urgent = append(urgent, id)
		}
	}
	edit.changed = len(edit.add)+len(urgent) > 0
	if edit.changed {
		d.Changes = append(d.Changes, Change{field, strings.Join(urgent, ", "), strings.Join(desired, ", ")})
	}
	return edit
}

// listIfSet returns a list of id, or nil for "".
func listIfSet(id string) []string {
	if id == "" {
		return nil
	}
	return []string{id}
}

func containsFold(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(other string) bool { return strings.EqualFold(other, id) })
}

// distinctIDs returns a sorted copy in which no two IDs differ only in letter case.
func distinctIDs(ids []string) []string {
	return slices.CompactFunc(slices.SortedStableFunc(slices.Values(ids), compareFold), strings.EqualFold)
}

func compareFold(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

// compareFixed notes a value that Azure cannot change in place, unless it differs
// only in letter case. What the inputs leave unset is no difference, since Azure
// or a policy may fill it in.
func (d *differ) compareFixed(field, what, have, desired string) {
	if desired != "" && !strings.EqualFold(have, desired) {
		d.refuse(field, what, have, desired)
	}
}

// refuse notes a change that Azure cannot make in place. It notes nothing if the
// list has no model for the scale set, since then no value is known.
func (d *differ) refuse(field, what, have, desired string) {
	if ptr.Value(d.observed.Properties).VirtualMachineProfile == nil {
		return
	}
	d.Refused = append(d.Refused, fmt.Sprintf("%s: Azure cannot change the %s of %s in place, so it keeps %s; the next roll changes it to %s, and a new roll_token starts one",
		field, what, d.spec.Name, cmp.Or(have, "none"), cmp.Or(desired, "none")))
}

func (d *differ) risk(field, action string) {
	d.Risky = append(d.Risky, fmt.Sprintf("%s: Azure may refuse to %s; if the update fails, undo the change, or roll it out with a new roll_token or with %s in roll_on_change",
		field, action, field))
}
