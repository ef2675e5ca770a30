package fleet

// Scaling is who sets the desired scale set's capacity.
type Scaling uint8

// The ways of scaling.
const (
	// BySetting is the pool's own autoscale setting, pinned or with CPU rules. Azure picks the instances of its scale-ins.
	BySetting Scaling = iota
	// ByOutsideScaler is cluster-autoscaler, or someone else's setting.
	ByOutsideScaler
	// Directly is direct_scaling.
	Directly
	// BySettingWithDrains is BySetting, except that the plan drains and deletes the instances above the maximum.
	BySettingWithDrains
)

// answers is all that the budget and the planner ask of a way of scaling.
var answers = [...]struct {
	// usesSetting: the bounds go into the pool's own setting, and no update sets the capacity.
	usesSetting bool
	// keepsBounds: the pool brings the capacity within its bounds at all times, and not only to replace instances.
	keepsBounds bool
	// planScalesIn: the plan picks the instances of a scale-in, and drains them.
	planScalesIn bool
	// noSettingReason is why the pool's own setting must go.
	noSettingReason string
}{
	BySetting:           {usesSetting: true, keepsBounds: true},
	BySettingWithDrains: {usesSetting: true, keepsBounds: true, planScalesIn: true},
	ByOutsideScaler:     {noSettingReason: "an outside scaler owns the capacity, and would fight it"},
	Directly:            {keepsBounds: true, planScalesIn: true, noSettingReason: "with direct_scaling the plan holds the capacity itself"},
}

// UsesSetting reports whether the pool's own autoscale setting sets the capacity.
func (s Scaling) UsesSetting() bool { return answers[s].usesSetting }

// NoSettingReason says why the pool has no autoscale setting.
func (s Scaling) NoSettingReason() string { return answers[s].noSettingReason }

// KeepsBounds reports whether the pool itself keeps the capacity within its bounds.
func (s Scaling) KeepsBounds() bool { return answers[s].keepsBounds }

// isDirect reports whether a scale-in that the inputs cause is made by the plan.
func (s Scaling) isDirect() bool { return answers[s].planScalesIn }

// planScalesIn also holds in a batch, so that a surge that is no longer needed goes with a drain.
func (p *Pool) planScalesIn() bool { return p.Scaling.isDirect() || p.InBatch }
