package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Masterminds/semver/v3"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// ImageKind is where an image lives.
type ImageKind string

// The kinds of image.
const (
	ManagedImage   ImageKind = "managed"
	GalleryImage   ImageKind = "gallery"
	CommunityImage ImageKind = "community gallery"
	SharedImage    ImageKind = "shared gallery"
	// MarketplaceImage has the ID publisher:offer:sku:version.
	MarketplaceImage ImageKind = "marketplace"
)

// Image is an image's ID, which may still hold placeholders.
type Image struct {
	Kind ImageKind
	ID   string
}

var (
	ownImage     = regexp.MustCompile(`(?i)^/subscriptions/[^/\s]+/resourceGroups/[^/\s]+/providers/Microsoft\.Compute/(?:images/[^/\s]+|(galleries)/[^/\s]+/images/[^/\s]+(?:/versions/[^/\s]+)?)$`)
	foreignImage = regexp.MustCompile(`(?i)^/(?:(community)|shared)Galleries/([^/\s]+)/images/([^/\s]+)(?:/versions/([^/\s]+))?$`)
)

// ParseImage checks the form of image_id. Community and shared gallery keywords
// get their canonical spelling. ARM IDs stay as written.
func ParseImage(id string) (Image, error) {
	if strings.ContainsAny(fill(id, ""), "{}") {
		return Image{}, fmt.Errorf("%s has an unknown placeholder; use {version} or {semver}", quote.Text(id))
	}
	if m := ownImage.FindStringSubmatch(id); m != nil {
		if m[1] == "" {
			return Image{ManagedImage, id}, nil
		}
		return Image{GalleryImage, id}, nil
	}
	m := foreignImage.FindStringSubmatch(id)
	if m == nil {
		return Image{}, fmt.Errorf("%s is not an image ID; use the resource ID of a managed or gallery image, "+
			"or /communityGalleries/G/images/I[/versions/V], or the same under /sharedGalleries", quote.Text(id))
	}
	path := m[2] + "/images/" + m[3]
	if m[4] != "" {
		path += "/versions/" + m[4]
	}
	if m[1] == "" {
		return Image{SharedImage, "/sharedGalleries/" + path}, nil
	}
	return Image{CommunityImage, "/communityGalleries/" + path}, nil
}

// For fills in the placeholders from a Kubernetes version, without its "+" suffix.
func (i Image) For(kubernetesVersion *string) (Image, error) {
	if !strings.Contains(i.ID, "{") {
		return i, nil
	}
	if kubernetesVersion == nil {
		return Image{}, errors.New("has a version placeholder and kubernetes_version is null; set the version, or name a fixed image")
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(*kubernetesVersion, "v"), "+")
	if _, err := semver.StrictNewVersion(version); err != nil {
		return Image{}, fmt.Errorf("has a version placeholder and kubernetes_version %s is not semver; write it like v1.31.4, or name a fixed image",
			quote.Text(*kubernetesVersion))
	}
	return Image{i.Kind, fill(i.ID, version)}, nil
}

// VersionOf reads the Kubernetes version, with no "v", from the scale set's image
// at the place of i's placeholders. It is "" if that image does not match i.
func (i Image) VersionOf(observed *armcompute.VirtualMachineScaleSet) string {
	id := imageIDOf(imageReferenceOf(observed))
	placeholders := strings.Count(i.ID, "{")
	if placeholders == 0 {
		return ""
	}
	// Every placeholder holds the same version, so the version's length is what the
	// ID has gained over the template, divided by the number of placeholders.
	start := strings.IndexByte(i.ID, '{')
	if strings.HasPrefix(i.ID[start:], "{version}") {
		start++ // skip the "v"
	}
	end := start + (len(id)-len(fill(i.ID, "")))/placeholders
	if end <= start || end > len(id) || !strings.EqualFold(fill(i.ID, id[start:end]), id) {
		return ""
	}
	return id[start:end]
}

// GalleryVersion returns the version in the ID of an image in any kind of
// gallery or in the marketplace, or "" if the ID names none.
func (i Image) GalleryVersion() string {
	if i.Kind == MarketplaceImage {
		return i.ID[strings.LastIndexByte(i.ID, ':')+1:]
	}
	parts := strings.Split(i.ID, "/")
	if n := len(parts); i.Kind != ManagedImage && n > 4 && strings.EqualFold(parts[n-2], "versions") && strings.EqualFold(parts[n-4], "images") {
		return parts[n-1]
	}
	return ""
}

func fill(id, version string) string {
	return strings.ReplaceAll(strings.ReplaceAll(id, "{version}", "v"+version), "{semver}", version)
}
