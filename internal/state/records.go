package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// Records has one record for each of some instances, by instance ID.
// Its JSON form groups equal records, which keeps the state of 1,000 instances small.
type Records[R record[R]] map[string]R

// A record can have an instance's UID, which is the one field that no two instances share.
type record[R any] interface {
	comparable
	// swapUID returns a copy with uid, and the UID that the record had.
	swapUID(uid string) (R, string)
}

// recordGroup is the stored form of the records that are equal but for their UIDs.
type recordGroup[R any] struct {
	IDs IDs `json:"ids"`
	// UIDs is in the numeric order of IDs, and is empty if no record has a UID.
	UIDs   []string `json:"uids,omitempty"`
	Record R        `json:"record"`
}

// MarshalJSON implements [json.Marshaler].
func (r Records[R]) MarshalJSON() ([]byte, error) {
	var groups []*recordGroup[R]
	groupOf, idsOf := map[R]*recordGroup[R]{}, map[R][]string{}
	byNumber := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	for _, id := range slices.SortedFunc(maps.Keys(r), byNumber) {
		if _, isValid := parseID(id); !isValid {
			continue
		}
		shared, uid := r[id].swapUID("")
		if groupOf[shared] == nil {
			groupOf[shared] = &recordGroup[R]{Record: shared}
			groups = append(groups, groupOf[shared])
		}
		groupOf[shared].UIDs, idsOf[shared] = append(groupOf[shared].UIDs, uid), append(idsOf[shared], id)
	}
	for _, group := range groups {
		if group.IDs = IDsOf(idsOf[group.Record]); slices.Max(group.UIDs) == "" {
			group.UIDs = nil
		}
	}
	return json.Marshal(groups)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Records[R]) UnmarshalJSON(text []byte) error {
	var groups []recordGroup[R]
	if err := jsonread.Unmarshal(text, &groups); err != nil {
		return err
	}
	*r = Records[R]{}
	for _, group := range groups {
		for index, id := range group.IDs.List() {
			if (*r)[id] = group.Record; index < len(group.UIDs) {
				(*r)[id], _ = group.Record.swapUID(group.UIDs[index])
			}
		}
	}
	return nil
}

// FirstSeen is the Unix time since which every reconcile has found an instance in some condition.
type FirstSeen struct {
	Since int64 `json:"since"`
	// UID is set only if Azure lists no creation time, which would otherwise identify a later instance with the ID.
	UID string `json:"-"`
}

func (f FirstSeen) swapUID(uid string) (FirstSeen, string) {
	return FirstSeen{Since: f.Since, UID: uid}, f.UID
}
