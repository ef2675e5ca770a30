package sandbox

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
)

// CreateAzureCluster makes it a CAPZ cluster, with the objects in capz-cluster.yaml.
func (c *Cluster) CreateAzureCluster(ctx context.Context) error {
	cluster, err := c.readCluster(ctx, c.api)
	if err := errors.Join(err, c.api.CreateFromFile(ctx, "sandbox/capz-cluster.yaml", c.Namespace)); err != nil {
		return err
	}
	before := cluster.DeepCopy()
	cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{
		APIGroup: capz.GroupVersion.Group, Kind: capz.ClusterKind, Name: ClusterName,
	}
	return c.api.Patch(ctx, cluster, client.MergeFrom(before))
}

// CreateCloudProviderSecrets creates the azure.json Secret that each new pool names. In a real
// cluster, CAPZ has created it for the AzureMachinePool from which the pool was converted.
func (c *Cluster) CreateCloudProviderSecrets(ctx context.Context) error {
	var pools infrav1.ScaleSetMachinePoolList
	errs := []error{c.api.List(ctx, &pools, client.InNamespace(c.Namespace))}
	for _, p := range pools.Items {
		if name := p.Spec.AzureCluster.CloudProviderSecretName; name != "" && p.Spec.ProviderID == "" {
			var source corev1.Secret
			key := client.ObjectKey{
				Namespace: c.Namespace,
				Name:      ClusterName + "-control-plane" + capz.CloudProviderSecretSuffix,
			}
			if err := c.api.Get(ctx, key, &source); err != nil {
				return err
			}
			err := c.api.Create(ctx, &corev1.Secret{ObjectMeta: c.newMeta(name), Data: source.Data})
			errs = append(errs, client.IgnoreAlreadyExists(err))
		}
	}
	return errors.Join(errs...)
}
