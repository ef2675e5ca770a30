package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file varies the optional parts of the model in a history, and checks them in a settled pool.

const (
	ownProviders  = "/subscriptions/" + fixture.Subscription + "/resourceGroups/" + fixture.Group + "/providers/"
	extraIdentity = ownProviders + "Microsoft.ManagedIdentity/userAssignedIdentities/extra"
)

// toggle switches a variable between its default and one other value.
func toggle[V comparable](variable *V, on V) {
	var off V
	if *variable != off {
		on = off
	}
	*variable = on
}

func (h *history) changeOption(t *rapid.T) {
	defer h.resolveConflicts()
	if drawBool(t, "network option") {
		h.changeNetworkOption(t)
		return
	}
	v := h.variables()
	switch pickAndLog(t, "price", "identities", "subnet", "autoscaler tags", "ipv6", "ephemeral", "data disks", "encryption set", "property", "marketplace", "plan", "reservation",
		"extensions", "backend pools", "confidential", "ultra disk", "zone balance", "raw") {
	case "price":
		v.Spot, v.CapacityReservationGroupID, v.SpotMaxPrice = true, "", pickAndLog(t, new(0.05), new(-1.0), nil)
	case "identities":
		v.AdditionalIdentityIDs = pickAndLog(t, []string{extraIdentity}, nil)
	case "subnet":
		toggle(&v.SubnetID, sharedGroup+"Microsoft.Network/virtualNetworks/prod/subnets/own")
	case "autoscaler tags":
		v.ClusterAutoscalerTags, v.Autoscaler = !v.ClusterAutoscalerTags, pool.AutoscalerExternal
	case "ipv6":
		v.IPv6 = !v.IPv6
	case "ephemeral":
		toggle(&v.OSDiskEphemeral, "ResourceDisk")
	case "data disks":
		v.DataDisks = pickAndLog(t, []pool.DataDisk{{LUN: 1, SizeGiB: 64}, {LUN: 0, SizeGiB: 32, Caching: pool.CachingReadOnly}}, nil)
	case "encryption set":
		toggle(&v.DiskEncryptionSetID, ownProviders+"Microsoft.Compute/diskEncryptionSets/keys")
	case "property":
		h.toggleProperty(t)
	case "marketplace":
		v.ImageID, v.MarketplaceImage = "", &pool.MarketplaceImage{Publisher: "example", Offer: "node", SKU: "stable", Version: pickAndLog(t, "{semver}", "latest", "2.0.0")}
	case "plan":
		toggle(&v.ImagePlan, &pool.ImagePlan{Name: "stable", Publisher: "example", Product: "node"})
	case "reservation":
		v.Spot, v.SpotMaxPrice, v.UltraSSD = false, nil, false
		if hasUltraDisk(*v) {
			v.DataDisks = nil
		}
		toggle(&v.CapacityReservationGroupID, ownProviders+"Microsoft.Compute/capacityReservationGroups/reserved")
	case "extensions":
		driver := pool.Extension{Name: "gpu", Publisher: "Example", Type: "Driver", Version: pickAndLog(t, "1.6", "1.9")}
		script := pool.Extension{
			Name: "script", Publisher: "Example", Type: "Script", Version: "2.0", Settings: []byte(`{"id":"A"}`),
			ProtectedSettingsSecretURL: "https://keys.vault.azure.net/secrets/s/1", KeyVaultID: ownProviders + "Microsoft.KeyVault/vaults/keys",
		}
		v.Extensions = pickAndLog(t, []pool.Extension{driver}, []pool.Extension{script, driver}, nil)
	case "backend pools":
		v.LoadBalancerBackendPoolIDs = pickAndLog(t, ownBackendPools[:1], ownBackendPools, nil)
	case "confidential":
		// Other events turn on encryption_at_host, which the other kind excludes.
		toggle(&v.ConfidentialVM, pool.ConfidentialGuestState)
	case "ultra disk":
		v.CapacityReservationGroupID = ""
		v.DataDisks = []pool.DataDisk{{SizeGiB: 8, StorageAccountType: pool.DiskUltraSSDLRS, IOPS: pickAndLog(t, nil, new(1200))}}
	case "zone balance":
		v.ZoneBalance = !v.ZoneBalance
	case "raw":
		v.RawBootstrap = !v.RawBootstrap
	}
}

var ownBackendPools = []string{
	ownProviders + "Microsoft.Network/loadBalancers/outbound/backendAddressPools/nodes",
	ownProviders + "Microsoft.Network/loadBalancers/outbound/backendAddressPools/more",
}

func hasUltraDisk(v pool.Variables) bool {
	return len(v.DataDisks) > 0 && v.DataDisks[0].StorageAccountType == pool.DiskUltraSSDLRS
}

// hasExtensions also accepts a scale set with others' extensions, whose own then wait for a roll.
func (env *testEnv) hasExtensions(set *azuresim.ScaleSet) bool {
	if azuresim.At[any](set.Model, azuresim.Profile+"osProfile.allowExtensionOperations") == false {
		return true // A first extension waits for a roll.
	}
	var have, want []string
	for _, e := range env.variables().Extensions {
		want = append(want, e.Name+" "+e.Version)
	}
	for _, item := range azuresim.At[[]any](set.Model, azuresim.Profile+"extensionProfile.extensions") {
		e, _ := item.(azuresim.Object)
		name := azuresim.At[string](e, "name")
		isDesired := slices.ContainsFunc(env.variables().Extensions, func(e pool.Extension) bool { return e.Name == name })
		if name == "" || (env.hasLostClaims && !isDesired) {
			return true
		}
		have = append(have, name+" "+azuresim.At[string](e, "properties.typeHandlerVersion"))
	}
	slices.Sort(have)
	slices.Sort(want)
	return slices.Equal(have, want)
}

func (env *testEnv) hasBackendPools(set *azuresim.ScaleSet) bool {
	have := azuresim.IDs(set.Model, azuresim.IPConfig+"loadBalancerBackendAddressPools")
	return !slices.ContainsFunc(ownBackendPools, func(id string) bool {
		there, isDesired := containsFold(have, id), slices.Contains(env.variables().LoadBalancerBackendPoolIDs, id)
		return there != isDesired && (isDesired || !env.hasLostClaims)
	})
}

// toggleProperty switches a variable that has a Property between unset and its
// row's sample, unless that conflicts with another variable.
func (h *history) toggleProperty(t *rapid.T) {
	row := rapid.SampledFrom(input.Properties).Draw(t, "property")
	document := fixture.Object(t, h.Request.Inputs.Variables)
	if document[row.Name] == nil {
		document[row.Name] = fixture.Sample(t, row)
	} else {
		delete(document, row.Name)
	}
	edited := fixture.Decode[pool.Variables](t, fixture.Encode(t, document))
	_, before := h.variables().Validate()
	if _, after := edited.Validate(); len(pool.Faults(after)) <= len(pool.Faults(before)) {
		t.Log("->", row.Name, document[row.Name])
		h.Request.Inputs.Variables = edited
	}
}

// hasProperty reports whether the scale set has a property as the variables do.
func hasProperty(set *azuresim.ScaleSet, row input.Row, variables map[string]any) bool {
	text := func(value any) string { return strings.ToLower(fmt.Sprint(value)) }
	have := azuresim.At[any](set.Model, row.Property.Path)
	if desired := cmp.Or(variables[row.Name], row.Default); desired != nil {
		return text(have) == text(desired)
	}
	keepsItsLastValue := row.Effect == input.InModel && row.Off() == ""
	return have == nil || text(have) == text(row.Off()) || keepsItsLastValue || row.Property.AzureChooses
}

// desiredImage is the image of the inputs, as [azuresim.Build] spells it.
func (env *testEnv) desiredImage() string {
	image := env.variables().ImageID
	if m := env.variables().MarketplaceImage; m != nil {
		image = m.Publisher + ":" + m.Offer + ":" + m.SKU + ":" + m.Version
	}
	return strings.ReplaceAll(image, "{semver}", (*env.Request.Inputs.KubernetesVersion)[1:])
}

// optionsOf reports for each option whether the scale set has it as the inputs do.
func (env *testEnv) optionsOf(set *azuresim.ScaleSet, tagsAreFull bool) map[string]bool {
	const storage = azuresim.Profile + "storageProfile."
	v, a := env.Request.Inputs.Variables, env.Request.Inputs.Autoscaling
	is := func(path, want string) bool { return strings.EqualFold(azuresim.At[string](set.Model, path), want) }
	length := func(path string) int { return len(azuresim.At[[]any](set.Model, path)) }
	caching := "ReadWrite"
	if v.OSDiskEphemeral != "" {
		caching = "ReadOnly"
	}
	hasIdentity, most := containsFold(identitiesOf(set.Model), extraIdentity), set.Tags()["max"]
	parts := map[string]bool{
		"caching":        is(storage+"osDisk.caching", cmp.Or(string(v.OSDiskCaching), caching)),
		"placement":      is(storage+"osDisk.diffDiskSettings.placement", string(v.OSDiskEphemeral)),
		"data disks":     length(storage+"dataDisks") == len(v.DataDisks),
		"encryption set": is(storage+"osDisk.managedDisk.diskEncryptionSet.id", v.DiskEncryptionSetID),
		"plan":           is("plan.name", ptr.Value(v.ImagePlan).Name),
		"price":          cmp.Or(azuresim.At[float64](set.Model, azuresim.Profile+"billingProfile.maxPrice"), -1) == ptr.Or(v.SpotMaxPrice, -1),
		"extra identity": hasIdentity == (v.AdditionalIdentityIDs != nil) || (hasIdentity && env.hasLostClaims),
		"extensions":     env.hasExtensions(set),
		"backend pools":  env.hasBackendPools(set),
		"confidential":   is(storage+"osDisk.managedDisk.securityProfile.securityEncryptionType", string(v.ConfidentialVM)),
		"raw bootstrap":  set.Failed || (env.removePayload(set.CustomData) == "") == v.RawBootstrap,
		"autoscaler tags": map[bool]bool{
			true:  most == strconv.Itoa(a.Max) || (most == nil && tagsAreFull),
			false: most == nil || env.hasLostClaims,
		}[v.ClusterAutoscalerTags && a.Enabled],
	}
	maps.Copy(parts, env.checkNetworkOptions(set))
	v.UltraSSD = v.UltraSSD || hasUltraDisk(v)
	variables := fixture.Object(env.t, v)
	for _, row := range input.Properties {
		parts[row.Name] = hasProperty(set, row, variables)
	}
	return parts
}
