// Command plan prints what the library would do for a machine pool, and the
// pool's outputs. It reads files only, and never contacts Azure.
//
// Usage:
//
//	plan [-observed FILE] [-state FILE] [-destroy] [-bootstrap-only] [-json] INPUTS
//
// INPUTS is a terraform.tfvars.json. The -observed file holds Azure's own JSON:
//
//	{"scale_sets": [{"scale_set": {}, "instances": [], "network_interfaces": []}],
//	 "autoscale_settings": [], "ready_nodes": null,
//	 "now": "2026-03-01T12:00:00Z",
//	 "nodes": [{"id": "", "ready": true, "unschedulable": false, "since": null, "remove": false, "remove_first": false}],
//	 "sizes": [], "usages": []}
//
// Every key is optional. The time defaults to the system clock, and the lists count as current.
// -bootstrap-only plans only the custom data, and takes inputs with faults that do not touch it.
//
// The text shows no secret. With -json each step has its request's body, custom
// data included. Bad input exits with status 1.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

type options struct {
	inputs, observed, state      string
	destroy, bootstrapOnly, json bool
}

// result is everything that the command prints.
type result struct {
	scope   pool.Scope
	plan    pool.Plan
	outputs pool.Outputs
	// ignored are the faults that did not stop the plan.
	ignored error
}

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("plan", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.observed, "observed", "", "read Azure's lists from `FILE` (default: an empty resource group)")
	flags.StringVar(&o.state, "state", "", "read the stored State from `FILE` (default: none)")
	flags.BoolVar(&o.destroy, "destroy", false, "plan to destroy the pool")
	flags.BoolVar(&o.bootstrapOnly, "bootstrap-only", false, "plan only new custom data, even if other inputs are wrong")
	flags.BoolVar(&o.json, "json", false, "print JSON, with the requests' bodies and so with the bootstrap data")
	flags.Usage = func() {
		_, _ = fmt.Fprintln(stderr, "usage: plan [-observed FILE] [-state FILE] [-destroy] [-bootstrap-only] [-json] INPUTS")
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 1
	case flags.NArg() != 1:
		_, _ = fmt.Fprintln(stderr, "Error: give one inputs file, after any flags")
		flags.Usage()
		return 1
	case o.destroy && o.bootstrapOnly:
		_, _ = fmt.Fprintln(stderr, "Error: give -destroy or -bootstrap-only, not both")
		return 1
	}
	o.inputs = flags.Arg(0)

	r, err := decide(o)
	switch {
	case err != nil:
	case o.json:
		err = writeJSON(stdout, r)
	default:
		_, err = io.WriteString(stdout, text(r))
	}
	if err != nil {
		_, _ = io.WriteString(stderr, errorText("Error", err))
		return 1
	}
	if r.ignored != nil {
		_, _ = io.WriteString(stderr, errorText("Ignored", r.ignored))
	}
	return 0
}

func decide(o options) (r result, err error) {
	data, err := readAtMost(o.inputs, maxInputs)
	if err != nil {
		return r, err
	}
	in, unparsed := pool.ParseInputs(data)
	if unparsed != nil && !o.bootstrapOnly {
		return r, unparsed
	}
	observed, err := readOptional(o.observed, parseObserved)
	if err != nil {
		return r, err
	}
	if o.observed == "" {
		if observed, err = (observedFile{}).observation(); err != nil {
			return r, err
		}
	}
	state, err := readOptional(o.state, pool.ParseState)
	if err != nil {
		return r, err
	}

	planner := pool.PlanApply
	switch {
	case o.destroy:
		planner = pool.PlanDestroy
	case o.bootstrapOnly:
		planner = planBootstrap
	}
	if r.plan, err = planner(in, observed.seen, state); err != nil {
		if unparsed != nil && (errors.Is(err, pool.ErrInvalid) || errors.Is(err, pool.ErrMissing)) {
			return r, unparsed // the planner can only say what is missing, and the parser says why
		}
		return r, err
	}
	if r.scope, err = pool.Locate(in, state); err != nil {
		return r, err
	}
	r.ignored = errors.Join(unparsed, observed.skipped)
	r.outputs, err = pool.Refresh(in, observed.seen, state)
	if n := len(r.outputs.Instances); n > maxInstances {
		return r, fmt.Errorf("%s: the pool has %d instances, and the limit is %d; pass Azure's JSON unchanged", o.observed, n, maxInstances)
	}
	return r, err
}

// planBootstrap returns the plan of the custom data alone.
func planBootstrap(in pool.Inputs, observed pool.Observed, state pool.State) (pool.Plan, error) {
	in.Contract = "" // PlanApply gives that plan for any invalid input that the custom data does not depend on.
	plan, err := pool.PlanApply(in, observed, state)
	if plan.Steps != nil && !errors.Is(err, pool.ErrObserved) {
		plan.Settled = len(plan.Steps) == 0 && plan.Waiting.Code == ""
		return plan, nil
	}
	in.Contract = pool.Contract
	_, err = pool.PlanApply(in, observed, state)
	return pool.Plan{}, err
}
