package bootstrap

import (
	"bytes"
	"errors"
	"slices"
)

// cloudInitHeaders start the payloads that cloud-init has a handler for.
var cloudInitHeaders = []string{"#cloud-config", "## template:", "#!", "#include", "#cloud-boothook", "#part-handler"}

func cloudInitLayout(c Config, r registration, text []byte, _ bool) (layout, error) {
	// cloud-init ignores a payload whose header is not its first bytes.
	text = bytes.TrimLeft(text, whiteSpace+byteOrder)
	if _, ok := readIgnitionVersion(text); ok {
		return layout{}, errors.New(`the payload is an Ignition config, which cloud-init would ignore; set bootstrap_format to "ignition"`)
	}
	hookPart := base64Part("text/cloud-boothook", renderHook(c.AzureJSON, r))

	if isMessage(text) {
		var reader messageReader
		nested, err := reader.safeMessage(text)
		if err != nil {
			return layout{}, err
		}
		whole := message(hookPart, nested)
		return layout{
			plain:        whole,
			compressible: func() []byte { return whole },
			payloadText:  func() []byte { return bytes.Join(reader.decodeLeaves(), []byte("\n")) },
			recognized:   true,
		}, nil
	}

	// As text/plain, cloud-init goes by the header. As text/cloud-config it would skip jinja.
	const payloadType = `text/plain; charset="utf-8"`
	return layout{
		plain: message(hookPart, base64Part(payloadType, text)),
		// Base64 would hide the text's repetitions from gzip.
		compressible: func() []byte { return message(hookPart, quotedPart(payloadType, text)) },
		payloadText:  func() []byte { return text },
		recognized: slices.ContainsFunc(cloudInitHeaders, func(header string) bool {
			return len(text) >= len(header) && bytes.EqualFold(text[:len(header)], []byte(header))
		}),
	}, nil
}
