package servicetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Call sends one request, with headers as names and values in turn. A body that
// is no string or []byte goes as JSON. Any goroutine may call it.
func (s *Service) Call(t testing.TB, method, path string, body any, headers ...string) Reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, bytes.NewReader(JSON(t, body)))
	if err != nil {
		t.Error(err)
		return Reply{}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return Reply{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return Reply{response.StatusCode, response.Header, content}
}

// JSON encodes value, unless it is nil or text already.
func JSON(t testing.TB, value any) []byte {
	t.Helper()
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		return []byte(value)
	case []byte:
		return value
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return encoded
}

// Expect ends the test unless the reply has this status, and an error's is a problem.
func (r Reply) Expect(t testing.TB, status int) Reply {
	t.Helper()
	if r.Status != status {
		t.Fatalf("status %d, want %d: %.500s", r.Status, status, r.Body)
	}
	if kind := r.Header.Get("Content-Type"); status >= http.StatusBadRequest && kind != "application/problem+json" {
		t.Fatalf("a %d came as %q", status, kind)
	}
	return r
}

// Read expects a status, and decodes the reply.
func Read[T any](t testing.TB, r Reply, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal(r.Expect(t, status).Body, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// Decide posts a snapshot that must be accepted.
func (s *Service) Decide(t testing.TB, snapshot any, headers ...string) wire.Decision {
	t.Helper()
	return Read[wire.Decision](t, s.Call(t, http.MethodPost, "/decide", snapshot, headers...), http.StatusOK)
}

// Connect opens a connection to the database at url until the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Query returns the one value that a query selects.
func Query[T any](t testing.TB, url, query string, arguments ...any) (value T) {
	t.Helper()
	conn := Connect(t, url)
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), query, arguments...).Scan(&value); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return value
}

// Await ends the test unless holds comes true within a minute.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Epoch is second 0 of Contended.
var Epoch = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// Patient is a cluster in which "rank" has waited since two hours before Epoch for a whole node. Half of it is
// free, and "old", a day old at Epoch, is too dear to kill for the rest. So the request waits, and gathers.
func Patient(cluster string, seconds int) *wire.Snapshot {
	s, whole := Contended(cluster, seconds), wire.Resources{"gpu": 8}
	s.Policy = wire.PolicyPatch{LossAllowance: new(wire.Duration(time.Hour)), Urgency: new(1.0), MaxWait: new(wire.Duration(6 * time.Hour))}
	s.Queues[0].Guaranteed, s.Queues[1].Guaranteed = whole, nil
	s.Apps[0].Containers = s.Apps[0].Containers[:1]
	s.Apps[0].Containers[0].StartedAt = Epoch.Add(-24 * time.Hour)
	s.Apps[1].Requests = []wire.Request{{ID: "r1", Resources: whole, PendingSince: Epoch.Add(-2 * time.Hour)}}
	return s
}

// Placed is a cluster in which "small" moves from n1 to n2 for the app "wide", "doomed" is warned off the draining n3
// while "pinned" stays there, and the app "either" is lent a TPU, its alternative. The queue "reserve" keeps a TPU back.
func Placed(cluster string, seconds int) *wire.Snapshot {
	gpus := func(n int64) wire.Resources { return wire.Resources{"gpu": n} }
	tpu, recent := wire.Resources{"tpu": 1}, Epoch.Add(-time.Minute)
	return &wire.Snapshot{
		Cluster: cluster, Time: Epoch.Add(time.Duration(seconds) * time.Second),
		Policy: wire.PolicyPatch{Selectors: []string{"fit", "compact", "lend"}, UsageHalfLife: new(wire.Duration(24 * time.Hour))},
		Queues: []wire.Queue{
			{Name: "ads", Quota: wire.Quota{Guaranteed: gpus(8)}}, {Name: "batch", Quota: wire.Quota{Guaranteed: gpus(8)}}, {Name: "guest"},
			{Name: "reserve", Quota: wire.Quota{Guaranteed: wire.Resources{"tpu": 2}, LendingLimit: tpu}},
		},
		Nodes: []wire.Node{
			{ID: "n1", Capacity: gpus(8)}, {ID: "n2", Capacity: gpus(8)},
			{ID: "n3", Capacity: gpus(2), DrainBy: Epoch.Add(time.Minute)}, {ID: "n4", Capacity: wire.Resources{"tpu": 2}},
		},
		Apps: []wire.App{
			{ID: "light", Queue: "batch", Movable: true, Containers: []wire.Container{{ID: "small", Node: "n1", Resources: gpus(1), StartedAt: recent}}},
			{ID: "heavy", Queue: "batch", Containers: []wire.Container{{ID: "large", Node: "n2", Resources: gpus(6), StartedAt: recent}}},
			{ID: "visit", Queue: "guest", Containers: []wire.Container{
				{ID: "doomed", Node: "n3", Resources: gpus(1), StartedAt: recent}, {ID: "pinned", Node: "n3", Resources: gpus(1), Protected: true},
			}},
			{ID: "wide", Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: gpus(8), PendingSince: Epoch.Add(-2 * time.Hour)}}},
			{ID: "either", Queue: "guest", Requests: []wire.Request{{ID: "r2", Resources: gpus(4), Alternatives: []wire.Alternative{{Resources: tpu}}}}},
		},
	}
}

// Contended is a cluster, some seconds after Epoch, in which the app "rank" needs
// the room of "new", the younger container of the app "sweep". The grace is 15 s.
func Contended(cluster string, seconds int) *wire.Snapshot {
	half := wire.Resources{"gpu": 4}
	return &wire.Snapshot{
		Cluster: cluster,
		Time:    Epoch.Add(time.Duration(seconds) * time.Second),
		Queues: []wire.Queue{
			{Name: "ads", Quota: wire.Quota{Guaranteed: half}},
			{Name: "batch", Quota: wire.Quota{Guaranteed: half}},
		},
		Nodes: []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps: []wire.App{
			{ID: "sweep", Queue: "batch", OnPreempt: "kill", Containers: []wire.Container{
				{ID: "old", Task: "t-old", Node: "n1", Resources: half, StartedAt: Epoch.Add(-time.Hour)},
				{ID: "new", Task: "t-new", Node: "n1", Resources: half, StartedAt: Epoch.Add(-time.Minute)},
			}},
			{ID: "rank", Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: half}}},
		},
	}
}

// Crowded is a cluster in which one round warns this many containers, with a grace of an hour.
func Crowded(cluster string, seconds, containers int) *wire.Snapshot {
	one, all := wire.Resources{"cpu": 1}, wire.Resources{"cpu": int64(containers)}
	snapshot := &wire.Snapshot{
		Cluster: cluster,
		Time:    Epoch.Add(time.Duration(seconds) * time.Second),
		Policy:  wire.PolicyPatch{Selectors: []string{"fifo"}, Grace: new(wire.Duration(time.Hour))},
		Queues:  []wire.Queue{{Name: "owner", Quota: wire.Quota{Guaranteed: all}}, {Name: "guest"}},
		Nodes:   []wire.Node{{ID: "n", Capacity: all}},
		Apps: []wire.App{
			{ID: "swarm", Queue: "guest", OnPreempt: "kill"},
			{ID: "waiter", Queue: "owner", Requests: []wire.Request{{ID: "r", Resources: one, Count: int64(containers)}}},
		},
	}
	for i := range containers {
		snapshot.Apps[0].Containers = append(snapshot.Apps[0].Containers, wire.Container{ID: fmt.Sprint("c", i), Node: "n", Resources: one})
	}
	return snapshot
}
