package vmsize

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/errlist"
	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// progress is what a reader knows of its list, apart from the entries.
type progress struct {
	given bool // a page was read
	more  bool // the latest page has a next link
	lost  bool // a page could not be read, so entries may be missing whatever follows
	count int  // the entries so far, of every kind
	// skipped has a fault for each entry that could not be read.
	skipped errlist.List
}

func (p *progress) endPage(nextLink string) { p.given, p.more = true, nextLink != "" }

func (p *progress) skip(name string, err error) {
	if name == "" {
		p.skipped.Addf("entry %d: %v", p.count, err)
	} else {
		p.skipped.Addf("entry %d, %s: %v", p.count, quote.Text(name), err)
	}
}

// readPage reads a page of a list, or a bare array of its entries, and calls add
// for each entry. A value of the wrong type damages only its own entry. After an
// error nothing can be trusted, so the caller must then drop what was added.
func readPage[Entry any](page []byte, add func(entry Entry, damage error)) (nextLink string, err error) {
	text, err := jsonread.UTF8(page)
	if err != nil {
		return "", err
	}
	var damage error
	var entryPath string // the prefix of every path in an entry
	noteDamage := jsonread.SkipWrongTypes(func(path string, got, want jsonread.Kind) {
		if damage == nil {
			path = strings.TrimPrefix(strings.TrimPrefix(strings.ReplaceAll(path, "[]", ""), entryPath), ".")
			damage = fmt.Errorf("%s is %s, not %s", cmp.Or(path, "it"), got, want)
		}
	})
	nextLink, list, err := jsonread.Page(text, func(d *jsontext.Decoder) error {
		if d.StackDepth() > 1 {
			entryPath = "value"
		}
		var entry Entry
		damage = nil
		err := json.UnmarshalDecode(d, &entry, noteDamage)
		add(entry, damage)
		return err
	})
	if err == nil && list == "" {
		err = errors.New(`it has no "value"; pass the body of a list call that succeeded, or an array of its entries`)
	}
	return nextLink, err
}
