package azuresim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"time"
)

type answer struct {
	status     int
	code       string // of an error
	body       []byte
	retryAfter time.Duration
	// rateLimitHeader has the remaining tokens of the rate limits, if they apply.
	rateLimitHeader http.Header
	// outcome is set if an operation was started.
	outcome *outcome
	// page is what a list showed, if that is being recorded.
	page *Listing
}

func refuse(status int, code string) *answer {
	body := appendString([]byte(`{"error":{"code":`), code)
	return &answer{status: status, code: code, body: append(body, `,"message":"refused by the simulation"}}`...)}
}

func badRequest(code string) *answer { return refuse(http.StatusBadRequest, code) }

// Do answers one request from an SDK client. A request whose context has ended
// gets that error, and has no effect.
func (sub *Subscription) Do(req *http.Request) (*http.Response, error) {
	c, call, routed := sub.route(req)
	var err error
	if call.Body, err = readBody(req); err != nil {
		return nil, fmt.Errorf("azuresim: the body is not a JSON object: %w", err)
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	a := c.injected(c.Before, call)
	if err := req.Context().Err(); err != nil { // The hook may have ended it.
		return nil, err
	}
	if a == nil {
		a = c.serve(call, routed, req)
		call.Status, call.Code = a.status, a.code
		if lost := c.injected(c.After, call); lost != nil {
			a = lost
		}
	}
	c.record.add(a.page)
	c.record.addRead(call, a)
	c.Counts.add(req.Method, a.status)
	return a.response(req), nil
}

func (a *answer) response(req *http.Request) *http.Response {
	header := http.Header{"Content-Type": {"application/json"}}
	if a.outcome != nil {
		header["Azure-Asyncoperation"] = []string{a.outcome.url()}
	}
	maps.Copy(header, a.rateLimitHeader)
	if a.retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int((a.retryAfter+time.Second-1)/time.Second)))
	}
	return &http.Response{
		StatusCode:    a.status,
		Status:        strconv.Itoa(a.status) + " " + http.StatusText(a.status),
		Header:        header,
		Body:          io.NopCloser(bytes.NewReader(a.body)),
		ContentLength: int64(len(a.body)),
		Request:       req,
	}
}

func readBody(req *http.Request) (Object, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return nil, nil
	}
	var text bytes.Buffer
	text.Grow(int(min(max(req.ContentLength, 0), 1<<20)) + bytes.MinRead)
	_, err := text.ReadFrom(req.Body)
	if err = errors.Join(err, req.Body.Close()); err != nil {
		return nil, err
	}
	return decode(text.Bytes())
}

func (c *Cloud) injected(hook func(Call) int, call Call) *answer {
	if hook == nil {
		return nil
	}
	status := hook(call)
	if status == 0 {
		return nil
	}
	a := refuse(status, "Injected")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		a.retryAfter = c.RetryAfter
	}
	return a
}
