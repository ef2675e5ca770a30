package model

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// upgradePolicy keeps the scale set's upgrade mode at Manual. In any other mode
// Azure applies each change of the model to running instances, so a new
// bootstrap token would restart them all. No input sets it.
type upgradePolicy struct{}

func (upgradePolicy) create(body newBody) { body.Properties.UpgradePolicy = manualUpgrades() }

// diff only records the change, because every update already sets the mode: see [Spec.EmptyUpdate].
func (upgradePolicy) diff(d *differ) {
	const desired = armcompute.UpgradeModeManual
	have := ptr.Value(ptr.Value(d.observed.Properties).UpgradePolicy).Mode
	d.compareText("upgrade_policy", string(ptr.Or(have, desired)), string(desired))
}

func (upgradePolicy) describe() []Change { return nil }

func manualUpgrades() *armcompute.UpgradePolicy {
	return &armcompute.UpgradePolicy{Mode: new(armcompute.UpgradeModeManual)}
}
