package e2e

import (
	"encoding/base64"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

const payloadFormat = "#cloud-config\nruncmd: [kubeadm join --token %s]\n"

// payloadPrefix starts the line of base64 that has a payload. It encodes a multiple of three bytes, so the token does
// not change it.
var payloadPrefix = base64.StdEncoding.EncodeToString([]byte(payloadFormat[:42]))

// canJoin reports whether an instance with this custom data could join now.
func (env *testEnv) canJoin(customData string) bool {
	return env.Cluster.Tokens.CanJoin(customData, env.Now())
}

// hasCurrentToken reports whether custom data has the token of the inputs.
func (env *testEnv) hasCurrentToken(customData string) bool {
	return env.Cluster.Tokens.IsCurrent(customData)
}

// removePayload decodes custom data, and returns what the pool added to the bootstrap payload.
func (env *testEnv) removePayload(customData string) string {
	decoded, err := base64.StdEncoding.DecodeString(customData)
	fixture.Check(env.t, err)
	text := string(decoded)
	if strings.HasPrefix(text, payloadFormat[:42]) { // raw_bootstrap adds nothing.
		return ""
	}
	if start := strings.Index(text, payloadPrefix); start >= 0 {
		return strings.Replace(text, strings.Fields(text[start:])[0], "", 1)
	}
	return text
}
