package pool

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
)

// Each query names the API version that the SDK's client for that resource sends.
const (
	computeAPI   = "?api-version=2024-03-01"
	autoscaleAPI = "?api-version=2022-10-01"
	networkAPI   = "?api-version=2018-10-01"
)

// These follow the path of a resource group.
const (
	scaleSetsPath = "/providers/Microsoft.Compute/virtualMachineScaleSets"
	settingsPath  = "/providers/Microsoft.Insights/autoscalesettings"
)

// Request is the HTTP request of a [Step]. Its Body may hold bootstrap data, so do not log it.
type Request struct {
	// Path has the query too. Send it to the Azure Resource Manager endpoint.
	Method, Path string
	// IfMatch and IfNoneMatch are the headers If-Match and If-None-Match. Send those that are not empty.
	IfMatch, IfNoneMatch string
	// Body is JSON, or nil.
	Body []byte
}

// Request returns the HTTP request of a step that writes to Azure. It fails for a SaveState and a Drain.
func (s Step) Request() (Request, error) {
	scaleSet := s.groupPath + scaleSetsPath + "/" + url.PathEscape(s.Name)
	setting := s.groupPath + settingsPath + "/" + url.PathEscape(s.Name) + autoscaleAPI
	request, isWrite := map[StepKind]Request{
		CreateScaleSet:   {Method: "PUT", Path: scaleSet + computeAPI, IfNoneMatch: "*"},
		UpdateScaleSet:   {Method: "PATCH", Path: scaleSet + computeAPI, IfMatch: s.IfMatch},
		DeleteScaleSet:   {Method: "DELETE", Path: scaleSet + computeAPI},
		DeleteInstances:  {Method: "POST", Path: scaleSet + "/delete" + computeAPI},
		UpgradeInstances: {Method: "POST", Path: scaleSet + "/manualupgrade" + computeAPI},
		PutAutoscale:     {Method: "PUT", Path: setting},
		DeleteAutoscale:  {Method: "DELETE", Path: setting},
	}[s.Kind]
	if !isWrite || s.groupPath == "" {
		return Request{}, errors.New("the step is not a plan's write to Azure")
	}
	var err error
	request.Body, err = s.RequestJSON()
	return request, err
}

func (s Scope) groupPath() string {
	return "/subscriptions/" + url.PathEscape(s.SubscriptionID) + "/resourceGroups/" + url.PathEscape(s.ResourceGroup)
}

// readPath returns the path and query of a resource, or of the first page of a list.
func (s Scope) readPath(resource observe.Resource) string {
	scaleSets, settings := s.groupPath()+scaleSetsPath, s.groupPath()+settingsPath
	name := "/" + url.PathEscape(resource.Name)
	switch resource.Kind {
	case ListScaleSets:
		return scaleSets + computeAPI
	case ListSettings:
		return settings + autoscaleAPI
	case ListInstances:
		return scaleSets + name + "/virtualMachines" + computeAPI + "&$expand=instanceView"
	case ListInterfaces:
		return scaleSets + name + "/networkInterfaces" + networkAPI
	case ListPublicIPs:
		return scaleSets + name + "/publicipaddresses" + networkAPI
	case GetScaleSet:
		return scaleSets + name + computeAPI
	case GetSetting:
		return settings + name + autoscaleAPI
	case GetInstance:
		return scaleSets + name + "/virtualMachines/" + url.PathEscape(resource.InstanceID) + computeAPI + "&$expand=instanceView"
	case GetInstanceView:
		return scaleSets + name + "/instanceView" + computeAPI
	default:
		return "/" + strings.TrimLeft(resource.Name, "/") // An operation's path comes from the State.
	}
}

// maxOperationPath is the longest path of an operation that Azure gives.
const maxOperationPath = 4 << 10

// operationPath returns the path at which an operation is polled, or "" if operationURL is not that of an operation.
func operationPath(operationURL string) string {
	path := pathOfURL(operationURL)
	if len(path) > maxOperationPath || !strings.HasPrefix(strings.ToLower(path), "/subscriptions/") {
		return ""
	}
	return path
}

func statusError(statusCode int, detail string) error {
	return errors.New(strings.TrimSpace(fmt.Sprintf("Azure answered %d %s", statusCode, detail)))
}
