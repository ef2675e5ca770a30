package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/clustersim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// transcript writes down, for people, what the controller sees and does. testdata/transcripts/README.md explains the form.
type transcript struct {
	*testEnv
	text strings.Builder
	// start is the time of the first event.
	start time.Time
	// plan and err are those of the latest reconcile.
	plan pool.Plan
	err  error
	// minWorking is the least number of working nodes since the first event, and most the greatest number of instances.
	minWorking, maxInstances int

	// showSaves lists the saves that succeed too.
	showSaves bool
	// logInterval, if set, is the least time between two logged reconciles. One with a new kind of line is always logged.
	logInterval time.Duration
	// logged has the reconciles and kinds of line since the last event, and notices has the warnings and the wait that were written last.
	logged, notices map[string]bool
	lastLoggedAt    time.Time
	skippedCount    int
}

// runTranscripts runs each transcript in a pool of 3 whose Nodes the controller knows, and compares its
// text with testdata/transcripts. Regenerate those with -update, and read the diff.
func runTranscripts(t *testing.T, transcripts map[string]func(*transcript)) {
	for name, run := range transcripts {
		t.Run(name, func(t *testing.T) {
			tr := &transcript{testEnv: newTestEnv(t)}
			tr.givesNodes = true
			defer func() {
				if t.Failed() {
					t.Logf("the transcript so far:\n%s", &tr.text)
				}
			}()
			run(tr)
			tr.writeSkippedCount()
			fixture.Golden(t, "testdata/transcripts/"+name+".txt", strings.TrimSuffix(tr.text.String(), "\n"))
		})
	}
}

// writeParagraph writes a paragraph.
func (tr *transcript) writeParagraph(format string, args ...any) {
	tr.writeSkippedCount()
	fmt.Fprintf(&tr.text, format+"\n\n", args...)
}

func (tr *transcript) writeSkippedCount() {
	if n := tr.skippedCount; n > 0 {
		tr.skippedCount = 0
		tr.writeParagraph("        (%d more like the above)", n)
	}
}

func (tr *transcript) logEvent(format string, args ...any) {
	if tr.start.IsZero() {
		tr.start, tr.minWorking = tr.Now(), tr.countInstances(tr.holdsPods)
	}
	tr.logged, tr.notices = map[string]bool{}, nil
	tr.writeParagraph("# "+format, args...)
}

// expect asserts an outcome, and writes it down.
func (tr *transcript) expect(holds bool, format string, args ...any) {
	tr.t.Helper()
	if !holds {
		tr.t.Fatalf("it is not true that: "+format, args...)
	}
	tr.writeParagraph("=> "+format, args...)
}

func (tr *transcript) elapsedMinutes() float64 { return tr.Now().Sub(tr.start).Minutes() }

// step runs and logs one reconcile, and advances the time.
func (tr *transcript) step() {
	tr.logReconcile()
	tr.Tick()
	tr.updateExtremes()
}

// requeueFor logs a controller that sleeps for as long as the driver asks.
func (tr *transcript) requeueFor(d time.Duration) {
	end := tr.Now().Add(d)
	tr.requeueUntil(d, func() bool { return !tr.Now().Before(end) })
}

func (tr *transcript) requeueUntil(limit time.Duration, done func() bool) {
	tr.t.Helper()
	for end := tr.Now().Add(limit); !done(); tr.updateExtremes() {
		if !tr.Now().Before(end) {
			tr.t.Fatalf("the transcript does not get there in %v", limit)
		}
		tr.logReconcile()
		tr.Advance(min(tr.RequeueDelay(), end.Sub(tr.Now())))
	}
}

// logReconcile runs and logs one reconcile.
func (tr *transcript) logReconcile() {
	var lines []string
	for _, set := range tr.Azure.ScaleSets() {
		lines = append(lines, "azure    "+tr.describeScaleSet(set))
	}
	tr.plan, tr.err = tr.reconcile()
	// A reconcile that only saves what it saw is logged only right after an event.
	if steps := tr.stepLines(); len(steps) > 0 || len(tr.logged) == 0 || tr.err != nil || tr.plan.Settled || tr.plan.Waiting.Code != "" {
		tr.writeReconcile(slices.Concat(lines, tr.outputLines(), steps, tr.noticeLines()))
	}
	tr.updateExtremes()
}

func (tr *transcript) updateExtremes() {
	tr.minWorking, tr.maxInstances = min(tr.minWorking, tr.countInstances(tr.holdsPods)), max(tr.maxInstances, tr.Azure.InstanceCount())
}

func (tr *transcript) stepTimes(n int) {
	for range n {
		tr.step()
	}
}

func (tr *transcript) stepFor(d time.Duration) { tr.stepTimes(int(d / azuresim.TickLength)) }

// stepUntil reconciles at least once.
func (tr *transcript) stepUntil(done func() bool) {
	tr.t.Helper()
	for range 200 {
		if tr.step(); done() {
			return
		}
	}
	tr.t.Fatalf("the transcript does not get there")
}

func (tr *transcript) stepUntilSettled() {
	tr.t.Helper()
	tr.stepUntil(func() bool { return tr.err == nil && tr.plan.Settled })
}

// expectFinalSize asserts a settled pool with one scale set, whose n nodes all take pods.
func (tr *transcript) expectFinalSize(n int) {
	tr.t.Helper()
	tr.stepUntilSettled()
	tr.expect(len(tr.listOwnScaleSets()) == 1 && len(tr.desiredScaleSet().Instances) == n && tr.countInstances(tr.isServing) == n,
		"The pool is %s alone, with %d working and none cordoned.\n   The fewest working at any time were %d, and the most instances %d.", tr.desiredName(), n, tr.minWorking, tr.maxInstances)
}

var (
	attempts = regexp.MustCompile(`attempt \d+|\d+ (updates|attempts)`)
	kindOf   = regexp.MustCompile(`^\w+ +[A-Z]\w+`)
)

// writeReconcile logs a reconcile, unless it differs from an earlier one only in its count of attempts.
func (tr *transcript) writeReconcile(lines []string) {
	whole := attempts.ReplaceAllString(strings.Join(lines, "\n"), "")
	isNews := !tr.logged[whole] && tr.Now().Sub(tr.lastLoggedAt) >= tr.logInterval
	for _, line := range append(lines, fmt.Sprint("settled ", tr.plan.Settled)) {
		kind := kindOf.FindString(line)
		if line == "settled true" {
			kind = line
		}
		isNews, tr.logged[kind] = isNews || !tr.logged[kind], true
	}
	if !isNews {
		tr.skippedCount++
		return
	}
	before := tr.notices
	tr.logged[whole], tr.lastLoggedAt, tr.notices = true, tr.Now(), map[string]bool{}
	for n, line := range lines {
		if key := attempts.ReplaceAllString(line, ""); strings.HasPrefix(line, "warning") || strings.HasPrefix(line, "waiting") {
			if tr.notices[key] = true; before[key] {
				lines[n] = kindOf.FindString(line) + ", as above"
			}
		}
	}
	seconds := int(tr.Now().Sub(tr.start).Seconds())
	tr.writeParagraph("%-8s%s", fmt.Sprintf("%d:%02d", seconds/60, seconds%60), strings.Join(lines, "\n        "))
}

func (tr *transcript) outputLines() []string {
	if !tr.current.hasPublished {
		return []string{"outputs  none, since " + describeError(tr.err)}
	}
	out, replicas := tr.outputs, "null"
	if out.Replicas != nil {
		replicas = fmt.Sprint(*out.Replicas)
	}
	line := fmt.Sprintf("outputs  replicas %s, members %d", replicas, len(out.Instances))
	if unlistedCount := tr.countUnlisted(); unlistedCount > 0 {
		line += fmt.Sprintf(" and %d unlisted", unlistedCount)
	}
	if c := tr.plan.Counts; c.Instances > 0 {
		line += fmt.Sprintf(" (%d serving, %d up to date, %d leaving)", c.Serving, c.UpToDate, c.Leaving)
	}
	lines := []string{line + ", health " + string(out.Health.State)}
	for _, fault := range pool.Faults(tr.err) {
		lines = append(lines, "REFUSED  "+fault.Error())
	}
	return lines
}

func (tr *transcript) stepLines() (lines []string) {
	failure := tr.describeFailure()
	ran := tr.Result.StepsDone
	if failure != "" {
		ran++
	}
	for n, step := range tr.plan.Steps[:ran] {
		text := step.String()
		if ids := step.InstanceIDs; len(ids) > 0 && len(ids) <= maxListedIDs {
			text = strings.Replace(text, ":", fmt.Sprintf(" %v:", ids), 1)
		}
		switch {
		case failure != "" && n == ran-1:
			lines = append(lines, "FAILED   "+text, "         -> "+failure)
		case step.Kind != pool.SaveState || tr.showSaves:
			lines = append(lines, "step     "+text)
		}
	}
	return lines
}

// describeFailure says why the last step that ran has failed, or is empty.
func (tr *transcript) describeFailure() string {
	switch {
	case tr.Result.Draining != nil:
		return "the drain is unfinished"
	case tr.Result.StepsDone < len(tr.plan.Steps):
		return describeError(tr.err)
	case tr.err != nil && !tr.hasInvalidInputs && tr.current.hasPublished:
		tr.t.Fatalf("unexpected error: %v", tr.err)
	}
	return ""
}

func describeError(err error) string {
	if refused, ok := errors.AsType[*driver.AzureError](err); ok {
		return fmt.Sprintf("Azure answers %d %s", refused.StatusCode, refused.Code)
	}
	for _, known := range []error{errCrash, clustersim.ErrUnreachable, errPublish} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	return fmt.Sprint(err)
}

func (tr *transcript) noticeLines() (lines []string) {
	for _, warning := range tr.plan.Warnings {
		lines = append(lines, "warning  "+warning.String())
	}
	if tr.plan.Settled {
		return append(lines, "settled")
	}
	if tr.plan.Waiting.Code != "" {
		return append(lines, "waiting  "+tr.plan.Waiting.String())
	}
	return lines
}

// maxListedIDs is the most instances that are listed by ID. More are counted.
const maxListedIDs = 6
