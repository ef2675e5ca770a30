package provider

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/azuremachinepool/azure-machinepool/pool"
	"github.com/azuremachinepool/azure-machinepool/pool/driver"
)

// poolLabels name a pool. Prometheus keeps the label "namespace" for the pod that it scrapes.
var poolLabels = []string{"pool_namespace", "pool"}

func poolGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("scaleset_pool_"+name, help, slices.Concat(poolLabels, labels), nil)
}

var (
	desiredGauge      = poolGauge("desired_instances", "Instances that should serve.")
	instancesGauge    = poolGauge("instances", "Instances that Azure lists.")
	servingGauge      = poolGauge("serving_instances", "Instances with a Ready Node that takes pods, and that are not leaving.")
	upToDateGauge     = poolGauge("up_to_date_instances", "Instances that match the spec.")
	leavingGauge      = poolGauge("leaving_instances", "Instances that are being drained or deleted.")
	waitGauge         = poolGauge("wait_seconds", "How long the pool has waited for the same thing.", "code")
	warningGauge      = poolGauge("warning", "1 for each warning that the pool has.", "code")
	failingGauge      = poolGauge("failing", "1 if the last reconcile failed.", "reason")
	tokenAgeGauge     = poolGauge("token_age_seconds", "How long ago Azure accepted new bootstrap data.")
	tokenPendingGauge = poolGauge("token_pending", "1 while Azure lacks the bootstrap data that is in the Secret.")
	pausedGauge       = poolGauge("paused", "1 while the pool is paused, when it has no other gauge.")
)

// poolMetrics serves the pools' gauges on the manager's metrics endpoint.
var poolMetrics = &collector{pools: map[client.ObjectKey]observation{}}

func init() { metrics.Registry.MustRegister(poolMetrics, azureRequests) }

// collector keeps what each pool's last reconcile saw. It works out the ages
// when it is scraped, so they go on rising if a pool's reconciles stop.
type collector struct {
	mu    sync.Mutex
	pools map[client.ObjectKey]observation
}

// observation is what is known of one pool. Zero values are not known, or do not apply.
type observation struct {
	now          func() time.Time
	paused       bool
	counts       *pool.Counts
	desired      int
	wait         pool.Code
	waitingSince time.Time
	warnings     []pool.Code
	failure      string
	tokenSince   time.Time
	tokenPending bool
}

// record keeps the earlier values for whatever a failed reconcile did not find out.
func (c *collector) record(s *scope, result driver.Result, failure error, now func() time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(s.pool)
	o := c.pools[key]
	o.now, o.paused, o.failure = now, false, ""
	o.tokenSince, o.tokenPending = s.pool.Status.BootstrapData.Since.Time, !s.bootstrapDataIsSent()
	if failure != nil {
		o.failure = reasonOfFailure(failure)
	}
	if seen := s.published; seen != nil {
		o.counts, o.desired = new(seen.Counts), s.desired(*seen)
	}
	// A plan's steps are nil only if there is no plan.
	if plan := result.Plan; plan.Steps != nil && !result.Postponed {
		o.wait, o.waitingSince = plan.Waiting.Code, plan.WaitingSince
		o.warnings = nil
		for _, w := range plan.Warnings {
			if !slices.Contains(o.warnings, w.Code) {
				o.warnings = append(o.warnings, w.Code)
			}
		}
	}
	c.pools[key] = o
}

func (c *collector) recordPause(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pools[key] = observation{paused: true}
}

func (c *collector) forget(key client.ObjectKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pools, key)
	azureRequests.DeletePartialMatch(prometheus.Labels{poolLabels[0]: key.Namespace, poolLabels[1]: key.Name})
}

// Describe sends nothing, which tells the registry that the series come and go.
func (*collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, o := range c.pools {
		o.collect(func(gauge *prometheus.Desc, value int, labels ...string) {
			out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(value), append([]string{key.Namespace, key.Name}, labels...)...)
		})
	}
}

func (o observation) collect(send func(gauge *prometheus.Desc, value int, labels ...string)) {
	age := func(since time.Time) int { return int(o.now().Sub(since) / time.Second) }
	if o.paused {
		send(pausedGauge, 1)
	}
	if o.counts != nil {
		send(desiredGauge, o.desired)
		send(instancesGauge, o.counts.Instances)
		send(servingGauge, o.counts.Serving)
		send(upToDateGauge, o.counts.UpToDate)
		send(leavingGauge, o.counts.Leaving)
	}
	if o.wait != "" && !o.waitingSince.IsZero() {
		send(waitGauge, age(o.waitingSince), string(o.wait))
	}
	for _, code := range o.warnings {
		send(warningGauge, 1, string(code))
	}
	if o.failure != "" {
		send(failingGauge, 1, o.failure)
	}
	if !o.tokenSince.IsZero() {
		send(tokenAgeGauge, age(o.tokenSince))
		if o.tokenPending {
			send(tokenPendingGauge, 1)
		}
	}
}
