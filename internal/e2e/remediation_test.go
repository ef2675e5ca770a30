package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// stuckSize is the size of each pool before it gets stuck.
const stuckSize = 10

// modes each start a pool in one of the four scaling modes.
var modes = map[string]func(*testEnv){
	"setting":        func(env *testEnv) { env.createPool(stuckSize) },
	"direct":         func(env *testEnv) { env.variables().DirectScaling = true; env.createPool(stuckSize) },
	"autoscale":      func(env *testEnv) { env.createAutoscaledPool(pool.AutoscalerNative, stuckSize) },
	"outside scaler": func(env *testEnv) { env.createAutoscaledPool(pool.AutoscalerExternal, stuckSize) },
}

// blockers each leave a pool waiting indefinitely.
var blockers = map[string]func(*testEnv){
	"one new instance fails":   func(env *testEnv) { env.failNextBoots(1, azuresim.TimesOut); env.SetVersion("v1.32.0") },
	"three new instances fail": func(env *testEnv) { env.failNextBoots(3, azuresim.FailsOff); env.SetVersion("v1.32.0") },
	"all new instances fail":   func(env *testEnv) { env.failNextBoots(stuckSize, azuresim.TimesOut); env.SetVersion("v1.32.0") },
	"a batch has a bad instance": func(env *testEnv) {
		env.variables().RollMaxSurge = lifecycle.SurgeCount(3)
		env.failNextBoots(1, azuresim.TimesOut)
		env.SetVersion("v1.32.0")
	},
	"a roll has too little quota": func(env *testEnv) { env.Azure.Quota = stuckSize + 4; env.SetVersion("v1.32.0") },
	"a roll has no quota":         func(env *testEnv) { env.Azure.Quota = stuckSize; env.SetVersion("v1.32.0") },
	"a batch has too little quota": func(env *testEnv) {
		env.Azure.Quota, env.variables().RollMaxSurge = stuckSize+2, lifecycle.SurgeCount(5)
		env.SetVersion("v1.32.0")
	},
	"a roll's quota shrinks, and Azure refuses": func(env *testEnv) {
		env.Azure.QuotaRefuses, env.variables().RollMaxSurge = true, lifecycle.SurgeCount(4)
		env.SetVersion("v1.32.0")
		env.reconcileUpTo(3)
		env.Azure.Quota = stuckSize + 2
	},
	"a roll is paused": func(env *testEnv) { env.variables().RollPaused = true; env.SetVersion("v1.32.0") },
	"a revert has no quota": func(env *testEnv) {
		env.Azure.Quota, env.Cluster.DrainsBlocked = 2*stuckSize, true
		env.SetVersion("v1.32.0")
		env.reconcileUpTo(3)
		for _, i := range env.desiredScaleSet().Instances {
			env.nodeOf(i).Down = true
		}
		env.Azure.Quota, env.Cluster.DrainsBlocked = stuckSize, false
		env.SetVersion("v1.31.4")
	},
	"a scale-out has too little quota": func(env *testEnv) { env.Azure.Quota = stuckSize + 1; env.requestSize(stuckSize + 3) },
	"a scale-out hangs":                func(env *testEnv) { env.failNextBoots(1, azuresim.Hangs); env.requestSize(stuckSize + 3) },
	"a scale-in meets protection": func(env *testEnv) {
		for _, i := range env.desiredScaleSet().Instances[:4] {
			i.Protected = true
		}
		env.requestSize(2)
	},
}

// waysOut do what a phrase of a wait says.
var waysOut = map[string]func(env *testEnv, message string){
	"delete those that are broken": func(env *testEnv, _ string) {
		env.requestRemovals(func(i *azuresim.Instance) bool { return !i.Works() })
	},
	"remove them by request": func(env *testEnv, _ string) {
		env.requestRemovals(func(i *azuresim.Instance) bool { return i.Protected })
	},
	"lift the protection": func(env *testEnv, _ string) {
		for _, i := range env.desiredScaleSet().Instances {
			i.Protected = false
		}
	},
	"check the quota and the scale set's activity log": func(env *testEnv, _ string) { env.Azure.Quota = 0 },
	`set roll_max_surge to \d+`: func(env *testEnv, message string) {
		env.variables().RollMaxSurge = lifecycle.SurgeCount(namedSurge(env.t, message))
	},
	"lower roll_max_surge": func(env *testEnv, _ string) { env.variables().RollMaxSurge = lifecycle.SurgeCount(1) },
	// To give up more than half of the pool is no remediation.
	"raise roll_max_unavailable": func(env *testEnv, _ string) {
		env.variables().RollMaxUnavailable = lifecycle.AllowanceCount(stuckSize / 2)
	},
	"lower replicas":        func(env *testEnv, _ string) { env.SetReplicas(stuckSize / 2) },
	"lower autoscaling.max": func(env *testEnv, _ string) { env.Request.Inputs.Autoscaling.Max = stuckSize / 2 },
	"lower the autoscaling bounds": func(env *testEnv, _ string) {
		env.Request.Inputs.Autoscaling.Min, env.Request.Inputs.Autoscaling.Max = stuckSize/2, stuckSize/2
	},
	"revert the change$": func(env *testEnv, _ string) { env.SetVersion("v1.31.4") },
	"unset it to go on":  func(env *testEnv, _ string) { env.variables().RollPaused = false },
	"revert the change and unset it to go back": func(env *testEnv, _ string) {
		env.SetVersion("v1.31.4")
		env.variables().RollPaused = false
	},
}

// TestEveryWayOutThatAWaitNamesWorks reads the wait as a user would, and tries each way on a pool of its own.
func TestEveryWayOutThatAWaitNamesWorks(t *testing.T) {
	for m, mode := range slices.Sorted(maps.Keys(modes)) {
		for p, blocker := range slices.Sorted(maps.Keys(blockers)) {
			if !testkit.Includes(m+p, len(modes)) {
				continue
			}
			start, getStuck := modes[mode], blockers[blocker]
			t.Run(mode+"/"+blocker, func(t *testing.T) {
				stuck := func() (*testEnv, string) {
					env := newTestEnv(t)
					env.givesNodes = true
					env.disablePacing()
					start(env)
					getStuck(env)
					return env, env.reconcileUpTo(6).Waiting.Message
				}
				env, message := stuck()
				for n, phrase := range namedWays(t, message) {
					if n > 0 {
						env, _ = stuck()
					}
					if waysOut[phrase](env, message); !env.reconcileUpTo(40).Settled {
						t.Errorf("%q does not end the wait: %s", phrase, message)
					}
				}
			})
		}
	}
}

// namedWays fails on a wait that names no remediation, or one that the test does not know.
func namedWays(t *testing.T, message string) (phrases []string) {
	message, _, _ = strings.Cut(message, "; the roll peaks")
	rest := message[strings.LastIndex(message, ";")+1:]
	for phrase := range waysOut {
		if pattern := regexp.MustCompile(phrase); pattern.MatchString(message) {
			phrases, rest = append(phrases, phrase), pattern.ReplaceAllString(rest, "")
		}
	}
	if len(phrases) == 0 || !regexp.MustCompile(`^( if this lasts( beyond a few minutes)?)?(,| |or)*$`).MatchString(rest) {
		t.Fatalf("the ways out are missing or unknown: %q", message)
	}
	slices.Sort(phrases)
	return phrases
}

// reconcileUpTo reconciles until the pool is settled, at most n times, and returns the last plan.
func (env *testEnv) reconcileUpTo(n int) (plan pool.Plan) {
	for ; n > 0 && !plan.Settled; n-- {
		plan, _ = env.reconcile() // The auditor judges the errors.
		env.Tick()
	}
	return plan
}

// requestSize resizes the pool by the means of its mode.
func (env *testEnv) requestSize(n int) {
	if env.Request.Inputs.Replicas = new(n); env.Request.Inputs.Autoscaling.Enabled {
		env.resize(env.desiredScaleSet(), n)
	}
}

func (env *testEnv) requestRemovals(match func(*azuresim.Instance) bool) {
	for _, i := range env.desiredScaleSet().Instances {
		env.nodeOf(i).Remove = match(i)
	}
}
