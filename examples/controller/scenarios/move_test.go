package scenarios

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/cluster"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/cluster-api/util/kubeconfig"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

func TestAMoveInMidRoll(t *testing.T) {
	// The target is stopped last, after the world's own cleanup has read from it.
	var target *sandbox.Management
	t.Cleanup(func() {
		if target != nil {
			if err := target.Stop(); err != nil {
				t.Error(err)
			}
		}
	})
	w := newWorld(t)
	target, err := sandbox.StartManagement()
	w.must(err)
	w.useKubeadm()
	w.createPool()
	w.settle(3)

	// Hooks hold the roll with one old instance replaced, one leaving, and one untouched.
	old := w.ids()
	for _, id := range old {
		w.annotate(w.machineOf(id), preDrainHook, "test")
	}
	held := func() *clusterv1.Machine {
		w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, preDrainHook)
		machines := w.machines()
		return &machines[slices.IndexFunc(machines, func(m clusterv1.Machine) bool {
			return !m.DeletionTimestamp.IsZero() && metav1.HasAnnotation(m.ObjectMeta, preDrainHook)
		})]
	}
	w.setVersion("v1.32.0")
	w.unannotate(held(), preDrainHook)
	w.until(func() error {
		return errors.Join(
			equal("up to date", w.pool.Status.UpToDateReplicas, 2), equal("Machines", len(w.machines()), 4),
			equal("every Machine has a Node", slices.ContainsFunc(w.machines(), func(m clusterv1.Machine) bool { return !m.Status.NodeRef.IsDefined() }), false),
		)
	})
	leaving, before := held().Spec.ProviderID, w.ids()
	w.must(equal("the pool blocks a move", metav1.HasAnnotation(w.pool.ObjectMeta, clusterctlv1.BlockMoveAnnotation), true))

	w.moveTo(target)
	w.pass(10 * time.Minute)
	w.must(errors.Join(
		same("instances", w.ids(), before),
		equal("the source has lost the pool", apierrors.IsNotFound(kube.Get(w.ctx, client.ObjectKeyFromObject(w.pool), &infrav1.ScaleSetMachinePool{})), true),
		w.read(&corev1.Secret{ObjectMeta: w.meta("demo-exports")}),
	))
	w.must(equal("the instance that leaves", held().Spec.ProviderID, leaving))

	// The target's kubeadm reconciler has taken over the token.
	w.must(w.read(w.kubeadm))
	id := w.kubeadm.Spec.JoinConfiguration.Discovery.BootstrapToken.Token[:6]
	w.must(kube.Delete(w.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + id}}))
	var token string
	w.until(func() error {
		w.annotate(w.kubeadm, "example.com/wake", time.Now().String())
		token = w.kubeadm.Spec.JoinConfiguration.Discovery.BootstrapToken.Token
		return errors.Join(equal("the token is new", token[:6] != id, true), w.hasToken(token))
	})

	for _, m := range w.machines() {
		w.unannotate(&m, preDrainHook)
	}
	w.settle(3, hasImage("1.32.0"))
	for _, id := range w.ids() {
		w.must(equal(id+" was there before the move, or has the new token", slices.Contains(before, id), !w.cloud.BootedWith(id, token)))
	}
	w.must(equal("instances that ever joined", len(w.sim.Joined), 6))
	w.must(equal("scale sets", len(w.cloud.ScaleSets()), 1))
	w.rotateToken()
}

// The mover has paused the Cluster by then. This holds even if someone undoes that.
func TestAPoolThatWasMovedAwayKeepsItsScaleSet(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	w.edit(w.pool, func() { w.pool.Annotations = map[string]string{clusterctlv1.DeleteForMoveAnnotation: ""} })
	w.must(kube.Delete(w.ctx, w.pool))
	events := w.controller.EventCount()
	w.annotate(w.pool, "example.com/wake", "")
	w.await("the controller to see the deletion", func() bool { return w.controller.EventCount() > events })
	w.pass(10 * time.Minute)
	w.must(same("instances", w.ids(), before))
}

// moveTo runs the mover of clusterctl, with a controller running on each side.
func (w *world) moveTo(target *sandbox.Management) {
	from, to := w.clusterctl(kube), w.clusterctl(target)
	w.t.Cleanup(w.stop)
	w.home = target
	w.start()
	w.home = kube

	moved := make(chan error, 1)
	go func() { moved <- from.ObjectMover().Move(w.ctx, w.name, to, false) }()
	// The source's controller must get its turn to answer the pause.
	w.until(func() error {
		return equal("the pool blocks the move", metav1.HasAnnotation(w.pool.ObjectMeta, clusterctlv1.BlockMoveAnnotation), false)
	})
	w.until(func() error { return equal("the mover has ended", len(moved), 1) })
	w.must(<-moved)
	w.home = target
	// Cluster API finds no Node until the Cluster has its status back, and our controller gets ahead of it.
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "to find its Node")
	w.must(w.sim.SetStatus(w.ctx, target))
}

func (w *world) clusterctl(m *sandbox.Management) cluster.Client {
	file := filepath.Join(w.t.TempDir(), "kubeconfig")
	w.must(os.WriteFile(file, kubeconfig.FromEnvTestConfig(m.Config, w.cluster), 0o600))
	c := cluster.New(cluster.Kubeconfig{Path: file}, clusterctlConfig(w.t, nil))
	w.must(c.ProviderInventory().EnsureCustomResourceDefinitions(w.ctx))
	return c
}

// clusterctlConfig reads no file and no environment variable.
func clusterctlConfig(t testing.TB, variables map[string]string) config.Client {
	reader := config.NewMemoryReader()
	for name, value := range variables {
		reader.Set(name, value)
	}
	err := reader.Init(t.Context(), "")
	c, errNew := config.New(t.Context(), "", config.InjectReader(reader))
	if err := errors.Join(err, errNew); err != nil {
		t.Fatal(err)
	}
	return c
}
