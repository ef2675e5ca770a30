package naming_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/guard"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

func TestOversizedTagsAreRefusedCheaply(t *testing.T) {
	for _, c := range []struct {
		why, prefix, limit string
		count              int
	}{
		{"300,000 bad keys", "<", "300000 tags", 300_000},
		{"1,000 bad keys", "<", "more faults", 1000},
		{"44 long bad keys", strings.Repeat("<", 290), "more faults", 44},
		{"a key of 100 KB", strings.Repeat("k", 100_000), "512", 1},
	} {
		tags := map[string]string{}
		for i := range c.count {
			tags[c.prefix+strconv.Itoa(i)] = ""
		}
		guard.Refusal(t, c.why, c.limit, 2, func() error { return naming.CheckAdditionalTags(tags) })
		for _, pair := range [][2]map[string]string{{tags, nil}, {nil, tags}} {
			guard.Refusal(t, c.why, c.limit, 2, func() error {
				_, err := naming.Tags(pair[0], pair[1])
				return err
			})
		}
	}
}
