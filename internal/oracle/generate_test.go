package oracle

import (
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// suite is a family of cases. A change to a draw in this file changes the case of every seed.
type suite string

const (
	listSuite      suite = "list"
	listWriteSuite suite = "list+write"
	eventsSuite    suite = "events"
	defaultsSuite  suite = "defaults"
)

var allSuites = []suite{listSuite, listWriteSuite, eventsSuite, defaultsSuite}

const tick = azuresim.TickLength

// generator draws the parts of one case.
type generator struct {
	*rand.Rand
	// hasNodes stretches the times, because a replacement with Nodes waits for min_ready_seconds.
	hasNodes bool
}

// seedsPerScenario is how many consecutive seeds share a pool and a script, and differ in their faults.
// They then share many reconciles: see reconcileCache.
const seedsPerScenario = 10

func newGenerator(streamName string, seed uint64) generator {
	stream := fnv.New64a()
	_, _ = stream.Write([]byte(streamName))
	return generator{Rand: rand.New(rand.NewPCG(seed, stream.Sum64()))} //nolint:gosec // Cases are seeded.
}

// generateCase returns the case of a seed, before any exclusion.
func generateCase(s suite, seed uint64) testCase {
	c := newGenerator("scenario of "+string(s), seed/seedsPerScenario).drawScenario(s)
	g := newGenerator("faults of "+string(s), seed)
	g.hasNodes = c.pool.hasNodes
	hasListFault, hasWriteFault := true, s == listWriteSuite
	switch s {
	case eventsSuite:
		c.event = g.drawEvent(c.event.kind)
		choice := g.IntN(4)
		hasListFault, hasWriteFault = choice == 0 || (choice == 1 && c.event.kind == reusedIDs), choice == 2
	case defaultsSuite:
		hasListFault, hasWriteFault = g.IntN(4) > 0, g.IntN(3) == 0
	default:
	}
	if hasListFault {
		c.listFault = g.drawListFault()
	}
	if hasWriteFault {
		c.writeFault = g.drawWriteFault()
	}
	return c
}

// drawScenario returns a case with no fault. Of its event only the kind is set.
func (g generator) drawScenario(s suite) testCase {
	g.hasNodes = s == defaultsSuite || g.IntN(3) > 0
	c := testCase{pool: g.drawPool(), timing: g.drawTiming(), azure: g.drawAzure(), edits: g.drawReplacementScript()}
	switch s {
	case eventsSuite:
		g.addEventKind(&c)
	case defaultsSuite:
		g.redrawWithDefaults(&c)
	default:
	}
	return c
}

func chooseOne[T any](g generator, values ...T) T { return values[g.IntN(len(values))] }

func (g generator) drawTicks(least, most int) time.Duration {
	return time.Duration(least+g.IntN(most-least+1)) * tick
}

// drawTime returns a time at which a replacement is probably in progress.
func (g generator) drawTime() time.Duration {
	if g.hasNodes && g.IntN(2) == 0 {
		return g.drawTicks(10, 36)
	}
	return g.drawTicks(0, 14)
}

// drawEditDelay returns the time from one edit to the next.
func (g generator) drawEditDelay() time.Duration {
	if g.hasNodes && g.IntN(2) == 0 {
		return g.drawTicks(9, 20)
	}
	return g.drawTicks(1, 8)
}

func (g generator) drawPool() poolConfig {
	return poolConfig{
		size: chooseOne(g, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5),
		mode: chooseOne(g, pinnedScaling, azureScaling, externalScaling, directScaling),
		limits: chooseOne(g, rollLimits{}, rollLimits{}, rollLimits{surge: 1}, rollLimits{surge: 1},
			rollLimits{surge: 2}, rollLimits{unavailable: 1}, rollLimits{surge: 1, unavailable: 1}),
		hasNodes:     g.hasNodes,
		rotatesToken: g.IntN(3) == 0,
	}
}

func (g generator) drawTiming() timing {
	return timing{
		tokenAge:          g.drawTicks(1, 14),
		drainTime:         chooseOne(g, 0, 0, tick, 2*tick),
		reconcileInterval: chooseOne(g, tick, tick, tick, tick, tick, tick/2),
	}
}

func (g generator) drawAzure() azureConfig {
	return azureConfig{
		extraOperationTicks: chooseOne(g, 0, 0, 0, 1, 2),
		bootTicks:           chooseOne(g, 1, 1, 2, 3),
		lowersCapacityLate:  g.IntN(4) == 0,
		scaleInOrder:        chooseOne(g, azuresim.Balanced, azuresim.NewestFirst, azuresim.OldestFirst),
		hasNeighbor:         g.IntN(10) == 0,
	}
}

// scheduleEdits puts the first edit at time 0, and each other after a delay.
func (g generator) scheduleEdits(edits []edit) []edit {
	for index := 1; index < len(edits); index++ {
		edits[index].at = edits[index-1].at + g.drawEditDelay()
	}
	return edits
}

var (
	rollEdit       = edit{kind: setVersion, version: secondVersion}
	secondRollEdit = edit{kind: setVersion, version: thirdVersion}
	revertEdit     = edit{kind: setVersion, version: firstVersion}
	ageEdit        = edit{kind: setMaxNodeAge}
	destroyEdit    = edit{kind: destroyPool}
)

// drawReplacementScript returns edits that replace instances and keep the pool's size.
func (g generator) drawReplacementScript() []edit {
	return g.scheduleEdits(chooseOne(g, [][]edit{
		{ageEdit}, {ageEdit}, {rollEdit}, {rollEdit}, {rollEdit, revertEdit}, {rollEdit, revertEdit},
		{rollEdit, secondRollEdit}, {ageEdit, rollEdit}, {ageEdit, rollEdit, revertEdit},
	}...))
}

func (g generator) drawListFault() listFault {
	f := listFault{
		kind: chooseOne(g, laggingList, laggingList, laggingList, laggingList, laggingList, frozenList,
			shortList, emptyList, chooseOne(g, failingList, throttledList)),
		lists: chooseOne(g, [][]azuresim.List{
			{azuresim.ScaleSets}, {azuresim.Instances}, {azuresim.Settings},
			{azuresim.ScaleSets, azuresim.Instances, azuresim.Settings},
		}...),
		start:        g.drawTime(),
		lag:          chooseOne(g, g.drawTicks(1, 4), g.drawTicks(2, 10), g.drawTicks(2, 10), g.drawTicks(10, 20)),
		omittedIndex: g.IntN(60),
	}
	f.end = f.start + chooseOne(g, tick, 2*tick, 5*tick, 10*tick)
	// ARM's index, which the lists of scale sets and settings read, also decides a 404 by name.
	if g.IntN(4) == 0 && f.lists[0] != azuresim.Instances && f.kind != failingList && f.kind != throttledList {
		f.notFoundAfterCreate = f.lag
	}
	return f
}

func (g generator) drawWriteFault() writeFault {
	return writeFault{
		kind: chooseOne(g, rejectedWrite, rejectedWrite, lostResponse, lostResponse, failedOperation, failedOperation,
			canceledDelete, crashBeforeWrite, crashAfterWrite),
		start:     (g.drawTime() * 2 / 3).Truncate(tick),
		skipCount: chooseOne(g, 0, 0, 1, 2),
		status:    chooseOne(g, http.StatusInternalServerError, http.StatusConflict, http.StatusTooManyRequests),
	}
}

func (g generator) addEventKind(c *testCase) {
	c.event.kind = chooseOne(g, scaleOut, scaleOut, chooseOne(g, scaleOut, scaleIn), deletedScaleSet, deletedScaleSet,
		reusedIDs, reusedIDs, lostState, lostState, restoredState, restoredState)
	switch c.event.kind {
	case scaleOut:
		c.pool.mode = chooseOne(g, azureScaling, externalScaling)
	case scaleIn:
		c.pool.mode, c.pool.size = externalScaling, max(2, c.pool.size)
	default:
	}
}

func (g generator) drawEvent(kind eventKind) event {
	e := event{kind: kind, at: g.drawTime(), targetsNewest: g.IntN(2) == 0, instanceCount: 1 + g.IntN(2)}
	e.backupAt = g.drawTicks(0, int(e.at/tick))
	return e
}

// redrawWithDefaults replaces the pool and the script with those of defaultsSuite.
func (g generator) redrawWithDefaults(c *testCase) {
	c.pool.limits, c.pool.size = rollLimits{}, 2+g.IntN(5)
	// Only direct scaling sets a variable.
	c.pool.mode = chooseOne(g, pinnedScaling, pinnedScaling, pinnedScaling, azureScaling, azureScaling, directScaling)
	shrinkEdit := edit{kind: setReplicas, size: g.IntN(c.pool.size)}
	cancelEdit := edit{kind: setReplicas, size: c.pool.size}
	growEdit := edit{kind: setReplicas, size: c.pool.size + 1 + g.IntN(2)}
	scripts := [][]edit{
		{rollEdit}, {rollEdit, revertEdit}, {destroyEdit}, {rollEdit, destroyEdit},
	}
	if c.pool.mode == azureScaling {
		shrinkEdit.kind = chooseOne(g, setAutoscalingMax, disableAutoscaling)
		shrinkEdit.size = max(shrinkEdit.size, autoscalingMin)
	} else {
		scripts = append(scripts, []edit{shrinkEdit, cancelEdit}, []edit{growEdit, shrinkEdit})
	}
	scripts = append(scripts, []edit{shrinkEdit}, []edit{shrinkEdit}, []edit{rollEdit, shrinkEdit},
		[]edit{shrinkEdit, rollEdit}, []edit{shrinkEdit, destroyEdit})
	c.edits = g.scheduleEdits(chooseOne(g, scripts...))
}
