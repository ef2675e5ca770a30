package model

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const fieldSize = "vm_size"

// size is the VM size of new instances.
type size struct {
	Size string
}

func (s size) create(body newBody) {
	sku := skuOf(s.Size)
	body.SKU.Name, body.SKU.Tier = sku.Name, sku.Tier
}

// diff sends the observed capacity with a new size, since Azure may require one.
// If-Match keeps a stale capacity from resizing the scale set. With no etag there
// is no If-Match, so the capacity is left out.
func (s size) diff(d *differ) {
	have := d.observed.SKU
	if have == nil || !d.compareText(fieldSize, ptr.Value(have.Name), s.Size) {
		return
	}
	d.Body.SKU, d.Guarded = skuOf(s.Size), true
	if have.Capacity != nil && ptr.Value(d.observed.Etag) != "" {
		d.Body.SKU.Capacity = new(*have.Capacity)
	}
}

func (s size) describe() []Change { return []Change{{Field: fieldSize, To: s.Size}} }

// skuOf gives the tier its canonical spelling. Azure matches the rest of a size in any letter case.
func skuOf(name string) *armcompute.SKU {
	tier, _, _ := strings.Cut(name, "_")
	for _, canonical := range []string{"Standard", "Basic"} {
		if strings.EqualFold(tier, canonical) {
			name, tier = canonical+name[len(tier):], canonical
		}
	}
	return &armcompute.SKU{Name: &name, Tier: &tier}
}
