package observe

import (
	"regexp"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/monitor/armmonitor"
)

// Each function here takes a resource that was read by name, as a page of one entry, and returns that entry's name.
// It decodes the entry whoever owns it, because another owner's resource must replace a stale entry of the pool.

func (l *Lists) addScaleSetByName(page []byte) (name string, err error) {
	reader := func(*heading) *sdkReader[armcompute.VirtualMachineScaleSet] { return scaleSetReader }
	scaleSets, _, err := readResources(string(ScaleSetByName), page, &l.used.values, reader)
	if err != nil || len(scaleSets) != 1 {
		return "", err
	}
	l.scaleSets = l.scaleSets.with(scaleSets...)
	return scaleSetName(scaleSets[0]), nil
}

func (l *Lists) addSettingByName(page []byte) (name string, err error) {
	reader := func(*heading) *sdkReader[armmonitor.AutoscaleSettingResource] { return settingReader }
	settings, _, err := readResources(string(SettingByName), page, &l.used.values, reader)
	if err != nil || len(settings) != 1 {
		return "", err
	}
	l.settings = l.settings.with(settings...)
	return SettingName(settings[0]), nil
}

func (l *Lists) addInstanceByName(resource Resource, page []byte) (instanceID string, err error) {
	instances, _, err := l.readInstances(page)
	if err != nil || len(instances) != 1 || instances[0].ID != resource.InstanceID {
		return "", err
	}
	instances[0].isReadByName = true
	l.instances = l.instances.with(instancePage{resource.normalize().Name, instances})
	return instances[0].ID, nil
}

var errorCode = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._/-]{0,99}$`)

// ErrorCode returns text if it has the form of one of Azure's error codes, and otherwise "".
// That keeps a message, which can repeat a secret, out of the state.
func ErrorCode(text string) string { return errorCode.FindString(text) }
