package driver

import (
	"slices"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// Status is what a pool tells Cluster API. The driver never changes one that it has given out.
type Status struct {
	// Outputs are those of [pool.Refresh].
	Outputs pool.Outputs
	// ProviderIDList is [pool.Outputs.ProviderIDList], for spec.providerIDList. It is sorted, and never nil.
	ProviderIDList []string
	// Replicas is for status.replicas. It is the number of instances in ProviderIDList.
	Replicas int
	// Counts are those of [pool.Outputs.Instances], so they hold while the inputs are
	// refused. Unlike a plan's, they do not count as leaving the instances that this
	// reconcile is about to mark for removal.
	Counts pool.Counts
	// Size is the inputs' VM size. Its [vmsize.Size.Node] is for status.capacity and
	// status.nodeInfo. It is zero while it is unknown: keep the earlier values then.
	Size vmsize.Size
}

func newStatus(outputs pool.Outputs, size vmsize.Size) Status {
	ids := slices.Clone(outputs.ProviderIDList)
	return Status{Outputs: outputs, ProviderIDList: ids, Replicas: len(ids), Counts: countsOf(outputs.Instances), Size: size}
}

func countsOf(instances []pool.Instance) pool.Counts {
	counts := pool.Counts{Instances: len(instances)}
	for _, i := range instances {
		if i.Serving {
			counts.Serving++
		}
		if i.UpToDate {
			counts.UpToDate++
		}
		if i.Leaving != "" {
			counts.Leaving++
		}
	}
	return counts
}
