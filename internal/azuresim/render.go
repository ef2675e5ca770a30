package azuresim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Rendering is most of a long test's work. So each resource keeps the part of its
// JSON that seldom changes, and only its state is written anew for each list.

// scaleSetText is a scale set's JSON up to its capacity, its properties that sort before
// and after its state, the two that a switch hides, and its profile with no closing bracket.
type scaleSetText struct {
	head, before, after, origin, profile []byte
	// ofInstances is the network and security profiles, as each instance of the model lists them.
	ofInstances []byte
}

// timeLayout is how Azure writes a time.
const timeLayout = "2006-01-02T15:04:05.0000000-07:00"

func appendTime(out []byte, key string, t time.Time) []byte {
	return append(t.AppendFormat(appendAll(out, `"`, key, `":"`), timeLayout), `",`...)
}

// kept returns a copy of what was just written in the scratch buffer.
func (c *Cloud) kept(text []byte) []byte {
	c.partScratch = text[:0]
	return slices.Clone(text)
}

func (c *Cloud) appendScaleSet(out []byte, s *ScaleSet) []byte {
	sp := c.spelling()
	text := &s.model.text[sp]
	if text.head == nil {
		head := appendMember(append(c.partScratch, '{'), "id", sp.respell("", "id", c.ScaleSetID(s.Name)))
		head = sp.appendMembers(appendMember(head, "name", s.Name), "", s.Model, "sku", "properties")
		text.head = c.kept(sp.appendMembers(append(head, `"sku":{`...), "sku", At[Object](s.Model, "sku"), "capacity"))
		before, after := Object{}, Object{}
		for key, value := range At[Object](s.Model, "properties") {
			if key < "provisioningState" {
				before[key] = value
			} else {
				after[key] = value
			}
		}
		text.before = c.kept(sp.appendMembers(c.partScratch, "properties", before))
		text.after = c.kept(sp.appendMembers(c.partScratch, "properties", after, "virtualMachineProfile"))
		text.origin = c.kept(appendTime(appendMember(c.partScratch, "uniqueId", s.UniqueID()), "timeCreated", s.Created))
		// User data is write-only, as custom data is.
		text.profile = c.kept(sp.appendMembers(append(c.partScratch, `"virtualMachineProfile":{`...), "virtualMachineProfile", At[Object](s.Model, profilePath), "userData"))
	}
	out = slices.Grow(out, len(text.head)+len(text.before)+len(text.after)+len(text.origin)+len(text.profile)+192)
	out = appendInt(append(append(out, text.head...), `"capacity":`...), s.Capacity)
	out = appendInt(append(out, `},"etag":"\"`...), s.etag)
	out = append(append(out, `\"","properties":{`...), text.before...)
	out = append(appendAll(out, `"provisioningState":"`, s.ProvisioningState(), `",`), text.after...)
	if c.NoUniqueIDs {
		out = append(out, text.profile...)
	} else {
		out = appendTime(append(append(out, text.origin...), text.profile...), "timeCreated", s.ProfileCreated)
	}
	return append(closeWith(out, '}'), "}}"...)
}

func (c *Cloud) appendSetting(out []byte, s *Setting) []byte {
	sp := c.spelling()
	if s.text[sp] == nil {
		text := appendMember(append(c.partScratch, '{'), "id", sp.respell("", "id", c.groupID+"/providers/microsoft.insights/autoscalesettings/"+s.Name))
		s.text[sp] = c.kept(closeWith(sp.appendMembers(appendMember(text, "name", s.Name), "", s.Model), '}'))
	}
	return append(out, s.text[sp]...)
}

// instanceText is an instance's JSON up to its state, and that of its network interface.
type instanceText struct {
	look            instanceLook
	head, nic       []byte
	view, perStatus string
}

// instanceLook is all that an instanceText depends on and that can change.
type instanceLook struct {
	model                *model
	zone                 string
	spelling             spelling
	sparse, full, noVMID bool
}

func (c *Cloud) textOf(s *ScaleSet, i *Instance) *instanceText {
	look := instanceLook{i.model, i.Zone, c.spelling(), c.SparseInstances, c.FullInstances && !c.SparseInstances, c.NoVMIDs}
	if i.text.look != look {
		id, host := look.spelling.respell("", "id", c.ScaleSetID(s.Name)+"/virtualMachines/"+i.key()), i.Hostname(s.Name)
		var detail instanceDetail
		if look.full {
			detail = c.detailOf(s, i, id, host)
		}
		*i.text = instanceText{look: look, view: detail.view, perStatus: detail.status}
		i.text.head = c.kept(look.appendHead(c.partScratch, s, i, id, &detail))
		i.text.nic = c.kept(look.appendInterface(c.partScratch, i, id, &detail))
	}
	return i.text
}

func (look instanceLook) appendHead(out []byte, s *ScaleSet, i *Instance, id string, detail *instanceDetail) []byte {
	out = appendMember(append(out, '{'), "name", s.Name+"_"+i.key())
	out = append(appendMember(appendMember(out, "id", id), "instanceId", i.key()), detail.top...)
	out = look.appendExtensions(out)
	if i.Zone != "" {
		out = append(appendString(append(out, `"zones":[`...), i.Zone), "],"...)
	}
	if !look.sparse {
		out = append(appendMember(append(out, `"sku":{`...), "name", i.Size), `"tier":"Standard"},`...)
	}
	out = appendAll(out, `"properties":{`, detail.properties)
	if !look.noVMID {
		out = fmt.Appendf(out, `"vmId":"%08x-0000-4000-8000-000000000000",`, i.Serial)
	}
	out = appendMember(appendAll(out, `"osProfile":{`, detail.os), "computerName", i.Hostname(s.Name))
	if look.sparse {
		return append(closeWith(out, '}'), ',')
	}

	os := At[Object](i.model.doc, Profile+"osProfile")
	out = appendMember(out, "adminUsername", At[string](os, "adminUsername"))
	out = appendAll(out, `"linuxConfiguration":{`, detail.linux, `"ssh":{"publicKeys":[{`)
	out = appendMember(appendMember(out, "path", At[string](os, "linuxConfiguration.ssh.publicKeys.path")), "keyData", i.SSHKey)
	out = look.appendImage(append(closeWith(out, '}'), `]}}},"storageProfile":{"imageReference":{`...))
	out = appendAll(closeWith(out, '}'), `,"osDisk":{`, detail.osDisk)
	out = look.spelling.appendMembers(out, "osDisk", At[Object](i.model.doc, storagePath+"osDisk"), "diskSizeGB")
	out = append(appendInt(append(out, `"diskSizeGB":`...), i.OSDiskGiB), `},"dataDisks":[`...)
	for _, disk := range objects(i.model.doc, dataDisksPath) {
		out = append(look.spelling.appendValue(out, "", "", disk), ',')
	}
	out = append(closeWith(append(out, detail.dataDisks...), ']'), "},"...)
	return appendTime(append(out, look.profiles()...), "timeCreated", i.Created)
}

// profiles returns the members that hold an instance's network and security profiles.
func (look instanceLook) profiles() []byte {
	text := &look.model.text[look.spelling]
	if text.ofInstances == nil {
		members := Object{"networkProfileConfiguration": Object{"networkInterfaceConfigurations": At[any](look.model.doc, nicsPath)}}
		if security := At[Object](look.model.doc, securityPath); security != nil {
			members["securityProfile"] = security
		}
		text.ofInstances = look.spelling.appendMembers(make([]byte, 0, 1024), "properties", members)
	}
	return text.ofInstances
}

// appendImage writes the members of an instance's imageReference. Unlike its scale
// set's, that also has the version that "latest" stood for.
func (look instanceLook) appendImage(out []byte) []byte {
	out = look.spelling.appendMembers(out, "imageReference", At[Object](look.model.doc, imagePath))
	image := look.model.build.Image
	if isID(image, "Microsoft.Compute/images") { // A managed image has no versions.
		return out
	}
	version := image[strings.LastIndexAny(image, "/:")+1:]
	if strings.Count(version, ".") != 2 {
		version = "1.0.0"
	}
	return appendMember(out, "exactVersion", version)
}

func (look instanceLook) appendInterface(out []byte, i *Instance, id string, detail *instanceDetail) []byte {
	configs := []string{`{"name":"primary",` + detail.configTop + `"properties":{` + detail.config + `"primary":true,"privateIPAddressVersion":"IPv4","privateIPAddress":"` + i.Address() + `"}}`}
	if address := i.IPv6Address(); address != "" {
		configs = append(configs, `{"name":"ipv6","properties":{"primary":false,"privateIPAddressVersion":"IPv6","privateIPAddress":"`+address+`"}}`)
	}
	configs = append(configs, formatSecondaryIPConfigs(look.model, i)...)
	if look.spelling == oddSpelling {
		slices.Reverse(configs)
	}
	out = appendString(appendAll(out, `{"name":"primary",`, detail.nicTop, `"properties":{`, detail.nic, `"primary":true,"virtualMachine":{"id":`), id)
	out = appendAll(out, `},"ipConfigurations":[`, strings.Join(configs, ","), "]}}")
	return appendAdditionalNICs(out, look.model, i, id)
}

func (c *Cloud) appendInterface(out []byte, s *ScaleSet, i *Instance) []byte {
	return append(out, c.textOf(s, i).nic...)
}

// appendInstance writes little more than the state if selected is set, as Azure does for $select.
func (c *Cloud) appendInstance(out []byte, s *ScaleSet, i *Instance, withView, selected bool) []byte {
	text := c.textOf(s, i)
	if selected {
		out = appendMember(append(out, '{'), "id", c.ScaleSetID(s.Name)+"/virtualMachines/"+i.key())
		out = append(appendMember(out, "instanceId", i.key()), `"properties":{`...)
	} else {
		out = append(out, text.head...)
	}
	switch {
	case c.SparseInstances:
	case i.LatestModel:
		out = append(out, `"latestModelApplied":true,`...)
	default:
		out = append(out, `"latestModelApplied":false,`...)
	}
	if i.Protected {
		out = append(out, `"protectionPolicy":{"protectFromScaleIn":true,"protectFromScaleSetActions":false},`...)
	}
	if withView && i.Hidden != HideView {
		out = appendAll(out, `"instanceView":{`, text.view, `"statuses":[{"code":"ProvisioningState/`, i.Provisioning)
		if i.Provisioning == "failed" && i.FailureCode != "" {
			out = appendAll(out, "/", i.FailureCode)
		}
		out = appendAll(out, `"`, text.perStatus, "}")
		if power := i.ShownPower(); power != "" {
			out = appendAll(out, `,{"code":"PowerState/`, power, `"`, text.perStatus, "}")
		}
		out = append(out, "]},"...)
	}
	initial := min(1, len(i.Provisioning))
	return appendAll(out, `"provisioningState":"`, strings.ToUpper(i.Provisioning[:initial]), i.Provisioning[initial:], `"}}`)
}
