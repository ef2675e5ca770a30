package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// This file has the phrases that reasons, waits and warnings share.

// mostNamed keeps a message fit for a Kubernetes condition.
const mostNamed = 5

// some lists the first few of n things.
func some(n int, name func(i int) string) string {
	names := make([]string, min(n, mostNamed))
	for i := range names {
		names[i] = name(i)
	}
	if n > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), n-mostNamed)
	}
	return strings.Join(names, ", ")
}

// nodeName names an instance as kubectl shows it.
func (s *snapshot) nodeName(m fleet.Member) string {
	g := s.listed.Find(m.Set.Name)
	if name := g.NodeName(g.Instance(m.ID)); name != "" {
		return name
	}
	return "instance " + m.ID + " of " + g.Name
}

func (s *snapshot) nodeNames(members []fleet.Member) string {
	return some(len(members), func(i int) string { return s.nodeName(members[i]) })
}

func namesOf(generations []*observe.Generation) string {
	if len(generations) == 2 {
		return generations[0].Name + " and " + generations[1].Name
	}
	return some(len(generations), func(i int) string { return generations[i].Name })
}

// fieldNames lists the changed fields for a reason, with all tags as one.
func fieldNames(changes []model.Change) string {
	var names []string
	for _, c := range changes {
		if name, _, _ := strings.Cut(c.Field, "."); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// fieldPaths lists the changed fields for a warning, where it matters which tag is meant.
func fieldPaths(changes []model.Change) string {
	var fields, tags []string
	for _, c := range changes {
		if strings.HasPrefix(c.Field, "tags.") {
			tags = append(tags, c.Field)
		} else {
			fields = append(fields, c.Field)
		}
	}
	if len(tags) > 0 {
		fields = append(fields, some(len(tags), func(i int) string { return tags[i] }))
	}
	return strings.Join(fields, ", ")
}

// dataChange describes a write of the desired custom data over that with the digest from.
func (s *snapshot) dataChange(from string) model.Change {
	short := func(digest string) string { return "sha256 " + digest[:min(len(digest), 8)] }
	change := model.Change{Field: "custom_data", To: fmt.Sprintf("%s (%d bytes)", short(s.desired.CustomData.Digest()), s.desired.CustomData.Len())}
	if from != "" {
		change.From = short(from)
	}
	return change
}

func (d decided) describePeak() string {
	peak := "the roll peaks at " + quote.Count(d.Peak(d.Floor), "instance")
	if surge := d.desired.Surge; !surge.IsZero() {
		return peak + " with roll_max_surge " + surge.String()
	}
	if d.fleet.Surge != fleet.NoLimit {
		return peak + " to fit the quota"
	}
	return peak + ", which roll_max_surge can limit"
}

// either joins ways out.
func either(ways []string) string { return quote.List(ways, ", or ") }

// requestOf gives what the changes ask for, whatever the fields had before.
func requestOf(changes []model.Change) (text string) {
	for _, c := range changes {
		text += "\n" + c.Field + "=" + c.To
	}
	return text
}
