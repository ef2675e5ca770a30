package driver

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// AzureError is a request that Azure refused. Get it with [errors.As]. Unlike an
// azcore.ResponseError it keeps neither the request nor the response, and is safe to log.
type AzureError struct {
	// StatusCode is the HTTP status, such as 429.
	StatusCode int
	// Code is Azure's name for the error, such as "SkuNotAvailable". It may be empty.
	Code string
	// Message is Azure's explanation, on one line and cut to about 1 KiB. What repeats
	// the request's bootstrap data is hidden.
	Message string
	// RetryAfter is how much longer Azure wants to be left alone, or 0 if it did not say.
	RetryAfter time.Duration
}

// Error gives the status, the code and the message. It leaves out RetryAfter, so
// that a condition made from it does not change in every reconcile.
func (e *AzureError) Error() string {
	text := strings.TrimSpace("Azure answered " + strconv.Itoa(e.StatusCode) + " " + cmp.Or(e.Code, http.StatusText(e.StatusCode)))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*AzureError](err)
	return ok && refused.StatusCode == status
}

const (
	maxCodeBytes    = 100
	maxMessageBytes = 1 << 10
)

// errorBody is an error as Azure writes it. Some services leave out the outer "error".
type errorBody struct {
	Error         *errorBody
	Code, Message string
	Details       []errorBody
}

// readAzureError avoids runtime.NewResponseError, which writes the whole response to azcore's log.
func readAzureError(resp *http.Response, sent []byte, now time.Time) *AzureError {
	// The status alone is a refusal, so a body that cannot be read only costs the explanation.
	text, _ := io.ReadAll(resp.Body)
	var body errorBody
	if jsonread.Unmarshal(text, &body, jsonread.AnyCase, jsonread.IgnoreWrongTypes) != nil {
		body = errorBody{}
	}
	if body.Error != nil {
		body = *body.Error
	}
	messages := []string{body.Message}
	for _, detail := range body.Details {
		messages = append(messages, detail.Message)
	}
	secret := customDataIn(sent)
	return &AzureError{
		StatusCode: resp.StatusCode,
		Code:       secret.mask(oneLine(cmp.Or(body.Code, resp.Header.Get("X-Ms-Error-Code")), maxCodeBytes)),
		Message:    secret.hideIn(oneLine(strings.Join(messages, " "), maxMessageBytes)),
		RetryAfter: retryAfter(resp.Header, now),
	}
}

func oneLine(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return strings.Join(strings.Fields(text), " ")
}
