package main

import (
	"strings"
	"testing"
)

func TestUnsupportedFieldsSuppressTheManifest(t *testing.T) {
	const directory = "../../capz/testdata/"
	for _, c := range []struct {
		args, wantOutput, wantFinding string
		wantError                     bool
	}{
		{"--suffix=-new " + directory + "machinepool.yaml", "name: demo-mp-0-new", "note: ", false},
		{directory + "machinepool-windows.yaml", "", "unsupported: AzureMachinePool demo-mp-win", true},
		{"--allow-unsupported " + directory + "machinepool-windows.yaml", "demo-mp-win-ss", "unsupported: ", false},
		{"--suffix= " + directory + "machinepool.yaml", "", "", true},
		{"-", "", "", true},
		{"", "", "usage: ", true},
	} {
		var stdout, stderr strings.Builder
		err := runConvert(strings.Fields(c.args), strings.NewReader(""), &stdout, &stderr)
		if (err != nil) != c.wantError || (stdout.Len() == 0) != c.wantError ||
			!strings.Contains(stdout.String(), c.wantOutput) || !strings.Contains(stderr.String(), c.wantFinding) {
			t.Errorf("%q: got %v, the output %q and the findings %q", c.args, err, &stdout, &stderr)
		}
	}
}
