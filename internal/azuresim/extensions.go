package azuresim

import (
	"regexp"
	"strings"
)

const extensionsPath = Profile + "extensionProfile.extensions"

var handlerVersion = regexp.MustCompile(`^\d+\.\d+$`)

// extensionsOf leaves out the bare entries of [Cloud.AddReference].
func extensionsOf(doc Object) (found []Object) {
	for _, extension := range objects(doc, extensionsPath) {
		if extension["properties"] != nil {
			found = append(found, extension)
		}
	}
	return found
}

func checkExtensions(doc Object) *answer {
	names, handlers := map[string]bool{}, map[string]bool{}
	for _, extension := range extensionsOf(doc) {
		name, p := strings.ToLower(At[string](extension, "name")), At[Object](extension, "properties")
		secret := At[Object](p, "protectedSettingsFromKeyVault")
		switch {
		case name == "" || names[name], At[string](p, "publisher") == "", At[string](p, "type") == "",
			!handlerVersion.MatchString(At[string](p, "typeHandlerVersion")), At[Object](p, "settings") == nil:
			return badRequest("InvalidExtension")
		case handlers[getHandler(extension)]:
			return badRequest("MultipleExtensionsPerHandler")
		case secret != nil && !isValidSecretReference(secret):
			return badRequest("InvalidKeyVaultReference")
		}
		names[name], handlers[getHandler(extension)] = true, true
	}
	return nil
}

var versionedSecretURL = regexp.MustCompile(`(?i)^https://[^/]+/secrets/[^/]+/[^/]+$`)

func isValidSecretReference(secret Object) bool {
	return versionedSecretURL.MatchString(At[string](secret, "secretUrl")) &&
		isID(At[string](secret, "sourceVault.id"), "Microsoft.KeyVault/vaults")
}

// getHandler returns an extension's publisher and type, in lower case.
func getHandler(extension Object) string {
	return strings.ToLower(At[string](extension, "properties.publisher") + "." + At[string](extension, "properties.type"))
}

// extensionsChangeInPlace is false if next adds an extension that the scale set forbids,
// or has another publisher or type under an existing name.
func extensionsChangeInPlace(current, next *model) bool {
	before, after := extensionsOf(current.doc), extensionsOf(next.doc)
	for _, old := range before {
		for _, extension := range after {
			sameName := strings.EqualFold(At[string](old, "name"), At[string](extension, "name"))
			if sameName && getHandler(old) != getHandler(extension) {
				return false
			}
		}
	}
	return !next.forbidsItsExtensions() || len(after) <= len(before)
}

// forbidsItsExtensions is a model that Azure's specification rules out. Azure rejects it.
func (m *model) forbidsItsExtensions() bool {
	return At[any](m.doc, Profile+"osProfile.allowExtensionOperations") == false && len(extensionsOf(m.doc)) > 0
}

func fillExtensionDefaults(doc Object) {
	for _, extension := range extensionsOf(doc) {
		fillDefault(extension, "properties.settings", Object{})
		delete(At[Object](extension, "properties"), "protectedSettings") // Azure never returns them.
	}
}

// appendExtensions writes the member in which an instance lists the extensions of its model, if it has any.
func (look instanceLook) appendExtensions(out []byte) []byte {
	list := At[[]any](look.model.doc, extensionsPath)
	if len(list) == 0 || look.sparse || look.full { // a full instance has an extension of its own
		return out
	}
	return look.spelling.appendMembers(out, "", Object{"resources": list})
}
