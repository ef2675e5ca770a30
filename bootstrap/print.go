package bootstrap

import (
	"encoding/json"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

// redactedConfig is a [Config] with no secret, and without the methods that hide one.
type redactedConfig Config

func (c Config) redacted() redactedConfig {
	c.AzureJSON = redact.JSON(c.AzureJSON)
	return redactedConfig(c)
}

// String gives the fields with their names, and no secret. A Format method would
// cover more verbs, but a field has that name.
func (c Config) String() string { return fmt.Sprintf("%+v", c.redacted()) }

// MarshalJSON is for logs: it hides the payload and the secrets in AzureJSON,
// and cannot be read back.
func (c Config) MarshalJSON() ([]byte, error) { return json.Marshal(c.redacted()) }

// GoString is [Config.String] for the verb %#v.
func (c Config) GoString() string { return fmt.Sprintf("%#v", c.redacted()) }
