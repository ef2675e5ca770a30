package exports

import (
	"fmt"
	"log/slog"

	"github.com/azuremachinepool/azure-machinepool/internal/redact"
)

// fields is [Exports] without its methods, which fmt and encoding/json take field by field.
type fields Exports

func (e Exports) redacted() fields {
	e.CloudProviderConfig = redact.JSON(e.CloudProviderConfig)
	return fields(e)
}

// Format prints the fields for any verb, with the secrets in CloudProviderConfig hidden.
func (e Exports) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), e.redacted())
}

// LogValue hides the same secrets from log/slog, whose JSON handler would
// otherwise write them out.
func (e Exports) LogValue() slog.Value { return slog.AnyValue(e.redacted()) }
