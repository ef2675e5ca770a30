package bootstrap_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

var gpuTaint = bootstrap.Taint{Key: "example.com/gpu", Value: "true", Effect: bootstrap.NoSchedule}

func TestParseTaint(t *testing.T) {
	for text, want := range map[string]bootstrap.Taint{
		"example.com/gpu=true:NoSchedule": gpuTaint,
		"a:PreferNoSchedule":              {Key: "a", Effect: bootstrap.PreferNoSchedule},
		"a=:NoExecute":                    {Key: "a", Effect: bootstrap.NoExecute},
		"node.kubernetes.io/out-of-service:NoExecute": {
			Key: "node.kubernetes.io/out-of-service", Effect: bootstrap.NoExecute,
		},
		"node.cluster.x-k8s.io/other:NoExecute": {
			Key: "node.cluster.x-k8s.io/other", Effect: bootstrap.NoExecute,
		},
	} {
		if got, err := bootstrap.ParseTaint(text); got != want || err != nil {
			t.Errorf("%s: got %#v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "no effect", "a=b": "no effect",
		"a:": "invalid effect", "a:noschedule": "invalid effect", "a:NoSchedule,b:NoSchedule": "invalid effect",
		":NoSchedule": "invalid key", "a/b/c:NoSchedule": "invalid key", "a :NoSchedule": "invalid key",
		"a=b=c:NoSchedule": "invalid value", "a=$(reboot):NoSchedule": "invalid value",
		"a=b\n:NoSchedule": "invalid value",

		"node.kubernetes.io/not-ready:NoSchedule":                   "reserved",
		"node.cloudprovider.kubernetes.io/uninitialized:NoSchedule": "reserved",
		"node.cluster.x-k8s.io/uninitialized:NoExecute":             "reserved",
		"node.cluster.x-k8s.io/outdated-revision:PreferNoSchedule":  "reserved",
	} {
		_, err := bootstrap.ParseTaint(text)
		fixture.WantError(t, text, err, want)
	}
}

func TestBuildRejectsInvalidTaints(t *testing.T) {
	for want, taints := range map[string][]bootstrap.Taint{
		"same key and effect": {gpuTaint, {Key: gpuTaint.Key, Effect: gpuTaint.Effect}},
		"invalid key":         {{Key: "a\"\nCAPTF_EOF", Effect: bootstrap.NoSchedule}},
		"invalid effect":      {{Key: "a"}},
		"limit is 100":        slices.Repeat([]bootstrap.Taint{gpuTaint}, 101),
	} {
		for _, raw := range []bool{false, true} {
			config := cloudConfig("#cloud-config\n")
			config.Taints, config.Raw = taints, raw
			_, err := bootstrap.Build(config)
			fixture.WantError(t, "Build", err, want)
			_, err = config.Hook()
			fixture.WantError(t, "Hook", err, want)
		}
	}
}

func TestTaintOrderDoesNotChangeCustomData(t *testing.T) {
	other := bootstrap.Taint{Key: gpuTaint.Key, Effect: bootstrap.NoExecute}
	buildWith := func(taints ...bootstrap.Taint) bootstrap.CustomData {
		config := cloudConfig("#cloud-config\n")
		config.Taints = taints
		return build(t, config)
	}
	if data := buildWith(gpuTaint, other); !data.Equal(buildWith(other, gpuTaint)) || data.Equal(buildWith(other)) {
		t.Error("the digest depends on the order of the taints, or not on their content")
	}
	const want = "example.com/gpu:NoExecute,example.com/gpu=true:NoSchedule"
	if got := bootstrap.FormatTaints([]bootstrap.Taint{gpuTaint, other}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnmodifiedPayloadRejectsLabelsAndTaints(t *testing.T) {
	for remediation, raw := range map[string]bool{"extend_ignition": false, "raw_bootstrap": true} {
		config := cloudConfig(`{"ignition":{"version":"3.3.0"}}`)
		config.Format, config.Raw, config.Taints = bootstrap.Ignition, raw, []bootstrap.Taint{gpuTaint}
		for _, labels := range []map[string]string{nil, {"team": "data"}} {
			config.Labels = labels
			_, err := bootstrap.Build(config)
			fixture.WantError(t, remediation, err, remediation)
			if !errors.Is(err, bootstrap.ErrUndeliverableTaints) ||
				errors.Is(err, bootstrap.ErrUndeliverableLabels) != (labels != nil) {
				t.Errorf("with the labels %v: got %v", labels, err)
			}
		}
	}
}

// embedInEachFormat returns configs whose payloads contain text, in each encoding that hides it from a plain search.
func embedInEachFormat(t *testing.T, text string) map[string]bootstrap.Config {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	ignition := func(key, value string) bootstrap.Config {
		config := cloudConfig(
			fmt.Sprintf(`{"ignition":{"version":"3.3.0"},"x":[{%q:%s}]}`, key, fixture.Encode(t, value)),
		)
		config.Format, config.ExtendIgnition = bootstrap.Ignition, true
		return config
	}
	const partHeader = multipartHeader + "--b\nContent-Transfer-Encoding: "
	return map[string]bootstrap.Config{
		"cloud-config": cloudConfig("#cloud-config\n" + text),
		"base64 part":  cloudConfig(partHeader + "base64\n\n" + encoded + "\n--b--\n"),
		"quoted-printable part": cloudConfig(
			partHeader + "quoted-printable\n\n" + strings.NewReplacer("=", "=3D", " ", "=20").Replace(text),
		),
		"Ignition unit":        ignition("contents", text),
		"Ignition file":        ignition("source", "data:,"+url.PathEscape(text)),
		"Ignition base64 file": ignition("source", "data:;base64,"+encoded),
	}
}

func TestUnsupportedKubeletIsReported(t *testing.T) {
	for text, want := range map[string]string{
		"runcmd: [/usr/local/bin/k0s install worker]":            "k0s",
		"- [k0s, worker, --token-file, /etc/token]":              "k0s",
		"- snap install --classic microk8s":                      "MicroK8s",
		"- /capi-scripts/00-install-microk8s.sh":                 "MicroK8s",
		"- microk8s join 10.0.0.4:25000/token":                   "MicroK8s",
		"- snap install k8s --classic":                           "k8s snap",
		"- 'sudo snap  install --channel 1.32 \"k8s\"'\r\n":      "k8s snap",
		"- /snap/bin/k8s join-cluster token":                     "k8s snap",
		"[Service]\nExecStart=/opt/bin/kubelet --config=/k.yaml": "custom kubelet.service",

		"ExecStart=/opt/bin/kubelet $KUBELET_EXTRA_ARGS":                      "",
		"ExecStart=/opt/bin/kubelet\n- curl -O example.test/10-kubeadm.conf":  "",
		"- snap install k8sgpt\n- kubeadm join k8s.example.test":              "",
		"- snap install jq && mkdir /opt/k8s":                                 "",
		"  # unlike k0s install\n- kubeadm join --node-name microk8s-k0s-k8s": "",
	} {
		for format, config := range embedInEachFormat(t, text) {
			if got := build(t, config).LabelsIgnoredBy(); got != "" {
				t.Errorf("%s with %q and no labels: got %q", format, text, got)
			}
			config.Labels = map[string]string{"team": "data"}
			if got := build(t, config).LabelsIgnoredBy(); got != want {
				t.Errorf("%s with %q: got %q, want %q", format, text, got, want)
			}
			config.Taints = []bootstrap.Taint{gpuTaint}
			if _, err := bootstrap.Build(config); errors.Is(err, bootstrap.ErrUndeliverableTaints) != (want != "") {
				t.Errorf("%s with %q and a taint: got %v", format, text, err)
			}
		}
	}
}

func TestRancherPayloadThatConflictsWithTaintsIsRejected(t *testing.T) {
	for text, wantError := range map[string]bool{
		"node-taint:\n- example.com/gpu=true:NoSchedule\n":              true,
		"node-taint: [a:NoExecute, 'example.com/gpu:NoSchedule']":       true,
		"- k3s agent --node-taint=example.com/gpu=other:NoSchedule":     true,
		"kubelet-arg:\n- register-with-taints=a:NoSchedule\n":           true,
		"node-taint:\n- example.com/gpu=true:PreferNoSchedule\n":        false,
		"node-taint:\n- gpu:NoSchedule\n# - example.com/gpu:NoSchedule": false,
		"register-with-taints: example.com/gpu=true:NoSchedule":         false,
	} {
		for format, config := range embedInEachFormat(t, text) {
			config.Taints = []bootstrap.Taint{gpuTaint}
			if _, err := bootstrap.Build(config); errors.Is(err, bootstrap.ErrUndeliverableTaints) != wantError {
				t.Errorf("%s with %q: got %v", format, text, err)
			}
		}
	}
}
