package pool

import (
	"errors"
	"regexp"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// MarketplaceImage names an image in the Azure Marketplace. Every field is
// required, and letter case does not matter.
type MarketplaceImage struct {
	Publisher string `json:"publisher"`
	Offer     string `json:"offer"`
	SKU       string `json:"sku"`
	// Version is three numbers, "latest", or a placeholder as in [Variables.ImageID].
	Version string `json:"version"`
}

// ImagePlan is the purchase plan of a paid image. Every field is required, and
// letter case matters.
type ImagePlan struct {
	Name      string `json:"name"`
	Publisher string `json:"publisher"`
	Product   string `json:"product"`
}

var (
	marketplaceName    = regexp.MustCompile(`^[A-Za-z0-9._-]+$`)
	marketplaceVersion = regexp.MustCompile(`^(\d+\.\d+\.\d+|latest|\{semver\}|\{version\})$`)
)

// imageField is the variable that names the image.
func (v Variables) imageField() string {
	if v.MarketplaceImage != nil {
		return "marketplace_image"
	}
	return "image_id"
}

// checkImage adds the faults in the image and its plan. It returns the image with
// its placeholders not yet filled, or an empty one.
func (v Variables) checkImage(fs *faults) model.Image {
	image := v.imageTemplate(fs)
	if image.Kind == model.ManagedImage && v.TrustedLaunch {
		fs.add(ErrInvalid, "trusted_launch", "image_id is a managed image, which does not support trusted launch; use a gallery image")
	}
	if image.Kind == model.ManagedImage && v.ConfidentialVM != "" {
		fs.add(ErrInvalid, "confidential_vm", "image_id is a managed image, and those cannot boot a confidential VM; use a gallery or marketplace image")
	}
	if image.Kind == model.ManagedImage && v.DiskControllerType == DiskControllerNVMe {
		fs.add(ErrInvalid, "disk_controller_type", "image_id is a managed image, which does not support NVMe; use a gallery or marketplace image")
	}
	if p := v.ImagePlan; p != nil {
		fs.checkMarketplaceName("image_plan.name", p.Name)
		fs.checkMarketplaceName("image_plan.publisher", p.Publisher)
		fs.checkMarketplaceName("image_plan.product", p.Product)
	}
	return image
}

func (v Variables) imageTemplate(fs *faults) model.Image {
	m := v.MarketplaceImage
	if m == nil {
		image, err := model.ParseImage(v.ImageID)
		if v.ImageID == "" {
			err = errors.New("is required; set it to the ID of a gallery or managed image, or set marketplace_image")
		}
		fs.addAll(ErrInvalid, "image_id", err)
		return image
	}
	before := len(*fs)
	if v.ImageID != "" {
		fs.add(ErrInvalid, "marketplace_image", "is set and so is image_id; keep one of them")
	}
	fs.checkMarketplaceName("marketplace_image.publisher", m.Publisher)
	fs.checkMarketplaceName("marketplace_image.offer", m.Offer)
	fs.checkMarketplaceName("marketplace_image.sku", m.SKU)
	if !marketplaceVersion.MatchString(m.Version) {
		fs.add(ErrInvalid, "marketplace_image.version", "%s is not a version; use three numbers such as 1.31.4, {semver} or latest", quote.Text(m.Version))
	}
	if len(*fs) > before {
		return model.Image{}
	}
	return model.Image{Kind: model.MarketplaceImage, ID: strings.Join([]string{m.Publisher, m.Offer, m.SKU, m.Version}, ":")}
}

// image returns the image with its placeholders filled, and false if the inputs
// give none. It needs the defaults applied.
func (in Inputs) image() (model.Image, bool) {
	// Check the limits first: many placeholders and a long version would give a huge ID.
	in = Inputs{KubernetesVersion: in.KubernetesVersion, Variables: Variables{ImageID: in.Variables.ImageID, MarketplaceImage: in.Variables.MarketplaceImage}}
	if len(inputFields.Limit(&in)) > 0 {
		return model.Image{}, false
	}
	var fs faults
	image, err := in.Variables.imageTemplate(&fs).For(in.KubernetesVersion)
	return image, err == nil && len(fs) == 0
}

func (fs *faults) checkMarketplaceName(field, name string) {
	switch {
	case name == "":
		fs.add(ErrInvalid, field, "is missing; set it")
	case !marketplaceName.MatchString(name):
		fs.add(ErrInvalid, field, `%s is not a marketplace name; use letters, digits, ".", "_" and "-"`, quote.Text(name))
	}
}
