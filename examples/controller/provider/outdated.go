package provider

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// Azure does not return all that an instance was created with, such as its labels. So each machine records
// the digests of the model that Azure had when the instance appeared.

// modelDigests are the results of [pool.Inputs.ModelDigests] for two models.
type modelDigests struct {
	// accepted is Azure's at the start of the reconcile, so it is the model of an instance with no machine yet.
	accepted map[string]string
	// desired is the spec's. It is nil while the variables are invalid.
	desired map[string]string
}

func (s *scope) setModelDigests(in pool.Inputs) {
	s.model.desired = map[string]string{}
	for input, digest := range in.ModelDigests() {
		s.model.desired[string(input)] = digest
	}
	if s.model.accepted == nil {
		s.model.accepted = s.model.desired
	}
}

// setAcceptedModel updates status.modelDigests unless a write of the model is pending.
func (s *scope) setAcceptedModel(result driver.Result, failure error) {
	isPending := slices.ContainsFunc(result.Plan.Steps[result.StepsDone:], func(step pool.Step) bool {
		return step.Kind == pool.CreateScaleSet || step.Kind == pool.UpdateScaleSet
	})
	hasPlan := result.Plan.Steps != nil
	if failure == nil && hasPlan && !isPending && result.Plan.Waiting.Code != pool.WaitRetry && s.model.desired != nil {
		s.pool.Status.ModelDigests = maps.Clone(s.model.desired)
	}
}

// annotateModel records the accepted model on a machine that has no record.
func (s *scope) annotateModel(m *infrav1.ScaleSetMachine) {
	if s.model.accepted != nil && !metav1.HasAnnotation(m.ObjectMeta, infrav1.ModelAnnotation) {
		text, _ := json.Marshal(s.model.accepted) // A map of strings always has a JSON form.
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.ModelAnnotation, string(text))
	}
}

// listOutdated names what differs between an instance and the spec. It is empty for an up-to-date instance.
func (s *scope) listOutdated(instance pool.Instance) (names []string) {
	if !instance.UpToDate {
		if instance.ScaleSet != s.scaleSetName {
			return []string{"scale set"}
		}
		names = append(names, "image or vm_size")
	}
	actual, desired := s.model.accepted, s.model.desired
	if desired == nil {
		desired = s.model.accepted
	}
	if m := s.members[s.memberName(instance.ProviderID)].ours; m != nil {
		var recorded map[string]string
		if json.Unmarshal([]byte(m.Annotations[infrav1.ModelAnnotation]), &recorded) == nil {
			actual = recorded
		}
	}
	for _, input := range slices.Sorted(maps.Keys(desired)) {
		if actual[input] != "" && actual[input] != desired[input] {
			names = append(names, input)
		}
	}
	return names
}

func (s *scope) countUpToDate(outputs pool.Outputs) (upToDateCount int) {
	for _, instance := range outputs.Instances {
		if len(s.listOutdated(instance)) == 0 {
			upToDateCount++
		}
	}
	return upToDateCount
}
