package pool

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/azuremachinepool/azure-machinepool/exports"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/model"
	"github.com/azuremachinepool/azure-machinepool/internal/quote"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
	"github.com/azuremachinepool/azure-machinepool/naming"
)

const (
	maxRollToken = 256
	// maxAdditionalIdentities keeps the State small, since it records each identity.
	maxAdditionalIdentities = 50
)

var (
	vmSize   = regexp.MustCompile(`^(?i:Standard|Basic)_[A-Za-z0-9_-]+$`)
	defaults = Variables{}.withDefaults()
)

// check adds the faults of variables that have their defaults. It returns the
// image that it parsed, with its placeholders not yet filled.
func (v Variables) check(fs *faults, checkThresholds bool) model.Image {
	image := v.checkValues(fs, checkThresholds)
	v.checkAzureConstraints(fs)
	return image
}

// checkValues is the part of check whose faults leave the scale set's name undefined.
//
// The rows check ranges, choices and resource IDs, so a new variable needs a line
// here only for a rule that its row cannot give, such as a conflict with another.
func (v Variables) checkValues(fs *faults, checkThresholds bool) model.Image {
	if !checkThresholds { // the defaults are valid
		v.AutoscalingScaleInCPUPercent, v.AutoscalingScaleOutCPUPercent = defaults.AutoscalingScaleInCPUPercent, defaults.AutoscalingScaleOutCPUPercent
	}
	rows := rowFaults(variableFields.Check(v))
	image := v.checkImage(fs)
	if !vmSize.MatchString(v.VMSize) {
		fs.add(ErrInvalid, "vm_size", "%s is not a VM size; write it in full, like Standard_D4s_v5", quote.Text(v.VMSize))
	}
	rows.report(fs, "os_disk_size_gib", "os_disk_storage_account_type")
	if t := v.thresholds(); rows.report(fs, "autoscaling_scale_in_cpu_percent", "autoscaling_scale_out_cpu_percent") && t.Validate() != nil {
		fs.add(ErrInvalid, "autoscaling_scale_in_cpu_percent", "%d is not below autoscaling_scale_out_cpu_percent, %d; lower it", t.ScaleIn, t.ScaleOut)
	}
	fs.addAll(ErrInvalid, "additional_tags", naming.CheckAdditionalTags(v.AdditionalTags))
	v.checkExternalSchema(fs)
	rows.report(fs, "autoscaler")
	v.checkRoll(fs)
	if v.UpgradeOnModelLimit && v.NoUpgradeOnModelLimit {
		fs.add(ErrInvalid, "upgrade_on_model_limit",
			"UpgradeOnModelLimit and NoUpgradeOnModelLimit are both true; keep one of them")
	}
	v.checkDisks(fs, &rows)
	v.checkOptions(fs, &rows)
	v.checkConfidentialVM(fs, &rows)
	v.checkExtensions(fs, &rows)
	v.checkOSDiskCaching(fs, &rows)
	v.checkNetwork(fs, &rows)
	v.checkPlacement(fs)
	v.parseTaints(fs)
	v.checkRawBootstrap(fs)
	v.checkAutoscalerTags(fs)
	fs.addAll(ErrInvalid, "max_concurrent_drains", v.MaxConcurrentDrains.Validate())
	v.windows(fs)
	fs.addInvalid(rows...)
	return image
}

// rowFaults are the faults that the rows found and that are not reported yet. A
// check reports one early to keep it next to related faults, or to build on its result.
type rowFaults []input.Fault

// report moves the faults of these paths, and of their items, to fs. It returns true if there were none.
func (r *rowFaults) report(fs *faults, paths ...string) (valid bool) {
	before := len(*r)
	*r = slices.DeleteFunc(*r, func(f input.Fault) bool {
		matches := slices.Contains(paths, f.Path) || slices.Contains(paths, rootOf(f.Path))
		if matches {
			fs.addInvalid(f)
		}
		return matches
	})
	return len(*r) == before
}

// checkOptions adds the faults in the variables that name other resources, and in the Spot price.
func (v Variables) checkOptions(fs *faults, rows *rowFaults) {
	rows.report(fs, "disk_encryption_set_id", "capacity_reservation_group_id", "subnet_id")
	if n := len(v.AdditionalIdentityIDs); n > maxAdditionalIdentities {
		fs.add(ErrInvalid, "additional_identity_ids", "has %d identities; keep at most %d", n, maxAdditionalIdentities)
	}
	rows.report(fs, "additional_identity_ids")
	if v.Spot && v.CapacityReservationGroupID != "" {
		fs.add(ErrInvalid, "capacity_reservation_group_id", "is set and so is spot, which cannot use a reservation; keep one of them")
	}
	if v.SpotMaxPrice != nil {
		v.checkPrice(fs, *v.SpotMaxPrice)
	}
}

func (v Variables) checkPrice(fs *faults, price float64) {
	if !v.Spot {
		fs.add(ErrInvalid, "spot_max_price", "is set and spot is not; set spot, or remove the price")
	}
	rounded, _ := strconv.ParseFloat(model.PriceText(price), 64)
	if rounded != price || math.IsInf(price, 0) || (price < 0 && price != model.NoMaxPrice) {
		fs.add(ErrInvalid, "spot_max_price", "%v is not a valid price; use US dollars from 0.00001, with at most five decimals, or -1 for no limit", price)
	}
}

func (v Variables) checkRawBootstrap(fs *faults) {
	const format = "is set and so is %s, which would change the bootstrap data; keep one of them"
	if v.RawBootstrap && v.CompressBootstrap {
		fs.add(ErrInvalid, "raw_bootstrap", format, "compress_bootstrap")
	}
	if v.RawBootstrap && v.ExtendIgnition {
		fs.add(ErrInvalid, "raw_bootstrap", format, "extend_ignition")
	}
}

func (v Variables) checkRoll(fs *faults) {
	if v.RollMaxSurge != lifecycle.SurgeCount(0) && v.RollMaxSurge != lifecycle.SurgePercent(0) {
		fs.addAll(ErrInvalid, "roll_max_surge", v.RollMaxSurge.Validate())
	} else if v.RollMaxUnavailable.IsZero() {
		fs.add(ErrInvalid, "roll_max_surge", "is %v and roll_max_unavailable is 0, so a roll could neither add nor remove an instance; raise one of them", v.RollMaxSurge)
	}
	fs.addAll(ErrInvalid, "roll_max_unavailable", v.RollMaxUnavailable.Validate())
	if len(v.RollToken) > maxRollToken {
		fs.add(ErrInvalid, "roll_token", "has %d bytes; use at most %d", len(v.RollToken), maxRollToken)
	} else if !utf8.ValidString(v.RollToken) {
		fs.add(ErrInvalid, "roll_token", "is not UTF-8; use text")
	}
	checkRollOnChange(fs, v.RollOnChange)
}

func (v Variables) checkExternalSchema(fs *faults) {
	if text := strings.TrimSpace(string(v.ExternalClusterExports)); text == "" || text == "null" {
		return
	}
	_, err := exports.Parse(v.ExternalClusterExports)
	if errors.Is(err, exports.ErrNone) {
		err = &exports.KeyError{Key: "schema", Reason: "is missing; give whole exports with schema " + exports.Schema + ", or null"}
	}
	fs.addExports(exports.External, err)
}

// addExports adds the exports package's errors with their paths. A key that is
// missing from the cluster's exports may still arrive, so it is ErrMissing. In the
// user's external exports it is ErrInvalid.
func (fs *faults) addExports(source exports.Source, err error) {
	for _, e := range joined(err) {
		var key *exports.KeyError
		switch {
		case errors.Is(e, exports.ErrNone):
			fs.add(ErrMissing, string(exports.External), "is not set and captf_cluster_outputs is empty; "+
				"wait for the cluster's exports, or set external_cluster_exports for an externally managed cluster")
		case !errors.As(e, &key):
			fs.add(ErrInvalid, string(source), "%v", e)
		case key.Missing && source == exports.Cluster:
			fs.add(ErrMissing, string(source)+"."+key.Key, "%s", key.Reason)
		default:
			fs.add(ErrInvalid, string(source)+"."+key.Key, "%s", key.Reason)
		}
	}
}
