package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// TestMain runs a real service for the examples, which find it as a user's program would.
func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "preemptd-client-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	ctx, stop := context.WithCancel(context.Background())
	listening, ended := make(chan error), make(chan error)
	go func() {
		ended <- serve.Run(ctx, serve.Options{Database: serve.Database{Dir: folder}, Listen: "127.0.0.1:0", Listening: func(url string) {
			listening <- errors.Join(os.Setenv("PREEMPTD_URL", url), os.Unsetenv("PREEMPTD_TOKEN"))
		}})
	}()
	select {
	case err = <-listening:
	case err = <-ended:
	}
	if err != nil {
		panic(err)
	}
	m.Run()
	http.DefaultClient.CloseIdleConnections()
	stop()
	<-ended
}

// loseFirstReply delivers the first request, and drops the service's answer to it.
type loseFirstReply struct{ encoding string }

func (l *loseFirstReply) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || l.encoding != "" {
		return reply, err
	}
	l.encoding = "encoding " + request.Header.Get("Content-Encoding")
	return nil, errors.Join(errors.New("lost"), reply.Body.Close())
}

func TestALargeRoundIsCompressedAndDecidedOnce(t *testing.T) {
	var network loseFirstReply
	service := connect(t, servicetest.Start(t).URL, client.WithHTTPClient(&http.Client{Transport: &network}))
	snapshot := &wire.Snapshot{Cluster: "c", Queues: []wire.Queue{{Name: "q"}}}
	for i := range 500 {
		snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: fmt.Sprint("n", i), Capacity: wire.Resources{"gpu": 8}})
	}
	decision, err := service.Decide(t.Context(), snapshot)
	if err != nil || network.encoding != "encoding zstd" {
		t.Fatal(network.encoding, err)
	}
	if _, err := service.DryRun(t.Context(), snapshot); err != nil {
		t.Fatal(err)
	}
	stored, err := service.Decisions(t.Context(), client.DecisionQuery{})
	if err != nil || len(stored.Items) != 1 || stored.Items[0].ID != decision.ID {
		t.Errorf("after decision %d the store has %+v, %v", decision.ID, stored, err)
	}
}

func TestEveryAppRouteWithAwkwardIDs(t *testing.T) {
	started := servicetest.Start(t)
	admin := connect(t, started.URL, client.WithToken(started.Token(t, store.Grant{Role: store.RoleAdmin})))
	for _, id := range []string{"ns/pod-1", ".", "..", "a/../b", "50% %2F?#", "é "} {
		ctx := t.Context()
		must := func(ok bool, got any, err error) {
			t.Helper()
			if !ok || err != nil {
				t.Fatalf("with the id %q: %+v, %v", id, got, err)
			}
		}
		token, err := admin.App(id, id).IssueToken(ctx, time.Hour)
		must(true, token, err)
		asApp := connect(t, started.URL, client.WithToken(token.Token))
		app := asApp.App(id, id)
		message, err := app.Message(ctx)
		must(message == nil, message, err)

		gpu := wire.Resources{"gpu": 1}
		_, err = admin.Decide(ctx, &wire.Snapshot{
			Cluster: id, Capacity: gpu, Queues: []wire.Queue{{Name: "owner", Quota: wire.Quota{Guaranteed: gpu}}, {Name: "borrower"}},
			Apps: []wire.App{
				{ID: id, Queue: "borrower", OnPreempt: wire.OnPreemptKill, Containers: []wire.Container{{ID: id, Resources: gpu}}},
				{ID: "other", Queue: "owner", Requests: []wire.Request{{ID: "r", Resources: gpu}}},
			},
		})
		must(true, nil, err)
		message, err = app.Message(ctx)
		must(message != nil && message.App == id, message, err)
		heartbeat, err := app.Heartbeat(ctx, id)
		must(heartbeat.Action == wire.ActionRelease, heartbeat, err)

		_, err = app.RecordCheckpoint(ctx, id, wire.Checkpoint{CheckpointID: "one"})
		must(true, nil, errors.Join(err, app.Offer(ctx, id), app.ReportOutcome(ctx, id, wire.Outcome{Outcome: wire.OutcomePreempted, Task: id})))
		record, err := app.Checkpoint(ctx, id)
		must(record != nil && record.Task == id && record.CheckpointID == "one", record, err)
		must(true, nil, app.ForgetCheckpoint(ctx, id))
		_, err = app.Checkpoint(ctx, id)
		must(errors.Is(err, client.ErrNoCheckpoint), err, nil)

		refusal, refused := errors.AsType[*client.Error](asApp.App(id, "other").ForgetCheckpoint(ctx, id))
		must(refused && refusal.Status == http.StatusForbidden, refusal, nil)
	}
}
