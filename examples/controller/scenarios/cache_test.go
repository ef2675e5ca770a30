package scenarios

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/cluster-api/util/kubeconfig"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// workloadProxy is the controller's route to the workload cluster.
type workloadProxy struct {
	// isDown fails new requests, and leaves open watches running.
	isDown   atomic.Bool
	requests requestLog
}

func (w *world) startWorkloadProxy() *workloadProxy {
	p := &workloadProxy{}
	target, errURL := url.Parse(w.home.Config.Host)
	transport, err := rest.TransportFor(w.home.Config)
	w.must(errors.Join(errURL, err))
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = p.requests.wrapTransport(transport)
	proxy.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, _ error) {
		out.WriteHeader(http.StatusBadGateway)
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if p.isDown.Load() {
			out.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(out, req)
	}))
	w.t.Cleanup(func() {
		p.isDown.Store(true)
		server.CloseClientConnections()
		server.Close()
	})
	w.putSecret(
		"demo-kubeconfig",
		kubeconfig.FromEnvTestConfig(&rest.Config{Host: server.URL, Username: "test"}, w.cluster),
	)
	return p
}

func countLists(urls []url.URL, resource string) (listCount int) {
	for _, u := range urls {
		if path.Base(u.Path) == resource && !u.Query().Has("watch") {
			listCount++
		}
	}
	return listCount
}

func TestASettledPoolListsNoNodesAndNoMachines(t *testing.T) {
	w := newPool(t)
	proxy := w.startWorkloadProxy()
	w.pass(10 * time.Minute)
	// Another scenario's edit of a Node can invalidate the cache. A controller with no cache fails each attempt.
	w.until(func() error {
		proxy.requests.takeURLs()
		w.requests.takeURLs()
		w.pass(10 * time.Minute)
		workload, management := proxy.requests.takeURLs(), w.requests.takeURLs()
		return errors.Join(
			equal(
				fmt.Sprintf("%d requests to the workload cluster are at least 3", len(workload)),
				len(workload) >= 3,
				true,
			),
			equal("lists of Nodes", countLists(workload, "nodes"), 0),
			equal(
				"lists of Machines",
				countLists(management, "machines")+countLists(management, "scalesetmachines"),
				0,
			),
		)
	})

	// The watch delivers changes.
	broken := w.ids()[0]
	w.must(w.cloud.MakeUnready(broken))
	w.until(func() error { return equal("serving", w.pool.Status.ServingReplicas, 2) })
	w.must(w.cloud.Recover(broken))
	w.settle(3)

	// The next reconcile detects an outage, although the cache has Ready Nodes and its watch is open.
	proxy.isDown.Store(true)
	w.pass(4 * time.Minute)
	w.must(
		errors.Join(
			w.has(infrav1.ClusterReachableCondition, "Unreachable"),
			equal("serving", w.pool.Status.ServingReplicas, 0),
		),
	)
	proxy.isDown.Store(false)
	w.settle(3)
}
