package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Extension is a VM extension.
type Extension struct {
	Name, Publisher, Type, Version string
	// Settings is a JSON object, or "".
	Settings string
	// SecretURL and VaultID say where the protected settings are. Both are set, or neither.
	SecretURL, VaultID string
}

// ValidSettings reports whether settings are empty, or an object that has one meaning
// and that the SDK can read back. One that it cannot would make the list of scale sets unreadable.
func ValidSettings(settings []byte) bool {
	var object map[string]any
	return len(settings) == 0 || (jsontext.Value(settings).IsValid() && json.Unmarshal(settings, &object) == nil)
}

// canonicalSettings follows RFC 8785. Nothing, null and {} are all "", since Azure may list one for another.
func (e Extension) canonicalSettings() string {
	settings := jsontext.Value(e.Settings)
	_ = settings.Canonicalize() // what is not valid stays as it is
	if text := string(settings); text != "{}" && text != "null" {
		return text
	}
	return ""
}

// ExtensionsKey is equal for extensions that mean the same, and "" for none.
// It is part of names and digests, so it never changes.
func ExtensionsKey(all []Extension) string {
	if len(all) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, e := range byName(all) {
		for _, text := range []string{e.Name, e.Publisher, e.Type, e.Version, e.SecretURL, e.VaultID} {
			_, _ = fmt.Fprintf(sum, "%s\n", strings.ToLower(text))
		}
		_, _ = fmt.Fprintf(sum, "%s\n", e.canonicalSettings())
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func byName(all []Extension) []Extension {
	return slices.SortedStableFunc(slices.Values(all), func(a, b Extension) int { return compareFold(a.Name, b.Name) })
}

// String has a hash in place of the settings, which may be a whole script.
func (e Extension) String() string {
	return fmt.Sprintf("%s (%s.%s %s, sha256 %.8s)", e.Name, e.Publisher, e.Type, e.Version, ExtensionsKey([]Extension{e}))
}

// ExtensionOf reads a listed extension of a scale set or of an instance.
func ExtensionOf(name string, p armcompute.VirtualMachineScaleSetExtensionProperties) Extension {
	settings, _ := json.Marshal(p.Settings) // it was decoded from JSON
	secret := ptr.Value(p.ProtectedSettingsFromKeyVault)
	return Extension{
		Name: name, Publisher: ptr.Value(p.Publisher), Type: ptr.Value(p.Type), Version: ptr.Value(p.TypeHandlerVersion),
		Settings: string(settings), SecretURL: ptr.Value(secret.SecretURL), VaultID: ptr.Value(ptr.Value(secret.SourceVault).ID),
	}
}

func (e Extension) resource() *armcompute.VirtualMachineScaleSetExtension {
	p := &armcompute.VirtualMachineScaleSetExtensionProperties{
		Publisher: &e.Publisher, Type: &e.Type, TypeHandlerVersion: &e.Version, AutoUpgradeMinorVersion: new(true),
	}
	if e.canonicalSettings() != "" {
		p.Settings = json.RawMessage(e.Settings) // as written, so that a large number keeps its digits
	}
	if e.SecretURL != "" {
		p.ProtectedSettingsFromKeyVault = &armcompute.KeyVaultSecretReference{SecretURL: &e.SecretURL, SourceVault: &armcompute.SubResource{ID: &e.VaultID}}
	}
	return &armcompute.VirtualMachineScaleSetExtension{Name: &e.Name, Properties: p}
}
