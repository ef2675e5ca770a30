package input

import (
	"math"
	"strings"
)

// reportUnknownKey adds a fault for the current key, which names none of rows. It returns the names that it suggests.
func (d *decoder) reportUnknownKey(key string, rows []Row) (suggested []string) {
	suggested, isClose := findNearest(key, listNames(rows))
	if !isClose {
		d.addFault(d.KeyOffset(), "unknown name; remove it")
		return nil
	}
	d.addFault(d.KeyOffset(), "unknown name; did you mean %q?", suggested[0])
	return suggested
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")

// findNearest returns the candidates with the least edit distance from name, and whether that distance indicates
// a misspelling. It ignores letter case and separators, so "vmSize" matches "vm_size".
func findNearest(name string, candidates []string) (nearest []string, isClose bool) {
	const maxNameLength = 64
	normalize := func(s string) string { return strings.ToLower(withoutSeparators.Replace(s)) }
	name = normalize(name[:min(len(name), maxNameLength)])
	minDistance := math.MaxInt
	for _, candidate := range candidates {
		distance := computeEditDistance(name, normalize(candidate))
		// A substring, such as "os_disk_size", is close regardless of how many letters are missing.
		if len(name) >= 4 && strings.Contains(normalize(candidate), name) {
			distance = min(distance, 2)
		}
		if distance < minDistance {
			nearest, minDistance = nil, distance
		}
		if distance == minDistance {
			nearest = append(nearest, candidate)
		}
	}
	return nearest, minDistance <= max(2, len(name)/3)
}

func computeEditDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
