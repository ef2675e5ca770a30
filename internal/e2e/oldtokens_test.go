package e2e

import (
	"testing"
	"time"
)

// These scenarios have an old scale set that needs tokens, in a roll that is paused.

// newPausedRoll returns a pool whose old scale set differs from the desired one in nothing that a node sees.
func newPausedRoll(t *testing.T) *testEnv {
	env := newTestEnv(t)
	env.useKubeadmTokens()
	env.createPool(2)
	env.ReconcileFor(25 * time.Minute)
	env.variables().RollPaused, env.variables().RollToken = true, "canary"
	return env
}

func TestAnOldScaleSetDoesNotGetACanarysRawBootstrap(t *testing.T) {
	env := newPausedRoll(t)
	old := env.listOwnScaleSets()[0]
	before := env.removePayload(old.CustomData)
	env.variables().RawBootstrap = true
	if env.ReconcileFor(11 * time.Minute); env.removePayload(old.CustomData) != before {
		t.Error("the old scale set has the canary's custom data")
	}
}

func TestAnOldScaleSetGetsTokensWhileAListFails(t *testing.T) {
	env := newPausedRoll(t)
	old := env.listOwnScaleSets()[0]
	env.ReconcileFor(2 * time.Minute)
	env.throttleList("settings", time.Hour)
	if env.ReconcileFor(20 * time.Minute); !env.canJoin(old.CustomData) {
		t.Error("the old scale set has a dead token")
	}
}
