package provider

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

// The library cannot tell a new bootstrap config from a new join token, since both
// only change the bootstrap data. So a new config is given to it as a new roll_token.
// All in this file goes into scale set names: a change to it would roll pools.

// desiredBootstrapConfig names the MachinePool's bootstrap.configRef. It is empty if there is none.
func (s *scope) desiredBootstrapConfig() string {
	if s.machinePool == nil || !s.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef.IsDefined() {
		return ""
	}
	ref := s.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef
	return ref.Kind + "/" + ref.Name
}

// bootstrapConfig names the config that the bootstrap data came from. The
// MachinePool keeps the old Secret until a new config has made its own, and a
// roll that started before then would give new nodes the old data.
func (s *scope) bootstrapConfig() string {
	desired, owner := s.desiredBootstrapConfig(), metav1.GetControllerOf(&s.bootstrapData)
	if desired != "" && owner != nil && strings.HasPrefix(owner.APIVersion, s.machinePool.Spec.Template.Spec.Bootstrap.ConfigRef.APIGroup+"/") {
		return owner.Kind + "/" + owner.Name
	}
	return desired
}

// rememberFirstBootstrapConfig records the config that adds nothing to the name.
// A pool from before this annotation so keeps its scale set.
func (s *scope) rememberFirstBootstrapConfig() {
	if !metav1.HasAnnotation(s.pool.ObjectMeta, infrav1.FirstBootstrapConfigAnnotation) {
		metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, infrav1.FirstBootstrapConfigAnnotation, s.bootstrapConfig())
	}
}

// rollToken returns the user's token under the unedited first config, and another under each other config or edit.
func (s *scope) rollToken(users string) string {
	config := s.bootstrapConfig()
	first, known := s.pool.Annotations[infrav1.FirstBootstrapConfigAnnotation]
	if revision := s.bootstrap.Configs[config].Revision; revision != "" {
		config += "@" + revision
	} else if !known || first == config {
		return users
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(config+"\n"+users)))
}

// bootstrapRecord is the value of [infrav1.BootstrapAnnotation].
type bootstrapRecord struct {
	// Version is the MachinePool's version when the bootstrap data last matched the config.
	Version string `json:"version,omitempty"`
	// Configs has the KubeadmConfig in use and earlier ones with a revision, by [scope.bootstrapConfig].
	Configs map[string]configRecord `json:"configs,omitempty"`
}

func (s *scope) parseBootstrapRecord() error {
	if text := s.pool.Annotations[infrav1.BootstrapAnnotation]; text != "" && !s.deleting() {
		if err := json.Unmarshal([]byte(text), &s.bootstrap); err != nil {
			return fmt.Errorf("the annotation %s is damaged; restore or remove it", infrav1.BootstrapAnnotation)
		}
	}
	if s.bootstrap.Configs == nil {
		s.bootstrap.Configs = map[string]configRecord{}
	}
	return nil
}

// trackBootstrapConfig updates the pool's annotations, and sets s.bootstrapWait while the data is outdated.
func (s *scope) trackBootstrapConfig(ctx context.Context) error {
	if s.deleting() {
		return nil
	}
	if s.bootstrapConfig() != s.desiredBootstrapConfig() {
		s.bootstrapWait = "waiting for bootstrap data from " + s.desiredBootstrapConfig()
	}
	// An error of the KubeadmConfig must not stop tokens. The record then keeps the scale set's name.
	config, err := s.readKubeadmConfig(ctx)
	if config != nil {
		err = s.observeKubeadmConfig(config)
	}
	if err != nil {
		s.bootstrapWait = err.Error()
	}
	if s.bootstrapWait == "" {
		s.bootstrap.Version = s.machinePool.Spec.Template.Spec.Version
	}
	maps.DeleteFunc(s.bootstrap.Configs, func(name string, r configRecord) bool {
		return name != s.bootstrapConfig() && r.Revision == ""
	})
	text, err := json.Marshal(s.bootstrap)
	if err != nil {
		return err
	}
	err = s.patchPool(ctx, func() {
		s.rememberFirstBootstrapConfig()
		metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, infrav1.BootstrapAnnotation, string(text))
	})
	if err == nil && config != nil && s.bootstrapWait != "" {
		if err := s.requestRotation(ctx, config); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "The next reconcile retries")
		}
	}
	return err
}
