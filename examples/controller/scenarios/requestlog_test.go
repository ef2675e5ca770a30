package scenarios

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// requestLog records the URLs of a client's GET requests.
type requestLog struct {
	mu   sync.Mutex
	urls []url.URL
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func (l *requestLog) wrapTransport(next http.RoundTripper) http.RoundTripper {
	return roundTripperFunc(func(req *http.Request) (*http.Response, error) {
		if req.Method == http.MethodGet {
			l.mu.Lock()
			l.urls = append(l.urls, *req.URL)
			l.mu.Unlock()
		}
		return next.RoundTrip(req)
	})
}

// takeURLs returns the URLs since its last call.
func (l *requestLog) takeURLs() (urls []url.URL) {
	l.mu.Lock()
	defer l.mu.Unlock()
	urls, l.urls = l.urls, nil
	return urls
}

// azureWrites records the bodies of the requests to Azure.
type azureWrites struct{ bodies syncBuffer }

func (a *azureWrites) Do(req *policy.Request) (*http.Response, error) {
	if body := req.Body(); body != nil {
		_, err := io.Copy(&a.bodies, body)
		if err := errors.Join(err, req.RewindBody()); err != nil {
			return nil, err
		}
	}
	return req.Next()
}

func (a *azureWrites) contains(text string) bool { return strings.Contains(a.bodies.String(), text) }
