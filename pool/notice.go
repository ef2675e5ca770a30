package pool

import (
	"fmt"

	"github.com/azuremachinepool/azure-machinepool/internal/planner"
)

// Code names a warning or a wait. It is constant, and fit to be the reason of a
// Kubernetes condition. Later releases may add codes.
type Code string

// Codes of warnings about inputs that Azure accepts and users regret.
const (
	// WarnScaleInSkipped is CPU thresholds so close that Azure will skip scale-ins.
	WarnScaleInSkipped Code = "ScaleInSkipped"
	// WarnMinimumZero is CPU autoscaling with minimum 0, which cannot come back from 0.
	WarnMinimumZero Code = "AutoscaleMinimumZero"
	// WarnPremiumUnsupported is a Premium disk on a size without premium storage.
	WarnPremiumUnsupported Code = "PremiumStorageUnsupported"
	// WarnSpotUnsupported is Spot on a size that has none.
	WarnSpotUnsupported Code = "SpotSizeUnsupported"
	// WarnLabelsDropped is node labels that a kubelet may not give itself.
	WarnLabelsDropped Code = "NodeLabelsDropped"
	// WarnBootstrapUnrecognized is a payload that does not start as its format requires.
	WarnBootstrapUnrecognized Code = "BootstrapDataUnrecognized"
	// WarnAcceleratedNetworkingUnsupported is accelerated networking on a size without it.
	WarnAcceleratedNetworkingUnsupported Code = "AcceleratedNetworkingUnsupported"
	// WarnAdminUsernameReserved is an admin user whose name Azure does not allow.
	WarnAdminUsernameReserved Code = "AdminUsernameReserved"
	// WarnImageVersionNotNumeric is a gallery image's version that is neither three numbers nor "latest".
	WarnImageVersionNotNumeric Code = "ImageVersionNotNumeric"
	// WarnDuplicateZone is a zone that failure_domains lists twice, which changes the scale set's name.
	WarnDuplicateZone Code = "DuplicateZone"
	// WarnSizeUnavailable is a size that the region lacks, restricts, or lacks in one of the pool's zones.
	WarnSizeUnavailable Code = "SizeUnavailable"
	// WarnSizeLacksFeature is a size without host encryption, trusted launch, confidential VMs, Ultra disks, the disk controller, or room for the data disks.
	WarnSizeLacksFeature Code = "SizeLacksFeature"
	// WarnEphemeralDiskDoesNotFit is an ephemeral OS disk whose placement the size lacks, or has too small.
	WarnEphemeralDiskDoesNotFit Code = "EphemeralDiskDoesNotFit"
	// WarnMinReadyOutlastsScaler is min_ready_seconds so long that cluster-autoscaler removes a roll's idle new nodes first.
	WarnMinReadyOutlastsScaler Code = "MinReadyOutlastsScaler"
	// WarnDrainTimeoutUnpaced is drain_timeout_seconds with a max_concurrent_drains of 100% and no surge limit.
	WarnDrainTimeoutUnpaced Code = "DrainTimeoutUnpaced"
	// WarnSizeNeedsConfidentialVM is a size that runs only confidential VMs, without confidential_vm.
	WarnSizeNeedsConfidentialVM Code = "SizeNeedsConfidentialVM"
	// WarnDiskNeedsZone is Premium v2 or Ultra disks in a pool with no zones.
	WarnDiskNeedsZone Code = "DiskNeedsZone"
	// WarnUnsupportedCombination is two inputs that are each valid, and that are not known to work together.
	WarnUnsupportedCombination Code = "UnsupportedCombination"
	// WarnLabelsIgnored is node labels with a payload whose kubelet does not get them, such as that of k0s or a snap.
	WarnLabelsIgnored Code = "NodeLabelsIgnored"
	// WarnQuotaShort is instances still to be added that do not fit the quota.
	WarnQuotaShort Code = "QuotaShort"
)

// Codes of warnings that depend on what is in Azure.
const (
	// WarnVersionDowngrade is a roll to a lower Kubernetes version.
	WarnVersionDowngrade Code = planner.WarnVersionDowngrade
	// WarnVersionSkipsMinor is a roll that skips a minor version.
	WarnVersionSkipsMinor Code = planner.WarnVersionSkipsMinor
	// WarnUpdateMayBeRefused is an in-place change that is sent although Azure may refuse it.
	WarnUpdateMayBeRefused Code = planner.WarnUpdateMayBeRefused
	// WarnNeedsRoll is a change that Azure cannot make in place. The next roll takes it up.
	WarnNeedsRoll Code = planner.WarnNeedsRoll
	// WarnTagLimit is tags left out because others' tags fill Azure's 50 places.
	WarnTagLimit Code = planner.WarnTagLimit
	// WarnZoneGone is a pinned zone that the cluster no longer has.
	WarnZoneGone Code = planner.WarnZoneGone
	// WarnForeignSetting is someone else's autoscale setting on a scale set of the pool.
	WarnForeignSetting Code = planner.WarnForeignSetting
	// WarnCapacityOutOfBounds is a capacity that an outside scaler holds outside the autoscaling bounds.
	WarnCapacityOutOfBounds Code = planner.WarnCapacityOutOfBounds
	// WarnInstancesOutdated is running instances whose image or size is not the inputs'.
	WarnInstancesOutdated Code = planner.WarnInstancesOutdated
	// WarnProvisioningFailed is instances whose provisioning failed, and that have no Ready Node.
	WarnProvisioningFailed Code = planner.WarnProvisioningFailed
	// WarnScaleSetFailed is a scale set that stays Failed although its custom data was written again.
	WarnScaleSetFailed Code = planner.WarnScaleSetFailed
	// WarnUpdateRefused is a write of the scale set or its setting that keeps failing, or has no effect.
	WarnUpdateRefused Code = planner.WarnUpdateRefused
	// WarnCreateRefused is a create of the scale set that keeps failing.
	WarnCreateRefused Code = planner.WarnCreateRefused
	// WarnRemovalUnfinished is a drain or a delete that has not finished in three attempts and five minutes.
	WarnRemovalUnfinished Code = planner.WarnRemovalUnfinished
	// WarnRepairHeld is broken instances that repair leaves alone, because the fault is probably not theirs.
	WarnRepairHeld Code = planner.WarnRepairHeld
	// WarnLimitNeedsTime is min_ready_seconds with [Observed.SetNoNodes].
	WarnLimitNeedsTime Code = planner.WarnLimitNeedsTime
	// WarnDrainTimedOut is instances that are deleted although their drains have not finished.
	WarnDrainTimedOut Code = planner.WarnDrainTimedOut
	// WarnReplacementHeld is instances older than max_node_age_hours whose replacement cannot start.
	WarnReplacementHeld Code = planner.WarnReplacementHeld
	// WarnRepairNotHelping is three replacements in a row that were repaired too. Repair then slows down.
	WarnRepairNotHelping Code = planner.WarnRepairNotHelping
	// WarnRequestsFailing is a request that keeps failing and has no other warning, as under throttling.
	WarnRequestsFailing Code = planner.WarnRequestsFailing
	// WarnWriteHasNoEffect is a write that Azure has accepted three times, and that its lists do not show.
	WarnWriteHasNoEffect Code = planner.WarnWriteHasNoEffect
	// WarnOperationFailed is an operation that failed after Azure had accepted it.
	WarnOperationFailed Code = planner.WarnOperationFailed
	// WarnInstancesNotJoined is running instances that have had no Ready, schedulable Node for 15 minutes.
	WarnInstancesNotJoined Code = planner.WarnInstancesNotJoined
	// WarnInstancesUnlisted is Ready Nodes whose instances Azure's lists have lacked for three minutes.
	WarnInstancesUnlisted Code = planner.WarnInstancesUnlisted
	// WarnOldScaleSetHasNoToken is an old scale set that gets no join token, while it may grow or the new one cannot.
	WarnOldScaleSetHasNoToken Code = planner.WarnOldScaleSetHasNoToken
	// WarnForeignEntriesOmitted is a retry of a create without the identities and backend pools that other owners added.
	WarnForeignEntriesOmitted Code = planner.WarnForeignEntriesOmitted
	// WarnUpgradeStopped is an instance that stopped serving after its upgrade at Azure's limit of ten models.
	WarnUpgradeStopped Code = planner.WarnUpgradeStopped
)

// Codes of what a plan waits for.
const (
	// WaitScaleSet is a scale set that is not listed yet, has an operation in flight, or has another capacity than was asked for.
	WaitScaleSet Code = planner.WaitScaleSet
	// WaitCapacityUnknown is a scale set that is listed with no capacity.
	WaitCapacityUnknown Code = planner.WaitCapacityUnknown
	// WaitAutoscale is a capacity that Azure Autoscale has yet to apply.
	WaitAutoscale Code = planner.WaitAutoscale
	// WaitInstances is instances that have yet to appear, start or become Ready.
	WaitInstances Code = planner.WaitInstances
	// WaitDeletion is instances or resources that have yet to go.
	WaitDeletion Code = planner.WaitDeletion
	// WaitList is lists that are out of sync: they omit a resource, or do not show a delete.
	WaitList Code = planner.WaitList
	// WaitRetry is a write that is backing off, after a failure or until the lists show it.
	WaitRetry Code = planner.WaitRetry
	// WaitMaintenanceWindow is a roll outside every maintenance window.
	WaitMaintenanceWindow Code = planner.WaitWindow
	// WaitRollPaused is a roll that roll_paused holds.
	WaitRollPaused Code = planner.WaitRollPaused
	// WaitInstancesProtected is a scale-in that Azure's instance protection holds.
	WaitInstancesProtected Code = planner.WaitInstancesProtected
)

// Notice is a warning or a wait.
type Notice struct {
	Code Code `json:"code"`
	// Message is for people, and names the way out. Its wording may change.
	Message string `json:"message"`
}

// String gives the code and the message.
func (n Notice) String() string {
	if n.Code == "" {
		return ""
	}
	return string(n.Code) + ": " + n.Message
}

// notices collects warnings, in the way that [faults] collects faults.
type notices []Notice

func (ns *notices) add(code Code, format string, args ...any) {
	*ns = append(*ns, Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}
