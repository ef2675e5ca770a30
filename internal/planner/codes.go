package planner

// StepKind and Code are the public types of those names. Their constants are
// untyped, so that package pool can declare and document each with its own type.
type (
	StepKind string
	// Code names a warning or a wait.
	Code string
)

// The kinds of step.
const (
	SaveState        = "SaveState"
	CreateScaleSet   = "CreateScaleSet"
	UpdateScaleSet   = "UpdateScaleSet"
	PutAutoscale     = "PutAutoscale"
	DeleteAutoscale  = "DeleteAutoscale"
	Drain            = "Drain"
	DeleteInstances  = "DeleteInstances"
	DeleteScaleSet   = "DeleteScaleSet"
	UpgradeInstances = "UpgradeInstances"
)

// The codes of warnings.
const (
	WarnVersionDowngrade      = "VersionDowngrade"
	WarnVersionSkipsMinor     = "VersionSkipsMinor"
	WarnUpdateMayBeRefused    = "UpdateMayBeRefused"
	WarnNeedsRoll             = "ChangeNeedsRoll"
	WarnTagLimit              = "TagLimitReached"
	WarnZoneGone              = "PinnedZoneGone"
	WarnForeignSetting        = "ForeignAutoscaleSetting"
	WarnUpdateRefused         = "UpdateRefused"
	WarnCreateRefused         = "CreateRefused"
	WarnScaleSetFailed        = "ScaleSetFailed"
	WarnProvisioningFailed    = "ProvisioningFailed"
	WarnRemovalUnfinished     = "RemovalUnfinished"
	WarnInstancesOutdated     = "InstancesOutdated"
	WarnRepairHeld            = "RepairHeld"
	WarnCapacityOutOfBounds   = "CapacityOutOfBounds"
	WarnDrainTimedOut         = "DrainTimedOut"
	WarnLimitNeedsTime        = "LimitNeedsTimeOrNodes"
	WarnReplacementHeld       = "ReplacementHeld"
	WarnRequestsFailing       = "RequestsFailing"
	WarnWriteHasNoEffect      = "WriteHasNoEffect"
	WarnOperationFailed       = "OperationFailed"
	WarnInstancesNotJoined    = "InstancesNotJoined"
	WarnInstancesUnlisted     = "InstancesUnlisted"
	WarnOldScaleSetHasNoToken = "OldScaleSetHasNoToken"
	WarnUpgradeStopped        = "UpgradeStopped"
	WarnForeignEntriesOmitted = "ForeignEntriesOmitted"
	WarnRepairNotHelping      = "RepairNotHelping"
)

// The codes of waits.
const (
	WaitScaleSet           = "WaitingForScaleSet"
	WaitCapacityUnknown    = "CapacityUnknown"
	WaitAutoscale          = "WaitingForAutoscale"
	WaitInstances          = "WaitingForInstances"
	WaitDeletion           = "WaitingForDeletion"
	WaitList               = "WaitingForList"
	WaitWindow             = "OutsideMaintenanceWindow"
	WaitRetry              = "WaitingToRetry"
	WaitRollPaused         = "RollPaused"
	WaitInstancesProtected = "InstancesProtected"
)
