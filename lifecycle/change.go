// Package lifecycle says what happens to a pool over time: what a change of
// each input does ([ChangeOf]), which zones the pool keeps ([Zones]), and the
// next moves when one scale set replaces another ([Roll]).
//
// It works on plain values and knows nothing of Azure's API.
package lifecycle

import (
	"cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
)

// Input is the name of a contract input or a user variable, such as "vm_size".
type Input string

// Effect is what a change of one input does to a pool. Later releases may add effects.
type Effect string

// The effects.
const (
	// NoEffect changes nothing in Azure.
	NoEffect Effect = "None"
	// UpdateModel updates the scale set in place. New instances get the change,
	// and running ones are left alone.
	UpdateModel Effect = "UpdateModel"
	// UpdateTags updates the scale set and its autoscale setting in place.
	UpdateTags Effect = "UpdateTags"
	// UpdateSetting writes or deletes the autoscale setting, which may change the capacity.
	UpdateSetting Effect = "UpdateSetting"
	// Replace starts a roll: a new scale set, then the old one is deleted.
	Replace Effect = "Replace"
	// Refuse is a change that a running pool cannot follow, such as another
	// region. That depends on the values, so [ChangeOf] never returns it.
	Refuse Effect = "Refuse"
)

// Change is the effect of changing one input.
type Change struct {
	Input  Input  `json:"input"`
	Effect Effect `json:"effect"`
	// Reason is for people. Its wording may change.
	Reason string `json:"reason"`
}

var table = input.All()

// AllInputs lists every input: the contract's, then the user's variables.
func AllInputs() []Input {
	inputs := make([]Input, len(table))
	for i, row := range table {
		inputs[i] = Input(row.Name)
	}
	return inputs
}

// Mode holds the settings on which a change's effect depends, as they are after the change.
type Mode struct {
	// Autoscaling is whether autoscaling is enabled.
	Autoscaling bool
}

// ChangeOf returns what changing an input does, and false for an unknown one.
func ChangeOf(name Input, mode Mode) (Change, bool) {
	row, known := input.Find(table, string(name))
	if !known {
		return Change{}, false
	}
	effect := row.Effect
	if mode.Autoscaling {
		effect = cmp.Or(row.WhileAutoscaling, effect)
	}
	return Change{name, Effect(effect.Kind), effect.Reason}, true
}
