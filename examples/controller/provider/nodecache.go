package provider

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxWatchSilence is twice the interval at which the API server sends bookmarks.
	maxWatchSilence = 2 * time.Minute
	// maxIdleTime is how long a cache outlives its last use.
	maxIdleTime = 10 * time.Minute
)

// nodeCache is one list of a cluster's Nodes, updated by a watch. Unlike an informer it never retries: the first
// error invalidates it, and the next reconcile lists again. So it holds no Nodes of an unreachable cluster.
type nodeCache struct {
	ctx        context.Context // ends when the cache is invalid
	invalidate context.CancelFunc

	mu       sync.Mutex
	lastUsed time.Time
	// The three indexes share their Nodes, which are never modified. Each innermost key is the Node's name.
	byName, ready map[string]*corev1.Node
	byPrefix      map[string]map[string]*corev1.Node
}

// startNodeCache lists the Nodes with ctx, and watches them until lifetime ends at the latest.
func startNodeCache(ctx, lifetime context.Context, api client.WithWatch) (*nodeCache, error) {
	var list corev1.NodeList
	if err := api.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing Nodes: %w", err)
	}
	c := &nodeCache{
		lastUsed: time.Now(), byName: map[string]*corev1.Node{}, ready: map[string]*corev1.Node{},
		byPrefix: map[string]map[string]*corev1.Node{},
	}
	for _, node := range list.Items {
		c.applyEvent(watch.Added, &node)
	}
	c.ctx, c.invalidate = context.WithCancel(lifetime)
	go c.watchNodes(api, list.ResourceVersion)
	return c, nil
}

// watchNodes runs until the watch ends, fails or is silent for maxWatchSilence, or the cache is idle for maxIdleTime.
func (c *nodeCache) watchNodes(api client.WithWatch, resourceVersion string) {
	defer c.invalidate()
	silence := time.AfterFunc(maxWatchSilence, c.invalidate)
	defer silence.Stop()
	options := &metav1.ListOptions{ResourceVersion: resourceVersion, AllowWatchBookmarks: true}
	watcher, err := api.Watch(c.ctx, &corev1.NodeList{}, &client.ListOptions{Raw: options})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		node, isNode := event.Object.(*corev1.Node)
		if !isNode || c.isIdle() {
			return
		}
		silence.Reset(maxWatchSilence)
		if event.Type != watch.Bookmark {
			c.applyEvent(event.Type, node)
		}
	}
}

func (c *nodeCache) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastUsed) > maxIdleTime
}

func (c *nodeCache) applyEvent(kind watch.EventType, node *corev1.Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byName[node.Name]; old != nil {
		prefix := getNodePrefix(old)
		if delete(c.byPrefix[prefix], node.Name); len(c.byPrefix[prefix]) == 0 {
			delete(c.byPrefix, prefix)
		}
		delete(c.byName, node.Name)
		delete(c.ready, node.Name)
	}
	if kind == watch.Deleted {
		return
	}
	node.ManagedFields, node.Status = nil, corev1.NodeStatus{Conditions: node.Status.Conditions}
	prefix := getNodePrefix(node)
	if c.byPrefix[prefix] == nil {
		c.byPrefix[prefix] = map[string]*corev1.Node{}
	}
	c.byName[node.Name], c.byPrefix[prefix][node.Name] = node, node
	if ready, _ := readiness(node); ready {
		c.ready[node.Name] = node
	}
}

// isCurrent reports whether the watch runs and the API server confirms one of the cache's Ready Nodes.
func (c *nodeCache) isCurrent(ctx context.Context, api client.Client) bool {
	cached := c.getReadyNode()
	if c.ctx.Err() != nil || cached == nil {
		return false
	}
	var live corev1.Node
	return api.Get(ctx, client.ObjectKeyFromObject(cached), &live) == nil &&
		live.ResourceVersion == cached.ResourceVersion
}

// getReadyNode returns a random Ready Node, or nil if there is none.
func (c *nodeCache) getReadyNode() *corev1.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, node := range c.ready {
		return node
	}
	return nil
}

// copyNodes returns the Nodes with these prefixes, by [nodeID].
func (c *nodeCache) copyNodes(prefixes []string) map[string]*corev1.Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastUsed = time.Now()
	nodes := map[string]*corev1.Node{}
	for _, prefix := range prefixes {
		for _, node := range c.byPrefix[prefix] {
			nodes[nodeID(node)] = node.DeepCopy()
		}
	}
	return nodes
}
