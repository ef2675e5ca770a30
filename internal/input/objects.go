package input

import (
	"errors"
	"slices"
)

// This file has the forms of the inputs that are objects.

var dataDiskTypes = slices.Concat(OSDiskTypes, []string{"PremiumV2_LRS", "UltraSSD_LRS"})

var dataDisk = Form{Kind: Object, Members: []Row{
	{
		Name: "lun", Form: between(0, 63), Required: true,
		Description: "Logical unit number, unique among the disks.",
	},
	{
		Name: "size_gib", Form: between(1, 32_767), Required: true,
		Description: "Size in GiB, at least 4 for an Ultra disk.",
	},
	{
		Name: "storage_account_type", Form: oneOf(dataDiskTypes...), Default: "Premium_LRS",
		Description: "Storage type.",
	},
	{
		Name: "caching", Form: caching, Default: "None",
		Description: "Host caching. Must be None for Premium v2, for Ultra and from 4096 GiB.",
	},
	{
		Name: "iops", Form: between(100, 400_000),
		Description: "Provisioned IOPS of an Ultra disk, or 3000 to 80000 for Premium v2. If unset, Azure chooses.",
	},
	{
		Name: "mbps", Form: between(1, 10_000),
		Description: "Provisioned MB/s of an Ultra disk, or 125 to 2000 for Premium v2. If unset, Azure chooses.",
	},
}}

var extension = Form{Kind: Object, Members: []Row{
	{
		Name: "name", Form: anyCaseText,
		Description: "Name, unique among the extensions. Required.",
	},
	{
		Name: "publisher", Form: anyCaseText,
		Description: "Publisher of the extension handler. Required.",
	},
	{
		Name: "type", Form: anyCaseText,
		Description: "Type of the extension handler, unique for its publisher. Required.",
	},
	{
		Name: "version", Form: verbatim,
		Description: "Handler version as a string of the form major.minor, such as \"1.10\". Required.",
	},
	{
		Name: "settings", Form: orInString(rawObject),
		Description: "Public settings. They must contain no secret.",
	},
	{
		Name: "protected_settings_secret_url", Form: text,
		Description: "URL of the Key Vault secret version that holds the protected settings. Requires " +
			"key_vault_id.",
	},
	{
		Name: "key_vault_id", Form: idOf("Microsoft.KeyVault/vaults/N"),
		Description: "Resource ID of the vault that holds the protected settings.",
	},
}}

var marketplaceImage = Form{Kind: Object, Members: []Row{
	{
		Name: "publisher", Form: anyCaseText,
		Description: "Publisher of the image. Required.",
	},
	{
		Name: "offer", Form: anyCaseText,
		Description: "Offer of the image. Required.",
	},
	{
		Name: "sku", Form: anyCaseText,
		Description: "SKU of the image. Required.",
	},
	{
		Name: "version", Form: Form{Kind: Choice, Spellings: []string{"latest"}},
		Description: "Three numbers, {semver} or latest. Required.",
	},
}}

var maintenanceWindow = Form{Kind: Object, Members: []Row{
	{
		Name: "days", Form: setOf(anyCaseText),
		Description: "Days on which the window opens, such as Sat or Saturday. If unset, every day.",
	},
	{
		Name: "start", Form: text, Required: true,
		Description: "Opening time as HH:MM.",
	},
	{
		Name: "hours", Form: between(1, 168), Required: true,
		Description: "Duration in hours.",
	},
	{
		Name: "utc_offset", Form: text,
		Description: "Offset of start from UTC, such as +01:00. If unset, UTC.",
	},
}}

var imagePlan = Form{Kind: Object, Members: []Row{
	{
		Name: "name", Form: text,
		Description: "Name of the plan. Required.",
	},
	{
		Name: "publisher", Form: text,
		Description: "Publisher of the plan. Required.",
	},
	{
		Name: "product", Form: text,
		Description: "Product, which is the image's offer. Required.",
	},
}}

var objectRef = Form{Kind: LooseObject, Members: []Row{
	{Name: "kind", Form: text}, {Name: "name", Form: text}, {Name: "namespace", Form: text},
}}

var autoscaling = Form{
	Kind:    Object,
	Members: []Row{{Name: "enabled", Form: boolean}, {Name: "min", Form: integer}, {Name: "max", Form: integer}},
	Check: func(present Fields) error {
		// A missing bound would read as 0, which could empty the pool.
		isEnabled := present["enabled"] != nil && !present["enabled"].IsZero()
		if isEnabled && (present["min"] == nil || present["max"] == nil) {
			return errors.New("is enabled without both min and max; set them")
		}
		return nil
	},
}
