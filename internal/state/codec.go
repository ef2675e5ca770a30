package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// version is that of the format that this release writes. A new key must be safe to lose, because an older release
// drops it. Any other change needs a new version and a migration.
const version = 2

// These limits keep a few bytes of ranges or names from filling the memory.
const (
	// maxInstances is ten full scale sets.
	maxInstances = 10_000
	// maxResources is for scale sets and settings together.
	maxResources = 2_100
)

const remediation = "restore it, or remove it to go on as with a lost one"

var (
	errDamaged          = errors.New("is not a stored State; " + remediation)
	errTooManyInstances = fmt.Errorf("has more than %d instances, which is the limit; %s", maxInstances, remediation)
	errTooManyResources = fmt.Errorf("has more than %d scale sets and settings, which is the limit; %s",
		maxResources, remediation)
)

// Canonical checks stored text of any version, and returns it as [Pool.Encode] writes it.
// Empty text, null and {} give "".
func Canonical(text []byte) (string, error) {
	var keys map[string]json.RawMessage
	var storedVersion int
	decode := decodeVersion2
	switch {
	case len(bytes.TrimSpace(text)) > 0 && jsonv2.Unmarshal(text, &keys) != nil:
		return "", errDamaged
	case len(keys) == 0:
		return "", nil
	case jsonv2.Unmarshal(keys["version"], &storedVersion) != nil || storedVersion < 1:
		return "", errDamaged
	case storedVersion > version:
		return "", fmt.Errorf("has version %d and this release reads up to %d; upgrade the controller",
			storedVersion, version)
	case storedVersion == 1:
		decode = decodeVersion1
	}
	p, err := decode(text)
	if err != nil {
		return "", err
	}
	if len(p.ScaleSets)+len(p.Settings) > maxResources {
		return "", errTooManyResources
	}
	for _, scaleSet := range p.ScaleSets {
		replaceUnknownValues(scaleSet.Leaving)
	}
	return p.Encode(), nil
}

// replaceUnknownValues makes a record with a later release's cause or phase that of a roll, which is drained first.
func replaceUnknownValues(records Records[Leaving]) {
	for id, l := range records {
		if !slices.Contains([]Phase{Marked, Drained, DeleteSent, Deleting, DeleteTried, Deleted}, l.Phase) {
			l.Phase = Marked
		}
		if !l.Cause.IsKnown() && (l.Cause != "" || l.IsLive()) {
			l.Cause = fleet.Roll
		}
		records[id] = l
	}
}

// decodeVersion2 counts the instances before it expands their ranges.
func decodeVersion2(text []byte) (*Pool, error) {
	type groups []struct {
		IDs IDs `json:"ids"`
	}
	var ranges struct {
		ScaleSets map[string]struct {
			Members   *IDs   `json:"members"`
			Unlisted  groups `json:"unlisted"`
			Leaving   groups `json:"leaving"`
			Broken    groups `json:"broken"`
			Ready     groups `json:"ready"`
			NotJoined groups `json:"not_joined"`
		} `json:"scale_sets"`
	}
	if jsonv2.Unmarshal(text, &ranges) != nil {
		return nil, errDamaged
	}
	total := 0
	for _, s := range ranges.ScaleSets {
		largest := ptr.Value(s.Members).count()
		for _, records := range []groups{s.Unlisted, s.Leaving, s.Broken, s.Ready, s.NotJoined} {
			instanceCount := 0
			for _, group := range records {
				instanceCount += group.IDs.count()
			}
			largest = max(largest, instanceCount)
		}
		total += largest
	}
	if total > maxInstances {
		return nil, errTooManyInstances
	}
	return decode(text)
}

func decode(text []byte) (*Pool, error) {
	p := new(Pool)
	if jsonv2.Unmarshal(text, p) != nil {
		return nil, errDamaged
	}
	p.allocateMaps()
	return p, nil
}

func (p *Pool) allocateMaps() {
	if p.ScaleSets == nil {
		p.ScaleSets = map[string]ScaleSet{}
	}
	if p.Settings == nil {
		p.Settings = map[string]Setting{}
	}
	if p.Writes == nil {
		p.Writes = map[Operation]Write{}
	}
}

// Open decodes canonical text. It returns a new state if the text is empty or another owner's.
func Open(text string, owner naming.Owner) *Pool {
	if p, err := decode([]byte(text)); err == nil && p.Owner == owner {
		p.openedText = text
		return p
	}
	p := &Pool{Owner: owner}
	p.allocateMaps()
	return p
}

// Encode returns the state as one line of JSON.
func (p *Pool) Encode() string {
	p.Version = version
	text, _ := json.Marshal(p) // Marshal cannot fail on these types.
	return string(text)
}

// Amend returns canonical text after a transition. Empty text stays empty.
func Amend(text string, transition func(*Pool)) string {
	p, err := decode([]byte(text))
	if err != nil {
		return text
	}
	transition(p)
	return p.Encode()
}

// Digest is a short hash of text, for stored values that only have to show a change.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }
