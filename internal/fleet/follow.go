package fleet

// A rollout's target usually only rises, since our own deletes lower the capacities too. It also follows
// a scaler down while the maintenance windows are closed, and in a batch if the scaler is an outside one.

func (p *Pool) followsScaler(s Sizing) bool {
	return s.Autoscaling && (p.isFrozen() || (p.InBatch && !p.Scaling.KeepsBounds()))
}

// followScaler stores each capacity less its leaving instances, and returns the target less what a
// scaler has taken off their sum. A fall first uses up the surge that stands.
func (p *Pool) followScaler(target int, last Rollout, next *Rollout) int {
	next.Staying = map[string]int{}
	fall, sum := 0, 0
	for _, set := range p.sets() {
		before, tracked := last.Staying[set.Name]
		// While a delete of ours is in flight, there is no telling whether the capacity counts it.
		inFlight := set.UnlistedLeaving > 0 || set.count(func(i *Instance) bool { return i.Cause != "" && (i.DeleteTried || i.isDeleting()) }) > 0
		if set.NoCapacity || set.Deleting || inFlight {
			if tracked {
				next.Staying[set.Name] = before
			}
			sum += before
			continue
		}
		leaving := set.count(func(i *Instance) bool { return i.Cause != "" })
		// What the setting is about to put back, as after an eviction, is no fall.
		staying := max(0, set.Capacity-leaving, min(before, set.SettingMin-leaving))
		fall, sum, next.Staying[set.Name] = fall+max(0, before-staying), sum+staying, staying
		// What the scaler adds from here on counts again. Capacity that a failed delete brings back does not.
		if staying < before {
			next.Highest[set.Name] = max(set.Capacity, set.SettingMin)
		} else if set != p.Desired && !tracked {
			next.Highest[set.Name] = max(set.Capacity, set.SettingMin, len(set.Instances))
		}
	}
	return max(target-fall, min(target, sum))
}

// RecordMarked notes that a plan has marked one of a scale set's instances, so that its delete is not read as a scale-in.
func (r *Rollout) RecordMarked(scaleSet string) {
	if r.Staying[scaleSet] > 0 {
		r.Staying[scaleSet]--
	}
}
