package model

import (
	"encoding/json"
	"fmt"
)

// Recode makes a deep copy by way of JSON. The SDK's create and update types
// differ in Go and agree on the wire.
func Recode[From, To any](from From, to *To) error {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		return fmt.Errorf("copying an observed %T: %w", from, err)
	}
	return nil
}

// copyOf returns a shallow copy, or nil for nil.
func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
