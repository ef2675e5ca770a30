package manager

import (
	"flag"
	"io"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
)

func TestTheCloudFlag(t *testing.T) {
	for args, want := range map[string]string{
		"":                                     "https://management.azure.com",
		"--azure-cloud=AzureChinaCloud":        "https://management.chinacloudapi.cn",
		"--azure-cloud=AzureUSGovernmentCloud": "https://management.usgovcloudapi.net",
		"--azure-cloud=China":                  "use AzurePublicCloud, AzureChinaCloud or AzureUSGovernmentCloud",
	} {
		set := flag.NewFlagSet("manager", flag.ContinueOnError)
		set.SetOutput(io.Discard)
		f := AddFlags(set)
		err := set.Parse(strings.Fields(args))
		got := f.Cloud.Services[cloud.ResourceManager].Endpoint
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%q: got %s, want %s", args, got, want)
		}
	}
}
