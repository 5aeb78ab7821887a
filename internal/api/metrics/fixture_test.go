package metrics_test

import (
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// replica is a service, and a scheduler that calls it.
type replica struct {
	*servicetest.Service
	t     *testing.T
	api   *client.Client
	token string
}

var epoch = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)

// start runs a replica, on a new database if databaseURL is empty.
func start(t *testing.T, databaseURL, token string) *replica {
	t.Helper()
	service := servicetest.Start(t, func(o *serve.Options) { o.Database.URL, o.Logger = databaseURL, nil })
	api, err := client.New(service.URL, client.WithToken(token))
	if err != nil {
		t.Fatal(err)
	}
	return &replica{service, t, api, token}
}

func gpus(n int64) wire.Resources { return wire.Resources{"gpu": n} }

// borrowed is a node that batch fills with two containers, 1,000 and 100 seconds old.
func borrowed() *wire.Snapshot {
	return &wire.Snapshot{
		Cluster: "prod",
		Queues:  []wire.Queue{{Name: "ads", Quota: wire.Quota{Guaranteed: gpus(4)}}, {Name: "batch", Quota: wire.Quota{Guaranteed: gpus(4)}}},
		Nodes:   []wire.Node{{ID: "id-node", Capacity: gpus(8)}},
		Apps: []wire.App{
			{ID: "id-sweep", Queue: "batch", Containers: []wire.Container{
				{ID: "id-old", Node: "id-node", Resources: gpus(4), StartedAt: epoch.Add(-1000 * time.Second)},
				{ID: "id-young", Node: "id-node", Resources: gpus(4), StartedAt: epoch.Add(-100 * time.Second), Task: "id-task"},
			}},
			{ID: "id-rank", Queue: "ads"},
		},
	}
}

func contended() *wire.Snapshot {
	s := borrowed()
	s.Apps[1].Requests = []wire.Request{{ID: "id-request", Resources: gpus(4)}}
	return s
}

// patient is a node on which a request has waited two hours for 8 GPUs. 4 are free, and a container of 100 hours holds the rest.
func patient() *wire.Snapshot {
	s := borrowed()
	s.Policy.LossAllowance, s.Policy.Urgency, s.Policy.MaxWait = new(wire.Duration(time.Hour)), new(1.0), new(wire.Duration(6*time.Hour))
	s.Queues[0].Guaranteed, s.Queues[1].Guaranteed = gpus(8), nil
	s.Apps[0].Containers = []wire.Container{{ID: "id-dear", Node: "id-node", Resources: gpus(4), StartedAt: epoch.Add(-100 * time.Hour)}}
	s.Apps[1].Requests = []wire.Request{{ID: "id-large", Resources: gpus(8), PendingSince: epoch.Add(-2 * time.Hour)}}
	return s
}

// settled is contended once the young container has made way.
func settled(second int) *wire.Snapshot {
	s := borrowed()
	s.Apps[0].Containers = s.Apps[0].Containers[:1]
	s.Apps[1].Containers = []wire.Container{{ID: "id-new", Node: "id-node", Resources: gpus(4), StartedAt: at(second)}}
	return s
}

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

func (r *replica) decide(s *wire.Snapshot, second int) {
	r.t.Helper()
	s.Time = at(second)
	if _, err := r.api.Decide(r.t.Context(), s); err != nil {
		r.t.Fatal(err)
	}
}

func (r *replica) checkpoint(second int) {
	r.t.Helper()
	saved := wire.Checkpoint{CheckpointID: "id-checkpoint", Bytes: 2048, DurationMs: 1500, TakenAt: at(second)}
	if _, err := r.api.App("prod", "id-sweep").RecordCheckpoint(r.t.Context(), "id-task", saved); err != nil {
		r.t.Fatal(err)
	}
}

func (r *replica) scrape() string {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.URL+"/metrics", nil)
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatalf("/metrics: %s, %v: %s", response.Status, err, body)
	}
	return string(body)
}

// values holds series by their text, less the prefix and the label of the cluster prod.
type values map[string]float64

var shorten = strings.NewReplacer("preemptd_", "", `{cluster="prod"}`, "", `cluster="prod",`, "")

func (r *replica) values() values {
	r.t.Helper()
	all := values{}
	for line := range strings.Lines(r.scrape()) {
		if space := strings.LastIndexByte(line, ' '); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			if err != nil {
				r.t.Fatal(err)
			}
			all[shorten.Replace(line[:space])] = value
		}
	}
	return all
}

func (r *replica) expect(want values) {
	r.t.Helper()
	all := r.values()
	for series, value := range want {
		if got, ok := all[series]; !ok || got != value {
			r.t.Errorf("%s = %v (present: %t), want %v", series, got, ok, value)
		}
	}
}

func command(t *testing.T, program string, arguments ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this test needs %s on the PATH (on Debian: apt-get install prometheus)", program)
	}
	return exec.CommandContext(t.Context(), program, arguments...)
}
