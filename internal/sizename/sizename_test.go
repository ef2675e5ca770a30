package sizename_test

import (
	"testing"

	"github.com/azuremachinepool/azure-machinepool/internal/sizename"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

func TestGuessesAgreeWithRecordedSizeLists(t *testing.T) {
	for region, file := range map[string]string{
		"eastus": "skus_eastus_2020_full.json", "southcentralus": "skus_southcentralus_2025_converted.json",
	} {
		var reader vmsize.SizesReader
		_, err := reader.AddJSON(fixture.Recorded(t, file))
		sizes := reader.Sizes().All(region)
		if fixture.Check(t, err); len(sizes) == 0 {
			t.Fatalf("%s has no sizes", file)
		}
		for _, size := range sizes {
			name, ok := sizename.Parse(size.Name())
			if !ok {
				t.Errorf("%s does not follow the naming convention", size.Name())
			}
			for feature, isGuessedMissing := range map[vmsize.Feature]bool{
				vmsize.PremiumStorage:        name.LacksPremiumStorage(),
				vmsize.AcceleratedNetworking: name.LacksAcceleratedNetworking(),
				vmsize.Spot:                  name.IsFirstBSeries() || name.IsPromo(),
				vmsize.SCSI:                  name.IsNVMeOnly(),
				vmsize.NVMe:                  name.IsLikelySCSIOnly(),
			} {
				if isGuessedMissing && size.Supports(feature) {
					t.Errorf("%s has %s in %s, and the guess is that it does not", size.Name(), feature, file)
				}
			}
			if name.IsArm() != (size.Node().Architecture == "arm64") {
				t.Errorf("%s: got IsArm %t for %s", size.Name(), name.IsArm(), size.Node().Architecture)
			}
			if name.IsConfidential() != size.Supports(vmsize.ConfidentialVM) {
				t.Errorf("%s: got IsConfidential %t", size.Name(), name.IsConfidential())
			}
		}
	}
}
