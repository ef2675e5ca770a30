package state

import "slices"

// Journal makes transitions on a state, and keeps the reasons for those that are not saved yet.
type Journal struct {
	pool *Pool
	// current is the encoding of pool, and saved is what the caller has stored.
	current, saved string
	reasons        []string
}

// NewJournal starts from what the caller has stored, which it leaves unchanged.
func NewJournal(stored *Pool) *Journal {
	text := stored.openedText
	if text == "" {
		text = stored.Encode()
	}
	return &Journal{pool: stored.Clone(), current: text, saved: text}
}

// Fork returns a journal that goes on from here, and leaves this one unchanged.
func (j *Journal) Fork() *Journal {
	return &Journal{pool: j.pool.Clone(), current: j.current, saved: j.saved, reasons: slices.Clone(j.reasons)}
}

// State returns the state after the transitions so far, for reading.
func (j *Journal) State() *Pool { return j.pool }

// Record makes a transition, and keeps its reason if it changed anything.
func (j *Journal) Record(reason string, transition func(*Pool)) {
	before := j.current
	transition(j.pool)
	j.current = j.pool.Encode()
	if j.current != before && !slices.Contains(j.reasons, reason) {
		j.reasons = append(j.reasons, reason)
	}
}

// Tidy makes a transition that is not worth a save of its own, so that a settled pool stays silent.
func (j *Journal) Tidy(transition func(*Pool)) {
	wasSaved := j.current == j.saved
	transition(j.pool)
	if j.current = j.pool.Encode(); wasSaved {
		j.saved = j.current
	}
}

// Flush returns the text to store and the reasons for it, and takes it as stored.
// The text is empty if there is nothing to store.
func (j *Journal) Flush() (text string, reasons []string) {
	if j.current != j.saved {
		text, reasons = j.current, j.reasons
	}
	j.saved, j.reasons = j.current, nil
	return text, reasons
}
