// Package exports reads what a cluster hands to its machine pools: where they
// live, their network and identity, and the cloud provider's configuration.
//
// Unknown keys are allowed, because the schema grows. Nothing here assumes
// Azure's public cloud.
package exports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/azuremachinepool/azure-machinepool/internal/quote"
)

// Schema is the value that the exports' "schema" key must have.
const Schema = "captf.io/azure-cluster/v1"

// ErrNone means that there are no exports: the document is empty, null or {}.
var ErrNone = errors.New("there are no cluster exports")

// Exports are the parts of a cluster's exports that a pool uses. Each field
// holds the key of the same name in snake case.
//
// CloudProviderConfig may hold secrets: the values of keys that end in "secret"
// or "password", at any depth and in any letter case, such as aadClientSecret.
// Exports hide them from fmt and log/slog. They cannot do so from an unexported
// field, where fmt calls no method, or inside another value that is logged as JSON.
// Their JSON form keeps the secrets, since [Parse] reads it back and nodes need them.
type Exports struct {
	SubscriptionID    string
	Region            string
	ResourceGroupName string
	// FailureDomains are the cluster's zones, sorted. A region without zones has none.
	FailureDomains    []string
	WorkerSubnetID    string
	AdminUsername     string
	AdminSSHPublicKey string
	Worker            Worker
	// CloudProviderConfig is a JSON object with every key as exported, or nil.
	CloudProviderConfig json.RawMessage
}

// Worker holds what the cluster made for its worker nodes.
type Worker struct {
	IdentityID                 string
	IdentityClientID           string
	NetworkSecurityGroupID     string
	ApplicationSecurityGroupID string
	// NoApplicationSecurityGroup says that workers are in no such group, and
	// ApplicationSecurityGroupID must then be empty. An empty ID alone is a fault,
	// since the cluster may only be late in publishing it.
	NoApplicationSecurityGroup bool `json:",omitempty"`
	// NoIdentity says that workers have no managed identity from the cluster.
	// IdentityID and IdentityClientID must then be empty.
	NoIdentity bool `json:",omitempty"`
	// NoNetworkSecurityGroup says that workers' NICs have no security group, as when
	// the subnet has one. NetworkSecurityGroupID must then be empty.
	NoNetworkSecurityGroup bool `json:",omitempty"`
}

// KeyError is a fault in one key of the exports.
type KeyError struct {
	// Key is the key's path, such as "worker.identity_id".
	Key string
	// Reason says what is wrong and what to do.
	Reason string
	// Missing is true if the key is absent, null or empty, and not wrong. The
	// cluster may not have published it yet.
	Missing bool
}

// Error gives the key and the reason.
func (e *KeyError) Error() string { return e.Key + ": " + e.Reason }

// Source tells which of two documents applies.
type Source string

// The sources of exports, named for their inputs.
const (
	// Cluster is what the cluster itself exported.
	Cluster Source = "captf_cluster_outputs"
	// External is what the user wrote for an externally managed cluster.
	External Source = "external_cluster_exports"
)

// Choose returns the document that applies: the cluster's, unless it is empty,
// null or {}. Pass it to [Parse].
func Choose(cluster, external []byte) ([]byte, Source) {
	if isNone(cluster) {
		return external, External
	}
	return cluster, Cluster
}

// Parse reads a document, checking its syntax, its schema and the types of the
// keys that it knows. A missing key leaves its field empty, for
// [Exports.Validate] to report. It also rejects a region or a zone with characters that
// would alter a URL or a message, so both are safe to use before validation.
//
// It also reads what encoding/json makes of an [Exports], which has the fields'
// Go names and no schema, so typed exports can be a pool's input. It knows that
// form by the key "SubscriptionID", and holds it to the same types and limits.
//
// The error is [ErrNone], a syntax error, or joins a [KeyError] for each fault.
// With a wrong schema, that is the only fault. A document may have 4 MiB, 64
// levels, and 100 zones of 64 bytes each.
func Parse(document []byte) (Exports, error) {
	if len(document) > maxDocument {
		return Exports{}, fmt.Errorf("the exports have %d bytes, and the limit is %d; make them smaller", len(document), maxDocument)
	}
	if isNone(document) {
		return Exports{}, ErrNone
	}
	e, schema, faults, err := decode(document)
	if err != nil {
		return Exports{}, fmt.Errorf("the exports are not a JSON object: %w", err)
	}
	if schema != Schema {
		return Exports{}, &KeyError{Key: "schema", Reason: fmt.Sprintf("is %s; use the exports of an Azure cluster, with schema %q",
			quote.Text(schema), Schema)}
	}
	if err := errors.Join(append(faults, checkZones(e.FailureDomains), checkRegion(e.Region))...); err != nil {
		return Exports{}, err
	}
	slices.Sort(e.FailureDomains)
	e.FailureDomains = slices.Compact(e.FailureDomains)
	return e, nil
}

func isNone(document []byte) bool {
	text := bytes.TrimSpace(document)
	if inner, ok := bytes.CutPrefix(text, []byte("{")); ok {
		return string(bytes.TrimSpace(inner)) == "}"
	}
	return len(text) == 0 || string(text) == "null"
}
