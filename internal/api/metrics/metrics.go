// Package metrics serves /metrics. Facts about clusters come from Postgres at
// each scrape, so every replica reports the same; the rest is this process's own.
package metrics

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/preemptd/preemptd/internal/api/version"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
)

// maxScrapes bounds the memory that scrapes of many queues can take at once.
const maxScrapes = 8

var (
	buildInfo       = gauge("build_info", "Always 1. Names the program's version and its engine's.", "version", "engine")
	poolConnections = gauge("pool_connections", "Open connections to the database.", "pool", "state")
	poolMax         = gauge("pool_max_connections", "The most connections that a pool opens.", "pool")
	poolWait        = counter("pool_wait_seconds_total", "Time spent waiting for a connection.", "pool")

	durationBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
)

// Metrics is safe for use by many goroutines.
type Metrics struct {
	store          *store.Store
	process        *prometheus.Registry
	stages         *prometheus.HistogramVec
	requests       *prometheus.CounterVec
	requestTimes   *prometheus.HistogramVec
	databaseErrors prometheus.Counter
}

// New returns the metrics of one replica. It does not touch the database.
func New(s *store.Store) *Metrics {
	process := prometheus.NewRegistry()
	named := prometheus.WrapRegistererWithPrefix(namespace+"_", process)
	factory := promauto.With(named)
	m := &Metrics{
		store:   s,
		process: process,
		stages: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stage_duration_seconds", Help: "Time of each stage of a round.", Buckets: durationBuckets,
		}, []string{"stage"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "http_requests_total", Help: "Requests answered, by the pattern of their route.",
		}, []string{"method", "route", "code"}),
		requestTimes: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "http_request_duration_seconds", Help: "Time to answer a request.", Buckets: durationBuckets,
		}, []string{"route"}),
		databaseErrors: factory.NewCounter(prometheus.CounterOpts{
			Name: "database_errors_total", Help: "Requests that the database failed.",
		}),
	}
	for _, stage := range []string{"decode", "decide", "store"} {
		m.stages.WithLabelValues(stage)
	}
	named.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	process.MustRegister(collector(m.collectProcess))
	return m
}

// Handler serves every series. With no database it still serves the process's own.
func (m *Metrics) Handler() http.Handler { return m.serve(m.collectClusters) }

// OutageHandler is for a scrape whose token could not be checked for want of a
// database. It says so, and names no cluster.
func (m *Metrics) OutageHandler() http.Handler {
	return m.serve(func(out sink) { out.put(databaseUp, 0) })
}

func (m *Metrics) serve(clusters collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(clusters)
	return promhttp.HandlerFor(prometheus.Gatherers{registry, m.process}, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
}

func (m *Metrics) collectProcess(out sink) {
	out.put(buildInfo, 1, version.String(), preempt.Version)
	for name, pool := range m.store.PoolStats() {
		out.put(poolConnections, float64(pool.AcquiredConns()), name, "busy")
		out.put(poolConnections, float64(pool.IdleConns()), name, "idle")
		out.put(poolMax, float64(pool.MaxConns()), name)
		out.put(poolWait, pool.EmptyAcquireWaitTime().Seconds(), name)
	}
}

// ObserveStage records the time of one stage of a round: decode, decide or store.
func (m *Metrics) ObserveStage(stage string, took time.Duration) {
	m.stages.WithLabelValues(stage).Observe(took.Seconds())
}

// ObserveRequest records an answer. Method and route come from the routing table,
// never from the request, whose every new word would be a series for ever.
func (m *Metrics) ObserveRequest(method, route string, status int, took time.Duration) {
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	m.requestTimes.WithLabelValues(route).Observe(took.Seconds())
}

// ObserveDatabaseError records that the database failed a request.
func (m *Metrics) ObserveDatabaseError() { m.databaseErrors.Inc() }
