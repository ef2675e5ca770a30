// Package observe turns Azure's lists into one picture of a pool.
//
// [Lists] collects the pages of a whole resource group, from the SDK's types or
// from raw JSON. [Lists.Resources] then picks out what belongs to one pool.
package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Lists holds the pages that were added. Adding to a copy leaves the original as it was.
type Lists struct {
	scaleSets *chain[*armcompute.VirtualMachineScaleSet]
	settings  *chain[*armmonitor.AutoscaleSettingResource]
	instances *chain[instancePage]
	addresses *chain[[]address]
	// results has one item in each link.
	results        *chain[Result]
	assumesCurrent bool

	used usage

	// focus is nil unless the lists are for one pool only. skipped then names
	// the scale sets of others that were not decoded, in lower case.
	focus   *Scope
	skipped *chain[string]

	// nodes is nil if the caller gave none. declinesNodes is set if that is deliberate.
	nodes         *Nodes
	declinesNodes bool
	// now is the Unix time, or 0 if the caller gave none.
	now int64
}

// Error is a list that is incomplete or cannot be read.
type Error struct {
	// List names the list, such as "scale_sets".
	List string
	// Err is a fault in the JSON, or says what is wrong and what to do.
	Err error
}

// Error gives the list and the fault.
func (e *Error) Error() string { return e.List + ": " + e.Err.Error() }

func errorIn(list, format string, args ...any) error {
	return &Error{List: list, Err: fmt.Errorf(format, args...)}
}

// AddScaleSets adds a page of the group's scale sets.
func (l *Lists) AddScaleSets(page []*armcompute.VirtualMachineScaleSet, nextLink string) {
	l.scaleSets = appendListed(l.scaleSets, page)
	l.setPage(Resource{Kind: ScaleSetList}, nextLink)
}

// AddSettings adds a page of the group's autoscale settings.
func (l *Lists) AddSettings(page []*armmonitor.AutoscaleSettingResource, nextLink string) {
	l.settings = appendListed(l.settings, page)
	l.setPage(Resource{Kind: SettingList}, nextLink)
}

func appendListed[T any](list *chain[*T], page []*T) *chain[*T] {
	return list.with(slices.DeleteFunc(slices.Clone(page), func(item *T) bool { return item == nil })...)
}

// SettingName returns a setting's name in lower case.
func SettingName(setting *armmonitor.AutoscaleSettingResource) string {
	return strings.ToLower(resourceName(setting.Name, setting.ID))
}

func resourceName(name, id *string) string {
	return cmp.Or(ptr.Value(name), lastSegment(ptr.Value(id)))
}

func lastSegment(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }
