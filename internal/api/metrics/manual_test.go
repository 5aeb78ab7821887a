package metrics_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

func TestTheManualListsExactlyTheMetricsThatAreServed(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.Decide(t, servicetest.Placed("placed", 0))
	r.Decide(t, servicetest.Placed("placed", 10))
	r.decide(withUnserved(patient()), 0)
	names := func(pattern, text string) (all []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			all = append(all, match[1])
		}
		return all
	}
	served := names(`# TYPE preemptd_(\w+)`, r.scrape())
	_, section, _ := strings.Cut(read(t, "../../../docs/monitoring.md"), "## Metrics")
	listed := names("`(\\w+)`", strings.Join(names(`(?m)^\|(.*)`, section), ""))
	for _, name := range served {
		if !slices.Contains(listed, name) && !strings.HasPrefix(name, "go_") && !strings.HasPrefix(name, "process_") {
			t.Errorf("the manual lacks %s", name)
		}
	}
	for _, name := range listed {
		if !slices.Contains(served, name) {
			t.Errorf("the manual has %s, which is not served", name)
		}
	}
}
