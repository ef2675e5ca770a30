package model

import (
	"regexp"
	"strings"
)

var exactVersion = regexp.MustCompile(`^[0-9]{1,10}\.[0-9]{1,10}\.[0-9]{1,10}$`)

// IsUnversioned reports whether the image stands for its latest version.
func (i Image) IsUnversioned() bool { return !isPinned(i.Key()) }

// VersionOfInstance returns the version of an unversioned image that an instance runs, or "" if it runs another image.
func (i Image) VersionOfInstance(instance Machine) string {
	version, _ := strings.CutPrefix(instance.Image, i.Key()+versionMark)
	return exactVersion.FindString(version)
}

// WithVersion returns an unversioned image at one version.
func (i Image) WithVersion(version string) Image {
	if i.Kind == MarketplaceImage {
		i.ID = marketplaceProduct(i.Kind, i.ID) + ":" + version
		return i
	}
	if suffix := versionMark + "latest"; strings.HasSuffix(strings.ToLower(i.ID), suffix) {
		i.ID = i.ID[:len(i.ID)-len(suffix)]
	}
	i.ID += versionMark + version
	return i
}
