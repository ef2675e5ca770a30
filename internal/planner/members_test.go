package planner

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
	"github.com/azuremachinepool/azure-machinepool/internal/observe"
)

func TestCondition(t *testing.T) {
	ready, notReady := &observe.Node{Ready: true}, &observe.Node{NotReady: true}
	for _, c := range []struct {
		power, provisioning string
		// node is nil if the caller gives no Nodes.
		node *observe.Node
		want fleet.Condition
	}{
		{"running", "succeeded", nil, fleet.Up},
		{"running", "creating", nil, fleet.Unproven},
		{"running", "failed", nil, fleet.Unproven},
		{"running", "failed", ready, fleet.Up},
		{"running", "succeeded", notReady, fleet.Unproven},
		{"running", "succeeded", &observe.Node{Ready: true, NotReady: true}, fleet.Likely},
		{"", "succeeded", nil, fleet.Likely},
		{"", "succeeded", ready, fleet.Likely},
		{"", "succeeded", notReady, fleet.Unproven},
		{"running", "succeeded", &observe.Node{Ready: true, Unschedulable: true}, fleet.Unproven},
		{"stopped", "succeeded", ready, fleet.Disputed},
		{"stopped", "succeeded", notReady, fleet.Off},
		{"stopped", "failed", notReady, fleet.Dead},
	} {
		var i observe.Instance
		i.Status.Power, i.Status.Provisioning = c.power, c.provisioning
		node := observe.Node{}
		if c.node != nil {
			node = *c.node
		}
		if got := conditionOf(&i, node, c.node != nil, false); got != c.want {
			t.Errorf("power %q, provisioning %q, Node %+v: got %d, want %d", c.power, c.provisioning, c.node, got, c.want)
		}
	}
}
