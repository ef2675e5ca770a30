package provider

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var azureRequests = prometheus.NewCounterVec(prometheus.CounterOpts{
	Name: "scaleset_pool_azure_requests_total",
	Help: `Requests to Azure. The result is the HTTP status, or "error" if there was no answer.`,
}, slices.Concat(poolLabels, []string{"method", "result"}))

type poolKey struct{}

// countRequestsFor tells [RequestCounter] whose requests it sees, since all pools share the driver.
func countRequestsFor(ctx context.Context, key client.ObjectKey) context.Context {
	return context.WithValue(ctx, poolKey{}, key)
}

// RequestCounter counts each pool's requests to Azure. Add it to the driver's PerCallPolicies.
type RequestCounter struct{}

// Do implements [policy.Policy].
func (RequestCounter) Do(req *policy.Request) (*http.Response, error) {
	resp, err := req.Next()
	result := "error"
	if resp != nil {
		result = strconv.Itoa(resp.StatusCode)
	}
	key, _ := req.Raw().Context().Value(poolKey{}).(client.ObjectKey)
	azureRequests.WithLabelValues(key.Namespace, key.Name, req.Raw().Method, result).Inc()
	return resp, err
}
