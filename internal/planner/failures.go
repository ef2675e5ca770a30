package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// This file tells the user why Azure fails a piece of work, and the way out.

// explain gives Azure's answer and its way out. Unless that is the only one,
// it also sends the user to the step's error, and continues that sentence with otherwise.
func explain(a state.Attempt, kind StepKind, otherwise string) string {
	fallback := "see the error of the " + string(kind) + " step" + otherwise
	switch {
	case a.Response == nil:
		return fallback
	case a.Response.Status == 0:
		return "Azure did not answer: check the controller's network and credential"
	}
	if way := obstacleOf(*a.Response, kind); way != "" {
		return describe(*a.Response) + ": " + way
	}
	if way := objectionOf(*a.Response, kind); way != "" {
		fallback = way + "; otherwise " + fallback
	}
	return describe(*a.Response) + ": " + fallback
}

func describe(a state.Response) string {
	return strings.TrimSpace(fmt.Sprintf("Azure answers %d %s", a.Status, a.Code))
}

func codeHas(a state.Response) func(part string) bool {
	return func(part string) bool { return strings.Contains(strings.ToLower(a.Code), strings.ToLower(part)) }
}

// obstacleOf returns the way out for an answer that no change of the request would avoid, or "".
func obstacleOf(a state.Response, kind StepKind) string {
	has, onSetting := codeHas(a), kind == PutAutoscale || kind == DeleteAutoscale
	switch {
	case a.Status == 429:
		return "it is throttling the subscription, so make fewer calls to it"
	case a.Status == 412:
		return "the list is behind, or someone else keeps changing the scale set"
	case a.Status == 408 || a.Status >= 500:
		return "check Azure's service health"
	case has("SubscriptionRegistration") && onSetting:
		return "register the provider Microsoft.Insights in the subscription, or turn autoscaling off and set direct_scaling, which needs no autoscale setting"
	case has("SubscriptionRegistration") || has("NotRegistered"):
		return "register the provider or the feature that the step's error names, such as Microsoft.Compute"
	case a.IsLock():
		return "remove the lock from the resource, its group or its subscription"
	case (has("Authorization") && !has("Linked")) || a.Status == 401:
		return "give the controller's identity the permission for " + string(kind) + " that the step's error names"
	case onSetting && (has("Quota") || has("Limit")):
		return "a subscription has 100 autoscale settings in a region, so delete some, or set direct_scaling"
	}
	return ""
}

// objectionOf returns the way out for an answer that objects to what the request asks for, or "".
func objectionOf(a state.Response, kind StepKind) string {
	switch has := codeHas(a); {
	case has("Policy"):
		return "change the inputs to meet the Azure policy that the step's error names, or get an exemption from it"
	case has("SubnetIsFull"):
		return "free addresses in the subnet, or set subnet_id to a larger one"
	case has("LinkedAuthorization"):
		return "let the controller's identity use the subnet, group, identity or image that the step's error names"
	case has("Allocation") || has("SkuNotAvailable"):
		return "Azure has no room for that size there, so try later, or choose another vm_size or other failure_domains"
	case (has("Quota") || has("OperationNotAllowed")) && (kind == CreateScaleSet || kind == UpdateScaleSet):
		return "most likely the quota is used up, so get more quota or ask for fewer instances; in a roll, set a lower roll_max_surge, or revert the change"
	}
	return ""
}

// failureWarnings covers the work that keeps failing, or has no effect, and that its phase has no warning for.
func (b *builder) failureWarnings(p proposal) (warnings []Notice) {
	for _, w := range p.work {
		a, last := b.State().Attempts.Of(w.names[0]), b.State().Writes[w.names[0]]
		switch {
		case slices.Contains(p.explained, w.names[0]):
		case a.Response != nil && a.Failures >= refusals:
			warnings = append(warnings, notice(WarnRequestsFailing, "%d attempts in a row to %s have failed; %s", a.Failures, w.what, explain(a, w.kind, "")))
		case last.Repeats >= state.MaxWrites && last.Request == state.Digest(w.request):
			warnings = append(warnings, notice(WarnWriteHasNoEffect, "Azure accepted %d requests to %s, and its lists do not show the result; "+
				"see its activity log for a failed operation, or for a policy that undoes them", last.Repeats, w.what))
		}
	}
	return warnings
}

// recordFailure keeps the reason while the scale set lacks instances, since our next write can clear its status.
func recordFailure(set *state.ScaleSet, listed observe.Pool, g *observe.Generation) {
	view := listed.ResultOf(observe.Resource{Kind: observe.ScaleSetView, Name: g.Name})
	// If the view can never be read, the failure is recorded with no code, so that it is not read again.
	switch {
	case g.HasFailed && (view.Status == observe.Found || view.Status == observe.NotFound):
		set.Failure = state.Failure{Code: view.FailureCode, IsRead: true, Etag: g.Etag()}
	case !g.HasFailed && g.Status == model.Idle && set.ShortSince == 0:
		set.Failure = state.Failure{}
	case !g.HasFailed:
		set.Failure = state.Failure{Code: set.Failure.Code}
	}
}

func (s *snapshot) operationWarnings() (warnings []Notice) {
	for _, g := range s.listed.Generations {
		if code := s.known.ScaleSets[g.Name].Failure.Code; code != "" {
			warnings = append(warnings, notice(WarnOperationFailed, "an operation on %s failed with %s after Azure had accepted it; %s",
				g.Name, code, cmp.Or(objectionOf(state.Response{Code: code}, UpdateScaleSet), "see the scale set's activity log")))
		}
	}
	return warnings
}
