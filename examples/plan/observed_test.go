package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// referenceFile is the observed file for encoding/json.
type referenceFile struct {
	ScaleSets []struct {
		ScaleSet          json.RawMessage  `json:"scale_set"`
		Instances         *json.RawMessage `json:"instances"`
		NetworkInterfaces *json.RawMessage `json:"network_interfaces"`
	} `json:"scale_sets"`
	AutoscaleSettings *json.RawMessage `json:"autoscale_settings"`
	ReadyNodes        *[]string        `json:"ready_nodes"`
	Nodes             []struct {
		ID            string
		Ready         *bool
		Since         *json.RawMessage
		Remove        bool
		Unschedulable bool
		RemoveFirst   bool `json:"remove_first"`
	}
	Now, Sizes, Usages *json.RawMessage
}

// parseWithEncodingJSON is the slow and plain reader, which defines what a file means.
func parseWithEncodingJSON(data []byte) (seen pool.Observed, err error) {
	if err := jsonread.Check(data); err != nil { // It sets the limit on nesting.
		return seen, err
	}
	var file referenceFile
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return seen, err
	}

	note := func(_ string, e error) { err = errors.Join(err, e) }
	for i, entry := range file.ScaleSets {
		var set struct{ Name, ID string }
		if json.Unmarshal(entry.ScaleSet, &set) != nil || set.Name+set.ID == "" {
			return seen, fmt.Errorf(`scale_sets[%d] needs a "scale_set" object with a name`, i)
		}
		note(seen.AddScaleSetsJSON(fmt.Appendf(nil, "[%s]", entry.ScaleSet)))
		if entry.Instances != nil {
			note(seen.AddInstancesJSON(cmp.Or(set.Name, path.Base(set.ID)), *entry.Instances))
		}
		if entry.NetworkInterfaces != nil {
			note(seen.AddNetworkInterfacesJSON(*entry.NetworkInterfaces))
		}
	}
	if file.AutoscaleSettings != nil {
		note(seen.AddAutoscaleSettingsJSON(*file.AutoscaleSettings))
	}
	seen.AssumeListsCurrent()
	// What these keys mean has tests of its own, so only their reading is compared here.
	raw := func(m *json.RawMessage) *jsontext.Value { return (*jsontext.Value)(m) }
	rest := observedFile{ReadyNodes: ptr.Value(file.ReadyNodes), Now: raw(file.Now), Sizes: raw(file.Sizes), Usages: raw(file.Usages)}
	if file.Nodes != nil {
		rest.Nodes = []observedNode{}
	}
	for _, n := range file.Nodes {
		rest.Nodes = append(rest.Nodes, observedNode{n.ID, n.Ready, n.Unschedulable, raw(n.Since), n.Remove, n.RemoveFirst})
	}
	_, errSizes := rest.addSizes(&seen)
	return seen, errors.Join(err, errSizes, rest.addNodes(&seen), rest.addTime(&seen))
}

func FuzzParseObserved(f *testing.F) {
	sample, err := os.ReadFile("observed.json")
	fixture.Check(f, err)
	f.Add(sample)
	for _, file := range []string{
		``, `null`, `{}`, `[]`, `3`, `{} {}`, `{"other":null}`, `{"scale_sets":{}}`, `{"scale_sets":[null]}`, `{"scale_sets":[3]}`,
		`{"scale_sets":null,"autoscale_settings":null,"ready_nodes":null}`,
		`{"scale_sets":[],"autoscale_settings":[],"ready_nodes":[]}`,
		`{"autoscale_settings":{"value":[{"name":"a"}],"nextLink":"more"}}`,
		`{"autoscale_settings":3,"autoscale_settings":null}`,
		`{"SCALE_SETS":[{"Scale_Set":{"NAME":"a"},"Instances":[{"instanceId":"1"}],"NETWORK_interfaces":[]}],"Ready_Nodes":["a000001",null]}`,
		`{"\u017fcale_sets":[{"scale_set":{"Id":"/x/a"},"instances":{"value":[]}}]}`,
		`{"scale_sets":[{"scale_set":{"name":"a","Name":null,"id":"b"},"instances":[],"network_interfaces":null}]}`,
		`{"scale_sets":[{"scale_set":{"name":"a"},"instances":[],"instances":null}]}`,
		`{"scale_sets":[{"scale_set":{"name":"a","ID":3}}]}`,
		`{"scale_sets":[{"scale_set":{"name":"a"},"other":1}]}`,
		`{"scale_sets":[{"scale_set":null}]}`,
		`{"scale_sets":[{"scale_set":{"name":"a"}},{"scale_set":{"name":"b"}}],"scale_sets":[{"instances":[]}],"scale_sets":[{},null]}`,
		`{"scale_sets":[{"scale_set":{"name":"a"}}],"scale_sets":[],"scale_sets":[{}]}`,
		`{"ready_nodes":["a000001","a000002"],"ready_nodes":[null]}`,
		`{"ready_nodes":["a000001"],"ready_nodes":null}`,
		`{"now":"2026-03-01T12:00:00Z","NODES":[{"ID":"a","ready":true,"ready":null,"since":null,"remove":true,"remove":null}],"ready_nodes":["A"]}`,
		`{"nodes":[],"sizes":[{}],"usages":{"value":[3]}}`, `{"nodes":[null]}`, `{"nodes":[{"id":"a","ready":1}]}`, `{"now":1}`,
	} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		got, err := parseObserved(file)
		want, wantErr := parseWithEncodingJSON(file)
		if (err == nil) != (wantErr == nil) || (err == nil && !reflect.DeepEqual(got.seen, want)) {
			t.Fatalf("%s\ngot  %v, %v\nwant %v, %v", file, got, err, want, wantErr)
		}
	})
}
