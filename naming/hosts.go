package naming

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

const hostDigits = 6

// Hostname returns the name that Azure gives an instance: the scale set's name,
// then the decimal instance ID as 6 upper-case base-36 digits.
func Hostname(scaleSet, instanceID string) (string, error) {
	n, err := strconv.ParseUint(instanceID, 10, 64)
	digits := strconv.FormatUint(n, 36)
	if err != nil || len(digits) > hostDigits {
		return "", fmt.Errorf("instance ID %s is not a decimal number below 36^6", quote.Text(instanceID))
	}
	return scaleSet + strings.Repeat("0", hostDigits-len(digits)) + strings.ToUpper(digits), nil
}

// NodeName returns the name that an instance's Node must have for the cloud
// provider to find it: the hostname in lower case.
func NodeName(hostname string) string { return strings.ToLower(hostname) }

// ParseHostname undoes [Hostname]. It reads Node names too.
func ParseHostname(hostname string) (scaleSet, instanceID string, err error) {
	if cut := len(hostname) - hostDigits; cut > 0 {
		if n, err := strconv.ParseUint(hostname[cut:], 36, 64); err == nil {
			return hostname[:cut], strconv.FormatUint(n, 10), nil
		}
	}
	return "", "", fmt.Errorf("hostname %s is not a scale set's name followed by 6 base-36 digits", quote.Text(hostname))
}
