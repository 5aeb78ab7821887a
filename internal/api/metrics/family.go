package metrics

import "github.com/prometheus/client_golang/prometheus"

const namespace = "preemptd"

// family is a metric whose values are read at each scrape.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(namespace+"_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(namespace+"_"+name, help, labels, nil), prometheus.CounterValue}
}

// sink takes the series of one scrape.
type sink chan<- prometheus.Metric

func (s sink) put(f family, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(f.desc, f.kind, value, labels...)
}

// collector describes nothing, unlike prometheus.CollectorFunc, which would read
// the database to register and then refuse the families that it had not seen.
type collector func(sink)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
