package azuresim

import (
	"net/http"
	"strings"
)

// Call is a request as Azure saw it.
type Call struct {
	Method string
	// Resource is "scaleSets", "instances", "interfaces", "settings", "sizes", "usages" or "operations".
	Resource string
	// Name is the scale set's or setting's in lower case, or an operation's ID. It is
	// empty for a list of scale sets or settings.
	Name string
	// Instance is the instance ID in the URL of one instance, and empty in a list of instances.
	Instance string
	// Action ends the URL of a scale set, in lower case: "delete", "manualupgrade" or "instanceview".
	Action string
	// Body is only to be read.
	Body Object
	// Status and Code are the answer's, once there is one.
	Status int
	Code   string
}

// kind is a text such as "POST scaleSets delete".
func (call Call) kind() string {
	return strings.TrimSpace(call.Method + " " + call.Resource + " " + call.Action)
}

// IsList reports whether the call is for a page of the [List] that its Resource names.
func (call Call) IsList() bool {
	listsAll := call.Name == "" || (call.Resource == "instances" && call.Instance == "") ||
		oneOf(call.Resource, string(Interfaces), string(PublicIPs))
	return call.Method == http.MethodGet && call.Resource != "" && call.Action == "" && listsAll
}

// IsReadByName reports whether the call is a GET of one scale set, setting, instance or operation.
func (call Call) IsReadByName() bool {
	return call.Method == http.MethodGet && call.Resource != "" && call.Action == "" && !call.IsList()
}

// route returns the group that answers a request, and reports whether the URL is
// that group's or the subscription's. The first group answers what belongs to none.
func (sub *Subscription) route(req *http.Request) (c *Cloud, call Call, routed bool) {
	c, call.Method = sub.groups[0], req.Method
	path := strings.ToLower(req.URL.Path)
	if rest, ok := strings.CutPrefix(path, sub.regionPath); ok {
		_, operation, isOperation := strings.Cut(rest, "/operations/")
		switch {
		case rest == "skus":
			call.Resource = string(Sizes)
		case strings.HasPrefix(rest, "locations/") && strings.HasSuffix(rest, "/usages"):
			call.Resource = string(Usages)
		case isOperation:
			call.Resource, call.Name = "operations", operation
			if o := sub.outcome(operation); o != nil {
				c = o.group
			}
		}
		return c, call, true
	}

	name, path, _ := strings.Cut(strings.TrimPrefix(path, sub.groupsPath), "/providers/")
	group := sub.byName[name]
	if group == nil {
		return c, call, false
	}
	var parts [5]string
	for n := range parts {
		parts[n], path, _ = strings.Cut(path, "/")
	}
	call.Name = parts[2]
	switch {
	case parts[0] == "microsoft.insights" && parts[1] == "autoscalesettings":
		call.Resource = "settings"
	case parts[0] == "microsoft.compute" && parts[1] == "virtualmachinescalesets":
		switch parts[3] {
		case "virtualmachines":
			call.Resource, call.Instance, call.Action = "instances", parts[4], path
		case "networkinterfaces":
			call.Resource, call.Action = "interfaces", parts[4]
		case "publicipaddresses":
			call.Resource, call.Action = string(PublicIPs), parts[4]
		default:
			call.Resource, call.Action = "scaleSets", parts[3]+parts[4]
		}
	}
	return group, call, true
}

// serve answers a call, unless a throttle or a rate limit stops it.
func (c *Cloud) serve(call Call, routed bool, req *http.Request) *answer {
	if a := c.checkThrottles(call); a != nil {
		return a
	}
	inGroup := !oneOf(call.Resource, string(Sizes), string(Usages), "operations")
	switch missing := !routed || (c.groupMissing && inGroup); {
	case missing && c.MissingGroupForbidden:
		return refuse(http.StatusForbidden, CodeUnauthorized)
	case missing:
		return refuse(http.StatusNotFound, "ResourceGroupNotFound")
	case !c.RateLimits:
		return c.perform(call, req)
	}
	return c.performWithinLimits(call, req)
}

func (c *Cloud) perform(call Call, req *http.Request) *answer {
	if a := c.checkRefusals(call); a != nil {
		return a
	}
	if call.IsList() {
		return c.list(List(call.Resource), call.Name, req.URL)
	}
	if call.Method != http.MethodGet && c.Ignore != nil && c.Ignore(call) {
		return c.acceptAndIgnore(call, req.Header)
	}
	switch call.kind() {
	case "GET scaleSets":
		return c.getScaleSet(call.Name, c.appendScaleSet)
	case "GET scaleSets instanceview":
		return c.getScaleSet(call.Name, appendScaleSetView)
	case "GET instances":
		return c.getInstance(call.Name, call.Instance, req.URL)
	case "GET settings":
		return c.getSetting(call.Name)
	case "GET operations":
		return c.getOperation(call.Name)
	case "PUT scaleSets":
		return c.putScaleSet(call.Name, c.withPolicyTags(call), req.Header)
	case "PATCH scaleSets":
		return c.patchScaleSet(call.Name, c.withPolicyTags(call), req.Header)
	case "DELETE scaleSets":
		return c.deleteScaleSet(call.Name)
	case "POST scaleSets delete":
		return c.deleteInstances(call.Name, call.Body)
	case "POST scaleSets manualupgrade":
		return c.upgradeInstances(call.Name, call.Body)
	case "PUT settings":
		return c.putSetting(call.Name, c.withPolicyTags(call))
	case "DELETE settings":
		return c.deleteSetting(call.Name)
	}
	// Writes to one instance, restarts and reimages end here.
	return refuse(http.StatusNotImplemented, "NotSimulated")
}
