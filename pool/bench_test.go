package pool_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
)

// fleet is a settled pool's lists, with instances at their real size.
type fleet struct {
	in    pool.Inputs
	state pool.State
	// base has the scale set, the setting and the addresses.
	base                           pool.Observed
	scaleSets, settings, instances []byte
}

func newFleet(t fixture.T, size int) fleet {
	// An outside scaler, so that nothing clamps a size that only a benchmark has.
	in := inputs(t, `{"autoscaling":{"enabled":true,"min":1,"max":1000},"autoscaler":"external","node_labels":{"team":"data"},"bootstrap_data":`+
		string(fixture.Encode(t, fixture.Read(t, "payloads/kubeadm-join.cloud-config.yaml")))+"}")
	if size <= 1000 {
		in.Variables.Autoscaler = pool.AutoscalerNative
	}
	g := running(t, in)
	g.FullInstances = true
	g.Resize(g.scaleSet(), size)
	g.run(pool.Plan{})

	f := fleet{in: in, state: g.state, scaleSets: g.Page(azuresim.ScaleSets, ""), settings: g.Page(azuresim.Settings, ""), instances: g.Page(azuresim.Instances, fixture.ScaleSet)}
	f.base = f.group(t)
	_, err := f.base.AddNetworkInterfacesJSON(g.Page(azuresim.Interfaces, fixture.ScaleSet))
	fixture.Check(t, err)

	// The pool is settled only once its state knows the instances.
	seen := f.base
	_, err = seen.AddInstancesJSON(fixture.ScaleSet, f.instances)
	fixture.Check(t, err)
	plan, err := pool.PlanApply(in, seen, f.state)
	fixture.Check(t, err)
	g.run(plan)
	f.state = g.state
	fixture.Check(t, f.refreshAndPlan(seen))
	return f
}

func (f fleet) group(t fixture.T) (seen pool.Observed) {
	seen = newObserved(t, startTime)
	_, err := seen.AddScaleSetsJSON(f.scaleSets)
	fixture.Check(t, err)
	_, err = seen.AddAutoscaleSettingsJSON(f.settings)
	fixture.Check(t, err)
	return seen
}

func (f fleet) rawToOutputs(t fixture.T) pool.Outputs {
	seen := f.group(t)
	_, err := seen.AddInstancesJSON(fixture.ScaleSet, f.instances)
	fixture.Check(t, err)
	return refresh(t, f.in, seen, f.state)
}

func (f fleet) decoded(t fixture.T) pool.Observed {
	seen := f.base
	seen.AddInstances(fixture.ScaleSet, fixture.Decode[instancePage](t, f.instances))
	return seen
}

func (f fleet) refreshAndPlan(seen pool.Observed) error {
	out, err := pool.Refresh(f.in, seen, f.state)
	if err != nil {
		return err
	}
	plan, err := pool.PlanApply(f.in, seen, f.state)
	if err == nil && (!plan.Settled || len(out.Instances) != *out.Replicas) {
		err = fmt.Errorf("%d members and the plan %v", len(out.Instances), plan)
	}
	return err
}

func BenchmarkSDKDecoding(b *testing.B) {
	f := newFleet(b, 1000)
	b.ReportAllocs()
	b.SetBytes(int64(len(f.instances)))
	for b.Loop() {
		var page instancePage
		fixture.Check(b, json.Unmarshal(f.instances, &page))
	}
}

func BenchmarkRawJSONToOutputs(b *testing.B) {
	f := newFleet(b, 1000)
	b.ReportAllocs()
	b.SetBytes(int64(len(f.instances)))
	for b.Loop() {
		f.rawToOutputs(b)
	}
}

func BenchmarkRefreshAndPlan(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := newFleet(b, size)
			seen := f.decoded(b)
			b.ReportAllocs()
			for b.Loop() {
				fixture.Check(b, f.refreshAndPlan(seen))
			}
		})
	}
}

// BenchmarkAddRefreshAndPlan counts the walk over the SDK's structs too, which
// is bound by memory. Both sizes cycle through 10,000 decoded instances, so that
// the smaller does not run from the processor's cache.
func BenchmarkAddRefreshAndPlan(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		f := newFleet(b, size)
		var pages []instancePage
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for len(pages) < 10_000/size {
				pages = append(pages, fixture.Decode[instancePage](b, f.instances))
			}
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				seen := f.base
				seen.AddInstances(fixture.ScaleSet, pages[n%len(pages)])
				fixture.Check(b, f.refreshAndPlan(seen))
			}
		})
	}
}

// BenchmarkManyPools is for -cpu 1,2,4 and so on. Each worker has a pool of 100.
func BenchmarkManyPools(b *testing.B) {
	type work struct {
		fleet
		seen pool.Observed
	}
	pools := make(chan work, runtime.GOMAXPROCS(0))
	for range cap(pools) {
		f := newFleet(b, 100)
		pools <- work{f, f.decoded(b)}
	}
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for w := <-pools; pb.Next(); {
			if err := w.refreshAndPlan(w.seen); err != nil {
				b.Error(err)
			}
		}
	})
}

// Allocations are counted, not timed, so a test can hold them.
func TestRawJSONAllocatesLittle(t *testing.T) {
	f := newFleet(t, 1000)
	if n := testing.AllocsPerRun(1, func() { f.rawToOutputs(t) }); n > 20_000 || len(f.rawToOutputs(t).Instances) != 1000 {
		t.Errorf("%v allocations for 1,000 instances", n)
	}
}
