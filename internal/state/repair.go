package state

import "slices"

// Outages are the periods in which the repair limit held, so that a broken instance's time stood still.
// They are kept while there is room, since a broken instance that is unlisted or being deleted may come back.
type Outages struct {
	// Ongoing, Started and Ended describe the latest. The times are Unix times, or 0.
	Ongoing bool  `json:"ongoing,omitempty"`
	Started int64 `json:"started,omitempty"`
	Ended   int64 `json:"ended,omitempty"`
	// Earlier has the start and the end of those before it, oldest first.
	Earlier [][2]int64 `json:"earlier,omitempty"`
}

// maxOutages bounds the state. Beyond it the two oldest count as one of their total length.
const maxOutages = 16

// Start notes that the limit holds, and has since a Unix time.
func (o *Outages) Start(since int64) {
	if o.Ongoing {
		return
	}
	all := o.ended()
	if len(all) > maxOutages {
		all[1][0] -= all[0][1] - all[0][0]
		all = all[1:]
	}
	*o = Outages{Ongoing: true, Started: max(since, o.Ended), Earlier: all}
}

// End notes that the limit does not hold. If there is no room for another outage, it drops
// the oldest, unless an instance has been broken since before that one ended.
func (o *Outages) End(now, firstBroken int64) {
	if !o.Ongoing {
		return
	}
	o.Ongoing, o.Ended = false, now
	if len(o.Earlier) >= maxOutages && o.Earlier[0][1] <= firstBroken {
		o.Earlier = o.Earlier[1:]
	}
}

func (o Outages) ended() [][2]int64 {
	if o.Ongoing || o.Ended == 0 {
		return slices.Clone(o.Earlier)
	}
	return append(slices.Clone(o.Earlier), [2]int64{o.Started, o.Ended})
}

// After returns for how many seconds after a Unix time the limit has held, in outages that have ended.
func (o Outages) After(since int64) (seconds int64) {
	for _, outage := range o.ended() {
		seconds += max(0, outage[1]-max(outage[0], since))
	}
	return seconds
}

// Repairs are those that no successor has yet shown to help. The zero value is none.
type Repairs struct {
	// Model is a digest of the name and the model that their successors get.
	Model string `json:"model"`
	// First and Last are their Unix times.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Successors counts the repaired instances that were created since First.
	Successors int `json:"successors,omitempty"`
}
