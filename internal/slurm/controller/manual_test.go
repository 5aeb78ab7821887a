package controller

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/internal/slurm/config"
)

// firstColumn gives the names in the table of the Slurm page that has this heading.
func firstColumn(t *testing.T, heading string) (names []string) {
	page, err := os.ReadFile("../../../docs/slurm.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "\n| "+heading+" |")
	table, _, _ = strings.Cut(table, "\n\n")
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`([^`]*)`").FindAllStringSubmatch(cell, -1) {
			names = append(names, name[1])
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestTheSlurmPageHasEachKey(t *testing.T) {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[config.Config]()) {
		keys = append(keys, field.Tag.Get("json"))
	}
	if slices.Sort(keys); !slices.Equal(firstColumn(t, "Key"), keys) {
		t.Errorf("the page has %q, and the code %q", firstColumn(t, "Key"), keys)
	}
}

func TestTheSlurmPageHasEachMetric(t *testing.T) {
	registry := prometheus.NewRegistry()
	newMetrics(registry, true)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, family := range families {
		names = append(names, strings.TrimPrefix(family.GetName(), "preemptd_slurm_"))
	}
	if !slices.Equal(firstColumn(t, "Metric"), names) {
		t.Errorf("the page has %q, and the code %q", firstColumn(t, "Metric"), names)
	}
}
