package observe

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// extensionsKey returns [model.Machine.Extensions] for the resources of an instance.
func extensionsKey(resources []*armcompute.VirtualMachineExtension) string {
	var all []model.Extension
	for _, r := range ptr.Values(resources) {
		if ptr.Value(r.Name) == "" {
			continue
		}
		p := ptr.Value(r.Properties)
		all = append(all, model.ExtensionOf(ptr.Value(r.Name), armcompute.VirtualMachineScaleSetExtensionProperties{
			Publisher: p.Publisher, Type: p.Type, TypeHandlerVersion: p.TypeHandlerVersion,
			Settings: p.Settings, ProtectedSettingsFromKeyVault: p.ProtectedSettingsFromKeyVault,
		}))
	}
	return model.ExtensionsKey(all)
}

// extensionJSON leaves out the ID, which differs from instance to instance.
type extensionJSON struct {
	Name       string  `json:"name"`
	Properties rawText `json:"properties"`
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (*extensionJSON) UnmarshalJSONFrom(d *jsontext.Decoder) error { return jsonread.LimitItems(d) }

// extensionsJSON is left empty by a value that is no list, like the other parts of a machine.
type extensionsJSON []extensionJSON

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (*extensionsJSON) UnmarshalJSONFrom(d *jsontext.Decoder) error { return skipUnless('[', d) }

// extensionKeys decodes each list of extensions once, since most instances have the same.
type extensionKeys struct {
	byJSON map[string]string
	text   []byte
}

func (k *extensionKeys) keyOf(listed []extensionJSON) string {
	k.text = k.text[:0]
	for _, e := range listed {
		k.text = append(append(k.text, e.Name...), e.Properties...)
	}
	key, known := k.byJSON[string(k.text)]
	if !known {
		resources := make([]*armcompute.VirtualMachineExtension, len(listed))
		for i, e := range listed {
			resources[i] = &armcompute.VirtualMachineExtension{Name: &e.Name}
			_ = jsonread.Unmarshal(e.Properties, &resources[i].Properties, jsonread.IgnoreWrongTypes) // what is left out then differs from the model
		}
		key = extensionsKey(resources)
		k.byJSON[string(k.text)] = key
	}
	return key
}
