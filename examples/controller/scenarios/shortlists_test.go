package scenarios

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// shortLists makes Azure's next list of instances empty, once it is armed.
type shortLists struct{ armed atomic.Bool }

func (s *shortLists) Do(req *policy.Request) (*http.Response, error) {
	if !strings.HasSuffix(req.Raw().URL.Path, "/virtualMachines") || !s.armed.CompareAndSwap(true, false) {
		return req.Next()
	}
	const body = `{"value":[]}`
	return &http.Response{
		Request: req.Raw(), StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
	}, nil
}
