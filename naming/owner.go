package naming

import (
	"errors"
	"fmt"
	"strings"
)

// ownerKeys are the ends of the tag keys that identify a pool, in the order of the fields of [Owner].
var ownerKeys = [...]string{"cluster", "namespace", "kind", "name"}

// Owner identifies a pool. Its fields are the values of the Azure tags
// captf.io_cluster, captf.io_namespace, captf.io_kind and captf.io_name.
type Owner struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// OwnerOf reads the owner from the contract's tags (captf_tags). The error
// joins one fault for each of the four that is missing or empty.
func OwnerOf(contract map[string]string) (Owner, error) {
	var v [len(ownerKeys)]string
	var faults []error
	for i, end := range ownerKeys {
		key := "captf.io/" + end
		if v[i] = shorten(contract[key]); v[i] == "" {
			faults = append(faults, fmt.Errorf("key %q is missing or empty; set it, as it tells the pool's resources from others", key))
		}
	}
	if len(faults) > 0 {
		return Owner{}, errors.Join(faults...)
	}
	return Owner{Cluster: v[0], Namespace: v[1], Kind: v[2], Name: v[3]}, nil
}

// Ownership is whether a resource's tags name a given owner.
type Ownership string

// The answers of [Owner.Ownership].
const (
	// Foreign means that at least one tag names another owner.
	Foreign Ownership = "Foreign"
	// Unclaimed means that tags are missing, and none names another owner.
	Unclaimed Ownership = "Unclaimed"
	// Owned means that all four tags match.
	Owned Ownership = "Owned"
)

// Ownership reads a resource's tags as the Azure SDK gives them. Letter case
// matters in values and not in keys. A nil or empty value names nobody.
func (o Owner) Ownership(tags map[string]*string) Ownership {
	const prefix = "captf.io_"
	want := [len(ownerKeys)]string{o.Cluster, o.Namespace, o.Kind, o.Name}
	var matched [len(ownerKeys)]bool
	for key, value := range tags {
		if value == nil || *value == "" || len(key) < len(prefix) || !strings.EqualFold(key[:len(prefix)], prefix) {
			continue
		}
		for i, end := range ownerKeys {
			if !strings.EqualFold(key[len(prefix):], end) {
				continue
			}
			if *value != want[i] {
				return Foreign
			}
			matched[i] = true
		}
	}
	if matched == [...]bool{true, true, true, true} {
		return Owned
	}
	return Unclaimed
}
