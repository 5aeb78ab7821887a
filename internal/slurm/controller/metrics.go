package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/preemptd/preemptd/bridge"
)

type metrics struct {
	*bridge.Metrics
	configValid, holds, warned prometheus.Gauge
	commands                   *prometheus.CounterVec
	readSeconds, buildSeconds  prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer, enforce bool) *metrics {
	registerer = prometheus.WrapRegistererWithPrefix("preemptd_slurm_", registerer)
	with := promauto.With(registerer)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	histogram := func(name, help string) prometheus.Histogram {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.005, 2, 14)})
	}
	m := &metrics{
		Metrics:     bridge.NewMetrics(registerer, "container", enforce),
		configValid: gauge("config_valid", "1 when the configuration file as last read is in force."),
		holds:       gauge("held_nodes", "Nodes in the bridge's reservations."),
		warned:      gauge("warned_jobs", "Jobs with an open warning or kill."),
		commands: with.NewCounterVec(prometheus.CounterOpts{
			Name: "commands_total", Help: "Commands that change Slurm, by what they were for and how they ended.",
		}, []string{"action", "result"}),
		readSeconds:  histogram("read_duration_seconds", "The time taken to read the nodes and jobs from Slurm."),
		buildSeconds: histogram("snapshot_build_duration_seconds", "The time taken to turn those into a snapshot."),
	}
	// A counter that starts at 0 shows its first increase.
	for _, action := range []string{"warn", "withdraw", "note", "requeue", "cancel", "hold", "renew", "release", "admit", "dismiss", "hurry"} {
		m.commands.WithLabelValues(action, "ok")
		m.commands.WithLabelValues(action, "failed")
	}
	return m
}
