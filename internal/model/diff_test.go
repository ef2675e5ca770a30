package model

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/input"
	"github.com/azuremachinepool/azure-machinepool/internal/testkit/fixture"
)

func TestEveryConcernIsListed(t *testing.T) {
	var s Spec
	var embedded []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Spec]()) {
		if field.Anonymous {
			embedded = append(embedded, field.Name)
		}
	}
	for _, row := range input.Properties {
		embedded = append(embedded, row.Name)
	}
	slices.Sort(embedded)
	var names []string
	for _, c := range s.concerns() {
		if p, isProperty := c.(property); isProperty {
			names = append(names, p.Name)
		} else {
			names = append(names, reflect.TypeOf(c).Elem().Name())
		}
	}
	if slices.Sort(names); !slices.Equal(names, embedded) {
		t.Errorf("concerns returns %v, and Spec has %v", names, embedded)
	}
}

// [Update.LeaveOutImage] would drop such a change from a retry, and then the update would never end.
func TestNoPropertyOfTheStorageChangesInPlace(t *testing.T) {
	for _, row := range input.Properties {
		if row.Effect != input.InName && strings.Contains(row.Property.Path, ".storageProfile.") {
			t.Errorf("%s needs the effect InName, or code in the concern of its disk", row.Name)
		}
	}
}

// allDifferent returns a spec, and a scale set that differs from it in every concern.
func allDifferent() (Spec, *armcompute.VirtualMachineScaleSet) {
	observed := plainSpec().Create(3, "")
	observed.Properties.UpgradePolicy.Mode = new(armcompute.UpgradeModeRolling)
	return fullSpec(), &observed
}

func TestTheOrderOfADiff(t *testing.T) {
	s, observed := allDifferent()
	update, findings, err := s.Diff(observed, nil)
	fixture.Check(t, err)
	var changed []string
	for _, c := range update.Changes {
		changed = append(changed, c.Field)
	}
	for _, c := range []struct {
		messages []string
		want     string
	}{
		{changed, "vm_size image_id os_disk_size_gib encryption_at_host boot_diagnostics accelerated_networking " +
			"ip_forwarding network_security_group_id application_security_group_id identity_id admin_ssh_public_key " +
			"tags.Größe tags.a tags.b upgrade_policy"},
		{findings.Refused, "failure_domains os_disk_storage_account_type spot trusted_launch " +
			"worker_subnet_id admin_username"},
		{findings.Risky, "image_id os_disk_size_gib accelerated_networking"},
	} {
		var fields []string
		for _, message := range c.messages {
			field, _, _ := strings.Cut(message, ":")
			fields = append(fields, field)
		}
		if got := strings.Join(fields, " "); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestEachConcernDiffsAlone(t *testing.T) {
	s, observed := allDifferent()
	whole, _, err := s.Diff(observed, nil)
	fixture.Check(t, err)

	var changes []Change
	wholeParts, senders := partsOf(t, whole), map[string]int{}
	empty := partsOf(t, s.EmptyUpdate(observed))
	for _, c := range s.concerns() {
		alone, _, err := s.diffOf([]concern{c}, "", observed, nil)
		fixture.Check(t, err)
		changes = append(changes, alone.Changes...)
		for name, part := range partsOf(t, alone) {
			if senders[name]++; name != "storageProfile" && !reflect.DeepEqual(part, wholeParts[name]) {
				t.Errorf("%T alone sends the %s %v, and with the others %v", c, name, part, wholeParts[name])
			}
		}
	}
	if !slices.Equal(changes, whole.Changes) {
		t.Errorf("one by one the changes are %v, and together %v", changes, whole.Changes)
	}
	for name := range wholeParts {
		want := 1
		if name == "storageProfile" { // the image and the OS disk share it
			want = 2
		}
		if empty[name] == nil && senders[name] != want {
			t.Errorf("%d concerns send the %s, want %d", senders[name], name, want)
		}
	}
}

// partsOf returns the top-level keys of an update, and those of its virtualMachineProfile.
func partsOf(t *testing.T, u Update) map[string]any {
	parts := fixture.Object(t, u.Body)
	delete(parts, "properties")
	for name, part := range fixture.Object(t, u.vmProfile()) {
		parts[name] = part
	}
	return parts
}
