package azuretest

import (
	"net/http"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// Read is a kind of GET by name. It shows the current state, and no fault of a [List] applies to it.
type Read string

// The reads by name.
const (
	ScaleSetRead Read = "scaleSets"
	InstanceRead Read = "instances"
	SettingRead  Read = "settings"
	// OperationRead is a poll of the URL in a write's Azure-AsyncOperation header.
	OperationRead Read = "operations"
)

func (r Read) matchCall(call azuresim.Call) bool {
	return call.IsReadByName() && call.Resource == string(r)
}

func (l List) matchCall(call azuresim.Call) bool { return call.IsList() && call.Resource == string(l) }

// FailRead returns 500 InternalServerError for every read of one kind. Lists are unaffected.
func (c *Cloud) FailRead(read Read) (restore func()) { return c.failCalls(read.matchCall) }

// FailList returns 500 InternalServerError for every page of one list. Reads by name are unaffected.
func (c *Cloud) FailList(list List) (restore func()) { return c.failCalls(list.matchCall) }

func (c *Cloud) failCalls(matches func(azuresim.Call) bool) (restore func()) {
	rejection := azuresim.Refusal{
		Reads: true, When: matches, Status: http.StatusInternalServerError, Code: "InternalServerError",
	}
	return c.impose(func() fault { return fault{refusal: &rejection} })
}

// ThrottleRead is [Cloud.Throttle] for the reads of one kind only.
func (c *Cloud) ThrottleRead(read Read, d time.Duration) (restore func()) {
	return c.throttleCalls(d, read.matchCall)
}

// ThrottleList is [Cloud.Throttle] for one list only.
func (c *Cloud) ThrottleList(list List, d time.Duration) (restore func()) {
	return c.throttleCalls(d, list.matchCall)
}

// LagIndex returns 404 for a read by name of a scale set or an autoscale setting that is younger
// than d, and of such a scale set's instances. ARM does that until its index of resources has
// replicated. Lists and writes are unaffected: add [Cloud.LagList] to hide the resource from a list too.
func (c *Cloud) LagIndex(d time.Duration) (restore func()) {
	return c.impose(func() fault { return fault{indexLag: d} })
}
