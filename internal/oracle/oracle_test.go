package oracle

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

var (
	suiteFlag    = flag.String("suite", "", "any of list,list+write,events,defaults (default all)")
	seedsFlag    = flag.String("seeds", "", "a range of seeds such as 1-20000 (default a fixed share)")
	loopFlag     = flag.String("loop", "", "driver or custom (default both, or driver with -seeds or -replay)")
	replayFlag   = flag.Uint64("replay", 0, "run this seed alone, and print its timeline")
	stateFlag    = flag.Bool("state", false, "with -replay, also print each saved State")
	includeFlag  = flag.String("include", "", "names of exclusions, with commas, whose cases run as they were drawn")
	noFaultsFlag = flag.Bool("nofaults", false, "run each case without its list fault and its write fault")
	showFlag     = flag.Int("show", 10, "how many failures of each invariant to print")
)

// The fixed shares: the number of seeds of each suite under the driver. The custom loop gets a tenth.
const (
	quickSeedCount = 30
	longSeedCount  = 1500
)

// batch is a range of seeds of one suite, under one loop.
type batch struct {
	suite               suite
	loop                loopName
	firstSeed, lastSeed uint64
}

func (b batch) buildCase(seed uint64) testCase {
	c := generateCase(b.suite, seed)
	if *noFaultsFlag {
		c.listFault, c.writeFault = listFault{}, writeFault{}
	}
	return applyExclusions(c, splitList(*includeFlag))
}

func (b batch) formatReplayCommand(seed uint64) string {
	command := fmt.Sprintf(".ci/oracle -suite %s -replay %d", b.suite, seed)
	if b.loop != driverLoop {
		command += " -loop " + string(b.loop)
	}
	if *includeFlag != "" {
		command += " -include " + *includeFlag
	}
	if *noFaultsFlag {
		command += " -nofaults"
	}
	return command
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// parseNames returns the values that a flag names, or defaults if it is empty.
func parseNames[T ~string](flagName, text string, valid, defaults []T) ([]T, error) {
	var names []T
	for _, name := range splitList(text) {
		if !slices.Contains(valid, T(name)) {
			return nil, fmt.Errorf("-%s %q is not one of %q", flagName, name, valid)
		}
		names = append(names, T(name))
	}
	if names == nil {
		return defaults, nil
	}
	return names, nil
}

// parseSeeds returns the range that the flags select, or else the fixed share of loop.
func parseSeeds(loop loopName) (first, last uint64, err error) {
	if *replayFlag != 0 {
		return *replayFlag, *replayFlag, nil
	}
	if *seedsFlag == "" {
		if last = longSeedCount; testkit.Quick() {
			last = quickSeedCount
		}
		if loop == customLoop {
			last /= 10
		}
		return 1, last, nil
	}
	firstText, lastText, _ := strings.Cut(*seedsFlag, "-")
	first, firstErr := strconv.ParseUint(firstText, 10, 63)
	last, lastErr := strconv.ParseUint(lastText, 10, 63)
	if firstErr != nil || lastErr != nil || first < 1 || last < first {
		return 0, 0, fmt.Errorf("-seeds %q is not FIRST-LAST with 1 <= FIRST <= LAST", *seedsFlag)
	}
	return first, last, nil
}

// selectBatches returns the batches that the flags select.
func selectBatches(t *testing.T) (batches []batch) {
	allLoops, exclusionNames := []loopName{driverLoop, customLoop}, []string{}
	defaultLoops := allLoops
	if *seedsFlag != "" || *replayFlag != 0 {
		defaultLoops = allLoops[:1]
	}
	for _, e := range exclusions {
		exclusionNames = append(exclusionNames, e.name)
	}
	_, err := parseNames("include", *includeFlag, exclusionNames, nil)
	fixture.Check(t, err)
	suites, err := parseNames("suite", *suiteFlag, allSuites, allSuites)
	fixture.Check(t, err)
	loops, err := parseNames("loop", *loopFlag, allLoops, defaultLoops)
	fixture.Check(t, err)
	for _, loop := range loops {
		first, last, err := parseSeeds(loop)
		fixture.Check(t, err)
		for _, s := range suites {
			batches = append(batches, batch{s, loop, first, last})
		}
	}
	return batches
}

// failure is the first violation of a case.
type failure struct {
	violation
	batch batch
	seed  uint64
}

// runBatch runs every seed of b, on all cores. It returns the failures in the order of their seeds.
func runBatch(b batch, output io.Writer) (failures []failure) {
	var (
		mutex                       sync.Mutex
		workers                     sync.WaitGroup
		reconcileCount, cachedCount int
	)
	scenarios, start := make(chan uint64), time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for scenario := range scenarios {
				options, first := runOptions{loop: b.loop, cache: reconcileCache{}}, scenario*seedsPerScenario
				for seed := max(first, b.firstSeed); seed <= min(first+seedsPerScenario-1, b.lastSeed); seed++ {
					result := runCase(b.buildCase(seed), options)
					mutex.Lock()
					reconcileCount, cachedCount = reconcileCount+result.reconcileCount, cachedCount+result.cachedCount
					if len(result.violations) > 0 {
						failures = append(failures, failure{result.violations[0], b, seed})
					}
					mutex.Unlock()
				}
			}
		})
	}
	for scenario := b.firstSeed / seedsPerScenario; scenario <= b.lastSeed/seedsPerScenario; scenario++ {
		scenarios <- scenario
	}
	close(scenarios)
	workers.Wait()
	slices.SortFunc(failures, func(a, b failure) int { return cmp.Compare(a.seed, b.seed) })
	_, _ = fmt.Fprintf(output, "%s, %s loop, seeds %d to %d: %d failed (%v, %d reconciles, %d of them cached)\n",
		b.suite, b.loop, b.firstSeed, b.lastSeed, len(failures),
		time.Since(start).Round(time.Second/10), reconcileCount, cachedCount)
	return failures
}

// replayCase runs the first seed of b to its end, and prints its timeline.
func replayCase(b batch, output io.Writer) []failure {
	c := b.buildCase(b.firstSeed)
	_, _ = fmt.Fprintf(output, "%s, seed %d: %v\n%s\n", b.suite, b.firstSeed, c, c.formatDetails())
	result := runCase(c, runOptions{loop: b.loop, timeline: &timeline{output: output, showsState: *stateFlag}})
	if len(result.violations) == 0 {
		return nil
	}
	return []failure{{result.violations[0], b, b.firstSeed}}
}

// formatReport groups failures by invariant, and prints at most showCount of each group.
func formatReport(failures []failure, caseCount uint64, showCount int) string {
	groups := map[invariant][]failure{}
	for _, f := range failures {
		groups[f.invariant] = append(groups[f.invariant], f)
	}
	var report strings.Builder
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		fmt.Fprintf(&report, "\n%d violate %q\n", len(group), name)
		for _, f := range group[:min(len(group), max(0, showCount))] {
			fmt.Fprintf(&report, "  %s\n    case: %v\n    at %v: %s\n",
				f.batch.formatReplayCommand(f.seed), f.batch.buildCase(f.seed), f.at, f.detail)
		}
	}
	fmt.Fprintf(&report, "\n%d failures of %d cases\n", len(failures), caseCount)
	return report.String()
}

func TestOracle(t *testing.T) {
	// The live heap is a few megabytes, so at the default target the collector takes a third of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var failures []failure
	var caseCount uint64
	for _, b := range selectBatches(t) {
		if caseCount += b.lastSeed - b.firstSeed + 1; *replayFlag != 0 {
			failures = append(failures, replayCase(b, os.Stdout)...)
		} else {
			failures = append(failures, runBatch(b, os.Stdout)...)
		}
	}
	fmt.Print(formatReport(failures, caseCount, *showFlag))
	if len(failures) > 0 {
		t.Fail()
	}
}
