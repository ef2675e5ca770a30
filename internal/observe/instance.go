package observe

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/health"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// Instance is all that is kept of a listed instance.
type Instance struct {
	health.Instance
	// Zone is empty in a region without zones.
	Zone string
	// Machine is what it was built from. It is never nil, and many instances share one.
	Machine *model.Machine
	// Created is a Unix time, or 0 if Azure gave none.
	Created int64
	// FailureCode is Azure's word for why provisioning failed, if it gave one.
	FailureCode string
	// BehindModel is set if Azure says that it lacks the scale set's latest model.
	BehindModel bool
	// Protected is Azure's protection from scale-in.
	Protected bool
	// IsProtectedFromActions also shields it from upgrades.
	IsProtectedFromActions bool

	vmID string
	// isReadByName is set if it replaces any listed copy.
	isReadByName bool
}

// UID distinguishes an instance from a later one with the same ID. It comes from the
// VM's unique ID or its creation time, and is empty if Azure gave neither.
func (i *Instance) UID() string {
	if i.vmID == "" && i.Created != 0 {
		return "@" + strconv.FormatInt(i.Created, 36)
	}
	return strings.ToLower(i.vmID[:min(len(i.vmID), 8)])
}

// HasUID reports whether the instance may be the one that had this UID. A UID
// from a unique ID cannot be compared with one from a time, so those count as a match.
func (i *Instance) HasUID(uid string) bool {
	own := i.UID()
	return own == uid || own == "" || uid == "" || (own[0] == '@') != (uid[0] == '@')
}

// Provisioning reports whether its provisioning state is this one, in any letter case.
func (i *Instance) Provisioning(state string) bool {
	return len(i.Status.Provisioning) == len(state) && strings.EqualFold(i.Status.Provisioning, state)
}

// noteFailure keeps the end of a code such as "ProvisioningState/failed/AllocationFailed".
func (i *Instance) noteFailure(code string) {
	const prefix = "ProvisioningState/failed/"
	if len(code) > len(prefix) && strings.EqualFold(code[:len(prefix)], prefix) {
		i.FailureCode = code[len(prefix):]
	}
}

// machines lets neighbours in a list share one value, as most are built alike.
type machines struct{ latest *model.Machine }

func (m *machines) share(machine model.Machine) *model.Machine {
	if m.latest == nil || *m.latest != machine {
		m.latest = new(machine)
	}
	return m.latest
}

type instancePage struct {
	// scaleSet is in lower case.
	scaleSet  string
	instances []Instance
}

// AddInstances adds a page of a scale set's instances.
func (l *Lists) AddInstances(scaleSet string, page []*armcompute.VirtualMachineScaleSetVM, nextLink string) {
	instances := make([]Instance, 0, len(page))
	var shared machines
	for _, vm := range page {
		if vm == nil {
			continue
		}
		i := Instance{Instance: health.FromVM(vm)}
		if i.ID == "" {
			i.ID = instanceIDFrom(ptr.Value(vm.ID), ptr.Value(vm.Name))
		}
		if len(vm.Zones) > 0 {
			i.Zone = ptr.Value(vm.Zones[0])
		}
		machine := model.Machine{Size: ptr.Value(ptr.Value(vm.SKU).Name)}
		if vm.Properties != nil {
			i.takeProperties(vm.Properties, &machine)
		}
		machine.Extensions = extensionsKey(vm.Resources)
		i.Machine = shared.share(machine)
		instances = append(instances, i)
	}
	l.addInstances(scaleSet, instances, nextLink)
}

func (i *Instance) takeProperties(p *armcompute.VirtualMachineScaleSetVMProperties, machine *model.Machine) {
	i.vmID, i.BehindModel = ptr.Value(p.VMID), !ptr.Or(p.LatestModelApplied, true)
	if p.TimeCreated != nil {
		i.Created = max(0, p.TimeCreated.Unix())
	}
	if policy := p.ProtectionPolicy; policy != nil {
		i.Protected = ptr.Value(policy.ProtectFromScaleIn) || ptr.Value(policy.ProtectFromScaleSetActions)
		i.IsProtectedFromActions = ptr.Value(policy.ProtectFromScaleSetActions)
	}
	if p.InstanceView != nil {
		for _, status := range p.InstanceView.Statuses {
			if status != nil {
				i.noteFailure(ptr.Value(status.Code))
			}
		}
	}
	if storage := p.StorageProfile; storage != nil {
		machine.SetImage(storage.ImageReference)
		if storage.OSDisk != nil {
			machine.OSDiskGiB = ptr.Value(storage.OSDisk.DiskSizeGB)
		}
	}
	if p.OSProfile != nil {
		machine.SSHKey = model.SSHKeyOf(p.OSProfile.LinuxConfiguration)
	}
	machine.SetNetwork(ptr.Value(p.NetworkProfileConfiguration).NetworkInterfaceConfigurations)
	machine.Security = model.SecurityOf(p.SecurityProfile)
}

func (l *Lists) addInstances(scaleSet string, instances []Instance, nextLink string) {
	l.instances = l.instances.with(instancePage{strings.ToLower(scaleSet), instances})
	l.setPage(Resource{Kind: InstanceList, Name: scaleSet}, nextLink)
}

// instanceIDFrom stands in for a missing instanceId. An instance's resource ID
// ends in it, and so does its name, after a "_".
func instanceIDFrom(resourceID, name string) string {
	last := cmp.Or(lastSegment(resourceID), name)
	return last[strings.LastIndexByte(last, '_')+1:]
}

// compareInstances orders by ID as text. Pages can overlap and list an instance
// twice. A copy that was read by name then comes first, and next one that cannot serve,
// whatever the order of the pages.
func compareInstances(a, b *Instance) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	fields := func(i *Instance) []string {
		if i.isReadByName {
			return nil
		}
		fit := "no"
		if i.Status.Reason() == "" && !i.Status.Deleting() && !i.Provisioning("creating") && !i.Provisioning("failed") {
			fit = "yes"
		}
		return []string{fit, i.Status.Power, i.Status.Provisioning, i.Hostname, i.Zone, i.vmID}
	}
	return slices.Compare(fields(a), fields(b))
}
