package provider

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

type (
	template          = infrav1.ScaleSetMachinePoolTemplate
	templateValidator struct{}
)

// ValidateCreate rejects invalid labels and variables. It accepts a template with no image,
// since a ClusterClass's patches may add one.
func (templateValidator) ValidateCreate(_ context.Context, t *template) (admission.Warnings, error) {
	spec := t.Spec.Template.Spec
	variables, err := pool.ParseVariables(spec.Variables.Raw)
	if err != nil {
		return nil, errors.Join(err, validateNodeLabels(spec))
	}
	if variables.ImageID == "" && variables.MarketplaceImage == nil {
		variables.ImageID = "/communityGalleries/placeholder/images/placeholder/versions/1.0.0"
	}
	// The MachinePool's annotations may select the external autoscaler, which these tags require.
	if variables.ClusterAutoscalerTags && variables.Autoscaler == "" {
		variables.Autoscaler = pool.AutoscalerExternal
	}
	return validateSpec(spec, variables)
}

// ValidateUpdate accepts any edit of the metadata, also of a template that is invalid.
func (v templateValidator) ValidateUpdate(ctx context.Context, old, t *template) (admission.Warnings, error) {
	if equality.Semantic.DeepEqual(old.Spec, t.Spec) {
		return nil, nil
	}
	return v.ValidateCreate(ctx, t)
}

// ValidateDelete allows every deletion.
func (templateValidator) ValidateDelete(context.Context, *template) (admission.Warnings, error) {
	return nil, nil
}
