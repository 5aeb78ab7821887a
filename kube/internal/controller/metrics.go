package controller

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preemptd/preemptd/wire"
)

type metrics struct {
	leader, enforcing, epoch, configValid, lastDecision prometheus.Gauge
	holds, warned, unwritten, observed, unserved        prometheus.Gauge
	rounds, writes                                      *prometheus.CounterVec
	roundSeconds, buildSeconds                          prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	with := promauto.With(prometheus.WrapRegistererWithPrefix("preemptd_kube_", registerer))
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	histogram := func(name, help string) prometheus.Histogram {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.005, 2, 14)})
	}
	m := &metrics{
		leader:       gauge("leader", "1 on the replica that holds the Lease."),
		enforcing:    gauge("enforcing", "1 when the bridge was started with --enforce."),
		epoch:        gauge("epoch", "The epoch of this replica's latest term as leader."),
		configValid:  gauge("config_valid", "On the leader, 1 when the ConfigMap as it stands is in force."),
		lastDecision: gauge("last_decision_timestamp_seconds", "When this replica last got a decision."),
		holds:        gauge("held_nodes", "Nodes that have the hold taint."),
		warned:       gauge("warned_pods", "Pods with an open warning or kill."),
		unwritten:    gauge("unwritten_warnings", "Warnings that have not yet reached their pods."),
		observed:     gauge("observed_victims", "Pods that would be preempted if the bridge were not only observing."),
		unserved:     gauge("unserved_pods", "Pending pods with no claim."),
		rounds: with.NewCounterVec(prometheus.CounterOpts{
			Name: "rounds_total", Help: "Rounds, by how they ended.",
		}, []string{"result"}),
		writes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "writes_total", Help: "Writes to the Kubernetes API, by what they were for and how they ended.",
		}, []string{"action", "result"}),
		roundSeconds: histogram("round_duration_seconds", "The length of a round, writes included."),
		buildSeconds: histogram("snapshot_build_duration_seconds", "The time taken to turn the caches into a snapshot."),
	}
	// A counter that starts at 0 shows its first increase.
	for _, result := range []string{"decided", "stale", "no_config", "service_error", "api_error"} {
		m.rounds.WithLabelValues(result)
	}
	for _, action := range []string{"warn", "cancel", "evict", "hold", "admit", "release", "probe", "event"} {
		for _, result := range []string{"ok", "gone", "refused", "throttled", "failed"} {
			m.writes.WithLabelValues(action, result)
		}
	}
	m.writes.WithLabelValues("event", "dropped")
	return m
}

func (m *metrics) roundEnded(err error, took time.Duration) {
	result := "api_error"
	switch {
	case err == nil:
		result = "decided"
	case errors.Is(err, errService):
		result = "service_error"
	case errors.Is(err, errStale):
		result = "stale"
	case errors.Is(err, errNoConfig):
		result = "no_config"
	}
	m.rounds.WithLabelValues(result).Inc()
	m.roundSeconds.Observe(took.Seconds())
}

func (m *metrics) wrote(action string, err error) {
	result := "failed"
	switch {
	case err == nil:
		result = "ok"
	case apierrors.IsNotFound(err):
		result = "gone"
	case isRefusal(err):
		result = "refused"
	case apierrors.IsTooManyRequests(err):
		result = "throttled"
	}
	m.writes.WithLabelValues(action, result).Inc()
}

func (m *metrics) decided(decision *wire.Decision) {
	m.lastDecision.SetToCurrentTime()
	var observed, unserved int64
	for _, event := range decision.Observed {
		if event.Type == wire.Warn || event.Type == wire.Kill {
			observed++
		}
	}
	for _, entry := range decision.Unserved {
		unserved += entry.Count
	}
	m.observed.Set(float64(observed))
	m.unserved.Set(float64(unserved))
}

func (m *metrics) countWarnings(open map[string]*warning) {
	unwritten := 0
	for _, w := range open {
		if w.toldAt.IsZero() {
			unwritten++
		}
	}
	m.warned.Set(float64(len(open)))
	m.unwritten.Set(float64(unwritten))
}

// endTerm clears what only a leader knows, so that sums over the replicas are right.
func (m *metrics) endTerm() {
	for _, gauge := range []prometheus.Gauge{m.leader, m.configValid, m.holds, m.warned, m.unwritten, m.observed, m.unserved} {
		gauge.Set(0)
	}
}
