package naming

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/azuremachinepool/azure-machinepool/internal/errlist"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// MaxTags is the most tags that Azure allows on a resource, whoever adds them.
const MaxTags = 50

const (
	maxAdditionalTags = 44
	// maxChecked bounds the work. With more tags than this, only their number is reported.
	maxChecked      = 1000
	maxKeyLength    = 512
	maxValueLength  = 256
	forbiddenInKeys = `<>%&\?/`
)

// Tags returns the Azure tags for a pool's resources: the user's additional
// tags and the contract's (captf_tags).
//
// In a contract key "/" becomes "_". A contract value above 256 characters
// is cut to 247, followed by "-" and 8 hex digits of its SHA-256. The error joins the
// faults: those of [CheckAdditionalTags], a contract key that Azure would
// refuse, and more than [MaxTags] in all.
func Tags(contract, additional map[string]string) (map[string]string, error) {
	faults := additionalTagFaults(additional)
	if len(contract) > maxChecked {
		faults.Addf("the contract has %d tags and Azure allows %d; remove some", len(contract), MaxTags)
	}
	if max(len(contract), len(additional)) > maxChecked {
		return nil, faults.Err()
	}
	tags := make(map[string]string, len(contract)+len(additional))
	maps.Copy(tags, additional)
	taken := spellings{}
	for _, key := range slices.Sorted(maps.Keys(additional)) {
		taken[strings.ToLower(key)] = key
	}
	for _, key := range slices.Sorted(maps.Keys(contract)) {
		azureKey := strings.ReplaceAll(key, "/", "_")
		faults.Add(checkKey(azureKey))
		faults.Add(taken.add(azureKey))
		tags[azureKey] = shorten(contract[key])
	}
	if len(tags) > MaxTags && len(additional) <= maxAdditionalTags {
		faults.Addf("there are %d tags in all and Azure allows %d; remove some", len(tags), MaxTags)
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	return tags, nil
}

// CheckAdditionalTags returns an error that joins the faults in a user's tags.
// After about 3 KB it only counts the remaining faults.
//
// There may be up to 44 tags. A key has 1 to 512 characters, none of < > % & \ ? /, does
// not start with "captf.io_" in any letter case, and differs from the others by
// more than letter case. A value has at most 256 characters.
func CheckAdditionalTags(tags map[string]string) error {
	return additionalTagFaults(tags).Err()
}

func isReserved(key string) bool {
	key = strings.ToLower(key)
	return strings.HasPrefix(key, "captf.io_") || strings.HasPrefix(key, "captf.io/")
}

func additionalTagFaults(tags map[string]string) *errlist.List {
	faults := new(errlist.List)
	if len(tags) > maxAdditionalTags {
		faults.Addf("there are %d tags; keep at most %d, as the contract needs the rest of Azure's %d",
			len(tags), maxAdditionalTags, MaxTags)
	}
	if len(tags) > maxChecked {
		return faults
	}
	taken := spellings{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if isReserved(key) {
			faults.Addf("key %s starts with a prefix that is reserved for the contract; rename it", quote.Text(key))
		} else {
			faults.Add(checkKey(key))
			faults.Add(taken.add(key))
		}
		if n := utf8.RuneCountInString(tags[key]); n > maxValueLength {
			faults.Addf("the value of %s has %d characters; shorten it to %d", quote.Text(key), n, maxValueLength)
		}
	}
	return faults
}

func checkKey(key string) error {
	if n := utf8.RuneCountInString(key); n == 0 || n > maxKeyLength {
		return fmt.Errorf("key %s has %d characters; use 1 to %d", quote.Text(key), n, maxKeyLength)
	}
	if i := strings.IndexAny(key, forbiddenInKeys); i >= 0 {
		return fmt.Errorf("key %s holds %q; use none of %s", quote.Text(key), key[i], forbiddenInKeys)
	}
	return nil
}

// spellings maps each key in lower case to the way that it was first written.
type spellings map[string]string

func (s spellings) add(key string) error {
	lower := strings.ToLower(key)
	if first, ok := s[lower]; ok {
		return fmt.Errorf("keys %s and %s are one tag to Azure, which ignores letter case; keep one", quote.Text(first), quote.Text(key))
	}
	s[lower] = key
	return nil
}

func shorten(value string) string {
	if utf8.RuneCountInString(value) <= maxValueLength {
		return value
	}
	suffix := "-" + shortHash(value)
	return string([]rune(value)[:maxValueLength-len(suffix)]) + suffix
}
