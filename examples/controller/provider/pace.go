package provider

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// minInterval is the least time between two looks at one pool in Azure, however
// many events arrive. Azure allows a scale set 4 updates a minute. The library
// also believes an absence once two lists in a row show it, which is worth
// little if they are a millisecond apart.
const minInterval = 15 * time.Second

// pace remembers when each pool last looked at Azure.
type pace struct {
	now  func() time.Time
	last sync.Map // from client.ObjectKey to time.Time
}

// wait returns how long the pool must still wait. It may go on if that is not above 0.
func (p *pace) wait(key client.ObjectKey) time.Duration {
	last, ok := p.last.Load(key)
	if !ok {
		return 0
	}
	return minInterval - p.now().Sub(last.(time.Time))
}

func (p *pace) looked(key client.ObjectKey) { p.last.Store(key, p.now()) }

func (p *pace) forget(key client.ObjectKey) { p.last.Delete(key) }
