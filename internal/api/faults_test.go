package api_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// stallCommits makes the commits of the cluster "c" hang until resume is called.
func stallCommits(t *testing.T, service *st.Service) (stalled, resume func()) {
	t.Helper()
	gate := st.Connect(t, service.DatabaseURL)
	if _, err := gate.Exec(t.Context(), `
		CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7, 7); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON decisions INITIALLY DEFERRED
			FOR EACH ROW WHEN (NEW.cluster = 'c') EXECUTE FUNCTION stall();
		SELECT pg_advisory_lock(7, 7)`); err != nil {
		t.Fatal(err)
	}
	return func() { awaitLockWait(t, service, "advisory") }, func() { _ = gate.Close(t.Context()) }
}

func awaitLockWait(t *testing.T, service *st.Service, kind string) {
	t.Helper()
	st.Await(t, "a round waits for a lock of the kind "+kind, func() bool {
		return st.Query[bool](t, service.DatabaseURL,
			`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = $1`, kind)
	})
}

func decideLater(t *testing.T, service *st.Service, snapshot *wire.Snapshot) <-chan st.Reply {
	reply := make(chan st.Reply, 1)
	go func() { reply <- service.Call(t, "POST", "/decide", snapshot) }()
	return reply
}

func TestAStalledRoundHoldsUpNothingElseAndRepliesOnlyAfterItsCommit(t *testing.T) {
	t.Parallel()
	service := st.Start(t, func(o *serve.Options) { o.Database.Connections = 6 })
	service.Decide(t, st.Contended("c", 0))
	stalled, resume := stallCommits(t, service)
	first := decideLater(t, service, st.Contended("c", 1))
	stalled()
	waiting := make(chan st.Reply, store.MaxWaitingRounds)
	for range store.MaxWaitingRounds {
		go func() { waiting <- service.Call(t, "POST", "/decide", st.Contended("c", 1)) }()
	}
	(<-waiting).Expect(t, 429)

	service.Decide(t, st.Contended("other", 0))
	service.Call(t, "POST", "/decide?dryRun=true", st.Contended("c", 2)).Expect(t, 200)
	const sweep = "/clusters/c/apps/sweep"
	if !st.Read[wire.Heartbeat](t, service.Call(t, "GET", sweep+"/containers/new/preemption", nil), 200).Preempted {
		t.Error("the heartbeat has lost the warning")
	}
	service.Call(t, "PUT", sweep+"/tasks/t/checkpoint", wire.Checkpoint{CheckpointID: "1"}).Expect(t, 200)
	service.Call(t, "POST", sweep+"/containers/old/offer", nil).Expect(t, 204)
	service.Call(t, "POST", sweep+"/containers/new/outcome", wire.Outcome{Outcome: "failed"}).Expect(t, 204)
	if len(first) > 0 {
		t.Fatal("the reply came before the commit")
	}
	resume()
	(<-first).Expect(t, 200)
	for range store.MaxWaitingRounds - 1 {
		(<-waiting).Expect(t, 200)
	}
}

type brokenPipe struct{ http.ResponseWriter }

func (brokenPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestNoKillFollowsAWarningThatWasNotDelivered(t *testing.T) {
	t.Parallel()
	expectRestart := func(t *testing.T, service *st.Service, due wire.Decision) {
		t.Helper()
		expectOrders(t, due, "warn new")
		expectOrders(t, service.Decide(t, st.Contended("c", 29)), "warn new again")
		expectOrders(t, service.Decide(t, st.Contended("c", 30)), "kill new")
	}
	awaitMark := func(t *testing.T, service *st.Service) {
		t.Helper()
		st.Await(t, "the reply is marked", func() bool {
			return st.Query[bool](t, service.DatabaseURL, `SELECT count(*) > 0 FROM clusters WHERE undelivered`)
		})
	}

	t.Run("the next snapshot was sent before the commit", func(t *testing.T) {
		t.Parallel()
		service := st.Start(t)
		replica := replicaOf(t, service)
		stalled, resume := stallCommits(t, service)
		first := decideLater(t, service, st.Contended("c", 0))
		stalled()
		second := decideLater(t, replica, st.Contended("c", 15))
		awaitLockWait(t, service, "transactionid")
		resume()
		(<-first).Expect(t, 200)
		expectRestart(t, service, st.Read[wire.Decision](t, <-second, 200))
	})
	t.Run("the caller hung up during the commit", func(t *testing.T) {
		t.Parallel()
		service := st.Start(t)
		stalled, resume := stallCommits(t, service)
		ctx, hangUp := context.WithCancel(t.Context())
		request := httptest.NewRequestWithContext(ctx, "POST", "http://localhost/decide", bytes.NewReader(st.JSON(t, st.Contended("c", 0))))
		go api.New(api.Options{Store: service.Store, Insecure: true, Limits: api.Limits{Round: time.Minute}}).
			ServeHTTP(httptest.NewRecorder(), request)
		stalled()
		hangUp()
		resume()
		awaitMark(t, service)
		expectRestart(t, service, service.Decide(t, st.Contended("c", 15)))
	})
	t.Run("the reply could not be written, twice", func(t *testing.T) {
		t.Parallel()
		service := st.Start(t)
		handler := api.New(api.Options{Store: service.Store, Insecure: true, Limits: api.Limits{Round: time.Minute}})
		for second := range 2 {
			body := bytes.NewReader(st.JSON(t, st.Contended("c", second)))
			handler.ServeHTTP(brokenPipe{httptest.NewRecorder()}, httptest.NewRequest(http.MethodPost, "http://localhost/decide", body))
		}
		expectRestart(t, service, service.Decide(t, st.Contended("c", 15)))
	})
	t.Run("the commit outlasted the grace", func(t *testing.T) {
		t.Parallel()
		service := st.Start(t)
		stalled, resume := stallCommits(t, service)
		hasty := st.Contended("c", 0)
		hasty.Policy.Grace = new(wire.Duration(2 * time.Second))
		first := decideLater(t, service, hasty)
		stalled()
		time.Sleep(time.Duration(*hasty.Policy.Grace))
		resume()
		(<-first).Expect(t, 200)
		expectRestart(t, service, service.Decide(t, st.Contended("c", 15)))
	})
	t.Run("only a late retry got the reply", func(t *testing.T) {
		t.Parallel()
		service := st.Start(t)
		service.Decide(t, st.Contended("c", 0), "Idempotency-Key", "k")
		st.Exec(t, service.DatabaseURL, `UPDATE clusters SET deliver_by = deliver_by - interval '15 seconds'`)
		service.Decide(t, st.Contended("c", 0), "Idempotency-Key", "k")
		expectRestart(t, service, service.Decide(t, st.Contended("c", 15)))
	})
}

func TestARoundPastItsTimeLimitIsUndone(t *testing.T) {
	t.Parallel()
	patient := st.Start(t)
	hasty := replicaOf(t, patient, func(o *serve.Options) { o.Limits.Round = 600 * time.Millisecond })
	stalled, resume := stallCommits(t, patient)
	first := decideLater(t, patient, st.Contended("c", 0))
	stalled()
	reply := hasty.Call(t, "POST", "/decide", st.Contended("c", 1)).Expect(t, 503)
	if reply.Header.Get("Retry-After") == "" || !bytes.Contains(reply.Body, []byte("time limit of 600ms")) {
		t.Errorf("got %v %s", reply.Header, reply.Body)
	}
	resume()
	(<-first).Expect(t, 200)
	if stored := st.Query[int](t, patient.DatabaseURL, `SELECT count(*) FROM decisions`); stored != 1 {
		t.Errorf("%d decisions are stored", stored)
	}
}

func TestAFailedCommitLeavesNothingAndTellsNothing(t *testing.T) {
	t.Parallel()
	service := st.Start(t, func(o *serve.Options) { o.Logger = nil })
	st.Exec(t, service.DatabaseURL, `ALTER TABLE answers ADD CONSTRAINT private_detail CHECK (false)`)
	before := everyRow(t, service)
	reply := service.Call(t, "POST", "/decide", st.Contended("c", 0)).Expect(t, 500)
	if bytes.Contains(reply.Body, []byte("private_detail")) || everyRow(t, service) != before {
		t.Fatalf("the failure has leaked, or left rows: %s", reply.Body)
	}
	st.Exec(t, service.DatabaseURL, `ALTER TABLE answers DROP CONSTRAINT private_detail`)
	expectOrders(t, service.Decide(t, st.Contended("c", 15)), "warn new")
}

func TestStoppingLetsARoundFinish(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	stalled, resume := stallCommits(t, service)
	reply := decideLater(t, service, st.Contended("c", 0))
	stalled()
	var stopping sync.WaitGroup
	stopping.Go(service.Stop)
	st.Await(t, "the listener is closed", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(service.URL, "http://"))
		return err != nil || conn.Close() != nil
	})
	resume()
	(<-reply).Expect(t, http.StatusOK)
	stopping.Wait()
}
