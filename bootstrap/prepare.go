package bootstrap

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
)

// buildResult is what [Build] returned for config. It is immutable.
type buildResult struct {
	config Config // a deep copy, whose payload has no buildResult
	data   CustomData
	err    error
}

// Prepare returns c.Payload together with the result of Build(c), which may be an error.
// [Build] returns that result at once for an equal Config with the returned payload, and
// ignores it for any other. So a prepared payload changes no result, only the time taken.
//
// previous is the payload that an earlier call returned, or the zero value. If that
// call had an equal Config, Prepare reuses its result instead of building.
func Prepare(c Config, previous Payload) Payload {
	if c.Payload.IsZero() {
		return c.Payload
	}
	result := previous.result
	if !result.isFor(c) {
		data, err := Build(c)
		c.Payload.result = nil
		c.AzureJSON, c.Labels, c.Taints = bytes.Clone(c.AzureJSON), maps.Clone(c.Labels), slices.Clone(c.Taints)
		result = &buildResult{config: c, data: data, err: err}
	}
	return Payload{encoded: result.config.Payload.encoded, result: result}
}

// isFor reports whether r, which may be nil, was built from a Config equal to c.
func (r *buildResult) isFor(c Config) bool {
	c.Payload.result = nil
	return r != nil && reflect.DeepEqual(r.config, c)
}
