package planner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/state"
)

// work is steps that succeed or fail together.
type work struct {
	// names has one entry, or one for each piece of work that shares these steps.
	names []state.Operation
	// kind is that of its main step.
	kind StepKind
	// what names it in messages, such as "update demo-0b0a6688".
	what string
	// request says what it asks of Azure, so that a repeat can be told from a new write.
	request string
	// after holds the work until the plan has all of these effects. notAfter leaves it for the next plan if it has any of those.
	after, notAfter []effect
	// steps adds the steps, with their transitions of the state.
	steps func(*builder)
	// repeats is set if Azure may have accepted these steps before, to no effect. Its acceptance then clears no failure.
	repeats bool
	// isToken is set for a write of the custom data alone.
	isToken bool
}

const (
	// refusals is how many failures in a row are taken for a refusal, and not for bad luck.
	refusals = 2
	// maxTokenPause leaves a token most of its life, however often its write has failed.
	maxTokenPause = state.Minute
	// maxSteps bounds a plan's memory, since each save holds the whole state. Later plans have the other steps.
	maxSteps = 64
)

// The names of work are stored, so they must stay as they are.
const (
	dataWork    state.Operation = "custom_data"
	resizeWork  state.Operation = "capacity"
	upgradeWork state.Operation = "upgrade"
)

func workName(parts ...string) state.Operation { return state.Operation(strings.Join(parts, " ")) }

// plan schedules the work, and returns it as a plan with this wait. One that holds work back always has a wait.
func (b *builder) plan(p proposal, wait Notice) Plan {
	plan := Plan{Waiting: cmp.Or(wait, b.retryWait(p.work)), Warnings: slices.Concat(p.warnings, b.failureWarnings(p))}
	plan.IsTokenDelayed = slices.ContainsFunc(p.work, func(w work) bool { return w.isToken && b.pause(w) != 0 })
	if b.timesWaits && b.now != 0 {
		plan.WaitingSince = b.timeWait(plan.Waiting.Code)
	}
	b.schedule(p.work)
	plan.Steps = b.finish()
	return plan
}

// timeWait returns since when plans have had a wait with this code. A wrong
// list does not interrupt a wait, and neither does the retry that it was for.
func (b *builder) timeWait(code Code) int64 {
	b.Record("what the pool waits for", func(p *state.Pool) {
		switch {
		case string(code) == p.Wait.Code || (code == WaitList && p.Wait.Code != ""):
		case code == "" && p.Wait.Code == WaitRetry && len(p.Attempts) > 0:
		case code == "":
			p.Wait = state.Wait{}
		default:
			p.Wait = state.Wait{Code: string(code), Since: b.now}
		}
	})
	if code == "" {
		return 0
	}
	return b.State().Wait.Since
}

// schedule adds the work to the plan. It is the one place that orders steps.
//
// A plan stops at its first failure, so work that has failed goes behind work
// that has not, the longest untried first. Otherwise a refused image or a blocked
// drain would hold up everything behind it for ever. Work that waits for the
// effect of such a retry comes last.
func (b *builder) schedule(all []work) {
	turn := turns(all, b.State().Attempts)
	slices.SortStableFunc(all, func(x, y work) int { return turn[x.names[0]] - turn[y.names[0]] })
	var waiting []work
	for _, w := range all {
		if len(b.steps) >= maxSteps {
			return
		}
		if !b.try(w) {
			waiting = append(waiting, w)
		}
	}
	for _, w := range waiting {
		b.try(w)
	}
}

// turns gives each retry its place. Work that has not failed has 0, and retries come after it.
// A token's retry comes before it, since the token could expire behind many blocked drains.
// If a token was the last to fail, tokens queue like the rest, so that other work gets a turn.
func turns(all []work, attempts state.Attempts) map[state.Operation]int {
	isToken := func(a state.Attempt) bool {
		return slices.ContainsFunc(all, func(w work) bool { return w.isToken && w.names[0] == a.Operation })
	}
	turn := map[state.Operation]int{}
	for n, a := range attempts {
		turn[a.Operation] = n + 1
		if isToken(a) && !isToken(attempts[len(attempts)-1]) {
			turn[a.Operation] = n - len(attempts)
		}
	}
	return turn
}

// try adds the work if it may follow the steps so far, and is not backing off.
func (b *builder) try(w work) bool {
	ready := !slices.ContainsFunc(w.after, func(e effect) bool { return !b.done[e] }) && !slices.ContainsFunc(w.notAfter, func(e effect) bool { return b.done[e] })
	if ready && b.pause(w) == 0 {
		b.attempt(w)
	}
	return ready
}

// pause returns for how long after its last write the work backs off, or 0 if it may write now.
func (b *builder) pause(w work) state.Period {
	last, has := b.State().Writes[w.names[0]]
	if !has {
		return 0
	}
	next := b.writeOf(w)
	// A request that repeats a part of the last one waits like the whole.
	if w.repeats {
		next.Request = last.Request
	}
	pause := last.Pause(next)
	if w.isToken {
		pause = min(pause, maxTokenPause)
	}
	if pause.HasPassed(last.At, b.now) {
		return 0
	}
	return pause
}

// retryWait is the wait for the first piece of work that backs off, if any does.
func (b *builder) retryWait(all []work) Notice {
	for _, w := range all {
		pause := b.pause(w)
		if pause == 0 {
			continue
		}
		if b.State().Writes[w.names[0]].Failures > 0 {
			return notice(WaitRetry, "the attempt to %s failed, and the next comes %d seconds after it; %s", w.what, pause, explain(b.State().Attempts.Of(w.names[0]), w.kind, ""))
		}
		return notice(WaitRetry, "Azure accepted the request to %s, and it is sent again if the lists still lack its result after %d seconds", w.what, pause)
	}
	return Notice{}
}

// writeOf returns the record of the work's next write. A new token starts only its own write afresh.
func (b *builder) writeOf(w work) state.Write {
	inputs := b.inputs()
	if w.isToken {
		inputs += w.request
	}
	return state.Write{At: b.now, Inputs: state.Digest(inputs), Request: state.Digest(w.request)}
}

// attempt stores the work as failed before its steps, and clears that after them.
// That is how the next plan learns of a failure, even of a crash.
func (b *builder) attempt(w work) {
	b.doing = w
	b.before(func(p *state.Pool) {
		for _, name := range w.names {
			p.Attempts.Trying(name, b.now)
		}
	})
	w.steps(b)
	b.accepted()
	b.after(func(p *state.Pool) {
		for _, name := range w.names {
			if !w.repeats {
				p.Attempts.Succeeded(name)
			}
		}
	})
}

// forgetOtherWork drops the records of work that is neither among all nor under way.
func (b *builder) forgetOtherWork(all []work, underWay []state.Operation) {
	if len(b.State().Attempts)+len(b.State().Writes) == 0 {
		return
	}
	isNeeded := func(name state.Operation) bool {
		return slices.Contains(underWay, name) || slices.ContainsFunc(all, func(w work) bool { return slices.Contains(w.names, name) })
	}
	// The lists show the effect of such a write, so its count starts over. Only a count above 1 is worth a save.
	startOver := func(p *state.Pool, above int) {
		for name, w := range p.Writes {
			if !isNeeded(name) && w.Repeats > above {
				w.Repeats = 0
				p.Writes[name] = w
			}
		}
	}
	b.Record("that work which failed is no longer needed", func(p *state.Pool) {
		p.Attempts.KeepOnly(isNeeded)
		startOver(p, 1)
	})
	b.Tidy(func(p *state.Pool) {
		startOver(p, 0)
		maps.DeleteFunc(p.Writes, func(name state.Operation, w state.Write) bool { return !isNeeded(name) && !w.IsRecent(b.now) })
	})
}
