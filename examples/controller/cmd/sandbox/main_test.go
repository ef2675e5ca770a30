package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

func TestTheSampleSettlesAndAnInterruptDeletesAllFiles(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	discardLogs()
	ctx, interrupt := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() {
		stopped <- runSandbox(ctx, 100*time.Millisecond)
		interrupt()
	}()
	defer func() {
		interrupt()
		err := <-stopped
		if left, _ := os.ReadDir(root); err != nil || len(left) > 0 {
			t.Errorf("got %v and the files %v, want neither", err, left)
		}
	}()

	var kubectl []string
	err := wait.PollUntilContextTimeout(
		ctx,
		100*time.Millisecond,
		sandbox.Timeout,
		true,
		func(context.Context) (_ bool, err error) {
			kubectl, err = filepath.Glob(filepath.Join(root, "*/bin/kubectl"))
			return len(kubectl) == 1, err
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	directory := filepath.Dir(filepath.Dir(kubectl[0]))
	command := exec.CommandContext(
		ctx,
		kubectl[0],
		"wait",
		"ssmp/workers",
		"--for=jsonpath={.status.version}=v1.31.4",
		"--timeout=6m",
	)
	command.Env = []string{"HOME=" + directory, "KUBECONFIG=" + filepath.Join(directory, "kubeconfig")}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("kubectl wait: %v\n%s", err, output)
	}
}
