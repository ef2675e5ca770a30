package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinepool"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// FinishedLabel on a Cluster stops Cluster API's watch of the Nodes for it.
const FinishedLabel = "example.com/finished"

// startClusterAPI wires the reconcilers as Cluster API's own commands do.
func startClusterAPI(ctx context.Context, config *rest.Config) error {
	// A MachinePool does not watch its Machines, so its counts can be stale until a resync.
	const resync = 30 * time.Second
	// One process can use a name only once.
	name := "cluster-api " + config.Host
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  Scheme,
		Metrics: metrics.Options{BindAddress: "0"},
		Cache:   setup.ManagerCacheOptions(Scheme, name, "", resync),
		Client:  setup.ManagerClientOptions(),
	})
	if err != nil {
		return err
	}
	options := controller.Options{MaxConcurrentReconciles: 10, CacheSyncTimeout: Timeout, SkipNameValidation: new(true)}
	clusters, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient:  mgr.GetAPIReader(),
		ClusterFilter: func(c *clusterv1.Cluster) bool { return c.Labels[FinishedLabel] == "" },
		Cache:         setup.ClusterCacheCacheOptions(),
		Client:        setup.ClusterCacheClientOptions("cluster-api", 100, 200),
	}, options)
	if err != nil {
		return err
	}
	cached, live := mgr.GetClient(), mgr.GetAPIReader()
	pools := &machinepool.Reconciler{Client: cached, APIReader: live, ClusterCache: clusters}
	machines := &machine.Reconciler{
		Client: cached, APIReader: live, ClusterCache: clusters, RemoteConditionsGracePeriod: 5 * time.Minute,
	}
	healthChecks := &machinehealthcheck.Reconciler{Client: cached, ClusterCache: clusters}
	kubeadm := &kubeadmconfig.Reconciler{
		Client: cached, SecretCachingClient: cached, APIReader: live, ClusterCache: clusters,
		TokenTTL: kubeadmconfig.DefaultTokenTTL,
	}
	err = errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		pools.SetupWithManager(ctx, mgr, options), machines.SetupWithManager(ctx, mgr, options),
		healthChecks.SetupWithManager(ctx, mgr, options), kubeadm.SetupWithManager(ctx, mgr, options),
	)
	if err != nil {
		return err
	}
	go func() {
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "Cluster API stopped:", err)
		}
	}()
	return nil
}
