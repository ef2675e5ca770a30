package e2e

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// auditSettled checks a plan that says Settled on fresh lists: what really is in
// Azure must match the inputs, apart from what a warning of the plan admits.
func (env *testEnv) auditSettled(plan pool.Plan) {
	env.auditNoLeftovers()
	if env.Request.Deleting {
		return
	}
	warned := func(code pool.Code) bool { return hasWarning(plan, code, "") }
	set := env.desiredScaleSet()
	if set == nil || set.Deleting || set.Busy() {
		env.t.Fatalf("promise 7: settled, but the desired scale set is missing or busy: %+v", set)
	}
	if set.Failed != warned(pool.WarnScaleSetFailed) || (!set.Failed && !env.hasCurrentToken(set.CustomData)) {
		env.t.Fatalf("promise 7: settled, but the desired scale set has old custom data, or is Failed with no warning: %+v", set)
	}
	env.auditInstances(set)
	if !env.keepsSurge() {
		env.auditCapacity(set, warned)
		env.auditSettledSize(set)
	}
	env.auditSettledAges(plan, set)
	if !warned(pool.WarnUpdateRefused) {
		env.auditModel(set, warned)
	}
}

func (env *testEnv) auditNoLeftovers() {
	for _, set := range env.listOwnScaleSets() {
		if env.Request.Deleting || set.Name != env.desiredName() {
			env.t.Fatalf("promise 6: scale set %s is left over", set.Name)
		}
	}
	for _, setting := range env.Azure.Settings() {
		if env.ownSettings[setting.Name] && (env.Request.Deleting || setting.Target != env.desiredName()) {
			env.t.Fatalf("promise 6: setting %s is left over", setting.Name)
		}
	}
}

// auditInstances accepts stopped and failed instances, which health and warnings report.
func (env *testEnv) auditInstances(set *azuresim.ScaleSet) {
	if len(set.Instances) != set.Capacity {
		env.t.Fatalf("promise 7: settled with %d instances and a capacity of %d", len(set.Instances), set.Capacity)
	}
	for _, i := range set.Instances {
		if i.Deleting() || i.Provisioning == "creating" {
			env.t.Fatalf("promise 7: settled while instance %d is %s", i.ID, i.Provisioning)
		}
	}
}

func (env *testEnv) auditModel(set *azuresim.ScaleSet, warned func(pool.Code) bool) {
	v, exports := env.Request.Inputs.Variables, fixture.Decode[azuresim.Object](env.t, env.Request.Inputs.ClusterOutputs)
	text := func(path string) string { return azuresim.At[string](set.Model, path) }
	flag := func(path string) bool { return azuresim.At[bool](set.Model, path) }
	exported := func(path string) string { return azuresim.At[string](exports, path) }
	groups, identities := azuresim.IDs(set.Model, azuresim.IPConfig+"applicationSecurityGroups"), identitiesOf(set.Model)
	ours := func(ids []string) int {
		return len(slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
			return strings.Contains(strings.ToLower(id), "shared-net") || strings.EqualFold(id, extraIdentity)
		}))
	}
	identityIDs := strings.Fields(exported("worker.identity_id")) // It is empty with worker.no_identity.
	hasIdentity := len(identityIDs) == 0 || containsFold(identities, identityIDs[0])
	parts := env.optionsOf(set, warned(pool.WarnTagLimit))
	maps.Copy(parts, map[string]bool{
		"size":        text("sku.name") == v.VMSize || (v.VMSize == "" && text("sku.name") == "Standard_D4s_v5"),
		"image":       env.hasDesiredImage(set),
		"disk":        int(azuresim.At[float64](set.Model, azuresim.Profile+"storageProfile.osDisk.diskSizeGB")) == ptr.Or(v.OSDiskSizeGiB, 128),
		"disk type":   text(azuresim.Profile+"storageProfile.osDisk.managedDisk.storageAccountType") == "Premium_LRS",
		"owner":       set.Tags()["captf.io_name"] == env.Request.Inputs.Tags["captf.io/name"] || warned(pool.WarnTagLimit),
		"forwarding":  flag(azuresim.NIC+"enableIPForwarding") == v.IPForwarding,
		"accelerated": flag(azuresim.NIC+"enableAcceleratedNetworking") == ptr.Or(v.AcceleratedNetworking, true),
		"encryption":  flag(azuresim.Profile+"securityProfile.encryptionAtHost") == v.EncryptionAtHost,
		"diagnostics": flag(azuresim.Profile+"diagnosticsProfile.bootDiagnostics.enabled") == ptr.Or(v.BootDiagnostics, true),
		"SSH key":     text(azuresim.Profile+"osProfile.linuxConfiguration.ssh.publicKeys.keyData") == exported("admin_ssh_public_key"),
		"subnet":      strings.EqualFold(text(azuresim.IPConfig+"subnet.id"), cmp.Or(v.SubnetID, exported("worker_subnet_id"))) || warned(pool.WarnNeedsRoll),
		"user":        text(azuresim.Profile+"osProfile.adminUsername") == exported("admin_username") || warned(pool.WarnNeedsRoll),
		"identity":    hasIdentity && (ours(identities) == len(identityIDs) || env.hasLostClaims),
		"group":       containsFold(groups, exported("worker.application_security_group_id")) && (ours(groups) == 1 || env.hasLostClaims),
	})
	for what, holds := range parts {
		if !holds {
			env.t.Fatalf("promise 7: the settled model has the wrong %s: %v", what, set.Model)
		}
	}
	env.auditTags(set.Name, set.Tags(), warned(pool.WarnTagLimit))
}

// hasDesiredImage accepts any version in place of "latest", which a pool pins once its tokens rotate.
func (env *testEnv) hasDesiredImage(set *azuresim.ScaleSet) bool {
	got, want := strings.ToLower(set.Build.Image), strings.ToLower(env.desiredImage())
	prefix, isLatest := strings.CutSuffix(want, "latest")
	return got == want || (isLatest && strings.HasPrefix(got, prefix))
}

func (env *testEnv) auditTags(resource string, tags azuresim.Object, full bool) {
	for _, name := range []string{"team", "cost"} {
		want, isDesired := env.variables().AdditionalTags[name]
		if have, there := tags[name]; (isDesired && have != want && (there || !full)) || (!isDesired && there && !env.hasLostClaims && !env.foreignTags[name] && env.keptTags[name] < 2) {
			env.t.Fatalf("promise 7: tag %s of %s is %v, and the inputs have %q", name, resource, have, want)
		}
	}
}

func (env *testEnv) auditCapacity(set *azuresim.ScaleSet, warned func(pool.Code) bool) {
	a, setting := env.Request.Inputs.Autoscaling, env.Azure.SettingOf(set.Name)
	switch {
	case setting != nil && !env.ownSettings[setting.Name]:
		return
	case env.scalesDirectly() || (a.Enabled && env.variables().Autoscaler == pool.AutoscalerExternal):
		if setting != nil || (!a.Enabled && set.Capacity != *env.Request.Inputs.Replicas) {
			env.t.Fatalf("promise 7: a pool that should have no setting has %+v, and a capacity of %d", setting, set.Capacity)
		}
		return
	}
	least, most, rules := *env.Request.Inputs.Replicas, *env.Request.Inputs.Replicas, 0
	if a.Enabled {
		least, most, rules = a.Min, a.Max, 2
	}
	if setting == nil || setting.Min != least || setting.Max != most || len(setting.Rules()) != rules || set.Capacity < least || set.Capacity > most {
		env.t.Fatalf("promise 7: want %d to %d with %d rules, and have %s", least, most, rules, env.describeScaleSet(set))
	}
	if !warned(pool.WarnWriteHasNoEffect) {
		env.auditTags(setting.Name, setting.Tags(), false)
	}
}
