package capz

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// WorkloadIdentity is the only type of AzureClusterIdentity that the provider signs in with.
const WorkloadIdentity = "WorkloadIdentity"

// Identity has the fields of an AzureClusterIdentity that a pool uses.
type Identity struct {
	Spec struct {
		Type              string `json:"type"`
		TenantID          string `json:"tenantID"`
		ClientID          string `json:"clientID"`
		AllowedNamespaces *struct {
			List     []string              `json:"list"`
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"allowedNamespaces"`
	} `json:"spec"`
}

// ParseIdentity reads an AzureClusterIdentity.
func ParseIdentity(object *unstructured.Unstructured) (*Identity, error) {
	return parseObject[Identity](object)
}

// AllowsNamespace applies spec.allowedNamespaces. If it is absent no namespace is allowed, and if it is {} all are.
// Otherwise the namespace must be in its list or match its selector, which matches nothing while it is empty.
func (i *Identity) AllowsNamespace(namespace *corev1.Namespace) (bool, error) {
	allowed := i.Spec.AllowedNamespaces
	switch {
	case allowed == nil:
		return false, nil
	case allowed.List == nil && allowed.Selector == nil, slices.Contains(allowed.List, namespace.Name):
		return true, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	if err != nil {
		return false, fmt.Errorf("spec.allowedNamespaces.selector: %w", err)
	}
	return !selector.Empty() && selector.Matches(labels.Set(namespace.Labels)), nil
}
