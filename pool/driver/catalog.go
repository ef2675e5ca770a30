package driver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// Sizes seldom change, and stay useful however old. Quota moves with every
// instance, and old numbers would give false warnings.
var (
	sizesLife = lifetime{fresh: 6 * time.Hour}
	quotaLife = lifetime{fresh: 2 * time.Minute, usable: 15 * time.Minute}
)

// defaultVMSize is what package pool takes for an empty [pool.Variables.VMSize].
var defaultVMSize = func() string {
	row, _ := input.Find(input.Variables, "vm_size")
	return fmt.Sprint(row.Default)
}()

// place is a subscription and a region, in lower case.
type place struct{ subscription, region string }

type placeCache struct {
	sizes cached[vmsize.Sizes]
	quota cached[vmsize.Quota]
}

// catalog is what one reconcile knows of its place. Each part is zero if it is unknown.
type catalog struct {
	sizes vmsize.Sizes
	quota vmsize.Quota
	size  vmsize.Size
}

// findPlace returns the pool's subscription and region. The region is empty if the exports do not have it.
func (r *reconcile) findPlace() place {
	document, _ := exports.Choose(r.req.Inputs.ClusterOutputs, r.req.Inputs.Variables.ExternalClusterExports)
	e, _ := exports.Parse(document) // The plan reports what is wrong with the exports.
	return place{strings.ToLower(r.scope.SubscriptionID), strings.ToLower(strings.ReplaceAll(e.Region, " ", ""))}
}

func (r *reconcile) catalog(ctx context.Context) catalog {
	if r.driver.catalogs == nil || r.req.Deleting || r.place.region == "" {
		return catalog{}
	}
	found := r.catalogAt(ctx, r.place)
	// After a parse error the inputs have lost their size, and the default would be a guess.
	if r.refusal == nil {
		found.size, _ = found.sizes.Lookup(r.place.region, cmp.Or(r.req.Inputs.Variables.VMSize, defaultVMSize))
	}
	return found
}

func (r *reconcile) catalogAt(ctx context.Context, at place) (found catalog) {
	entry, _ := r.driver.catalogs.LoadOrStore(at, new(placeCache))
	cache := entry.(*placeCache)
	getSizes, getQuota := cache.sizes.get, cache.quota.get
	if r.preview {
		getSizes, getQuota = cache.sizes.peek, cache.quota.peek
	}

	ctx, cancel := optionalShare(ctx)
	defer cancel()

	var err error
	found.sizes, err = getSizes(ctx, r.client.now(), sizesLife, func() (vmsize.Sizes, error) {
		var reader vmsize.SizesReader
		err := r.client.list(ctx, sizesQuery(at), reader.AddJSON)
		return reader.Sizes(), err
	})
	if err != nil {
		r.tolerate(fmt.Errorf("listing the VM sizes of %s: %w", at.region, err))
	}
	found.quota, err = getQuota(ctx, r.client.now(), quotaLife, func() (vmsize.Quota, error) {
		var reader vmsize.QuotaReader
		err := r.client.list(ctx, quotaQuery(at), reader.AddJSON)
		return reader.Quota(), err
	})
	if err != nil {
		r.tolerate(fmt.Errorf("listing the quota of %s: %w", at.region, err))
	}
	return found
}
