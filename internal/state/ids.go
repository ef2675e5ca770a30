package state

import (
	"slices"
	"strconv"
	"strings"
)

// IDs is a set of instance IDs, written as ranges such as "0-97,99" to keep a large pool's state small.
type IDs string

// maxIDs is far above any scale set, and keeps a damaged range from filling the memory.
const maxIDs = 20_000

// IDsOf returns the set of these IDs. It leaves out text that is not a number as Azure writes them.
func IDsOf(ids []string) IDs {
	numbers := make([]uint64, 0, len(ids))
	for _, id := range ids {
		if n, isValid := parseID(id); isValid {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	var text []byte
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] <= numbers[run-1]+1 {
			run++
		}
		if text != nil {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, numbers[0], 10)
		if numbers[run-1] > numbers[0] {
			text = strconv.AppendUint(append(text, '-'), numbers[run-1], 10)
		}
		numbers = numbers[run:]
	}
	return IDs(text)
}

func parseID(id string) (number uint64, isValid bool) {
	number, err := strconv.ParseUint(id, 10, 63)
	return number, err == nil && (id[0] != '0' || id == "0")
}

// ranges yields the first and the last ID of each range. It skips those that it cannot read.
func (s IDs) ranges(yield func(first, last uint64) bool) {
	for part := range strings.SplitSeq(string(s), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.ParseUint(from, 10, 63)
		last, errLast := strconv.ParseUint(to, 10, 63)
		if errFirst == nil && errLast == nil && first <= last && !yield(first, last) {
			return
		}
	}
}

// List returns the IDs in numeric order.
func (s IDs) List() (ids []string) {
	if s == "" {
		return nil
	}
	for first, last := range s.ranges {
		for n := first; n <= last && len(ids) < maxIDs; n++ {
			ids = append(ids, strconv.FormatUint(n, 10))
		}
	}
	return ids
}

// count is len(s.List()) without the list, or more if that is cut.
func (s IDs) count() (n int) {
	for first, last := range s.ranges {
		n += int(min(last-first, maxIDs)) + 1
	}
	return n
}

// Set returns the IDs as the keys of a map.
func (s IDs) Set() map[string]bool {
	has := map[string]bool{}
	for _, id := range s.List() {
		has[id] = true
	}
	return has
}

// Without returns the set less one ID.
func (s IDs) Without(id string) IDs {
	return IDsOf(slices.DeleteFunc(s.List(), func(member string) bool { return member == id }))
}
