package pool_test

import (
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestARequestAloneSaysNothingOfReadiness(t *testing.T) {
	in := inputs(t, `{}`)
	g := running(t, in)
	first := refresh(t, in, g.seen(), g.state).Instances[0]
	ready, request := pool.Node{ID: first.ProviderID, Ready: true}, pool.Node{ID: first.ProviderID, RemoveFirst: true}
	for why, c := range map[string]struct {
		nodes  []pool.Node
		serves bool
	}{
		"a request after the Node":  {[]pool.Node{ready, request}, true},
		"a request before the Node": {[]pool.Node{request, ready}, true},
		"the Node by its name":      {[]pool.Node{request, {ID: first.NodeName, Ready: true}}, true},
		"a request with no Node":    {[]pool.Node{request}, false},
		"a request with a time":     {[]pool.Node{ready, {ID: first.ProviderID, RemoveFirst: true, Since: time.Unix(1e9, 0)}}, false},
		"two that disagree":         {[]pool.Node{ready, request, {ID: first.ProviderID}}, false},
	} {
		seen := g.seen()
		fixture.Check(t, seen.SetNodes(c.nodes))
		if got := refresh(t, in, seen, g.state).Instances[0].Serving; got != c.serves {
			t.Errorf("%s: serving is %v", why, got)
		}
	}
}
