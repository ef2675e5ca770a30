package state

// MaxWrites is how often Azure gets the same write that it accepts to no effect.
const MaxWrites = 3

// CustomData is what is known of a scale set's custom data, which Azure never returns.
type CustomData struct {
	// Digest is that of the data that Azure has accepted. It is empty whenever that is in
	// doubt: the state was lost, a write was interrupted, or an operation failed.
	Digest string `json:"digest,omitempty"`
	// ConfigDigest is a digest of all that the data is made from but the payload. It is empty if that is unknown.
	ConfigDigest string `json:"config_digest,omitempty"`
	// MaskedDigest is a digest of the data with its kubeadm tokens masked. It is empty if that is unknown.
	MaskedDigest string `json:"masked_digest,omitempty"`
	// ProfileCreated is the Unix time of the scale set's virtualMachineProfile.timeCreated once it had this data.
	// It is 0 from a write until the scale set is idle.
	ProfileCreated int64 `json:"profile_created,omitempty"`
	// Rewrites is set from when the scale set is listed as Failed until it recovers or gets other data.
	Rewrites Rewrites `json:"rewrites,omitzero"`
}

// Rewrites counts the writes of one custom data to a scale set that is Failed.
type Rewrites struct {
	Digest string `json:"digest"`
	// Count includes the write from before the failure, and is at least 1.
	Count int `json:"count"`
}

// Is reports whether Azure is known to have the data with this digest.
func (d CustomData) Is(digest string) bool { return d.Digest != "" && d.Digest == digest }

// StaysFailed reports whether the data was written [MaxWrites] times and the scale set did not recover.
func (d CustomData) StaysFailed() bool {
	return d.Rewrites.Count >= MaxWrites && d.Rewrites.Digest == d.Digest
}

// OperationFailed notes that the scale set is listed as Failed. The operation may
// have been our write, so the data is unknown again. Some scale sets stay
// Failed while they work, so after [MaxWrites] the data is taken to have arrived.
func (d *CustomData) OperationFailed() {
	if d.Digest == "" || d.StaysFailed() {
		return
	}
	if d.Rewrites.Digest != d.Digest {
		d.Rewrites = Rewrites{Digest: d.Digest, Count: 1}
	}
	d.Doubt()
}

// OperationSucceeded notes that the scale set is listed as idle. Data that was
// only taken to have arrived is written once more, now that a write can succeed.
func (d *CustomData) OperationSucceeded() {
	if d.StaysFailed() {
		d.Doubt()
	}
	d.Rewrites = Rewrites{}
}

// ProfileObserved records when the idle scale set's profile was created. A later profile that no write of this state
// explains may have other custom data, as after a restore of the state, so the data is then unknown.
func (d *CustomData) ProfileObserved(created int64) {
	if d.ProfileCreated != 0 && created > d.ProfileCreated {
		d.Doubt()
	}
	d.ProfileCreated = max(d.ProfileCreated, created)
}

// Doubt makes the data unknown. It comes before each write of new
// data, or a crash followed by a revert of the inputs would go unnoticed.
func (d *CustomData) Doubt() { d.Digest = "" }

// ambiguousDigest equals no digest. It stands for either of two, whereas "" means that nothing is known.
const ambiguousDigest = "ambiguous"

// Sending records a write of new data. What the old and the new data have in common stays known.
func (d *CustomData) Sending(next CustomData) {
	if d.Doubt(); d.ConfigDigest != "" && d.ConfigDigest != next.ConfigDigest {
		d.ConfigDigest = ambiguousDigest
	}
	if d.MaskedDigest != next.MaskedDigest {
		d.MaskedDigest = ""
	}
}

// Accepted records that Azure accepted the data with the digests of next.
func (d *CustomData) Accepted(next CustomData) {
	if d.Rewrites.Digest == next.Digest {
		next.Rewrites = Rewrites{Digest: next.Digest, Count: d.Rewrites.Count + 1}
	}
	*d = next
}

// FieldUpdate is the latest update of the model's fields. It moves through these stages:
//
//	NotSent → SendingFields → Unanswered → FieldsAccepted → Accepted or Ineffective → FieldsMatch → NotSent
type FieldUpdate struct {
	// Spec is the digest of the desired model, and is empty once a later list has shown that model.
	Spec string `json:"spec,omitempty"`
	// Accepted is set only with Spec, once Azure has taken the latest such update.
	Accepted bool `json:"accepted,omitempty"`
	// Repeats counts the accepted updates of all fields for that Spec since the custom data was last written.
	Repeats int `json:"repeats,omitempty"`
	// Etag is what the list showed when fields were last sent.
	Etag string `json:"etag,omitempty"`
}

// UpdateStage is how far a [FieldUpdate] has come.
type UpdateStage int

// The stages.
const (
	// NotSent has not been tried.
	NotSent UpdateStage = iota
	// Unanswered was about to be sent, and Azure is not known to have accepted it.
	Unanswered
	// Accepted may still be in flight, or have failed.
	Accepted
	// Ineffective was accepted [MaxWrites] times, and no list has shown its result.
	Ineffective
)

// StageOf returns the stage of the update for the model with this digest.
func (u FieldUpdate) StageOf(spec string) UpdateStage {
	switch {
	case u.Spec != spec:
		return NotSent
	case u.Repeats >= MaxWrites:
		return Ineffective
	case u.Accepted:
		return Accepted
	}
	return Unanswered
}

// IsUnanswered reports whether the latest update is [Unanswered], whichever model it was for.
func (u FieldUpdate) IsUnanswered() bool { return u.StageOf(u.Spec) == Unanswered && u.Spec != "" }

// SendingFields notes an update of fields that is about to be sent.
func (s *ScaleSet) SendingFields(spec, etag string, mixesImages bool) {
	if s.Update.Spec != spec {
		s.Update = FieldUpdate{Spec: spec}
	}
	s.Update.Accepted, s.Update.Etag, s.MixedImages = false, etag, s.MixedImages || mixesImages
}

// FieldsAccepted notes that Azure took the update, of all changed fields or of one.
func (s *ScaleSet) FieldsAccepted(all bool) {
	s.Update.Accepted, s.Data.ProfileCreated = true, 0
	if all {
		s.Update.Repeats++
	}
}

// FieldsMatch records that the scale set has the desired fields.
func (s *ScaleSet) FieldsMatch() { s.Update = FieldUpdate{Etag: s.Update.Etag} }
