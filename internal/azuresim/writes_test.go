package azuresim_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

const (
	worker        = providers + "Microsoft.ManagedIdentity/userAssignedIdentities/worker"
	trustedLaunch = `"securityProfile":{"securityType":"TrustedLaunch"}`
)

func withIdentity(id, value string) string {
	return `{"identity":{"userAssignedIdentities":{"` + id + `":` + value + `}}}`
}

func TestWhatAnUpdateMoves(t *testing.T) {
	for _, c := range []struct {
		patch                      string
		etag, profileTime, isModel bool
	}{
		{`{}`, false, false, false},
		{sample, false, false, false},
		{capacity(2), false, false, false},
		{token("first"), false, false, false},
		{withIdentity(worker+"2", "null"), false, false, false},
		{capacity(3), true, false, false},
		{`{"tags":{"owner":"US"}}`, true, false, false},
		{withIdentity(worker+"2", "{}"), true, false, true},
		{token("next"), true, true, true},
		{inProfile(`"userData":"next"`), true, true, true},
		{`{"sku":{"name":"Standard_D8s_v5","capacity":3}}`, true, true, true},
	} {
		g := running(t, 2)
		before := g.listedSet()
		answer := g.call(http.MethodPatch, setPath, c.patch).body
		expectAt(t, answer, object{"properties.provisioningState": "Updating", azuresim.Profile + "userData": nil})
		g.settle()
		after := g.listedSet()
		const created = azuresim.Profile + "timeCreated"
		expect(t, []any{c.patch, before["etag"], after["etag"], azuresim.At[string](before, created) != azuresim.At[string](after, created), !g.set().Instance(0).LatestModel},
			[]any{c.patch, `"1"`, map[bool]string{false: `"1"`, true: `"2"`}[c.etag], c.profileTime, c.isModel})

		// The answer already had the final model.
		vary(answer, object{"properties": object{"provisioningState": "Succeeded"}})
		expect(t, answer, after)
	}
}

func TestTheEtagGuardsTheCapacity(t *testing.T) {
	for _, late := range []bool{false, true} {
		g := running(t, 3)
		g.LateCapacity = late
		g.post("delete", "0")
		g.post("delete", "0")
		g.post("manualupgrade", "1")
		expect(t, g.listedSet()["etag"], `"2"`)
		g.ifMatch = `"1"`
		expect(t, g.patch(capacity(3)), "PreconditionFailed")
		g.settle()
		g.ifMatch = `"2"`
		expect(t, g.patch(capacity(3)) == "PreconditionFailed", late)
	}
}

func TestChangesInPlace(t *testing.T) {
	for _, c := range []struct{ created, patch string }{
		{`{}`, ephemeral},
		{ephemeral, inOSDisk(`"diffDiskSettings":null`)},
		{ephemeral, inOSDisk(`"diffDiskSettings":{"placement":"ResourceDisk"}`)},
		{`{}`, twoDisks},
		{twoDisks, dataDisks(`"lun":0`)},
		{marketplace, inStorage(`"imageReference":{"sku":"beta"}`)},
		{`{}`, inProfile(trustedLaunch)},
	} {
		g := running(t, 1, c.created)
		g.accept(c.patch)
		expect(t, g.set().ModelNumber, 2)
	}
}

func TestAcceleratedNetworkingAfterADeallocation(t *testing.T) {
	g := running(t, 1)
	g.RefuseUncertain = true
	accelerated := strings.Replace(dualStack, `"properties":{"ipConfigurations"`, `"properties":{"enableAcceleratedNetworking":true,"ipConfigurations"`, 1)
	expect(t, g.patch(accelerated), "UncertainChangeRefused")
	g.set().Instance(0).Power = "deallocated"
	g.accept(accelerated)
}

func TestANullRemovesAnIdentityInAnyLetterCase(t *testing.T) {
	g := running(t, 1)
	g.accept(withIdentity(worker+"2", "{}"))
	g.accept(withIdentity(strings.ToLower(worker), "null"))
	expect(t, azuresim.At[object](g.listedSet(), "identity.userAssignedIdentities"), object{
		strings.Replace(worker, "resourceGroups", "resourcegroups", 1) + "2": object{"clientId": "filled-in"},
	})
}

func TestRecordedRefusals(t *testing.T) {
	g := running(t, 1, inStorage(`"imageReference":{"communityGalleryImageId":null,"id":"`+providers+`Microsoft.Compute/images/i"}`))
	g.Quota, g.QuotaRefuses = 1, true
	expect(t, g.call(http.MethodPatch, setPath, capacity(2)).refusal(), "409 OperationNotAllowed")
	expect(t, g.call(http.MethodPost, setPath+"/delete", `{"instanceIds":["999"]}`).refusal(), "400 InvalidParameter")
	expect(t, g.call(http.MethodPatch, setPath, inProfile(trustedLaunch)).refusal(), "400 BadRequest")
}

func setting(members string) string {
	return `{"location":"westeurope",` + members + `"properties":{"enabled":true,"targetResourceUri":"` + setPath + `","profiles":[
	{"capacity":{"minimum":"0","default":"0","maximum":"0"},"rules":[{"metricTrigger":{"metricName":"Percentage CPU"}}]}]}}`
}

func TestASettingIsReadBack(t *testing.T) {
	g := running(t, 1)
	for _, status := range []int{http.StatusCreated, http.StatusOK} {
		expect(t, g.call(http.MethodPut, settingsPath+"/auto", setting("")).status, status)
	}
	expectAt(t, g.list(settingsPath)[0], object{
		"etag": nil, "tags": object{},
		"properties.profiles.rules.metricTrigger": object{"metricName": "Percentage CPU", "metricNamespace": "", "dimensions": nil, "dividePerInstance": false},
	})
}

func TestRefusalsByCode(t *testing.T) {
	for code, want := range map[string][]string{
		azuresim.CodeQuota:         {"409", "", "", "", "", ""},
		azuresim.CodeSubnetFull:    {"400", "", "", "", "", ""},
		azuresim.CodeImageRefused:  {"", "", "403", "", "", ""},
		azuresim.CodeUnregistered:  {"", "", "", "409", "", ""},
		azuresim.CodePolicyRefused: {"403", "403", "403", "403", "", ""},
		azuresim.CodeLocked:        {"409", "409", "409", "409", "409", ""},
		azuresim.CodeUnauthorized:  {"403", "403", "403", "403", "403", ""},
	} {
		g := running(t, 2)
		g.Refusals = []azuresim.Refusal{g.RefusalFor(code)}
		var got []string
		for _, r := range []reply{
			g.call(http.MethodPatch, setPath, capacity(3)), g.call(http.MethodPatch, setPath, capacity(2)), g.call(http.MethodPatch, setPath, withImage(image)),
			g.call(http.MethodPut, settingsPath+"/auto", setting("")), g.call(http.MethodDelete, setPath, ""), g.call(http.MethodGet, settingsPath, ""),
		} {
			got = append(got, strings.TrimSuffix(r.refusal(), " "+code))
		}
		expect(t, got, want)
	}

	g := running(t, 1)
	g.Refusals = []azuresim.Refusal{{Code: azuresim.CodeUnauthorized, Reads: true}}
	expect(t, g.call(http.MethodGet, setsPath, "").refusal(), "403 AuthorizationFailed")
}

func TestADeletedGroup(t *testing.T) {
	g := running(t, 1)
	g.DeleteGroup()
	expect(t, g.call(http.MethodGet, setsPath, "").refusal(), "404 ResourceGroupNotFound")
	g.MissingGroupForbidden = true
	expect(t, g.call(http.MethodGet, setsPath, "").refusal(), "403 AuthorizationFailed")
}

func TestWritesWithNoEffect(t *testing.T) {
	always := func(azuresim.Call) bool { return true }
	g := empty(t)
	g.Ignore = always
	created := g.call(http.MethodPut, setPath, sample)
	g.settle()
	expect(t, []any{created.status, g.outcome(created), len(g.list(setsPath))}, []any{201, "Succeeded", 0})

	g = running(t, 2)
	g.scaleBetween(2, 2)
	sets, settings := g.list(setsPath), g.list(settingsPath)
	g.Ignore = always
	expect(t, []string{
		g.patch(capacity(5)), g.patch(token("next")), g.post("delete", "0"), g.call(http.MethodDelete, setPath, "").code(),
		g.call(http.MethodPut, settingsPath+"/auto", setting("")).code(), g.call(http.MethodDelete, settingsPath+"/auto", "").code(),
	}, make([]string, 6))
	g.settle()
	expect(t, []any{g.list(setsPath), g.list(settingsPath), g.ids(), g.set().CustomData}, []any{sets, settings, []int{0, 1}, "first"})
}

func TestAPolicyPutsATagBack(t *testing.T) {
	g := running(t, 1)
	g.PolicyTags = map[string]string{"cost": "theirs"}
	for _, patch := range []string{capacity(1), `{"tags":{"owner":"us"}}`, `{"tags":{"owner":"us","Cost":"ours"}}`} {
		g.accept(patch)
		expectAt(t, g.listedSet(), object{"tags": object{"owner": "us", "cost": "theirs"}, "etag": `"2"`})
	}
	g.call(http.MethodPut, settingsPath+"/auto", setting(`"tags":{"cost":"ours"},`))
	expect(t, g.Setting("auto").Tags(), object{"cost": "theirs"})
}
