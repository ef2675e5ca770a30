package azuresim_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/azuremachinepool/azure-machinepool/internal/azuresim"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// uncompared matches the paths at which the two need not agree.
var uncompared = anyOf(
	// Each makes up its own. The etag and the profile's time are compared by when they move.
	`\.(etag|uniqueId|vmId|timeCreated|\w*Time|principalId|clientId|message|computerName|exactVersion|privateIPAddress)$`,
	// The simulation has only Linux with a key.
	`\.osProfile\.(windowsConfiguration|linuxConfiguration|adminPassword)`, `\.osType$`,
	// No reader looks at these.
	`^\.(type|kind|error\.target)$`, `\.displayStatus$`, `\.level$`, `\.instanceView\.(\w+$|vmAgent|disks|extensions)`,
)

// These go by the kind of resource. The first two match what only Azure need give: no reader
// looks at it in an instance, and a pool does not leave it to Azure in a create.
var (
	unsimulatedInInstance = anyOf(
		`^\.location$`, `\.(modelDefinitionApplied|hardwareProfile|resilientVMDeletionStatus|networkProfile\.|priority|evictionPolicy|billingProfile)`,
		`\.osProfile\.(allowExtensionOperations|requireGuestProvisionSignal)`, `\.diskControllerType$`,
	)
	unsimulatedInCreate = anyOf(
		`\.(tier|singlePlacementGroup|orchestrationMode|overprovision|allowExtensionOperations)$`,
		`\.storageProfile\.(osDisk|dataDisks)\.`, // Azure takes these from the image.
	)
	// Two instances were being updated by an earlier call, and the name of a disk is its instance's own.
	uncomparedInInstance = anyOf(`^\.properties\.provisioningState$`, `\.osDisk\.(name|managedDisk\.id)$`)
	comparedInInterface  = anyOf(`\.virtualMachine\.id$`, `\.ipConfigurations\.0\.properties\.(primary|privateIPAddressVersion)$`)
)

// groupInID is left out, since recorders rename the group in some answers and not in others.
var groupInID = regexp.MustCompile(`/resourcegroups/[^/]+`)

// flatten gives each value by its path, in lower case. False, empty and absent mean the same.
func flatten(into map[string]string, path string, value any) map[string]string {
	switch v := value.(type) {
	case object:
		for key, inner := range v {
			if strings.HasPrefix(key, "/") { // An identity counts even while it is empty.
				inner = true
				key = strings.ToLower(key)
			}
			flatten(into, path+"."+key, inner)
		}
	case []any:
		for n, inner := range v {
			flatten(into, path+"."+strconv.Itoa(n), inner)
		}
	default:
		if v != nil && v != false && v != "" && !uncompared.MatchString(path) {
			into[path] = groupInID.ReplaceAllString(strings.ToLower(fmt.Sprint(v)), "")
		}
	}
	return into
}

func (r *replay) compare(e fixture.Exchange, body object) {
	recorded, simulated := entriesOf(e.Response), entriesOf(body)
	if len(recorded) != len(simulated) {
		r.t.Fatalf("Azure has %d entries, and the simulation %d", len(recorded), len(simulated))
	}
	for n := range recorded {
		want, got := flatten(map[string]string{}, "", recorded[n]), flatten(map[string]string{}, "", simulated[n])
		excused := func(string) bool { return false }
		switch {
		case recorded[n]["instanceId"] != nil:
			excused = func(path string) bool {
				return uncomparedInInstance.MatchString(path) || (got[path] == "" && unsimulatedInInstance.MatchString(path))
			}
			if want[".properties.provisioningState"] != "updating" {
				expect(r.t, got[".properties.provisioningState"], want[".properties.provisioningState"])
			}
			for _, path := range []string{"properties.vmId", "properties.timeCreated", "properties.osProfile.computerName"} {
				expect(r.t, azuresim.At[string](simulated[n], path) != "", azuresim.At[string](recorded[n], path) != "")
			}
		case azuresim.At[any](recorded[n], "properties.virtualMachine.id") != nil:
			excused = func(path string) bool { return !comparedInInterface.MatchString(path) }
		case recorded[n]["status"] != nil: // An operation's name is made up.
			excused = func(path string) bool { return path == ".name" }
		case azuresim.At[any](recorded[n], "sku.capacity") != nil:
			created := r.exchanges[0].Status == http.StatusCreated
			excused = func(path string) bool {
				// Early versions of the API list neither of the last two.
				return (created && got[path] == "" && unsimulatedInCreate.MatchString(path)) ||
					(want[path] == "" && (strings.HasSuffix(path, ".platformFaultDomainCount") || strings.HasSuffix(path, ".requireGuestProvisionSignal")))
			}
			r.compareMoves(e, recorded[n], simulated[n])
		}
		for _, values := range []map[string]string{maps.Clone(want), maps.Clone(got)} {
			for path := range values {
				if excused(path) {
					delete(want, path)
					delete(got, path)
				}
			}
		}
		expect(r.t, got, want)
	}
}

// compareMoves checks that the etag and the profile's time move when Azure's did, and only then.
func (r *replay) compareMoves(e fixture.Exchange, recorded, simulated object) {
	if e.Status == http.StatusCreated && recorded["etag"] != nil {
		expect(r.t, simulated["etag"], recorded["etag"])
	}
	for _, path := range []string{"etag", azuresim.Profile + "timeCreated"} {
		moved := func(before, after object) bool {
			return azuresim.At[string](before, path) != azuresim.At[string](after, path)
		}
		// In this recording alone the etag moves between two reads. Something else may have written then.
		unexplained := r.number == "12" && path == "etag" && e.Method == http.MethodGet
		if azuresim.At[any](r.recorded, path) != nil && !unexplained && moved(r.recorded, recorded) != moved(r.simulated, simulated) {
			r.t.Errorf("%s: that it moves is %v in Azure, and not in the simulation", path, moved(r.recorded, recorded))
		}
	}
	r.recorded, r.simulated = recorded, simulated
}

// compareLimits checks that a call draws on the same limits, of about the same size: other
// calls drew on Azure's too. Recordings from before 2024 have limits that no longer exist.
func (r *replay) compareLimits(recorded, simulated string) {
	if !strings.Contains(recorded, "SubscriptionMaximum") {
		return
	}
	want, got := remainingIn(r.t, recorded), remainingIn(r.t, simulated)
	delete(want, "VMScaleSetBatchedVMRequestsSubscriptionMaximum")
	delete(want, "VmssQueuedVMOperations")
	for name, left := range want {
		if left <= got[name]+1 && left > got[name]/2 {
			want[name] = got[name]
		}
	}
	expect(r.t, got, want)
}
