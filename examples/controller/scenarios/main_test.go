package scenarios

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

// kube is every scenario's workload cluster, and its management cluster until a move.
var kube *sandbox.Management

func TestMain(m *testing.M) {
	// Cluster API logs much, and each scenario keeps our controller's log itself.
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	var err error
	if kube, err = sandbox.StartManagement(); err == nil {
		m.Run()
	}
	if err := errors.Join(err, kube.Stop()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
