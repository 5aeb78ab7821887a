package store_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func TestAStoredRoundIsTheOneThatWasDecided(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	sweep := store.App{Cluster: "c", ID: "sweep"}
	if _, err := db.SaveCheckpoint(t.Context(), sweep, "t-new", wire.Checkpoint{CheckpointID: "1", TakenAt: st.Epoch}); err != nil {
		t.Fatal(err)
	}
	if err := db.Offer(t.Context(), sweep, "absent"); err != nil {
		t.Fatal(err)
	}
	for second, governed := range [][]string{nil, {"gpu"}, nil, {}} {
		snapshot := st.Contended("c", second)
		snapshot.Policy = wire.PolicyPatch{Governed: governed, Tolerance: new(0.1 + 1e-17*float64(second))}
		want := st.PlayRound(t, db, snapshot)
		stored, err := db.LoadRound(t.Context(), want.ID)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, stored.Round, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
		if (stored.Round.Policy.Governed == nil) != (governed == nil) || len(want.Reports.Checkpoints)+len(want.Reports.Offers) != 2 {
			t.Errorf("second %d: stored %+v", second, stored.Round)
		}
	}
	if _, err := db.LoadRound(t.Context(), 1000); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown decision gives %v", err)
	}
}

func TestARoundThatRepeatsTheLastRewritesNoRow(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	const writers = `SELECT string_agg(xmin::text, ' ') FROM (
		SELECT xmin FROM memories UNION ALL SELECT xmin FROM preemptions UNION ALL SELECT xmin FROM claims
		UNION ALL SELECT xmin FROM messages UNION ALL SELECT xmin FROM actions) written`
	st.PlayRound(t, db, st.Contended("c", 0))
	before := st.Query[string](t, url, writers)
	st.PlayRound(t, db, st.Contended("c", 1))
	if after := st.Query[string](t, url, writers); after != before || len(strings.Fields(after)) != 5 {
		t.Errorf("the rows' transactions were %s and are %s", before, after)
	}
}

func TestTheAuditTrailFollowsPreemptionsAndClaims(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	same := func(*wire.Snapshot) {}
	gone := func(s *wire.Snapshot) { s.Apps[0].Containers = s.Apps[0].Containers[:1] }
	withdrawn := func(s *wire.Snapshot) { s.Apps[1].Requests = nil }
	newLeader := func(s *wire.Snapshot) { s.Epoch++ }
	started := func(s *wire.Snapshot) {
		gone(s)
		withdrawn(s)
		s.Apps[1].Containers = []wire.Container{{ID: "ranker", Node: "n1", Resources: wire.Resources{"gpu": 4}}}
	}
	type step struct {
		second int
		change func(*wire.Snapshot)
	}
	// Times are the seconds of opening, of the kill or of being ready, and of closing.
	for name, c := range map[string]struct {
		steps             []step
		preemption, claim string
	}{
		"open":         {[]step{{0, same}, {3, same}}, "warned 0 - - for rank", "waiting 0 - - {new}"},
		"killed":       {[]step{{0, same}, {15, same}, {16, same}, {20, gone}, {23, started}}, "killed 0 15 20 for rank", "met 0 20 23 {new}"},
		"released":     {[]step{{0, same}, {5, gone}}, "released 0 - 5 for rank", "ready 0 5 - {new}"},
		"cancelled":    {[]step{{0, same}, {5, withdrawn}}, "cancelled 0 - 5 for rank", "dropped 0 - 5 {new}"},
		"restarted":    {[]step{{0, same}, {15, same}, {16, newLeader}}, "warned 0 15 - for rank", "waiting 0 - - {new}"},
		"killed twice": {[]step{{0, same}, {15, same}, {16, newLeader}, {31, newLeader}}, "killed 0 31 - for rank", "waiting 0 - - {new}"},
	} {
		for _, step := range c.steps {
			snapshot := st.Contended(name, step.second)
			step.change(snapshot)
			st.PlayRound(t, db, snapshot)
		}
		second := func(column string) string { return `coalesce(extract(epoch FROM ` + column + ` - $2)::int::text, '-')` }
		describe := func(table, middle, last string) string {
			return st.Query[string](t, url, `SELECT string_agg(concat_ws(' ', state, `+second("opened_at")+`, `+second(middle)+`, `+
				second("closed_at")+`, `+last+`), '; ') FROM `+table+` WHERE cluster = $1`, name, st.Epoch)
		}
		if got := describe("preemptions", "killed_at", "'for', for_app"); got != c.preemption {
			t.Errorf("%s: the preemption is %q, want %q", name, got, c.preemption)
		}
		if got := describe("claims", "ready_at", "victims"); got != c.claim {
			t.Errorf("%s: the claim is %q, want %q", name, got, c.claim)
		}
	}
	if !st.Query[bool](t, url, `SELECT message <> cancel_message AND lost_seconds = 0 FROM preemptions WHERE cluster = 'cancelled'`) {
		t.Error("a cancel has overwritten the reason, or lost work")
	}
}

func TestAFrozenReplicaLosesItsLockAndCannotCommit(t *testing.T) {
	t.Parallel()
	for name, freeze := range map[string]func(*store.Round){
		"between statements": func(*store.Round) {},
		"within a statement": func(round *store.Round) { round.StopReading(t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := st.Database(t)
			frozen, thaw := st.BeginRound(t, st.Store(t, url), st.Contended("c", 0), 100*time.Millisecond)
			freeze(frozen)
			// A round of another cluster that is slow, but within its own limit, is left alone.
			_, commitSlow := st.BeginRound(t, st.Store(t, url), st.Contended("slow", 0), time.Minute)
			_, commitNext := st.BeginRound(t, st.Store(t, url), st.Contended("c", 1), 3*time.Second)
			if err := errors.Join(commitNext(), commitSlow()); err != nil {
				t.Fatal(err)
			}
			if err := thaw(); !store.Unavailable(err) {
				t.Errorf("the frozen round's commit gives %v", err)
			}
			if stored := st.Query[int](t, url, `SELECT count(*) FROM decisions`); stored != 2 {
				t.Errorf("%d decisions are stored", stored)
			}
		})
	}
}

func TestASnapshotThatWaitedInThisProcessCannotHaveHeardTheReplyBeforeIt(t *testing.T) {
	t.Parallel()
	db := st.Store(t, st.Database(t))
	first, commit := st.BeginRound(t, db, st.Contended("c", 0), time.Minute)
	c, err := cluster.FromWire(st.Contended("c", 15))
	if err != nil {
		t.Fatal(err)
	}
	var waiter sync.WaitGroup
	defer waiter.Wait()
	waiter.Go(func() {
		second, err := db.BeginRound(t.Context(), store.RoundRequest{Cluster: c, Limit: time.Minute})
		if err != nil {
			t.Error(err)
			return
		}
		defer second.Close()
		if got := second.Input.Reports.UndeliveredSince; got != first.Input.ID {
			t.Errorf("replies count as undelivered since decision %d, want %d", got, first.Input.ID)
		}
	})
	st.Await(t, "the second round waits", func() bool { return db.RoundsInLine("c") == 2 })
	if err := commit(); err != nil {
		t.Error(err)
	}
}

func TestTheVictimsOfAShadowRunExtendARoundsLimit(t *testing.T) {
	t.Parallel()
	db, observed := st.Store(t, st.Database(t)), st.Crowded("c", 0, 20_000)
	observed.Policy.ObserveOnly = new(true)
	st.PlayRound(t, db, observed)
	c, err := cluster.FromWire(st.Crowded("c", 1, 1))
	if err != nil {
		t.Fatal(err)
	}
	var limit time.Duration
	round, err := db.BeginRound(t.Context(), store.RoundRequest{
		Cluster: c, Limit: time.Minute, Extension: time.Minute, Extended: func(longer time.Duration) { limit = longer },
	})
	if err != nil {
		t.Fatal(err)
	}
	if round.Close(); limit != 2*time.Minute {
		t.Errorf("the limit is %s", limit)
	}
}

func TestSettledIDStaysBelowARoundInFlight(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	first := st.PlayRound(t, db, st.Contended("a", 0)).ID
	_, commit := st.BeginRound(t, db, st.Contended("slow", 0), time.Minute)
	last := st.PlayRound(t, db, st.Contended("b", 0)).ID
	const settled = `SELECT settled_id('decision_ids')`
	if got := st.Query[int64](t, url, settled); got != first {
		t.Errorf("with a round in flight it is %d, want %d", got, first)
	}
	if err := commit(); err != nil {
		t.Fatal(err)
	}
	if got := st.Query[int64](t, url, settled); got != last {
		t.Errorf("it is %d, want %d", got, last)
	}
}
