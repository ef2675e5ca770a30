package scenarios

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/azuremachinepool/azure-machinepool/examples/controller/api/v1alpha1"
)

func TestTheMetricsOfAStuckRoll(t *testing.T) {
	w := newPool(t)
	seen := map[string]bool{}
	// between checks one series, which is a name and the values of its own labels.
	between := func(series string, least, most float64) error {
		value, exists := w.metrics()[series]
		if !exists || value < least || value > most {
			return fmt.Errorf("want %s from %v to %v in %v", series, least, most, w.metrics())
		}
		seen["scaleset_pool_"+strings.Fields(series)[0]] = true
		return nil
	}
	is := func(series string, value float64) error { return between(series, value, value) }
	lacks := func(series string) error {
		_, exists := w.metrics()[series]
		return equal(series+" exists", exists, false)
	}

	// The new version skips a minor one, and its instances never join.
	w.cloud.BreakImage("1.33.0")
	w.setVariable("repair_after_minutes", nil)
	w.setVersion("v1.33.0")
	w.until(func() error { return is("warning VersionSkipsMinor", 1) })
	w.untilHas(infrav1.SettledCondition, "WaitingForInstances")
	w.pass(40 * time.Minute)
	w.must(errors.Join(
		is("desired_instances", 3), is("instances", 4), is("serving_instances", 3), is("up_to_date_instances", 1), is("leaving_instances", 0),
		between("wait_seconds WaitingForInstances", 40*60, 45*60), between("token_age_seconds", 40*60, 4*3600), lacks("token_pending"),
		is("azure_requests_total PUT 201", 2), between("azure_requests_total GET 200", 80, 10000),
	))

	// The ages outlive the controller, and a token that Azure does not take shows.
	w.stop()
	w.start()
	w.until(func() error { return between("wait_seconds WaitingForInstances", 41*60, 4*3600) })
	w.cloud.Throttle(5 * time.Minute)
	w.putToken(secretMark + "-second")
	w.until(func() error {
		return errors.Join(is("token_pending", 1), is("failing Failed", 1), between("azure_requests_total GET 429", 1, 10), is("instances", 4))
	})
	w.must(between("token_age_seconds", 40*60, 4*3600))
	w.until(func() error { return w.hasToken(secretMark + "-second") })
	w.must(errors.Join(between("token_age_seconds", 0, 300), lacks("token_pending"), lacks("failing Failed")))

	// The roll goes on, and sticks in a drain.
	for _, instance := range w.cloud.Instances() {
		w.must(w.cloud.Recover(instance.ProviderID))
	}
	budget := w.forbidEvictions()
	w.untilHas(infrav1.SettledCondition, infrav1.DrainingReason, "disruption budget")
	w.pass(40 * time.Minute)
	w.must(errors.Join(is("leaving_instances", 1), between("wait_seconds WaitingForDeletion", 40*60, 4*3600), lacks("wait_seconds WaitingForInstances")))

	w.edit(w.cluster, func() { w.cluster.Spec.Paused = ptr.To(true) })
	w.untilHas(clusterv1.PausedCondition, clusterv1.PausedReason)
	w.must(errors.Join(is("paused", 1), lacks("instances")))

	rules, err := os.ReadFile("../config/alerts.yaml")
	w.must(err)
	for _, name := range regexp.MustCompile(`scaleset_\w+`).FindAllString(string(rules), -1) {
		w.must(equal("the alerts' metric "+name+" exists", seen[name], true))
	}

	w.edit(w.cluster, func() { w.cluster.Spec.Paused = nil })
	w.must(errors.Join(kube.Delete(w.ctx, budget), kube.Delete(w.ctx, w.machinePool)))
	w.undrained = true
	w.until(func() error {
		return errors.Join(w.nothingIsLeft(), equal("series of a deleted pool", len(w.metrics()), 0))
	})
}

// metrics returns the pool's series, such as "warning QuotaShort".
func (w *world) metrics() map[string]float64 {
	families, err := metrics.Registry.Gather()
	w.must(err)
	all := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			series, ours := strings.TrimPrefix(family.GetName(), "scaleset_pool_"), false
			for _, label := range m.GetLabel() {
				if strings.HasPrefix(label.GetName(), "pool") {
					ours = label.GetValue() == w.name
				} else {
					series += " " + label.GetValue()
				}
			}
			if ours {
				all[series] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
	}
	return all
}
