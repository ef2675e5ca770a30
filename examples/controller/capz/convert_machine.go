package capz

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

// This file maps the image, the disks and the other options of an instance.

// defaultImageID is the community gallery image that CAPZ selects by Kubernetes version.
const defaultImageID = "/communityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019" +
	"/images/capi-ubun2-2404/versions/{semver}"

func (c *poolConverter) convertImage() {
	const path = "spec.template.image"
	source, v := c.source.Template.Image, &c.variables
	isSet := []bool{
		source.ID != "",
		source.ComputeGallery != nil,
		source.SharedGallery != nil,
		source.Marketplace != nil,
	}
	if len(slices.DeleteFunc(isSet, func(set bool) bool { return !set })) > 1 {
		c.addUnsupported(path, "has more than one of id, computeGallery, sharedGallery and marketplace")
	}
	var plan imageOffer
	switch {
	case source.ID != "":
		v.ImageID = source.ID
	case source.ComputeGallery != nil:
		v.ImageID, plan = source.ComputeGallery.formatID(), source.ComputeGallery.Plan
	case source.SharedGallery != nil:
		v.ImageID, plan = source.SharedGallery.formatID(), source.SharedGallery.imageOffer
	case source.Marketplace != nil:
		m := source.Marketplace
		v.MarketplaceImage = &pool.MarketplaceImage{
			Publisher: m.Publisher,
			Offer:     m.Offer,
			SKU:       m.SKU,
			Version:   m.Version,
		}
		if m.ThirdPartyImage {
			plan = m.imageOffer
		}
	default:
		v.ImageID = defaultImageID
	}
	if plan != (imageOffer{}) {
		v.ImagePlan = &pool.ImagePlan{Name: plan.SKU, Publisher: plan.Publisher, Product: plan.Offer}
	}
}

// formatID returns the ID in a private gallery, or else in a community gallery.
func (g galleryImage) formatID() string {
	gallery := "/communityGalleries/" + g.Gallery
	if g.SubscriptionID != "" || g.ResourceGroup != "" {
		gallery = fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/galleries/%s",
			g.SubscriptionID, g.ResourceGroup, g.Gallery)
	}
	return gallery + "/images/" + g.Name + "/versions/" + g.Version
}

func (c *poolConverter) convertOSDisk() {
	const path = "spec.template.osDisk"
	disk, v := c.source.Template.OSDisk, &c.variables
	if disk.OSType != "" && disk.OSType != "Linux" {
		c.addUnsupported(path+".osType", "is %q, and only Linux is supported", disk.OSType)
	}
	v.OSDiskSizeGiB, v.OSDiskCaching = cmp.Or(disk.DiskSizeGB, new(30)), disk.CachingType
	v.OSDiskStorageAccountType = disk.ManagedDisk.StorageAccountType
	v.DiskEncryptionSetID = disk.ManagedDisk.DiskEncryptionSet.ID
	if v.OSDiskStorageAccountType == "" {
		c.addNote(
			path+".managedDisk.storageAccountType",
			"is unset: Azure chooses for CAPZ, and the library uses Premium_LRS",
		)
	}
	switch ephemeral := disk.DiffDiskSettings; {
	case ephemeral == nil:
		v.OSDiskCaching = cmp.Or(v.OSDiskCaching, "None")
	case ephemeral.Option != "Local":
		c.addUnsupported(path+".diffDiskSettings.option", "is %q, expected Local", ephemeral.Option)
	case ephemeral.Placement == "":
		c.addUnsupported(path+".diffDiskSettings.placement", "is unset; set it to CacheDisk, ResourceDisk or NvmeDisk")
	default:
		v.OSDiskEphemeral = ephemeral.Placement
	}
}

func (c *poolConverter) convertDataDisks() {
	disks, v := c.source.Template.DataDisks, &c.variables
	v.UltraSSD = c.source.Template.AdditionalCapabilities.UltraSSDEnabled
	usedLUNs := map[int]bool{}
	for _, disk := range disks {
		usedLUNs[ptr.Deref(disk.LUN, -1)] = true
	}
	freeLUN := 0
	for i, disk := range disks {
		path := "spec.template.dataDisks[" + strconv.Itoa(i) + "]"
		for usedLUNs[freeLUN] {
			freeLUN++
		}
		lun := ptr.Deref(disk.LUN, freeLUN)
		usedLUNs[lun] = true
		v.DataDisks = append(v.DataDisks, pool.DataDisk{
			LUN:                lun,
			SizeGiB:            disk.DiskSizeGB,
			StorageAccountType: disk.ManagedDisk.StorageAccountType,
			Caching:            disk.CachingType,
		})
		if disk.NameSuffix != "" {
			c.addNote(path+".nameSuffix", "is omitted, and Azure names the disk")
		}
		if disk.CachingType != "" && disk.CachingType != "None" {
			c.addNote(path+".cachingType", "takes effect now; CAPZ does not send it for a pool")
		}
		if disk.ManagedDisk.DiskEncryptionSet.ID != v.DiskEncryptionSetID {
			c.addUnsupported(
				path+".managedDisk.diskEncryptionSet.id",
				"differs from the OS disk's, and one variable sets all",
			)
		}
	}
}

func (c *poolConverter) convertSecurity() {
	const path = "spec.template.securityProfile"
	profile, v := c.source.Template.SecurityProfile, &c.variables
	v.EncryptionAtHost, v.TrustedLaunch = profile.EncryptionAtHost, profile.SecurityType == "TrustedLaunch"
	v.ConfidentialVM = c.source.Template.OSDisk.ManagedDisk.SecurityProfile.SecurityEncryptionType
	isEnabled := v.TrustedLaunch || v.ConfidentialVM != ""
	switch {
	case profile.SecurityType != "" && !isEnabled:
		c.addUnsupported(path+".securityType", "is %q; use TrustedLaunch, or ConfidentialVM with "+
			"osDisk.managedDisk.securityProfile.securityEncryptionType", profile.SecurityType)
	case isEnabled:
		c.addNote(
			path+".securityType",
			"takes effect now, with secure boot and a vTPM; CAPZ does not send it for a pool",
		)
	}
	if uefi := profile.UEFISettings; ptr.Deref(uefi.SecureBootEnabled, isEnabled) != isEnabled ||
		ptr.Deref(uefi.VTPMEnabled, isEnabled) != isEnabled {
		c.addUnsupported(
			path+".uefiSettings",
			"secure boot and the vTPM are both on with a securityType, and both off without",
		)
	}
}

// convertSpot also handles the termination notice, which a Spot instance cannot have.
func (c *poolConverter) convertSpot() {
	const noticePath = "spec.template.terminateNotificationTimeout"
	const evictionPath = "spec.template.spotVMOptions.evictionPolicy"
	spot, minutes := c.source.Template.SpotVMOptions, c.source.Template.TerminateNotificationTimeout
	switch {
	case minutes != nil && (*minutes != 5 || spot != nil):
		c.addUnsupported(noticePath, "is %d; it is always 5 minutes, and off for Spot", *minutes)
	case minutes == nil && spot == nil:
		c.addNote(noticePath, "is unset, and the library always sets 5 minutes")
	}
	if spot == nil {
		return
	}
	c.variables.Spot = true
	if spot.MaxPrice != nil {
		// An overflow is infinite, which validation rejects.
		price, _ := strconv.ParseFloat(spot.MaxPrice.AsDec().String(), 64)
		c.variables.SpotMaxPrice = &price
	}
	if spot.EvictionPolicy == "" {
		c.addNote(evictionPath, "is unset: CAPZ's default is Deallocate, and the library always uses Delete")
	} else if spot.EvictionPolicy != "Delete" {
		c.addUnsupported(evictionPath, "is %q, and the library always uses Delete", spot.EvictionPolicy)
	}
}

func (c *poolConverter) convertExtensions() {
	if !ptr.Deref(c.source.Template.DisableVMBootstrapExtension, true) {
		c.addNote(
			"spec.template.disableVMBootstrapExtension",
			"CAPZ's extension is omitted; a Ready Node shows the bootstrap's result",
		)
	}
	for i, e := range c.source.Template.VMExtensions {
		c.variables.Extensions = append(c.variables.Extensions, pool.Extension{
			Name: e.Name, Publisher: e.Publisher, Type: e.Name, Version: e.Version, Settings: e.Settings,
		})
		if text := string(e.ProtectedSettings); text != "" && text != "null" && text != "{}" {
			c.addUnsupported("spec.template.vmExtensions["+strconv.Itoa(i)+"].protectedSettings",
				"move them to settings if they are not secret, or else to Key Vault: see the variable extensions")
		}
	}
}
