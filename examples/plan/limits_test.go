package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// repeated joins n copies of a format, each with its own number for "#".
func repeated(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

const (
	ownSet    = `{"name":"` + fixture.ScaleSet + `","sku":{"capacity":3},"properties":{}}`
	ownerTags = `"tags":{"captf.io_cluster":"demo","captf.io_namespace":"team-a","captf.io_kind":"TerraformMachinePool","captf.io_name":"demo-pool-0"}`
)

// manyOf are observed files with n of one thing.
var manyOf = map[string]func(n int) string{
	"pages of one instance": func(n int) string {
		return `{"scale_sets":[` + repeated(`{"scale_set":`+ownSet+`,"instances":[{"instanceId":"#"}]}`, n) + `]}`
	},
	"others' scale sets": func(n int) string { return `{"scale_sets":[` + repeated(`{"scale_set":{"name":"a#"}}`, n) + `]}` },
	"own scale sets": func(n int) string {
		return `{"scale_sets":[` + repeated(`{"scale_set":{"name":"a#","sku":{"capacity":1},`+ownerTags+`},"instances":[{"instanceId":"1"}]}`, n/5) + `]}`
	},
	"settings": func(n int) string { return `{"autoscale_settings":[` + repeated(`{"name":"a#"}`, n) + `]}` },
	"Nodes": func(n int) string {
		return `{"nodes":[` + repeated(`{"id":"a#"}`, n) + `],"ready_nodes":[` + repeated(`"b#"`, n) + `]}`
	},
}

// Allocation stands in for time, since it is the same on every machine.
func TestTenTimesTheObservedFileCostsTenTimesAsMuch(t *testing.T) {
	for what, file := range manyOf {
		cost := func(n int) uint64 {
			name := write(t, file(n))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, stderr, status := plan("-observed", name, "inputs.json"); status != 0 {
				t.Errorf("%s: %s", what, stderr)
			}
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if small, large := cost(500), cost(5000); large > 16*small {
			t.Errorf("%s: %d bytes, and then %d", what, small, large)
		}
	}
}

func TestAnOversizedObservedFileIsRefused(t *testing.T) {
	withOwn := func(members string) string { return `{"scale_sets":[{"scale_set":` + ownSet + `,` + members + `}]}` }
	long := strings.Repeat("1", 300)
	for want, file := range map[string]string{
		"more than 100000 items":              `{"nodes":[` + repeated(`{}`, 100_001) + `]}`,
		"has more than 100000 items":          withOwn(`"instances":[{"properties":{"instanceView":{"statuses":[` + repeated(`{}`, 100_001) + `]}}}]`),
		"100000 items, which is":              withOwn(`"network_interfaces":[{"properties":{"ipConfigurations":[` + repeated(`{}`, 100_001) + `]}}]`),
		"more than 200000 instances":          withOwn(`"instances":[` + repeated(`{}`, 200_001) + `]`),
		"more than 200000 network interfaces": withOwn(`"network_interfaces":[` + repeated(`{}`, 200_001) + `]`),
		"more than 600000 JSON values":        `{"autoscale_settings":[{"a":[` + repeated(`0`, 600_000) + `]}]}`,
		"more than 1000 scale sets":           manyOf["own scale sets"](5005),
		"more than 1000 settings":             `{"autoscale_settings":[` + repeated(`{"name":"a#",`+ownerTags+`}`, 1001) + `]}`,
		"the limit is 50000":                  withOwn(`"instances":[` + repeated(`{"instanceId":"#"}`, 50_001) + `]`),
		"or status of more than 256 bytes":    withOwn(`"instances":[{"instanceId":"` + long + `"}]`),
		"or etag of more than 256 bytes":      `{"scale_sets":[{"scale_set":{"name":"a","etag":"` + long + `",` + ownerTags + `}}]}`,
	} {
		if stdout, stderr, status := plan("-observed", write(t, file), "inputs.json"); status != 1 || !strings.Contains(stderr, want) || len(stderr) > 4<<10 {
			t.Errorf("want %q, got status %d: %.300s%.300s", want, status, stdout, stderr)
		}
	}
}
