package pool

import "github.com/azuremachinepool/azure-machinepool/pool/vmsize"

// SetSizes gives the VM sizes of the pool's region. They are optional and may be
// stale, so they only give warnings, and never change a step. Where the list has
// the pool's size, it replaces the guesses from the size's name.
func (o *Observed) SetSizes(sizes vmsize.Sizes) { o.sizes = sizes }

// SetQuota gives the subscription's quota in the pool's region, for
// [WarnQuotaShort]. It needs [Observed.SetSizes] too, since only that list tells
// what a size takes from which quota. It never changes a step.
func (o *Observed) SetQuota(quota vmsize.Quota) { o.quota = quota }

// ValidateWithSizes is [Variables.Validate] for a webhook that has the size list.
// It judges vm_size as the region offers it, in each of the zones if any are
// given. The list only changes the warnings, never the error.
func (v Variables) ValidateWithSizes(sizes vmsize.Sizes, region string, zones []string) ([]Notice, error) {
	var fs faults
	cut := variableFields.Limit(&v)
	v = v.withDefaults()
	v.check(&fs, v.Autoscaler != AutoscalerExternal)
	var ns notices
	v.warnOfSize(&ns, catalog{sizes, region}, zones)
	v.warn(&ns)
	return ns, fs.afterLimits(cut).err()
}
