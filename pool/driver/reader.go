package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// errPostponed is the outcome of a list that is not sent, because the last list calls are kept for join tokens.
var errPostponed = errors.New("few of the subscription's list calls are left")

// reader sends the reads of one observation.
type reader struct {
	*reconcile
	observed *pool.Observed
	// contexts has the deadline of each kind of read, from its first request on.
	contexts map[pool.ReadKind]context.Context
	cancels  []context.CancelFunc
	// groupList is the group's list that is being read, if pools share it.
	groupList *listCursor
	// listCallCount counts the requests for the list of scale sets.
	listCallCount int
}

func (r *reader) close() {
	r.groupList.finish(false)
	for _, cancel := range r.cancels {
		cancel()
	}
}

// readPending sends reads until none is pending.
func (r *reader) readPending(ctx context.Context) {
	page, release := r.client.takeBuffer()
	defer release()
	for reads := r.scope.PendingReads(*r.observed); len(reads) > 0; reads = r.scope.PendingReads(*r.observed) {
		for _, read := range reads {
			if read.Page == 0 {
				r.groupList.finish(true)
			}
			err := r.observed.AddResponse(read, r.respond(r.contextFor(ctx, read), read, page))
			if err == nil {
				continue
			}
			if r.groupList.finish(false); read.Optional {
				r.tolerate(err)
			}
			r.hasFailedScaleSetList = r.hasFailedScaleSetList || read.Kind == pool.ListScaleSets
			r.hasFailedRead = r.hasFailedRead || r.hasFailedScaleSetList || read.Kind == pool.ListInstances
		}
	}
	r.groupList.finish(true)
}

func (r *reader) contextFor(ctx context.Context, read pool.Read) context.Context {
	if r.contexts[read.Kind] == nil {
		var cancel context.CancelFunc
		if read.Optional && read.Kind != pool.GetScaleSet && read.Kind != pool.GetSetting {
			ctx, cancel = optionalShare(ctx)
		} else {
			ctx, cancel = share(ctx, 2)
		}
		r.contexts[read.Kind], r.cancels = ctx, append(r.cancels, cancel)
	}
	return r.contexts[read.Kind]
}

// respond returns the outcome of a read. Its body may be in page, which the next read overwrites.
func (r *reader) respond(ctx context.Context, read pool.Read, page *bytes.Buffer) pool.Response {
	if read.Kind == pool.ListSettings && read.Page == 0 {
		r.result.Postponed = r.postpones(r.listCallCount, len(r.scope.ScaleSets(*r.observed)) > 0)
	}
	switch read.Kind {
	case pool.ListScaleSets, pool.ListSettings:
		return r.readGroupList(ctx, read, page)
	case pool.ListInstances:
		if r.result.Postponed {
			return pool.Response{Err: errPostponed}
		}
	case pool.ListInterfaces, pool.ListPublicIPs:
		if r.driver.noAddresses {
			return pool.Response{}
		}
	default:
	}
	return r.send(ctx, read, page)
}

func (r *reader) send(ctx context.Context, read pool.Read, page *bytes.Buffer) pool.Response {
	if read.Link != "" {
		if err := r.client.checkLink(read.Link); err != nil {
			return pool.Response{Err: err}
		}
	}
	if read.Kind == pool.ListScaleSets {
		r.listCallCount++
	}
	err := r.client.getPage(ctx, read.Path, page)
	if read.Kind == pool.ListScaleSets && r.req.Deleting && hasStatus(err, http.StatusForbidden) {
		// A 403 is never taken for "gone", since a revoked role would then leave every instance behind.
		err = fmt.Errorf("%w; if the resource group was deleted, the role on it went too: "+
			"check that the group is gone, then remove the finalizer by hand", err)
	}
	if err != nil {
		return failedResponse(err)
	}
	return pool.Response{StatusCode: http.StatusOK, Body: page.Bytes()}
}

// readGroupList takes a page from another pool's list if it may, and otherwise offers its own to other pools.
func (r *reader) readGroupList(ctx context.Context, read pool.Read, page *bytes.Buffer) pool.Response {
	if r.driver.shared == nil {
		return r.send(ctx, read, page)
	}
	if read.Page == 0 {
		r.groupList = r.openGroupList(ctx, read.Kind)
	}
	if body, isShared := r.groupList.sharedPage(read.Page); isShared {
		return pool.Response{StatusCode: http.StatusOK, Body: body}
	}
	response := r.send(ctx, read, page)
	r.groupList.addPage(response.Body)
	return response
}

func failedResponse(err error) pool.Response {
	response := pool.Response{Err: err}
	if refused, isRefusal := errors.AsType[*AzureError](err); isRefusal {
		response.StatusCode, response.ErrorCode = refused.StatusCode, refused.Code
	}
	return response
}
