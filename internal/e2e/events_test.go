package e2e

import (
	"net/http"
	"strings"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// These are the events of a random history. Each draws from few values, so that many changes are reverts.

func (h *history) changeGeneration(t *rapid.T) {
	defer h.resolveConflicts()
	v := h.variables()
	switch pickAndLog(t, "version", "version", "version", "version", "spot", "zones", "roll token", "roll on change") {
	case "version":
		h.SetVersion(pickAndLog(t, "v1.31.4", "v1.32.0", "v1.32.1"))
	case "spot":
		v.Spot, v.SpotMaxPrice, v.CapacityReservationGroupID = !v.Spot, nil, ""
	case "zones":
		h.Request.Inputs.FailureDomains = pickAndLog(t, nil, []string{"3", "1"})
	case "roll token":
		v.RollToken = pickAndLog(t, "", "again")
	case "roll on change":
		v.RollOnChange = pickAndLog(t, nil, []lifecycle.Input{"vm_size", "image_id"})
	}
}

// pickAndLog picks a value, and puts it in the log of a history that fails.
func pickAndLog[V any](t *rapid.T, values ...V) V {
	value := pick(t, "", values...)
	t.Log("->", value)
	return value
}

func (h *history) changeToken(t *rapid.T) {
	h.Cluster.Tokens.Select(max(1, h.Cluster.Tokens.Highest()+pickAndLog(t, 1, 0, -1)))
}

func (h *history) changeInPlace(t *rapid.T) {
	defer h.resolveConflicts()
	if drawRareBool(t, "an option") {
		h.changeOption(t)
		return
	}
	v := h.variables()
	swap := func(a, b string) {
		if !strings.Contains(string(h.Request.Inputs.ClusterOutputs), a) {
			a, b = b, a
		}
		h.replaceInExports(a, b)
	}
	switch pickAndLog(t, "tag", "tag", "size", "forwarding", "disk", "accelerated", "image", "identity", "asg", "network", "user", "switches", "zones", "invalid") {
	case "tag":
		h.setTag(pickAndLog(t, "team", "cost"), pickAndLog(t, "a", "", "b"))
	case "size":
		v.VMSize = pickAndLog(t, "Standard_D8s_v5", "")
	case "forwarding":
		v.IPForwarding = !v.IPForwarding
	case "disk":
		v.OSDiskSizeGiB = new(pickAndLog(t, 64, 128, 256))
	case "accelerated":
		v.AcceleratedNetworking = new(drawBool(t, "accelerated"))
	case "image":
		v.MarketplaceImage = nil
		v.ImageID = pickAndLog(t, "/sharedGalleries/g", "/communityGalleries/g") + "/images/node/versions/{semver}"
	case "identity":
		swap(`userAssignedIdentities/demo-worker"`, `userAssignedIdentities/second"`)
	case "asg":
		swap("/demo-worker-asg", "/second-asg")
	case "network":
		swap("/virtualNetworks/prod/", "/virtualNetworks/next/")
	case "user":
		swap(`"captf",`, `"ops",`)
		swap("AAAA example", "AAAA other")
	case "switches":
		v.EncryptionAtHost, v.BootDiagnostics = drawBool(t, "encryption"), new(drawBool(t, "diagnostics"))
	case "zones":
		h.Request.Inputs.ClusterFailureDomains = pickAndLog(t, []string{"1", "2"}, []string{"1", "2", "3"})
	case "invalid":
		h.setInvalidTag(!h.hasInvalidInputs)
	}
}

func (h *history) changeCapacity(t *rapid.T) {
	switch pickAndLog(t, "replicas", "replicas", "autoscaling", "roll limits", "scale-out") {
	case "replicas":
		h.SetReplicas(pickAndLog(t, 2, 4, 3, 5, 1, 0))
	case "autoscaling":
		h.drawAutoscaling(t)
	case "roll limits":
		h.drawRollLimits(t)
	case "scale-out":
		if set := h.pickScaleSet(t); set != nil && h.Request.Inputs.Autoscaling.Enabled && set.Capacity < 8 {
			h.resize(set, set.Capacity+pickAndLog(t, 1, 2))
		}
	}
}

func (h *history) drawAutoscaling(t *rapid.T) {
	least := pickAndLog(t, 1, 2, 0)
	h.Request.Inputs.Autoscaling = pool.Autoscaling{Enabled: pickAndLog(t, true, true, false), Min: least, Max: least + pickAndLog(t, 6, 3, 1, 0)}
	h.variables().Autoscaler = pickAndLog(t, pool.AutoscalerNative, pool.AutoscalerExternal)
	if h.variables().Autoscaler == pool.AutoscalerNative {
		h.variables().ClusterAutoscalerTags = false
	}
}

func (h *history) drawRollLimits(t *rapid.T) {
	v := h.variables()
	v.RollMaxSurge = pickAndLog(t, lifecycle.SurgeCount(1), lifecycle.Surge{}, lifecycle.SurgeCount(2), lifecycle.SurgePercent(34))
	v.RollMaxUnavailable = lifecycle.Allowance{}
	if drawRareBool(t, "max unavailable") {
		v.RollMaxUnavailable = pickAndLog(t, lifecycle.AllowanceCount(1), lifecycle.AllowancePercent(25), lifecycle.AllowanceCount(2))
		if drawBool(t, "no surge") {
			v.RollMaxSurge = lifecycle.SurgeCount(0)
		}
	}
}

func (h *history) drawRepair(t *rapid.T) {
	h.variables().RepairAfterMinutes = nil
	if drawBool(t, "repair") {
		h.variables().RepairAfterMinutes = new(5)
	}
}

// operate does what the operator of a running fleet does.
func (h *history) operate(t *rapid.T) {
	v := h.variables()
	event := pickAndLog(t, "remove", "remove first", "pause", "unpause", "direct scaling", "repair", "protect", "upgrade")
	_, i := h.pickInstance(t)
	switch {
	case event == "pause" || event == "unpause":
		v.RollPaused = event == "pause"
	case event == "direct scaling":
		v.DirectScaling = !v.DirectScaling
	case event == "repair":
		h.drawRepair(t)
	case event == "upgrade":
		v.UpgradeOnModelLimit = !v.UpgradeOnModelLimit
	case i == nil:
	case event == "protect":
		i.Protected = !i.Protected
	case !h.givesNodes: // Removal requests come with the Nodes.
	case event == "remove":
		h.nodeOf(i).Remove = true
	default:
		h.nodeOf(i).RemoveFirst = !h.nodeOf(i).RemoveFirst
	}
}

// crash arms a fault for the next reconcile. To the pool, a crash between two steps is the failure of the second.
func (h *history) crash(t *rapid.T) {
	if drawBool(t, "with a token") {
		h.changeToken(t)
	}
	h.fault = stepFault{
		step:        pickAndLog(t, 1, 2, 3, 4, 5, 6, 7),
		status:      pickAndLog(t, http.StatusTooManyRequests, http.StatusPreconditionFailed, http.StatusInternalServerError, http.StatusRequestTimeout),
		afterEffect: drawBool(t, "after its effect"),
	}
}

func (h *history) injectAzureFault(t *rapid.T) {
	switch pickAndLog(t, "recover", "operation fails", "boots", "quota", "drain", "recover", "throttle", "refusal", "stays failed", "preempt", "evictions", "cluster", "joins",
		"calls fail", "outage", "outage ends", "calls fail", "recover", "uninitialised", "full zone") {
	case "operation fails":
		h.Azure.FailOperations = 1
	case "boots":
		fate, every := pickAndLog(t, azuresim.FailsOff, azuresim.TimesOut, azuresim.Hangs, azuresim.Boots), pickAndLog(t, 1, 3)
		h.Azure.BootOutcome = func(_ *azuresim.ScaleSet, i *azuresim.Instance) azuresim.BootOutcome {
			return map[bool]azuresim.BootOutcome{true: fate}[i.Serial%every == 0]
		}
	case "quota":
		h.Azure.Quota = pickAndLog(t, 0, 4, 5)
	case "drain":
		h.Cluster.DrainsBlocked = !h.Cluster.DrainsBlocked
	case "recover":
		h.clearFaults()
	case "throttle":
		h.failingRead = pickAndLog(t, 1, 2, 3, 4)
	case "refusal":
		h.Azure.Refusals = []azuresim.Refusal{pickAndLog(t,
			azuresim.Refusal{Size: "Standard_D8s_v5"}, azuresim.Refusal{Tag: "team"}, azuresim.Refusal{Image: "1.31.4", UpdatesOnly: true}, azuresim.Refusal{Image: "1.32.1"})}
	case "stays failed":
		if set := h.pickScaleSet(t); set != nil {
			h.Azure.StickFailed(set)
		}
	case "preempt":
		h.Azure.PreemptDeletes = 2
	case "evictions":
		h.Azure.EvictionsPerHour = 8
	case "calls fail":
		h.failCalls(t)
	case "outage":
		h.startOutage(t)
	case "outage ends":
		h.endOutage(t)
	case "uninitialised":
		h.uninitializedScaleSet = h.desiredName()
	case "full zone":
		h.Azure.FullZones = []string{"1"}
	case "cluster":
		h.Cluster.Unreachable = !h.Cluster.Unreachable
	case "joins":
		if bad := h.desiredName(); h.givesNodes {
			h.canJoinFrom = func(scaleSet string) bool { return scaleSet != bad }
		}
	}
}

// pickScaleSet returns one of the pool's scale sets, or nil.
func (h *history) pickScaleSet(t *rapid.T) *azuresim.ScaleSet {
	own := h.listOwnScaleSets()
	if len(own) == 0 {
		return nil
	}
	set := pick(t, "scale set", own...)
	t.Log("->", set.Name)
	return set
}

// pickInstance returns one of the pool's instances, or nil.
func (h *history) pickInstance(t *rapid.T) (*azuresim.ScaleSet, *azuresim.Instance) {
	set := h.pickScaleSet(t)
	if set == nil || len(set.Instances) == 0 {
		return nil, nil
	}
	i := pick(t, "instance", set.Instances...)
	t.Log("-> instance", i.ID)
	return set, i
}

func (h *history) injectInstanceFault(t *rapid.T) {
	set, i := h.pickInstance(t)
	if i == nil {
		return
	}
	switch pickAndLog(t, "stops", "not ready", "evicted", "fails", "hidden", "blocks its drain", "cordoned", "recovers", "all recover") {
	case "stops":
		if i.Booted {
			i.Power, i.Hidden = "stopped", azuresim.HideNothing
		}
	case "not ready":
		h.nodeOf(i).Down = true
	case "cordoned":
		h.nodeOf(i).Unschedulable = true
	case "evicted":
		h.Azure.Evict(set, i)
	case "fails":
		i.Fail("InternalExecutionError")
	case "hidden":
		if i.Works() {
			i.Hidden = pickAndLog(t, azuresim.HidePower, azuresim.HideView)
		}
	case "blocks its drain":
		h.nodeOf(i).DrainBlocked = true
	case "recovers":
		i.Recover()
	case "all recover":
		h.clearFaults()
	}
}

func (h *history) actAsOtherClient(t *rapid.T) {
	set := h.pickScaleSet(t)
	if set == nil {
		return
	}
	setting := h.Azure.Setting(set.Name + "-autoscale")
	h.scaleSetRecords[set.Serial].hasUnobservedChange = true
	switch pickAndLog(t, "pool", "tag", "resize", "race", "identity", "asg", "extension", "full tags", "setting", "foreign setting", "delete", "owner tag") {
	case "pool":
		h.addLoadBalancerPool(set, "kubernetes")
	case "tag":
		h.addPolicyTag(set, "compliance")
	case "resize":
		h.resize(set, pickAndLog(t, 5, 2, 1, 0))
	case "race": // It comes between the lists and a write.
		h.variables().IPForwarding = !h.variables().IPForwarding
		h.fault = stepFault{step: 1, race: func() { h.addLoadBalancerPool(set, "racing") }}
	case "identity":
		h.addIdentity(set)
	case "asg":
		h.addSecurityGroup(set)
	case "extension":
		h.addExtension(set)
	case "full tags":
		h.fillTags(set, pickAndLog(t, 0, 1))
	case "setting":
		if setting != nil {
			h.addSettingTag(setting)
		}
	case "foreign setting":
		if setting != nil {
			h.Azure.DeleteSetting(setting)
			h.auditAdditions()
		}
		if drawBool(t, "replace it") {
			_ = h.putForeignSetting("ops-"+set.Name, set.Name, 0, 20, azuresim.Object{}) // It is refused if the scale set is gone.
		}
	case "delete":
		h.Azure.Delete(set)
	case "owner tag":
		h.editOwnerTag(set, pickAndLog(t, "another", ""), drawBool(t, "on the setting too"))
	}
}

// clearFaults ends the faults of instances, of Azure's quota and capacity, and of the cluster.
func (env *testEnv) clearFaults() {
	c := env.Azure
	c.BootOutcome, c.StartsFail, c.Quota, c.Refusals, c.EvictionsPerHour = nil, false, 0, nil, 0
	c.FullZones, c.Ignore = nil, nil
	c.Unthrottle()
	env.Cluster.DrainsBlocked, env.Cluster.Unreachable, env.canJoinFrom, env.uninitializedScaleSet, env.publishFailsUntil = false, false, nil, "", c.Now()
	for _, set := range c.ScaleSets() {
		set.StaysFailed = false
		for _, i := range set.Instances {
			node := env.nodeOf(i)
			node.Down, node.DrainBlocked, i.Hidden = false, false, azuresim.HideNothing
			node.Unschedulable, node.TokenExpired = false, false
			if i.Provisioning != "creating" || i.BootOutcome != azuresim.Boots {
				i.Recover()
			}
		}
	}
}
