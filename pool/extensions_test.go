package pool_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

const (
	extensionList = azuresim.Profile + "extensionProfile.extensions"
	vault         = providers + "Microsoft.KeyVault/vaults/keys"
	gpuDriver     = `{"name":"gpu","publisher":"Microsoft.HpcCompute","type":"NvidiaGpuDriverLinux","version":"1.6"}`
	script        = `{"name":"Script","publisher":"Pub","type":"Run","version":"2.10","settings":{"id":"A/b","n":[1.50,9007199254740993]},` +
		`"protected_settings_secret_url":"https://keys.vault.azure.net/secrets/s/1","key_vault_id":"` + vault + `"}`
)

func withExtensions(t fixture.T, items ...string) pool.Inputs {
	return inputs(t, `{"extensions":[`+strings.Join(items, ",")+`]}`)
}

func TestExtensionsInTheCreateBody(t *testing.T) {
	plan := apply(t, withExtensions(t, script, gpuDriver), pool.Observed{}, pool.State{})
	want := fixture.Decode[[]any](t, []byte(`[
		{"name":"gpu","properties":{"publisher":"Microsoft.HpcCompute","type":"NvidiaGpuDriverLinux","typeHandlerVersion":"1.6","autoUpgradeMinorVersion":true}},
		{"name":"Script","properties":{"publisher":"Pub","type":"Run","typeHandlerVersion":"2.10","autoUpgradeMinorVersion":true,
			"settings":{"id":"A/b","n":[1.5,9007199254740993]},
			"protectedSettingsFromKeyVault":{"secretUrl":"https://keys.vault.azure.net/secrets/s/1","sourceVault":{"id":"`+vault+`"}}}}]`))
	body := bodyOf(t, plan, pool.CreateScaleSet)
	if diff := cmp.Diff(want, azuresim.At[[]any](body, extensionList)); diff != "" {
		t.Error(diff)
	}
	expect(t, azuresim.At[bool](body, azuresim.Profile+"osProfile.allowExtensionOperations"), true)
	text, err := stepOf(t, plan, pool.CreateScaleSet).RequestJSON()
	fixture.Check(t, err)
	expect(t, strings.Contains(string(text), "9007199254740993"), true)
}

func TestExtensionsChangeInPlace(t *testing.T) {
	g := running(t, withExtensions(t, script))
	g.OddCase = true
	for _, items := range [][]string{
		{gpuDriver}, {script, gpuDriver}, {strings.Replace(script, "A/b", "a/c", 1), gpuDriver}, {script}, {}, {gpuDriver},
	} {
		in := withExtensions(t, items...)
		step := stepOf(t, g.plan(in), pool.UpdateScaleSet)
		if len(step.Changes) != 1 || step.Changes[0].Field != "extensions" || step.IfMatch == "" {
			t.Errorf("%s: %v with If-Match %q", items, step.Changes, step.IfMatch)
		}
		wantWarnings(t, "settled", g.converge(in).Warnings, "")
		expect(t, len(azuresim.At[[]any](g.scaleSet().Model, extensionList)), len(items))
	}
}

func TestExtensionChangesThatAzureRejectsWaitForRoll(t *testing.T) {
	for name, c := range map[string]struct{ before, after []string }{
		"first extension": {nil, []string{gpuDriver}},
		"new type":        {[]string{gpuDriver}, []string{strings.Replace(gpuDriver, "Nvidia", "Amd", 1)}},
		"new publisher":   {[]string{script}, []string{gpuDriver, strings.Replace(script, `"Pub"`, `"Other"`, 1)}},
	} {
		g, in := running(t, withExtensions(t, c.before...)), withExtensions(t, c.after...)
		in.Variables.IPForwarding = true
		wantWarnings(t, name, g.converge(in).Warnings, "ChangeNeedsRoll", "extensions:", "roll_token")
		expect(t, azuresim.At[bool](g.scaleSet().Model, azuresim.NIC+"enableIPForwarding"), true)
		expect(t, len(azuresim.At[[]any](g.scaleSet().Model, extensionList)), len(c.before))

		in.Variables.RollToken = "next"
		expect(t, len(azuresim.At[[]any](bodyOf(t, g.plan(in), pool.CreateScaleSet), extensionList)), len(c.after))
	}
}

func TestOthersExtensionsAreNeverResent(t *testing.T) {
	in := withExtensions(t, gpuDriver)
	g := running(t, in)
	theirs := azuresim.Object{"name": "monitor", "properties": azuresim.Object{"publisher": "p", "type": "t", "typeHandlerVersion": "1.0"}}
	g.Edit(g.scaleSet(), extensionList, append([]any{theirs}, azuresim.At[[]any](g.scaleSet().Model, extensionList)...))
	wantWarnings(t, "unchanged", g.converge(in).Warnings, "")
	for _, items := range [][]string{{gpuDriver, script}, {strings.Replace(gpuDriver, "1.6", "1.9", 1)}, {}} {
		in := withExtensions(t, items...)
		in.Variables.IPForwarding = true
		wantWarnings(t, "changed", g.converge(in).Warnings, "ChangeNeedsRoll", "extensions:", "monitor")
		expect(t, len(azuresim.At[[]any](g.scaleSet().Model, extensionList)), 2)
	}
}

func TestRespeltExtensionsAreNoChange(t *testing.T) {
	before := withExtensions(t, gpuDriver, script)
	after := withExtensions(t, strings.Replace(script, `{"id":"A/b","n":[1.50,9007199254740993]}`, `{"n":[1.50,9007199254740993], "id":"A\/b"}`, 1),
		strings.Replace(gpuDriver, `"gpu"`, `"GPU","settings":"{}"`, 1))
	expect(t, len(pool.Changes(before, after)), 0)
	expect(t, running(t, before).plan(after).Settled, true)
	expect(t, len(pool.Changes(before, withExtensions(t, gpuDriver, strings.Replace(script, "A/b", "a/b", 1)))), 1)
}
