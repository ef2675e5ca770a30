package e2e

import (
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// toleration names one kind of violation that a test may accept. None is accepted unless the test calls
// [testEnv.tolerate], and TestHistories logs how often each occurred.
type toleration string

const (
	// restartBehindStaleList accepts the delete with no drain of an instance that a stale list shows as not running,
	// if it has no Ready Node that the controller can read.
	restartBehindStaleList toleration = "restartBehindStaleList"
	// unlistedWithoutReadyNode accepts the removal with no drain of an instance that a wrong list omits, while the
	// controller can read that it has no Ready Node.
	unlistedWithoutReadyNode toleration = "unlistedWithoutReadyNode"
	// oldCustomDataAfterLostState accepts that an old scale set gets the inputs' labels and other custom data with its
	// token, after a lost state or an adoption. The pool then knows only that the image is the same.
	oldCustomDataAfterLostState toleration = "oldCustomDataAfterLostState"
	// deleteOfUnknownInstance accepts that Azure rejects a delete because an instance is gone and still listed.
	deleteOfUnknownInstance toleration = "deleteOfUnknownInstance"
	// conflictWithDeletedSetting accepts ErrConflict for another owner's setting that is deleted and still listed.
	conflictWithDeletedSetting toleration = "conflictWithDeletedSetting"
	// settingTagLostToStaleList accepts that a write of a setting, which has no etag, drops another client's tag that
	// a stale list omits.
	settingTagLostToStaleList toleration = "settingTagLostToStaleList"
)

// historyTolerations are those that TestHistories enables.
var historyTolerations = []toleration{
	restartBehindStaleList, unlistedWithoutReadyNode, oldCustomDataAfterLostState,
	deleteOfUnknownInstance, conflictWithDeletedSetting, settingTagLostToStaleList,
}

// tolerate enables tolerations for the rest of the test.
func (env *testEnv) tolerate(tolerations ...toleration) {
	for _, name := range tolerations {
		env.tolerationCounts[name] += 0
	}
}

// isTolerated reports whether a violation is accepted because applies is true and name is enabled, and counts it.
func (env *testEnv) isTolerated(name toleration, applies bool) bool {
	if _, isEnabled := env.tolerationCounts[name]; !isEnabled || !applies {
		return false
	}
	env.tolerationCounts[name]++
	return true
}

// reportViolation fails the test for a violation of a safety invariant.
func (env *testEnv) reportViolation(format string, args ...any) {
	env.t.Helper()
	env.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), env.describeAzure())
}

// The functions below say whether a toleration applies. They read what the lists showed, which no invariant does.

// findListedInstance returns an instance as the latest reconcile's list had it, or nil.
func (env *testEnv) findListedInstance(node *clustersim.Node) *azuresim.Instance {
	listed := ptr.Value(env.record.Last(azuresim.Instances, node.ScaleSet.Name)).Instances
	for index := range listed {
		if listed[index].Serial == node.Instance.Serial {
			return &listed[index]
		}
	}
	return nil
}

func (env *testEnv) isUnlistedWithoutReadyNode(node *clustersim.Node) bool {
	return env.findListedInstance(node) == nil && env.canReadNodes() && !node.Ready
}

func (env *testEnv) hasRestartedBehindStaleList(node *clustersim.Node) bool {
	listed := env.findListedInstance(node)
	if listed == nil || listed.Power == "running" {
		return false
	}
	if env.canReadNodes() {
		return !node.Ready
	}
	return listed.Provisioning != "creating"
}

// listsDeletedForeignSetting reports whether a stale list has a deleted setting with the desired name and another
// owner's tag.
func (env *testEnv) listsDeletedForeignSetting() bool {
	name, owner := env.desiredName()+"-autoscale", env.Request.Inputs.Tags["captf.io/name"]
	isForeign := func(s *azuresim.Setting) bool { return s.Name == name && s.Tags()["captf.io_name"] != owner }
	return env.Azure.Setting(name) == nil &&
		slices.ContainsFunc(ptr.Value(env.record.Last(azuresim.Settings, "")).Settings, isForeign)
}
