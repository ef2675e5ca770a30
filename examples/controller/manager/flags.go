package manager

import (
	"errors"
	"flag"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
)

// Flags are the command's options.
type Flags struct {
	// Cloud is where the credential must sign in, too.
	Cloud cloud.Configuration

	namespace             string
	watchFilter           string
	ownIdentityNamespaces []string
	leaderElect           bool
	workers               int
	shareListsFor         time.Duration
	metricsAddress        string
	healthAddress         string
	webhookCertDir        string
	webhookHost           string
	webhookPort           int
}

// clouds have the names that azure.json uses.
var clouds = map[string]cloud.Configuration{
	"AzurePublicCloud":       cloud.AzurePublic,
	"AzureChinaCloud":        cloud.AzureChina,
	"AzureUSGovernmentCloud": cloud.AzureGovernment,
}

// AddFlags defines the flags in a set. The result has their values once that is parsed.
func AddFlags(set *flag.FlagSet) *Flags {
	f := &Flags{Cloud: cloud.AzurePublic, webhookPort: 9443}
	set.StringVar(&f.namespace, "namespace", "", "the one namespace whose pools to reconcile, in place of all")
	set.StringVar(&f.watchFilter, "watch-filter", "",
		"reconcile only the pools whose label cluster.x-k8s.io/watch-filter has this value")
	set.Func("own-identity-namespaces",
		`the namespaces, separated by commas, whose pools may use the controller's own identity, or "*" for all`,
		f.addOwnIdentityNamespaces)
	set.BoolVar(&f.leaderElect, "leader-elect", true, "hold a lease, so that only one copy works at a time")
	set.IntVar(&f.workers, "workers", 10, "how many pools to reconcile at once")
	set.DurationVar(&f.shareListsFor, "share-lists-for", 15*time.Second, "how long the pools of one resource group may share a list from Azure, or 0 for not at all")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", "0", `where to serve /metrics, or "0" for nowhere`)
	set.StringVar(&f.healthAddress, "health-probe-bind-address", "0", `where to serve /healthz and /readyz, or "0" for nowhere`)
	set.StringVar(&f.webhookCertDir, "webhook-cert-dir", "", "the folder with the webhook's tls.crt and tls.key; without it there is no webhook")
	set.Func("webhook-bind-address", `where to serve the webhook (default ":9443")`, f.setWebhookAddress)
	set.Func("azure-cloud", "AzurePublicCloud (the default), AzureChinaCloud or AzureUSGovernmentCloud", f.setCloud)
	return f
}

func (f *Flags) addOwnIdentityNamespaces(list string) error {
	f.ownIdentityNamespaces = append(f.ownIdentityNamespaces, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	return nil
}

func (f *Flags) setWebhookAddress(address string) (err error) {
	var port string
	if f.webhookHost, port, err = net.SplitHostPort(address); err == nil {
		f.webhookPort, err = strconv.Atoi(port)
	}
	return err
}

func (f *Flags) setCloud(name string) error {
	configuration, known := clouds[name]
	if !known {
		return errors.New("use AzurePublicCloud, AzureChinaCloud or AzureUSGovernmentCloud")
	}
	f.Cloud = configuration
	return nil
}
