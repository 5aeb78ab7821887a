package controller

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/kube/internal/manual"
)

func TestTheManualHasEachMetric(t *testing.T) {
	registry := prometheus.NewRegistry()
	newMetrics(registry, true)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, family := range families {
		want = append(want, strings.TrimPrefix(family.GetName(), "preemptd_kube_"))
	}
	if got := slices.Sorted(maps.Keys(manual.Table(t, "Metric"))); !slices.Equal(got, want) {
		t.Errorf("the manual has %q, and the bridge %q", got, want)
	}
}
