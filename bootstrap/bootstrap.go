// Package bootstrap turns a node's bootstrap data into Azure custom data.
//
// A cloud-config payload goes into a MIME message behind a boot hook, which
// writes azure.json and the node's labels and taints (see [Config.Hook]). An
// Ignition payload goes in unchanged, or inside a wrapper that adds the same
// files. A raw payload is the whole custom data.
//
// Bootstrap data holds a join token. No error quotes it, and [Payload] and
// [CustomData] hide it from fmt, log/slog and encoding/json.
package bootstrap

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// MaxSize is the most custom data that Azure takes, in bytes before base64.
const MaxSize = 65535

// Errors that callers may need to tell apart with [errors.Is].
var (
	// ErrNoPayload means that the payload is the zero value.
	ErrNoPayload = errors.New("there is no bootstrap data")
	// ErrTooLarge means that the custom data would be above [MaxSize].
	ErrTooLarge = errors.New("the custom data is too large")
	// ErrUndeliverableLabels means that the labels are valid, and that an
	// Ignition node, or one with a raw payload, could not be given them.
	ErrUndeliverableLabels = errors.New("the labels cannot reach the node")
	// ErrUndeliverableTaints means that the taints are valid, and that the node
	// would register without them or not at all.
	ErrUndeliverableTaints = errors.New("the taints cannot reach the node")
)

// Format is the kind of a payload.
type Format string

// The formats of Cluster API's bootstrap providers.
const (
	// CloudConfig is anything that cloud-init reads: cloud-config, with or
	// without jinja, a shell script or a MIME message.
	CloudConfig Format = "cloud-config"
	// Ignition is an Ignition config.
	Ignition Format = "ignition"
)

// Validate checks that f is a known format.
func (f Format) Validate() error {
	if f != CloudConfig && f != Ignition {
		return fmt.Errorf("%s is no bootstrap format; use %q or %q", quote.Text(string(f)), CloudConfig, Ignition)
	}
	return nil
}

// Config is what goes into custom data.
//
// A secret in AzureJSON is the value of a key that ends in "secret" or
// "password", at any depth and in any letter case, such as aadClientSecret. The
// file is then for root alone, and a Config hides the value from log/slog,
// encoding/json and the fmt verbs %v, %s, %q and %x. It cannot do so for numeric
// verbs such as %d, or from an unexported field, where fmt calls no method.
type Config struct {
	Payload Payload
	Format  Format
	// AzureJSON is the content of /etc/kubernetes/azure.json, which must be
	// JSON. If it is empty, no such file is written.
	AzureJSON []byte
	// Labels are the node's. Those that a kubelet may not give itself are left
	// out: see [DroppedLabels].
	Labels map[string]string
	// Taints are added to those of the payload, such as kubeadm's, when the node
	// registers. Their order has no effect. See [CheckTaints].
	Taints []Taint
	// Compress allows gzip for custom data that would not fit. A payload that
	// arrived gzipped allows it too.
	Compress bool
	// ExtendIgnition wraps an Ignition payload to add AzureJSON, Labels and Taints.
	// Without it, AzureJSON is not used, and labels, taints or gzip are errors.
	ExtendIgnition bool
	// Raw makes the payload the whole custom data, byte for byte and whatever it
	// holds. Labels and Taints are then errors, and no other field is used.
	Raw bool
}

// Build returns the custom data, which is never above [MaxSize]. Equal configs
// give equal bytes within one build of a program.
//
// The payload reaches the node byte for byte, except that gzip is unpacked, a
// byte order mark is removed, and so is white space before a cloud-init header.
// It is refused if it is empty, not base64, broken gzip, above 4 MiB unpacked,
// not UTF-8, or Ignition declared as [CloudConfig]. A MIME payload may have 1,000
// parts, nested 8 deep, with 256 KiB of headers in all. AzureJSON may have 1 MiB.
func Build(c Config) (CustomData, error) {
	if result := c.Payload.result; result.isFor(c) {
		return result.data, result.err
	}
	if c.Raw {
		return buildRaw(c)
	}
	if err := errors.Join(c.Format.Validate(), checkFileContents(c)); err != nil {
		return CustomData{}, err
	}
	text, gzipped, err := c.Payload.open()
	if err != nil {
		return CustomData{}, err
	}
	layout := cloudInitLayout
	if c.Format == Ignition {
		layout = ignitionLayout
	}
	r := newRegistration(c)
	l, err := layout(c, r, text, gzipped)
	if err != nil {
		return CustomData{}, err
	}
	data, err := l.encodeWithinLimit(c, len(text), gzipped)
	if err != nil {
		return CustomData{}, err
	}
	result := CustomData{data: new(string(data)), digest: sha256.Sum256(l.plain), recognized: l.recognized}
	if !r.isEmpty() {
		if result.labelsIgnoredBy, err = checkDelivery(l.payloadText(), c.Taints); err != nil {
			return CustomData{}, err
		}
	}
	return result, nil
}

// encodeWithinLimit returns l.plain if it fits in [MaxSize], and otherwise the compressed form, if that is allowed.
func (l layout) encodeWithinLimit(c Config, payloadSize int, gzipped bool) (data []byte, err error) {
	data, remediation := l.plain, "make the bootstrap data smaller"
	switch {
	case len(data) <= MaxSize || l.compressible == nil:
	case c.Compress || gzipped:
		if data, err = l.compressToFit(); err != nil {
			return nil, err
		}
		remediation = "it is compressed already, so " + remediation
	default:
		remediation = "set compress_bootstrap, or " + remediation
	}
	if len(data) > MaxSize {
		if hookSize := len(renderHook(c.AzureJSON, newRegistration(c))); hookSize > max(payloadSize, MaxSize/4) {
			remediation += ", or the labels and cloud_provider_config, which take more room than it does"
		}
		return nil, fmt.Errorf("%w: it has %d bytes and Azure takes %d; %s",
			ErrTooLarge, len(data), MaxSize, remediation)
	}
	return data, nil
}

// layout is one format's way to carry a payload.
type layout struct {
	plain []byte
	// compressible returns the input for gzip. It is nil if the node could not unpack the result.
	compressible func() []byte
	// wrapGzip returns the custom data that carries the gzip. It is nil if the gzip is the custom data.
	wrapGzip func(compressed []byte) ([]byte, error)
	// payloadText returns the payload's commands and files without their transfer encoding.
	payloadText func() []byte
	recognized  bool
}

// CustomData is a finished message for a scale set's osProfile.customData.
type CustomData struct {
	data            *string // fmt prints a nested pointer as an address
	digest          [sha256.Size]byte
	recognized      bool
	labelsIgnoredBy string
}

// Bytes returns a copy of the message, secrets and all.
func (d CustomData) Bytes() []byte { return []byte(ptr.Value(d.data)) }

// Base64 returns the message as Azure's API takes it, secrets and all.
func (d CustomData) Base64() string { return base64.StdEncoding.EncodeToString(d.Bytes()) }

// Len returns the message's size in bytes.
func (d CustomData) Len() int { return len(ptr.Value(d.data)) }

// Digest returns the hex SHA-256 of the message before any compression, so it
// does not depend on the compressor. Azure never returns custom data: store
// this to know when to write it again.
func (d CustomData) Digest() string { return hex.EncodeToString(d.digest[:]) }

// Recognized reports whether the payload starts as its format requires: with a
// header that cloud-init knows, or as JSON with an ignition.version. If not,
// the node will most likely boot and never join. A raw payload always counts.
func (d CustomData) Recognized() bool { return d.recognized }

// LabelsIgnoredBy returns "k0s", "MicroK8s", "k8s snap" or "custom kubelet.service" if there
// are labels and the payload installs that kubelet, which will not get them. Otherwise it returns "".
func (d CustomData) LabelsIgnoredBy() string { return d.labelsIgnoredBy }

// Equal reports whether d and e have the same digest.
func (d CustomData) Equal(e CustomData) bool { return d.digest == e.digest }

// String gives the size and the start of the digest.
func (d CustomData) String() string {
	return fmt.Sprintf("[redacted: %d bytes, sha256 %x]", d.Len(), d.digest[:4])
}

// Format prints [CustomData.String] for every verb.
func (d CustomData) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, d.String()) }

// MarshalText returns [CustomData.String], so encoders and loggers show no secret.
func (d CustomData) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// withFinalNewline returns text as a here-document would write it.
func withFinalNewline(text []byte) []byte {
	if bytes.HasSuffix(text, []byte("\n")) {
		return text
	}
	return append(bytes.Clone(text), '\n')
}
