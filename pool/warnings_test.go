package pool_test

import (
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

func TestWarningsFromVariablesAlone(t *testing.T) {
	for _, c := range []struct {
		size string
		disk pool.DiskType
		spot bool
		want pool.Code
	}{
		{"Standard_D4_v5", "", false, pool.WarnPremiumUnsupported},
		{"Standard_D4d_v5", "premium_zrs", false, pool.WarnPremiumUnsupported},
		{"Standard_NC6_Promo", "", false, pool.WarnPremiumUnsupported},
		{"Standard_D4_v5", pool.DiskStandardSSDLRS, false, ""},
		{"Standard_DS3_v2", "", false, ""},
		{"Standard_GS5-8", "", false, ""},
		{"Standard_E8-4ads_v5", "", true, ""},
		{"Standard_NC24ads_A100_v4", "", false, ""},
		{"Standard_B12ms", "", true, pool.WarnSpotUnsupported},
		{"Standard_B2s_v2", "", true, ""},
		{"Standard_M128m", "", true, ""},
		{"Standard_DS3_v2_Promo", "", true, pool.WarnSpotUnsupported},
		{"Standard_B2s", "", false, pool.WarnAcceleratedNetworkingUnsupported},
		{"Standard_B8ms", "", false, pool.WarnAcceleratedNetworkingUnsupported},
		{"Standard_A8m_v2", pool.DiskStandardLRS, false, pool.WarnAcceleratedNetworkingUnsupported},
		{"Basic_A1", pool.DiskStandardLRS, false, pool.WarnAcceleratedNetworkingUnsupported},
		{"Standard_B12ms", "", false, ""},
		{"Standard_B2ats_v2", "", false, ""},
		{"Standard_HB120rs_v3", "", true, ""},
		{"Standard_Unheard", "", true, ""},
	} {
		warnings, err := pool.Variables{ImageID: managedImage, VMSize: c.size, OSDiskStorageAccountType: c.disk, Spot: c.spot}.Validate()
		if err != nil || codes(warnings) != string(c.want) {
			t.Errorf("%+v: got %v, %v", c, warnings, err)
		}
	}
}

func TestWarningsFromInputs(t *testing.T) {
	const near = `"autoscaling_scale_in_cpu_percent":60,"autoscaling_scale_out_cpu_percent":80`
	for _, c := range []struct {
		why, set string
		want     pool.Code
	}{
		{"from 4 to 3 the load only reaches the threshold", near + `,"autoscaling":{"enabled":true,"min":3,"max":9}`, ""},
		{"equal bounds never scale in", near + `,"autoscaling":{"enabled":true,"min":1,"max":1}`, ""},
		{"thresholds that are not in use", near, ""},
		{"an outside scaler can leave 0", near + `,"autoscaler":"external","autoscaling":{"enabled":true,"min":0,"max":9}`, ""},
		{"a payload with no header", `"bootstrap_data":"YTogYgo="`, pool.WarnBootstrapUnrecognized},
		{"cloud-config declared as Ignition", `"bootstrap_format":"ignition"`, pool.WarnBootstrapUnrecognized},
		{"a small size with accelerated networking off", `"vm_size":"Standard_B2s","accelerated_networking":false`, ""},
		{"a zone twice", `"failure_domains":["1","2","1"]`, pool.WarnDuplicateZone},
		{"a cluster's zone twice is in no name", `"cluster_failure_domains":["1","1"]`, ""},
		{"a version with a v", `"image_id":"/sharedGalleries/g/images/i/versions/{version}"`, pool.WarnImageVersionNotNumeric},
		{"a release candidate", `"kubernetes_version":"v1.31.4-rc.1"`, pool.WarnImageVersionNotNumeric},
		{"two numbers", `"image_id":"/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/galleries/g/images/i/Versions/1.31"`, pool.WarnImageVersionNotNumeric},
		{"the version in the image's name", `"image_id":"/sharedGalleries/g/images/{version}/versions/Latest"`, ""},
		{"a gallery that is called versions", `"image_id":"/sharedGalleries/versions/images/versions"`, ""},
		{"the variables' warnings too", `"vm_size":"Standard_D4_v5"`, pool.WarnPremiumUnsupported},
	} {
		in := inputs(t, "{"+c.set+"}")
		warnings, err := in.Validate()
		if fixture.Check(t, err); codes(warnings) != string(c.want) || codes(apply(t, in, pool.Observed{}, pool.State{}).Warnings) != string(c.want) {
			t.Errorf("%s: got %v", c.why, warnings)
		}
	}
}

func TestWarningsAboutVersions(t *testing.T) {
	g := running(t, inputs(t, `{}`))
	for version, want := range map[string]pool.Code{
		"v1.31.3": pool.WarnVersionDowngrade, "v1.31.4-rc.1": pool.WarnImageVersionNotNumeric + " " + pool.WarnVersionDowngrade, "v1.33.0": pool.WarnVersionSkipsMinor,
		"v1.32.9": "", "v1.31.4+rke2r1": "",
	} {
		for _, state := range []pool.State{g.state, {}} { // without one, the image tells the old version
			if got := apply(t, inputs(t, `{"kubernetes_version":"`+version+`"}`), g.seen(), state).Warnings; codes(got) != string(want) {
				t.Errorf("from v1.31.4 to %s: %v", version, got)
			}
		}
	}
	got := running(t, inputs(t, `{"accelerated_networking":false}`)).plan(inputs(t, `{}`)).Warnings
	if codes(got) != string(pool.WarnUpdateMayBeRefused) {
		t.Errorf("turning accelerated networking on: %v", got)
	}
}

func TestAReservedAdminUser(t *testing.T) {
	for user, want := range map[string]pool.Code{"root": pool.WarnAdminUsernameReserved, "Admin": pool.WarnAdminUsernameReserved, "rooted": ""} {
		in := inputs(t, `{}`)
		e, err := exports.Parse(in.ClusterOutputs)
		fixture.Check(t, err)
		e.AdminUsername = user
		in.ClusterOutputs = fixture.Encode(t, e)
		expect(t, codes(apply(t, in, pool.Observed{}, pool.State{}).Warnings), string(want))
	}
}

func TestAWebhookLearnsOfAVersionWithAV(t *testing.T) {
	warnings, err := pool.Variables{ImageID: "/communityGalleries/g/images/i/versions/{version}"}.Validate()
	if err != nil || codes(warnings) != string(pool.WarnImageVersionNotNumeric) || !strings.Contains(warnings[0].Message, "{semver}") {
		t.Errorf("got %v, %v", warnings, err)
	}
}

func TestARepeatedZoneKeepsItsName(t *testing.T) {
	scope, err := pool.Locate(inputs(t, `{"failure_domains":["1","1"]}`), pool.State{})
	fixture.Check(t, err)
	expect(t, scope.ScaleSetName, "demo-pool-0-e47af990")
}
