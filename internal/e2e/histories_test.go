package e2e

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/proptest"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// TestHistories runs the driver through random histories, and the auditor checks
// the promises at every step. Then the faults stop, and the pool must reach its
// inputs, be destroyed with nothing left, or work around one fault that never ends.
func TestHistories(t *testing.T) {
	// historyCounts has the number of histories that used each toleration.
	historyCounts, totalCount := map[toleration]int{}, 0
	defer func() { t.Logf("of %d histories, these numbers used a toleration: %v", totalCount, historyCounts) }()
	proptest.Check(t, func(t *rapid.T) {
		h := newHistory(t)
		defer func() {
			totalCount++
			for name, count := range h.tolerationCounts {
				historyCounts[name] += min(count, 1)
			}
		}()
		t.Repeat(map[string]func(*rapid.T){
			"reconcile": h.step(func(*rapid.T) {}),
			"time":      h.step(h.advanceTime),
			"go on":     h.makeProgress,
			"roll":      h.step(h.changeGeneration),
			"change":    h.step(h.changeInPlace),
			"resize":    h.step(h.changeCapacity),
			"operate":   h.step(h.operate),
			"token":     h.step(h.changeToken),
			"crash":     h.step(h.crash),
			"azure":     h.step(h.injectAzureFault),
			"instance":  h.step(h.injectInstanceFault),
			"others":    h.step(h.actAsOtherClient),
			"lists":     h.step(h.injectListOrStateFault),
			"limits":    h.step(h.changeDisruption),
			"":          func(*rapid.T) { h.auditAdditions() },
		})
		switch pick(t, "ending", "settle", "destroy", "settle", "destroy", "lasting fault", "settle") {
		case "destroy":
			h.auditDestroy()
		case "settle":
			h.auditConvergence()
		default:
			h.auditConvergence()
			h.auditProgress(t)
		}
	})
}

type history struct {
	*testEnv
	// limitsDisruption lets the history set the variables that control disruption.
	limitsDisruption bool
}

func pick[V any](t *rapid.T, label string, values ...V) V {
	return values[rapid.IntRange(0, len(values)-1).Draw(t, label)]
}

func drawBool(t *rapid.T, label string) bool { return rapid.Bool().Draw(t, label) }

func drawRareBool(t *rapid.T, label string) bool {
	return drawBool(t, label) && drawBool(t, label+", really")
}

func newHistory(t *rapid.T) *history {
	h := &history{testEnv: newTestEnv(t)}
	h.tolerate(historyTolerations...)
	h.restartDriver(driver.Options{NoSizes: true, NoAddresses: !drawRareBool(t, "addresses")})
	h.Azure.Behaviour = azuresim.Behaviour{
		Delay:                   pick(t, "delay", 0, 1, 2),
		PageSize:                pick(t, "page size", 0, 0, 0, 3),
		OddCase:                 drawBool(t, "odd case"),
		LateModel:               drawBool(t, "late model"),
		LateCapacity:            drawBool(t, "late capacity"),
		ReuseIDs:                drawBool(t, "reuse IDs"),
		NoVMIDs:                 drawBool(t, "no VM IDs"),
		NoUniqueIDs:             drawRareBool(t, "no unique IDs"),
		RefuseUncertain:         drawBool(t, "refuse uncertain"),
		EarlyPower:              drawBool(t, "early power"),
		QuotaRefuses:            drawBool(t, "quota refuses"),
		ImageResetsDisk:         true,
		EmptyInterfacesNotFound: true,
		ScaleIn:                 pick(t, "scale-in", azuresim.Balanced, azuresim.NewestFirst, azuresim.OldestFirst),
		ModelLimit:              azuresim.AzureModelLimit,
		CustomDataIsNoModel:     drawRareBool(t, "custom data is no model"),
		ParentNotFound:          drawBool(t, "parent not found"),
		RefuseDiskAndSKUChanges: true,
		Linger:                  pick(t, "linger", 0, 0, 0, 2*time.Minute),
	}
	h.Azure.KeepHistory(maxListLag)
	h.skipsIdleTime = true
	h.Cluster.Tokens.SetInterval(pick(t, "rotation", 450*time.Second, 10*time.Minute, 0, 9*time.Minute))
	// Something must tell an instance from a later one with its ID: the docs list that as an assumption.
	h.Azure.SparseInstances = drawRareBool(t, "sparse instances") && (!h.Azure.NoVMIDs || !h.Azure.ReuseIDs)
	h.givesNodes, h.Cluster.ListsByName = drawBool(t, "wait for nodes"), drawBool(t, "by name")
	if h.Cluster.OmitsTimes = drawRareBool(t, "no times"); drawRareBool(t, "slow drains") {
		h.Cluster.DrainDuration = slowDrain
	}
	h.Cluster.DeletesNodesImmediately = drawRareBool(t, "nodes go at once")
	if drawRareBool(t, "many models") && drawRareBool(t, "nine of them") {
		h.Request.Inputs.Autoscaling, h.variables().Autoscaler = pool.Autoscaling{
			Enabled: true,
			Min:     1,
			Max:     12,
		}, pool.AutoscalerExternal
		h.reconcileUntilSettled()
		h.approachModelLimit()
		h.resize(h.desiredScaleSet(), h.desiredScaleSet().Capacity+1)
		return h
	}
	h.drawRollLimits(t)
	h.variables().DirectScaling = drawRareBool(t, "direct scaling")
	h.drawRepair(t)
	if drawRareBool(t, "autoscaling") {
		h.drawAutoscaling(t)
	}
	if drawRareBool(t, "neighbour") {
		h.addOtherPool()
	}
	if drawBool(t, "adopt") {
		h.adoptReferencePool()
	} else {
		for range pick(t, "options", 0, 1, 3) {
			h.changeOption(t)
		}
	}
	h.drawDisruption(t)
	return h
}

// step follows an event with a reconcile and a tick, each most of the time.
func (h *history) step(event func(*rapid.T)) func(*rapid.T) {
	return func(t *rapid.T) {
		event(t)
		if !drawRareBool(t, "no reconcile") {
			h.reconcileOnce(t)
		}
		if !drawRareBool(t, "no tick") {
			h.Tick()
		}
	}
}

// makeProgress lets a roll get somewhere.
func (h *history) makeProgress(t *rapid.T) {
	for range 2 {
		for range h.Azure.Delay + 2 {
			h.Tick()
		}
		h.reconcileOnce(t)
	}
}

func (h *history) reconcileOnce(t *rapid.T) {
	plan, err := h.reconcile()
	// A short list can hide the last instances that are being deleted, and then the pool only looks settled.
	if err == nil && plan.Settled && drawRareBool(t, "respell") && !h.current.hasOmission {
		h.auditIdempotence()
	}
}

// describeReconcile formats the latest reconcile for the log of a history. rapid logs only when it replays a failure.
func (env *testEnv) describeReconcile() fmt.Stringer { return reconcileReport{env} }

type reconcileReport struct{ env *testEnv }

func (r reconcileReport) String() string {
	env, plan := r.env, r.env.Result.Plan
	text := fmt.Sprintf("reconcile at %s with token %d, error %v; then %s",
		env.Now().Format("15:04:05.0"), env.Cluster.Tokens.Current(), env.Err, env.describeAzure())
	for _, listing := range env.record.Listings {
		if listing.Stale || listing.Omitted > 0 {
			text += "\n    " + describeListing(listing)
		}
	}
	for index, step := range plan.Steps {
		if step.Kind != pool.SaveState {
			text += fmt.Sprintf("\n  %d %v %v", index+1, step, step.InstanceIDs)
		}
	}
	for _, warning := range plan.Warnings {
		text += "\n  warning " + string(warning.Code)
	}
	return text + fmt.Sprintf("\n  waiting %v\n  period %+v, state %v", plan.Waiting.Code, env.period, env.Cluster.State)
}

func describeListing(listing *azuresim.Listing) string {
	text := fmt.Sprintf("wrong list of %s %s", listing.List, listing.ScaleSet)
	for _, set := range listing.ScaleSets {
		text += fmt.Sprintf("; %s capacity %d %s", set.Name, set.Capacity, set.ProvisioningState())
	}
	for _, setting := range listing.Settings {
		text += fmt.Sprintf("; %s %d..%d", setting.Name, setting.Min, setting.Max)
	}
	for _, instance := range listing.Instances {
		text += fmt.Sprintf("; %d %s %s", instance.ID, instance.Provisioning, instance.ShownPower())
	}
	return text
}
