package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldImage       = "image_id"
	fieldMarketplace = "marketplace_image"
)

// bootImage is the image of new instances.
type bootImage struct {
	// Image has its placeholders filled.
	Image Image
	// MixedImages is whether an update ever changed the kind of image. A stale
	// list may still show the former kind.
	MixedImages bool
}

func (b bootImage) create(body newBody) {
	body.profile.StorageProfile.ImageReference = b.Image.reference()
}

func (b bootImage) diff(d *differ) {
	field, ref := b.field(), imageReferenceOf(d.observed)
	have, kind := imageIDOf(ref), imageKindOf(ref)
	switch all := imagesIn(ref); {
	case len(all) > 1 && slices.ContainsFunc(all, b.Image.is):
		// Azure took the null that should have cleared the old image as an absent field.
		d.refuse(field, "kind of image", strings.Join(all, " and "), b.Image.ID)
		return
	case b.Image.matches(ref):
		return
	case have != "" && !strings.EqualFold(marketplaceProduct(kind, have), marketplaceProduct(b.Image.Kind, b.Image.ID)):
		d.refuse(field, "source of the image", have, b.Image.ID)
		return
	case !d.compareText(field, have, b.Image.ID):
		return
	case kind != "" && kind != b.Image.Kind:
		d.MixesImages = true
		d.risk(field, fmt.Sprintf("go from a %s image to a %s image", kind, b.Image.Kind))
	}
	d.storageProfile().ImageReference, d.changesImage = b.imageForUpdate(d.observed), true
	if disk := d.sendOSDisk(); ptr.Value(osDiskOf(d.observed).DiskSizeGB) == d.spec.DiskSizeGiB {
		disk.DiskSizeGB = new(d.spec.DiskSizeGiB)
	}
	d.resendDataDisks()
}

// field is the input that names the image.
func (b bootImage) field() string {
	if b.Image.Kind == MarketplaceImage {
		return fieldMarketplace
	}
	return fieldImage
}

func (b bootImage) describe() []Change { return []Change{{Field: b.field(), To: b.Image.ID}} }

func (b bootImage) digest() []Change { return []Change{{Field: "image_id", To: b.Image.ID}} }

// imageForUpdate returns the reference that replaces the observed one. While an
// operation is in flight, the list may not show which kind of image Azure has.
func (b bootImage) imageForUpdate(observed *armcompute.VirtualMachineScaleSet) *armcompute.ImageReference {
	return b.Image.replacing(imageReferenceOf(observed), b.MixedImages || StatusOf(observed) == Busy)
}

func (i Image) matches(observed *armcompute.ImageReference) bool { return i.is(imageIDOf(observed)) }

// is reports whether an ID names the image. One with no version means the latest.
func (i Image) is(id string) bool {
	plain := func(id string) string { return strings.TrimSuffix(strings.ToLower(id), "/versions/latest") }
	return id == i.ID || plain(id) == plain(i.ID)
}

func (i Image) reference() *armcompute.ImageReference {
	switch i.Kind {
	case CommunityImage:
		return &armcompute.ImageReference{CommunityGalleryImageID: &i.ID}
	case MarketplaceImage:
		var parts [4]string
		copy(parts[:], strings.Split(i.ID, ":"))
		return &armcompute.ImageReference{Publisher: &parts[0], Offer: &parts[1], SKU: &parts[2], Version: &parts[3]}
	case SharedImage:
		return &armcompute.ImageReference{SharedGalleryImageID: &i.ID}
	default:
		return &armcompute.ImageReference{ID: &i.ID}
	}
}

// replacing returns the image's reference, with a null for each other field that
// the observed one has, since PATCH would merge the two. With clearAllKinds it
// nulls the ID fields of the other kinds whether or not they were observed.
// Azure may take a null as an absent field, and then refuses the update or keeps both images.
func (i Image) replacing(observed *armcompute.ImageReference, clearAllKinds bool) *armcompute.ImageReference {
	ref, have := i.reference(), ptr.Value(observed)
	if clearAllKinds && i.Kind != MarketplaceImage {
		have.ID, have.CommunityGalleryImageID, have.SharedGalleryImageID = &i.ID, &i.ID, &i.ID
	}
	nullIfObserved := func(desired **string, have *string) {
		if *desired == nil && have != nil {
			*desired = azcore.NullValue[*string]()
		}
	}
	nullIfObserved(&ref.ID, have.ID)
	nullIfObserved(&ref.CommunityGalleryImageID, have.CommunityGalleryImageID)
	nullIfObserved(&ref.SharedGalleryImageID, have.SharedGalleryImageID)
	nullIfObserved(&ref.Publisher, have.Publisher)
	nullIfObserved(&ref.Offer, have.Offer)
	nullIfObserved(&ref.SKU, have.SKU)
	nullIfObserved(&ref.Version, have.Version)
	return ref
}

func imageReferenceOf(observed *armcompute.VirtualMachineScaleSet) *armcompute.ImageReference {
	return ptr.Value(profileOf(observed).StorageProfile).ImageReference
}

// imageIDOf returns an observed image's ID, or publisher:offer:sku:version for a marketplace image.
func imageIDOf(observed *armcompute.ImageReference) string {
	ref := ptr.Value(observed)
	if isMarketplace(ref) {
		return strings.Join(ptr.Values([]*string{ref.Publisher, ref.Offer, ref.SKU, ref.Version}), ":")
	}
	return anyID(ref)
}

// imageKindOf returns an observed image's kind, or "" if its ID has an unknown form.
func imageKindOf(observed *armcompute.ImageReference) ImageKind {
	ref := ptr.Value(observed)
	if isMarketplace(ref) {
		return MarketplaceImage
	}
	image, _ := ParseImage(anyID(ref))
	return image.Kind
}

// imagesIn returns every image that a reference names. A valid reference names one.
func imagesIn(observed *armcompute.ImageReference) []string {
	ref := ptr.Value(observed)
	if isMarketplace(ref) {
		return []string{imageIDOf(observed)}
	}
	var ids []string
	for _, id := range ptr.Values([]*string{ref.CommunityGalleryImageID, ref.SharedGalleryImageID, ref.ID}) {
		if id != "" && !containsFold(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// marketplaceProduct returns the part of a marketplace image that a scale set
// keeps for life, which is all but the version. For other kinds it is "".
func marketplaceProduct(kind ImageKind, id string) string {
	if kind != MarketplaceImage {
		return ""
	}
	return id[:max(0, strings.LastIndexByte(id, ':'))]
}

func isMarketplace(ref armcompute.ImageReference) bool {
	return ref.Publisher != nil && anyID(ref) == ""
}

func anyID(ref armcompute.ImageReference) string {
	return cmp.Or(ptr.Value(ref.CommunityGalleryImageID), ptr.Value(ref.SharedGalleryImageID), ptr.Value(ref.ID))
}
