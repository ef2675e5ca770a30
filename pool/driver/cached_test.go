package driver

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOneCallerLoadsForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cached[int]
		now, loads, results := time.Now(), make(chan int), make(chan int, 3)
		start := func() {
			for range 3 {
				go func() {
					value, _ := c.get(t.Context(), now, quotaLife, func() (int, error) { return <-loads, nil })
					results <- value
				}()
			}
			synctest.Wait()
		}
		want := func(values ...int) {
			t.Helper()
			for _, value := range values {
				if got := <-results; got != value {
					t.Errorf("got %d, want %d", got, value)
				}
			}
		}
		start()
		loads <- 1
		want(1, 1, 1)

		now = now.Add(quotaLife.fresh)
		start()
		want(1, 1) // They do not wait for the new value.
		loads <- 2
		want(2)
	})
}

func TestAValueThatCannotBeRenewed(t *testing.T) {
	var c cached[int]
	start, broken := time.Now(), errors.New("broken")
	for _, step := range []struct {
		minute int
		err    error
		loads  bool
		want   int
	}{
		{0, context.Canceled, true, 0}, {0, nil, true, 7}, {3, broken, true, 7}, {7, broken, false, 7},
		{14, broken, true, 7}, {16, nil, false, 0}, {19, nil, true, 7},
	} {
		loaded := false
		got, _ := c.get(t.Context(), start.Add(time.Duration(step.minute)*time.Minute), quotaLife, func() (int, error) {
			loaded = true
			return 7, step.err
		})
		if got != step.want || loaded != step.loads {
			t.Errorf("%+v: got %d, and loaded is %v", step, got, loaded)
		}
	}
}
