package fleet_test

import (
	"fmt"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/fleet"
)

func (p pool) inBatch() pool { p.InBatch = true; return p }

func TestABatch(t *testing.T) {
	table{
		{"starts with one successor, and marks nothing", steady(3, "u~ u~ u"), "true 4-4 []"},
		{"also under a scaler, above its maximum", steady(3, "u~ u~ u").scaled(1, 3), "true 4-4 []"},
		{"takes no more surge than it needs", steady(3, "u~ u~ u").surge(3), "true 5-5 []"},
		{"starts only while the target serves", steady(3, "u~ u~ n"), "false 3-3 []"},
		{"and not in a pause", steady(3, "u~ u~ u").paused(), "false 3-3 []"},
		{"or while successors would be outdated too", steady(1, "u~", func(s *fleet.ScaleSet) { s.Outdated = true }), "false 1-1 []"},
		{"or in a roll", steady(1, "u~").from(""), "false 1-1 [roll with a]"},
		{"waits for the successor to serve", steady(3, "u~ u~ u n").inBatch(), "true 4-4 []"},
		{"and then takes one", steady(3, "u~ u~ u u").inBatch(), "true 4-4 [age new0]"},
		{"with zone balance, from the fullest zone", steady(2, "u1~ u2~ u2").inBatch().balanced(), "true 3-3 [age new1]"},
		{"max unavailable needs no successor", steady(3, "u~ u~ u").surge(0).maxUnavailable(1), "true 3-3 [age new0]"},
		{"a surge that is not needed goes with a drain", steady(3, "u u u n").inBatch(), "true 4-4 [scale-in new3]"},
		{"and costs no serving instance, even one with RemoveFirst", steady(3, "u u* u n").inBatch(), "true 4-4 [scale-in new3]"},
		{"which goes before the others that serve", steady(3, "u u* u u").inBatch(), "true 4-4 [scale-in new1]"},
		{"ends at the size that it had", steady(3, "u u u").inBatch().scaled(1, 9), "false 3-9 []"},
		{"even if someone deletes the scale set", steady(3, "u u u u", deleting).inBatch().scaled(1, 9), "true 3-9 []"},
		{"and no earlier", steady(3, "u u").inBatch().scaled(1, 9), "true 3-9 []"},
	}.checkPools(t, func(p fleet.Pool) string {
		// The outdated instances are the aged ones.
		p.MaxAge, p.Now = 100, 1000
		for n, i := range p.Desired.Instances {
			if !i.Outdated {
				p.Desired.Instances[n].Created += 950
			}
		}
		d := p.Decide()

		return fmt.Sprintf("%v %d-%d [%s]", d.InBatch, d.Floor, d.Ceiling, removals(d))
	})
}
