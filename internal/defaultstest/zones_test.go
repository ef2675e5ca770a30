package defaultstest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/azuretest"
)

func TestDefaultZonesOfferTheSize(t *testing.T) {
	cases := map[string][]string{"two zones": {"1", "3"}, "one zone": {"2"}, "no zone": {}}
	forEachCase(t, cases, allModes, []int{2}, func(p *testPool, offeredZones []string) {
		p.variables.VMSize = "Standard_D4s_v5"
		p.Intercept = func(request *http.Request, next policy.Transporter) (*http.Response, error) {
			if !strings.HasSuffix(request.URL.Path, "/skus") {
				return next.Do(request)
			}
			page := fmt.Sprintf(`{"value": [{"resourceType": "virtualMachines", "name": %q, "locations": [%q],
				"locationInfo": [{"location": %[2]q, "zones": %s}],
				"capabilities": [{"name": "vCPUs", "value": "4"}, {"name": "MemoryGB", "value": "16"},
				{"name": "PremiumIO", "value": "True"}, {"name": "AcceleratedNetworkingEnabled", "value": "True"}]}]}`,
				p.variables.VMSize, azuretest.Region, fixture.Encode(p.t, offeredZones))
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(page)), Request: request}, nil
		}
		for _, edit := range []func(){func() {}, func() { p.SetVersion(newVersion) }, p.loseState} {
			edit()
			p.assertSettlesAt(2, time.Hour)
			if actual := azuresim.At[[]any](p.getOnlyScaleSet().Model, "zones"); fmt.Sprint(actual) != fmt.Sprint(offeredZones) {
				p.t.Errorf("the scale set has the zones %v, expected %v", actual, offeredZones)
			}
		}
		if p.warnings[pool.WarnZoneGone] {
			p.t.Errorf("got the warning %s, although the cluster has all its zones", pool.WarnZoneGone)
		}
	})
}
