package model

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldSpot     = "spot"
	fieldMaxPrice = "spot_max_price"
)

// NoMaxPrice is the Spot price that stands for the price of a regular instance.
const NoMaxPrice = -1.0

// priority is whether Azure may evict the instances, and whether they are notified before a delete.
type priority struct {
	Spot bool
	// MaxPrice is in US dollars an hour. 0 is not set, and means [NoMaxPrice].
	MaxPrice float64
}

func (p priority) create(body newBody) {
	body.profile.Priority = new(p.azurePriority())
	if p.Spot {
		body.profile.EvictionPolicy = new(armcompute.VirtualMachineEvictionPolicyTypesDelete)
		body.profile.BillingProfile = p.billingProfile()
		return // Azure has no terminate notifications for Spot
	}
	body.profile.ScheduledEventsProfile = &armcompute.ScheduledEventsProfile{
		TerminateNotificationProfile: &armcompute.TerminateNotificationProfile{Enable: new(true), NotBeforeTimeout: new("PT5M")},
	}
}

func (p priority) diff(d *differ) {
	have := string(ptr.Or(d.profile.Priority, armcompute.VirtualMachinePriorityTypesRegular))
	d.compareFixed(fieldSpot, "priority", have, string(p.azurePriority()))
	if !p.Spot || !strings.EqualFold(have, string(armcompute.VirtualMachinePriorityTypesSpot)) {
		return
	}
	const eviction = armcompute.VirtualMachineEvictionPolicyTypesDelete
	d.compareFixed(fieldSpot, "eviction policy", string(ptr.Or(d.profile.EvictionPolicy, eviction)), string(eviction))
	if d.compareText(fieldMaxPrice, PriceText(ptr.Value(ptr.Value(d.profile.BillingProfile).MaxPrice)), PriceText(p.MaxPrice)) {
		d.risk(fieldMaxPrice, "change the price while instances run")
		d.vmProfile().BillingProfile = p.billingProfile()
	}
}

func (p priority) describe() []Change {
	return append([]Change{{Field: fieldSpot, To: strconv.FormatBool(p.Spot)}}, ifSet(fieldMaxPrice, p.priceLimit())...)
}

// priceLimit is the price as text, or "" if there is no limit.
func (p priority) priceLimit() string {
	if p.MaxPrice <= 0 {
		return ""
	}
	return PriceText(p.MaxPrice)
}

func (p priority) billingProfile() *armcompute.BillingProfile {
	return &armcompute.BillingProfile{MaxPrice: new(cmp.Or(p.MaxPrice, NoMaxPrice))}
}

// PriceText writes a Spot price to Azure's five decimals, with no zeros at the
// end, and 0 as [NoMaxPrice]. Names and digests hold this text.
func PriceText(price float64) string {
	text := strconv.FormatFloat(cmp.Or(price, NoMaxPrice), 'f', 5, 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func (p priority) azurePriority() armcompute.VirtualMachinePriorityTypes {
	if p.Spot {
		return armcompute.VirtualMachinePriorityTypesSpot
	}
	return armcompute.VirtualMachinePriorityTypesRegular
}

// IsSpot reports whether a listed scale set has Spot priority.
func IsSpot(observed *armcompute.VirtualMachineScaleSet) bool {
	observedPriority := ptr.Value(profileOf(observed).Priority)
	return strings.EqualFold(string(observedPriority), string(armcompute.VirtualMachinePriorityTypesSpot))
}
