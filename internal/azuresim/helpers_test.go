package azuresim_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

type object = azuresim.Object

const (
	providers    = "/subscriptions/sub/resourceGroups/rg/providers/"
	setsPath     = providers + "Microsoft.Compute/virtualMachineScaleSets"
	setPath      = setsPath + "/pool"
	settingsPath = providers + "Microsoft.Insights/autoscalesettings"
	image        = "/communityGalleries/g/images/node/versions/1.31.4"
	nextImage    = "/communityGalleries/g/images/node/versions/1.32.0"
	subnet       = providers + "Microsoft.Network/virtualNetworks/prod/subnets/workers"
	storage      = azuresim.Profile + "storageProfile."

	sample = `{"location":"westeurope","zones":["1","2"],"tags":{"owner":"us"},"sku":{"name":"Standard_D4s_v5","tier":"Standard"},
	"identity":{"type":"UserAssigned","userAssignedIdentities":{"` + providers + `Microsoft.ManagedIdentity/userAssignedIdentities/worker":{}}},
	"properties":{"upgradePolicy":{"mode":"Manual"},"overprovision":false,"virtualMachineProfile":{
	"osProfile":{"adminUsername":"ops","customData":"first","linuxConfiguration":{"ssh":{"publicKeys":[{"path":"/home/ops/.ssh/authorized_keys","keyData":"key 1"}]}}},
	"storageProfile":{"imageReference":{"communityGalleryImageId":"` + image + `"},
	"osDisk":{"createOption":"FromImage","caching":"ReadWrite","diskSizeGB":128,"managedDisk":{"storageAccountType":"Premium_LRS"}}},
	"networkProfile":{"networkInterfaceConfigurations":[{"name":"primary","properties":{"primary":true,
	"ipConfigurations":[{"name":"primary","properties":{"primary":true,"subnet":{"id":"` + subnet + `"}}}]}}]}}}}`
)

// These build patches, for an update or to vary the sample.

func inProfile(members string) string {
	return `{"properties":{"virtualMachineProfile":{` + members + `}}}`
}
func inStorage(members string) string { return inProfile(`"storageProfile":{` + members + `}`) }
func inOSDisk(members string) string  { return inStorage(`"osDisk":{` + members + `}`) }
func token(data string) string        { return inProfile(`"osProfile":{"customData":"` + data + `"}`) }
func capacity(n int) string           { return `{"sku":{"capacity":` + strconv.Itoa(n) + `}}` }
func withImage(id string) string {
	return inStorage(`"imageReference":{"communityGalleryImageId":"` + id + `"}`)
}

var spot = inProfile(`"priority":"Spot"`)

// group is a cloud whose scale set is called "pool".
type group struct {
	*azuresim.Cloud
	t testing.TB
	// ifMatch, if set, goes with each request.
	ifMatch string
}

func empty(t testing.TB) group { return group{Cloud: azuresim.New("sub", "rg"), t: t} }

func running(t testing.TB, size int, variations ...string) group {
	t.Helper()
	g := empty(t)
	expect(t, g.create(append(variations, capacity(size))...), "")
	g.settle()
	return g
}

func (g group) set() *azuresim.ScaleSet { return g.ScaleSet("pool") }

// settle lets instances appear and boot, or go.
func (g group) settle() { g.Advance(2 * azuresim.TickLength) }

func (g group) request(method, path, body string) *http.Request {
	req, err := http.NewRequestWithContext(g.t.Context(), method, azuresim.Endpoint+path, strings.NewReader(body))
	check(g.t, err)
	if g.ifMatch != "" {
		req.Header.Set("If-Match", g.ifMatch)
	}
	return req
}

type reply struct {
	status int
	header http.Header
	body   object
}

func (g group) call(method, path, body string) reply {
	g.t.Helper()
	resp, err := g.Do(g.request(method, path, body))
	check(g.t, err)
	text, err := io.ReadAll(resp.Body)
	check(g.t, errors.Join(err, resp.Body.Close()))
	r := reply{status: resp.StatusCode, header: resp.Header}
	if len(text) > 0 {
		r.body = parse(g.t, string(text))
	}
	return r
}

func (r reply) code() string { return azuresim.At[string](r.body, "error.code") }

// refusal returns the status and the code of an error, or "".
func (r reply) refusal() string {
	if r.code() == "" {
		return ""
	}
	return strconv.Itoa(r.status) + " " + r.code()
}

// operationOf returns the path of the operation that a write started, or "".
func operationOf(r reply) string {
	return strings.TrimPrefix(r.header.Get("Azure-AsyncOperation"), azuresim.Endpoint)
}

// remainingIn reads the header x-ms-ratelimit-remaining-resource.
func remainingIn(t testing.TB, header string) map[string]int {
	remaining := map[string]int{}
	for limit := range strings.SplitSeq(header, ",") {
		name, number, _ := strings.Cut(strings.TrimPrefix(limit, "Microsoft.Compute/"), ";")
		left, err := strconv.Atoi(number)
		check(t, err)
		remaining[name] = left
	}
	return remaining
}

// The writes return the code of their refusal, or "".

func (g group) create(variations ...string) string {
	body := parse(g.t, sample)
	for _, text := range variations {
		vary(body, parse(g.t, text))
	}
	text, err := json.Marshal(body)
	check(g.t, err)
	return g.call(http.MethodPut, setPath, string(text)).code()
}

func (g group) patch(body string) string { return g.call(http.MethodPatch, setPath, body).code() }

func (g group) post(action string, ids ...string) string {
	return g.call(http.MethodPost, setPath+"/"+action, `{"instanceIds":["`+strings.Join(ids, `","`)+`"]}`).code()
}

func (g group) accept(body string) {
	g.t.Helper()
	expect(g.t, g.patch(body), "")
}

func vary(body, variation object) {
	for key, value := range variation {
		have, was := body[key].(object)
		if inner, is := value.(object); is && was {
			vary(have, inner)
		} else {
			body[key] = value
		}
	}
}

func (g group) scaleBetween(least, most int, directions ...string) {
	g.t.Helper()
	rules := []any{}
	for _, direction := range directions {
		rules = append(rules, object{"scaleAction": object{"direction": direction}})
	}
	bounds := object{"minimum": strconv.Itoa(least), "default": strconv.Itoa(least), "maximum": strconv.Itoa(most)}
	check(g.t, g.PutSetting("auto", object{"location": "westeurope", "tags": object{"owner": "us"}, "properties": object{
		"enabled": true, "targetResourceUri": setPath, "profiles": []any{object{"name": "default", "capacity": bounds, "rules": rules}},
	}}))
}

// list follows the next links, and returns every entry.
func (g group) list(path string) (entries []object) {
	g.t.Helper()
	for path != "" {
		r := g.call(http.MethodGet, path, "")
		expect(g.t, r.code(), "")
		for _, item := range azuresim.At[[]any](r.body, "value") {
			entry, _ := item.(object)
			entries = append(entries, entry)
		}
		path = strings.TrimPrefix(azuresim.At[string](r.body, "nextLink"), azuresim.Endpoint)
	}
	return entries
}

func (g group) listedSet() object { return g.list(setsPath)[0] }

func (g group) listedInstances() []object {
	return g.list(setPath + "/virtualMachines?%24expand=instanceView")
}

// statuses returns the codes in the instance view of each listed instance.
func (g group) statuses() (all []string) {
	for _, instance := range g.listedInstances() {
		var codes []string
		for _, item := range azuresim.At[[]any](instance, "properties.instanceView.statuses") {
			status, _ := item.(object)
			_, code, _ := strings.Cut(azuresim.At[string](status, "code"), "/")
			codes = append(codes, code)
		}
		all = append(all, strings.Join(codes, " "))
	}
	return all
}

func (g group) ids() (ids []int) {
	for _, i := range g.set().Instances {
		ids = append(ids, i.ID)
	}
	return ids
}

func texts(entries []object, path string) (all []string) {
	for _, entry := range entries {
		all = append(all, azuresim.At[string](entry, path))
	}
	return all
}

func parse(t testing.TB, text string) (o object) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return o
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[V any](t testing.TB, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// expectAt checks the values at some paths. A nil stands for no value.
func expectAt(t testing.TB, o object, want object) {
	t.Helper()
	got := object{}
	for path := range want {
		got[path] = azuresim.At[any](o, path)
	}
	expect(t, got, want)
}
