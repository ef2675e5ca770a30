package bootstrap

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
)

const (
	// minCompressedInput is how many bytes are compressed even if the result
	// cannot fit, so that the error can give its size.
	minCompressedInput = 256 << 10
	// maxRetrySize is the largest result of gzip's default level that its best level might reduce to [MaxSize].
	maxRetrySize = MaxSize * 5 / 4
	// maxComparisons bounds the time of the two levels together: see [exceedsComparisons]. Configuration
	// text that barely fits needs about 20 million, and random text of two letters ten times as many.
	maxComparisons = 21_000_000
)

// compressToFit returns the compressed form of l, which may still exceed [MaxSize]. The best level
// gains a few percent, and is up to 30 times slower than the default. So it runs only where it
// decides whether the data fits, and only on text for which its time is bounded.
func (l layout) compressToFit() ([]byte, error) {
	input := l.compressible()
	data, err := l.compress(input, gzip.DefaultCompression, maxRetrySize)
	if err != nil || len(data) <= MaxSize || len(data) > maxRetrySize || exceedsComparisons(input, maxComparisons) {
		return data, err
	}
	return l.compress(input, gzip.BestCompression, MaxSize)
}

// compress returns the custom data that carries input as gzip. It stops early once the gzip exceeds maxOutputSize.
func (l layout) compress(input []byte, level, maxOutputSize int) ([]byte, error) {
	var out bytes.Buffer
	w, err := gzip.NewWriterLevel(&out, level)
	if err != nil {
		return nil, err
	}
	writtenSize := 0
	for chunk := range slices.Chunk(input, 16<<10) {
		if _, err := w.Write(chunk); err != nil {
			return nil, err
		}
		if writtenSize += len(chunk); writtenSize > minCompressedInput && out.Len() > maxOutputSize {
			return nil, fmt.Errorf("%w: it has %d bytes, and even compressed more than the %d that Azure takes; "+
				"make the bootstrap data smaller", ErrTooLarge, len(input), MaxSize)
		}
	}
	if err := w.Close(); err != nil || l.wrapGzip == nil {
		return out.Bytes(), err
	}
	return l.wrapGzip(out.Bytes())
}
