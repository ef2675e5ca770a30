package driver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// maxIgnoredBody is the most that is read of a response that is no page of a list.
const maxIgnoredBody = 1 << 20

// defaultClient stands in for azcore's own, which follows redirects and cannot be changed.
var defaultClient = sync.OnceValue(func() *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 10,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
		// Without pings, every request would go on using a connection that has died in silence.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 5 * time.Second},
	}}
})

// transport lies below azcore's policies, and guards what they do not.
type transport struct{ next policy.Transporter }

func newTransport(given policy.Transporter) transport {
	httpClient, isClient := given.(*http.Client)
	if given != nil && !isClient {
		return transport{given}
	}
	// On a redirect net/http passes the token to subdomains and other ports, and
	// the body and the auxiliary tokens to any host.
	own := *cmp.Or(httpClient, defaultClient())
	own.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return transport{&own}
}

// Do implements [policy.Transporter].
func (t transport) Do(req *http.Request) (*http.Response, error) {
	if _, isClient := t.next.(*http.Client); !isClient {
		// An http.Client inside the caller's transport cannot redirect a body that it cannot get again.
		req.GetBody = nil
	}
	resp, err := t.next.Do(req)
	if err != nil || resp == nil {
		return nil, cmp.Or(err, errors.New("the transport returned no response"))
	}
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	// net/http sets Response on a request that a redirect caused.
	if resp.Request != nil && resp.Request.Response != nil {
		return nil, errors.Join(errors.New("the transport followed a redirect; give one that does not"), resp.Body.Close())
	}
	if resp.StatusCode >= http.StatusMultipleChoices { // azcore reads an error's body whole, however long it is.
		resp.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(resp.Body, maxIgnoredBody), resp.Body}
	}
	return resp, nil
}

// origin says who receives a request, and with it the token.
type origin struct{ scheme, host, port string }

func originOf(u *url.URL) origin {
	// Azure's next links often spell the default port out.
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)}
}
