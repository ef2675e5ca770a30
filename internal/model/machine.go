package model

import (
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Machine is what an instance was made from, or what a model would make one
// from. An empty field is not known.
type Machine struct {
	// Image is spelt as by [ImageKey]. The letter case of Size does not matter.
	Image, Size string
	// IsImageUnversioned is set if its reference names no version, so that Image has the one that Azure chose.
	IsImageUnversioned bool
	OSDiskGiB          int32
	// BackendPools has the load balancer pools of every IP configuration, in lower case, one on each line.
	BackendPools string
	// SSHKey has the public keys, one on each line.
	SSHKey string
	// Network and Security come from [NetworkOf] and [SecurityOf].
	Network  string
	Security Security
	// Extensions comes from [ExtensionsKey].
	Extensions string
}

// versionMark separates an image from its version in an image key.
const versionMark = "/versions/"

// ImageKey returns one spelling for all references to an image, or "" for none.
// It is in lower case, and ends in "/versions/V" only if the version is known. An
// instance that was made from the latest version may give that as its exactVersion.
func ImageKey(ref *armcompute.ImageReference) string {
	r := ptr.Value(ref)
	key := anyID(r)
	if isMarketplace(r) {
		key = strings.Join(ptr.Values([]*string{r.Publisher, r.Offer, r.SKU}), ":") + versionMark + ptr.Or(r.Version, "latest")
	}
	key = strings.TrimSuffix(strings.ToLower(key), versionMark+"latest")
	if exact := ptr.Value(r.ExactVersion); exact != "" && key != "" && !isPinned(key) {
		return key + versionMark + strings.ToLower(exact)
	}
	return key
}

// SetImage sets the image from an instance's reference.
func (m *Machine) SetImage(ref *armcompute.ImageReference) {
	named := ptr.Value(ref)
	named.ExactVersion = nil
	m.Image, m.IsImageUnversioned = ImageKey(ref), ImageKey(&named) != "" && !isPinned(ImageKey(&named))
}

// SetNetwork sets the network and the backend pools.
func (m *Machine) SetNetwork(nics []*armcompute.VirtualMachineScaleSetNetworkConfiguration) {
	var pools []string
	for _, nic := range ptr.Values(nics) {
		for _, ip := range ipConfigsOf(new(ptr.Value(nic.Properties))) {
			pools = append(pools, backendPoolsOf(ip)...)
		}
	}
	m.Network, m.BackendPools = NetworkOf(nics), strings.Join(slices.Compact(lowerSorted(pools)), "\n")
}

// HasClaimedPoolsOf reports whether the instance is in the same claimed backend pools as the model m.
// The cloud provider changes the others on running instances.
func (m Machine) HasClaimedPoolsOf(instance Machine, claims Claims) bool {
	claimed := func(pools string) []string {
		return slices.DeleteFunc(strings.Fields(pools), func(id string) bool { return !claims.has(backendPoolKey(id)) })
	}
	return instance.Network == "" || slices.Equal(claimed(m.BackendPools), claimed(instance.BackendPools))
}

// Key is [ImageKey] for an image whose placeholders are filled.
func (i Image) Key() string { return ImageKey(i.reference()) }

// MachineOf returns what the scale set's model makes new instances from.
func MachineOf(observed *armcompute.VirtualMachineScaleSet) Machine {
	profile := profileOf(observed)
	ref := ptr.Value(imageReferenceOf(observed))
	ref.ExactVersion = nil // the next instance may get a later one
	machine := Machine{
		Image:      ImageKey(&ref),
		Size:       ptr.Value(ptr.Value(ptr.Value(observed).SKU).Name),
		OSDiskGiB:  ptr.Value(osDiskOf(observed).DiskSizeGB),
		SSHKey:     SSHKeyOf(ptr.Value(profile.OSProfile).LinuxConfiguration),
		Security:   SecurityOf(profile.SecurityProfile),
		Extensions: ExtensionsKey(slices.DeleteFunc(extensionsOf(profile), func(e Extension) bool { return e.Name == "" })),
	}
	machine.SetNetwork(ptr.Value(profile.NetworkProfile).NetworkInterfaceConfigurations)
	return machine
}

// Outdates reports whether the instance is known to have another image or size
// than m. If m names no version, every version of its image is up to date.
func (m Machine) Outdates(instance Machine) bool {
	if m.Size != "" && instance.Size != "" && !strings.EqualFold(m.Size, instance.Size) {
		return true
	}
	if m.Image == "" || instance.Image == "" || m.Image == instance.Image {
		return false
	}
	return m.Image != withoutVersion(instance.Image)
}

// UpgradesInPlace reports whether bringing the instance to the model m is known
// to leave it running. That needs a pinned image in both, since the latest may have moved.
// An upgrade applies the whole profile, so the network, the security and the extensions must match too.
func (m Machine) UpgradesInPlace(instance Machine) bool {
	key := strings.TrimSpace(m.SSHKey)
	return isPinned(m.Image) && !instance.IsImageUnversioned && m.Image == instance.Image &&
		m.Size != "" && strings.EqualFold(m.Size, instance.Size) &&
		m.OSDiskGiB != 0 && m.OSDiskGiB == instance.OSDiskGiB &&
		key != "" && key == strings.TrimSpace(instance.SSHKey) &&
		m.sameProfiles(instance)
}

// isPinned reports whether an image key always means the same disk. A managed
// image has no versions, so it does.
func isPinned(key string) bool {
	return withoutVersion(key) != key || strings.Contains(key, "/providers/microsoft.compute/images/")
}

func withoutVersion(key string) string {
	// A gallery or an image may itself be called "versions".
	if i := strings.LastIndex(key, versionMark); i >= 0 && !strings.Contains(key[i+len(versionMark):], "/") {
		return key[:i]
	}
	return key
}

// SSHKeyOf returns the public keys as [Machine] holds them.
func SSHKeyOf(linux *armcompute.LinuxConfiguration) string {
	return strings.Join(sshKeysOf(linux), "\n")
}

func sshKeysOf(linux *armcompute.LinuxConfiguration) (keys []string) {
	for _, key := range ptr.Values(ptr.Value(ptr.Value(linux).SSH).PublicKeys) {
		keys = append(keys, strings.TrimSpace(ptr.Value(key.KeyData)))
	}
	slices.Sort(keys)
	return keys
}
