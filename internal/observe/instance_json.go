package observe

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// instanceJSON is the part of Azure's JSON that an [Instance] is made from.
type instanceJSON struct {
	InstanceID string         `json:"instanceId"`
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	Zones      [1]string      `json:"zones"`
	SKU        rawText        `json:"sku"`
	Resources  extensionsJSON `json:"resources"`
	Properties struct {
		VMID               string `json:"vmId"`
		ProvisioningState  string `json:"provisioningState"`
		LatestModelApplied *bool  `json:"latestModelApplied"`
		TimeCreated        string `json:"timeCreated"`
		ProtectionPolicy   struct {
			FromScaleIn    bool `json:"protectFromScaleIn"`
			FromAllActions bool `json:"protectFromScaleSetActions"`
		} `json:"protectionPolicy"`
		StorageProfile struct {
			ImageReference rawText `json:"imageReference"`
			OSDisk         struct {
				DiskSizeGB rawText `json:"diskSizeGB"`
			} `json:"osDisk"`
		} `json:"storageProfile"`
		OSProfile struct {
			ComputerName       string  `json:"computerName"`
			LinuxConfiguration rawText `json:"linuxConfiguration"`
		} `json:"osProfile"`
		NetworkProfile  rawText `json:"networkProfileConfiguration"`
		SecurityProfile rawText `json:"securityProfile"`
		InstanceView    struct {
			ComputerName string       `json:"computerName"`
			Statuses     []statusJSON `json:"statuses"`
		} `json:"instanceView"`
	} `json:"properties"`

	// These belong in "properties". At the top, they show that the entry is flattened.
	FlatView         jsontext.Value `json:"instanceView"`
	FlatProvisioning jsontext.Value `json:"provisioningState"`
	FlatOSProfile    jsontext.Value `json:"osProfile"`
	FlatVMID         jsontext.Value `json:"vmId"`
}

type statusJSON struct {
	Code string `json:"code"`
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (*statusJSON) UnmarshalJSONFrom(d *jsontext.Decoder) error { return jsonread.LimitItems(d) }

// AddInstancesJSON adds a page of a scale set's instances. It checks the syntax
// of the whole page, and decodes only what an [Instance] holds.
func (l *Lists) AddInstancesJSON(scaleSet string, page []byte) (nextLink string, err error) {
	instances, nextLink, err := l.readInstances(page)
	if err == nil {
		l.addInstances(scaleSet, instances, nextLink)
	}
	return nextLink, err
}

func (l *Lists) readInstances(page []byte) (instances []Instance, nextLink string, err error) {
	extensions := extensionKeys{byJSON: map[string]string{}}
	// Most instances have the same JSON for their machine, so it is decoded once.
	machines, key := map[string]*model.Machine{}, []byte{}
	nextLink, err = readPage("instances", page, func(vm *instanceJSON, _ []byte) error {
		if l.used.instances+len(instances) >= maxEntries {
			return tooMany("instances", maxEntries, "instances")
		}
		if anyGiven(vm.FlatView, vm.FlatProvisioning, vm.FlatOSProfile, vm.FlatVMID) {
			return flattened("instances")
		}
		listed := extensions.keyOf(vm.Resources)
		key = append(vm.appendMachine(key[:0]), listed...)
		machine := machines[string(key)]
		if machine == nil {
			machine = vm.machine(listed)
			machines[string(key)] = machine
		}
		instances = append(instances, vm.instance(machine))
		return nil
	})
	if err == nil {
		l.used.instances += len(instances)
	}
	return instances, nextLink, err
}

func (vm *instanceJSON) instance(machine *model.Machine) Instance {
	p := &vm.Properties
	i := Instance{
		Zone:        vm.Zones[0],
		Machine:     machine,
		BehindModel: !ptr.Or(p.LatestModelApplied, true),
		Protected:   p.ProtectionPolicy.FromScaleIn || p.ProtectionPolicy.FromAllActions,
		vmID:        p.VMID,

		IsProtectedFromActions: p.ProtectionPolicy.FromAllActions,
	}
	i.ID = cmp.Or(vm.InstanceID, instanceIDFrom(vm.ID, vm.Name))
	i.Hostname = cmp.Or(p.OSProfile.ComputerName, p.InstanceView.ComputerName)
	if created, err := parseTime(p.TimeCreated); err == nil {
		i.Created = max(0, created.Unix())
	}
	for _, status := range p.InstanceView.Statuses {
		i.Status = i.Status.WithCode(status.Code)
		i.noteFailure(status.Code)
	}
	i.Status = i.Status.WithProvisioningState(p.ProvisioningState)
	return i
}

// rawText is any JSON value as it was written. It shares the page's memory.
type rawText []byte

// UnmarshalJSON implements [json.Unmarshaler].
func (t *rawText) UnmarshalJSON(value []byte) error {
	*t = value
	return nil
}

// appendMachine appends every text that [instanceJSON.machine] reads.
func (vm *instanceJSON) appendMachine(key []byte) []byte {
	p := &vm.Properties
	for _, text := range []rawText{
		vm.SKU, p.StorageProfile.ImageReference, p.StorageProfile.OSDisk.DiskSizeGB, p.OSProfile.LinuxConfiguration, p.NetworkProfile, p.SecurityProfile,
	} {
		key = append(append(key, text...), 0)
	}
	return key
}

// machine leaves out what has the wrong type, which then counts as unknown.
func (vm *instanceJSON) machine(extensions string) *model.Machine {
	var (
		machine model.Machine
		sku     struct {
			Name string `json:"name"`
		}
		image imageJSON
		linux struct {
			SSH struct {
				PublicKeys []*publicKeyJSON `json:"publicKeys"`
			} `json:"ssh"`
		}
		network  networkJSON
		security *armcompute.SecurityProfile
	)
	read := func(text rawText, out any) {
		if text != nil {
			_ = jsonread.Unmarshal(text, out, jsonread.IgnoreWrongTypes)
		}
	}
	p := &vm.Properties
	read(vm.SKU, &sku)
	read(p.StorageProfile.ImageReference, &image)
	read(p.StorageProfile.OSDisk.DiskSizeGB, &machine.OSDiskGiB)
	read(p.OSProfile.LinuxConfiguration, &linux)
	read(p.NetworkProfile, &network)
	read(p.SecurityProfile, &security)

	var ssh armcompute.SSHConfiguration
	for _, key := range ptr.Values(linux.SSH.PublicKeys) {
		ssh.PublicKeys = append(ssh.PublicKeys, &armcompute.SSHPublicKey{KeyData: &key.KeyData})
	}
	machine.Size = sku.Name
	machine.SetImage((*armcompute.ImageReference)(&image))
	machine.SSHKey = model.SSHKeyOf(&armcompute.LinuxConfiguration{SSH: &ssh})
	machine.SetNetwork(network.interfaces())
	machine.Security = model.SecurityOf(security)
	machine.Extensions = extensions
	return &machine
}

// imageJSON converts to the SDK's ImageReference.
type imageJSON struct {
	CommunityGalleryImageID *string `json:"communityGalleryImageId"`
	ID                      *string `json:"id"`
	Offer                   *string `json:"offer"`
	Publisher               *string `json:"publisher"`
	SKU                     *string `json:"sku"`
	SharedGalleryImageID    *string `json:"sharedGalleryImageId"`
	Version                 *string `json:"version"`
	ExactVersion            *string `json:"exactVersion"`
}

type publicKeyJSON struct {
	KeyData string `json:"keyData"`
}

// networkJSON is the part of a network profile that [model.NetworkOf] reads.
type networkJSON struct {
	Interfaces []*struct {
		Properties struct {
			Accelerated      *bool         `json:"enableAcceleratedNetworking"`
			Forwarding       *bool         `json:"enableIPForwarding"`
			SecurityGroup    referenceJSON `json:"networkSecurityGroup"`
			IPConfigurations []struct {
				Properties *struct {
					Subnet            referenceJSON   `json:"subnet"`
					ApplicationGroups []referenceJSON `json:"applicationSecurityGroups"`
					BackendPools      []referenceJSON `json:"loadBalancerBackendAddressPools"`
				} `json:"properties"`
			} `json:"ipConfigurations"`
		} `json:"properties"`
	} `json:"networkInterfaceConfigurations"`
}

type referenceJSON struct {
	ID *string `json:"id"`
}

func (n networkJSON) interfaces() (all []*armcompute.VirtualMachineScaleSetNetworkConfiguration) {
	for _, listed := range ptr.Values(n.Interfaces) {
		p := listed.Properties
		nic := &armcompute.VirtualMachineScaleSetNetworkConfigurationProperties{
			EnableAcceleratedNetworking: p.Accelerated, EnableIPForwarding: p.Forwarding, NetworkSecurityGroup: &armcompute.SubResource{ID: p.SecurityGroup.ID},
		}
		for _, c := range p.IPConfigurations {
			if c.Properties == nil {
				continue
			}
			ip := &armcompute.VirtualMachineScaleSetIPConfigurationProperties{Subnet: &armcompute.APIEntityReference{ID: c.Properties.Subnet.ID}}
			for _, group := range c.Properties.ApplicationGroups {
				ip.ApplicationSecurityGroups = append(ip.ApplicationSecurityGroups, &armcompute.SubResource{ID: group.ID})
			}
			for _, pool := range c.Properties.BackendPools {
				ip.LoadBalancerBackendAddressPools = append(ip.LoadBalancerBackendAddressPools, &armcompute.SubResource{ID: pool.ID})
			}
			nic.IPConfigurations = append(nic.IPConfigurations, &armcompute.VirtualMachineScaleSetIPConfiguration{Properties: ip})
		}
		all = append(all, &armcompute.VirtualMachineScaleSetNetworkConfiguration{Properties: nic})
	}
	return all
}
