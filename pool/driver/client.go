package driver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

const defaultTimeout = 2 * time.Minute

// connection is what all of a driver's requests to Azure Resource Manager share.
type connection struct {
	pipeline runtime.Pipeline
	// endpoint has no "/" at its end, and origin is its scheme, host and port.
	endpoint  string
	origin    origin
	timeout   time.Duration
	now       func() time.Time
	throttles throttles
	// idlePage is the latest list's buffer, for the next list to use. To read each
	// page into new memory would take most of what a reconcile allocates.
	idlePage atomic.Pointer[bytes.Buffer]
}

// client makes the requests of one reconcile, one at a time.
type client struct {
	*connection
	// forgetsRefusals is set for a preview, whose refusals must hold no reconcile back.
	forgetsRefusals bool
	// remaining is what the responses so far said of the rate limits.
	remaining remaining
}

func newConnection(credential azcore.TokenCredential, options *arm.ClientOptions, now func() time.Time) (*connection, error) {
	o := ptr.Value(options)
	c := &connection{timeout: o.Retry.TryTimeout, now: now, throttles: throttles{active: map[throttleKey]throttle{}}}
	if c.timeout <= 0 {
		c.timeout = defaultTimeout
	}
	// Registering a provider would sleep and then send the write again, and one API
	// version cannot suit four services.
	o.DisableRPRegistration, o.APIVersion, o.Logging.IncludeBody = true, "", false
	o.Transport = newTransport(o.Transport)
	// The name and version only go into the User-Agent.
	inner, err := arm.NewClient("azure-machinepool", "v1.0.0", credential, &o)
	if err != nil {
		return nil, fmt.Errorf("driver: the client options: %w", err)
	}
	c.pipeline, c.endpoint = inner.Pipeline(), strings.TrimRight(inner.Endpoint(), "/")
	u, err := url.Parse(c.endpoint)
	if err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return nil, fmt.Errorf("driver: the cloud's endpoint %s is not a URL such as https://management.azure.com", quote.Text(c.endpoint))
	}
	c.origin = originOf(u)
	return c, nil
}

// request is one call. Its body may hold bootstrap data.
type request struct {
	method string
	// target is a path with its query, or a whole URL that was checked to be on the endpoint.
	target               string
	ifMatch, ifNoneMatch string
	body                 []byte
}

// write returns once Azure has accepted the request. operationURL is empty unless it is on the endpoint.
func (c *client) write(ctx context.Context, r request) (operationURL string, err error) {
	err = c.do(ctx, r, func(resp *http.Response) error {
		switch resp.StatusCode {
		case http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent:
			if link := resp.Header.Get("Azure-AsyncOperation"); c.checkLink(link) == nil {
				operationURL = link
			}
			// The status is the acceptance. Reading the rest only lets the connection be used again.
			_, _ = io.CopyN(io.Discard, resp.Body, maxIgnoredBody)
			return nil
		}
		return c.refusal(r, resp)
	})
	return operationURL, err
}

// do sends a request once, and gives the response to read unless its status is 300 or above.
func (c *client) do(ctx context.Context, r request, read func(*http.Response) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.throttles.check(r, c.now()); err != nil {
		return err
	}
	// Options in a context outweigh the client's, so this also overrules any that the caller put there.
	ctx, cancel := context.WithTimeout(policy.WithRetryOptions(ctx, policy.RetryOptions{MaxRetries: -1}), c.timeout)
	defer cancel()
	req, err := c.newRequest(ctx, r)
	if err != nil {
		return err
	}
	resp, err := c.pipeline.Do(req)
	if resp != nil {
		defer resp.Body.Close() //nolint:errcheck // All that matters of it has been read by then.
		c.remaining.read(resp.Header)
	}
	switch {
	case err != nil:
		return err
	case resp.StatusCode >= http.StatusMultipleChoices:
		return c.refusal(r, resp)
	}
	return read(resp)
}

func (c *client) newRequest(ctx context.Context, r request) (*policy.Request, error) {
	link := r.target
	if strings.HasPrefix(link, "/") {
		link = c.endpoint + link
	}
	req, err := runtime.NewRequest(ctx, r.method, link)
	if err != nil {
		return nil, err
	}
	// azcore would read each page into new memory.
	runtime.SkipBodyDownload(req)
	header := req.Raw().Header
	header.Set("Accept", "application/json")
	if r.ifMatch != "" {
		header.Set("If-Match", r.ifMatch)
	}
	if r.ifNoneMatch != "" {
		header.Set("If-None-Match", r.ifNoneMatch)
	}
	if r.body != nil {
		err = req.SetBody(streaming.NopCloser(bytes.NewReader(r.body)), "application/json")
	}
	return req, err
}

// refusal reads a response that is no success, and remembers its Retry-After.
func (c *client) refusal(r request, resp *http.Response) error {
	now := c.now()
	refused := readAzureError(resp, r.body, now)
	if !c.forgetsRefusals {
		c.throttles.add(r, *refused, now)
	}
	return refused
}
