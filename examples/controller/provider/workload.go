package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// workloadTimeout bounds each request to the workload cluster, except a watch.
const workloadTimeout = 15 * time.Second

// workload is one reconcile's view of the cluster that the pool's instances join.
type workload struct {
	client client.Client
	// nodes are the pool's, by nodeID.
	nodes map[string]*corev1.Node
	// readyNode is any Ready Node of the cluster, or nil. The library suspends repair while there is none.
	readyNode *corev1.Node
}

// nodeOf returns an instance's Node, or nil if it has none.
func (w *workload) nodeOf(providerID, nodeName string) *corev1.Node {
	return cmp.Or(w.nodes[strings.ToLower(providerID)], w.nodes[nodeName])
}

// readNode is nodeOf without the cache, for a drain: a Node that the cache misses would go undrained.
func (w *workload) readNode(ctx context.Context, providerID, nodeName string) (*corev1.Node, error) {
	if cached := w.nodeOf(providerID, nodeName); cached != nil {
		nodeName = cached.Name
	}
	if nodeName == "" {
		return nil, nil
	}
	node := &corev1.Node{}
	switch err := w.client.Get(ctx, client.ObjectKey{Name: nodeName}, node); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading the Node %s: %w", nodeName, err)
	case node.Spec.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, providerID):
		return nil, nil
	}
	return node, nil
}

// connections has a connection for each workload cluster, which its pools share.
type connections struct {
	lifetime  context.Context
	byCluster sync.Map // from client.ObjectKey to *connection
}

type connection struct {
	// lock is a mutex that a reconcile can stop waiting for.
	lock       chan struct{}
	kubeconfig []byte
	client     client.Client
	cache      *nodeCache
}

// reachWorkload fails unless the workload cluster responds during this call.
func (s *scope) reachWorkload(ctx context.Context) (*workload, error) {
	kubeconfig, err := s.secret(ctx, secret.Name(s.clusterName(), secret.Kubeconfig))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, workloadTimeout)
	defer cancel()
	key := client.ObjectKey{Namespace: s.pool.Namespace, Name: s.clusterName()}
	entry, _ := s.connections.byCluster.LoadOrStore(key, &connection{lock: make(chan struct{}, 1)})
	c := entry.(*connection)
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return nil, fmt.Errorf("listing Nodes: %w", ctx.Err())
	}

	data := kubeconfig.Data[secret.KubeconfigDataName]
	if c.cache == nil || !bytes.Equal(data, c.kubeconfig) || !c.cache.isCurrent(ctx, c.client) {
		if err := s.reconnect(ctx, c, data); err != nil {
			return nil, err
		}
	}
	nodes := c.cache.copyNodes(s.getPoolPrefixes())
	return &workload{client: c.client, nodes: nodes, readyNode: c.cache.getReadyNode()}, nil
}

// reconnect replaces the clients and the cache of a locked connection.
func (s *scope) reconnect(ctx context.Context, c *connection, kubeconfig []byte) (err error) {
	if c.cache != nil {
		c.cache.invalidate()
		c.cache = nil
	}
	requests, errRequests := newWorkloadClient(kubeconfig, s.client.Scheme(), workloadTimeout)
	watches, errWatches := newWorkloadClient(kubeconfig, s.client.Scheme(), 0)
	if errRequests != nil || errWatches != nil {
		// The parser's error is omitted, since it may quote the Secret.
		name := secret.Name(s.clusterName(), secret.Kubeconfig)
		return errors.New("the Secret " + name + " is missing, or holds no usable kubeconfig")
	}
	cache, err := startNodeCache(ctx, s.connections.lifetime, watches)
	if err != nil {
		return err
	}
	c.kubeconfig, c.client, c.cache = kubeconfig, requests, cache
	// Release the Nodes of a cluster that is deleted.
	context.AfterFunc(cache.ctx, func() {
		c.lock <- struct{}{}
		if c.cache == cache {
			c.kubeconfig, c.client, c.cache = nil, nil, nil
		}
		<-c.lock
	})
	return nil
}

func newWorkloadClient(kubeconfig []byte, scheme *runtime.Scheme, timeout time.Duration) (client.WithWatch, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = timeout
	config.QPS = -1 // The number of drain workers is the limit.
	// A static mapper avoids discovery requests.
	kinds := meta.NewDefaultRESTMapper(nil)
	kinds.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	kinds.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: kinds})
}

// getPoolPrefixes returns the prefixes of the pool's scale sets. It has several only after a change of its owner.
func (s *scope) getPoolPrefixes() (prefixes []string) {
	if s.machinePool != nil {
		prefixes = append(prefixes, getPrefix(naming.ScaleSet(s.machinePool.Name, naming.Generation{})))
	}
	if id, err := providerid.ParseScaleSet(s.pool.Spec.ProviderID); err == nil {
		prefixes = append(prefixes, getPrefix(id.Name()))
	}
	for _, text := range s.pool.Spec.ProviderIDList {
		if id, err := providerid.ParseInstance(text); err == nil {
			prefixes = append(prefixes, getPrefix(id.ScaleSet().Name()))
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// getNodePrefix returns the prefix of a Node's scale set. A Node with no provider ID has it in its name.
func getNodePrefix(node *corev1.Node) string {
	if id, err := providerid.ParseInstance(node.Spec.ProviderID); err == nil {
		return getPrefix(id.ScaleSet().Name())
	}
	return getPrefix(node.Name)
}

// getPrefix removes the hash from the name of a scale set or a Node. All generations of a pool share the rest.
func getPrefix(name string) string {
	return strings.ToLower(name[:max(0, strings.LastIndexByte(name, '-'))])
}
