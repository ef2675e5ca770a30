package scenarios

import (
	"errors"
	"slices"
	"testing"
	"time"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// In these scenarios Cluster API's kubeadm bootstrap reconciler makes the bootstrap data.

func TestTheSampleAsItIs(t *testing.T) {
	w := newWorld(t)
	w.deleteSecret("demo-exports")
	w.deleteSecret("demo-join")
	w.must(w.sim.CreateCA(w.ctx))
	w.must(kube.CreateFromFile(w.ctx, "config/sample.yaml", w.name))
	w.machinePool.Name, w.pool.Name, w.kubeadm.Name = "workers", "workers", "workers"
	w.settle(3, w.bootedWith("kubeadm join"), w.bootedWith("cloud-provider"))
	w.must(w.has(infrav1.WarningCondition, "NoWarnings"))

	before := w.ids()
	w.rotateToken()
	token := w.rotateToken()
	w.scale(4)
	w.settle(4, func(i azuretest.Instance) error {
		return equal(i.NodeName+" has the newest token", w.cloud.BootedWith(i.ProviderID, token), !slices.Contains(before, i.ProviderID))
	})
	w.must(w.keeps(before...))
}

func TestANewBootstrapConfigRolls(t *testing.T) {
	w := newWorld(t)
	w.useKubeadm()
	w.createPool()
	w.rollAllAtOnce()
	w.settle(3)
	old := w.ids()

	// An earlier release of the provider left no annotation.
	w.stop()
	w.unannotate(w.pool, infrav1.FirstBootstrapConfigAnnotation)
	w.start()
	w.await("the new controller to see the pool", func() bool {
		w.must(w.read(w.pool))
		return w.pool.Annotations[infrav1.FirstBootstrapConfigAnnotation] != ""
	})
	w.pass(10 * time.Minute)
	w.must(same("instances after an upgrade of the provider", w.ids(), old))

	// Until the new config has made its Secret, the MachinePool names the old one.
	const command = "echo second"
	second := &bootstrapv1.KubeadmConfig{ObjectMeta: w.meta("second"), Spec: bootstrapv1.KubeadmConfigSpec{PreKubeadmCommands: []string{command}}}
	second.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	w.must(kube.Create(w.ctx, second))
	w.edit(w.machinePool, func() {
		w.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef.Name = second.Name
		w.machinePool.Spec.Template.Spec.Version = "v1.32.0"
	})
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason, "KubeadmConfig/second")
	w.pass(10 * time.Minute)
	w.must(same("instances before the new data exists", w.ids(), old))

	w.unannotate(second, clusterv1.PausedAnnotation)
	w.until(func() error {
		return errors.Join(equal("scale sets", len(w.cloud.ScaleSets()), 2), equal("up to date", w.pool.Status.UpToDateReplicas < w.pool.Status.Replicas, true))
	})
	w.settle(3, w.bootedWith(command), hasImage("1.32.0"))
	w.must(equal("scale sets that ever existed", len(w.scaleSets), 2))

	rolled := w.ids()
	w.kubeadm = second
	w.rotateToken()
	w.settle(3)
	w.must(same("instances after a new token", w.ids(), rolled))
}

// A ClusterClass patches the KubeadmConfig in place.
func TestAnEditedKubeadmConfigRollsOnce(t *testing.T) {
	w := newWorld(t)
	w.useKubeadm()
	w.createPool()
	w.rollAllAtOnce()
	w.settle(3)
	old := w.ids()

	// The pause delays the new bootstrap data. Other changes that start a roll must wait for it too.
	const command = "echo edited"
	w.annotate(w.kubeadm, clusterv1.PausedAnnotation, "")
	w.edit(w.kubeadm, func() { w.kubeadm.Spec.PreKubeadmCommands = []string{command} })
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason, "regenerate")
	w.setVersion("v1.32.0")
	w.setVariable("roll_token", "a")
	w.untilHas(infrav1.SettledCondition, infrav1.MissingInputReason, "the roll has not started")
	w.pass(10 * time.Minute)
	w.must(same("instances before the new data exists", w.ids(), old))

	w.unannotate(w.kubeadm, clusterv1.PausedAnnotation)
	w.settle(3, w.bootedWith(command), hasImage("1.32.0"))
	w.rotateToken()
	w.rotateToken()
	w.settle(3)
	w.must(equal("scale sets that ever existed", len(w.scaleSets), 2))
	w.must(equal("Nodes that ever joined", len(w.sim.Joined), 6))
}

// Cluster API rotates no token while an instance has no Node, so the revert depends on the controller's request.
func TestARevertedKubeadmConfigKeepsTheOldNodes(t *testing.T) {
	w := newWorld(t)
	w.useKubeadm()
	w.createPool()
	w.settle(3)
	old := w.ids()
	w.cloud.BreakImage("")
	w.edit(w.kubeadm, func() { w.kubeadm.Spec.PreKubeadmCommands = []string{"exit 1"} })
	w.until(func() error { return equal("Machines", len(w.machines()), 4) })
	w.edit(w.kubeadm, func() { w.kubeadm.Spec.PreKubeadmCommands = nil })
	w.settle(3)
	w.must(errors.Join(same("instances", w.ids(), old), equal("scale sets that ever existed", len(w.scaleSets), 2)))
}

func (w *world) bootedWith(text string) func(azuretest.Instance) error {
	return func(i azuretest.Instance) error {
		return equal(i.NodeName+" booted with "+text, w.cloud.BootedWith(i.ProviderID, text), true)
	}
}
