package observe

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/naming"
	"github.com/azuremachinepool/azure-machinepool/providerid"
)

// AddScaleSetsJSON adds a page of the group's scale sets.
func (l *Lists) AddScaleSetsJSON(page []byte) (nextLink string, err error) {
	var skipped []string
	sets, nextLink, err := readResources("scale_sets", page, &l.used.values, func(h *heading) *sdkReader[armcompute.VirtualMachineScaleSet] {
		id := string(h.Properties.UniqueID)
		if l.focus == nil || l.focus.ownsScaleSet(h.name(), id, h.ownership(l.focus.Owner)) {
			return scaleSetReader
		}
		skipped = append(skipped, strings.ToLower(h.name()))
		return nil
	})
	if err == nil {
		l.AddScaleSets(sets, nextLink)
		l.skipped = l.skipped.with(skipped...)
	}
	return nextLink, err
}

// AddSettingsJSON adds a page of the group's autoscale settings.
func (l *Lists) AddSettingsJSON(page []byte) (nextLink string, err error) {
	others := map[string]bool{}
	for _, name := range l.skipped.all() {
		others[name] = true
	}
	settings, nextLink, err := readResources("autoscale_settings", page, &l.used.values, func(h *heading) *sdkReader[armmonitor.AutoscaleSettingResource] {
		if l.focus == nil || h.ownership(l.focus.Owner) == naming.Owned {
			return settingReader
		}
		target, _ := providerid.ScaleSetFromResourceID(string(h.Properties.TargetResourceURI)) // Any other target has no name.
		name := strings.ToLower(target.Name())
		isNamedFor := func(scaleSet string) bool { return strings.EqualFold(h.name(), naming.AutoscaleSetting(scaleSet)) }
		switch {
		case others[name] && name != l.focus.Desired && isNamedFor(name): // It is another pool's.
			return nil
		case isNamedFor(name) || isNamedFor(l.focus.Desired):
			return settingReader
		}
		return otherSettingReader
	})
	if err == nil {
		l.AddSettings(settings, nextLink)
	}
	return nextLink, err
}

// heading is the part of a scale set or a setting that tells who owns it. A value of
// the wrong type is left out and is no error yet, since the entry may be another pool's.
type heading struct {
	Name       optionalText      `json:"name"`
	ID         optionalText      `json:"id"`
	Tags       ownerTags         `json:"tags"`
	Properties headingProperties `json:"properties"`

	// These belong in "properties". At the top, they show that the entry is flattened.
	FlatProfile       jsontext.Value `json:"virtualMachineProfile"`
	FlatProvisioning  jsontext.Value `json:"provisioningState"`
	FlatUpgradePolicy jsontext.Value `json:"upgradePolicy"`
	FlatUniqueID      jsontext.Value `json:"uniqueId"`
	FlatProfiles      jsontext.Value `json:"profiles"`
	FlatTarget        jsontext.Value `json:"targetResourceUri"`
}

type headingProperties struct {
	UniqueID          optionalText `json:"uniqueId"`
	TargetResourceURI optionalText `json:"targetResourceUri"`
	// These are most of the text.
	Profile  jsonread.Unread `json:"virtualMachineProfile"`
	Profiles jsonread.Unread `json:"profiles"`
}

// ownerTags are the tags that name an owner. To decode every tag would slow a group of many pools.
type ownerTags struct {
	Cluster   optionalText `json:"captf.io_cluster,case:ignore"`
	Namespace optionalText `json:"captf.io_namespace,case:ignore"`
	Kind      optionalText `json:"captf.io_kind,case:ignore"`
	Name      optionalText `json:"captf.io_name,case:ignore"`
}

type optionalText string

func (*heading) UnmarshalJSONFrom(d *jsontext.Decoder) error           { return skipUnless('{', d) }
func (*headingProperties) UnmarshalJSONFrom(d *jsontext.Decoder) error { return skipUnless('{', d) }
func (*ownerTags) UnmarshalJSONFrom(d *jsontext.Decoder) error         { return skipUnless('{', d) }
func (*optionalText) UnmarshalJSONFrom(d *jsontext.Decoder) error      { return skipUnless('"', d) }

// skipUnless does for one type what [jsonread.IgnoreWrongTypes] does for all, and is faster.
func skipUnless(kind jsontext.Kind, d *jsontext.Decoder) error {
	if d.PeekKind() != kind {
		return d.SkipValue()
	}
	return errors.ErrUnsupported // The library then decodes it as usual.
}

func (h *heading) name() string {
	return canonicalName(cmp.Or(string(h.Name), lastSegment(string(h.ID))))
}

func (h *heading) ownership(owner naming.Owner) naming.Ownership {
	return owner.Ownership(map[string]*string{
		"captf.io_cluster": (*string)(&h.Tags.Cluster), "captf.io_namespace": (*string)(&h.Tags.Namespace),
		"captf.io_kind": (*string)(&h.Tags.Kind), "captf.io_name": (*string)(&h.Tags.Name),
	})
}

func anyGiven(values ...jsontext.Value) bool {
	return slices.ContainsFunc(values, func(v jsontext.Value) bool { return v != nil })
}

// flattened is the error for the shape that the az command prints. Read as
// Azure's own, it would show a model with nothing in it.
func flattened(list string) error {
	return errorIn(list, `an entry has its "properties" flattened into it, as the az command prints resources; pass Azure's own JSON, such as from az rest`)
}

// readPage decodes each entry that is not null, and lends it to add with its text.
// It adds no more after an error from add, but still checks the rest of the page.
func readPage[Entry any](list string, page []byte, add func(entry *Entry, text []byte) error) (nextLink string, err error) {
	page = bytes.TrimPrefix(page, []byte("\uFEFF"))
	var refused error
	var entry, zero Entry
	nextLink, kind, err := jsonread.Page(page, func(d *jsontext.Decoder) error {
		if d.PeekKind() == 'n' || refused != nil {
			return d.SkipValue()
		}
		entry = zero
		start := jsonread.NextOffset(d)
		err := json.UnmarshalDecode(d, &entry, json.WithUnmarshalers(nil))
		if err == nil {
			refused = add(&entry, page[start:d.InputOffset()])
		}
		return err
	})
	switch {
	case err != nil:
		return "", &Error{List: list, Err: err}
	case kind != jsonread.Array: // To read the body of an error as an empty list would delete every Node.
		return "", errorIn(list, `the page has no "value" list; pass the body of a successful list call`)
	case refused != nil:
		return "", refused
	}
	return nextLink, nil
}

// readResources decodes each entry for which readerFor gives a reader, and adds the
// count of their values to *used. It decodes them whole into the SDK's types, since a
// pool has few scale sets and settings, and a diff reads most of each.
func readResources[T any](list string, page []byte, used *int, readerFor func(*heading) *sdkReader[T]) (items []*T, nextLink string, err error) {
	index, values := -1, *used
	nextLink, err = readPage(list, page, func(h *heading, text []byte) error {
		if index++; index >= maxPageResources {
			return tooMany(list, maxPageResources, "entries in one page")
		}
		if anyGiven(h.FlatProfile, h.FlatProvisioning, h.FlatUpgradePolicy, h.FlatUniqueID, h.FlatProfiles, h.FlatTarget) {
			return flattened(list)
		}
		reader := readerFor(h)
		if reader == nil {
			return nil
		}
		if values += jsonread.Count(text); values > maxValues {
			return tooMany(list, maxValues, "JSON values in scale sets and settings")
		}
		item, err := reader.decode(text)
		items = append(items, item)
		if wrong, ok := errors.AsType[*jsonread.Error](err); ok {
			return errorIn(list, "entry[%d]%s has the wrong type; pass Azure's JSON unchanged", index, fieldPath(reflect.TypeFor[T](), wrong.Pointer))
		}
		return err
	})
	if err == nil {
		*used = values
	}
	return items, nextLink, err
}
