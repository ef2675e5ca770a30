package driver

import (
	"net/url"
)

// Each query names the API version that the SDK's client for that resource sends.
const (
	computeAPI = "?api-version=2024-03-01"
	sizesAPI   = "?api-version=2021-07-01"
)

func subscriptionPath(id string) string { return "/subscriptions/" + url.PathEscape(id) }

func sizesQuery(p place) string {
	return subscriptionPath(p.subscription) + "/providers/Microsoft.Compute/skus" + sizesAPI +
		"&$filter=location%20eq%20%27" + url.QueryEscape(p.region) + "%27"
}

func quotaQuery(p place) string {
	return subscriptionPath(p.subscription) + "/providers/Microsoft.Compute/locations/" + url.PathEscape(p.region) + "/usages" + computeAPI
}
