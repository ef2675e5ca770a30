package sandbox

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// updateDisruptionBudgets does the work of the disruption controller. A budget expects the pods that exist.
func (c *Cluster) updateDisruptionBudgets(ctx context.Context) error {
	var budgets policyv1.PodDisruptionBudgetList
	errs := []error{c.api.List(ctx, &budgets, client.InNamespace(c.Namespace))}
	for _, budget := range budgets.Items {
		// After a conflict with an eviction, the next step updates it.
		if err := c.updateDisruptionBudget(ctx, &budget); !apierrors.IsConflict(err) {
			errs = append(errs, client.IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

func (c *Cluster) updateDisruptionBudget(ctx context.Context, budget *policyv1.PodDisruptionBudget) error {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return err
	}
	var pods corev1.PodList
	err = c.api.List(ctx, &pods, client.InNamespace(c.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return err
	}
	expectedCount, desiredCount := len(pods.Items), 0
	healthyCount := len(
		slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !pod.DeletionTimestamp.IsZero() }),
	)
	// The API server has validated both values.
	if budget.Spec.MinAvailable != nil {
		desiredCount, _ = intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, expectedCount, true)
	} else if budget.Spec.MaxUnavailable != nil {
		unavailableCount, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MaxUnavailable, expectedCount, true)
		desiredCount = max(0, expectedCount-unavailableCount)
	}
	//nolint:gosec // The counts are small.
	status := policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation, ExpectedPods: int32(expectedCount), CurrentHealthy: int32(healthyCount),
		DesiredHealthy: int32(desiredCount), DisruptionsAllowed: int32(max(0, healthyCount-desiredCount)),
	}
	if equality.Semantic.DeepEqual(status, budget.Status) {
		return nil
	}
	budget.Status = status
	return c.api.Status().Update(ctx, budget)
}
