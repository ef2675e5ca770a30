package azuresim

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Object is a decoded JSON object. Paths are keys joined by ".", and a path
// through an array takes its first item.
type Object = map[string]any

// Paths that tests and the simulation share.
const (
	Profile  = "properties.virtualMachineProfile."
	NIC      = Profile + "networkProfile.networkInterfaceConfigurations.properties."
	IPConfig = NIC + "ipConfigurations.properties."
)

const (
	profilePath      = "properties.virtualMachineProfile"
	storagePath      = Profile + "storageProfile."
	diskPath         = storagePath + "osDisk."
	imagePath        = storagePath + "imageReference"
	ephemeralPath    = diskPath + "diffDiskSettings"
	securityPath     = Profile + "securityProfile"
	dataDisksPath    = storagePath + "dataDisks"
	controllerPath   = storagePath + "diskControllerType"
	maxPricePath     = Profile + "billingProfile.maxPrice"
	reservationPath  = Profile + "capacityReservation.capacityReservationGroup.id"
	nicsPath         = Profile + "networkProfile.networkInterfaceConfigurations"
	faultDomainsPath = "properties.platformFaultDomainCount"
	identitiesPath   = "identity.userAssignedIdentities"
	customDataPath   = Profile + "osProfile.customData"
)

// At returns the value at a path, or the zero value if there is none of that type.
func At[T any](o Object, path string) T {
	var value any = o
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		object, _ := value.(Object)
		value = object[key]
	}
	typed, _ := value.(T)
	return typed
}

// IDs returns the "id" of each item of the array at a path.
func IDs(o Object, path string) []string {
	var ids []string
	for _, item := range At[[]any](o, path) {
		object, _ := item.(Object)
		ids = append(ids, At[string](object, "id"))
	}
	return ids
}

// put sets the value at a path, making objects on the way.
func put(o Object, path string, value any) {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		o[key] = value
		return
	}
	next := o[key]
	if list, ok := next.([]any); ok && len(list) > 0 {
		next = list[0]
	}
	inner, ok := next.(Object)
	if !ok {
		inner = Object{}
		o[key] = inner
	}
	put(inner, rest, value)
}

func fillDefault(o Object, path string, value any) {
	if At[any](o, path) == nil {
		put(o, path, value)
	}
}

// objects returns the objects in the array at a path.
func objects(o Object, path string) (found []Object) {
	for _, item := range At[[]any](o, path) {
		if object, ok := item.(Object); ok {
			found = append(found, object)
		}
	}
	return found
}

func clone(value any) any {
	switch v := value.(type) {
	case Object:
		return cloneObject(v)
	case []any:
		out := make([]any, len(v))
		for i, inner := range v {
			out[i] = clone(inner)
		}
		return out
	}
	return value
}

func cloneObject(o Object) Object {
	out := make(Object, len(o))
	for key, inner := range o {
		out[key] = clone(inner)
	}
	return out
}

// same reports whether two values of a key mean the same to Azure, which ignores
// the letter case of IDs.
func same(key string, a, b any) bool {
	switch a := a.(type) {
	case Object:
		b, ok := b.(Object)
		if !ok || len(a) != len(b) {
			return false
		}
		for key, inner := range a {
			if other, ok := b[key]; !ok || !same(key, inner, other) {
				return false
			}
		}
		return true
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, func(a, b any) bool { return same(key, a, b) })
	case string:
		b, ok := b.(string)
		return ok && (a == b || ((key == "id" || strings.HasSuffix(key, "GalleryImageId")) && strings.EqualFold(a, b)))
	}
	return reflect.DeepEqual(a, b)
}

// keptApart reports whether a key of a request is one that the stored model lacks.
func keptApart(key string) bool { return key == "capacity" || key == "customData" }

// mergeInto applies a PATCH: objects merge and null removes, while arrays and
// the tag map are replaced whole. The model shares nothing with the patch.
func mergeInto(model, patch Object) {
	for key, value := range patch {
		object, isObject := value.(Object)
		switch {
		case keptApart(key):
		case value == nil && strings.HasPrefix(key, "/"): // An identity's key is its ID, in any letter case.
			maps.DeleteFunc(model, func(id string, _ any) bool { return strings.EqualFold(id, key) })
		case value == nil:
			delete(model, key)
		case isObject && key != "tags":
			have, wasObject := model[key].(Object)
			if !wasObject {
				have = make(Object, len(object))
				model[key] = have
			}
			mergeInto(have, object)
		default:
			model[key] = clone(value)
		}
	}
}

// changesNothing reports whether [mergeInto] would leave the model exactly as it is.
func changesNothing(model, patch Object) bool {
	for key, value := range patch {
		object, isObject := value.(Object)
		have, wasObject := model[key].(Object)
		switch {
		case keptApart(key):
		case isObject && wasObject && key != "tags":
			if !changesNothing(have, object) {
				return false
			}
		case value == nil && strings.HasPrefix(key, "/"), !reflect.DeepEqual(model[key], value):
			return false
		}
	}
	return true
}
