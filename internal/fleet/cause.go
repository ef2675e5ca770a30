package fleet

// Cause is why an instance is removed. Its text is stored and shown to callers, so it never changes.
type Cause string

// policies has one row for each cause, in the order in which they are asked. What the user
// requests comes first, so that it counts toward a scale-in or a roll and costs no further instance.
var policies = []policy{
	requests{},
	repairs{},
	scaleIn{},
	outdated{},
	roll{},
	age{},
}

// Settings are what the causes read of the inputs. The zero value of each turns its cause off.
type Settings struct {
	// RepairAfter is how many seconds an instance may be broken.
	RepairAfter int64
	// FailedRepairAfter takes its place for an instance that is [Dead].
	FailedRepairAfter int64
	// MaxAge is how many seconds an instance may exist.
	MaxAge int64
	// ZoneBalance makes a scale-in take from the fullest zone, whatever else speaks for an instance.
	ZoneBalance bool
}

// A policy is all that is particular to one cause.
type policy interface {
	traits() traits
	// propose says which instances should go. It changes nothing, and knows nothing of other causes.
	propose(*Pool) []proposal
	// reason is for a step that removes what, such as "2 instances".
	reason(what string, r Removal, d Decision) string
}

// traits say how a cause's instances leave once they are marked.
type traits struct {
	cause Cause
	// replacedFirst keeps an instance for as long as the pool needs it, and its successor starts
	// beside it. Otherwise it goes at once, and its successor starts when it is gone.
	replacedFirst bool
	// obeysRemoveFirst lets an instance with [Instance.RemoveFirst] go even if the pool needs it.
	obeysRemoveFirst bool
}

// proposal asks the budget for one operation.
type proposal struct {
	operation operation
	// candidates are in the order in which they should go.
	candidates []Member
	// protected would be candidates but for Azure's protection. The wait names them.
	protected []Member
}

// operation names a method of the budget, which decides how many candidates go.
type operation uint8

const (
	// removeNow takes all, whatever the target and even while no Node is Ready.
	removeNow operation = iota
	// shrink takes what the desired scale set has above the target.
	shrink
	// followFall takes one instance for each that the target has fallen by in a roll: see [Pool.Fall].
	followFall
	// replace takes instances as their successors serve, within the surge and max unavailable.
	// The pool keeps its size under every way of scaling.
	replace
	// removeSpare takes instances while enough others serve. Their successors start after them.
	removeSpare
	// freeQuota takes instances that do not serve, except as many as the pool lacks.
	freeQuota
	// deleteEmpty takes the old scale sets that have no instances. It needs no candidates.
	deleteEmpty
)

// IsKnown reports whether this release has the cause.
func (c Cause) IsKnown() bool { return c.policy() != nil }

func (c Cause) policy() policy {
	for _, p := range policies {
		if p.traits().cause == c {
			return p
		}
	}
	return nil
}

// ReplacedFirst reports whether an instance that leaves for this cause stays until its successor serves.
func (c Cause) ReplacedFirst() bool { return c != "" && c.policy().traits().replacedFirst }

// Reason says why a removal takes what, such as "2 instances".
func (d Decision) Reason(r Removal, what string) string { return r.Cause.policy().reason(what, r, d) }
