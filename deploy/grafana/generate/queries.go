package main

import (
	"fmt"
	"strings"
)

// series selects one metric of the chosen cluster. Every replica reports the same
// figures, so each query takes their max, keeping the labels that tell series apart.
type series struct {
	name, labels string
	matchers     []string
}

var (
	events      = series{name: "preemptd_events_total", labels: "type, selector"}
	preemptions = series{name: "preemptd_preemptions_total", labels: "queue, outcome"}
	claims      = series{name: "preemptd_claims_total", labels: "queue, outcome"}
	elsewhere   = series{name: "preemptd_claims_started_elsewhere_total", labels: "queue"}
	wasted      = series{name: "preemptd_claims_wasted_total", labels: "queue"}
	workLost    = series{name: "preemptd_work_lost_seconds_total", labels: "queue"}
	workSaved   = series{name: "preemptd_work_saved_seconds_total", labels: "queue"}
	unserved    = series{name: "preemptd_unserved_containers", labels: "queue, reason"}
	starvation  = ofQueues("preemptd_queue_starvation_ratio")
)

func ofCluster(name string) series { return series{name: name, labels: "cluster"} }

func ofLeaves(name string) series {
	return series{name: name, labels: "queue"}.where(`queue=~"$queue"`)
}

func ofQueues(name string) series {
	return series{name: name, labels: "partition, queue"}.where(`partition=~"$partition"`, `queue=~"$queue"`)
}

func share(kind string) series {
	return ofQueues("preemptd_queue_" + kind + "_resources").where(`resource="$resource"`)
}

// byQueue joins the legend in the query, since Grafana does not render the
// default partition's empty label as nothing.
func byQueue(expr string) line {
	return line{"{{name}}", `label_join(` + expr + `, "name", " ", "queue", "partition")`}
}

func (s series) where(matchers ...string) series {
	s.matchers = append(matchers, s.matchers...)
	return s
}

func (s series) String() string {
	return s.name + "{" + strings.Join(append([]string{`cluster="$cluster"`}, s.matchers...), ", ") + "}"
}

func (s series) value() string { return fmt.Sprintf("max by (%s) (%s)", s.labels, s) }

// rate comes before max: replicas are scraped at different moments, so their max
// can step back when one goes, and rate would read that as a reset.
func (s series) rate() string {
	return fmt.Sprintf("max by (%s) (rate(%s[$__rate_interval]))", s.labels, s)
}

// total is the growth over the dashboard's range. These counters outlive every
// process, so this is exact where increase would lose what a replaced replica saw.
func (s series) total() string {
	return fmt.Sprintf("max by (%[1]s) (max_over_time(%[2]s[$__range])) - min by (%[1]s) (min_over_time(%[2]s[$__range]))",
		s.labels, s)
}

func sum(expr string) string { return "sum(" + expr + ")" }

func sumBy(labels, expr string) string { return "sum by (" + labels + ") (" + expr + ")" }

func perMinute(expr string) string { return "60 * " + expr }

func ratio(part, whole string) string { return part + " / (" + whole + " > 0)" }

func quantile(q float64, histogram, label string) string {
	return fmt.Sprintf("histogram_quantile(%g, sum by (%s, le) (rate(%s_bucket[$__rate_interval])))", q, label, histogram)
}
