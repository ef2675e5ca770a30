package scenarios

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

// secretMark is in every token and in the exports, and must show nowhere else.
const secretMark = "s3cr3t"

var worlds atomic.Int32

var waitTimeout = flag.Duration("wait-timeout", sandbox.Timeout, "the real time after which one wait fails")

// world is one scenario's own namespace, Cluster, pool, Azure and controller.
type world struct {
	t              testing.TB
	ctx            context.Context
	name           string              // of the namespace and of the pool
	home, workload *sandbox.Management // home changes in a move
	sim            *sandbox.Cluster
	cloud          *azuretest.Cloud
	lists          shortLists
	writes         azureWrites
	log            syncBuffer

	// The objects are as last read. Those of the pool start as the sample manifest.
	cluster     *clusterv1.Cluster
	machinePool *clusterv1.MachinePool
	pool        *infrav1.ScaleSetMachinePool
	kubeadm     *bootstrapv1.KubeadmConfig

	// controller and stop are those of the controller that started last. A move has two running.
	controller *sandbox.Controller
	stop       func()
	requests   requestLog // to the management cluster
	identities sync.Map   // the keys are the provider.Identity values that have signed in

	published map[string]bool // provider IDs that have been in the pool's list
	scaleSets map[string]bool // the names of those that have had an instance
	undrained bool            // instances may go without a drain
}

// newWorld prepares a Cluster and starts the controller. The pool is not created yet.
func newWorld(t *testing.T) *world {
	t.Parallel()
	return newWorldOn(t, kube)
}

func newWorldOn(t testing.TB, home *sandbox.Management) *world {
	w := &world{
		t: t, ctx: context.Background(), home: home, workload: home, name: fmt.Sprintf("pool-%02d", worlds.Add(1)),
		published: map[string]bool{}, scaleSets: map[string]bool{},
	}
	sample, err := sandbox.ReadManifest("config/sample.yaml")
	w.must(err)
	w.machinePool, w.pool, w.kubeadm = sample[0].(*clusterv1.MachinePool), sample[1].(*infrav1.ScaleSetMachinePool), sample[2].(*bootstrapv1.KubeadmConfig)
	w.machinePool.ObjectMeta, w.pool.ObjectMeta, w.kubeadm.ObjectMeta = w.meta(w.name), w.meta(w.name), w.meta(w.name)
	// Most scenarios write the bootstrap data themselves, so that they choose the token.
	w.machinePool.Spec.Template.Spec.Bootstrap = clusterv1.Bootstrap{DataSecretName: ptr.To("demo-join")}
	w.machinePool.Spec.Template.Spec.InfrastructureRef.Name = w.name

	w.sim, err = sandbox.CreateCluster(w.ctx, home, w.name)
	w.must(err)
	w.cloud, w.cluster = w.sim.Cloud, &clusterv1.Cluster{ObjectMeta: w.meta(sandbox.ClusterName)}
	w.putSecret("demo-exports", w.exports())
	w.putToken(secretMark + "-first")
	w.start()
	t.Cleanup(func() {
		w.stop()
		w.checkNoSecretShows()
		if t.Failed() {
			status, _ := json.MarshalIndent(w.pool.Status, "", "  ")
			t.Logf("status: %s\nAzure: %+v\nthe controller's log:\n%s", status, w.cloud.Instances(), w.log.String())
		}
		if w.home == kube {
			w.edit(w.cluster, func() {
				w.cluster.Spec.Paused, w.cluster.Labels = ptr.To(true), map[string]string{sandbox.FinishedLabel: "yes"}
			})
		}
	})
	return w
}

// newPool is a world with the sample's pool of three, settled.
func newPool(t *testing.T) *world {
	w := newWorld(t)
	w.createPool()
	w.settle(3)
	return w
}

func (w *world) createPool() {
	w.must(w.home.Create(w.ctx, w.pool))
	w.must(w.home.Create(w.ctx, w.machinePool))
}

// tick lets 30 simulated seconds pass. It first lets the controller finish, so
// a slow machine stretches real time, and never skips simulated time.
func (w *world) tick() {
	w.t.Helper()
	w.must(w.sim.Step(w.ctx))
	w.observe()
}

// pass lets simulated time pass.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	for end := w.cloud.Now().Add(d); w.cloud.Now().Before(end); {
		w.tick()
	}
}

// until lets simulated time pass until check finds nothing wrong.
func (w *world) until(check func() error) {
	w.t.Helper()
	const interval = 200 * time.Millisecond
	for deadline := time.Now().Add(*waitTimeout); ; time.Sleep(w.sim.GetStepInterval(w.ctx, w.home, interval)) {
		w.tick()
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			w.t.Fatalf("gave up: %v", err)
		}
	}
}

// await waits while simulated time stands still.
func (w *world) await(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(*waitTimeout); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// edit changes an object as a user would.
func (w *world) edit(o client.Object, change func()) {
	w.t.Helper()
	w.must(retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond}, func() error {
		if err := w.read(o); err != nil {
			return err
		}
		change()
		return w.home.Update(w.ctx, o)
	}))
}

// read replaces o with what the API server has. Get alone would keep map keys that are gone.
func (w *world) read(o client.Object) error {
	fresh := reflect.New(reflect.TypeOf(o).Elem())
	if err := w.home.Get(w.ctx, client.ObjectKeyFromObject(o), fresh.Interface().(client.Object)); err != nil {
		return err
	}
	reflect.ValueOf(o).Elem().Set(fresh.Elem())
	return nil
}

func (w *world) scale(replicas int32) {
	w.edit(w.machinePool, func() { w.machinePool.Spec.Replicas = &replicas })
}

func (w *world) setVersion(version string) {
	w.edit(w.machinePool, func() { w.machinePool.Spec.Template.Spec.Version = version })
}

// setVariable sets one of the pool's variables, or with nil removes it.
func (w *world) setVariable(name string, value any) {
	w.edit(w.pool, func() {
		var variables map[string]any
		w.must(json.Unmarshal(w.pool.Spec.Variables.Raw, &variables))
		if variables[name] = value; value == nil {
			delete(variables, name)
		}
		w.pool.Spec.Variables.Raw = w.json(variables)
	})
}

// rollAllAtOnce lifts the sample's limits, so that a roll of three is one batch.
func (w *world) rollAllAtOnce() {
	w.setVariable("roll_max_surge", 3)
	w.setVariable("max_concurrent_drains", "100%")
}

func (w *world) annotate(o client.Object, key, value string) {
	w.edit(o, func() { annotations.AddAnnotations(o, map[string]string{key: value}) })
}

func (w *world) unannotate(o client.Object, key string) {
	w.edit(o, func() { delete(o.GetAnnotations(), key) })
}

func (w *world) exports() []byte {
	var exports map[string]any
	w.must(json.Unmarshal(azuretest.Inputs(w.name).ClusterOutputs, &exports))
	exports["cloud_provider_config"] = map[string]string{"aadClientSecret": secretMark}
	return w.json(exports)
}

func (w *world) putToken(token string) {
	w.putSecret("demo-join", []byte("#cloud-config\nruncmd:\n  - kubeadm join --token "+token+"\n"))
}

func (w *world) putSecret(name string, value []byte) {
	secret := &corev1.Secret{ObjectMeta: w.meta(name), Data: map[string][]byte{"value": value}}
	secret.Labels = map[string]string{clusterv1.ClusterNameLabel: "demo"}
	err := w.home.Update(w.ctx, secret)
	if apierrors.IsNotFound(err) {
		err = w.home.Create(w.ctx, secret)
	}
	w.must(err)
}

func (w *world) deleteSecret(name string) {
	w.must(kube.Delete(w.ctx, &corev1.Secret{ObjectMeta: w.meta(name)}))
}

func (w *world) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.name, Name: name}
}

func (w *world) json(v any) []byte {
	text, err := json.Marshal(v)
	w.must(err)
	return text
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
