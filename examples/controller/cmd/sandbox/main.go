// Command sandbox runs the provider and the sample pool on a simulated Azure until it is interrupted.
// Start it with the script run-sandbox, which installs kube-apiserver, etcd and kubectl.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

const instructions = `The sandbox is ready. In another terminal, run:

  export KUBECONFIG=%[1]s/kubeconfig PATH=%[1]s/bin:"$PATH"
  kubectl get ssmp,ssm,nodes

30 simulated seconds pass every %[2]s. The controller's log is %[1]s/controller.log.
Ctrl-C stops the sandbox and deletes its files.
`

func main() {
	interval := flag.Duration("step-interval", time.Second, "the real time in which 30 simulated seconds pass")
	flag.Parse()
	if *interval <= 0 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "usage: run-sandbox [--step-interval DURATION], with a duration above 0")
		os.Exit(2)
	}
	discardLogs()
	// With SIGPIPE, a closed output ends the sandbox as an interrupt does, and leaves no process running.
	ctx, stop := signal.NotifyContext(
		context.Background(),
		os.Interrupt,
		syscall.SIGTERM,
		syscall.SIGHUP,
		syscall.SIGPIPE,
	)
	defer stop()
	if err := runSandbox(ctx, *interval); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1) //nolint:gocritic // stop only unregisters the signals.
	}
}

// discardLogs silences Cluster API and the clients. The provider has its own log.
func discardLogs() {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

func runSandbox(ctx context.Context, interval time.Duration) (err error) {
	directory, err := os.MkdirTemp("", "scaleset-sandbox-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	// The API server, etcd and the webhook then keep their files in directory too.
	log, err := os.Create(filepath.Join(directory, "controller.log"))
	if err := errors.Join(err, os.Setenv("TMPDIR", directory)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	fmt.Println("Starting etcd, kube-apiserver, Cluster API and the provider ...")
	api, err := sandbox.StartManagement()
	defer func() { err = errors.Join(err, api.Stop()) }()
	if err != nil {
		return err
	}
	cluster, controller, err := startDemo(ctx, api, log)
	if controller != nil {
		defer func() { err = errors.Join(err, controller.Stop()) }()
	}
	if ctx.Err() != nil {
		return nil // An interrupt is no failure.
	}
	if err := errors.Join(err, writeClientFiles(directory, api.Kubeconfig)); err != nil {
		return err
	}
	fmt.Printf(instructions, directory, interval)
	runSimulation(ctx, api, cluster, interval)
	fmt.Println("\nStopping ...")
	return nil
}

// startDemo creates a CAPZ cluster with the sample pool in the namespace "default".
func startDemo(
	ctx context.Context,
	api *sandbox.Management,
	log io.Writer,
) (*sandbox.Cluster, *sandbox.Controller, error) {
	cluster, err := sandbox.CreateCluster(ctx, api, "default")
	if err != nil {
		return nil, nil, err
	}
	webhook, args, err := cluster.PrepareWebhook()
	if err := errors.Join(err, cluster.CreateCA(ctx), cluster.CreateAzureCluster(ctx)); err != nil {
		return nil, nil, err
	}
	if err := api.CreateFromFile(ctx, "config/sample.yaml", cluster.Namespace); err != nil {
		return nil, nil, err
	}
	options := sandbox.ControllerOptions{Config: api.ControllerConfig(), Args: args, Log: log}
	controller, err := cluster.StartController(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	// The manager starts its webhook server before its controller. Requests would fail until then.
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, sandbox.Timeout, true,
		func(context.Context) (bool, error) { return controller.EventCount() > 0, nil })
	return cluster, controller, errors.Join(err, webhook.Install(api.Config))
}

// writeClientFiles writes the kubeconfig, and links the pinned kubectl alone into a directory for PATH.
func writeClientFiles(directory string, kubeconfig []byte) error {
	kubectl, err := filepath.Abs(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"))
	return errors.Join(
		err,
		os.WriteFile(filepath.Join(directory, "kubeconfig"), kubeconfig, 0o600),
		os.Mkdir(filepath.Join(directory, "bin"), 0o700),
		os.Symlink(kubectl, filepath.Join(directory, "bin", "kubectl")),
	)
}

// runSimulation prints errors and continues, since a user's edit can cause them.
func runSimulation(ctx context.Context, api *sandbox.Management, cluster *sandbox.Cluster, interval time.Duration) {
	for {
		if err := errors.Join(
			cluster.CreateCloudProviderSecrets(ctx),
			cluster.Step(ctx),
		); err != nil &&
			ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "sandbox:", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(cluster.GetStepInterval(ctx, api, interval)):
		}
	}
}
