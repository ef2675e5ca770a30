package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// SetupWebhook adds the validating webhook of config/webhook.yaml to a manager.
// The controller does not depend on it, and refuses the same variables later.
func SetupWebhook(mgr ctrl.Manager) error {
	live, err := liveClient(mgr)
	if err != nil {
		return err
	}
	return errors.Join(
		ctrl.NewWebhookManagedBy(mgr, &infrav1.ScaleSetMachinePool{}).WithValidator(validator{live}).Complete(),
		ctrl.NewWebhookManagedBy(mgr, &template{}).WithValidator(templateValidator{}).Complete(),
	)
}

type validator struct{ client client.Client }

// ValidateCreate refuses invalid variables.
func (v validator) ValidateCreate(ctx context.Context, p *infrav1.ScaleSetMachinePool) (admission.Warnings, error) {
	// A pool with a State comes from a move or a backup, which must not stop half done.
	if metav1.HasAnnotation(p.ObjectMeta, infrav1.StateAnnotation) {
		return nil, nil
	}
	in, err := v.inputs(ctx, p)
	if err != nil {
		return nil, err
	}
	return validateSpec(p.Spec, in.Variables)
}

// ValidateUpdate also warns of a roll, and refuses an edit that the pool cannot follow.
func (v validator) ValidateUpdate(ctx context.Context, old, p *infrav1.ScaleSetMachinePool) (admission.Warnings, error) {
	// A pool that is invalid already must still take an owner or lose a finalizer.
	if equality.Semantic.DeepEqual(old.Spec, p.Spec) {
		return nil, nil
	}
	after, err := v.inputs(ctx, p)
	if err != nil {
		return nil, err
	}
	warnings, err := validateSpec(p.Spec, after.Variables)
	if err != nil || old.Spec.ProviderID == "" {
		return warnings, err
	}
	before, err := v.inputs(ctx, old)
	if err != nil {
		return append(warnings, "the stored spec cannot be read, so it is not known whether this change replaces the nodes"), nil //nolint:nilerr // The edit may be what mends it.
	}

	var rolling []string
	for _, change := range pool.Changes(before, after) {
		switch change.Effect {
		case lifecycle.Replace:
			rolling = append(rolling, string(change.Input))
		case lifecycle.Refuse:
			err = errors.Join(err, fmt.Errorf("%s: %s", change.Input, change.Reason))
		default:
		}
	}
	if len(rolling) > 0 {
		warnings = append(warnings, "the change of "+strings.Join(rolling, ", ")+" starts a roll, which replaces every node")
	}
	return warnings, err
}

// ValidateDelete allows every deletion.
func (validator) ValidateDelete(context.Context, *infrav1.ScaleSetMachinePool) (admission.Warnings, error) {
	return nil, nil
}

// inputs returns what a reconcile would give the library, from the objects that exist by now.
func (v validator) inputs(ctx context.Context, p *infrav1.ScaleSetMachinePool) (pool.Inputs, error) {
	s := &scope{client: v.client, pool: p, readOnly: true}
	if err := errors.Join(client.IgnoreNotFound(s.readOwners(ctx)), s.readSources(ctx)); err != nil {
		return pool.Inputs{}, err
	}
	in, variables, err := s.inputs()
	if err != nil {
		return in, err
	}
	in.Variables, err = pool.ParseVariables(variables)
	return in, err
}

// validateSpec leaves spec.autoscaling to the CRD's schema.
func validateSpec(spec infrav1.ScaleSetMachinePoolSpec, variables pool.Variables) (admission.Warnings, error) {
	notices, err := variables.Validate()
	var warnings admission.Warnings
	for _, notice := range notices {
		warnings = append(warnings, notice.String())
	}
	return warnings, errors.Join(err, validateNodeLabels(spec))
}

func validateNodeLabels(spec infrav1.ScaleSetMachinePoolSpec) error {
	if err := bootstrap.CheckLabels(getNodeLabels(spec)); err != nil {
		return fmt.Errorf("nodeLabels: %w", err)
	}
	return nil
}
