package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/errlist"
	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const observedForm = `{"scale_sets": [{"scale_set", "instances", "network_interfaces"}], "autoscale_settings", "ready_nodes", ` +
	`"now", "nodes": [{"id", "ready", "unschedulable", "since", "remove", "remove_first"}], "sizes", "usages"}`

// observedFile keeps each of Azure's lists as raw JSON, for the library to read. A
// list that is absent or null was not fetched, and is nil.
type observedFile struct {
	ScaleSets  []observedScaleSet `json:"scale_sets"`
	Settings   *jsontext.Value    `json:"autoscale_settings"`
	ReadyNodes []string           `json:"ready_nodes"`
	Nodes      []observedNode     `json:"nodes"`
	Now        *jsontext.Value    `json:"now"`
	Sizes      *jsontext.Value    `json:"sizes"`
	Usages     *jsontext.Value    `json:"usages"`
}

type observedScaleSet struct {
	ScaleSet   jsontext.Value  `json:"scale_set"`
	Instances  *jsontext.Value `json:"instances"`
	Interfaces *jsontext.Value `json:"network_interfaces"`
}

// observation is what an observed file gives.
type observation struct {
	seen pool.Observed
	// skipped is nil unless the size list or the quota has damaged entries.
	skipped error
}

// parseObserved refuses an unknown key, because a misspelt one would read as an empty group.
func parseObserved(data []byte) (observation, error) {
	var file observedFile
	limit := json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ any) error { return jsonread.LimitItems(d) })
	switch err := jsonread.Unmarshal(data, &file, jsonread.AnyCase, json.RejectUnknownMembers(true), json.WithUnmarshalers(limit)); {
	case errors.Is(err, jsonread.ErrTooManyItems):
		return observation{}, err
	case err != nil:
		// The form is no help with broken syntax, so that is reported first and alone.
		return observation{}, cmp.Or(jsonread.Check(data), fmt.Errorf("%w; the form is %s", err, observedForm))
	}
	return file.observation()
}

func (f observedFile) observation() (o observation, err error) {
	var faults errlist.List
	note := func(_ string, err error) { faults.Add(err) }
	for i, entry := range f.ScaleSets {
		name := nameOf(entry.ScaleSet)
		if name == "" {
			return o, fmt.Errorf(`scale_sets[%d] needs a "scale_set" object with a name`, i)
		}
		note(o.seen.AddScaleSetsJSON(fmt.Appendf(nil, "[%s]", []byte(entry.ScaleSet))))
		if entry.Instances != nil {
			note(o.seen.AddInstancesJSON(name, *entry.Instances))
		}
		if entry.Interfaces != nil {
			note(o.seen.AddNetworkInterfacesJSON(*entry.Interfaces))
		}
	}
	if f.Settings != nil {
		note(o.seen.AddAutoscaleSettingsJSON(*f.Settings))
	}
	o.seen.AssumeListsCurrent()
	faults.Add(f.addNodes(&o.seen))
	faults.Add(f.addTime(&o.seen))
	o.skipped, err = f.addSizes(&o.seen)
	faults.Add(err)
	return o, faults.Err()
}

// nameOf returns a scale set's name, or else the end of its ID. It returns "" if it finds neither.
func nameOf(scaleSet []byte) string {
	var set struct{ Name, ID string }
	if jsonread.Unmarshal(scaleSet, &set, jsonread.AnyCase) != nil || set.Name+set.ID == "" {
		return ""
	}
	return cmp.Or(set.Name, path.Base(set.ID))
}
