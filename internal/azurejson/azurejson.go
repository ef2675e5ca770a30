// Package azurejson decodes and encodes azure.json, the configuration file of cloud-provider-azure.
package azurejson

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// Config is a decoded azure.json. The schema is open, so values are untyped. A number is a [jsontext.Value].
type Config map[string]any

// Decode parses a JSON object. An empty document or null gives an empty Config.
func Decode(document []byte) (Config, error) {
	var config Config
	if len(document) > 0 {
		if err := jsonread.Unmarshal(document, &config, plainNumbers); err != nil {
			return nil, err
		}
	}
	if config == nil {
		config = Config{}
	}
	return config, nil
}

// ReadVMType returns the vmType of a document, or "" if it is not set or the document is invalid.
func ReadVMType(document []byte) string {
	var config struct {
		VMType string `json:"vmType"`
	}
	_ = jsonread.Unmarshal(document, &config, jsonread.AnyCase) // The field stays empty after an error.
	return config.VMType
}

// SetIdentity sets the client ID of the identity that the node authenticates with, or removes it if omit is true.
func (c Config) SetIdentity(clientID string, omit bool) {
	const identityKey = "userAssignedIdentityID"
	if omit {
		maps.DeleteFunc(c, func(key string, _ any) bool { return strings.EqualFold(key, identityKey) })
	} else {
		c[identityKey] = clientID
	}
}

// plainNumbers is an option that decodes a number as its exact, plain text. The
// cloud provider could not read 250.0 as a whole number.
var plainNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, out *any) error {
	if d.PeekKind() != '0' {
		return errors.ErrUnsupported // The library then decodes it as usual.
	}
	number, err := d.ReadValue()
	plain, _ := jsonread.PlainNumber(string(number))
	*out = jsontext.Value(cmp.Or(plain, string(number)))
	return err
}))
