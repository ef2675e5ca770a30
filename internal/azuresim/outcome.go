package azuresim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The reasons for which accepted work fails.
const (
	// CodeZoneFull and CodeRegionFull are for an instance with a zone and one without.
	CodeZoneFull   = "ZonalAllocationFailed"
	CodeRegionFull = "AllocationFailed"
	// CodeInternal is the reason where a test gives none.
	CodeInternal  = "InternalExecutionError"
	CodePreempted = "OperationPreempted"
)

const failureMessage = "failed in the simulation"

type operationStatus string

const (
	operationInProgress operationStatus = "InProgress"
	operationSucceeded  operationStatus = "Succeeded"
	operationFailed     operationStatus = "Failed"
	operationCanceled   operationStatus = "Canceled"
)

// outcome is what an operation's URL shows. It outlives the operation and its scale set.
type outcome struct {
	group          *Cloud
	id             int
	location       string
	status         operationStatus
	code           string
	started, ended time.Duration
}

func (c *Cloud) newOutcome(s *ScaleSet) *outcome {
	o := &outcome{group: c, id: len(c.outcomes), location: At[string](s.Model, "location"), status: operationInProgress, started: c.elapsed}
	c.outcomes = append(c.outcomes, o)
	return o
}

func (o *outcome) end(status operationStatus, code string) {
	o.status, o.code, o.ended = status, code, o.group.elapsed
}

func (o *outcome) url() string {
	return Endpoint + o.group.id + "/providers/Microsoft.Compute/locations/" + o.location + "/operations/" + strconv.Itoa(o.id) + "?api-version=2024-03-01"
}

// outcome returns that of the operation with an ID, or nil.
func (sub *Subscription) outcome(id string) *outcome {
	if n, err := strconv.Atoi(id); err == nil && n >= 0 && n < len(sub.outcomes) {
		return sub.outcomes[n]
	}
	return nil
}

// OperationStatus returns the status that a poll of an operation shows, or "" for an unknown ID.
func (sub *Subscription) OperationStatus(id string) string {
	if o := sub.outcome(id); o != nil {
		return string(o.status)
	}
	return ""
}

func (c *Cloud) getOperation(id string) *answer {
	o := c.outcome(id)
	if o == nil {
		return refuse(http.StatusNotFound, "NotFound")
	}
	out := appendTime(appendMember([]byte{'{'}, "name", id), "startTime", epoch.Add(o.started))
	out = appendMember(out, "status", string(o.status))
	if o.status != operationInProgress {
		out = appendTime(out, "endTime", epoch.Add(o.ended))
		if o.code != "" {
			out = appendMember(append(out, `"error":{`...), "code", o.code)
			out = closeWith(appendMember(out, "message", failureMessage), '}')
		}
	}
	return &answer{status: http.StatusOK, body: closeWith(out, '}')}
}

// appendScaleSetView writes a scale set's own instance view. Unlike a list, that says why it is Failed.
func appendScaleSetView(out []byte, s *ScaleSet) []byte {
	const prefix = "ProvisioningState/"
	counts := map[string]int{}
	for _, i := range s.Instances {
		counts[i.Provisioning]++
	}
	out = append(out, `{"virtualMachine":{"statusesSummary":[`...)
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		out = appendMember(append(out, '{'), "code", prefix+state)
		out = append(appendInt(append(out, `"count":`...), counts[state]), "},"...)
	}
	out = append(closeWith(out, ']'), `},"statuses":[{`...)
	if state := strings.ToLower(s.ProvisioningState()); state == "failed" {
		out = appendMember(out, "code", prefix+"failed/"+cmp.Or(s.FailureCode, CodeInternal))
		out = appendMember(appendMember(out, "level", "Error"), "message", failureMessage)
	} else {
		out = appendMember(appendMember(out, "code", prefix+state), "level", "Info")
	}
	return append(closeWith(out, '}'), "]}"...)
}
