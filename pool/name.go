package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// Everything in this file and in followed.go decides names, so it is frozen: a
// key, a spelling or an order that changed would replace every node of a fleet.
// A variable at its default adds nothing.

// scaleSetName returns the desired scale set's name. It is "" if an input
// that is part of the name is invalid or has not arrived, since the name would
// then be one that the pool never had.
func (in Inputs) scaleSetName() string {
	in.Variables = in.Variables.withDefaults()
	g := in.generation()
	if in.MachinePoolName == "" || !slices.Contains(input.OSDiskTypes, g.DiskType) {
		return ""
	}
	if len(g.Options) > 0 && !in.optionsAreValid(g.Options) {
		return ""
	}
	return naming.ScaleSet(in.MachinePoolName, g)
}

// generation returns the inputs that are hashed into the scale set's name. It needs the defaults applied.
func (in Inputs) generation() naming.Generation {
	return naming.Generation{
		FailureDomains:    in.FailureDomains,
		KubernetesVersion: in.KubernetesVersion,
		DiskType:          string(in.Variables.OSDiskStorageAccountType),
		Spot:              in.Variables.Spot,
		TrustedLaunch:     in.Variables.TrustedLaunch,
		Options:           in.nameOptions(),
	}
}

// optionFields leave out the variables that have a field of their own in [naming.Generation].
var optionFields = variableFields.Filter(func(row input.Row) bool {
	return row.Effect == input.InName && !slices.Contains([]string{"os_disk_storage_account_type", "spot", "trusted_launch"}, row.Name)
})

// nameOptions returns [naming.Generation.Options]. Each key is the path of the
// input that gives its value. It needs the defaults applied.
func (in Inputs) nameOptions() map[string]string {
	v := in.Variables
	options := optionFields.FormatScalars(&v)
	for name, text := range options {
		row, _ := input.Find(input.Variables, name)
		options[name] = textInName(row, text)
	}
	for _, name := range v.RollOnChange {
		if key := followedKey + string(name); !hasKey(options, key) {
			options[key], _ = in.followedValue(name)
		}
	}
	if v.OSDiskEphemeral != "" {
		// The disk lives in the size's own storage, so neither can change in place.
		options["vm_size"] = strings.ToLower(v.VMSize)
		options["os_disk_size_gib"] = strconv.Itoa(*v.OSDiskSizeGiB)
	}
	if len(v.DataDisks) > 0 {
		options["data_disks"] = dataDisksInName(v.DataDisks)
	}
	if v.hasUltraDataDisk() {
		delete(options, "ultra_ssd") // the disk implies it, so spelling it out starts no roll
	}
	if v.hasDefaultOSDiskCaching() {
		delete(options, "os_disk_caching")
	}
	if len(v.AdditionalSubnetIDs) > 0 {
		options["additional_subnet_ids"] = strings.ToLower(strings.Join(v.AdditionalSubnetIDs, ","))
	}
	if m := v.MarketplaceImage; m != nil {
		options["marketplace_image"] = strings.ToLower(m.Publisher + ":" + m.Offer + ":" + m.SKU)
	}
	if p := v.ImagePlan; p != nil {
		options["image_plan"] = p.Publisher + ":" + p.Product + ":" + p.Name
	}
	return options
}

// textInName puts a resource ID in lower case, so that respelling it starts no roll.
func textInName(row input.Row, text string) string {
	if row.Form.AnyCase {
		return strings.ToLower(text)
	}
	return text
}

func dataDisksInName(disks []DataDisk) string {
	var texts []string
	for _, d := range slices.SortedStableFunc(slices.Values(disks), func(a, b DataDisk) int { return cmp.Compare(a.LUN, b.LUN) }) {
		text := fmt.Sprintf("%d:%d:%s:%s", d.LUN, d.SizeGiB, d.StorageAccountType, d.Caching)
		if d.IOPS != nil {
			text += fmt.Sprint(":iops=", *d.IOPS)
		}
		if d.MBps != nil {
			text += fmt.Sprint(":mbps=", *d.MBps)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ",")
}

// optionsAreValid reports whether every input behind the options is valid and resolved.
func (in Inputs) optionsAreValid(options map[string]string) bool {
	var fs faults
	v := in.Variables
	v.ExternalClusterExports, v.AdditionalTags = nil, nil // these are costly to check, and not needed here
	cut := variableFields.Limit(&v)
	v.checkValues(&fs, false)
	fs = fs.afterLimits(cut)
	for key := range options {
		if fs.has(rootOf(key)) {
			return false
		}
		if name, follows := strings.CutPrefix(key, followedKey); follows {
			if _, resolved := in.followedValue(lifecycle.Input(name)); !resolved || slices.ContainsFunc(sourcesOf(name), fs.has) {
				return false
			}
		}
	}
	return true
}

// inputsThatRename returns the inputs that may be why the name's options differ.
// The caller keeps those that changed. Both need their defaults applied.
func inputsThatRename(before, after Inputs) (names []string) {
	from, to := before.nameOptions(), after.nameOptions()
	either := maps.Clone(from)
	maps.Copy(either, to)
	for key := range either {
		name, follows := strings.CutPrefix(key, followedKey)
		switch inBoth := hasKey(from, key) && hasKey(to, key); {
		case inBoth && from[key] == to[key]:
		case !follows:
			names = append(names, key)
		case !hasKey(to, key):
			names = append(names, "roll_on_change")
		case !inBoth:
			names = append(append(names, "roll_on_change"), sourcesOf(name)...)
		case from[key] != unknownExports && to[key] != unknownExports:
			names = append(names, sourcesOf(name)...)
		}
	}
	return names
}

func hasKey(m map[string]string, key string) bool {
	_, has := m[key]
	return has
}
