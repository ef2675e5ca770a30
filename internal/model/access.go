package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v5"

	"github.com/azuremachinepool/azure-machinepool/internal/ptr"
)

const (
	fieldAdminUser = "admin_username"
	fieldSSHKey    = "admin_ssh_public_key"
)

// access is who can log in to an instance. It comes from the exports.
type access struct {
	AdminUser, SSHKey string
}

func (a access) create(body newBody) {
	linux := a.linuxConfiguration(a.AdminUser)
	linux.ProvisionVMAgent = new(true)
	body.profile.OSProfile.AdminUsername, body.profile.OSProfile.LinuxConfiguration = new(a.AdminUser), linux
}

func (a access) diff(d *differ) {
	have := ptr.Value(d.profile.OSProfile)
	user := cmp.Or(ptr.Value(have.AdminUsername), a.AdminUser)
	if user != a.AdminUser {
		d.refuse(fieldAdminUser, "admin user", user, a.AdminUser)
	}
	keys := sshKeysOf(have.LinuxConfiguration)
	if d.covers(fieldSSHKey) && !slices.Contains(keys, strings.TrimSpace(a.SSHKey)) {
		d.Changes = append(d.Changes, Change{fieldSSHKey, strings.Join(keys, ", "), a.SSHKey})
		// Azure takes a key only in the home of the user that the scale set already has.
		d.osProfile().LinuxConfiguration = a.linuxConfiguration(user)
	}
}

func (a access) describe() []Change {
	return []Change{{Field: fieldAdminUser, To: a.AdminUser}, {Field: fieldSSHKey, To: a.SSHKey}}
}

func (a access) linuxConfiguration(user string) *armcompute.LinuxConfiguration {
	return &armcompute.LinuxConfiguration{
		DisablePasswordAuthentication: new(true),
		SSH: &armcompute.SSHConfiguration{PublicKeys: []*armcompute.SSHPublicKey{
			{Path: new("/home/" + user + "/.ssh/authorized_keys"), KeyData: new(a.SSHKey)},
		}},
	}
}
