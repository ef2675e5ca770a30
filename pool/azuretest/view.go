package azuretest

import (
	"strconv"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// Instance is a virtual machine as it really is. It has what a test needs to fake its Node.
type Instance struct {
	_ [0]func() // This forbids ==, so that a later release can add any field.

	// ProviderID and NodeName are what its Node would have.
	ProviderID string
	NodeName   string
	// ScaleSet is the name of its scale set.
	ScaleSet string
	// Zone is empty if it has none.
	Zone string
	// Image is an ID, or "publisher:offer:sku:version" for a marketplace image.
	Image string
	// Size is the VM size.
	Size    string
	Created time.Time
	// Works reports whether its Node would be Ready: it has booted, and is neither
	// failed, unready nor being deleted.
	Works bool
	// Deleting reports whether it is on its way out. Azure still lists it.
	Deleting bool
}

// ScaleSet is a scale set as it really is.
type ScaleSet struct {
	_ [0]func() // This forbids ==, so that a later release can add any field.

	Name string
	// Image and Size are what its next instance would get, as in [Instance].
	Image string
	Size  string
	// Capacity is how many instances it should have.
	Capacity int
	// Deleting reports whether it is on its way out. Azure still lists it.
	Deleting bool
}

// AutoscaleSetting is an autoscale setting as it really is.
type AutoscaleSetting struct {
	_ [0]func() // This forbids ==, so that a later release can add any field.

	Name string
	// ScaleSet is the name of the scale set that it sizes.
	ScaleSet string
	// Min and Max are the bounds in force. They are equal where it pins the capacity.
	Min, Max int
}

// Instances returns every instance in the group, by the name of its scale set and then oldest first.
func (c *Cloud) Instances() []Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []Instance
	for _, s := range c.sim.ScaleSets() {
		for _, i := range s.Instances {
			deleting := i.Deleting() || s.Deleting
			all = append(all, Instance{
				ProviderID: c.providerIDPrefix(s) + strconv.Itoa(i.ID), NodeName: strings.ToLower(i.Hostname(s.Name)),
				ScaleSet: s.Name, Zone: i.Zone, Image: i.Image, Size: i.Size, Created: i.Created,
				Works: i.Works() && !deleting && !c.unready[i.Serial], Deleting: deleting,
			})
		}
	}
	return all
}

// ScaleSets returns every scale set in the group, by name.
func (c *Cloud) ScaleSets() []ScaleSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []ScaleSet
	for _, s := range c.sim.ScaleSets() {
		all = append(all, ScaleSet{Name: s.Name, Image: s.Build.Image, Size: s.Build.Size, Capacity: s.Capacity, Deleting: s.Deleting})
	}
	return all
}

// AutoscaleSettings returns every autoscale setting in the group, by name.
func (c *Cloud) AutoscaleSettings() []AutoscaleSetting {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []AutoscaleSetting
	for _, s := range c.sim.Settings() {
		all = append(all, AutoscaleSetting{Name: s.Name, ScaleSet: s.Target, Min: s.Min, Max: s.Max})
	}
	return all
}

// BootedWith reports whether an instance was created with bootstrap data that
// holds text, such as a token. It is false for an instance that does not exist.
func (c *Cloud) BootedWith(providerID, text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, i := c.find(providerID)
	return i != nil && customDataHolds(i.CustomData, text)
}

// WouldBootWith is [Cloud.BootedWith] for the next instance of the scale set with that name.
func (c *Cloud) WouldBootWith(scaleSet, text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sim.ScaleSet(scaleSet)
	return s != nil && customDataHolds(s.CustomData, text)
}

// providerIDPrefix does not use package providerid, so that a test checks that package too.
func (c *Cloud) providerIDPrefix(s *azuresim.ScaleSet) string {
	return "azure://" + c.sim.ScaleSetID(s.Name) + "/virtualMachines/"
}

// find returns nils unless the provider ID is exactly an instance's, as Cluster API compares them.
func (c *Cloud) find(providerID string) (*azuresim.ScaleSet, *azuresim.Instance) {
	for _, s := range c.sim.ScaleSets() {
		if id, ok := strings.CutPrefix(providerID, c.providerIDPrefix(s)); ok {
			for _, i := range s.Instances {
				if strconv.Itoa(i.ID) == id {
					return s, i
				}
			}
		}
	}
	return nil, nil
}
