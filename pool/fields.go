package pool

import (
	"maps"
	"strconv"

	"github.com/azuremachinepool/azure-machinepool/bootstrap"
	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/lifecycle"
)

// The table in package input declares every input. This file binds its rows to the fields of the public types.
var (
	inputFields    = input.Binding[Inputs]{Rows: input.All(), Fields: bindInputs}
	contractFields = input.Binding[Inputs]{Rows: input.Contract, Fields: bindContract}
	variableFields = input.Binding[Variables]{Rows: input.Variables, Fields: bindVariables}
)

func bindInputs(in *Inputs) input.Fields {
	fields := bindVariables(&in.Variables)
	maps.Copy(fields, bindContract(in))
	return fields
}

func bindContract(in *Inputs) input.Fields {
	parsePayload := func(text string) (bootstrap.Payload, error) { return bootstrap.PayloadFromBase64(text), nil }
	return input.Fields{
		"captf_contract":          input.StringField(&in.Contract),
		"captf_cluster":           bindObjectRef(&in.Cluster),
		"captf_object":            bindObjectRef(&in.Object),
		"captf_cluster_outputs":   input.RawField(&in.ClusterOutputs),
		"captf_tags":              input.MapField(&in.Tags),
		"machinepool_name":        input.StringField(&in.MachinePoolName),
		"replicas":                input.PointerField(&in.Replicas, input.IntField),
		"bootstrap_data":          input.ScalarField(&in.BootstrapData, parsePayload, bootstrap.Payload.Digest),
		"bootstrap_format":        input.StringField(&in.BootstrapFormat),
		"failure_domains":         input.SliceField(&in.FailureDomains, input.StringField),
		"cluster_failure_domains": input.SliceField(&in.ClusterFailureDomains, input.StringField),
		"kubernetes_version":      input.PointerField(&in.KubernetesVersion, input.StringField),
		"node_labels":             input.MapField(&in.NodeLabels),
		"autoscaling":             bindAutoscaling(&in.Autoscaling),
	}
}

func bindVariables(v *Variables) input.Fields {
	return input.Fields{
		"image_id":                          input.StringField(&v.ImageID),
		"vm_size":                           input.StringField(&v.VMSize),
		"os_disk_size_gib":                  input.PointerField(&v.OSDiskSizeGiB, input.IntField),
		"os_disk_storage_account_type":      input.StringField(&v.OSDiskStorageAccountType),
		"accelerated_networking":            input.PointerField(&v.AcceleratedNetworking, input.BoolField),
		"boot_diagnostics":                  input.PointerField(&v.BootDiagnostics, input.BoolField),
		"encryption_at_host":                input.BoolField(&v.EncryptionAtHost),
		"ip_forwarding":                     input.BoolField(&v.IPForwarding),
		"spot":                              input.BoolField(&v.Spot),
		"trusted_launch":                    input.BoolField(&v.TrustedLaunch),
		"autoscaling_scale_in_cpu_percent":  input.PointerField(&v.AutoscalingScaleInCPUPercent, input.IntField),
		"autoscaling_scale_out_cpu_percent": input.PointerField(&v.AutoscalingScaleOutCPUPercent, input.IntField),
		"additional_tags":                   input.MapField(&v.AdditionalTags),
		"external_cluster_exports":          input.RawField(&v.ExternalClusterExports),
		"autoscaler":                        input.StringField(&v.Autoscaler),
		"roll_max_surge":                    bindSurge(&v.RollMaxSurge),
		"compress_bootstrap":                input.BoolField(&v.CompressBootstrap),
		"extend_ignition":                   input.BoolField(&v.ExtendIgnition),
		"roll_max_unavailable":              bindAllowance(&v.RollMaxUnavailable),
		"roll_paused":                       input.BoolField(&v.RollPaused),
		"roll_token":                        input.StringField(&v.RollToken),
		"roll_on_change":                    input.SliceField(&v.RollOnChange, input.StringField),
		"direct_scaling":                    input.BoolField(&v.DirectScaling),
		"repair_after_minutes":              input.PointerField(&v.RepairAfterMinutes, input.IntField),
		"upgrade_on_model_limit":            flagPair{&v.UpgradeOnModelLimit, &v.NoUpgradeOnModelLimit},
		"os_disk_ephemeral":                 input.StringField(&v.OSDiskEphemeral),
		"data_disks":                        input.SliceField(&v.DataDisks, bindDataDisk),
		"disk_encryption_set_id":            input.StringField(&v.DiskEncryptionSetID),
		"disk_controller_type":              input.StringField(&v.DiskControllerType),
		"marketplace_image":                 input.PointerField(&v.MarketplaceImage, bindMarketplaceImage),
		"image_plan":                        input.PointerField(&v.ImagePlan, bindImagePlan),
		"spot_max_price":                    input.PointerField(&v.SpotMaxPrice, input.FloatField),
		"capacity_reservation_group_id":     input.StringField(&v.CapacityReservationGroupID),
		"subnet_id":                         input.StringField(&v.SubnetID),
		"additional_identity_ids":           input.SliceField(&v.AdditionalIdentityIDs, input.StringField),
		"ipv6":                              input.BoolField(&v.IPv6),
		"extensions":                        input.SliceField(&v.Extensions, bindExtension),
		"load_balancer_backend_pool_ids":    input.SliceField(&v.LoadBalancerBackendPoolIDs, input.StringField),
		"confidential_vm":                   input.StringField(&v.ConfidentialVM),
		"ultra_ssd":                         input.BoolField(&v.UltraSSD),
		"zone_balance":                      input.BoolField(&v.ZoneBalance),
		"raw_bootstrap":                     input.BoolField(&v.RawBootstrap),
		"cluster_autoscaler_tags":           input.BoolField(&v.ClusterAutoscalerTags),
		"min_ready_seconds":                 input.PointerField(&v.MinReadySeconds, input.IntField),
		"max_concurrent_drains":             bindDrainLimit(&v.MaxConcurrentDrains),
		"drain_timeout_seconds":             input.PointerField(&v.DrainTimeoutSeconds, input.IntField),
		"max_node_age_hours":                input.PointerField(&v.MaxNodeAgeHours, input.IntField),
		"maintenance_windows":               input.SliceField(&v.MaintenanceWindows, bindMaintenanceWindow),
		"os_disk_caching":                   input.StringField(&v.OSDiskCaching),
		"node_taints":                       input.SliceField(&v.NodeTaints, input.StringField),
		"public_ip":                         input.BoolField(&v.PublicIP),
		"public_ip_prefix_id":               input.StringField(&v.PublicIPPrefixID),
		"proximity_placement_group_id":      input.StringField(&v.ProximityPlacementGroupID),
		"host_group_id":                     input.StringField(&v.HostGroupID),
		"single_placement_group":            input.BoolField(&v.SinglePlacementGroup),
		"secondary_ip_count":                input.IntField(&v.SecondaryIPCount),
		"additional_subnet_ids":             input.SliceField(&v.AdditionalSubnetIDs, input.StringField),
	}
}

func bindObjectRef(o *ObjectRef) input.Field {
	return input.Fields{
		"kind":      input.StringField(&o.Kind),
		"name":      input.StringField(&o.Name),
		"namespace": input.StringField(&o.Namespace),
	}
}

func bindAutoscaling(a *Autoscaling) input.Field {
	return input.Fields{
		"enabled": input.BoolField(&a.Enabled),
		"min":     input.IntField(&a.Min),
		"max":     input.IntField(&a.Max),
	}
}

func bindDataDisk(d *DataDisk) input.Field {
	return input.Fields{
		"lun":                  input.IntField(&d.LUN),
		"size_gib":             input.IntField(&d.SizeGiB),
		"storage_account_type": input.StringField(&d.StorageAccountType),
		"caching":              input.StringField(&d.Caching),
		"iops":                 input.PointerField(&d.IOPS, input.IntField),
		"mbps":                 input.PointerField(&d.MBps, input.IntField),
	}
}

func bindMarketplaceImage(m *MarketplaceImage) input.Field {
	return input.Fields{
		"publisher": input.StringField(&m.Publisher),
		"offer":     input.StringField(&m.Offer),
		"sku":       input.StringField(&m.SKU),
		"version":   input.StringField(&m.Version),
	}
}

func bindImagePlan(i *ImagePlan) input.Field {
	return input.Fields{
		"name":      input.StringField(&i.Name),
		"publisher": input.StringField(&i.Publisher),
		"product":   input.StringField(&i.Product),
	}
}

func bindExtension(e *Extension) input.Field {
	return input.Fields{
		"name":                          input.StringField(&e.Name),
		"publisher":                     input.StringField(&e.Publisher),
		"type":                          input.StringField(&e.Type),
		"version":                       input.StringField(&e.Version),
		"settings":                      input.RawField(&e.Settings),
		"protected_settings_secret_url": input.StringField(&e.ProtectedSettingsSecretURL),
		"key_vault_id":                  input.StringField(&e.KeyVaultID),
	}
}

func bindMaintenanceWindow(m *MaintenanceWindow) input.Field {
	return input.Fields{
		"days":       input.SliceField(&m.Days, input.StringField),
		"start":      input.StringField(&m.Start),
		"hours":      input.IntField(&m.Hours),
		"utc_offset": input.StringField(&m.UTCOffset),
	}
}

func bindSurge(surge *lifecycle.Surge) input.Field {
	return input.ScalarField(surge, lifecycle.ParseSurge, lifecycle.Surge.String)
}

func bindDrainLimit(limit *lifecycle.DrainLimit) input.Field {
	return input.ScalarField(limit, lifecycle.ParseDrainLimit, lifecycle.DrainLimit.String)
}

func bindAllowance(allowance *lifecycle.Allowance) input.Field {
	return input.ScalarField(allowance, lifecycle.ParseAllowance, formatAllowance)
}

// formatAllowance gives 0 and 0% the same string, as [lifecycle.Allowance.Equal] does.
func formatAllowance(allowance lifecycle.Allowance) string {
	if allowance.IsZero() {
		return ""
	}
	return allowance.String()
}

// flagPair is the [input.Scalar] of an optional boolean that Go represents as two flags. isFalse takes precedence.
type flagPair struct{ isTrue, isFalse *bool }

func (p flagPair) IsZero() bool   { return !*p.isTrue && !*p.isFalse }
func (p flagPair) SetZero()       { *p.isTrue, *p.isFalse = false, false }
func (p flagPair) Format() string { return strconv.FormatBool(!*p.isFalse) }

func (p flagPair) Parse(text string) error {
	value, err := strconv.ParseBool(text)
	*p.isTrue, *p.isFalse = value, !value
	return err
}
