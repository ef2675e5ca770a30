package vmsize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Presence is what a list says of one size in one region. The zero value is [Unknown].
type Presence string

// The answers of [Sizes.Lookup].
const (
	// Listed means that the region has the size. It may still be [Size.Restricted].
	Listed Presence = "Listed"
	// Absent means that the region's whole list was read, and lacks the size.
	Absent Presence = "Absent"
	// Unknown means that the list cannot tell. It was not given, is not
	// complete, is for other regions, or had a damaged entry for the size.
	Unknown Presence = ""
)

// String returns the constant's name, also for [Unknown].
func (p Presence) String() string { return cmp.Or(string(p), "Unknown") }

// Sizes are the VM sizes of one region or of several. Get them from a
// [SizesReader]. The zero value is a list that was not given.
type Sizes struct {
	_        [0]func()                  // This forbids ==, so that a later release can add any field.
	regions  map[string]map[string]Size // by the keys of the region and the name
	damaged  map[string]bool            // the keys of skipped entries' names
	complete bool
	skipped  error
}

// IsZero reports whether no list was given.
func (s Sizes) IsZero() bool { return s.regions == nil }

// Complete reports whether the list can show that a size is [Absent]. Every
// page up to the last must have been read, and every skipped entry have a name.
func (s Sizes) Complete() bool { return s.complete }

// Skipped joins a fault for each entry that could not be read, and counts the
// rest once it has about 3 KB. It is nil if there were none.
func (s Sizes) Skipped() error { return s.skipped }

// Lookup finds a size in a region. The Size is the zero value unless it is [Listed].
func (s Sizes) Lookup(region, name string) (Size, Presence) {
	sizes, covered := find(s.regions, region)
	if size, found := find(sizes, name); found {
		return size, Listed
	}
	if damaged, _ := find(s.damaged, name); damaged || !covered || !s.complete {
		return Size{}, Unknown
	}
	return Size{}, Absent
}

// All returns a region's sizes, sorted by name.
func (s Sizes) All(region string) []Size {
	sizes, _ := find(s.regions, region)
	return slices.SortedFunc(maps.Values(sizes), func(a, b Size) int { return cmp.Compare(a.Name(), b.Name()) })
}

// SizesReader collects the pages of a size list. Start from the zero value, add
// each page in order, and call [SizesReader.Sizes]. It keeps nothing of a page's
// memory. Use it from one goroutine, and do not copy it.
type SizesReader struct {
	progress progress
	sizes    []Size
	damaged  []string // the names of skipped entries
}

// Add adds a page from ResourceSKUsClient.NewListPager. Entries for disks and
// other kinds of resource are ignored.
func (r *SizesReader) Add(page armcompute.ResourceSKUsClientListResponse) {
	for _, entry := range page.Value {
		r.add(skuFromSDK(ptr.Value(entry)), nil)
	}
	r.progress.endPage(ptr.Value(page.NextLink))
}

// AddJSON adds a page as Azure sends it, or a bare array of entries, and returns
// the link to the next page, which is empty after the last.
//
// A page that is not JSON, or not a list, is an error and adds nothing. The
// other pages still count, but the list is then never [Sizes.Complete].
func (r *SizesReader) AddJSON(page []byte) (nextLink string, err error) {
	before := *r
	nextLink, err = readPage(page, r.add)
	if err != nil {
		*r = before
		r.progress.lost = true
		return "", fmt.Errorf("cannot read a page of the size list: %w", err)
	}
	r.progress.endPage(nextLink)
	return nextLink, nil
}

func (r *SizesReader) add(entry sku, damage error) {
	r.progress.count++
	if entry.ResourceType != "" && !strings.EqualFold(entry.ResourceType, "virtualMachines") {
		return
	}
	if damage == nil {
		var sizes []Size
		if sizes, damage = entry.sizes(); damage == nil {
			r.sizes = append(r.sizes, sizes...)
			return
		}
	}
	r.progress.skip(entry.Name, damage)
	if last := len(r.damaged) - 1; last < 0 || r.damaged[last] != entry.Name { // a page of "{}" takes no memory
		r.damaged = append(r.damaged, entry.Name)
	}
}

// Sizes returns what was added so far, which later pages do not change. With no
// page it is the zero value. Of two entries for one size and region, the first counts.
func (r *SizesReader) Sizes() Sizes {
	p := r.progress
	if !p.given {
		return Sizes{}
	}
	s := Sizes{
		regions:  map[string]map[string]Size{},
		damaged:  map[string]bool{},
		complete: !p.more && !p.lost,
		skipped:  p.skipped.Err(),
	}
	for _, size := range r.sizes {
		region, name := size.offer.region, key(size.Name())
		if s.regions[region] == nil {
			s.regions[region] = map[string]Size{}
		}
		if first, found := s.regions[region][name]; !found || (first.offer.edgeOnly && !size.offer.edgeOnly) {
			s.regions[region][name] = size
		}
	}
	for _, name := range r.damaged {
		s.damaged[key(name)] = true
		s.complete = s.complete && isName(name) // An entry with no name could be any size.
	}
	return s
}
