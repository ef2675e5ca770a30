package main

import (
	"errors"
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// addSizes gives the size list and the quota. skipped reports their damaged
// entries, which cost neither the list nor the plan.
func (f observedFile) addSizes(seen *pool.Observed) (skipped, err error) {
	var sizes vmsize.SizesReader
	var quota vmsize.QuotaReader
	if f.Sizes != nil {
		if _, err := sizes.AddJSON(*f.Sizes); err != nil {
			return nil, fmt.Errorf("sizes: %w", err)
		}
	}
	if f.Usages != nil {
		if _, err := quota.AddJSON(*f.Usages); err != nil {
			return nil, fmt.Errorf("usages: %w", err)
		}
	}
	s, q := sizes.Sizes(), quota.Quota()
	seen.SetSizes(s)
	seen.SetQuota(q)
	return errors.Join(inList("sizes", s.Skipped()), inList("usages", q.Skipped())), nil
}

func inList(key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}
