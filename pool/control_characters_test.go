package pool_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// collectMessages returns the strings of an error and a plan that a caller would log.
func collectMessages(plan pool.Plan, err error) []string {
	messages := []string{plan.Waiting.Message}
	for _, fault := range pool.Faults(err) {
		messages = append(messages, fault.Error())
	}
	for _, warning := range plan.Warnings {
		messages = append(messages, warning.Message)
	}
	for _, step := range plan.Steps {
		messages = append(messages, step.String(), fmt.Sprint(step.Changes))
	}
	return messages
}

// The test inserts a control character into each key and each string of a document in turn.
func TestControlCharactersNeverReachMessages(t *testing.T) {
	set := `{` + mostOptions + `,"extensions":[` + script + `],"additional_tags":{"team":"data"},"roll_token":"a",` +
		`"node_labels":{"a":"b"},"failure_domains":["1"],"maintenance_windows":[{"days":["Sat"],"start":"22:00","hours":6}]}`
	document, g := string(fixture.Inputs(t, set)), running(t, inputs(t, set))
	observed := g.seen()
	for _, span := range regexp.MustCompile(`"[^"]+"`).FindAllStringIndex(document, -1) {
		for _, escape := range []string{`\n`, `\u001b`} {
			in, err := pool.ParseInputs([]byte(document[:span[1]-2] + escape + document[span[1]-2:]))
			messages := slices.Concat(collectMessages(pool.Plan{}, err),
				collectMessages(pool.PlanApply(in, pool.Observed{}, pool.State{})),
				collectMessages(pool.PlanApply(in, observed, g.state)))
			for _, message := range messages {
				if strings.ContainsFunc(message, unicode.IsControl) {
					t.Errorf("%s in %.60s reaches %.200q", escape, document[span[0]:span[1]], message)
				}
			}
		}
	}
}
