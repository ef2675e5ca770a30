package state

// Payload is what the state has seen of the bootstrap data.
type Payload struct {
	// Digest is that of the latest, and Changed is the Unix time at which it replaced another, or 0.
	Digest  string `json:"digest"`
	Changed int64  `json:"changed,omitempty"`
	// Expires is set once it has changed twice within 30 minutes, as a kubeadm token does, and is never cleared.
	Expires bool `json:"expires,omitempty"`
}

// Observe notes the inputs' payload.
func (p *Payload) Observe(digest string, now int64) {
	switch {
	case p.Expires || digest == p.Digest:
	case p.Digest == "":
		p.Digest = digest
	case !(30*Minute + Second).HasPassed(p.Changed, now):
		*p = Payload{Expires: true}
	default:
		p.Digest, p.Changed = digest, now
	}
}

// Canary is the first serving instance of a scale set that is upgraded to the latest
// model. Others follow only if it keeps serving. The zero value is none yet.
type Canary struct {
	ID  string `json:"id"`
	UID string `json:"uid,omitempty"`
	// Since is the Unix time at which it entered its stage.
	Since int64       `json:"since"`
	Stage CanaryStage `json:"stage"`
	// Upgraded is set once a list has shown it with the latest model.
	Upgraded bool `json:"upgraded,omitempty"`
}

// CanaryStage is how far a [Canary] has come.
type CanaryStage string

// The stages. A canary that is deleted before it has passed is forgotten.
const (
	// CanarySent may have had its upgrade.
	CanarySent CanaryStage = "sent"
	// CanaryWatched had its upgrade accepted.
	CanaryWatched CanaryStage = "watched"
	// CanaryPassed kept serving.
	CanaryPassed CanaryStage = "passed"
	// CanaryFailed stopped serving.
	CanaryFailed CanaryStage = "failed"
)
