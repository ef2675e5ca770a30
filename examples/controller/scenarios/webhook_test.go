package scenarios

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/sandbox"
)

func TestTheWebhook(t *testing.T) {
	w := newPool(t)
	before := w.ids()
	// This one was stored before there was a webhook.
	invalid := &infrav1.ScaleSetMachinePool{ObjectMeta: w.meta("invalid"), Spec: infrav1.ScaleSetMachinePoolSpec{
		ExportsSecretName: "demo-exports", Variables: runtime.RawExtension{Raw: []byte(`{"vm_sise": "Standard_D8s_v5"}`)},
	}}
	w.must(kube.Create(w.ctx, invalid.DeepCopy()))
	stop := w.runAsDeployed()

	var warnings warningList
	config := rest.CopyConfig(kube.Config)
	config.WarningHandler, config.WarningHandlerWithContext = &warnings, nil
	kubectl, err := client.New(config, client.Options{Scheme: sandbox.Scheme, DryRun: new(true)})
	w.must(err)
	try := func(patch string) error {
		warnings = nil
		return kubectl.Patch(w.ctx, w.pool.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(`{"spec": `+patch+`}`)))
	}
	refuses := func(err error, part string) error {
		return equal(fmt.Sprintf("%v has %q", err, part), strings.Contains(fmt.Sprint(err), part), true)
	}
	// The API server takes a moment to learn of a webhook.
	w.await("the webhook to refuse a typo", func() bool {
		return refuses(try(`{"variables": {"vm_sise": "Standard_D8s_v5"}}`), `did you mean "vm_size"`) == nil
	})
	w.must(refuses(try(`{"variables": {"os_disk_size_gib": 1}}`), "os_disk_size_gib"))
	w.must(refuses(try(`{"nodeLabels": {"-team": "data"}}`), "no label key"))
	template := &infrav1.ScaleSetMachinePoolTemplate{ObjectMeta: w.meta("class")}
	template.Spec.Template.Spec = invalid.Spec
	w.must(refuses(kubectl.Create(w.ctx, template.DeepCopy()), `did you mean "vm_size"`))
	// A ClusterClass may add the image with a patch.
	template.Spec.Template.Spec.Variables.Raw = []byte(`{"vm_size": "Standard_D8s_v5"}`)
	w.must(kubectl.Create(w.ctx, template))
	w.putSecret("elsewhere", []byte(strings.ReplaceAll(string(w.exports()), "westeurope", "northeurope")))
	w.must(refuses(try(`{"exportsSecretName": "elsewhere"}`), "cannot move to another region"))

	for patch, want := range map[string]string{
		`{"variables": {"spot": true}}`: "the change of spot starts a roll",
		`{"variables": {"image_id": "/communityGalleries/example/images/patched/versions/2.0.0"}}`: "the change of image_id starts a roll",
		`{"variables": {"vm_size": "Standard_D8_v5"}}`:                                             "PremiumStorageUnsupported",
	} {
		w.must(try(patch))
		w.must(equal(fmt.Sprintf("%q is one warning with %q", warnings, want), len(warnings) == 1 && strings.Contains(warnings[0], want), true))
	}
	w.must(try(`{"variables": {"repair_after_minutes": 30}}`))
	w.must(same("warnings", warnings, nil))

	w.annotate(invalid, "example.com/note", "an invalid pool can still be edited")
	another := &infrav1.ScaleSetMachinePool{ObjectMeta: w.meta("another"), Spec: invalid.Spec}
	w.must(refuses(kubectl.Create(w.ctx, another), "vm_sise"))
	another.Annotations = map[string]string{infrav1.StateAnnotation: "{}"}
	w.must(kubectl.Create(w.ctx, another))

	// The controller's own writes go past a webhook that is down.
	stop()
	w.must(refuses(try(`{"variables": {"spot": true}}`), "failed calling webhook"))
	w.putToken(secretMark + "-second")
	w.until(func() error { return w.hasToken(secretMark + "-second") })
	w.must(same("instances", w.ids(), before))
}

// runAsDeployed starts a second manager with the Deployment's arguments, and installs
// its webhook for this world's namespace. It reconciles only a namespace with no pools.
func (w *world) runAsDeployed() (stop func()) {
	webhook, args, err := w.sim.PrepareWebhook()
	w.must(err)
	w.t.Cleanup(func() { w.must(webhook.Cleanup()) })

	container := component[appsv1.Deployment](w, "Deployment").Spec.Template.Spec.Containers[0]
	metrics, health := w.freeAddress(), w.freeAddress()
	var azure rejectingPolicy
	controller, err := w.sim.StartController(w.ctx, sandbox.ControllerOptions{
		Config: w.home.ControllerConfig(), Log: io.Discard, Policies: []policy.Policy{&azure},
		Args: slices.Concat(container.Args, args, []string{
			"--namespace=default", "--own-identity-namespaces=*",
			"--metrics-bind-address=" + metrics, "--health-probe-bind-address=" + health,
		}),
	})
	w.must(err)
	stop = func() { w.must(controller.Stop()) }
	w.t.Cleanup(func() {
		stop()
		w.must(equal("requests for pools outside --namespace", azure.requests.Load(), 0))
	})

	for url, want := range map[string]string{
		health + container.LivenessProbe.HTTPGet.Path:  "ok",
		health + container.ReadinessProbe.HTTPGet.Path: "ok",
		metrics + "/metrics":                           "scaleset_pool_instances{",
	} {
		w.await(url+" to answer", func() bool { return strings.Contains(w.get("http://"+url), want) })
	}
	w.must(webhook.Install(w.home.Config))
	return stop
}

func (w *world) freeAddress() string {
	listener, err := new(net.ListenConfig).Listen(w.ctx, "tcp", "127.0.0.1:0")
	w.must(err)
	w.must(listener.Close())
	return listener.Addr().String()
}

// get returns the body of a successful answer, and otherwise nothing.
func (w *world) get(url string) string {
	req, err := http.NewRequestWithContext(w.ctx, http.MethodGet, url, nil)
	w.must(err)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return ""
	}
	body, err := io.ReadAll(resp.Body)
	if errors.Join(err, resp.Body.Close()) != nil || resp.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

type warningList []string

func (l *warningList) HandleWarningHeader(_ int, _, text string) { *l = append(*l, text) }

type rejectingPolicy struct{ requests atomic.Int32 }

func (t *rejectingPolicy) Do(*policy.Request) (*http.Response, error) {
	t.requests.Add(1)
	return nil, errors.New("no request was expected")
}
