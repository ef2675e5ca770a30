package pool_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// Each release has a sample of its State, with every key that it can write. Never edit one.
func TestTheStateOfEveryReleaseOpensWhole(t *testing.T) {
	releases, err := os.ReadFile(fixture.Path(".ci/releases"))
	fixture.Check(t, err)
	for line := range strings.Lines(string(releases)) {
		if len(line) < 7 || line[0] == '#' {
			continue
		}
		pattern := "testdata/state-v?-" + line[:7] + ".json"
		if line[:7] == "a814c26" {
			pattern = "testdata/state-v1.json"
		}
		paths, err := filepath.Glob(pattern)
		fixture.Check(t, err)
		if len(paths) != 1 {
			t.Fatalf("%d files match %q, expected 1", len(paths), pattern)
		}
		checkParsedState(t, paths[0], getMigratedPath(paths[0]))
	}
}

// droppedVersion1Keys has the reason for each key that the migration drops, by path. * is any scale set or index.
var droppedVersion1Keys = map[string]string{
	"none_ready_since":                     "it timed stale lists, whereas no_node_ready_since times a removal of all instances",
	"roll.requested":                       "it detected a list that was older than a capacity write",
	"roll.requested_at":                    "it timed roll.requested",
	"scale_sets.*.accepted_etag":           "it detected a list that was older than an accepted write",
	"scale_sets.*.accepted_at":             "it timed accepted_etag",
	"scale_sets.*.missing":                 "missing_since replaces it, and the next plan sets that",
	"scale_sets.*.short":                   "short_since replaces it, and the next plan sets that",
	"scale_sets.*.booting_victims":         "it detected a reused instance ID, which the phase and a read by name now do",
	"scale_sets.*.missing_victims":         "a read by name resolves an unlisted leaving instance",
	"scale_sets.*.leaving_missing_since":   "it timed missing_victims",
	"scale_sets.*.undrained":               "an instance whose delete failed is always drained again",
	"scale_sets.*.timed_out":               "an instance whose delete failed is always drained again",
	"scale_sets.*.drains_began.1772362500": "this drain has no drains_asked entry because it ended with a delete; a repeated drain gets a new timeout",
	"unseen_scale_sets.*.missed":           "a read by name resolves a pending scale set",
	"unseen_scale_sets.*.deletes":          "a read by name confirms the delete",
	"unseen_settings.*.missed":             "a read by name resolves a pending setting",
	"unseen_settings.*.deletes":            "a read by name confirms the delete",
	"predecessors.*.replaced":              "a replaced predecessor is dropped, because its successor's entry has the name",
	"predecessors.*.unique_id":             "only replaced predecessors have one in the samples; any other keeps it",
}

// A key is migrated if its removal from some sample changes the parsed State.
func TestMigrationDropsOnlyTheListedKeys(t *testing.T) {
	isMigrated := map[string]bool{}
	for _, text := range readSamples(t, "state-v1*.json") {
		expected, err := pool.ParseState(text)
		fixture.Check(t, err)
		sample := fixture.Decode[map[string]any](t, text)
		visitKeys(sample, "", func(path string, object map[string]any, key string) {
			value := object[key]
			delete(object, key)
			modifiedText, err := json.Marshal(sample)
			fixture.Check(t, err)
			object[key] = value
			actual, err := pool.ParseState(modifiedText)
			isMigrated[path] = isMigrated[path] || err != nil || actual != expected
		})
	}
	maps.DeleteFunc(isMigrated, func(_ string, migrated bool) bool { return migrated })
	expect(t, slices.Sorted(maps.Keys(isMigrated)), slices.Sorted(maps.Keys(droppedVersion1Keys)))
}

// visitKeys calls visit for each key within value, except those within a dropped key.
func visitKeys(value any, prefix string, visit func(path string, object map[string]any, key string)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			visitKeys(element, prefix+"*.", visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			path := prefix + key
			if prefix == "scale_sets." {
				path = prefix + "*"
			}
			visit(path, value, key)
			if droppedVersion1Keys[path] == "" {
				visitKeys(value[key], path+".", visit)
			}
		}
	}
}
