package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nodeServer has one Node, and sends only the watch events that a test gives it.
type nodeServer struct {
	client.WithWatch
	node     *corev1.Node
	getError error
	watcher  *watch.RaceFreeFakeWatcher
}

func (s *nodeServer) Get(_ context.Context, _ client.ObjectKey, out client.Object, _ ...client.GetOption) error {
	s.node.DeepCopyInto(out.(*corev1.Node))
	return s.getError
}

func (s *nodeServer) List(_ context.Context, out client.ObjectList, _ ...client.ListOption) error {
	out.(*corev1.NodeList).Items = []corev1.Node{*s.node.DeepCopy()}
	return nil
}

func (s *nodeServer) Watch(ctx context.Context, _ client.ObjectList, _ ...client.ListOption) (watch.Interface, error) {
	context.AfterFunc(ctx, s.watcher.Stop)
	return s.watcher, nil
}

func (s *nodeServer) sendBookmarks(duration time.Duration) {
	for range duration / time.Minute {
		time.Sleep(time.Minute)
		s.watcher.Action(watch.Bookmark, &corev1.Node{})
	}
}

func startTestCache(t *testing.T) (*nodeServer, *nodeCache) {
	server := &nodeServer{watcher: watch.NewRaceFreeFake(), node: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "workers-0123abcd000000", ResourceVersion: "1"},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}}
	cache, err := startNodeCache(t.Context(), t.Context(), server)
	if err != nil {
		t.Fatal(err)
	}
	return server, cache
}

func TestWhenTheNodeCacheIsCurrent(t *testing.T) {
	for name, c := range map[string]struct {
		event func(*nodeServer)
		want  bool
	}{
		"bookmarks":        {func(s *nodeServer) { s.sendBookmarks(5 * time.Minute) }, true},
		"a silent watch":   {func(*nodeServer) { time.Sleep(3 * time.Minute) }, false},
		"a closed watch":   {func(s *nodeServer) { s.watcher.Stop() }, false},
		"a watch error":    {func(s *nodeServer) { s.watcher.Error(&metav1.Status{}) }, false},
		"a failed request": {func(s *nodeServer) { s.getError = errors.New("connection refused") }, false},
		"a missed event":   {func(s *nodeServer) { s.node.ResourceVersion = "2" }, false},
		"no Ready Node":    {func(s *nodeServer) { s.watcher.Delete(s.node) }, false},
		"no use":           {func(s *nodeServer) { s.sendBookmarks(12 * time.Minute) }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			server, cache := startTestCache(t)
			c.event(server)
			synctest.Wait()
			if got := cache.isCurrent(t.Context(), server); got != c.want {
				t.Errorf("after %s: got %t, want %t", name, got, c.want)
			}
		})
	}
}

func TestTheNodeCacheIndexesByProviderIDOrName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, cache := startTestCache(t)
		const id = "azure:///subscriptions/s/resourcegroups/g/providers/microsoft.compute/" +
			"virtualmachinescalesets/workers-4567abcd/virtualmachines/7"
		custom := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "custom-name"}}
		server.watcher.Add(custom.DeepCopy())
		server.watcher.Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "workers-gpu-0123abcd000000"}})
		custom.Spec.ProviderID = id
		server.watcher.Modify(custom)
		synctest.Wait()
		got := slices.Sorted(maps.Keys(cache.copyNodes([]string{"workers", "custom"})))
		if want := []string{id, server.node.Name}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
