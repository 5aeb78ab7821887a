package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preemptd/preemptd/bridge"
)

type metrics struct {
	loop                                         *bridge.Metrics
	configValid, holds, warned, unwritten, gated prometheus.Gauge
	writes                                       *prometheus.CounterVec
	ungated                                      prometheus.Counter
	buildSeconds                                 prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, enforce bool) *metrics {
	registerer = prometheus.WrapRegistererWithPrefix("preemptd_kube_", registerer)
	with := promauto.With(registerer)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m := &metrics{
		loop:        bridge.NewMetrics(registerer, "pod", enforce),
		configValid: gauge("config_valid", "On the leader, 1 when the ConfigMap as it stands is in force."),
		holds:       gauge("held_nodes", "Nodes that have the hold taint."),
		warned:      gauge("warned_pods", "Pods with an open warning or kill."),
		unwritten:   gauge("unwritten_warnings", "Warnings that have not yet reached their pods."),
		gated:       gauge("gated_pods", "Pods that wait to be admitted."),
		ungated:     with.NewCounter(prometheus.CounterOpts{Name: "ungated_pods_total", Help: "Pods that were made with no gate in a namespace that has admission."}),
		writes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "writes_total", Help: "Writes to the Kubernetes API, by what they were for and how they ended.",
		}, []string{"action", "result"}),
		buildSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "snapshot_build_duration_seconds", Help: "The time taken to turn the caches into a snapshot.",
			Buckets: prometheus.ExponentialBuckets(0.005, 2, 14),
		}),
	}
	// A counter that starts at 0 shows its first increase.
	for _, action := range []string{
		"warn", "cancel", "evict", "hold", "admit", "release", "probe", "event", "check", "nominate", "open", "take_back",
		"uncount", "interrupt", "resume", "retime",
	} {
		for _, result := range []string{"ok", "gone", "refused", "throttled", "failed"} {
			m.writes.WithLabelValues(action, result)
		}
	}
	m.writes.WithLabelValues("event", "dropped")
	return m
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

func (m *metrics) countWarnings(open map[string]*warning) {
	unwritten := 0
	for _, w := range open {
		if w.ToldAt.IsZero() {
			unwritten++
		}
	}
	m.warned.Set(float64(len(open)))
	m.unwritten.Set(float64(unwritten))
}

// endTerm clears what only a leader knows, so that sums over the replicas are right.
func (m *metrics) endTerm() {
	for _, gauge := range []prometheus.Gauge{m.configValid, m.holds, m.warned, m.unwritten, m.gated} {
		gauge.Set(0)
	}
}
