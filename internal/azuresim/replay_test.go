package azuresim_test

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// TestRecordings sends the requests of each recording to the simulation, which starts as
// the recording does. The answers must agree in all that a planner could notice.
func TestRecordings(t *testing.T) {
	fixture.EachRecording(t, func(t *testing.T, number string, exchanges []fixture.Exchange) {
		if number == "27" { // Its scale sets are from three groups.
			for _, set := range entriesOf(exchanges[0].Response) {
				url := path.Dir(azuresim.At[string](set, "id"))
				replayAll(t, number, []fixture.Exchange{{Method: http.MethodGet, URL: url, Status: http.StatusOK, Response: object{"value": []any{set}}}})
			}
			return
		}
		replayAll(t, number, exchanges)
	})
}

// circumstances are what was so in Azure, and what a recording's requests do not bring about.
var circumstances = map[string]func(*replay){
	// The recording shows no fault domains. This is one spread that explains its choice.
	"02": func(r *replay) {
		for n, domain := range []int{0, 0, 1, 2, 3} {
			r.set().Instances[n].FaultDomain = domain
		}
	},
	"08": func(r *replay) { check(r.t, r.PutSetting(r.name, r.exchanges[0].Request)) },
	"16": func(r *replay) { r.RefuseUncertain = true },
	"19": func(r *replay) { r.Quota, r.QuotaRefuses = 4, true },
	"20": func(r *replay) { r.FailOperations, r.FailureCode = 1, "InvalidParameter" },
	"21": func(r *replay) { r.FailOperations, r.FailureCode = 1, "VMExtensionProvisioningError" },
	// The list of instances is behind an upgrade that has finished.
	"23": func(r *replay) {
		r.send(http.MethodPatch, r.setPath(), parse(r.t, token("next")))
		r.Freeze(azuresim.Instances)
		r.send(http.MethodPost, r.setPath()+"/manualupgrade", object{"instanceIds": []any{"*"}})
	},
	"27": func(r *replay) {
		switch azuresim.At[string](r.exchanges[0].Response, "value.properties.provisioningState") {
		case "Updating":
			r.Delay = 10
			r.send(http.MethodPatch, r.setPath(), object{})
		case "Deleting":
			r.Delay = 10
			r.Delete(r.set())
		case "Failed":
			r.StickFailed(r.set())
		}
	},
	"28": func(r *replay) {
		body := fixture.Object(r.t, r.exchanges[0].Request)
		vary(body, parse(r.t, inProfile(`"securityProfile":null,"storageProfile":{"imageReference":{"id":"`+providers+`Microsoft.Compute/images/node"}}`)))
		r.Delete(r.set())
		r.Tick()
		check(r.t, r.Create(r.name, body))
	},
}

type replay struct {
	group
	number    string
	exchanges []fixture.Exchange
	// groupPath and name are those of the recording's scale set.
	groupPath, name string
	// operation is the URL of the latest that the simulation started.
	operation string
	// recorded and simulated are the scale set as each last showed it.
	recorded, simulated object
}

var resourcePath = regexp.MustCompile(`(?i)(/subscriptions/([^/]+)/resourceGroups/([^/]+))/providers/[^/]+/[^/?]+/?([^/?]*)`)

func replayAll(t *testing.T, number string, exchanges []fixture.Exchange) {
	parts := resourcePath.FindStringSubmatch(exchanges[0].URL)
	r := &replay{
		group: group{Cloud: azuresim.New(parts[2], parts[3]), t: t}, number: number, exchanges: exchanges,
		groupPath: parts[1], name: cmp.Or(parts[4], azuresim.At[string](exchanges[0].Response, "value.name")),
	}
	if first := exchanges[0]; first.Status != http.StatusCreated && first.Status != http.StatusConflict || isSetting(first) {
		r.createScaleSet()
	}
	if prepare := circumstances[number]; prepare != nil {
		prepare(r)
	}
	r.RateLimits = true
	for n, e := range exchanges {
		// The recorded clients wait for each operation before they read again.
		if r.Elapse(time.Second); e.Method == http.MethodGet {
			r.settle()
		}
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			r.t = t
			r.play(e)
		})
	}
}

func (r *replay) set() *azuresim.ScaleSet { return r.ScaleSet(r.name) }

func (r *replay) setPath() string {
	return r.groupPath + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + r.name
}

func (r *replay) send(method, path string, body object) reply {
	if body == nil {
		return r.call(method, path, "")
	}
	return r.call(method, path, string(fixture.Encode(r.t, body)))
}

// first returns the first resource that the recording shows and that has a value at a path,
// with the others of its list.
func (r *replay) first(path string) []object {
	for _, e := range r.exchanges {
		if entries := entriesOf(e.Response); len(entries) > 0 && azuresim.At[any](entries[0], path) != nil {
			return entries
		}
	}
	return nil
}

// createScaleSet makes the scale set and the instances that the recording starts with.
func (r *replay) createScaleSet() {
	body, instances := parse(r.t, sample), r.first("instanceId")
	vary(body, parse(r.t, capacity(2)))
	if sets := r.first("sku.capacity"); sets != nil {
		body = fixture.Object(r.t, sets[0])
	} else if models := r.first("properties.storageProfile"); models != nil {
		properties := fixture.Object(r.t, azuresim.At[object](models[0], "properties"))
		profile := object{"networkProfile": properties["networkProfileConfiguration"]}
		for _, key := range []string{"osProfile", "storageProfile", "securityProfile", "priority"} {
			profile[key] = properties[key]
		}
		body = fixture.Object(r.t, object{"location": models[0]["location"], "sku": models[0]["sku"], "properties": object{"virtualMachineProfile": profile}})
	} else {
		delete(body, "zones")
	}

	// Azure made more instances than were asked for, and removed the spare ones.
	ids := texts(instances, "instanceId")
	if len(ids) > 0 {
		highest, err := strconv.Atoi(ids[len(ids)-1])
		check(r.t, err)
		vary(body, parse(r.t, capacity(highest+1)))
	}
	check(r.t, r.Create(r.name, withSSHKey(body)))
	r.settle()
	if r.first("properties.virtualMachine.id") != nil { // Their interfaces are still listed.
		r.Lag(azuresim.Interfaces, 2*time.Minute)
		r.Advance(2 * time.Minute)
	}
	for _, i := range slices.Clone(r.set().Instances) {
		if len(ids) > 0 && !slices.Contains(ids, strconv.Itoa(i.ID)) {
			r.Evict(r.set(), i)
		}
	}
}

// withSSHKey stands in for a password, since the simulation has only Linux with a key.
func withSSHKey(body object) object {
	if os := azuresim.At[object](body, azuresim.Profile+"osProfile"); os != nil && azuresim.At[any](os, "linuxConfiguration.ssh") == nil {
		key := object{"path": "/home/" + azuresim.At[string](os, "adminUsername") + "/.ssh/authorized_keys", "keyData": "in place of a password"}
		vary(os, object{"linuxConfiguration": object{"ssh": object{"publicKeys": []any{key}}}})
	}
	return body
}

var oneInstance = regexp.MustCompile(`(?i)/virtualMachines/([0-9*]+)(/\w+)?$`)

// play compares one exchange. A call that a pool never makes is replaced by the one that it would.
func (r *replay) play(e fixture.Exchange) {
	u, err := url.Parse(e.URL)
	check(r.t, err)
	method, target, body := e.Method, u.RequestURI(), e.Request
	instance := oneInstance.FindStringSubmatch(u.Path)
	switch {
	case strings.Contains(u.Path, "/operations/"):
		target = r.operation
	case path.Base(u.Path) == "simulateEviction":
		id, _ := strconv.Atoi(instance[1])
		r.Evict(r.set(), r.set().Instance(id))
		return
	case path.Base(u.Path) == "deallocate":
		r.operation = operationOf(r.send(http.MethodPatch, r.setPath(), object{}))
		for _, i := range r.set().Instances {
			i.Power = "deallocated"
		}
		return
	case instance != nil && method == http.MethodDelete:
		method, target, body = http.MethodPost, r.setPath()+"/delete", object{"instanceIds": []any{instance[1]}}
	case instance != nil && e.Status == http.StatusNotFound: // A pool reads the instance, and not its instanceView.
		target = r.setPath() + "/virtualMachines/" + instance[1]
	case method == http.MethodGet && !resourcePath.MatchString(u.Path): // a list of the whole subscription
		target = path.Dir(r.setPath())
	case method == http.MethodPost && body == nil: // The recorder kept no request, and the error names the ID.
		body = object{"instanceIds": []any{"999"}}
	case method == http.MethodPatch && body == nil:
		body = e.Response
	case method == http.MethodPut && !isSetting(e) && r.set() != nil:
		// A PUT keeps what it leaves out, as a PATCH does, but an empty object turns the ephemeral disk off.
		method = http.MethodPatch
		if disk := azuresim.At[object](body, storage+"osDisk"); disk["diffDiskSettings"] != nil && len(azuresim.At[object](disk, "diffDiskSettings")) == 0 {
			disk["diffDiskSettings"] = nil
		}
	case method == http.MethodPut:
		body = withSSHKey(body)
	}

	r.ifMatch = e.Headers["request:if-match"]
	got := r.send(method, target, body)
	r.operation = cmp.Or(operationOf(got), r.operation)
	expect(r.t, []any{got.status, operationOf(got) != ""}, []any{e.Status, e.Headers["azure-asyncoperation"] != ""})
	r.compare(e, got.body)
	if method == e.Method {
		r.compareLimits(e.Headers["x-ms-ratelimit-remaining-resource"], got.header.Get("X-Ms-Ratelimit-Remaining-Resource"))
	}
}

func isSetting(e fixture.Exchange) bool { return strings.Contains(e.URL, "/autoscalesettings") }

// entriesOf returns the entries of a list, or else the body itself.
func entriesOf(body object) (entries []object) {
	items, isList := body["value"].([]any)
	if !isList && body != nil {
		return []object{body}
	}
	for _, item := range items {
		entry, _ := item.(object)
		entries = append(entries, entry)
	}
	return entries
}
