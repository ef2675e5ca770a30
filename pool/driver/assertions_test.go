package driver_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

func (env *testEnv) describe() string {
	var calls []string
	for _, r := range env.listWrites() {
		calls = append(calls, r.call)
	}
	return fmt.Sprintf("%s\nwrites: %v", env.Describe(), calls)
}

func (env *testEnv) expect(condition bool, format string, args ...any) {
	env.Helper()
	if !condition {
		env.Fatalf("expected: %s\n%s", fmt.Sprintf(format, args...), env.describe())
	}
}

// hasWarning reports whether the latest plan has a warning with this code and each of the words. The empty code stands
// for any.
func (env *testEnv) hasWarning(code pool.Code, words ...string) bool {
	return slices.ContainsFunc(
		env.Result.Plan.Warnings,
		func(n pool.Notice) bool { return (code == "" || n.Code == code) && containsAll(n.Message, words...) },
	)
}

func (env *testEnv) expectWarning(code pool.Code, words ...string) {
	env.Helper()
	env.expect(env.hasWarning(code, words...), "a warning %s with %q", code, words)
}

func (env *testEnv) expectNoWarning(code pool.Code) {
	env.Helper()
	env.expect(!env.hasWarning(code), "no warning %s", code)
}

func (env *testEnv) expectSent(n int, call string, parts ...string) {
	env.Helper()
	env.expect(
		len(env.listSent(call, parts...)) == n,
		"%d of %s %q, not %d",
		n,
		call,
		parts,
		len(env.listSent(call, parts...)),
	)
}

func (env *testEnv) expectReady(n int) {
	env.Helper()
	env.expect(len(env.listReady()) == n, "%d Ready Nodes", n)
}

func (env *testEnv) countCalls(call string) (n int) {
	for _, c := range env.calls {
		if c == call {
			n++
		}
	}
	return n
}

// hasSideEffects reports whether the latest reconcile published, saved, drained or wrote.
func (env *testEnv) hasSideEffects() bool {
	return slices.ContainsFunc(
		env.calls,
		func(call string) bool { return !strings.HasPrefix(call, "GET ") && call != "Nodes" },
	)
}
