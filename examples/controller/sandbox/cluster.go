package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

const (
	// ClusterName is the name of every Cluster.
	ClusterName = "demo"
	// StepDuration is the simulated time of one [Cluster.Step].
	StepDuration = 30 * time.Second
)

// Cluster is a Cluster in its own namespace, with its own simulated Azure. The API server that
// holds it is also its workload cluster. Its methods are not safe for concurrent use.
type Cluster struct {
	Namespace string
	Cloud     *azuretest.Cloud
	// Joined has the provider IDs of the instances that have registered a Node.
	Joined map[string]bool
	// NoCloudProvider leaves new Nodes uninitialized, and SlowPods leaves evicted pods terminating.
	NoCloudProvider, SlowPods bool

	api         *Management
	controllers []*Controller
	faults      map[string]activeFault
}

// CreateCluster does the work of the infrastructure and control plane providers.
func CreateCluster(ctx context.Context, api *Management, namespace string) (*Cluster, error) {
	c := &Cluster{
		Namespace: namespace,
		Cloud:     azuretest.New(),
		Joined:    map[string]bool{},
		api:       api,
		faults:    map[string]activeFault{},
	}
	cluster := &clusterv1.Cluster{ObjectMeta: c.newMeta(ClusterName), Spec: clusterv1.ClusterSpec{
		// This only goes into the bootstrap data.
		ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "127.0.0.1", Port: 6443},
	}}
	kubeconfig := &corev1.Secret{
		ObjectMeta: c.newMeta(secret.Name(ClusterName, secret.Kubeconfig)),
		Data:       map[string][]byte{secret.KubeconfigDataName: api.Kubeconfig},
	}
	kubeconfig.Labels = map[string]string{clusterv1.ClusterNameLabel: ClusterName}
	err := client.IgnoreAlreadyExists(
		api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}),
	)
	if err := errors.Join(err, api.Create(ctx, kubeconfig), api.Create(ctx, cluster)); err != nil {
		return nil, err
	}
	return c, errors.Join(c.SetStatus(ctx, api), c.createControlPlane(ctx, cluster))
}

// createControlPlane creates a paused Machine. Cluster API drains no Node of a cluster that has no such Machine.
func (c *Cluster) createControlPlane(ctx context.Context, cluster *clusterv1.Cluster) error {
	machine := &clusterv1.Machine{ObjectMeta: c.newMeta("control-plane"), Spec: clusterv1.MachineSpec{
		ClusterName: ClusterName,
		Bootstrap:   clusterv1.Bootstrap{DataSecretName: new("none")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: "example.com",
			Kind:     "None",
			Name:     "none",
		},
	}}
	machine.Labels = map[string]string{clusterv1.ClusterNameLabel: ClusterName, clusterv1.MachineControlPlaneLabel: ""}
	machine.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	if err := errors.Join(
		controllerutil.SetOwnerReference(cluster, machine, Scheme),
		c.api.Create(ctx, machine),
	); err != nil {
		return err
	}
	// A move starts only if every Machine has a Node.
	before := machine.DeepCopy()
	machine.Status.NodeRef.Name = "control-plane"
	return c.api.Status().Patch(ctx, machine, client.MergeFrom(before))
}

// SetStatus marks the Cluster as provisioned, with three zones. After a move, call it for the target.
func (c *Cluster) SetStatus(ctx context.Context, api *Management) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		cluster, err := c.readCluster(ctx, api)
		if err != nil {
			return err
		}
		cluster.Status.Initialization.InfrastructureProvisioned = new(true)
		cluster.Status.FailureDomains = []clusterv1.FailureDomain{{Name: "1"}, {Name: "2"}, {Name: "3"}}
		for _, kind := range []string{
			clusterv1.ClusterControlPlaneInitializedCondition, clusterv1.ClusterInfrastructureReadyCondition,
		} {
			conditions.Set(cluster, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Simulated"})
		}
		return api.Status().Update(ctx, cluster)
	})
}

// CreateCA creates the certificate that the kubeadm bootstrap reconciler needs.
func (c *Cluster) CreateCA(ctx context.Context) error {
	cluster, err := c.readCluster(ctx, c.api)
	ca := secret.NewCertificatesForWorker("")
	if err := errors.Join(err, ca.Generate()); err != nil {
		return err
	}
	owner := metav1.NewControllerRef(cluster, clusterv1.GroupVersion.WithKind("Cluster"))
	return c.api.Create(ctx, ca[0].AsSecret(client.ObjectKeyFromObject(cluster), *owner))
}

// Step advances simulated time by [StepDuration]. It waits for the controllers before
// and after, so a slow machine stretches real time and never skips simulated time.
func (c *Cluster) Step(ctx context.Context) error {
	if err := c.waitUntilIdle(ctx); err != nil {
		return err
	}
	errFaults := c.applyFaults(ctx)
	c.Cloud.Advance(StepDuration)
	errNodes := errors.Join(c.RunKubelets(ctx), c.updateDisruptionBudgets(ctx))
	return errors.Join(errFaults, errNodes, c.RunDueReconciles(ctx))
}

// GetStepInterval returns the real time to sleep between two steps: interval, or 3 seconds during a drain.
// Cluster API checks a drain every 20 real seconds, which would otherwise be most of a simulated hour.
func (c *Cluster) GetStepInterval(ctx context.Context, api *Management, interval time.Duration) time.Duration {
	var machines clusterv1.MachineList
	isDraining := func(m clusterv1.Machine) bool {
		return conditions.GetReason(
			&m,
			clusterv1.MachineDeletingCondition,
		) == clusterv1.MachineDeletingDrainingNodeReason
	}
	if api.List(ctx, &machines, client.InNamespace(c.Namespace)) == nil &&
		slices.ContainsFunc(machines.Items, isDraining) {
		return max(interval, 3*time.Second)
	}
	return interval
}

func (c *Cluster) readCluster(ctx context.Context, api *Management) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	return cluster, api.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: ClusterName}, cluster)
}

func (c *Cluster) newMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.Namespace, Name: name}
}
