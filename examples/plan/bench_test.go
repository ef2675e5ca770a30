package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

// largePool returns an observed file with 1,000 full-size instances and their
// network interfaces, and the page of instances alone.
func largePool(b *testing.B) (observed, instances []byte) {
	cloud := azuresim.New(fixture.Subscription, fixture.Group)
	cloud.FullInstances = true
	fixture.Check(b, cloud.Create(fixture.ScaleSet, fixture.Decode[azuresim.Object](b, fixture.Read(b, "reference-scale-set.json"))))
	cloud.Resize(cloud.ScaleSet(fixture.ScaleSet), 1000)
	cloud.Tick()
	cloud.Tick()
	scaleSets := fixture.Decode[struct{ Value []json.RawMessage }](b, cloud.Page(azuresim.ScaleSets, ""))
	instances = cloud.Page(azuresim.Instances, fixture.ScaleSet)
	return fmt.Appendf(nil, `{"scale_sets":[{"scale_set":%s,"instances":%s,"network_interfaces":%s}]}`,
		scaleSets.Value[0], instances, cloud.Page(azuresim.Interfaces, fixture.ScaleSet)), instances
}

func build(b *testing.B, dir string) string {
	program := filepath.Join(b.TempDir(), "program")
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", program, dir).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return program
}

// cost is the time that a program's runs have taken. CPU is user and system time
// together, which a busy machine disturbs less than the clock.
type cost struct{ cpu, clock time.Duration }

func (c *cost) run(b *testing.B, want, program string, args ...string) {
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	out, err := cmd.CombinedOutput()
	c.clock += time.Since(start)
	if err != nil || !bytes.Contains(out, []byte(want)) {
		b.Fatalf("got error %v, and want %q in:\n%s", err, want, out)
	}
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// BenchmarkCommand runs two real programs in turn: this command, and one that only
// decodes the same instances with the SDK.
func BenchmarkCommand(b *testing.B) {
	planProgram, sdkProgram := build(b, "."), build(b, "./testdata/sdkdecode")
	inputs := write(b, string(fixture.Inputs(b, `{"replicas":1000}`)))
	observed, instances := largePool(b)
	for _, layout := range []string{"compact", "indented"} {
		save := func(data []byte) string {
			if layout == "compact" {
				return write(b, string(data))
			}
			var indented bytes.Buffer
			fixture.Check(b, json.Indent(&indented, data, "", "  "))
			return write(b, indented.String())
		}
		observedFile, instancesFile := save(observed), save(instances)
		b.Run(layout, func(b *testing.B) {
			var plan, sdk cost
			for b.Loop() {
				plan.run(b, "/virtualMachines/999 running", planProgram, "-observed", observedFile, inputs)
				sdk.run(b, "1000 instances", sdkProgram, instancesFile)
			}
			b.ReportMetric(0, "ns/op") // The sum of both programs says nothing.
			b.ReportMetric(plan.cpu.Seconds()*1000/float64(b.N), "plan-cpu-ms")
			b.ReportMetric(sdk.cpu.Seconds()*1000/float64(b.N), "sdk-cpu-ms")
			b.ReportMetric(sdk.cpu.Seconds()/plan.cpu.Seconds(), "times-by-cpu")
			b.ReportMetric(sdk.clock.Seconds()/plan.clock.Seconds(), "times-by-clock")
		})
	}
}
