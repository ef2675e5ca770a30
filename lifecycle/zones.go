package lifecycle

import "slices"

// Pin is the cluster's zones as a pool first saw them. The zero value is no
// pin, which differs from a known pin with no zones.
type Pin struct {
	Known bool
	Zones []string
}

// Zones holds what decides a pool's zones. A scale set cannot lose a zone, so a
// pool that names none keeps those that the cluster had at its first apply.
type Zones struct {
	// Own is the pool's failure_domains.
	Own []string
	// Stored is the pin that an earlier [Zones.Resolve] returned.
	Stored Pin
	// Existing is the zones of a scale set of the pool that was created with no
	// failure_domains. It is used if the stored pin was lost.
	Existing Pin
	// Cluster is today's cluster_failure_domains.
	Cluster []string
}

// Resolve returns the zones for a new scale set, and the pin to store.
//
// The zones are Own, or the pin's if Own is empty. The pin is Stored if that is
// known, else Existing, else Cluster. It is returned even while Own is in use.
// Both lists are sorted copies without duplicates.
func (z Zones) Resolve() ([]string, Pin) {
	pinned := z.Cluster
	switch {
	case z.Stored.Known:
		pinned = z.Stored.Zones
	case z.Existing.Known:
		pinned = z.Existing.Zones
	}
	zones := z.Own
	if len(zones) == 0 {
		zones = pinned
	}
	return distinct(zones), Pin{Known: true, Zones: distinct(pinned)}
}

func distinct(zones []string) []string { return slices.Compact(slices.Sorted(slices.Values(zones))) }
