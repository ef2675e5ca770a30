package azuresim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// catalogItem is an entry of the size list or the usage list, served as it was given.
type catalogItem struct {
	text      json.RawMessage
	name      string
	locations []string
}

func (item catalogItem) key() string { return item.name }

func appendCatalogItem(out []byte, item catalogItem) []byte { return append(out, item.text...) }

// SetSizes sets what Microsoft.Compute/skus lists, from a page or an array of
// entries. The list is only served: [Cloud.Refusals] makes a size unavailable.
func (sub *Subscription) SetSizes(list []byte) error { return readCatalog(&sub.sizes, Sizes, list) }

// SetUsages sets what the usage list of every region shows, from a page or an
// array of entries. The list is only served: [Behaviour.Quota] limits instances.
func (sub *Subscription) SetUsages(list []byte) error { return readCatalog(&sub.usages, Usages, list) }

func readCatalog(into *[]catalogItem, list List, text []byte) (err error) {
	var page struct{ Value []json.RawMessage }
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		err = json.Unmarshal(text, &page.Value)
	} else if err = json.Unmarshal(text, &page); err == nil && page.Value == nil {
		err = errors.New(`there is no "value"`)
	}
	if err != nil {
		return fmt.Errorf("azuresim: the %s are neither a page nor an array: %w", list, err)
	}
	items := make([]catalogItem, len(page.Value))
	for n, raw := range page.Value {
		var entry Object
		_ = json.Unmarshal(raw, &entry) // A damaged entry is served too, so that a test can see it skipped.
		items[n] = catalogItem{text: raw, name: strings.ToLower(At[string](entry, "name") + At[string](entry, "name.value"))}
		for _, location := range At[[]any](entry, "locations") {
			name, _ := location.(string)
			items[n].locations = append(items[n].locations, strings.ToLower(name))
		}
	}
	*into = items
	return nil
}

// offeredIn applies a filter such as "location eq 'eastus'". An entry that names
// no location passes.
func offeredIn(items []catalogItem, filter string) []catalogItem {
	region, filtered := strings.CutPrefix(strings.ToLower(filter), "location eq ")
	if !filtered {
		return items
	}
	region = strings.Trim(region, "' ")
	return slices.DeleteFunc(slices.Clone(items), func(item catalogItem) bool {
		return len(item.locations) > 0 && !slices.Contains(item.locations, region)
	})
}
