package provider

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// noBounds stands for autoscaling without spec.autoscaling. Bounds of 0 would
// empty the pool. These the library refuses, and it keeps the token flowing.
var noBounds = pool.Autoscaling{Enabled: true, Min: -1, Max: -1}

// inputs maps Cluster API's objects to the library's inputs, with the variables
// apart as JSON. What has not arrived stays zero, and the library then names it.
func (s *scope) inputs() (in pool.Inputs, variables []byte, err error) {
	// A deletion needs only the owner and the exports, and may find the other objects gone.
	mp, cluster := ptr.Deref(s.machinePool, clusterv1.MachinePool{}), ptr.Deref(s.cluster, clusterv1.Cluster{})
	// The owner marks what is the pool's in Azure, so it must never change.
	owner := naming.Owner{Cluster: s.clusterName(), Namespace: s.pool.Namespace, Kind: infrav1.PoolKind, Name: s.pool.Name}
	if in, err = pool.NewInputs(owner, exports.Exports{}); err != nil {
		return in, nil, err
	}
	// Our exports are a document already. Passed on unread, a bad one hides no instance.
	in.ClusterOutputs = s.exports
	in.MachinePoolName, in.FailureDomains, in.NodeLabels = mp.Name, mp.Spec.FailureDomains, getNodeLabels(s.pool.Spec)
	in.BootstrapData = bootstrap.NewPayload(s.bootstrapData.Data["value"])
	in.BootstrapFormat = cmp.Or(bootstrap.Format(s.bootstrapData.Data["format"]), bootstrap.CloudConfig)
	if mp.Spec.Replicas != nil {
		in.Replicas = ptr.To(int(*mp.Spec.Replicas))
	}
	version := mp.Spec.Template.Spec.Version
	if s.bootstrapWait != "" {
		// A new version waits for the new bootstrap data, so that both changes share one roll.
		version = cmp.Or(s.bootstrap.Version, version)
	}
	if version != "" {
		in.KubernetesVersion = &version
	}
	for _, domain := range cluster.Status.FailureDomains {
		in.ClusterFailureDomains = append(in.ClusterFailureDomains, domain.Name)
	}
	if annotations.ReplicasManagedByExternalAutoscaler(&mp) {
		in.Autoscaling = noBounds
		if bounds := s.pool.Spec.Autoscaling; bounds != nil {
			in.Autoscaling.Min, in.Autoscaling.Max = int(bounds.Min), int(bounds.Max)
		}
	}
	variables, err = s.variables(&mp)
	return in, variables, err
}

func getNodeLabels(spec infrav1.ScaleSetMachinePoolSpec) map[string]string {
	labels := make(map[string]string, len(spec.NodeLabels))
	for key, value := range spec.NodeLabels {
		labels[key] = string(value)
	}
	return labels
}

// buildRequest also records in s what the inputs ask for.
func (s *scope) buildRequest(state pool.State) (driver.Request, error) {
	in, variables, err := s.inputs()
	if err != nil {
		return driver.Request{}, err
	}
	// The driver reports the errors of both calls.
	parsed, invalid := in.WithVariablesJSON(variables)
	location, _ := pool.Locate(parsed, state)
	s.scaleSetName, s.image = location.ScaleSetName, parsed.Image()
	if s.model.accepted = s.pool.Status.ModelDigests; invalid == nil {
		s.setModelDigests(parsed)
	}
	if s.isRollBlocked() {
		in.Replicas = nil // The library rejects incomplete inputs, and still publishes the instances.
	}
	return driver.Request{
		Inputs:         in,
		VariablesJSON:  variables,
		State:          state,
		Deleting:       s.deleting(),
		NeverPublished: s.pool.Spec.ProviderID == "",
	}, nil
}

// isRollBlocked reports whether the inputs would start a roll with outdated bootstrap data.
func (s *scope) isRollBlocked() bool {
	return s.bootstrapWait != "" && s.pool.Spec.ProviderID != "" && s.scaleSetName != path.Base(s.pool.Spec.ProviderID)
}

// nameSources adds to the library's error the objects that its inputs came from,
// since the library knows those only by its own names.
func (s *scope) nameSources(err error) error {
	switch isMissing := errors.Is(err, pool.ErrMissing); {
	case isMissing && s.exportsError != nil:
		return s.exportsError
	case isMissing && s.isRollBlocked() && !errors.Is(err, pool.ErrInvalid):
		return fmt.Errorf("%w: the roll has not started: %s", pool.ErrMissing, s.bootstrapWait)
	}
	var hints []string
	for _, fault := range pool.Faults(err) {
		if hint := s.getSourceHint(fault); hint != "" {
			hints = append(hints, hint)
		}
	}
	if len(hints) == 0 {
		return err
	}
	slices.Sort(hints)
	return fmt.Errorf("%s: %w", strings.Join(slices.Compact(hints), "; "), err)
}

func (s *scope) getSourceHint(fault pool.Fault) string {
	switch input, _, _ := strings.Cut(fault.Field, "."); {
	case input == string(exports.External) && errors.Is(fault, pool.ErrMissing):
		return "the Secret " + s.pool.Spec.ExportsSecretName + ` is missing, or has no exports in its key "value"`
	case input == string(exports.Cluster) && s.pool.Spec.ExportsSecretName == "":
		return "the exports are derived from the AzureCluster and the pool's spec.azureCluster"
	case input == string(exports.Cluster):
		return "see the exports in the Secret " + s.pool.Spec.ExportsSecretName
	case input == "bootstrap_data" && s.machinePool != nil:
		if name := s.machinePool.Spec.Template.Spec.Bootstrap.DataSecretName; name != nil {
			return "see the bootstrap data in the Secret " + *name
		}
	case input == "min_ready_seconds":
		return "the MachinePool's minReadySeconds, if set, takes the place of min_ready_seconds"
	case input == "autoscaling" && s.pool.Spec.Autoscaling == nil:
		return "the MachinePool's replicas are managed by a scaler, so spec.autoscaling needs min and max"
	}
	return ""
}
