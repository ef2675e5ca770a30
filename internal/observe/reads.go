package observe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// ReadKind is a kind of GET request. Package pool documents each.
type ReadKind string

// The kinds.
const (
	ScaleSetList   ReadKind = "scale_sets"
	SettingList    ReadKind = "autoscale_settings"
	InstanceList   ReadKind = "instances"
	InterfaceList  ReadKind = "network_interfaces"
	PublicIPList   ReadKind = "public_ip_addresses"
	ScaleSetByName ReadKind = "scale_set"
	SettingByName  ReadKind = "autoscale_setting"
	InstanceByName ReadKind = "instance"
	OperationPoll  ReadKind = "operation"
	ScaleSetView   ReadKind = "instance_view"
)

// Resource identifies what a [Read] gets.
type Resource struct {
	Kind ReadKind
	// Name is that of the scale set or the setting, or the path of the operation. It is empty for a group's list.
	Name       string
	InstanceID string
}

// normalize ignores letter case, as Azure does.
func (r Resource) normalize() Resource {
	r.Name = strings.ToLower(r.Name)
	return r
}

// Read is one GET request.
type Read struct {
	Resource
	// Link is the nextLink of the previous page, and is empty for a first page.
	Link string
	// Page counts from 0.
	Page int

	byteCount int
	followed  *chain[string]
}

// ReadStatus is the outcome of reading a [Resource].
type ReadStatus uint8

// The outcomes.
const (
	NotRead ReadStatus = iota
	// HasNextPage is a list whose latest page has a next link.
	HasNextPage
	Found
	// NotFound is a 404.
	NotFound
	Failed
)

// OperationStatus is the status of an asynchronous operation.
type OperationStatus uint8

// The statuses. A failed or canceled operation may have had a part of its effect.
const (
	OperationUnknown OperationStatus = iota
	OperationInProgress
	OperationSucceeded
	OperationFailed
)

// Result is the outcome of the latest read of a [Resource].
type Result struct {
	Status ReadStatus
	// Err is set with [Failed], and Next with [HasNextPage].
	Err  error
	Next Read
	// Operation is that of an [OperationPoll], and FailureCode that of a [ScaleSetView].
	Operation   OperationStatus
	FailureCode string

	resource Resource
}

// No real list comes near these limits: a page of 1,000 instances has under 10 MiB.
const (
	maxListBytes = 256 << 20
	maxPages     = 2000
)

func (l *Lists) setResult(resource Resource, result Result) {
	result.resource = resource.normalize()
	l.results = l.results.with(result)
}

// setPage records a page of a list that the caller has read by itself.
func (l *Lists) setPage(resource Resource, nextLink string) {
	if nextLink == "" {
		l.setResult(resource, Result{Status: Found})
	} else {
		l.setResult(resource, Result{Status: HasNextPage, Next: Read{Resource: resource, Link: nextLink, Page: 1}})
	}
}

// ResultOf returns the outcome of the latest read of a resource.
func (l Lists) ResultOf(resource Resource) Result {
	resource = resource.normalize()
	for link := l.results; link != nil; link = link.before {
		if link.items[0].resource == resource {
			return link.items[0]
		}
	}
	return Result{}
}

// SetFailed records that a read returned an error.
func (l *Lists) SetFailed(resource Resource, err error) {
	l.setResult(resource, Result{Status: Failed, Err: err})
}

// SetNotFound records that a read returned 404.
func (l *Lists) SetNotFound(resource Resource) { l.setResult(resource, Result{Status: NotFound}) }

// AssumeCurrent makes the lists answer each read by name that is not made.
func (l *Lists) AssumeCurrent() { l.assumesCurrent = true }

// AddBody records the body of a successful read. After an error, the caller records the read as failed.
func (l *Lists) AddBody(read Read, body []byte) error {
	switch read.Kind {
	case ScaleSetByName, SettingByName, InstanceByName:
		return l.addResource(read.Resource, body)
	case OperationPoll:
		return l.addOperation(read.Resource, body)
	case ScaleSetView:
		return l.addScaleSetView(read.Resource, body)
	default:
		return l.addPage(read, body)
	}
}

func (l *Lists) addPage(read Read, page []byte) (err error) {
	next := Read{Resource: read.Resource, Page: read.Page + 1, byteCount: read.byteCount + len(page)}
	if next.byteCount > maxListBytes {
		return errorIn(string(read.Kind), "the list is over %d MiB", maxListBytes>>20)
	}
	switch read.Kind {
	case ScaleSetList:
		next.Link, err = l.AddScaleSetsJSON(page)
	case SettingList:
		next.Link, err = l.AddSettingsJSON(page)
	case InstanceList:
		next.Link, err = l.AddInstancesJSON(read.Name, page)
	case InterfaceList:
		next.Link, err = l.AddNetworkInterfacesJSON(page)
	case PublicIPList:
		next.Link, err = l.AddPublicIPAddressesJSON(page)
	default:
		err = errors.New("the read did not come from PendingReads")
	}
	switch {
	case err != nil:
		return err
	case next.Link == "":
		l.setResult(read.Resource, Result{Status: Found})
		return nil
	case slices.Contains(read.followed.all(), next.Link):
		return errorIn(string(read.Kind), "the next link leads back to an earlier page")
	case next.Page >= maxPages:
		return errorIn(string(read.Kind), "the list has more than %d pages", maxPages)
	}
	next.followed = read.followed.with(next.Link)
	l.setResult(read.Resource, Result{Status: HasNextPage, Next: next})
	return nil
}

// addResource adds a resource that was read by name. It replaces the listed one.
func (l *Lists) addResource(resource Resource, body []byte) (err error) {
	page, name := fmt.Appendf(nil, "[%s]", body), ""
	switch resource.Kind {
	case ScaleSetByName:
		name, err = l.addScaleSetByName(page)
	case SettingByName:
		name, err = l.addSettingByName(page)
	default:
		name, err = l.addInstanceByName(resource, page)
	}
	if err != nil {
		return err
	}
	if !strings.EqualFold(name, resource.lastSegment()) {
		return errorIn(string(resource.Kind), "the response is not the resource %s", resource.lastSegment())
	}
	l.setResult(resource, Result{Status: Found})
	return nil
}

func (r Resource) lastSegment() string {
	if r.Kind == InstanceByName {
		return r.InstanceID
	}
	return r.Name
}

func (l *Lists) addOperation(resource Resource, body []byte) error {
	var operation struct {
		Status string `json:"status"`
	}
	if err := jsonread.Unmarshal(body, &operation); err != nil {
		return &Error{List: string(resource.Kind), Err: err}
	}
	statuses := map[string]OperationStatus{
		"inprogress": OperationInProgress, "succeeded": OperationSucceeded,
		"failed": OperationFailed, "canceled": OperationFailed,
	}
	l.setResult(resource, Result{Status: Found, Operation: statuses[strings.ToLower(operation.Status)]})
	return nil
}

func (l *Lists) addScaleSetView(resource Resource, body []byte) error {
	var view struct {
		Statuses []statusJSON `json:"statuses"`
	}
	if err := jsonread.Unmarshal(body, &view); err != nil {
		return &Error{List: string(resource.Kind), Err: err}
	}
	var failed Instance
	for _, status := range view.Statuses {
		failed.noteFailure(status.Code)
	}
	code, _, _ := strings.Cut(failed.FailureCode, "/")
	l.setResult(resource, Result{Status: Found, FailureCode: ErrorCode(code)})
	return nil
}
