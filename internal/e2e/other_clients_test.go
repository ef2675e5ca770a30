package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// What others do to the pool's resources. Each addition must survive from then on.

const sharedGroup = "/subscriptions/" + fixture.Subscription + "/resourceGroups/shared-net/providers/"

func (env *testEnv) expectOnScaleSet(set *azuresim.ScaleSet, what string, has func(model azuresim.Object) bool) {
	env.expectToSurvive(fmt.Sprintf("%s on %s (%d)", what, set.Name, set.Serial), func() bool { return has(set.Model) })
}

func (env *testEnv) addReference(set *azuresim.ScaleSet, path, id string) {
	has := func(model azuresim.Object) bool { return containsFold(azuresim.IDs(model, path), id) }
	if !has(set.Model) && env.Azure.AddReference(set, path, id) {
		env.expectOnScaleSet(set, id, has)
	}
}

func (env *testEnv) addLoadBalancerPool(set *azuresim.ScaleSet, name string) {
	env.addReference(set, azuresim.IPConfig+"loadBalancerBackendAddressPools", sharedGroup+"Microsoft.Network/loadBalancers/kubernetes/backendAddressPools/"+name)
}

func (env *testEnv) addSecurityGroup(set *azuresim.ScaleSet) {
	env.addReference(set, azuresim.IPConfig+"applicationSecurityGroups", sharedGroup+"Microsoft.Network/applicationSecurityGroups/monitored")
}

func (env *testEnv) addExtension(set *azuresim.ScaleSet) {
	env.addReference(set, azuresim.Profile+"extensionProfile.extensions", sharedGroup+"Microsoft.Compute/extensions/agent")
}

func (env *testEnv) addIdentity(set *azuresim.ScaleSet) {
	const id, kind = sharedGroup + "Microsoft.ManagedIdentity/userAssignedIdentities/monitoring", "SystemAssigned, UserAssigned"
	if env.Azure.AddIdentity(set, id) && env.Azure.Edit(set, "identity.type", kind) {
		env.expectOnScaleSet(set, "two identities", func(model azuresim.Object) bool {
			return containsFold(identitiesOf(model), id) && azuresim.At[string](model, "identity.type") == kind
		})
	}
}

func (env *testEnv) addPolicyTag(set *azuresim.ScaleSet, name string) {
	if env.Azure.AddTag(set, name, "by policy") {
		env.foreignTags[name] = true
		env.expectOnScaleSet(set, "tag "+name, func(model azuresim.Object) bool {
			return azuresim.At[azuresim.Object](model, "tags")[name] == "by policy"
		})
	}
}

// editOwnerTag changes one owner tag as a policy would, or with "" removes it. It
// does so only where the controller has had the chance to learn the resource's identity.
func (env *testEnv) editOwnerTag(set *azuresim.ScaleSet, value string, onSettingToo bool) {
	const name = "captf.io_name"
	record, setting := env.scaleSetRecords[set.Serial], env.Azure.Setting(set.Name+"-autoscale")
	if !record.isStored || env.Azure.NoUniqueIDs || env.Azure.Stale() {
		return
	}
	if value == "" {
		env.Azure.RemoveTag(set, name)
	} else {
		env.Azure.AddTag(set, name, value)
	}
	if onSettingToo && setting != nil && record.isSettingStored {
		env.Azure.AddSettingTag(setting, name, "another")
	}
}

func (env *testEnv) restoreOwnerTags() {
	const name = "captf.io_name"
	for _, set := range env.listOwnScaleSets() {
		if want := env.Request.Inputs.Tags["captf.io/name"]; set.Tags()[name] != want {
			// The simulator takes no edit of a scale set that is being deleted or has no room.
			for env.Azure.ScaleSet(set.Name) == set && !env.Azure.AddTag(set, name, want) {
				env.Azure.FailOperations = 0
				env.Azure.Delete(set)
				env.Advance(5 * time.Minute)
			}
		}
	}
	for _, setting := range env.Azure.Settings() {
		if want := env.Request.Inputs.Tags["captf.io/name"]; env.ownSettings[setting.Name] && setting.Tags()[name] != want && !env.Azure.AddSettingTag(setting, name, want) {
			env.Azure.DeleteSetting(setting)
		}
	}
}

// fillTags leaves room for so many more.
func (env *testEnv) fillTags(set *azuresim.ScaleSet, room int) {
	for i := 0; i < 50 && len(set.Tags()) < 50-room; i++ {
		env.addPolicyTag(set, "filler"+strconv.Itoa(i))
	}
}

// addSettingTag needs fresh lists: a setting has no etag, so a put from a stale one loses the tag.
// That includes a list that later goes back in time.
func (env *testEnv) addSettingTag(setting *azuresim.Setting) {
	name := setting.Name
	if env.Azure.Stale() || env.Azure.Omitting() || !env.Azure.AddSettingTag(setting, "audited", "by policy") {
		return
	}
	deleted := false
	env.expectToSurvive("a tag on "+name, func() bool {
		now := env.Azure.Setting(name)
		deleted = deleted || now == nil || env.isTolerated(settingTagLostToStaleList, env.current.isStale && now.Tags()["audited"] == nil)
		return deleted || now.Tags()["audited"] == "by policy"
	})
}

func (env *testEnv) putForeignSetting(name, target string, least, most int, tags azuresim.Object) error {
	capacity := azuresim.Object{"minimum": strconv.Itoa(least), "default": strconv.Itoa(least), "maximum": strconv.Itoa(most)}
	return env.Azure.PutSetting(name, azuresim.Object{"location": "westeurope", "tags": tags, "properties": azuresim.Object{
		"enabled":           true,
		"targetResourceUri": env.Azure.ScaleSetID(target),
		"profiles":          []any{azuresim.Object{"name": "default", "capacity": capacity, "rules": []any{}}},
	}})
}

// addOtherPool makes a pool with the same name in another namespace, and so with the same name prefix.
func (env *testEnv) addOtherPool() {
	const name = "demo-pool-0-0badcafe"
	body := referenceScaleSet(env.t, name)
	tags := azuresim.At[azuresim.Object](body, "tags")
	tags["captf.io_namespace"] = "team-b"
	fixture.Check(env.t, env.Azure.Create(name, body))
	fixture.Check(env.t, env.putForeignSetting(name+"-autoscale", name, 1, 1, tags))
	env.expectToSurvive("the neighbour", func() bool {
		set := env.Azure.ScaleSet(name)
		return set != nil && !set.Deleting && env.Azure.Setting(name+"-autoscale") != nil
	})
}

// adoptReferencePool leaves in Azure what the Terraform module makes of the sample inputs.
func (env *testEnv) adoptReferencePool() {
	env.adopt(fixture.ScaleSet, referenceScaleSet(env.t, fixture.ScaleSet))
}

const terminateNotification = azuresim.Profile + "scheduledEventsProfile.terminateNotificationProfile"

// adoptReferenceSpotPool does the same for the sample inputs with spot set. The
// name is the module's own result, from the case "spot" in the vectors.
func (env *testEnv) adoptReferenceSpotPool() {
	const name = "demo-pool-0-7e85d2ae"
	body := referenceScaleSet(env.t, name)
	maps.Copy(azuresim.At[azuresim.Object](body, "properties.virtualMachineProfile"), azuresim.Object{
		"priority": "Spot", "evictionPolicy": "Delete", "billingProfile": azuresim.Object{"maxPrice": -1.0},
	})
	// The module turns terminate notifications on for Spot too, so wherever such a pool exists Azure has accepted that.
	env.Azure.SpotTakesNotifications = true
	env.adopt(name, body)
}

func (env *testEnv) adopt(name string, body azuresim.Object) {
	fixture.Check(env.t, env.Azure.Create(name, body))
	env.hasLostClaims, env.scaleSetRecords[env.Azure.ScaleSet(name).Serial], env.ownSettings[name+"-autoscale"] = true, &scaleSetRecord{}, true
	fixture.Check(env.t, env.putForeignSetting(name+"-autoscale", name, 3, 3, azuresim.At[azuresim.Object](body, "tags")))
	env.period.largestSize, env.period.hasLostState = 3, true
	for range 3 + env.Azure.Delay {
		env.Tick()
	}
}

func referenceScaleSet(t fixture.T, name string) azuresim.Object {
	text := strings.ReplaceAll(string(fixture.Read(t, "reference-scale-set.json")), fixture.ScaleSet, name)
	return fixture.Decode[azuresim.Object](t, []byte(text))
}

func identitiesOf(model azuresim.Object) []string {
	return slices.Sorted(maps.Keys(azuresim.At[azuresim.Object](model, "identity.userAssignedIdentities")))
}

func containsFold(list []string, want string) bool {
	return slices.ContainsFunc(list, func(s string) bool { return strings.EqualFold(s, want) })
}
