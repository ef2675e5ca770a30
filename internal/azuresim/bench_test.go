package azuresim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// BenchmarkReconcile is what one reconcile of a pool of 4 costs the simulation:
// four lists, one update and a tick.
func BenchmarkReconcile(b *testing.B) {
	token := strings.Repeat("A", 4000)
	for _, c := range []struct{ name, patch string }{
		{"no update", ""},
		{"custom data", `{"properties":{"upgradePolicy":{"mode":"Manual"},"virtualMachineProfile":{"osProfile":{"customData":"` + token +
			`%d"},"storageProfile":{"imageReference":{"communityGalleryImageId":"` + image + `"}}}}}`},
		{"model", `{"tags":{"n":"%d"}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			g := running(b, 4)
			g.scaleBetween(4, 4)
			patches := []string{fmt.Sprintf(c.patch, 0), fmt.Sprintf(c.patch, 1)}
			var lists []*http.Request
			for _, path := range []string{setsPath, settingsPath, setPath + "/virtualMachines?$expand=instanceView", setPath + "/networkInterfaces"} {
				lists = append(lists, g.request(http.MethodGet, path, ""))
			}
			do := func(req *http.Request) {
				resp, err := g.Do(req)
				if err != nil || resp.StatusCode != http.StatusOK || resp.Body.Close() != nil {
					b.Fatal(resp, err)
				}
			}
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				g.Record()
				for _, req := range lists {
					do(req)
				}
				if c.patch != "" {
					do(g.request(http.MethodPatch, setPath, patches[n%2]))
				}
				g.Tick()
			}
		})
	}
}

// BenchmarkTick has Spot instances that are evicted and replaced, under reused IDs.
func BenchmarkTick(b *testing.B) {
	for _, size := range []int{100, 500, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			g := running(b, size, spot)
			g.scaleBetween(size, size)
			g.Behaviour = azuresim.Behaviour{EvictionsPerHour: 0.2, BootTicks: 10, ReuseIDs: true}
			for b.Loop() {
				g.Tick()
			}
		})
	}
}
