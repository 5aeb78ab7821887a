package bridge

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/preemptd/preemptd/wire"
)

// Metrics are the figures that every bridge has.
type Metrics struct {
	noun                                            string
	leader, epoch, lastDecision, observed, unserved prometheus.Gauge
	rounds                                          *prometheus.CounterVec
	roundSeconds                                    prometheus.Histogram
}

// NewMetrics registers leader, enforcing, epoch, last_decision_timestamp_seconds,
// observed_victims, unserved_NOUNs, rounds_total and round_duration_seconds.
// Give them a prefix with [prometheus.WrapRegistererWithPrefix].
//
// noun is the scheduler's word for a container, such as "pod". The log uses it too.
func NewMetrics(registerer prometheus.Registerer, noun string, enforce bool) *Metrics {
	with := promauto.With(registerer)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m := &Metrics{
		noun:         noun,
		leader:       gauge("leader", "1 on the replica that leads."),
		epoch:        gauge("epoch", "The epoch of this replica's latest term as leader."),
		lastDecision: gauge("last_decision_timestamp_seconds", "When this replica last got a decision."),
		observed:     gauge("observed_victims", "The "+noun+"s that would be preempted if the bridge were not only observing."),
		unserved:     gauge("unserved_"+noun+"s", "Pending "+noun+"s with no claim."),
		rounds: with.NewCounterVec(prometheus.CounterOpts{
			Name: "rounds_total", Help: "Rounds, by how they ended.",
		}, []string{"result"}),
		roundSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "round_duration_seconds", Help: "The length of a round, writes included.", Buckets: prometheus.ExponentialBuckets(0.005, 2, 14),
		}),
	}
	if enforcing := gauge("enforcing", "1 when the bridge was started with --enforce."); enforce {
		enforcing.Set(1)
	}
	// A counter that starts at 0 shows its first increase.
	for _, result := range []string{"decided", "stale", "no_config", "service_error", "api_error"} {
		m.rounds.WithLabelValues(result)
	}
	return m
}

func (m *Metrics) roundEnded(err error, took time.Duration) {
	result := "api_error"
	switch {
	case err == nil:
		result = "decided"
	case errors.Is(err, ErrService):
		result = "service_error"
	case errors.Is(err, ErrStale):
		result = "stale"
	case errors.Is(err, ErrNoConfig):
		result = "no_config"
	}
	m.rounds.WithLabelValues(result).Inc()
	m.roundSeconds.Observe(took.Seconds())
}

func (m *Metrics) decided(decision *wire.Decision) {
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

func (m *Metrics) beginTerm(epoch int64) {
	m.leader.Set(1)
	m.epoch.Set(float64(epoch))
}

// endTerm clears what only a leader knows, so that sums over the replicas are right.
func (m *Metrics) endTerm() {
	m.leader.Set(0)
	m.observed.Set(0)
	m.unserved.Set(0)
}
