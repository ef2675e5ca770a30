package azurejson

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/azuremachinepool/azure-machinepool/internal/jsonread"
)

// The keys that are not strings in cloud-provider-azure v1.37, which matches keys in any letter case.
var (
	booleanKeys = compileKeys(`allowServicePlacement cloudProviderBackoff cloudProviderRateLimit disableAPICallCache
		disableAvailabilitySetNodes disableAzureStackCloud disableOutboundSNAT enableIPTagMutationForExistingPublicIP
		enableMigrateToIPBasedBackendPoolAPI enableMinimumRetryAfter enableVmssFlexNodes excludeMasterFromStandardLB
		listVmssVirtualMachinesWithoutInstanceView serviceGatewayEnabled useFederatedWorkloadIdentityExtension
		useInstanceMetadata useManagedIdentityExtension`)
	integerKeys = compileKeys(`\w+In(Milli)?Seconds cloudProviderBackoff(Duration|Retries)
		cloudProviderRateLimitBucket(Write)? clusterServiceSharedLoadBalancerHealthProbePort
		maximumLoadBalancerRuleCount putVMSSVMBatchSize`)
	numberKeys = compileKeys(`cloudProviderBackoff(Exponent|Jitter) cloudProviderRateLimitQPS(Write)?`)
	// sectionKeys hold objects, or lists of objects, that contain the keys above. Other objects, such as tagsMap,
	// hold the user's strings.
	sectionKeys = compileKeys(`\w+RateLimit multipleStandardLoadBalancerConfigurations`)
)

// compileKeys returns a case-insensitive pattern that matches any of the space-separated patterns.
func compileKeys(patterns string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

// TypeError is a string that cannot be converted to the type of its key.
type TypeError struct {
	// Path is relative to the document, such as "routeRateLimit.cloudProviderRateLimitQPS".
	Path string
	// Expected is the key's type, such as "a whole number".
	Expected string
}

// ConvertStrings replaces each string under a known boolean or numeric key with the value that it spells.
// It stops at the first string that spells none, in key order.
func (c Config) ConvertStrings() *TypeError { return convertObject("", c) }

func convertObject(prefix string, object map[string]any) *TypeError {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if text, isString := object[key].(string); isString {
			value, expected := convertString(key, text)
			if value == nil {
				return &TypeError{prefix + key, expected}
			}
			object[key] = value
		} else if sectionKeys.MatchString(key) {
			if err := convertSection(prefix+key, object[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

func convertSection(path string, section any) *TypeError {
	if object, isObject := section.(map[string]any); isObject {
		return convertObject(path+".", object)
	}
	items, _ := section.([]any)
	for index, item := range items {
		if err := convertSection(path+"["+strconv.Itoa(index)+"]", item); err != nil {
			return err
		}
	}
	return nil
}

// convertString returns text as the type of key, or nil and a description of that type.
func convertString(key, text string) (value any, expected string) {
	switch number, isNumber := jsonread.PlainNumber(text); {
	case booleanKeys.MatchString(key):
		if flag, isBool := jsonread.ParseBool(text); isBool {
			return flag, ""
		}
		return nil, "true or false"
	case integerKeys.MatchString(key):
		if isNumber && !strings.Contains(number, ".") {
			return jsontext.Value(number), ""
		}
		return nil, "a whole number"
	case numberKeys.MatchString(key):
		if isNumber {
			return jsontext.Value(number), ""
		}
		return nil, "a number"
	}
	return text, ""
}
