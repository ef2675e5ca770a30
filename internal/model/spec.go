// Package model builds a scale set's body, and the patch that brings an
// observed scale set to it without undoing what others have added.
//
// The model is split into concerns, such as the size or the network. Each has
// its own file. A variable that is just one property of the scale set needs no
// code here: see [input.Property].
package model

import "github.com/azuremachinepool/azure-machinepool/internal/input"

// Spec is the desired scale set, without its capacity and custom data. Its
// values have been validated and have their defaults. Each embedded type is a concern.
type Spec struct {
	Name string
	// Properties has the values of [input.Properties] that are set, by the variable's name.
	Properties map[string]string

	placement
	size
	bootImage
	imagePlan
	osDisk
	dataDisks
	priority
	security
	network
	identity
	access
	tagging
	upgradePolicy
	extensions
}

// concern is one subject of the model.
type concern interface {
	// create sets the concern's part of a new scale set.
	create(body newBody)
	// diff compares the concern's part of an observed scale set, and adds what
	// differs to the update. It reads nothing that another concern has added.
	diff(d *differ)
	// describe lists the concern's values for people, and for [Spec.Digest]. A
	// variable that is unset by default adds nothing while it is unset.
	describe() []Change
}

// concerns lists the sections of the model. The stored digest depends on their order, so only append to it.
func (s *Spec) concerns() []concern {
	concerns := []concern{
		&s.placement, &s.size, &s.bootImage, &s.osDisk, &s.priority, &s.security, s.flag(fieldEncryption),
		s.flag(fieldDiagnostics), &s.network, &s.identity, &s.access, &s.tagging, &s.upgradePolicy,
		&s.imagePlan, &s.dataDisks, &s.extensions,
	}
	for _, row := range input.Properties {
		if row.Name != fieldEncryption && row.Name != fieldDiagnostics {
			concerns = append(concerns, property{Row: row, value: s.Properties[row.Name]})
		}
	}
	return concerns
}

// Change is one field's old and new value, for people. Empty is "not set".
// Fields are named for the inputs that set them, which is what users know.
type Change struct{ Field, From, To string }

// ifSet describes a field that is off by default.
func ifSet(field, value string) []Change {
	if value == "" {
		return nil
	}
	return []Change{{Field: field, To: value}}
}

// ifTrue describes a flag that is false by default.
func ifTrue(field string, value bool) []Change {
	if !value {
		return nil
	}
	return ifSet(field, "true")
}

// Describe lists every field of the spec but its name and the unset options,
// as a change from nothing.
func (s Spec) Describe() []Change {
	var changes []Change
	for _, c := range s.concerns() {
		changes = append(changes, c.describe()...)
	}
	return changes
}
