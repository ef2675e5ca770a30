package azuresim

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// ScaleSet is a scale set as it really is.
type ScaleSet struct {
	Name string
	// Serial tells it from an earlier scale set of the same name.
	Serial  int
	Created time.Time
	// Model has neither the capacity nor the custom data. It is only to be read:
	// [Cloud.Edit] changes it.
	Model Object
	// Build is what a new instance gets, and ModelNumber counts the models from 1.
	Build       Build
	ModelNumber int
	// ProfileCreated is virtualMachineProfile.timeCreated. It moves with each new model,
	// unless only the identities differ.
	ProfileCreated time.Time
	Capacity       int
	// CustomData, in base64, is what a new instance gets.
	CustomData string
	// Instances are in the order of their creation.
	Instances []*Instance
	Deleting  bool
	Failed    bool
	// FailureCode is why it is Failed, which its instance view shows and no list. Empty stands for [CodeInternal].
	FailureCode string
	// StaysFailed, while it is set, ends every operation with the scale set
	// Failed. The operations still have their effect.
	StaysFailed bool

	model *model
	// etag moves when a write that changes something is accepted, and with the capacity.
	etag       int
	nextID     int
	created    bool
	operations []*operation
	// growth is of the latest write that raised the capacity.
	growth *outcome
}

func (s *ScaleSet) key() string { return s.Name }

// Busy reports whether an operation is in flight.
func (s *ScaleSet) Busy() bool { return len(s.operations) > 0 }

// Tags returns the scale set's tags.
func (s *ScaleSet) Tags() Object { return At[Object](s.Model, "tags") }

// Spot reports whether the instances can be evicted.
func (s *ScaleSet) Spot() bool { return s.model.spot }

// UniqueID returns the ID that no other scale set has, whatever its name.
func (s *ScaleSet) UniqueID() string {
	return fmt.Sprintf("%08x-0000-4000-8000-5ca1e5e70000", s.Serial)
}

// Instance returns the instance with an ID, or nil.
func (s *ScaleSet) Instance(id int) *Instance {
	if n := slices.IndexFunc(s.Instances, func(i *Instance) bool { return i.ID == id }); n >= 0 {
		return s.Instances[n]
	}
	return nil
}

// ModelsInUse returns how many different models the instances have.
func (s *ScaleSet) ModelsInUse() int {
	used := map[int]bool{}
	for _, i := range s.Instances {
		used[i.ModelNumber] = true
	}
	return len(used)
}

// AcceptedCustomData returns the custom data of the latest accepted write,
// whether or not that has finished.
func (s *ScaleSet) AcceptedCustomData() string {
	for _, op := range slices.Backward(s.operations) {
		if op.customData != "" {
			return op.customData
		}
	}
	return s.CustomData
}

// ProvisioningState returns the state that a list shows, such as "Updating".
func (s *ScaleSet) ProvisioningState() string {
	switch {
	case s.Deleting:
		return "Deleting"
	case !s.created:
		return "Creating"
	case s.Busy():
		return "Updating"
	case s.Failed:
		return "Failed"
	}
	return "Succeeded"
}

// Etag returns the etag that a read shows, with its quotes.
func (s *ScaleSet) Etag() string { return `"` + strconv.Itoa(s.etag) + `"` }

// staying counts the instances that are not on their way out.
func (s *ScaleSet) staying() (n int) {
	for _, i := range s.Instances {
		if !i.Deleting() {
			n++
		}
	}
	return n
}

func (s *ScaleSet) resize(capacity int) {
	if capacity != s.Capacity {
		s.Capacity = capacity
		s.etag++
	}
}

// isNewModel reports whether a write, with its custom data if it has any, makes
// a model that counts toward the limit.
func (c *Cloud) isNewModel(have, next *model, haveData, data string) bool {
	return !have.sameInstances(next) || (!c.CustomDataIsNoModel && replaces(data, haveData))
}

// replaces reports whether a write's custom data is new. Empty custom data keeps what there is.
func replaces(data, have string) bool { return data != "" && data != have }

// setModel makes a model the latest, and moves the etag if it or the custom data is new.
func (c *Cloud) setModel(s *ScaleSet, next *model, customData string) {
	newData := replaces(customData, s.CustomData)
	if next == s.model && !newData {
		return
	}
	newProfile := s.model == nil || !s.model.sameProfile(next) || (newData && !c.CustomDataIsNoModel)
	if newProfile {
		s.ProfileCreated = c.Now()
	}
	if newProfile || !s.model.sameAt(next, "identity") {
		s.ModelNumber++
		for _, i := range s.Instances {
			i.LatestModel = false
		}
	}
	if newData {
		s.CustomData = customData
	}
	s.model, s.Model, s.Build = next, next.doc, next.build
	s.etag++
}
