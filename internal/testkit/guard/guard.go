// Package guard checks two promises that several packages make: an oversized
// input is refused cheaply, and no printed form shows a secret.
package guard

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"
)

// Refusal fails the test unless run returns an error of at most 4 KiB that
// mentions limit, having allocated at most the given MiB in all. Allocation
// stands in for time, since it is the same on every machine.
func Refusal(t *testing.T, why, limit string, mebibytes uint64, run func() error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := run()
	runtime.ReadMemStats(&after)
	if err == nil || !strings.Contains(err.Error(), limit) || len(err.Error()) > 4<<10 {
		t.Errorf("%s: want a short error with %q, got %d bytes: %.500v", why, limit, len(fmt.Sprint(err)), err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; measuresAllocation && used > mebibytes<<20 {
		t.Errorf("%s: it allocated %d MiB, and may use %d", why, used>>20, mebibytes)
	}
}

// Hidden fails the test if one of the verbs or a log/slog handler shows the
// secret in v: as text, as numbers or in base64.
func Hidden[V any](t *testing.T, v V, secret string, verbs ...string) {
	t.Helper()
	var out bytes.Buffer
	for _, verb := range verbs {
		fmt.Fprintf(&out, strings.Repeat(verb+"\n", 4), v, &v, []V{v}, struct{ Field V }{v})
	}
	for _, handler := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
		slog.New(handler).With("with", v).Info("", "value", v, "pointer", &v, slog.Group("group", "value", v))
	}
	raw := []byte(secret)
	forms := []string{secret, fmt.Sprintf("%x", raw), strings.Trim(fmt.Sprintf("%d", raw), "[]"), strings.Trim(fmt.Sprintf("%#v", raw)[len("[]byte"):], "{}")}
	for shift := range 3 { // base64 depends on where the secret starts
		forms = append(forms, base64.StdEncoding.EncodeToString(raw[shift:shift+len(raw[shift:])/3*3]))
	}
	for line := range strings.Lines(out.String()) {
		for _, form := range forms {
			if strings.Contains(line, form) {
				t.Errorf("the secret shows as %q in %.300s", form, line)
			}
		}
	}
}

// MeasuresAllocation reports whether allocation is comparable to a limit. Under the race detector it is not.
func MeasuresAllocation() bool { return measuresAllocation }
