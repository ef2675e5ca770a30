package model

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

// identityTag lists short digests of the additional identities. An identity grants access, so one that leaves
// the inputs must be removed even if the state that claimed it was lost or restored.
const identityTag = "captf.io_additional-identities"

// maxTaggedIdentities is how many digests fit the 256 characters of a tag's value.
const maxTaggedIdentities = 28

func identityDigest(id string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(id)))
	return hex.EncodeToString(sum[:4])
}

// scaleSetTags returns the desired tags, with [identityTag] if there are additional identities and no other tag,
// desired or observed, needs its room.
func (s *Spec) scaleSetTags(observed map[string]*string) map[string]string {
	ids := s.extraIdentities()
	if len(ids) == 0 {
		return s.Tags
	}
	keys := tagKeys(s.Tags)
	maps.Copy(keys, tagKeys(observed))
	if keys[tagKey(identityTag)] = true; len(keys) > naming.MaxTags {
		return s.Tags
	}
	var digests []string
	for _, id := range ids[:min(len(ids), maxTaggedIdentities)] {
		digests = append(digests, identityDigest(id))
	}
	tags := map[string]string{identityTag: strings.Join(digests, ",")}
	maps.Copy(tags, s.Tags)
	return tags
}

// withTaggedIdentities returns the claims, plus the observed [identityTag] and the identities that it lists.
func (c Claims) withTaggedIdentities(observed armcompute.VirtualMachineScaleSet) Claims {
	value := observed.Tags[identityTag]
	if value == nil {
		return c
	}
	all, digests := Claims{tagKey(identityTag): held}, strings.Split(*value, ",")
	for id := range ptr.Value(observed.Identity).UserAssignedIdentities {
		if slices.Contains(digests, identityDigest(id)) {
			all[extraIdentityKey(id)] = held
		}
	}
	maps.Copy(all, c)
	return all
}
