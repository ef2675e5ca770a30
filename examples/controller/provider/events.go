package provider

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// report records an event for each step that was done, and for each new warning
// or failure. It must run before setStatus, whose conditions tell what is old.
// The library's steps, notices and errors hold no secret.
func (s *scope) report(ctx context.Context, result driver.Result, failure error) {
	log := ctrl.LoggerFrom(ctx)
	event := func(kind, reason, note string) {
		s.events.Eventf(s.pool, nil, kind, reason, "Reconcile", "%s", clip(note, maxNote))
	}
	for _, step := range result.Plan.Steps[:result.StepsDone] {
		if step.Kind != pool.SaveState {
			log.Info("Step done", "step", step.String())
			event(corev1.EventTypeNormal, string(step.Kind), step.Name+": "+step.Reason)
		}
	}
	for _, w := range result.Plan.Warnings {
		if !strings.Contains(conditions.GetMessage(s.pool, infrav1.WarningCondition), string(w.Code)) {
			event(corev1.EventTypeWarning, string(w.Code), w.Message)
		}
	}
	for _, err := range result.Tolerated {
		log.Info("Going on after a failure", "error", err.Error())
	}
	if failure != nil {
		log.Error(failure, "Reconcile failed")
		if reason := reasonOfFailure(failure); reason != conditions.GetReason(s.pool, infrav1.SettledCondition) {
			event(corev1.EventTypeWarning, reason, failure.Error())
		}
	}
}
