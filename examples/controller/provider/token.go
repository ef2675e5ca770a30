package provider

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// setSentBootstrapData notes when Azure gets new bootstrap data, and so a new join token.
func (s *scope) setSentBootstrapData(result driver.Result, now time.Time) {
	sent := slices.ContainsFunc(result.Plan.Steps[:result.StepsDone], func(step pool.Step) bool {
		return slices.ContainsFunc(step.Changes, func(c pool.FieldChange) bool { return c.Field == "custom_data" })
	})
	// A settled pool has the data too, which matters once the status has been lost.
	if (sent || result.Plan.Settled) && !s.bootstrapDataIsSent() {
		s.pool.Status.BootstrapData = infrav1.SentBootstrapData{Digest: s.bootstrapDataDigest(), Since: metav1.NewTime(now)}
	}
}

func (s *scope) bootstrapDataIsSent() bool {
	return s.pool.Status.BootstrapData.Digest == s.bootstrapDataDigest()
}

func (s *scope) bootstrapDataDigest() string { return computeDigest(s.bootstrapData.Data["value"]) }

func computeDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:6])
}
