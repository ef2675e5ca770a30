package sandbox

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// PrepareWebhook creates a certificate for the webhook of config/webhook.yaml, limited to the cluster's namespace.
// Start a controller with args, and then call Install. Cleanup deletes the certificate.
func (c *Cluster) PrepareWebhook() (webhook *envtest.WebhookInstallOptions, args []string, err error) {
	objects, err := ReadManifest("config/webhook.yaml")
	if err != nil {
		return nil, nil, err
	}
	config := objects[len(objects)-1].(*admissionv1.ValidatingWebhookConfiguration)
	config.Name += "-" + c.Namespace
	for i := range config.Webhooks {
		hook := &config.Webhooks[i]
		hook.NamespaceSelector = &metav1.LabelSelector{
			MatchLabels: map[string]string{corev1.LabelMetadataName: c.Namespace},
		}
		// envtest adds its own "/" before the path.
		hook.ClientConfig.Service.Path = new(strings.TrimPrefix(*hook.ClientConfig.Service.Path, "/"))
	}
	webhook = &envtest.WebhookInstallOptions{
		LocalServingHost: "127.0.0.1", MaxTime: Timeout,
		ValidatingWebhooks: []*admissionv1.ValidatingWebhookConfiguration{config},
	}
	if err := webhook.PrepWithoutInstalling(); err != nil {
		return nil, nil, err
	}
	return webhook, []string{
		"--webhook-cert-dir=" + webhook.LocalServingCertDir,
		fmt.Sprintf("--webhook-bind-address=127.0.0.1:%d", webhook.LocalServingPort),
	}, nil
}
