package azuretest

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// fault is one lasting fault. Exactly one field is set, except that throttledCalls narrows throttledUntil.
type fault struct {
	limit          *int
	refusal        *azuresim.Refusal
	brokenImage    *string
	throttledUntil time.Time
	throttledCalls func(azuresim.Call) bool
	indexLag       time.Duration
	fullZone       *string
	bootTime       time.Duration
	lags           map[azuresim.List]time.Duration
}

// LimitInstances is a quota that lets the group have n instances. Writes are still
// accepted, but instances beyond the limit do not appear. None is removed. The usage
// list shows the limit in vCPUs, as if all that still fit had the newest scale set's size.
func (c *Cloud) LimitInstances(n int) (lift func()) {
	n = max(n, 0)
	return c.impose(func() fault { return fault{limit: &n} })
}

// RefuseSize answers every write that names a VM size with 409 SkuNotAvailable.
// The empty size stands for every size.
func (c *Cloud) RefuseSize(size string) (lift func()) {
	return c.refuse(azuresim.Refusal{Size: size, Status: http.StatusConflict, Code: azuresim.CodeSizeRefused}, "sku.name")
}

// RefuseImage answers every write that names an image with 403
// LinkedAuthorizationFailed. The image is an [Instance.Image] or its end, such as
// "1.32.0", in any letter case. So the empty one stands for every image.
func (c *Cloud) RefuseImage(image string) (lift func()) {
	return c.refuse(azuresim.Refusal{Image: image, Code: azuresim.CodeImageRefused}, azuresim.Profile+"storageProfile.imageReference")
}

// refuse applies a refusal to the writes that set a field.
func (c *Cloud) refuse(r azuresim.Refusal, field string) (lift func()) {
	r.When = func(call azuresim.Call) bool { return azuresim.At[any](call.Body, field) != nil }
	return c.impose(func() fault { return fault{refusal: &r} })
}

// BreakImage makes every new instance of an image unready, as [Cloud.MakeUnready]
// does. They stay so when it is lifted. The image is as for [Cloud.RefuseImage].
func (c *Cloud) BreakImage(image string) (lift func()) {
	image = strings.ToLower(image)
	return c.impose(func() fault { return fault{brokenImage: &image} })
}

// Throttle answers every request with 429 and a Retry-After, until the first move
// at which d has passed. A driver that has seen a Retry-After waits it out on its
// own clock, even if the throttle is lifted early.
func (c *Cloud) Throttle(d time.Duration) (lift func()) { return c.throttleCalls(d, nil) }

// throttleCalls throttles the calls that matches accepts, or all calls if matches is nil.
func (c *Cloud) throttleCalls(d time.Duration, matches func(azuresim.Call) bool) (lift func()) {
	if d <= 0 {
		return func() {}
	}
	return c.impose(func() fault {
		until := c.sim.Now().Add(d).Add(azuresim.TickLength - 1).Truncate(azuresim.TickLength)
		return fault{throttledUntil: until, throttledCalls: matches}
	})
}

// FailAllocation leaves a zone, such as "2", with no hardware. The empty zone stands for
// the whole region. Writes are still accepted, but each new instance there is failed and
// has no power state. Its scale set turns Failed, and a list gives no reason. The reason
// is in the scale set's instance view and in the operation that asked for the instance:
// ZonalAllocationFailed, or AllocationFailed for an instance with no zone.
//
// The instances stay failed when it is lifted. The scale set stays Failed until an
// operation ends with all of them deleted or recovered.
func (c *Cloud) FailAllocation(zone string) (lift func()) {
	return c.impose(func() fault { return fault{fullZone: &zone} })
}

// SlowBoot makes each boot last until the first move at which d has passed, also one
// that has begun. Until then Azure shows the instance as creating.
func (c *Cloud) SlowBoot(d time.Duration) (lift func()) {
	return c.impose(func() fault { return fault{bootTime: d} })
}

// List is a kind of list call.
type List string

// The lists that can lag.
const (
	ScaleSetList  List = "scaleSets"
	InstanceList  List = "instances"
	InterfaceList List = "interfaces"
	SettingList   List = "settings"
)

// history is how far a list can go back at once.
const history = time.Hour

// LagList makes a list show what was true d ago, as a replica of Azure's can. So the list
// goes back in time when the lag is imposed, by an hour at most, and jumps ahead when it is
// lifted. Of two lags the longer counts. The instances of a scale set that is really gone
// give 404, whatever the lists show.
func (c *Cloud) LagList(list List, d time.Duration) (lift func()) {
	return c.impose(func() fault { return fault{lags: map[azuresim.List]time.Duration{azuresim.List(list): d}} })
}

// impose calls describe under the lock.
func (c *Cloud) impose(describe func() fault) (lift func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := describe()
	c.setFaults(append(c.faults, &f))
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.setFaults(slices.DeleteFunc(c.faults, func(other *fault) bool { return other == &f }))
	}
}

// setFaults sets the simulation's switches anew, so that lifting one fault leaves the others.
func (c *Cloud) setFaults(faults []*fault) {
	c.faults, c.sim.Refusals, c.sim.Quota, c.sim.FullZones, c.sim.BootTicks = faults, nil, 0, nil, 0
	c.sim.NotFoundAfterCreate = 0
	c.sim.Unthrottle()
	c.sim.ClearListLag()
	lags := map[azuresim.List]time.Duration{}
	for _, f := range faults {
		if f.refusal != nil {
			c.sim.Refusals = append(c.sim.Refusals, *f.refusal)
		}
		if f.throttledUntil.After(c.sim.Now()) {
			c.sim.Throttle(f.throttledUntil.Sub(c.sim.Now()), f.throttledCalls)
		}
		c.sim.NotFoundAfterCreate = max(c.sim.NotFoundAfterCreate, f.indexLag)
		if f.fullZone != nil {
			c.sim.FullZones = append(c.sim.FullZones, *f.fullZone)
		}
		if f.bootTime > 0 {
			c.sim.BootTicks = max(c.sim.BootTicks, int((f.bootTime-1)/azuresim.TickLength)+1)
		}
		for list, lag := range f.lags {
			lags[list] = max(lags[list], lag)
			c.sim.Lag(list, lags[list])
		}
	}
	if n, limited := c.limit(); limited {
		c.sim.Quota = n
		if n == 0 {
			c.sim.Quota = azuresim.NoInstances
		}
	}
}

// limit returns the lowest limit on instances, if there is one.
func (c *Cloud) limit() (n int, limited bool) {
	for _, f := range c.faults {
		if f.limit != nil && (!limited || *f.limit < n) {
			n, limited = *f.limit, true
		}
	}
	return n, limited
}

// startBoot is the simulation's hook for each boot, and runs under the lock.
func (c *Cloud) startBoot(_ *azuresim.ScaleSet, i *azuresim.Instance) azuresim.BootOutcome {
	for _, f := range c.faults {
		if f.brokenImage != nil && strings.HasSuffix(strings.ToLower(i.Image), *f.brokenImage) {
			c.unready[i.Serial] = true
		}
	}
	return azuresim.Boots
}
