package azuresim

import (
	"strconv"
	"strings"
	"time"
)

// Instance is an instance as it really is. A test may set its Zone, FaultDomain, Power,
// Provisioning, FailureCode, Booted, BootOutcome, Protected and Hidden, and the lists follow.
type Instance struct {
	ID     int
	Serial int
	Zone   string
	// FaultDomain decides only the order of a scale-in.
	FaultDomain int
	Created     time.Time
	// Power is empty until there is a power state.
	Power string
	// Provisioning is a state in lower case, such as "creating".
	Provisioning string
	// FailureCode follows the state in a list while Provisioning is "failed".
	FailureCode string
	// Booted is whether its latest boot really finished, which no list shows.
	Booted bool
	// BootOutcome is how its latest boot ends.
	BootOutcome BootOutcome
	// CustomData is what it booted with, and CustomDataAt when it got that: at its
	// creation or its latest reimage.
	CustomData   string
	CustomDataAt time.Time
	// BootedAt is when a boot last ended well by itself, or zero. [Instance.Recover] does not set it.
	BootedAt time.Time

	// Build and ModelNumber are its scale set's, as of its creation or its latest
	// upgrade. LatestModel is whether the scale set has had no new model since.
	Build
	ModelNumber int
	LatestModel bool
	// Upgrades counts its upgrades. Restarts and Reimages count those that took it down, and
	// Reconfigurations those that changed its security profile, or its network other than
	// in load balancer pools.
	Upgrades, Restarts, Reimages, Reconfigurations int

	// Protected keeps a scale-in from taking it, and no delete by ID.
	Protected bool
	// Hidden is what the lists leave out, whatever the truth.
	Hidden Hidden

	model *model
	// booting is set while a boot has yet to end, and age counts its ticks.
	booting bool
	age     int
	goneIn  int // ticks until a scale-in has removed it
	// unallocated is set if its zone had no hardware for it.
	unallocated bool
	// text is shared with the instance's copies.
	text *instanceText
}

// BootOutcome is how a boot ends.
type BootOutcome int

// The boot outcomes.
const (
	// Boots ends with an instance that works.
	Boots BootOutcome = iota
	// FailsOff ends as "failed/AllocationFailed", with no power state.
	FailsOff
	// Hangs powers on, and stays "creating" for ever.
	Hangs
	// TimesOut powers on, and ends as "failed/OSProvisioningTimedOut".
	TimesOut
)

// Hidden is a part of an instance that lists leave out.
type Hidden int

// The parts that can be hidden.
const (
	HideNothing Hidden = iota
	HidePower
	// HideView hides the instance view, and so the power state and the failure code.
	HideView
)

func (i *Instance) key() string { return strconv.Itoa(i.ID) }

// Deleting reports whether the instance is on its way out.
func (i *Instance) Deleting() bool { return i.Provisioning == "deleting" }

func (i *Instance) lacksHardware() bool { return i.unallocated && i.Provisioning == "failed" }

// Works reports whether the instance has booted, is on and is not on its way out.
func (i *Instance) Works() bool { return i.Booted && i.Power == "running" && !i.Deleting() }

// ShownPower returns the power state that a list shows, or "".
func (i *Instance) ShownPower() string {
	if i.Hidden != HideNothing {
		return ""
	}
	return i.Power
}

// Recover makes the instance work at once, unless it is on its way out.
func (i *Instance) Recover() {
	if !i.Deleting() {
		i.Power, i.Provisioning, i.FailureCode = "running", "succeeded", ""
		i.BootOutcome, i.Booted, i.booting, i.unallocated = Boots, true, false, false
	}
}

// Fail leaves the instance failed and with no power state, unless it is on its
// way out. The code may be empty.
func (i *Instance) Fail(code string) {
	if !i.Deleting() {
		i.Power, i.Provisioning, i.FailureCode = "", "failed", code
		i.Booted, i.booting = false, false
	}
}

// Hostname returns the name that Azure gives the instance.
func (i Instance) Hostname(scaleSet string) string {
	digits := strings.ToUpper(strconv.FormatInt(int64(i.ID), 36))
	return scaleSet + "000000"[min(6, len(digits)):] + digits
}

// Address returns the instance's private IPv4 address.
func (i Instance) Address() string {
	return "10." + strconv.Itoa(20+i.Serial>>16) + "." + strconv.Itoa(i.Serial>>8&255) + "." + strconv.Itoa(i.Serial&255)
}

// IPv6Address returns the instance's second address, or "" if its model has none.
func (i Instance) IPv6Address() string {
	if i.model == nil || !i.model.ipv6 {
		return ""
	}
	return "fd00::" + strconv.FormatInt(int64(1+i.Serial>>16), 16) + ":" + strconv.FormatInt(int64(i.Serial&0xffff), 16)
}

func (i *Instance) takeModel(s *ScaleSet) {
	i.model, i.Build, i.ModelNumber, i.LatestModel = s.model, s.Build, s.ModelNumber, true
}

func (c *Cloud) startBoot(s *ScaleSet, i *Instance) {
	i.Power, i.FailureCode, i.BootOutcome = "", "", Boots
	i.Booted, i.booting, i.age = false, true, 0
	if c.BootOutcome != nil {
		i.BootOutcome = c.BootOutcome(s, i)
	}
	if c.EarlyPower && !c.StartsFail && i.BootOutcome != FailsOff {
		i.Power = "running"
	}
}

func (c *Cloud) advanceBoot(s *ScaleSet, i *Instance) {
	if !i.booting || (i.Provisioning != "creating" && i.Provisioning != "updating") {
		return
	}
	length := c.BootTicks
	if length == 0 {
		length = 1 + min(c.Delay, 1)
	}
	switch i.age++; {
	case c.StartsFail:
		i.Fail("")
	case i.age < length:
		if i.Power == "" && i.BootOutcome != FailsOff {
			i.Power = "starting"
		}
	case i.BootOutcome == Boots:
		i.Recover()
		if i.BootedAt = c.Now(); c.OnBoot != nil {
			c.OnBoot(s, i)
		}
	case i.BootOutcome == FailsOff:
		i.Fail(CodeRegionFull)
	case i.BootOutcome == TimesOut && i.age >= length+c.TimeoutTicks:
		i.Fail("OSProvisioningTimedOut")
		i.Power = "running"
	case i.Power == "" || i.Power == "starting":
		i.Power = "running"
	}
}
