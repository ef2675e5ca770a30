package exports

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

// contractForm is the document that a cluster exports.
type contractForm struct {
	Schema              string    `json:"schema"`
	SubscriptionID      string    `json:"subscription_id"`
	Region              string    `json:"region"`
	ResourceGroupName   string    `json:"resource_group_name"`
	FailureDomains      zoneKeys  `json:"failure_domains"`
	WorkerSubnetID      string    `json:"worker_subnet_id"`
	AdminUsername       string    `json:"admin_username"`
	AdminSSHPublicKey   string    `json:"admin_ssh_public_key"`
	CloudProviderConfig rawObject `json:"cloud_provider_config"`
	Worker              struct {
		IdentityID                 string `json:"identity_id"`
		IdentityClientID           string `json:"identity_client_id"`
		NetworkSecurityGroupID     string `json:"network_security_group_id"`
		ApplicationSecurityGroupID string `json:"application_security_group_id"`
		NoApplicationSecurityGroup bool   `json:"no_application_security_group"`
		NoIdentity                 bool   `json:"no_identity"`
		NoNetworkSecurityGroup     bool   `json:"no_network_security_group"`
	} `json:"worker"`
}

// goForm is what encoding/json makes of an [Exports].
type goForm struct {
	Exports
	// One zone more than the limit is enough to refuse them.
	FailureDomains      [maxZones + 1]*string
	CloudProviderConfig rawObject
}

// decode reads either form. faults has a [KeyError] for each key of the wrong type.
func decode(document []byte) (e Exports, schema string, faults []error, err error) {
	var keys struct {
		Schema         jsontext.Value `json:"schema"`
		SubscriptionID jsontext.Value
	}
	if err := jsonread.Unmarshal(document, &keys); err != nil {
		return e, "", nil, err
	}
	reported := map[string]bool{}
	report := jsonread.SkipWrongTypes(func(path string, got, want jsonread.Kind) {
		if !reported[path] {
			reported[path] = true
			faults = append(faults, &KeyError{Key: path, Reason: fmt.Sprintf("is %s; make it %s", got, want)})
		}
	})
	if keys.Schema == nil && keys.SubscriptionID != nil {
		var f goForm
		err = jsonread.Unmarshal(document, &f, report)
		e = f.Exports
		e.FailureDomains, e.CloudProviderConfig = ptr.Values(f.FailureDomains[:]), f.CloudProviderConfig.text
		return e, Schema, faults, err
	}
	var f contractForm
	err = jsonread.Unmarshal(document, &f, report)
	return Exports{
		SubscriptionID: f.SubscriptionID, Region: f.Region, ResourceGroupName: f.ResourceGroupName,
		FailureDomains: f.FailureDomains.names, WorkerSubnetID: f.WorkerSubnetID,
		AdminUsername: f.AdminUsername, AdminSSHPublicKey: f.AdminSSHPublicKey,
		Worker: Worker(f.Worker), CloudProviderConfig: f.CloudProviderConfig.text,
	}, f.Schema, faults, err
}

// zoneKeys are the keys of an object, up to one more than the limit on zones.
type zoneKeys struct{ names []string }

// UnmarshalJSON implements [json.Unmarshaler].
func (z *zoneKeys) UnmarshalJSON(value []byte) error {
	for name := range jsonread.NewCursor(value).Fields {
		if len(z.names) > maxZones {
			break
		}
		z.names = append(z.names, name)
	}
	return nil
}

// rawObject is an object as it was written. Null leaves it empty.
type rawObject struct{ text []byte }

// UnmarshalJSON implements [json.Unmarshaler].
func (o *rawObject) UnmarshalJSON(value []byte) error {
	if string(value) != "null" {
		o.text = bytes.Clone(value)
	}
	return nil
}
