package pool_test

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

func TestScopesAreEqualWhateverTheStateKnows(t *testing.T) {
	in := inputs(t, `{}`)
	fresh, err := pool.Locate(in, pool.State{})
	fixture.Check(t, err)
	known, err := pool.Locate(in, running(t, in).state)
	fixture.Check(t, err)
	other := known
	other.ResourceGroup = "other"
	if known == fresh || !cmp.Equal(known, fresh) || known.Equal(other) {
		t.Errorf("got %+v and %+v", fresh, known)
	}
	expect(t, string(fixture.Encode(t, known)), string(fixture.Encode(t, fresh)))
}

func TestTypesThatMayGrowAreNotComparable(t *testing.T) {
	plain := []any{azuretest.Instance{}, azuretest.ScaleSet{}, azuretest.AutoscaleSetting{}, vmsize.Size{}}
	for _, value := range append(plain, pool.Observed{}, vmsize.Sizes{}, vmsize.Quota{}) {
		if reflect.TypeOf(value).Comparable() {
			t.Errorf("%T is comparable", value)
		}
	}
	if !cmp.Equal(plain, plain) || cmp.Equal(azuretest.ScaleSet{}, azuretest.ScaleSet{Capacity: 1}) {
		t.Error("go-cmp cannot compare them")
	}
}
