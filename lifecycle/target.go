package lifecycle

// Sizing holds what decides the size that a roll aims for.
type Sizing struct {
	// Replicas is the pool's input of that name.
	Replicas int
	// Autoscaling is whether an autoscaler sets the capacity, between Min and Max.
	Autoscaling bool
	Min, Max    int
	// Capacities has one entry for each listed scale set, old or desired.
	Capacities []int
	// Stored is this roll's previous target, or nil if that is not known.
	Stored *int
	// Overlapped is whether two scale sets were ever listed together in this
	// roll. If so, the one that remains may hold only a part of the pool.
	Overlapped bool
}

// Target returns the roll's size. Store it before the new scale set is created.
//
// Without autoscaling it is Replicas. With it, it is the first of these that
// applies, clamped between Min and Max:
//
//  1. One scale set is listed: its capacity, or Stored if Overlapped and larger.
//  2. Stored.
//  3. The largest of Replicas and the capacities.
func (s Sizing) Target() int {
	if !s.Autoscaling {
		return s.Replicas
	}
	target := s.Replicas
	switch {
	case len(s.Capacities) == 1:
		target = s.Capacities[0]
		if s.Overlapped && s.Stored != nil {
			target = max(target, *s.Stored)
		}
	case s.Stored != nil:
		target = *s.Stored
	default:
		for _, capacity := range s.Capacities {
			target = max(target, capacity)
		}
	}
	return min(max(target, s.Min), s.Max)
}
