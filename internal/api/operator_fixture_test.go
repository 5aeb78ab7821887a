package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// operated is a service as an operator sees it. Every call is held to openapi.yaml.
type operated struct {
	*servicetest.Service
	t        *testing.T
	contract *contract
	api      *client.Client
	token    string
}

func startOperated(t *testing.T) *operated {
	t.Helper()
	return (&operated{Service: servicetest.Start(t), t: t, contract: newContract(t)}).as("")
}

func (o *operated) as(token string) *operated {
	holder := *o
	holder.token = token
	holder.api = orPanic(client.New(o.URL, client.WithToken(token), client.WithHTTPClient(&http.Client{Transport: o.contract})))
	return &holder
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (o *operated) expect(status int, method, path, body string) string {
	o.t.Helper()
	request := orPanic(http.NewRequestWithContext(o.t.Context(), method, o.URL+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if o.token != "" {
		request.Header.Set("Authorization", "Bearer "+o.token)
	}
	reply, err := o.contract.RoundTrip(request)
	if err != nil {
		o.t.Fatal(err)
	}
	defer reply.Body.Close()
	answer := string(orPanic(io.ReadAll(reply.Body)))
	if reply.StatusCode != status {
		o.t.Errorf("%s %s gave %d, want %d: %s", method, path, reply.StatusCode, status, answer)
	}
	return answer
}

func operatedTime(second int) time.Time { return time.Date(2025, 1, 1, 3, 0, second, 0, time.UTC) }

// snapshot is one node of 8 GPUs, half of them guaranteed to ads, whose app
// rank waits for 4. The named containers of sweep hold 4 each: c1 has run for
// an hour at second 0, and any other for ten minutes. "run" is rank's, started.
func (o *operated) snapshot(name string, second int, containers ...string) *wire.Snapshot {
	half := wire.Resources{"gpu": 4}
	sweep := wire.App{ID: "sweep", Queue: "batch", OnPreempt: wire.OnPreemptKill}
	rank := wire.App{ID: "rank", Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: half}}}
	for _, id := range containers {
		container := wire.Container{ID: id, Node: "n1", Resources: half, StartedAt: operatedTime(-600), Task: "t" + id[1:]}
		switch id {
		case "run":
			container.StartedAt = operatedTime(second)
			rank.Containers, rank.Requests = []wire.Container{container}, nil
			continue
		case "c1":
			container.StartedAt = operatedTime(-3600)
		}
		sweep.Containers = append(sweep.Containers, container)
	}
	return &wire.Snapshot{
		Cluster: name, Time: operatedTime(second),
		Queues: []wire.Queue{{Name: "ads", Quota: wire.Quota{Guaranteed: half}}, {Name: "batch", Quota: wire.Quota{Guaranteed: half}}},
		Nodes:  []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps:   []wire.App{sweep, rank},
	}
}

func (o *operated) snapshotJSON(name string, second int, containers ...string) string {
	return string(orPanic(json.Marshal(o.snapshot(name, second, containers...))))
}

func (o *operated) round(name string, second int, containers ...string) *wire.Decision {
	o.t.Helper()
	decision, err := o.api.Decide(o.t.Context(), o.snapshot(name, second, containers...))
	if err != nil {
		o.t.Fatal(err)
	}
	return decision
}

// killC2 warns c2 at second 0 and kills it at 20. At 25 its room is free, and at 30 rank has it.
func (o *operated) killC2(name string) {
	o.t.Helper()
	o.round(name, 0, "c1", "c2")
	o.round(name, 20, "c1", "c2")
	o.round(name, 25, "c1")
	o.round(name, 30, "c1", "run")
}

func (o *operated) preemptions(query client.PreemptionQuery) []wire.Preemption {
	return orPanic(o.api.Preemptions(o.t.Context(), query)).Items
}

func operatedCluster(name string) client.ListQuery {
	return client.ListQuery{Scope: client.Scope{Cluster: name}}
}
