package exports

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Validate returns an error that joins a [KeyError] for each key that a pool
// needs and that is missing or malformed. Only the failure domains and the cloud
// provider's configuration are optional, but see the flags of [Worker].
//
// The SSH key may have 64 KiB. Each other string may have 2,048 bytes, and no control
// character, no "." or ".." path segment, and none of these characters: ' " \ ? # %
func (e Exports) Validate() error {
	var errs []error
	for _, key := range e.listStringKeys() {
		errs = append(errs, key.validate())
	}
	return errors.Join(append(errs, checkZones(e.FailureDomains))...)
}

// syntax is the kind of string that a key holds.
type syntax int

const (
	// pathSegment becomes one segment of a URL or file path.
	pathSegment syntax = iota
	// asciiName is a pathSegment for which Azure has only ASCII values.
	asciiName
	resourceID
	sshKey
)

// stringKey is a string-valued key of the exports.
type stringKey struct {
	path, value string
	syntax      syntax
	// disabledBy is the path of the flag that disables the key, while that flag is true.
	disabledBy string
}

func (e Exports) listStringKeys() []stringKey {
	pathIf := func(flag bool, path string) string {
		if flag {
			return path
		}
		return ""
	}
	w := e.Worker
	noIdentity := pathIf(w.NoIdentity, "worker.no_identity")
	return []stringKey{
		{"subscription_id", e.SubscriptionID, asciiName, ""},
		{"region", e.Region, asciiName, ""},
		{"resource_group_name", e.ResourceGroupName, pathSegment, ""},
		{"worker_subnet_id", e.WorkerSubnetID, resourceID, ""},
		{"admin_username", e.AdminUsername, pathSegment, ""},
		{"admin_ssh_public_key", e.AdminSSHPublicKey, sshKey, ""},
		{"worker.identity_id", w.IdentityID, resourceID, noIdentity},
		{"worker.identity_client_id", w.IdentityClientID, resourceID, noIdentity},
		{
			"worker.network_security_group_id", w.NetworkSecurityGroupID, resourceID,
			pathIf(w.NoNetworkSecurityGroup, "worker.no_network_security_group"),
		},
		{
			"worker.application_security_group_id", w.ApplicationSecurityGroupID, resourceID,
			pathIf(w.NoApplicationSecurityGroup, "worker.no_application_security_group"),
		},
	}
}

func (k stringKey) validate() error {
	limit := maxText
	if k.syntax == sshKey {
		limit = maxSSHKey
	}
	switch {
	case k.disabledBy != "" && k.value != "":
		return &KeyError{Key: k.disabledBy, Reason: "is true and " + k.path + " is set; keep one of them"}
	case k.disabledBy != "":
		return nil
	case strings.TrimSpace(k.value) == "":
		return &KeyError{Key: k.path, Reason: "is missing or null; the cluster must export it", Missing: true}
	case len(k.value) > limit:
		reason := fmt.Sprintf("has %d bytes, and the limit is %d; check the value", len(k.value), limit)
		return &KeyError{Key: k.path, Reason: reason}
	case k.syntax != sshKey && strings.TrimSpace(k.value) != k.value:
		return k.newError("has white space around it; remove that")
	}
	return cmp.Or(k.checkCharacters(), k.checkName())
}

var asciiNamePattern = regexp.MustCompile(`^[A-Za-z0-9 ()_-]+$`)

// checkName rejects a name that cannot exist in Azure.
func (k stringKey) checkName() error {
	switch {
	case k.syntax == asciiName && !asciiNamePattern.MatchString(k.value):
		return k.newError("contains punctuation or a non-ASCII character; use ASCII letters, digits and hyphens")
	case k.syntax == pathSegment && strings.HasSuffix(k.value, "."):
		return k.newError("ends with a period, which Azure does not allow; remove it")
	}
	return nil
}

// checkCharacters rejects the characters that would change the structure of a URL, a $filter or a message.
func (k stringKey) checkCharacters() error {
	isDotSegment := func(segment string) bool { return segment == "." || segment == ".." }
	switch {
	case !quote.IsPrintable(strings.Join(strings.Fields(k.value), "")), k.syntax != sshKey && !quote.IsPrintable(k.value):
		return k.newError("contains a control character; remove it")
	case k.syntax == sshKey: // It may span lines, and its comment is free text.
		return nil
	case k.syntax != resourceID && strings.Contains(k.value, "/"):
		return k.newError(`holds a "/"; give the name alone, not a resource ID`)
	case strings.ContainsAny(k.value, `'"\?#%`):
		return k.newError(`contains one of ' " \ ? # %, which Azure does not allow in a name; remove it`)
	case slices.ContainsFunc(strings.Split(k.value, "/"), isDotSegment):
		return k.newError(`has the path segment "." or ".."; use the resource's name`)
	}
	return nil
}

// newError quotes the value, unless its escapes are so long that ten such errors would exceed an error's size limit.
func (k stringKey) newError(reason string) error {
	quoted := quote.Text(k.value)
	if len(quoted) > 310 {
		quoted = "the value"
	}
	return &KeyError{Key: k.path, Reason: quoted + " " + reason}
}

func checkRegion(region string) error {
	return stringKey{path: "region", value: region, syntax: pathSegment}.checkCharacters()
}
