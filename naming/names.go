// Package naming gives a machine pool's Azure resources their names and tags.
//
// A scale set's name holds a hash of its [Generation], so the name changes
// exactly when the scale set must be replaced. The name for given inputs is the
// same in every release.
package naming

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
)

// prefixLength leaves room for "-" and the hash in 50 characters.
const prefixLength = 41

// Generation holds the inputs whose change needs a new scale set. Every field is
// hashed as given, so apply defaults and canonical spellings first.
type Generation struct {
	// FailureDomains are the pool's own zones in any order, not those that it
	// takes from the cluster. Nil and empty are the same.
	FailureDomains []string
	// KubernetesVersion includes any suffix. Nil differs from "".
	KubernetesVersion *string
	// DiskType is the OS disk's storage account type, such as "Premium_LRS".
	DiskType string
	// Spot is whether the instances have Spot priority.
	Spot bool
	// TrustedLaunch is whether the instances have secure boot and a vTPM.
	TrustedLaunch bool
	// Options are further values whose change needs a new scale set, such as
	// "roll_token", by name. Nil and empty are the same, and add nothing to the hash.
	Options map[string]string
}

// String returns the compact JSON that is hashed.
func (g Generation) String() string {
	zones := append([]string{}, g.FailureDomains...)
	slices.Sort(zones)
	// The keys and their order are part of every name. Marshal cannot fail on these types.
	text, _ := json.Marshal(struct {
		FailureDomains    []string          `json:"failure_domains"`
		KubernetesVersion *string           `json:"kubernetes_version"`
		DiskType          string            `json:"os_disk_storage_account_type"`
		Spot              bool              `json:"spot"`
		TrustedLaunch     bool              `json:"trusted_launch"`
		Options           map[string]string `json:"options,omitempty"`
	}{zones, g.KubernetesVersion, g.DiskType, g.Spot, g.TrustedLaunch, g.Options})
	return string(text)
}

// ScaleSet returns the name of a pool's scale set: a DNS label of at most 50
// characters, whatever text poolName is.
//
// The name is "<prefix>-<hash>". The prefix is poolName in lower case, with
// every character outside a-z, 0-9 and "-" turned into "-". It is cut to 41,
// and loses one trailing and all leading hyphens. If nothing is left it is
// "pool". The hash is 8 hex digits of the SHA-256 of "<poolName>/<generation>".
func ScaleSet(poolName string, g Generation) string {
	prefix := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(poolName))
	prefix = strings.TrimSuffix(prefix[:min(len(prefix), prefixLength)], "-")
	if prefix = strings.TrimLeft(prefix, "-"); prefix == "" {
		prefix = "pool"
	}
	return prefix + "-" + shortHash(poolName+"/"+g.String())
}

// AutoscaleSetting returns the name of a scale set's autoscale setting.
func AutoscaleSetting(scaleSet string) string { return scaleSet + "-autoscale" }

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}
