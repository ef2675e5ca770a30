package azuresim

import (
	"fmt"
	"slices"
)

// instanceDetail is the bulk of a real instance, which a pool never reads. Each
// part is JSON members for one of its objects.
type instanceDetail struct {
	top, properties, os, linux, osDisk, dataDisks, view, status string
	// These are of its network interface, and of that one's primary IP configuration.
	nicTop, nic, configTop, config string
}

// detailOf gives an instance what recorded ones have: three attached volumes, an
// extension, and the statuses of its agent and disk.
func (c *Cloud) detailOf(s *ScaleSet, i *Instance, id, host string) instanceDetail {
	network, compute := c.groupID+"/providers/Microsoft.Network/", c.groupID+"/providers/Microsoft.Compute/"
	pair := func(kind string) string {
		return fmt.Sprintf(`[{"id":"%[1]sloadBalancers/kubernetes/%[2]s/first"},{"id":"%[1]sloadBalancers/kubernetes/%[2]s/second"}]`, network, kind)
	}
	diskName := func(role string) string {
		return fmt.Sprintf("%s_%s_%s_0123456789abcdef0123456789abcdef", s.Name, host, role)
	}
	var volumes []byte
	own := objects(i.model.doc, dataDisksPath)
	for lun, left := 0, 3; left > 0; lun++ {
		if !slices.ContainsFunc(own, func(disk Object) bool { return int(At[float64](disk, "lun")) == lun }) {
			volumes = fmt.Appendf(volumes, `{"lun":%d,"createOption":"Attach","name":%[2]q,"caching":"ReadWrite","managedDisk":`+
				`{"storageAccountType":"Premium_LRS","id":"%[3]sdisks/%[2]s"},"diskSizeGB":128,"toBeDetached":false},`, lun, diskName(fmt.Sprint("disk", lun)), compute)
			left--
		}
	}
	const fine = `[{"code":"ProvisioningState/succeeded","level":"Info","displayStatus":"Ready","message":"It is fine","time":"2026-01-02T03:04:05+00:00"}]`
	const etag = `"etag":"W/\"00000000-0000-4000-8000-000000000000\"",`

	return instanceDetail{
		nicTop: fmt.Sprintf(`"id":"%s/networkInterfaces/primary",%s`, id, etag),
		nic: fmt.Sprintf(`"provisioningState":"Succeeded","resourceGuid":"%08x-0000-4000-8000-000000000001","macAddress":"00-0D-3A-00-00-00",`+
			`"dnsSettings":{"dnsServers":[],"appliedDnsServers":[]},"enableAcceleratedNetworking":true,"enableIPForwarding":false,`, i.Serial),
		configTop: fmt.Sprintf(`"id":"%s/networkInterfaces/primary/ipConfigurations/primary",%s`, id, etag),
		config: fmt.Sprintf(`"provisioningState":"Succeeded","privateIPAllocationMethod":"Dynamic","subnet":{"id":"%svirtualNetworks/prod/subnets/workers"},`+
			`"loadBalancerBackendAddressPools":%s,"loadBalancerInboundNatRules":%s,`, network, pair("backendAddressPools"), pair("inboundNatRules")),
		top: fmt.Sprintf(`"type":"Microsoft.Compute/virtualMachineScaleSets/virtualMachines","location":%[3]q,"tags":{},`+
			`"resources":[{"name":"probe","id":"%[1]svirtualMachines/%[2]s/extensions/probe",`+
			`"type":"Microsoft.Compute/virtualMachines/extensions","location":%[3]q,"properties":{"autoUpgradeMinorVersion":true,`+
			`"provisioningState":"Succeeded","publisher":"Example.Extensions","type":"Probe","typeHandlerVersion":"1.0",`+
			`"settings":{"fileUris":["https://files.invalid/node/probe/install.sh"],"commandToExecute":"sh install.sh"}}}],`, compute, host, At[string](s.Model, "location")),
		properties: fmt.Sprintf(`"modelDefinitionApplied":"VirtualMachineScaleSet","hardwareProfile":{},`+
			`"networkProfile":{"networkInterfaces":[{"id":"%s/networkInterfaces/primary"}]},`, id),
		os:        `"secrets":[],"allowExtensionOperations":true,"requireGuestProvisionSignal":true,`,
		linux:     `"disablePasswordAuthentication":true,"provisionVMAgent":true,"patchSettings":{"patchMode":"ImageDefault"},`,
		osDisk:    fmt.Sprintf(`"name":%q,`, diskName("OS")),
		dataDisks: string(volumes),
		view: fmt.Sprintf(`"placementGroupId":"00000000-0000-4000-8000-000000000000","platformUpdateDomain":0,"platformFaultDomain":0,`+
			`"computerName":%q,"osName":"ubuntu","osVersion":"24.04","vmAgent":{"vmAgentVersion":"2.12.0","statuses":%s,"extensionHandlers":[]},`+
			`"disks":[{"name":"%s_OS","statuses":%s}],"hyperVGeneration":"V2",`, host, fine, host, fine),
		status: `,"level":"Info","displayStatus":"As the code says"`,
	}
}
