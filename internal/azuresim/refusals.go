package azuresim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The codes of refusals that are not the request's fault.
const (
	CodeSizeRefused   = "SkuNotAvailable"
	CodeImageRefused  = "LinkedAuthorizationFailed"
	CodePolicyRefused = "RequestDisallowedByPolicy"
	CodeUnauthorized  = "AuthorizationFailed"
	CodeLocked        = "ScopeLocked"
	CodeSubnetFull    = "SubnetIsFull"
	CodeUnregistered  = "MissingSubscriptionRegistration"
	CodeThrottled     = "TooManyRequests"
	// CodeQuota is also the code of a write to a scale set that is being deleted.
	CodeQuota = "OperationNotAllowed"
	// CodeUnknownInstance is for a delete or an upgrade that names one.
	CodeUnknownInstance = "InvalidParameter"
	// CodeModelLimit is made up. Only the status of that refusal is known, which is 400.
	CodeModelLimit = "MaxModelsExceeded"
	// CodeSettingLimit and its status 409 are assumed. Only the limit of 100 autoscale settings is documented.
	CodeSettingLimit = "AutoscaleSettingLimitExceeded"
)

// statusOf returns the status that goes with a code. It is 403 for one that it does not know.
func statusOf(code string) int {
	switch code {
	case CodeSizeRefused, CodeLocked, CodeUnregistered, CodeQuota:
		return http.StatusConflict
	case CodeSubnetFull, CodeUnknownInstance, CodeModelLimit:
		return http.StatusBadRequest
	case CodeThrottled:
		return http.StatusTooManyRequests
	}
	return http.StatusForbidden
}

// RefusalFor returns a refusal with a code, of the writes that Azure refuses with it. For
// [CodeLocked], [CodeUnauthorized] and any other code that is every write.
func (c *Cloud) RefusalFor(code string) Refusal {
	r := Refusal{Code: code}
	switch code {
	case CodeQuota, CodeSubnetFull:
		r.When = func(call Call) bool {
			have := 0
			if s := find(c.sets, call.Name); s != nil {
				have = s.Capacity
			}
			return int(At[float64](call.Body, "sku.capacity")) > have
		}
	case CodePolicyRefused:
		r.When = func(call Call) bool { return call.Method == http.MethodPut || call.Method == http.MethodPatch }
	case CodeImageRefused:
		r.When = func(call Call) bool {
			return slices.ContainsFunc([]string{imagePath, nicsPath, identitiesPath}, func(path string) bool { return At[any](call.Body, path) != nil })
		}
	case CodeUnregistered:
		r.When = func(call Call) bool { return call.Resource == string(Settings) }
	}
	return r
}

// Refusal refuses each write that meets all of the conditions that it has set.
// It goes by the request alone, so a value counts even if it is unchanged. Letter
// case is ignored, and the writes of actors such as [Cloud.Edit] are never refused.
type Refusal struct {
	// Size is a VM size. The answer is 409 with [CodeSizeRefused].
	Size string
	// Image is the end of a [Build.Image], or all of it. The answer is 403 with [CodeImageRefused].
	Image string
	// Tag is a tag's name, on a scale set or a setting. The answer is 403 with [CodePolicyRefused].
	Tag string
	// When is any other condition. Its answer is the same as for a tag.
	When func(Call) bool
	// UpdatesOnly refuses only updates of scale sets, as for a size that the
	// running instances' hardware lacks.
	UpdatesOnly bool
	// Reads refuses reads too.
	Reads bool
	// Code, if set, replaces the usual one, and Status the one that goes with the code.
	Status int
	Code   string
}

// Matches reports whether the refusal applies to a call.
func (r Refusal) Matches(call Call) bool {
	hasTag := func() bool {
		for name := range At[Object](call.Body, "tags") {
			if strings.EqualFold(name, r.Tag) {
				return true
			}
		}
		return false
	}
	return (r.Reads || call.Method != http.MethodGet) && (!r.UpdatesOnly || call.Method == http.MethodPatch) &&
		(r.Size == "" || strings.EqualFold(At[string](call.Body, "sku.name"), r.Size)) &&
		(r.Image == "" || strings.HasSuffix(strings.ToLower(imageName(At[Object](call.Body, imagePath))), strings.ToLower(r.Image))) &&
		(r.Tag == "" || hasTag()) &&
		(r.When == nil || r.When(call))
}

func (c *Cloud) checkRefusals(call Call) *answer {
	for _, r := range c.Refusals {
		if !r.Matches(call) {
			continue
		}
		code := CodePolicyRefused
		if r.Size != "" {
			code = CodeSizeRefused
		} else if r.Image != "" {
			code = CodeImageRefused
		}
		code = cmp.Or(r.Code, code)
		return refuse(cmp.Or(r.Status, statusOf(code)), code)
	}
	return nil
}

// checkQuota refuses a write that needs so many more instances.
func (c *Cloud) checkQuota(more int) *answer {
	if c.QuotaRefuses && c.Quota != 0 && more > 0 && c.InstanceCount()+more > c.Quota {
		return refuse(http.StatusConflict, CodeQuota)
	}
	return nil
}

// atModelLimit reports whether the scale set can take no new model.
func (c *Cloud) atModelLimit(s *ScaleSet) bool {
	return c.ModelLimit > 0 && s.ModelsInUse() >= c.ModelLimit
}

type throttle struct {
	until time.Time
	when  func(Call) bool
}

// Throttle answers 429 for so long on the simulation's clock, with the time left
// in Retry-After. It applies to the calls that when accepts, or to all if that is nil.
func (c *Cloud) Throttle(length time.Duration, when func(Call) bool) {
	c.throttles = append(c.throttles, throttle{c.Now().Add(length), when})
}

// Unthrottle ends every throttle early.
func (c *Cloud) Unthrottle() { c.throttles = nil }

func (c *Cloud) checkThrottles(call Call) *answer {
	c.throttles = slices.DeleteFunc(c.throttles, func(t throttle) bool { return !t.until.After(c.Now()) })
	var left time.Duration
	for _, t := range c.throttles {
		if t.when == nil || t.when(call) {
			left = max(left, t.until.Sub(c.Now()))
		}
	}
	if left == 0 {
		return nil
	}
	a := refuse(http.StatusTooManyRequests, CodeThrottled)
	a.retryAfter = left
	return a
}
