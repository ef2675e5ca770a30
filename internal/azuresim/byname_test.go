package azuresim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

const (
	notFound     = "404 ResourceNotFound"
	settingPath  = settingsPath + "/auto"
	instancePath = setPath + "/virtualMachines/1"
)

// readRejections returns the rejection of a GET of the scale set, of its setting and of instance 1.
func (g group) readRejections() (rejections []string) {
	for _, path := range []string{setPath, settingPath, instancePath} {
		rejections = append(rejections, g.call(http.MethodGet, path, "").refusal())
	}
	return rejections
}

func TestReadsByNameEqualTheListEntries(t *testing.T) {
	g := running(t, 2)
	g.scaleBetween(1, 5)
	expect(t, g.call(http.MethodGet, setPath, "").body, g.listedSet())
	expect(t, g.call(http.MethodGet, settingPath, "").body, g.list(settingsPath)[0])
	expect(t, g.call(http.MethodGet, instancePath+"?%24expand=instanceView", "").body, g.listedInstances()[1])
	expect(t, g.call(http.MethodGet, instancePath, "").body, g.list(setPath + "/virtualMachines")[1])
	expect(t, g.call(http.MethodGet, instancePath+"/instanceView", "").refusal(), "501 NotSimulated")
}

func TestReadsByNameIgnoreListFaults(t *testing.T) {
	g := running(t, 2)
	g.scaleBetween(1, 5)
	for _, list := range []azuresim.List{azuresim.ScaleSets, azuresim.Settings, azuresim.Instances} {
		g.Freeze(list)
	}
	g.OmitOnce(azuresim.ScaleSets, "")
	g.OmitOnce(azuresim.Settings, "")
	g.OmitOnce(azuresim.Instances, "pool")
	expect(t, g.readRejections(), []string{"", "", ""})

	g.post("delete", "1")
	expectAt(t, g.call(http.MethodGet, instancePath, "").body, object{"properties.provisioningState": "Deleting"})
	g.DeleteSetting(g.Setting("auto"))
	g.settle()
	expect(t, g.readRejections(), []string{"", "404 ResourceNotFound", "404 NotFound"})

	g.Linger, g.ParentNotFound = time.Hour, true
	g.Delete(g.set())
	g.settle()
	expect(t, g.readRejections(), []string{notFound, notFound, "404 ParentResourceNotFound"})
}

func TestReadsByNameReturnNotFoundAfterCreate(t *testing.T) {
	g := running(t, 2) // The scale set is one minute older than the setting.
	g.scaleBetween(1, 5)
	g.NotFoundAfterCreate = 2 * time.Minute
	expect(t, g.readRejections(), []string{notFound, notFound, notFound})
	expect(t, []int{len(g.list(setsPath)), len(g.list(settingsPath)), len(g.listedInstances())}, []int{1, 1, 2})
	g.Advance(time.Minute)
	expect(t, g.readRejections(), []string{"", notFound, ""})
	g.scaleBetween(1, 6) // An update does not restart the delay.
	g.Advance(time.Minute)
	expect(t, g.readRejections(), []string{"", "", ""})
}

func TestReadsByNameAreRecorded(t *testing.T) {
	g := running(t, 2)
	record := g.Record()
	g.Throttle(time.Minute, func(call azuresim.Call) bool { return call.Resource == "scaleSets" })
	g.readRejections()
	g.listedInstances()
	expect(t, record.Reads, []azuresim.Call{
		{Method: http.MethodGet, Resource: "settings", Name: "auto", Status: 404, Code: "ResourceNotFound"},
		{Method: http.MethodGet, Resource: "instances", Name: "pool", Instance: "1", Status: 200},
	})
	expect(t, []int{len(record.Listings), g.Counts.Reads, g.Counts.Throttled}, []int{1, 4, 1})
}
