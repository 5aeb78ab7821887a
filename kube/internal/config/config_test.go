package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

const full = `
queues:
  - name: research
    guaranteedPercent: 50
    fence: true
  - name: no
    parent: research
    guaranteed: {cpu: 1500m, memory: 1Gi, nvidia.com/gpu: 4}
    max: {cpu: 8, pods: "100"}
    minRuntime: 5m
    partitions:
      a100: {maxPercent: 25}
  - name: 2024
namespaces:
  no: no
  "team-*": 2024
  "team-ml-*": no
  team-ml-shared: ""
  team-blank:
partitionLabel: example.com/pool
maxTerminationGrace: 90s
policy:
  grace: 1m
  selectors: [fit, balance]
`

func parse(t *testing.T, text string) *config.Config {
	t.Helper()
	c, err := config.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestParse(t *testing.T) {
	want := []wire.Queue{
		{Name: "research", Quota: wire.Quota{GuaranteedPercent: new(50.0)}, Fence: true},
		{
			Name: "no", Parent: "research", MinRuntime: new(wire.Duration(5 * time.Minute)),
			Quota: wire.Quota{
				Guaranteed: wire.Resources{"cpu": 1500, "memory": 1 << 30, "nvidia.com/gpu": 4},
				Max:        wire.Resources{"cpu": 8000, "pods": 100},
			},
			Partitions: map[string]wire.Quota{"a100": {MaxPercent: new(25.0)}},
		},
		{Name: "2024"},
	}
	for name, text := range map[string]string{
		"clean":            full,
		"saved on Windows": "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"),
		"between markers":  "---" + full + "---\n",
	} {
		c := parse(t, text)
		if diff := cmp.Diff(want, c.Queues); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if *c.Policy.Grace != wire.Duration(time.Minute) || len(c.Policy.Selectors) != 2 || c.MaxTerminationGrace != 90*time.Second {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestQueue(t *testing.T) {
	c := parse(t, full)
	for namespace, want := range map[string]string{
		"no": "no", "team-a": "2024", "team-": "2024", "team-ml-x": "no", "team-ml-shared": "", "team-blank": "", "team": "", "kube-system": "",
	} {
		if got := c.Queue(namespace); got != want {
			t.Errorf("%s is in %q, want %q", namespace, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{full, "# nothing", "missing or empty"},
		{full, "queues: [{name: a}]", "at least one namespace"},
		{full, full + "---\nqueues: []", "second document"},
		{"fence:", "fenced:", "line 5: /queues/0/fenced: is not a known field"},
		{"grace: 1m", "grace: 60", "must be a duration"},
		{"1Gi", "1GB", `line 8: /queues/1/guaranteed/memory: "1GB" is not a quantity`},
		{"1Gi", "-1", "not a quantity"},
		{"1Gi", "", "not a quantity"},
		{"1Gi", "1e30", "too large"},
		{"nvidia.com/gpu", "gpu", `line 8: /queues/1/guaranteed/gpu: "gpu" is not a Kubernetes resource`},
		{"nvidia.com/gpu", "requests.nvidia.com/gpu", "not a Kubernetes resource"},
		{"Percent: 50", "Percent: .nan", "must be a number"},
		{"no: no", "no: research", "name a leaf"},
		{"no: no", "no: yes", `"yes", which is not in queues`},
		{"no: no", "no: no\n  no: 2024", "more than once"},
		{`"team-*"`, `"*-team"`, "neither a namespace nor a prefix"},
		{"partitionLabel: example.com/pool", "", "partitionLabel must name"},
		{"90s", "0s", "from 1s to 24h"},
		{"balance", "fifo", "makes no claims"},
	} {
		if _, err := config.Parse(strings.Replace(full, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.to, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := config.Parse(text); err == nil && (len(c.Queues) == 0 || c.MaxTerminationGrace <= 0) {
			t.Errorf("accepted %+v", c)
		}
	})
}

func TestQueueObjectsAreKeptWithTheText(t *testing.T) {
	c, err := config.Parse(full, config.QueueObject{Name: "extra", Spec: []byte(`{"namespaces": ["extra"], "lendingLimit": {"cpu": "500m"}}`)})
	if err == nil {
		c, err = config.Restore(c.Text)
	}
	if err != nil || c.Queue("extra") != "extra" || c.Queues[3].LendingLimit["cpu"] != 500 {
		t.Errorf("got %+v, %v", c, err)
	}
}
