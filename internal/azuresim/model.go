package azuresim

import (
	"cmp"
	"reflect"
	"strings"
)

// Build is the part of a model that an instance cannot take up without a restart
// or a reimage.
type Build struct {
	// Image is an ID, or "publisher:offer:sku:version" for a marketplace image.
	Image     string
	Size      string
	OSDiskGiB int
	SSHKey    string
}

// model is one version of a scale set's document. It never changes, so what is
// derived from it is worked out once, and an update of the capacity or the custom
// data alone costs no copy.
type model struct {
	doc   Object
	build Build
	spot  bool
	ipv6  bool
	zones []any
	// faultDomains is at least 1.
	faultDomains int
	// fault is why Azure refuses the document, or nil.
	fault *answer
	// text is the scale set's JSON, in the usual spelling and in the odd one.
	text [2]scaleSetText
}

// newModel takes over a document, and fills in its defaults as Azure would.
func newModel(doc Object) *model {
	fillDefaults(doc)
	m := &model{
		doc:          doc,
		spot:         oneOf(At[string](doc, Profile+"priority"), "Spot", "Low"),
		faultDomains: max(1, int(At[float64](doc, faultDomainsPath))),
		zones:        At[[]any](doc, "zones"),
		build: Build{
			Image:     imageName(At[Object](doc, imagePath)),
			Size:      At[string](doc, "sku.name"),
			OSDiskGiB: int(At[float64](doc, diskPath+"diskSizeGB")),
			SSHKey:    At[string](doc, Profile+"osProfile.linuxConfiguration.ssh.publicKeys.keyData"),
		},
	}
	for _, config := range objects(doc, NIC+"ipConfigurations") {
		m.ipv6 = m.ipv6 || isIPv6(config)
	}
	m.fault = checkModel(m)
	return m
}

// patched returns the model after a PATCH, which is m itself if nothing changes.
func (m *model) patched(patch Object) *model {
	if changesNothing(m.doc, patch) {
		return m
	}
	doc := cloneObject(m.doc)
	mergeInto(doc, patch)
	keepPublicIPSKUs(m.doc, doc)
	// A type without UserAssigned removes every user-assigned identity.
	switch kind := At[string](patch, "identity.type"); {
	case At[any](patch, identitiesPath) != nil:
	case kind == "None":
		delete(doc, "identity")
	case kind == "SystemAssigned":
		delete(At[Object](doc, "identity"), "userAssignedIdentities")
	}
	return m.replacedBy(doc)
}

// replacedBy returns the model of a document, which is m itself if that means the same.
func (m *model) replacedBy(doc Object) *model {
	// The value of a tag called "id" is no ID, so its letter case counts.
	if next := newModel(doc); !same("", m.doc, next.doc) || !reflect.DeepEqual(m.doc["tags"], next.doc["tags"]) {
		return next
	}
	return m
}

func (m *model) sameAt(other *model, path string) bool {
	return m == other || same("", At[any](m.doc, path), At[any](other.doc, path))
}

// sameInstances reports whether two models make the same instances, so that Azure
// counts them as one. Tags, for one, are no part of an instance's model.
func (m *model) sameInstances(other *model) bool {
	return m.sameProfile(other) && m.sameAt(other, "identity")
}

func (m *model) sameProfile(other *model) bool {
	return strings.EqualFold(m.build.Size, other.build.Size) && m.sameAt(other, profilePath)
}

// sameNetworkAndSecurity leaves out the load balancer pools, which are the cloud provider's.
func (m *model) sameNetworkAndSecurity(other *model) bool {
	network := func(m *model) any {
		nics := Object{"all": clone(At[any](m.doc, nicsPath))}
		for _, nic := range objects(nics, "all") {
			for _, config := range objects(nic, "properties.ipConfigurations") {
				delete(At[Object](config, "properties"), "loadBalancerBackendAddressPools")
			}
		}
		return nics
	}
	return m == other || (m.sameAt(other, securityPath) && same("", network(m), network(other)))
}

func imageName(reference Object) string {
	text := func(key string) string { return At[string](reference, key) }
	id := cmp.Or(text("id"), text("communityGalleryImageId"), text("sharedGalleryImageId"))
	if id != "" || text("publisher")+text("version") == "" {
		return id
	}
	return text("publisher") + ":" + text("offer") + ":" + text("sku") + ":" + text("version")
}

func isIPv6(config Object) bool {
	return At[string](config, "properties.privateIPAddressVersion") == "IPv6"
}

func fillDefaults(doc Object) {
	// A body that was copied from a read-back has fields that only Azure sets.
	for _, key := range []string{"id", "name", "etag"} {
		delete(doc, key)
	}
	for _, key := range []string{"provisioningState", "uniqueId", "timeCreated"} {
		delete(At[Object](doc, "properties"), key)
	}
	delete(At[Object](doc, profilePath), "timeCreated")
	delete(At[Object](doc, imagePath), "exactVersion")

	doc["location"] = strings.ToLower(strings.ReplaceAll(At[string](doc, "location"), " ", ""))
	if len(At[[]any](doc, "zones")) == 0 {
		fillDefault(doc, faultDomainsPath, 5.0)
	}
	fillDefault(doc, faultDomainsPath, 1.0)
	fillDefault(doc, Profile+"osProfile.requireGuestProvisionSignal", true)
	switch profile := At[Object](doc, profilePath); profile["priority"] {
	case "Regular":
		delete(profile, "priority")
	case "Spot":
		fillDefault(doc, maxPricePath, -1.0)
	}
	fillDiskDefaults(doc)
	fillNetworkDefaults(doc)
	fillPublicIPDefaults(doc)
	fillExtensionDefaults(doc)

	// Azure keeps its own spelling of an identity.
	if identities := At[Object](doc, identitiesPath); identities != nil {
		respelt := Object{}
		for id := range identities {
			respelt[strings.Replace(id, "/resourceGroups/", "/resourcegroups/", 1)] = Object{"clientId": "filled-in"}
		}
		put(doc, identitiesPath, respelt)
	}
}

func fillDiskDefaults(doc Object) {
	fillDefault(doc, diskPath+"osType", "Linux")
	if ephemeral := At[Object](doc, ephemeralPath); ephemeral != nil {
		fillDefault(ephemeral, "placement", "CacheDisk")
	}
	for _, disk := range objects(doc, dataDisksPath) {
		fillDefault(disk, "caching", "None")
		fillDefault(disk, "managedDisk.storageAccountType", "Standard_LRS")
		fillDefault(disk, "writeAcceleratorEnabled", false)
		fillDiskPerformance(disk)
	}
}

func fillNetworkDefaults(doc Object) {
	for _, nic := range objects(doc, nicsPath) {
		fillDefault(nic, "properties.dnsSettings.dnsServers", []any{})
		fillDefault(nic, "properties.disableTcpStateTracking", false)
		if properties := At[Object](nic, "properties"); properties["enableIPForwarding"] == false {
			delete(properties, "enableIPForwarding")
		}
		for _, config := range objects(nic, "properties.ipConfigurations") {
			fillDefault(config, "properties.privateIPAddressVersion", "IPv4")
			properties := At[Object](config, "properties")
			if properties["primary"] == false {
				delete(properties, "primary")
			}
			if len(At[[]any](properties, "applicationSecurityGroups")) == 0 {
				delete(properties, "applicationSecurityGroups")
			}
		}
	}
}
