package pool

import (
	"regexp"
	"slices"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/autoscale"
	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// warn adds the warnings about the variables alone, except those about the VM size.
// It needs the defaults applied.
func (v Variables) warn(ns *notices) {
	const anyVersion = "v1.2.3"
	v.warnOfImage(ns, v.imageTemplate(new(faults)), new(anyVersion))
	v.warnOfConfidentialVM(ns)
	v.warnOfExtensions(ns)
	v.warnOfDisruption(ns, v.Autoscaler == AutoscalerExternal)
}

// warnings returns the warnings about the inputs alone, except those about the VM size.
// It needs the defaults applied.
func (in Inputs) warnings(d desired) []Notice {
	var ns notices
	in.Variables.warnOfImage(&ns, d.imageTemplate, in.KubernetesVersion)
	in.Variables.warnOfConfidentialVM(&ns)
	in.Variables.warnOfExtensions(&ns)
	warnOfSubnet(&ns, in.Variables.SubnetID, d)
	warnOfAdmin(&ns, d)
	warnOfZones(&ns, in.FailureDomains)
	warnOfBootstrap(&ns, in, d.customData)
	in.Variables.warnOfDisruption(&ns, in.hasOutsideScaler())
	if in.Autoscaling.Enabled && !in.hasOutsideScaler() && d.profile.Validate() == nil {
		warnOfProfile(&ns, d.profile)
	}
	return ns
}

var galleryVersion = regexp.MustCompile(`(?i)^(\d+\.\d+\.\d+|latest)$`)

func (v Variables) warnOfImage(ns *notices, template model.Image, kubernetesVersion *string) {
	image, err := template.For(kubernetesVersion)
	version := image.GalleryVersion()
	if err != nil || version == "" || galleryVersion.MatchString(version) {
		return
	}
	wayOut := "name a version like 1.31.4, or use {semver} with a Kubernetes version that has no suffix"
	if strings.Contains(template.GalleryVersion(), "{version}") {
		version, wayOut = template.GalleryVersion(), `{version} starts with "v", so use {semver}`
	}
	ns.add(WarnImageVersionNotNumeric,
		"%s has the version %s, but a %s image's version must be three numbers or latest; %s", v.imageField(), quote.Text(version), template.Kind, wayOut)
}

// reservedUsers are the names that Azure's API documents as disallowed for the admin user.
var reservedUsers = strings.Fields(`1 123 a actuser adm admin admin1 admin2 administrator aspnet backup console david guest john owner
	root server sql support support_388945a0 sys test test1 test2 test3 user user1 user2 user3 user4 user5`)

func warnOfAdmin(ns *notices, d desired) {
	if slices.Contains(reservedUsers, strings.ToLower(d.exports.AdminUsername)) {
		ns.add(WarnAdminUsernameReserved,
			"%s.admin_username is %q, which Azure reserves, so it will refuse a new scale set; use another name", d.source, d.exports.AdminUsername)
	}
}

func warnOfSubnet(ns *notices, subnetID string, d desired) {
	own, clusters := model.VirtualNetwork(subnetID), model.VirtualNetwork(d.exports.WorkerSubnetID)
	if own != "" && clusters != "" && !strings.EqualFold(own, clusters) && d.exports.Worker.ApplicationSecurityGroupID != "" {
		ns.add(WarnUnsupportedCombination,
			"subnet_id is in another virtual network than %s.worker_subnet_id, and all members of the workers' application security group must share one; "+
				"use a subnet of the cluster's virtual network, or exports with another group or none", d.source)
	}
}

func warnOfZones(ns *notices, zones []string) {
	for i, zone := range zones {
		if slices.Contains(zones[:i], zone) {
			ns.add(WarnDuplicateZone,
				"failure_domains lists zone %s more than once. That places no more instances there, but the list is part of the scale set's name, "+
					"so adding or removing the repeat starts a roll; list each zone once, unless the pool already runs with the repeat", quote.Text(zone))
			return
		}
	}
}

func warnOfProfile(ns *notices, p autoscale.Profile) {
	if n, skips := p.SkipsScaleIn(); skips {
		t := p.Thresholds
		ns.add(WarnScaleInSkipped,
			"Azure will skip scale-ins: %d%% CPU on %d instances is %d%% on %d, above the scale-out threshold of %d%%; "+
				"lower autoscaling_scale_in_cpu_percent to %d, or raise the minimum",
			t.ScaleIn, n, t.ScaleIn*n/(n-1), n-1, t.ScaleOut, t.ScaleOut*(n-1)/n)
	}
	if p.Bounds.Min == 0 && p.Bounds.Max > 0 {
		ns.add(WarnMinimumZero,
			"with no instances there is no CPU metric, so a pool that reaches 0 cannot come back; set autoscaling.min to 1, or autoscaler to external")
	}
}

func warnOfBootstrap(ns *notices, in Inputs, data bootstrap.CustomData) {
	if dropped := bootstrap.DroppedLabels(in.NodeLabels); len(dropped) > 0 {
		ns.add(WarnLabelsDropped,
			"node_labels: a kubelet may not give itself %s, so they are dropped; set them on the Node another way", someOf(dropped, "key"))
	}
	if data.Len() > 0 && !data.Recognized() {
		ns.add(WarnBootstrapUnrecognized,
			"bootstrap_data does not start as %s should, so nodes may boot and never join; check its header and bootstrap_format, "+
				"or set raw_bootstrap for a system that reads the custom data itself, such as Talos", in.BootstrapFormat)
	}
	if distribution := data.LabelsIgnoredBy(); distribution != "" {
		ns.add(WarnLabelsIgnored,
			"node_labels never reach a %s node, whose kubelet reads none of the files that carry them; set the labels in the bootstrap config", distribution)
	}
}

// someOf joins the first few names, and counts the rest.
func someOf(names []string, noun string) string {
	const shown, room = 50, 4 << 10
	text := quote.Clip(strings.Join(names[:min(len(names), shown)], ", "), room)
	if len(names) > shown {
		text += " and " + quote.Count(len(names)-shown, "other "+noun)
	}
	return text
}
