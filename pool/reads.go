package pool

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// ReadKind says what a [Read] gets. Later releases may add kinds, which a caller sends like any other.
type ReadKind = observe.ReadKind

// The kinds of read.
const (
	// ListScaleSets and ListSettings are pages of the resource group's scale sets and autoscale settings.
	ListScaleSets ReadKind = observe.ScaleSetList
	ListSettings  ReadKind = observe.SettingList
	// ListInstances and ListInterfaces are pages of one scale set's instances and network interfaces.
	ListInstances  ReadKind = observe.InstanceList
	ListInterfaces ReadKind = observe.InterfaceList
	// ListPublicIPs is a page of the public IP addresses of one scale set, if its model has them.
	ListPublicIPs ReadKind = observe.PublicIPList
	// GetScaleSet, GetSetting and GetInstance read one resource by name, because lists can be stale.
	GetScaleSet ReadKind = observe.ScaleSetByName
	GetSetting  ReadKind = observe.SettingByName
	GetInstance ReadKind = observe.InstanceByName
	// GetOperation polls an accepted delete of instances.
	GetOperation ReadKind = observe.OperationPoll
	// GetInstanceView reads why a scale set is Failed.
	GetInstanceView ReadKind = observe.ScaleSetView
)

// Read is one GET request that a pool needs.
type Read struct {
	Kind ReadKind
	// Path is the request's path and query. Send it to the Azure Resource Manager endpoint.
	Path string
	// Page counts a list's pages from 0. Link is the previous page's nextLink, of which Path is the path and query.
	Page int
	Link string
	// Optional is set if a failure of the read stops neither the outputs nor the plan.
	Optional bool

	read  observe.Read
	scope observe.Scope
}

// Response is the outcome of a [Read], or of a [Step] that writes to Azure.
type Response struct {
	// StatusCode is the HTTP status, or 0 if there was no response.
	StatusCode int
	// ErrorCode is Azure's name for an error, such as "ResourceNotFound". A 404 with none counts as a failure.
	ErrorCode string
	// Body is that of a read. The library keeps no reference to it.
	Body []byte
	// OperationURL is the header Azure-AsyncOperation of a write. Only its path and query are used.
	OperationURL string
	// Err says why the request failed. It may be nil if StatusCode shows the failure.
	Err error
}

// failure returns why the request did not succeed, or nil.
func (r Response) failure() error {
	if r.Err != nil || r.StatusCode/100 == 2 {
		return r.Err
	}
	return statusError(r.StatusCode, observe.ErrorCode(r.ErrorCode))
}

const (
	statusOK        = 200
	statusForbidden = 403
	statusNotFound  = 404
)

// isNotFound reports whether Azure says that the resource, its parent or its group does not exist.
func (r Response) isNotFound() bool {
	return r.StatusCode == statusNotFound && strings.HasSuffix(r.ErrorCode, "NotFound") &&
		r.ErrorCode != "SubscriptionNotFound"
}

// PendingReads returns the requests that observed is still missing: lists, next pages, reads by name and polls.
// Send them in order, pass each outcome to [Observed.AddResponse], and call it again until it returns none.
// Some reads depend on the time and the Nodes, so it must return none after those are set.
//
// A steady pool needs only lists. While a pool changes, its scale sets and settings are also read by name.
func (s Scope) PendingReads(observed Observed) (reads []Read) {
	if s.stored == nil {
		return nil
	}
	observation, err := s.observe(observed)
	if err != nil {
		return nil // Refresh and the plans return the error.
	}
	for _, pending := range observation.PendingReads() {
		path := cmp.Or(pathOfURL(pending.Link), s.readPath(pending.Resource))
		reads = append(reads, Read{
			Kind: pending.Kind, Path: path, Page: pending.Page, Link: pending.Link, Optional: pending.IsOptional,
			read: pending.Read, scope: observation.Observed.Scope,
		})
	}
	return reads
}

// AddResponse records the outcome of a read, whether it succeeded or not. To skip an Optional read, pass the zero Response.
//
// The error is an [ErrObserved] for a read that failed or a body that cannot be used. It is for logging:
// [Refresh] and the plans return it too, unless the read is Optional.
func (o *Observed) AddResponse(read Read, response Response) error {
	o.lists.Focus(read.scope)
	resource, err := read.read.Resource, response.failure()
	switch {
	case read.Optional && response.StatusCode == 0 && response.Err == nil:
		o.lists.SetFailed(resource, err)
		return nil
	case response.isNotFound() && (read.Kind != ListScaleSets || isGroupNotFound(read, response)):
		o.lists.SetNotFound(resource)
		return nil
	case read.Kind == GetInstanceView && response.StatusCode == statusForbidden:
		o.lists.SetNotFound(resource) // A retry would not help.
		return readFault(resource, err)
	case err == nil:
		err = o.addBody(read, response)
	}
	if err == nil {
		return nil
	}
	o.lists.SetFailed(resource, err)
	return readFault(resource, err)
}

func isGroupNotFound(read Read, response Response) bool {
	return read.Page == 0 && response.ErrorCode == "ResourceGroupNotFound"
}

// addBody leaves o unchanged after an error.
func (o *Observed) addBody(read Read, response Response) error {
	if response.StatusCode != statusOK {
		return statusError(response.StatusCode, "instead of 200")
	}
	lists := o.lists
	if err := lists.AddBody(read.read, response.Body); err != nil {
		return observedFault(err)
	}
	if link := lists.ResultOf(read.read.Resource).Next.Link; link != "" && pathOfURL(link) == "" {
		return errors.New("the next link is not a plain, whole URL")
	}
	o.lists = lists
	return nil
}

// pathOfURL returns the path and query of an absolute URL, or "".
func pathOfURL(link string) string {
	// Azure can leave a space in a link's query, and net/http would send it unescaped.
	u, err := url.Parse(strings.ReplaceAll(link, " ", "%20"))
	if err != nil || !u.IsAbs() || u.User != nil || !strings.HasPrefix(u.Path, "/") {
		return ""
	}
	return u.RequestURI()
}

// AssumeListsCurrent declares that the lists are complete and current, so that they answer every read by name.
// It is for files and tests. Against Azure, one stale list can then delete a Node or resize the pool.
func (o *Observed) AssumeListsCurrent() { o.lists.AssumeCurrent() }

// SetPublishError records that publishing the outputs failed. [PlanApply] then gives only the steps for the join
// token, and [PlanDestroy] none. Both return err. A nil err has no effect.
func (o *Observed) SetPublishError(err error) { o.publishError = err }

// describeRead names a read in an error.
func describeRead(resource observe.Resource) string {
	name := quote.Clip(resource.Name, 100)
	return map[ReadKind]string{
		ListScaleSets:   "listing the scale sets",
		ListSettings:    "listing the autoscale settings",
		ListInstances:   "listing the instances of " + name,
		ListInterfaces:  "listing the network interfaces of " + name,
		ListPublicIPs:   "listing the public IP addresses of " + name,
		GetScaleSet:     "reading scale set " + name,
		GetSetting:      "reading autoscale setting " + name,
		GetInstance:     "reading instance " + resource.InstanceID + " of " + name,
		GetOperation:    "polling the delete of instances",
		GetInstanceView: "reading why " + name + " is Failed",
	}[resource.Kind]
}

// readFault is the error of a read that failed. A fault in its body already names the list.
func readFault(resource observe.Resource, err error) error {
	if f, isFault := errors.AsType[Fault](err); isFault {
		f.Message = describeRead(resource) + ": " + f.Message
		return f
	}
	var fs faults
	fs.add(ErrObserved, string(resource.Kind), "%s: %v", describeRead(resource), err)
	fs[0].Cause = err
	return fs[0]
}

// unmetReadFault is the error of a required read that has failed, is incomplete or was omitted.
func unmetReadFault(resource observe.Resource, result observe.Result) error {
	const remediation = "call Scope.PendingReads and Observed.AddResponse until no read is pending, " +
		"with Scope.ForDestroy for a destroy"
	switch result.Status {
	case observe.Failed:
		return readFault(resource, result.Err)
	case observe.HasNextPage:
		return fault(ErrObserved, string(resource.Kind), "%s: the last page has a next link; add every page", describeRead(resource))
	default:
		return fault(ErrObserved, string(resource.Kind), "%s was omitted; %s", describeRead(resource), remediation)
	}
}
