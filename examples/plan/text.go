package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/pool"
)

const width = 100

var headings = map[pool.StepKind]string{
	pool.SaveState:        "* save the state",
	pool.CreateScaleSet:   "+ create scale set",
	pool.UpdateScaleSet:   "~ update scale set",
	pool.PutAutoscale:     "~ write autoscale setting",
	pool.DeleteAutoscale:  "- delete autoscale setting",
	pool.Drain:            "> drain the Nodes of",
	pool.DeleteInstances:  "- delete instances of",
	pool.UpgradeInstances: "^ upgrade instances of",
	pool.DeleteScaleSet:   "- delete scale set",
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	fmt.Fprintln(&p.Builder, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

// paragraph wraps text behind a prefix.
func (p *page) paragraph(prefix, text string) {
	line := prefix
	for word := range strings.FieldsSeq(text) {
		if line != prefix && len(line)+len(word) > width {
			p.line("%s", line)
			line = prefix
		}
		line += word + " "
	}
	p.line("%s", line)
}

func text(r result) string {
	var p page
	p.line("Pool %s/%s, in resource group %s\n", r.scope.Owner.Namespace, r.scope.Owner.Name, r.scope.ResourceGroup)
	calls := 0
	for i, step := range r.plan.Steps {
		if p.step(i+1, step); step.Kind != pool.SaveState {
			calls++
		}
	}
	switch {
	case r.plan.Settled:
		p.line("No changes. The pool is settled.")
	case len(r.plan.Steps) == 0:
		p.line("No changes for now.")
	default:
		p.line("Plan: %d to change, %d to save the state. Run the steps in order, then plan again.", calls, len(r.plan.Steps)-calls)
	}
	if c := r.plan.Counts; c != (pool.Counts{}) {
		p.line("Instances: %d listed, %d serving, %d up to date, %d leaving.", c.Instances, c.Serving, c.UpToDate, c.Leaving)
	}
	if roll := r.plan.Roll; roll != nil {
		p.line("Roll: target %d, goal %d, serving %d, old %d, peak %d instances.", roll.Target, roll.Goal, roll.Serving, roll.Old, roll.Peak)
	}
	p.notice("Waiting", r.plan.Waiting)
	for _, warning := range r.plan.Warnings {
		p.notice("Warning", warning)
	}
	p.outputs(r.outputs)
	return p.String()
}

func (p *page) step(n int, step pool.Step) {
	cause := ""
	if step.Cause != "" {
		cause = "(cause: " + string(step.Cause) + ")"
	}
	p.line("%2d. %s %s %s", n, headings[step.Kind], step.Name, cause)
	p.paragraph("      # ", step.Reason)
	longest := 0
	for _, c := range step.Changes {
		longest = max(longest, len(c.Field))
	}
	for _, c := range step.Changes {
		from, to := c.From, c.To
		if short(from) != short(to) {
			from, to = short(from), short(to)
		}
		switch {
		case from == "":
			p.line("      + %-*s = %s", longest, c.Field, to)
		case to == "":
			p.line("      - %-*s = %s", longest, c.Field, from)
		default:
			p.line("      ~ %-*s = %s -> %s", longest, c.Field, from, to)
		}
	}
	if len(step.InstanceIDs) > 0 {
		p.paragraph("      ", "instances "+strings.Join(step.InstanceIDs, ", "))
	}
	p.line("")
}

// short drops the subscription and group from a resource ID.
func short(value string) string {
	if i := strings.LastIndex(strings.ToLower(value), "/providers/"); i > 0 && strings.HasPrefix(value, "/") && !strings.Contains(value, " ") {
		_, rest, _ := strings.Cut(value[i+len("/providers/"):], "/")
		return ".../" + rest
	}
	return value
}

func (p *page) notice(title string, n pool.Notice) {
	if n.Code != "" {
		p.line("\n%s: %s", title, n.Code)
		p.paragraph("  ", n.Message)
	}
}

func (p *page) outputs(o pool.Outputs) {
	field := func(name, value string) { p.line("  %-20s = %s", name, value) }
	verdict := "not healthy"
	if o.Health.Healthy {
		verdict = "healthy"
	}
	p.line("\nOutputs, before any step:")
	field("health", fmt.Sprintf("%s, %s: %s", o.Health.State, verdict, o.Health.Message))
	for _, reason := range o.Health.Reasons {
		p.line("%25s%s", "", reason)
	}
	field("replicas", orNull(o.Replicas))
	field("scale_set_name", orNull(o.ScaleSetName))
	field("scale_set_id", short(orNull(o.ScaleSetID)))
	field("autoscale_setting_id", short(orNull(o.AutoscaleSettingID)))
	field("provider_id", orNull(o.ProviderID))
	field("dropped_node_labels", fmt.Sprint(o.DroppedNodeLabels))
	field("instances", fmt.Sprint(len(o.Instances)))
	for _, i := range o.Instances {
		addresses := ""
		for _, a := range i.Addresses {
			addresses += "  " + a.Address
		}
		p.line("    .../%s/virtualMachines/%-3s %-8s zone %s%s", i.ScaleSet, i.InstanceID, i.State, orNull(i.FailureDomain), addresses)
		p.line("      %s", standing(i))
	}
	isListed := map[string]bool{}
	for _, i := range o.Instances {
		isListed[i.ProviderID] = true
	}
	if unlisted := slices.DeleteFunc(slices.Clone(o.ProviderIDList), func(id string) bool { return isListed[id] }); len(unlisted) > 0 {
		field("unlisted", fmt.Sprintf("%d, which this list omits and which stay published", len(unlisted)))
		for _, id := range unlisted {
			p.line("    %s", id)
		}
	}
}

// standing gives what only the Go form of an instance has.
func standing(i pool.Instance) string {
	either := func(is bool, yes, no string) string {
		if is {
			return yes
		}
		return no
	}
	return fmt.Sprintf("Node %s: %s, %s%s", cmp.Or(i.NodeName, "unknown"), either(i.Serving, "serving", "not serving"),
		either(i.UpToDate, "up to date", "outdated"), either(i.Leaving != "", ", leaving ("+string(i.Leaving)+")", ""))
}

func orNull[T string | int](value *T) string {
	if value == nil {
		return "null"
	}
	return fmt.Sprint(*value)
}

// errorText gives each fault a line of its own.
func errorText(label string, err error) string {
	var p page
	for line := range strings.Lines(err.Error()) {
		p.line("%s: %s", label, strings.TrimSpace(line))
	}
	return p.String()
}
