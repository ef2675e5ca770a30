package bootstrap

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

// ignitionSpecs are the versions whose real parsers the wrapper is tested with.
var ignitionSpecs = []string{"2.3.0", "3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", "3.5.0"}

// plainVersion is what an error may show of a payload.
var plainVersion = regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){0,2}(-experimental)?$`)

// readIgnitionVersion reports false unless text is a JSON object with an ignition.version.
func readIgnitionVersion(text []byte) (version string, ok bool) {
	var config struct {
		Ignition struct {
			Version string `json:"version"`
		} `json:"ignition"`
	}
	err := jsonread.Unmarshal(text, &config)
	return config.Ignition.Version, err == nil && config.Ignition.Version != ""
}

// decodeIgnitionText returns the content of the units and the uncompressed inline files of
// config, one after another. It omits what it cannot decode, which Ignition itself reports.
func decodeIgnitionText(config []byte) []byte {
	var text []byte
	for decoder := jsontext.NewDecoder(bytes.NewReader(config), jsontext.AllowDuplicateNames(true)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return text
		}
		if token.Kind() == '"' {
			text = append(append(text, decodeDataURL(token.String())...), '\n')
		}
	}
}

// decodeDataURL returns the content of a data: URL. It returns any other value unchanged.
func decodeDataURL(value string) string {
	mediaType, content, found := strings.Cut(value, ",")
	if !found || !strings.HasPrefix(mediaType, "data:") {
		return value
	}
	content, _ = url.PathUnescape(content)
	if strings.HasSuffix(mediaType, ";base64") {
		decoded, _ := base64.StdEncoding.DecodeString(content)
		return string(decoded)
	}
	return content
}

func ignitionLayout(c Config, r registration, text []byte, gzipped bool) (layout, error) {
	version, recognized := readIgnitionVersion(text)
	if !c.ExtendIgnition {
		errs := r.rejectDelivery("an Ignition payload is passed unchanged; " +
			"set extend_ignition, or put them in the bootstrap config")
		if gzipped {
			errs = append(errs, errors.New("the payload is gzipped, and Ignition does not unpack custom data; "+
				"set extend_ignition, or turn off the bootstrap provider's compression"))
		}
		return layout{plain: text, recognized: recognized}, errors.Join(errs...)
	}

	switch {
	case !recognized:
		return layout{}, errors.New("the payload is not JSON with an ignition.version, so extend_ignition cannot wrap it; check bootstrap_format")
	case !slices.Contains(ignitionSpecs, version):
		return layout{}, fmt.Errorf("the payload has an unknown Ignition spec version (%s); use one of %s, or unset extend_ignition",
			shownVersion(version), strings.Join(ignitionSpecs, ", "))
	}

	w := newWrapper(version, c.AzureJSON, r)
	plain, err := w.around(ignitionSource{Source: dataURL(text)})
	l := layout{plain: plain, payloadText: func() []byte { return decodeIgnitionText(text) }, recognized: true}
	if version >= "3.1.0" { // earlier specs only warn of a gzipped child, then fail on it
		l.compressible = func() []byte { return text }
		l.wrapGzip = func(compressed []byte) ([]byte, error) {
			return w.around(ignitionSource{Source: dataURL(compressed), Compression: "gzip"})
		}
	}
	return l, err
}

func shownVersion(version string) string {
	if plainVersion.MatchString(version) {
		return version
	}
	return "not a version number"
}

// wrapper is an Ignition config in either spec's shape.
type wrapper struct {
	Ignition struct {
		Version string `json:"version"`
		Config  struct {
			Append []ignitionSource `json:"append,omitempty"` // 2.x
			Merge  []ignitionSource `json:"merge,omitempty"`  // 3.x
		} `json:"config"`
	} `json:"ignition"`
	Storage struct {
		Files []ignitionFile `json:"files,omitempty"`
	} `json:"storage"`
}

type ignitionSource struct {
	Source      string `json:"source"`
	Compression string `json:"compression,omitempty"`
}

type ignitionFile struct {
	Filesystem string         `json:"filesystem,omitempty"` // 2.x
	Path       string         `json:"path"`
	Mode       int            `json:"mode"`
	Overwrite  bool           `json:"overwrite,omitempty"` // 3.x
	Contents   ignitionSource `json:"contents"`
}

// newWrapper never compresses its files: a payload's file on the same path
// would inherit the compression.
func newWrapper(version string, azureJSON []byte, r registration) wrapper {
	var w wrapper
	w.Ignition.Version = version
	if len(azureJSON) > 0 {
		mode := 0o644
		if redact.HasSecret(azureJSON) {
			mode = 0o600
		}
		w.addFile(azureJSONPath, withFinalNewline(azureJSON), mode)
	}
	if !r.isEmpty() {
		for _, file := range r.renderFiles() {
			for _, path := range file.paths {
				w.addFile(path, []byte(file.content), 0o644)
			}
		}
	}
	return w
}

func (w *wrapper) addFile(path string, content []byte, mode int) {
	file := ignitionFile{Path: path, Mode: mode, Contents: ignitionSource{Source: dataURL(content)}}
	if w.isV2() {
		file.Filesystem = "root"
	} else {
		file.Overwrite = true // otherwise a file that the image already has fails the boot
	}
	w.Storage.Files = append(w.Storage.Files, file)
}

func (w wrapper) isV2() bool { return strings.HasPrefix(w.Ignition.Version, "2.") }

func (w wrapper) around(child ignitionSource) ([]byte, error) {
	if w.isV2() {
		w.Ignition.Config.Append = []ignitionSource{child}
	} else {
		w.Ignition.Config.Merge = []ignitionSource{child}
	}
	return json.Marshal(w)
}

func dataURL(content []byte) string {
	return "data:;base64," + base64.StdEncoding.EncodeToString(content)
}
