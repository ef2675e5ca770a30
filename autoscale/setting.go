package autoscale

import (
	"errors"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	profileName     = "default"
	metricNamespace = "microsoft.compute/virtualmachinescalesets"
)

// Setting is the desired autoscale setting of one scale set.
type Setting struct {
	Name string
	// Location is the scale set's region.
	Location string
	// TargetID is the scale set's ARM resource ID. Azure cannot change it, and
	// allows one setting for each target.
	TargetID string
	Tags     map[string]string
	Profile  Profile
}

// Resource returns the body for AutoscaleSettingsClient.CreateOrUpdate: an
// enabled setting with one profile, "default".
//
// A CPU profile has two rules on the ten-minute average of "Percentage CPU".
// One adds an instance and rests five minutes. The other removes one and rests ten.
func (s Setting) Resource() (armmonitor.AutoscaleSettingResource, error) {
	err := s.Profile.Validate()
	if s.Name == "" || s.Location == "" || s.TargetID == "" {
		err = errors.Join(err, errors.New("a setting needs a Name, a Location and a TargetID"))
	}
	if err != nil {
		return armmonitor.AutoscaleSettingResource{}, err
	}
	return armmonitor.AutoscaleSettingResource{
		Location: new(s.Location),
		Tags:     ptr.Map(s.Tags),
		Properties: &armmonitor.AutoscaleSetting{
			Name:              new(s.Name),
			Enabled:           new(true),
			TargetResourceURI: new(s.TargetID),
			Profiles: []*armmonitor.AutoscaleProfile{{
				Name: new(profileName),
				Capacity: &armmonitor.ScaleCapacity{
					Minimum: new(strconv.Itoa(s.Profile.Bounds.Min)),
					Maximum: new(strconv.Itoa(s.Profile.Bounds.Max)),
					Default: new(strconv.Itoa(s.Profile.Bounds.Min)),
				},
				Rules: s.rules(),
			}},
		},
	}, nil
}

func (s Setting) rules() []*armmonitor.ScaleRule {
	if !s.Profile.hasRules() {
		return []*armmonitor.ScaleRule{} // Azure requires the key, and the SDK leaves nil out
	}
	t := s.Profile.Thresholds
	return []*armmonitor.ScaleRule{
		s.rule(armmonitor.ComparisonOperationTypeGreaterThan, t.ScaleOut, armmonitor.ScaleDirectionIncrease, "PT5M"),
		s.rule(armmonitor.ComparisonOperationTypeLessThan, t.ScaleIn, armmonitor.ScaleDirectionDecrease, "PT10M"),
	}
}

func (s Setting) rule(op armmonitor.ComparisonOperationType, percent int, direction armmonitor.ScaleDirection, cooldown string) *armmonitor.ScaleRule {
	return &armmonitor.ScaleRule{
		MetricTrigger: &armmonitor.MetricTrigger{
			MetricName:        new("Percentage CPU"),
			MetricNamespace:   new(metricNamespace),
			MetricResourceURI: new(s.TargetID),
			TimeGrain:         new("PT1M"),
			Statistic:         new(armmonitor.MetricStatisticTypeAverage),
			TimeWindow:        new("PT10M"),
			TimeAggregation:   new(armmonitor.TimeAggregationTypeAverage),
			Operator:          &op,
			Threshold:         new(float64(percent)),
		},
		ScaleAction: &armmonitor.ScaleAction{
			Direction: &direction,
			Type:      new(armmonitor.ScaleTypeChangeCount),
			Value:     new("1"),
			Cooldown:  &cooldown,
		},
	}
}
