package bootstrap

import "encoding/binary"

// To find a match, compress/flate compares the text with the earlier occurrences
// of its next 4 bytes. That search is nearly all of its time. These are its parameters.
const (
	windowSize     = 32 << 10
	minMatchLength = 4
	maxMatchLength = 258

	defaultLevelChainLength = 128
	bestLevelChainLength    = 4096
)

// The estimate searches sampleSize bytes of each samplePeriod.
const (
	sampleSize   = 256
	samplePeriod = 16 * sampleSize
)

// exceedsComparisons reports whether gzip would examine more than about limit candidate matches
// in data, at its default and its best level together. It runs the same search on samples of data.
func exceedsComparisons(data []byte, limit int) bool {
	const hashBits = 16
	// latest[hash] and earlier[index%windowSize] hold the index of the preceding occurrence, or 0.
	latest, earlier := make([]int, 1<<hashBits), make([]int, windowSize)
	total, nextSearch, pendingLength := 0, 0, 0
	for index := 0; index+minMatchLength <= len(data) && total <= limit; index++ {
		hash := binary.LittleEndian.Uint32(data[index:]) * 0x9E3779B1 >> (32 - hashBits)
		earlier[index%windowSize], latest[hash] = latest[hash], index
		if index%samplePeriod >= sampleSize || index < nextSearch {
			continue
		}
		length, count := findLongestMatch(data, index, earlier)
		total += (count + min(count, defaultLevelChainLength)) * (samplePeriod / sampleSize)
		// A match is pending until the search at the next byte finds no longer one.
		if length >= minMatchLength && length > pendingLength {
			pendingLength = length
		} else {
			nextSearch, pendingLength = index-1+pendingLength, 0
		}
	}
	return total > limit
}

// findLongestMatch returns the length of the longest match at index, and the number of candidates examined.
func findLongestMatch(data []byte, index int, earlier []int) (longest, candidateCount int) {
	text := data[index:min(len(data), index+maxMatchLength)]
	candidate := earlier[index%windowSize]
	for candidate > max(0, index-windowSize) && candidateCount < bestLevelChainLength && longest < len(text) {
		if data[candidate+longest] == text[longest] { // otherwise it cannot be longer
			length := 0
			for length < len(text) && data[candidate+length] == text[length] {
				length++
			}
			longest = max(longest, length)
		}
		candidate, candidateCount = earlier[candidate%windowSize], candidateCount+1
	}
	return longest, candidateCount
}
