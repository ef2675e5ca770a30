package exports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// The limits are far above any real cluster. They bound the cost of a wrong
// document, and the size of what a pool stores from one.
const (
	maxDocument = 4 << 20
	maxZones    = 100
	maxZone     = 64
	maxText     = 2048
	maxSSHKey   = 64 << 10

	maxConfig = 1 << 20
	// Each value becomes an indented line of azure.json, so a short text of many
	// deep values would grow a hundredfold.
	maxConfigValues = 20_000
)

func checkZones(zones []string) error {
	switch {
	case len(zones) > maxZones:
		return &KeyError{Key: "failure_domains", Reason: fmt.Sprintf("has more than %d zones, which is the limit; list only the region's zones", maxZones)}
	case slices.ContainsFunc(zones, func(zone string) bool { return len(zone) > maxZone }):
		return &KeyError{Key: "failure_domains", Reason: fmt.Sprintf(`has a zone of more than %d bytes, which is the limit; use Azure's names, such as "1"`, maxZone)}
	case !quote.IsPrintable(strings.Join(zones, "")):
		return &KeyError{Key: "failure_domains", Reason: "has a zone with a control character; remove that character"}
	}
	return nil
}

// checkConfig checks the cloud provider's configuration before anything decodes
// it. Its errors quote nothing, as the text may hold a secret.
func checkConfig(config []byte) error {
	fault := func(format string, args ...any) error {
		return &KeyError{Key: "cloud_provider_config", Reason: fmt.Sprintf(format, args...)}
	}
	if len(config) == 0 {
		return nil
	}
	if len(config) > maxConfig {
		return fault("has %d bytes, and the limit is %d; make it smaller", len(config), maxConfig)
	}
	if kind := jsonread.NewCursor(config).Kind(); kind != jsonread.Object && kind != jsonread.Null {
		return fault("is not a JSON object; make it one")
	}
	if err := jsonread.Check(config); err != nil {
		return fault("is not a JSON object that can be read (%v); make it one", err)
	}
	if values := jsonread.Count(config); values > maxConfigValues {
		return fault("has %d values, and the limit is %d; make it smaller", values, maxConfigValues)
	}
	return nil
}
