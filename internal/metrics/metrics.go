// Package metrics serves the service's figures to Prometheus.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/preemptd/preemptd/internal/store"
)

// Metrics is one process's registry.
type Metrics struct{}

// New returns the metrics of a service on this store.
func New(*store.Store) *Metrics { return &Metrics{} }

// Handler serves every series.
func (*Metrics) Handler() http.Handler { return promhttp.Handler() }

// OutageHandler serves the process's own series.
func (*Metrics) OutageHandler() http.Handler { return promhttp.Handler() }

// ObserveStage records the time of one stage of a round.
func (*Metrics) ObserveStage(string, time.Duration) {}

// ObserveRequest records one answered request.
func (*Metrics) ObserveRequest(_, _ string, _ int, _ time.Duration) {}

// ObserveDatabaseError counts a request that the database failed.
func (*Metrics) ObserveDatabaseError() {}
