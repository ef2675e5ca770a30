package azuretest

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Fail turns an instance off, and Azure shows its provisioning as failed. The error,
// here and in the other methods that change an instance, is for one that does not
// exist or is being deleted.
func (c *Cloud) Fail(providerID string) error {
	return c.change(providerID, func(_ *azuresim.ScaleSet, i *azuresim.Instance) { i.Fail("AllocationFailed") })
}

// MakeUnready keeps an instance from working while Azure shows nothing wrong, as
// when its kubelet has died. Only [Instance.Works] changes.
func (c *Cloud) MakeUnready(providerID string) error {
	return c.change(providerID, func(_ *azuresim.ScaleSet, i *azuresim.Instance) { c.unready[i.Serial] = true })
}

// Recover makes an instance work at once, whether it was failed, unready or still booting.
func (c *Cloud) Recover(providerID string) error {
	return c.change(providerID, func(_ *azuresim.ScaleSet, i *azuresim.Instance) {
		i.Recover()
		delete(c.unready, i.Serial)
	})
}

// Evict removes an instance at once and lowers its scale set's capacity, as a Spot eviction does.
func (c *Cloud) Evict(providerID string) error { return c.change(providerID, c.sim.Evict) }

func (c *Cloud) change(providerID string, do func(*azuresim.ScaleSet, *azuresim.Instance)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, i := c.find(providerID)
	switch {
	case i == nil:
		return fmt.Errorf("azuretest: no instance has the provider ID %s", quote.Text(providerID))
	case i.Deleting() || s.Deleting:
		return fmt.Errorf("azuretest: instance %s is being deleted", providerID)
	}
	do(s, i)
	return nil
}

// maxCapacity is Azure's limit for one scale set.
const maxCapacity = 1000

// Resize sets the capacity of the scale set with that name, as a scaler would. At the
// next move its autoscale setting, if it has one, brings the capacity back within its
// bounds. The error is for a scale set that does not exist or is being deleted, or a
// capacity outside 0 to 1,000.
func (c *Cloud) Resize(scaleSet string, capacity int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sim.ScaleSet(scaleSet)
	switch {
	case s == nil:
		return fmt.Errorf("azuretest: no scale set has the name %s", quote.Text(scaleSet))
	case s.Deleting:
		return fmt.Errorf("azuretest: scale set %s is being deleted", scaleSet)
	case capacity < 0 || capacity > maxCapacity:
		return fmt.Errorf("azuretest: the capacity %d is not from 0 to %d", capacity, maxCapacity)
	}
	c.sim.Resize(s, capacity)
	return nil
}
