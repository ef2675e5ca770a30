package defaultstest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	identityPrefix       = groupID + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	ownIdentityID        = identityPrefix + "own-identity"
	foreignIdentityID    = identityPrefix + "foreign-identity"
	backendPoolPrefix    = groupID + "/providers/Microsoft.Network/loadBalancers/public/backendAddressPools/"
	ownBackendPoolID     = backendPoolPrefix + "own-pool"
	foreignBackendPoolID = backendPoolPrefix + "foreign-pool"
)

// startRollWithForeignEntries starts a roll whose inputs also drop the pool's own identity and backend pool.
func (p *testPool) startRollWithForeignEntries() {
	p.t.Helper()
	p.variables.AdditionalIdentityIDs = []string{ownIdentityID}
	p.variables.LoadBalancerBackendPoolIDs = []string{ownBackendPoolID}
	p.createPool()
	p.Azure.AddIdentity(p.getOnlyScaleSet(), foreignIdentityID)
	p.Azure.AddReference(p.getOnlyScaleSet(), azuresim.IPConfig+"loadBalancerBackendAddressPools", foreignBackendPoolID)
	p.ReconcileFor(6 * time.Minute)
	p.variables.AdditionalIdentityIDs, p.variables.LoadBalancerBackendPoolIDs = nil, nil
	p.SetVersion(newVersion)
}

func containsID(object azuresim.Object, id string) bool {
	return strings.Contains(strings.ToLower(fmt.Sprint(object)), strings.ToLower(id))
}

// assertEntries expects the model to have expectedIDs, and no other of this file's IDs.
func (p *testPool) assertEntries(expectedIDs ...string) {
	p.t.Helper()
	for _, id := range []string{ownIdentityID, foreignIdentityID, ownBackendPoolID, foreignBackendPoolID} {
		if actual := containsID(p.getOnlyScaleSet().Model, id); actual != slices.Contains(expectedIDs, id) {
			p.t.Errorf("the model has %s: got %t, expected %t", id, actual, !actual)
		}
	}
}

func TestRollsKeepForeignEntries(t *testing.T) {
	forEachPool(t, allModes, []int{2}, func(p *testPool) {
		p.startRollWithForeignEntries()
		p.assertRollFinishes(2, time.Hour)
		p.variables.RollToken = "second"
		p.assertRollFinishes(2, time.Hour)
		p.assertEntries(foreignIdentityID, foreignBackendPoolID)
	})
}

func TestRollCarriesNoEntriesAfterLostState(t *testing.T) {
	forEachPool(t, allModes, []int{2}, func(p *testPool) {
		p.startRollWithForeignEntries()
		p.loseState()
		p.assertRollFinishes(2, time.Hour)
		p.assertEntries()
	})
}

func TestUnrelatedRejectionKeepsForeignEntries(t *testing.T) {
	cases := map[string]string{"quota": azuresim.CodeQuota, "size": azuresim.CodeSizeRefused}
	forEachCase(t, cases, allModes, []int{2}, func(p *testPool, code string) {
		p.startRollWithForeignEntries()
		p.rejectCreates(http.StatusConflict, code)
		p.waitUntil("a rejection", time.Minute, func() bool { return p.Err != nil })
		p.Azure.Refusals = nil
		p.assertRollFinishes(2, time.Hour)
		p.assertEntries(foreignIdentityID, foreignBackendPoolID)
	})
}

func TestRejectedForeignEntriesAreOmitted(t *testing.T) {
	type rejection struct{ id, code string }
	cases := map[string]rejection{
		"identity":             {foreignIdentityID, "FailedIdentityOperation"},
		"linked authorization": {foreignIdentityID, "LinkedAuthorizationFailed"},
		"reference":            {foreignBackendPoolID, "InvalidResourceReference"},
		"policy":               {foreignBackendPoolID, azuresim.CodePolicyRefused},
	}
	forEachCase(t, cases, allModes, []int{2}, func(p *testPool, c rejection) {
		p.startRollWithForeignEntries()
		hasEntry := func(call azuresim.Call) bool { return isCreate(call) && containsID(call.Body, c.id) }
		p.Azure.Refusals = []azuresim.Refusal{{When: hasEntry, Status: http.StatusBadRequest, Code: c.code}}
		p.assertRollFinishes(2, time.Hour)
		p.assertWarned(pool.WarnForeignEntriesOmitted)
	})
}
