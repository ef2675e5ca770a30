package state_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/state"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

const version2SamplePath = "testdata/state-v2.json"

func readCanonical(t *testing.T, path string) string {
	t.Helper()
	sample, err := os.ReadFile(path)
	fixture.Check(t, err)
	text, err := state.Canonical(sample)
	fixture.Check(t, err)
	return text
}

// readVersion2Sample returns the canonical text of the sample that has every key of version 2.
func readVersion2Sample(t *testing.T) string { return readCanonical(t, version2SamplePath) }

func TestVersion2SampleRoundTrips(t *testing.T) {
	sample, err := os.ReadFile(version2SamplePath)
	fixture.Check(t, err)
	text := readVersion2Sample(t)
	expect(t, "Canonical", fixture.Decode[any](t, []byte(text)), fixture.Decode[any](t, sample))
	expect(t, "Open and Encode", state.Open(text, owner).Encode(), text)
}

// testdata/migrated has the expected result for each sample of version 1, under the sample's file name.
func TestVersion1SamplesMigrate(t *testing.T) {
	paths, err := filepath.Glob(fixture.Path("pool/testdata/state-v1*.json"))
	fixture.Check(t, err)
	if len(paths) == 0 {
		t.Fatal("no file matches pool/testdata/state-v1*.json")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text := readCanonical(t, path)
			var indented bytes.Buffer
			fixture.Check(t, json.Indent(&indented, []byte(text), "", "  "))
			fixture.Golden(t, filepath.Join("testdata", "migrated", filepath.Base(path)), indented.String()+"\n")
			expect(t, "Open and Encode", state.Open(text, owner).Encode(), text)
			again, err := state.Canonical([]byte(text))
			fixture.Check(t, err)
			expect(t, "Canonical is idempotent", again, text)
		})
	}
}

// The expected values are derived from the sample by hand, so that regenerating testdata/migrated cannot hide a loss.
func TestVersion1FieldsMigrate(t *testing.T) {
	const old, desired, pending = "demo-pool-0-0b0a6688", "demo-pool-0-b7e4c2a5", "demo-pool-0-7e85d2ae"
	const uniqueIDPrefix = "5f0c2a1e-0000-4000-8000-00000000000"
	type leaving = state.Records[state.Leaving]
	type firstSeen = state.Records[state.FirstSeen]
	path := fixture.Path("pool/testdata/state-v1-e6dd117.json")
	sample, err := os.ReadFile(path)
	fixture.Check(t, err)
	original := fixture.Decode[struct {
		ScaleSets map[string]struct{ Claims model.Claims } `json:"scale_sets"`
	}](t, sample)
	digest := strings.Repeat("2", 64)

	expected := &state.Pool{
		Version: 2, Owner: owner, SubscriptionID: "3b9d5c1e-7a42-4f08-9c6d-1e2f3a4b5c6d",
		ResourceGroup: "captf-team-a-demo-5e1c9b27", Region: "westeurope", Zones: []string{"1", "3"},
		Desired: desired, EverObserved: true, DroppedTags: []model.Key{"tag:cost"},
		Settings: map[string]state.Setting{
			desired: {Claims: model.Claims{"tag:cost": 0, "tag:team": 0}},
			pending: {Claims: model.Claims{"tag:team": 1}}, "demo-pool-0-82794554": {},
		},
		Rollout: &fleet.Rollout{
			Target: 5, Split: true, Batch: true, BatchOf: desired, Fall: 1, Started: 1772365000,
			Staying: map[string]int{desired: 4}, Highest: map[string]int{old: 8, desired: 4},
		},
		Attempts: state.Attempts{
			{Operation: "remove " + old + " roll", Failures: 2, Since: 1772366100},
			{
				Operation: "custom_data", Failures: 3, Since: 1772366100, Transient: 1, BadRequests: 2,
				Response: &state.Response{Status: 400, Code: "BadRequest"},
			},
		},
		Writes: map[state.Operation]state.Write{
			"custom_data": {At: 1772366400, Inputs: "0a1b2c3d", Request: "4e5f6a7b", Failures: 3, Repeats: 1},
		},
		Payload: state.Payload{Digest: "fedcba9876543210", Changed: 1772366000, Expires: true},
		Outages: state.Outages{
			Ongoing: true, Started: 1772366400, Ended: 1772362800, Earlier: [][2]int64{{1772360000, 1772360030}},
		},
		Repairs: state.Repairs{Model: "8c9d0e1f", First: 1772350000, Last: 1772359000, Successors: 3},
		Wait:    state.Wait{Code: "WaitingForDeletion", Since: 1772366100},
	}
	expected.ScaleSets = map[string]state.ScaleSet{
		old: {
			UniqueID: uniqueIDPrefix + "1", KubernetesVersion: "v1.31.4", LatestEtag: `"9"`,
			Data:           state.CustomData{Digest: strings.Repeat("1", 64), ConfigDigest: "0123456789abcdef"},
			ForeignSetting: old + "-autoscale", Members: new(state.IDs("0-5,7-9")),
			Unlisted: firstSeen{"9": {Since: 1772366400}},
			Leaving: leaving{
				"1": {UID: "00000003", Cause: fleet.Roll, Phase: state.DeleteSent},
				"2": {UID: "00000004", Cause: fleet.Roll, Phase: state.Marked,
					Drain: state.Drain{StartedAt: 1772366100, RequestedAt: 1772366400, Elapsed: 300, IsRunning: true}},
				"3": {UID: "00000005", Cause: fleet.Request, Phase: state.DeleteSent},
				"4": {UID: "00000006", Cause: fleet.Repair, Phase: state.DeleteSent},
				"6": {UID: "00000008", Cause: fleet.Roll, Phase: state.Marked},
				"7": {Cause: fleet.Roll, Phase: state.Marked},
				"8": {UID: "0000000c", Cause: fleet.Roll, Phase: state.Marked,
					Drain: state.Drain{StartedAt: 1772366160, RequestedAt: 1772366220, Elapsed: 60}},
				"10": {UID: "0000000e", Cause: fleet.Roll, Phase: state.Deleted},
				"11": {Phase: state.Deleted},
			},
		},
		desired: {
			UniqueID: uniqueIDPrefix + "3", KubernetesVersion: "v1.32.0", LatestEtag: `"7"`,
			Data: state.CustomData{
				Digest: digest, ConfigDigest: "fedcba9876543210", Rewrites: state.Rewrites{Digest: digest, Count: 2},
			},
			Update: state.FieldUpdate{Spec: "0123456789abcdef", Accepted: true, Repeats: 1, Etag: `"7"`},
			Canary: state.Canary{
				ID: "4", UID: "00000011", Since: 1772366400, Stage: state.CanaryWatched, Upgraded: true,
			},
			Failure:       state.Failure{Code: "ZonalAllocationFailed", IsRead: true, Etag: `"7"`},
			UpgradeSentAt: 1772366000, MixedImages: true, Claims: original.ScaleSets[desired].Claims,
			Members: new(state.IDs("0-5")), ShortSince: 1772366400,
			Leaving: leaving{
				"0": {UID: "0000000a", Cause: fleet.ScaleIn, Phase: state.Marked},
				"3": {UID: "00000010", Cause: fleet.Age, Phase: state.Marked},
			},
			Broken:    firstSeen{"1": {Since: 1772366400, UID: "0000000b"}, "2": {Since: 1772366460}},
			Ready:     firstSeen{"3": {Since: 1772366000}, "4": {Since: 1772366000, UID: "00000011"}},
			NotJoined: firstSeen{"5": {Since: 1772365900, UID: "00000012"}},
		},
		pending: {
			IsPending: true, MissingSince: 1772366200, Claims: model.Claims{"tag:team": 0}, Members: new(state.IDs("")),
		},
		"demo-pool-0-23c09c69": {KubernetesVersion: "v1.31.6", AllLeaving: true},
		"demo-pool-0-82794554": {
			UniqueID: uniqueIDPrefix + "2", KubernetesVersion: "v1.31.5", MissingSince: 1772366400,
			IsDeleting: true, DeleteTried: true, Members: new(state.IDs("")),
		},
		"demo-pool-0-04a608eb": {
			MissingSince: 1772365060, IsDeleting: true, DeleteTried: true, Members: new(state.IDs("")),
			Leaving: leaving{"0": {UID: "00000008", Cause: fleet.Roll, Phase: state.DeleteTried}},
		},
	}
	expect(t, path, fixture.Object(t, state.Open(readCanonical(t, path), owner)), fixture.Object(t, expected))
}
