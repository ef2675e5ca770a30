package azuretest

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
)

// Where every [Cloud] is. Clouds share nothing, although they have the same names.
const (
	SubscriptionID = "00000000-0000-4000-8000-000000000001"
	ResourceGroup  = "demo"
	Region         = "westeurope"
)

// Cloud is a resource group in a simulated Azure. Get one from [New]. It is safe
// for concurrent use.
type Cloud struct {
	mu     sync.Mutex
	sim    *azuresim.Cloud
	sizes  []Size
	faults []*fault
	// unready has the serial numbers of the instances that run and do not work.
	unready map[int]bool
}

// New returns an empty resource group, at the start of the year 2026 in UTC.
func New() *Cloud {
	c := &Cloud{sim: azuresim.New(SubscriptionID, ResourceGroup), sizes: slices.Clone(usualSizes), unready: map[int]bool{}}
	c.sim.ModelLimit, c.sim.EmptyInterfacesNotFound = azuresim.AzureModelLimit, true
	c.sim.BootOutcome = c.startBoot
	c.sim.KeepHistory(history)
	return c
}

// Credential returns a credential that asks nobody for its token.
func (c *Cloud) Credential() azcore.TokenCredential { return c.sim.Credential() }

// ClientOptions returns new options that lead a client to this Cloud, with no
// retries. To watch or fail single requests, add a policy or wrap the Transport.
func (c *Cloud) ClientOptions() *arm.ClientOptions {
	options := c.sim.ClientOptions()
	options.Transport = transport{c}
	return options
}

type transport struct{ cloud *Cloud }

// Do implements policy.Transporter.
func (t transport) Do(req *http.Request) (*http.Response, error) {
	c := t.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	switch path := strings.ToLower(req.URL.Path); {
	case strings.HasSuffix(path, "/skus"):
		err = c.sim.SetSizes(c.sizeList())
	case strings.HasSuffix(path, "/usages"):
		err = c.sim.SetUsages(c.usageList())
	}
	if err != nil {
		return nil, err
	}
	return c.sim.Do(req)
}

// Now returns the Cloud's time.
func (c *Cloud) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sim.Now()
}

// Advance lets time pass, and returns at once. Short times add up, and a negative one does nothing.
func (c *Cloud) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sim.Elapse(d)
}
