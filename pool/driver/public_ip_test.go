package driver_test

import (
	"slices"
	"testing"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

const getPublicIPs = "GET publicipaddresses"

func TestPublicIPIsReportedAsExternalIP(t *testing.T) {
	env := newTestEnv(t)
	env.Request.Inputs.Variables.PublicIP = true
	env.Azure.PageSize, env.Azure.OddCase = 2, true
	instances, scaleSet := env.mustSettle().Status.Outputs.Instances, env.Azure.ScaleSets()[0]
	if len(instances) != 3 {
		t.Fatalf("got %d instances, expected 3", len(instances))
	}
	for index, instance := range scaleSet.Instances {
		want := []pool.Address{
			{Type: pool.AddressInternalIP, Address: instance.Address()},
			{Type: pool.AddressExternalIP, Address: instance.PublicAddress()},
			{Type: pool.AddressHostname, Address: instance.Hostname(scaleSet.Name)},
		}
		if got := instances[index].Addresses; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestPublicIPListIsOptional(t *testing.T) {
	env := newTestEnv(t)
	env.Request.Inputs.Variables.PublicIP = true
	env.respondAlways(getPublicIPs, newErrorResponse(403, "AuthorizationFailed"))
	if result := env.mustSettle(); len(result.Tolerated) != 1 || len(result.Status.Outputs.Instances[0].Addresses) != 2 {
		t.Errorf("got %+v, expected one tolerated error and no ExternalIP", result)
	}
}

func TestPublicIPsAreListedOnlyIfNeeded(t *testing.T) {
	if env := newSettledEnv(t); env.countCalls(getPublicIPs) > 0 {
		t.Errorf("a pool without public_ip made the calls %q", env.calls)
	}
	env := newSettledEnv(t, func(o *driver.Options) { o.NoAddresses = true })
	env.Request.Inputs.Variables.PublicIP = true
	if env.mustSettle(); env.countCalls(getPublicIPs) > 0 {
		t.Errorf("with NoAddresses it made the calls %q", env.calls)
	}
}
