// Package sandbox runs the provider without Azure and without nodes: a real kube-apiserver and etcd, Cluster API's
// own reconcilers, package azuretest, and simulated kubelets. Everything listens on loopback. The command in
// cmd/sandbox and the tests in package scenarios both use it. It must run in a directory of this module.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Timeout is the real time after which any one wait fails.
const Timeout = 6 * time.Minute

// Management is an API server with the CRDs of Cluster API and the provider, and the provider's roles.
type Management struct {
	client.Client
	// Config and Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig []byte

	environment *envtest.Environment
	ctx         context.Context
	cancel      context.CancelFunc
}

// StartManagement starts an API server and Cluster API's reconcilers. Stop the result even with an error.
func StartManagement() (*Management, error) {
	m, err := StartAPIServer()
	if err != nil {
		return m, err
	}
	return m, startClusterAPI(m.ctx, m.Config)
}

// StartAPIServer is [StartManagement] without Cluster API's reconcilers.
// It runs the kube-apiserver and etcd in the directory $KUBEBUILDER_ASSETS.
func StartAPIServer() (m *Management, err error) {
	m = &Management{environment: &envtest.Environment{
		// If this is nil, an environment variable can select a real cluster.
		UseExistingCluster:       new(false),
		BinaryAssetsDirectory:    os.Getenv("KUBEBUILDER_ASSETS"),
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Timeout},
		ControlPlaneStartTimeout: Timeout,
		ControlPlaneStopTimeout:  Timeout,
	}}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	if m.environment.BinaryAssetsDirectory == "" {
		return m, errors.New("KUBEBUILDER_ASSETS is not set: use the script run-sandbox or test in examples/controller")
	}
	server := m.environment.ControlPlane.GetAPIServer()
	server.Address = "127.0.0.1"
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s").
		// No controller runs here that would remove the taint not-ready from a new Node.
		Append("disable-admission-plugins", "TaintNodesByCondition")
	if m.environment.CRDs, err = readCRDs(); err != nil {
		return m, err
	}
	if m.Config, err = m.environment.Start(); err != nil {
		return m, err
	}
	m.Kubeconfig = m.environment.KubeConfig
	if m.Client, err = client.New(m.Config, client.Options{Scheme: Scheme}); err != nil {
		return m, err
	}
	// No kubelet runs the Deployment. The controller impersonates its service account.
	return m, errors.Join(
		m.CreateFromFile(m.ctx, "config/manager.yaml", ""),
		m.CreateFromFile(m.ctx, "config/rbac/role.yaml", ""),
	)
}

// Stop ends the processes and deletes their files.
func (m *Management) Stop() error {
	m.cancel()
	if m.environment.ControlPlane.Etcd == nil {
		return nil // Nothing was started.
	}
	return m.environment.Stop()
}

// ControllerConfig has only the rights of the provider's generated role.
func (m *Management) ControllerConfig() *rest.Config {
	config := rest.CopyConfig(m.Config)
	config.Impersonate.UserName = "system:serviceaccount:scaleset-system:scaleset-controller"
	return config
}

// CreateFromFile creates the objects of a manifest, in namespace unless that is empty. path is relative to the module.
func (m *Management) CreateFromFile(ctx context.Context, path, namespace string) error {
	objects, err := ReadManifest(path)
	for _, o := range objects {
		if namespace != "" {
			o.SetNamespace(namespace)
		}
		err = errors.Join(err, m.Create(ctx, o))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}
