package capz

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/vmsize"
)

// azureMachinePool has exactly the fields that the converter handles. Its strict decoder reports every other.
type azureMachinePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   poolSpec        `json:"spec"`
	Status json.RawMessage `json:"status"`
}

type poolSpec struct {
	Location               string            `json:"location"`
	AdditionalTags         map[string]string `json:"additionalTags"`
	Identity               string            `json:"identity"`
	UserAssignedIdentities []struct {
		ProviderID string `json:"providerID"`
	} `json:"userAssignedIdentities"`
	SystemAssignedIdentityRole map[string]string `json:"systemAssignedIdentityRole"`
	Strategy                   struct {
		Type          string `json:"type"`
		RollingUpdate struct {
			MaxSurge       *intstr.IntOrString `json:"maxSurge"`
			MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
			DeletePolicy   string              `json:"deletePolicy"`
		} `json:"rollingUpdate"`
	} `json:"strategy"`
	OrchestrationMode string       `json:"orchestrationMode"`
	ZoneBalance       bool         `json:"zoneBalance"`
	ProviderID        string       `json:"providerID"`
	ProviderIDList    []string     `json:"providerIDList"`
	Template          poolTemplate `json:"template"`
}

type poolTemplate struct {
	VMSize                 string     `json:"vmSize"`
	Image                  image      `json:"image"`
	OSDisk                 osDisk     `json:"osDisk"`
	DataDisks              []dataDisk `json:"dataDisks"`
	SSHPublicKey           string     `json:"sshPublicKey"`
	AdditionalCapabilities struct {
		UltraSSDEnabled bool `json:"ultraSSDEnabled"`
	} `json:"additionalCapabilities"`
	Diagnostics struct {
		Boot struct {
			StorageAccountType string `json:"storageAccountType"`
		} `json:"boot"`
	} `json:"diagnostics"`
	TerminateNotificationTimeout *int            `json:"terminateNotificationTimeout"`
	SecurityProfile              securityProfile `json:"securityProfile"`
	SpotVMOptions                *struct {
		MaxPrice       *resource.Quantity `json:"maxPrice"`
		EvictionPolicy string             `json:"evictionPolicy"`
	} `json:"spotVMOptions"`
	VMExtensions                []vmExtension      `json:"vmExtensions"`
	DisableVMBootstrapExtension *bool              `json:"disableVMBootstrapExtension"`
	SubnetName                  string             `json:"subnetName"`
	AcceleratedNetworking       *bool              `json:"acceleratedNetworking"`
	NetworkInterfaces           []networkInterface `json:"networkInterfaces"`
}

type image struct {
	ID             string `json:"id"`
	ComputeGallery *struct {
		galleryImage `json:",inline"`
		Plan         imageOffer `json:"plan"`
	} `json:"computeGallery"`
	SharedGallery *struct {
		galleryImage `json:",inline"`
		imageOffer   `json:",inline"`
	} `json:"sharedGallery"`
	Marketplace *struct {
		imageOffer      `json:",inline"`
		Version         string `json:"version"`
		ThirdPartyImage bool   `json:"thirdPartyImage"`
	} `json:"marketplace"`
}

type galleryImage struct {
	SubscriptionID string `json:"subscriptionID"`
	ResourceGroup  string `json:"resourceGroup"`
	Gallery        string `json:"gallery"`
	Name           string `json:"name"`
	Version        string `json:"version"`
}

type imageOffer struct {
	Publisher string `json:"publisher"`
	Offer     string `json:"offer"`
	SKU       string `json:"sku"`
}

type osDisk struct {
	OSType           string       `json:"osType"`
	DiskSizeGB       *int         `json:"diskSizeGB"`
	CachingType      pool.Caching `json:"cachingType"`
	DiffDiskSettings *struct {
		Option    string           `json:"option"`
		Placement vmsize.Placement `json:"placement"`
	} `json:"diffDiskSettings"`
	ManagedDisk struct {
		managedDisk     `json:",inline"`
		SecurityProfile struct {
			SecurityEncryptionType pool.ConfidentialVM `json:"securityEncryptionType"`
		} `json:"securityProfile"`
	} `json:"managedDisk"`
}

type dataDisk struct {
	NameSuffix  string       `json:"nameSuffix"`
	LUN         *int         `json:"lun"`
	DiskSizeGB  int          `json:"diskSizeGB"`
	CachingType pool.Caching `json:"cachingType"`
	ManagedDisk managedDisk  `json:"managedDisk"`
}

type managedDisk struct {
	StorageAccountType pool.DiskType `json:"storageAccountType"`
	DiskEncryptionSet  struct {
		ID string `json:"id"`
	} `json:"diskEncryptionSet"`
}

type securityProfile struct {
	EncryptionAtHost bool   `json:"encryptionAtHost"`
	SecurityType     string `json:"securityType"`
	UEFISettings     struct {
		SecureBootEnabled *bool `json:"secureBootEnabled"`
		VTPMEnabled       *bool `json:"vTpmEnabled"`
	} `json:"uefiSettings"`
}

type vmExtension struct {
	Name              string          `json:"name"`
	Publisher         string          `json:"publisher"`
	Version           string          `json:"version"`
	Settings          json.RawMessage `json:"settings"`
	ProtectedSettings json.RawMessage `json:"protectedSettings"`
}

type networkInterface struct {
	SubnetName            string `json:"subnetName"`
	PrivateIPConfigs      int    `json:"privateIPConfigs"`
	AcceleratedNetworking *bool  `json:"acceleratedNetworking"`
}
