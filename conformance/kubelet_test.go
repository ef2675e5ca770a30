package conformance

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v2"
	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/nodetest"
)

const (
	taintsFlag         = "--register-with-taints="
	uninitializedTaint = "node.cluster.x-k8s.io/uninitialized:NoSchedule"
)

var ignoreOrder = cmp.Options{cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()}

// kubeletFlags is the result of the kubelet's flag parser.
type kubeletFlags struct {
	Labels, Taints []string
	IsRejected     bool
}

// parseKubeletFlags runs the real kubelet, which logs the parsed flags at --v=1. The invalid
// --max-pods then stops it in validation, before it writes a file or opens a connection.
func parseKubeletFlags(t *testing.T, arguments ...string) kubeletFlags {
	t.Helper()
	arguments = append([]string{"--v=1", "--max-pods=-1"}, arguments...)
	output, err := exec.CommandContext(t.Context(), tool(t, "../kubelet-1.34.3/bin/kubelet"), arguments...).
		CombinedOutput()
	if err == nil || !strings.Contains(string(output), "command failed") {
		t.Fatalf("got %v, expected the kubelet to reject its flags\n%s", err, output)
	}
	if !strings.Contains(string(output), "maxPods (--max-pods) -1") {
		return kubeletFlags{IsRejected: true}
	}
	findValues := func(name string) []string {
		match := regexp.MustCompile(`FLAG: --` + name + `="(.*)"`).FindStringSubmatch(string(output))
		if match == nil {
			t.Fatalf("the kubelet did not log --%s\n%s", name, output)
		}
		return strings.FieldsFunc(match[1], func(c rune) bool { return c == ',' })
	}
	// The kubelet logs an empty value as "key=:Effect".
	taints := findValues("register-with-taints")
	for i := range taints {
		taints[i] = strings.Replace(taints[i], "=:", ":", 1)
	}
	return kubeletFlags{Labels: findValues("node-labels"), Taints: taints}
}

func parseTaints(t *testing.T, texts ...string) (taints []bootstrap.Taint) {
	t.Helper()
	for _, text := range texts {
		taint, err := bootstrap.ParseTaint(text)
		fixture.Check(t, err)
		taints = append(taints, taint)
	}
	return taints
}

// startKubelet returns the flags of a kubelet.service that has these variables before the drop-in.
func startKubelet(t *testing.T, node nodetest.Node, kubeadmArgs, extraArgs string) kubeletFlags {
	t.Helper()
	extraArgs = node.ResolveExtraArgs(
		nodetest.Environment{"KUBELET_KUBEADM_ARGS": kubeadmArgs, "KUBELET_EXTRA_ARGS": extraArgs},
	)
	return parseKubeletFlags(t, strings.Fields(kubeadmArgs+" "+extraArgs)...)
}

// These two behaviours are why the script merges taints.
func TestKubeletKeepsOnlyTheLastTaintsFlagAndRejectsDuplicates(t *testing.T) {
	got := parseKubeletFlags(t, taintsFlag+uninitializedTaint, taintsFlag+"a:NoSchedule")
	if !slices.Equal(got.Taints, []string{"a:NoSchedule"}) {
		t.Errorf("got %+v from two flags", got)
	}
	if got := parseKubeletFlags(t, taintsFlag+"a=1:NoSchedule,a=2:NoSchedule"); !got.IsRejected {
		t.Errorf("got %+v from a duplicate key and effect", got)
	}
}

func TestKubeletGetsLabelsAndTaintsBesideKubeadms(t *testing.T) {
	node := bootNode(t, bootstrap.Config{
		Labels: map[string]string{"team": "data", "node-role.kubernetes.io/batch": ""},
		Taints: parseTaints(t, "example.com/gpu=true:NoSchedule", "spot:PreferNoSchedule"),
	}, nil)
	got := startKubelet(t, node,
		"--node-labels=from=kubeadm,team=old "+taintsFlag+uninitializedTaint+",spot=kubeadm:PreferNoSchedule",
		"--node-labels=image=1 --register_with_taints image:NoExecute")
	want := kubeletFlags{
		Labels: []string{"from=kubeadm", "image=1", "team=data"},
		Taints: []string{
			uninitializedTaint,
			"spot=kubeadm:PreferNoSchedule",
			"image:NoExecute",
			"example.com/gpu=true:NoSchedule",
		},
	}
	if diff := cmp.Diff(want, got, ignoreOrder); diff != "" {
		t.Error(diff)
	}
}

func TestKubeletGetsGeneratedTaintsBesideKubeadms(t *testing.T) {
	overlapCount := 0
	for seed := range 40 {
		lists := rapid.SliceOfN(nodetest.Taints(), 2, 2).Example(seed)
		poolTaints, kubeadmTaints := lists[0], lists[1]
		want := []string{uninitializedTaint}
		for _, taint := range kubeadmTaints {
			want = append(want, taint.String())
		}
		kubeadmArgs := taintsFlag + strings.Join(want, ",")
		for _, taint := range poolTaints {
			conflicts := func(k bootstrap.Taint) bool { return k.Key == taint.Key && k.Effect == taint.Effect }
			if slices.ContainsFunc(kubeadmTaints, conflicts) {
				overlapCount++
			} else {
				want = append(want, taint.String())
			}
		}
		got := startKubelet(t, bootNode(t, bootstrap.Config{Taints: poolTaints}, nil), kubeadmArgs, "")
		if diff := cmp.Diff(kubeletFlags{Taints: want}, got, ignoreOrder); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
	if overlapCount == 0 {
		t.Error("no seed gives both lists a taint with the same key and effect")
	}
}

func TestTaintSyntaxAgreesWithTheKubelet(t *testing.T) {
	long := strings.Repeat("a", 63)
	for _, text := range []string{
		"a:NoSchedule", "a=:NoExecute", "A_b.c=D-e:PreferNoSchedule",
		"example.com/" + long + "=" + long + ":NoSchedule",
		"node-role.kubernetes.io/batch:NoSchedule", "a", "a=b", "a:", "a:noschedule", ":NoSchedule", "=b:NoSchedule",
		"a=b=c:NoSchedule", "a:b:NoSchedule", "a/b/c:NoSchedule", "Example.com/a:NoSchedule", "a=-b:NoSchedule",
		long + "a:NoSchedule", "a=" + long + "a:NoSchedule", "a=b/c:NoSchedule", "é:NoSchedule",
	} {
		taint, err := bootstrap.ParseTaint(text)
		want := kubeletFlags{Taints: []string{taint.String()}}
		if err != nil {
			want = kubeletFlags{IsRejected: true}
		}
		if diff := cmp.Diff(want, parseKubeletFlags(t, taintsFlag+text), ignoreOrder); diff != "" {
			t.Errorf("%s: %v: %s", text, err, diff)
		}
	}
}

// RKE2 and k3s do not run here. The file is read as YAML 1.1, and its lists go to the kubelet.
func TestRancherFileAppendsLabelsAndTaints(t *testing.T) {
	hook, err := bootstrap.Config{
		Labels: map[string]string{"true": "1e3", "null": ""},
		Taints: parseTaints(t, "on=010:NoSchedule", "1:NoExecute"),
	}.Hook()
	fixture.Check(t, err)
	files := nodetest.NewNode(t, t.TempDir(), []string{"sh"}, nil).Boot(hook)
	for _, path := range []string{nodetest.RKE2File, nodetest.K3sFile} {
		var config struct {
			Labels []string `yaml:"node-label+"`
			Taints []string `yaml:"node-taint+"`
		}
		fixture.Check(t, yaml.UnmarshalStrict([]byte(files[path]), &config))
		got := parseKubeletFlags(
			t,
			"--node-labels="+strings.Join(config.Labels, ","),
			taintsFlag+strings.Join(config.Taints, ","),
		)
		want := kubeletFlags{
			Labels: []string{"null=", "true=1e3"},
			Taints: []string{"1:NoExecute", "on=010:NoSchedule"},
		}
		if diff := cmp.Diff(want, got, ignoreOrder); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}
