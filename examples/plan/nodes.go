package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// observedNode is an item of "nodes".
type observedNode struct {
	ID string `json:"id"`
	// Ready is nil if the item does not say.
	Ready         *bool           `json:"ready"`
	Unschedulable bool            `json:"unschedulable"`
	Since         *jsontext.Value `json:"since"`
	Remove        bool            `json:"remove"`
	RemoveFirst   bool            `json:"remove_first"`
}

// addNodes gives the Nodes of both keys as one list. An item of "nodes" that does
// not say whether it is Ready leaves that to "ready_nodes". Where the two keys
// disagree, the library does not count the Node as Ready.
func (f observedFile) addNodes(seen *pool.Observed) error {
	if f.Nodes == nil && f.ReadyNodes == nil {
		seen.SetNoNodes()
		return nil
	}
	isReady := make(map[string]bool, len(f.ReadyNodes))
	for _, id := range f.ReadyNodes {
		isReady[strings.ToLower(id)] = true
	}
	nodes := make([]pool.Node, 0, len(f.Nodes)+len(f.ReadyNodes))
	for i, n := range f.Nodes {
		if n.ID == "" {
			return fmt.Errorf(`nodes[%d] needs an "id": a provider ID or a Node's name`, i)
		}
		since, err := parseTime(n.Since)
		if err != nil {
			return fmt.Errorf("nodes[%d].since: %w", i, err)
		}
		ready := ptr.Or(n.Ready, isReady[strings.ToLower(n.ID)])
		nodes = append(nodes, pool.Node{ID: n.ID, Ready: ready, Unschedulable: n.Unschedulable, Since: since, Remove: n.Remove, RemoveFirst: n.RemoveFirst})
	}
	for _, id := range f.ReadyNodes {
		nodes = append(nodes, pool.Node{ID: id, Ready: true})
	}
	return seen.SetNodes(nodes)
}

// readClock returns the time for an observed file with no "now". Tests replace it with a fixed time.
var readClock = time.Now

func (f observedFile) addTime(seen *pool.Observed) error {
	if f.Now == nil {
		return seen.SetTime(readClock())
	}
	now, err := parseTime(f.Now)
	if err != nil {
		return fmt.Errorf("now: %w", err)
	}
	return seen.SetTime(now)
}

// parseTime reads a JSON string in the form of RFC 3339, which also allows lower
// case and a space for the "T". A time with no zone is refused, since a wrong
// guess could make a Node look broken for hours. Nil gives the zero time.
func parseTime(raw *jsontext.Value) (time.Time, error) {
	if raw == nil {
		return time.Time{}, nil
	}
	text := string(*raw)
	if c := jsonread.NewCursor(*raw); c.Kind() == jsonread.String {
		text = c.Text()
	}
	t, err := time.Parse(time.RFC3339, strings.ToUpper(strings.Replace(text, " ", "T", 1)))
	if err != nil {
		return t, fmt.Errorf(`%s is no time with a zone; write it like "2026-03-01T12:00:00Z"`, quote.Text(text))
	}
	return t, nil
}
