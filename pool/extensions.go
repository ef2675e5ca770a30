package pool

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Extension is a VM extension, such as a GPU driver. Its first four fields are required.
type Extension struct {
	// Name is unique among a pool's extensions, in any letter case. So is the pair of Publisher and Type.
	Name      string `json:"name"`
	Publisher string `json:"publisher"`
	Type      string `json:"type"`
	// Version is major.minor, such as "1.6". Azure may install a later minor version.
	Version string `json:"version"`
	// Settings is any JSON object. Whoever can read the scale set can read it, so it must hold no secret.
	Settings json.RawMessage `json:"settings,omitempty"`
	// ProtectedSettingsSecretURL names the version of a Key Vault secret that holds the protected
	// settings, and KeyVaultID its vault. Each needs the other.
	ProtectedSettingsSecretURL string `json:"protected_settings_secret_url,omitempty"`
	KeyVaultID                 string `json:"key_vault_id,omitempty"`
}

// maxSettings is for all extensions together. Every list of scale sets and of instances repeats them.
const maxSettings = 256 << 10

var (
	extensionName    = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	extensionVersion = regexp.MustCompile(`^\d+\.\d+$`)
	secretURL        = regexp.MustCompile(`(?i)^https://[a-z0-9.-]+(:\d+)?/secrets/[a-z0-9-]+(/[a-z0-9]*)?$`)
)

func (v Variables) checkExtensions(fs *faults, rows *rowFaults) {
	fits := v.settingsFit()
	if !fits {
		fs.add(ErrInvalid, "extensions", "have more than %d KiB of settings, which is the limit; shorten them", maxSettings>>10)
	}
	for i, e := range v.Extensions {
		path := fmt.Sprintf("extensions[%d].", i)
		if first := slices.IndexFunc(v.Extensions, func(other Extension) bool { return strings.EqualFold(other.Name, e.Name) }); first < i && e.Name != "" {
			fs.add(ErrInvalid, path+"name", "%s is also the name of extensions[%d]; give each extension its own", quote.Text(e.Name), first)
		}
		e.check(fs, path)
		rows.report(fs, path+"key_vault_id")
		if fits && !model.ValidSettings(e.Settings) {
			fs.add(ErrInvalid, path+"settings", "is no JSON object, or has a repeated key or a number that is too large; correct it")
		}
	}
}

func (e Extension) check(fs *faults, path string) {
	require := func(field, value string, form *regexp.Regexp, wayOut string) {
		if value == "" {
			fs.add(ErrInvalid, path+field, "is missing; set it")
		} else if !form.MatchString(value) {
			fs.add(ErrInvalid, path+field, "%s is no %s of an extension; %s", quote.Text(value), field, wayOut)
		}
	}
	const letters = `use letters, digits, ".", "_" and "-"`
	require("name", e.Name, extensionName, letters)
	require("publisher", e.Publisher, extensionName, letters)
	require("type", e.Type, extensionName, letters)
	require("version", e.Version, extensionVersion, `use major.minor, such as "1.6"`)
	switch url := e.ProtectedSettingsSecretURL; {
	case url == "" && e.KeyVaultID != "":
		fs.add(ErrInvalid, path+"protected_settings_secret_url", "is missing and key_vault_id is set; set both or neither")
	case url != "" && e.KeyVaultID == "":
		fs.add(ErrInvalid, path+"key_vault_id", "is missing and protected_settings_secret_url is set; set both or neither")
	case url != "" && !secretURL.MatchString(url): // it is not quoted, since it may be the secret itself
		fs.add(ErrInvalid, path+"protected_settings_secret_url", "is no URL of a secret; write it like https://VAULT.vault.azure.net/secrets/NAME/VERSION")
	}
}

func (v Variables) settingsFit() bool {
	size := 0
	for _, e := range v.Extensions {
		size += len(e.Settings)
	}
	return size <= maxSettings
}

// extensions returns none if the settings are too large to be worth reading.
func (v Variables) extensions() (all []model.Extension) {
	if !v.settingsFit() {
		return nil
	}
	for _, e := range v.Extensions {
		all = append(all, model.Extension{
			Name: e.Name, Publisher: e.Publisher, Type: e.Type, Version: e.Version,
			Settings: string(e.Settings), SecretURL: e.ProtectedSettingsSecretURL, VaultID: e.KeyVaultID,
		})
	}
	return all
}

func (v Variables) warnOfExtensions(ns *notices) {
	isGPUDriver := func(e Extension) bool {
		return strings.EqualFold(e.Publisher+"."+e.Type, "Microsoft.HpcCompute.NvidiaGpuDriverLinux")
	}
	if v.RawBootstrap && len(v.Extensions) > 0 {
		ns.add(WarnUnsupportedCombination, "extensions need the Azure Linux agent, which images for raw_bootstrap, "+
			"such as Talos, usually do not run, so provisioning would time out; "+
			"remove the extensions, or use an image with the agent")
	}
	if v.hasSecureBoot() && slices.ContainsFunc(v.Extensions, isGPUDriver) {
		ns.add(WarnUnsupportedCombination, "extensions: NvidiaGpuDriverLinux does not work with secure boot, "+
			"which trusted_launch and confidential_vm turn on; unset that variable, or use an image with a signed driver")
	}
}
