// Command controller is a Cluster API infrastructure provider for machine pools
// on Azure scale sets. It signs in to Azure with workload identity.
package main

import (
	"flag"
	"log/slog"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/manager"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/provider"
)

func main() {
	flags := manager.AddFlags(flag.CommandLine)
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))
	if err := run(flags); err != nil {
		ctrl.Log.Error(err, "Stopping")
		os.Exit(1)
	}
}

func run(flags *manager.Flags) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	// The token's path comes from AZURE_FEDERATED_TOKEN_FILE. The empty IDs of the
	// controller's own identity default to AZURE_TENANT_ID and AZURE_CLIENT_ID.
	newCredential := func(identity provider.Identity) (azcore.TokenCredential, error) {
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: azcore.ClientOptions{Cloud: flags.Cloud},
			TenantID:      identity.TenantID, ClientID: identity.ClientID,
		})
	}
	ctx := ctrl.SetupSignalHandler()
	mgr, err := manager.New(ctx, flags, config, manager.Environment{NewCredential: newCredential})
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
