package vmsize

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// The rows that count the vCPUs of every family.
const (
	regularRow = "cores"
	spotRow    = "lowPriorityCores"
)

// Row is one limit of a subscription in one region.
type Row struct {
	// Name is the row's name.value, such as "cores" or "standardDSv3Family".
	Name string
	// Used counts all that exists, a pool's own instances too. It may be above Limit.
	Used int64
	// Limit is often 0, which allows nothing.
	Limit int64
}

// Headroom is how many more instances of one size fit the quota.
type Headroom struct {
	// Instances is never negative.
	Instances int
	// Row is the one that runs out first. Its numbers count vCPUs.
	Row Row
	// Partial is true if one of the two rows that apply is unknown. No more than
	// Instances fit then, and perhaps fewer.
	Partial bool
}

// Quota is a subscription's usage and limits in one region. The rows do not say
// which, so keep one for each. Get it from a [QuotaReader]. The zero value is a
// list that was not given.
type Quota struct {
	_       [0]func()      // This forbids ==, so that a later release can add any field.
	rows    map[string]Row // by the key of the name
	skipped error
}

// IsZero reports whether no list was given.
func (q Quota) IsZero() bool { return q.rows == nil }

// Skipped is as [Sizes.Skipped].
func (q Quota) Skipped() error { return q.skipped }

// Row finds a row by its name. A missing row is unknown, and never a limit of 0.
func (q Quota) Row(name string) (Row, bool) { return find(q.rows, name) }

// Headroom returns how many more instances of a size fit. A regular instance
// must fit both the row "cores" and that of its [Size.Family]. A Spot instance
// counts only against "lowPriorityCores".
//
// It reports false if no row that applies is known, or size is the zero value.
func (q Quota) Headroom(size Size, spot bool) (Headroom, bool) {
	names := []string{regularRow, size.Family()}
	if spot {
		names = []string{spotRow}
	}
	var tightest Row
	known := 0
	for _, name := range names {
		if row, found := q.Row(name); found {
			if known++; known == 1 || row.free() < tightest.free() {
				tightest = row
			}
		}
	}
	if known == 0 || size.IsZero() {
		return Headroom{}, false
	}
	instances := min(tightest.free()/int64(size.VCPUs()), math.MaxInt32)
	return Headroom{Instances: int(instances), Row: tightest, Partial: known < len(names)}, true
}

func (r Row) free() int64 { return max(r.Limit-r.Used, 0) }

// QuotaReader collects the pages of a usage list, as a [SizesReader] does sizes.
type QuotaReader struct {
	progress progress
	rows     []Row
}

// Add adds a page from UsageClient.NewListPager.
func (r *QuotaReader) Add(page armcompute.UsageClientListResponse) {
	for _, listed := range page.Value {
		usage := ptr.Value(listed)
		r.add(Row{ptr.Value(ptr.Value(usage.Name).Value), int64(ptr.Or(usage.CurrentValue, noNumber)), ptr.Or(usage.Limit, noNumber)}, nil)
	}
	r.progress.endPage(ptr.Value(page.NextLink))
}

// AddJSON adds a page as Azure sends it, or a bare array of rows, and returns
// the link to the next page, which is empty after the last. A page that is not
// JSON, or not a list, is an error and adds nothing.
func (r *QuotaReader) AddJSON(page []byte) (nextLink string, err error) {
	before := *r
	nextLink, err = readPage(page, func(usage usageJSON, damage error) {
		r.add(Row{usage.Name.Value, readNumber(usage.CurrentValue), readNumber(usage.Limit)}, damage)
	})
	if err != nil {
		*r = before
		return "", fmt.Errorf("cannot read a page of the usage list: %w", err)
	}
	r.progress.endPage(nextLink)
	return nextLink, nil
}

// Quota returns what was added so far, which later pages do not change. With no
// page it is the zero value. Of two rows with one name, the first counts.
func (r *QuotaReader) Quota() Quota {
	if !r.progress.given {
		return Quota{}
	}
	q := Quota{rows: make(map[string]Row, len(r.rows)), skipped: r.progress.skipped.Err()}
	for _, row := range slices.Backward(r.rows) {
		q.rows[key(row.Name)] = row
	}
	return q
}

// noNumber stands for a number of a row that is missing or cannot be read.
const noNumber = -1

func (r *QuotaReader) add(row Row, damage error) {
	r.progress.count++
	switch {
	case damage != nil:
	case !isName(row.Name):
		damage = errNoName
	case row.Used < 0:
		damage = errors.New("its currentValue is missing, or not a whole number from 0")
	case row.Limit < 0:
		damage = errors.New("its limit is missing, or not a whole number from 0")
	default:
		r.rows = append(r.rows, row)
		return
	}
	r.progress.skip(row.Name, damage)
}

// usageJSON is a row as Azure sends it.
type usageJSON struct {
	Name struct {
		Value string `json:"value"`
	} `json:"name"`
	CurrentValue jsontext.Value `json:"currentValue"`
	Limit        jsontext.Value `json:"limit"`
}

// readNumber also takes a number in quotes, as tools that print usage may write it.
func readNumber(value jsontext.Value) int64 {
	n, err := strconv.ParseInt(string(bytes.Trim(value, `"`)), 10, 64)
	if err != nil {
		return noNumber
	}
	return n
}
