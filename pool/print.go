package pool

import (
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

// These types lack the methods below, so fmt and encoding/json take them field by field.
type (
	redactedInputs    Inputs
	redactedVariables Variables
)

func (v Variables) redacted() redactedVariables {
	v.ExternalClusterExports = redact.JSON(v.ExternalClusterExports)
	return redactedVariables(v)
}

func (in Inputs) redacted() redactedInputs {
	in.ClusterOutputs, in.Variables = redact.JSON(in.ClusterOutputs), Variables(in.Variables.redacted())
	return redactedInputs(in)
}

// Format prints the fields for any verb, with the bootstrap data and the secrets
// in the exports hidden.
func (in Inputs) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), in.redacted())
}

// MarshalJSON is for logs. It hides what [Inputs.Format] hides, and cannot be read back.
func (in Inputs) MarshalJSON() ([]byte, error) { return json.Marshal(in.redacted()) }

// Format prints the fields for any verb, with the secrets in ExternalClusterExports hidden.
func (v Variables) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), v.redacted())
}

// LogValue hides the same secrets from log/slog. The JSON form of Variables must
// keep them, since [ParseVariables] reads it back and nodes need them. So log
// Variables as a value of their own or inside [Inputs], and never as their JSON
// or inside a type of yours that is logged as JSON.
func (v Variables) LogValue() slog.Value { return slog.AnyValue(v.redacted()) }
