package main

import (
	"encoding/json"
	"io"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// jsonStep adds the request to a step, and gives every step the same plain keys.
type jsonStep struct {
	pool.Step
	Body        json.RawMessage `json:"body,omitempty"`
	IfMatch     string          `json:"if_match"`
	InstanceIDs []string        `json:"instance_ids"`
	ProviderIDs []string        `json:"provider_ids"`
}

type jsonPlan struct {
	pool.Plan
	Steps []jsonStep `json:"steps"`
}

func writeJSON(w io.Writer, r result) error {
	plan := jsonPlan{Plan: r.plan, Steps: []jsonStep{}}
	for _, step := range r.plan.Steps {
		body, err := step.RequestJSON()
		if err != nil {
			return err
		}
		plan.Steps = append(plan.Steps, jsonStep{
			Step:        step,
			Body:        body,
			IfMatch:     step.IfMatch,
			InstanceIDs: append([]string{}, step.InstanceIDs...),
			ProviderIDs: append([]string{}, step.ProviderIDs...),
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Plan    jsonPlan     `json:"plan"`
		Outputs pool.Outputs `json:"outputs"`
	}{plan, r.outputs})
}
