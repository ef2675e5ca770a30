package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

const (
	// maxInputs is the limit of pool.ParseInputs.
	maxInputs = 4 << 20
	// maxFile holds a pool of 1,000 instances in mid-roll, with a region's sizes.
	maxFile = 64 << 20
	// maxInstances is the most that are printed. A scale set has at most 1,000.
	maxInstances = 50_000
)

// readAtMost stops one byte over the limit, which is enough to refuse the file.
func readAtMost(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), limit)) + 1 + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(f, limit+1))
	return data.Bytes(), err
}

// readOptional returns the zero value if no file is named.
func readOptional[T any](name string, parse func([]byte) (T, error)) (value T, err error) {
	if name == "" {
		return value, nil
	}
	data, err := readAtMost(name, maxFile)
	if err != nil {
		return value, err
	}
	if len(data) > maxFile {
		return value, fmt.Errorf("%s: the file is larger than %d MiB; leave out what is not the pool's", name, maxFile>>20)
	}
	if data, err = jsonread.UTF8(data); err == nil {
		value, err = parse(data)
	}
	if err != nil {
		return value, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}
