// Package sizename guesses what a VM size can do from its name. The guesses
// follow Azure's naming convention, which Azure does not promise to keep, so they
// are for warnings only, and a size list overrules them. No guess may contradict a
// recorded size list: see TestGuessesAgreeWithRecordedSizeLists.
package sizename

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Name is a size's name taken apart.
type Name struct {
	// In Standard_E8-4ads_v5 the family is "e", the vCPUs are 8, the feature
	// letters are "ads" and the version is 5. With no version it is 1.
	family, features string
	vCPUs, version   int
	promo            bool
	// nested marks a "_cc" size, an ordinary VM that can host confidential ones.
	nested bool
}

var (
	start   = regexp.MustCompile(`^[a-z]+_([a-z]+)(\d{1,4})(?:-\d+)?([a-z]*)(?:_|$)`)
	version = regexp.MustCompile(`_v(\d{1,3})(?:_|$)`)
)

// Parse reads a name in any letter case. It reports false for one that does not follow the convention.
func Parse(size string) (Name, bool) {
	size = strings.ToLower(size)
	parts := start.FindStringSubmatch(size)
	if parts == nil {
		return Name{}, false
	}
	n := Name{family: parts[1], features: parts[3], version: 1, promo: strings.HasSuffix(size, "_promo"), nested: strings.Contains(size, "_cc_")}
	n.vCPUs, _ = strconv.Atoi(parts[2])
	if v := version.FindStringSubmatch(size); v != nil {
		n.version, _ = strconv.Atoi(v[1])
	}
	return n, true
}

// LacksPremiumStorage is true with no "s" among the feature letters. The oldest
// premium sizes have it in the family instead, and M sizes have premium storage without it.
func (n Name) LacksPremiumStorage() bool {
	return !strings.Contains(n.features, "s") && n.family != "ds" && n.family != "gs" && n.family != "m"
}

// IsFirstBSeries is true for the first generation of the B-series, which has no Spot. The second has it.
func (n Name) IsFirstBSeries() bool { return n.family == "b" && n.version == 1 }

// IsPromo is true for a promotional size, which has no Spot.
func (n Name) IsPromo() bool { return n.promo }

// LacksAcceleratedNetworking is true for the A-series, and for the first B-series below 12 vCPUs.
func (n Name) LacksAcceleratedNetworking() bool {
	return n.family == "a" || (n.IsFirstBSeries() && n.vCPUs < 12)
}

// IsArm is true with a "p" among the feature letters.
func (n Name) IsArm() bool { return strings.Contains(n.features, "p") }

// IsNVMeOnly is true for D, E and F sizes from v6 on.
func (n Name) IsNVMeOnly() bool {
	return n.version >= 6 && (n.family == "d" || n.family == "e" || n.family == "f")
}

// IsLikelySCSIOnly is true before v6, except with the feature letter "b", whose
// sizes have both disk controllers. So have a few others, which no name tells.
func (n Name) IsLikelySCSIOnly() bool { return n.version < 6 && !strings.Contains(n.features, "b") }

// IsConfidential is true for the sizes that run only confidential VMs: NCC, and DC
// or EC on AMD's or Intel's processors for them. Other DC sizes have only enclaves.
func (n Name) IsConfidential() bool {
	features := strings.TrimPrefix(n.features, "i") // an isolated size
	return n.family == "ncc" || ((n.family == "dc" || n.family == "ec") && !n.nested && slices.Contains([]string{"as", "ads", "es", "eds"}, features))
}
