package store_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func TestRetention(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	sweep := store.App{Cluster: "open", ID: "sweep"}

	// One preemption stays open through more quiet rounds than a batch holds, and another is cancelled.
	st.PlayRound(t, db, st.Contended("open", 0))
	quiet := st.PlayRound(t, db, st.Contended("open", 1)).ID
	for range 24 {
		st.PlayRound(t, db, st.Contended("open", 1))
	}
	st.PlayRound(t, db, st.Contended("closed", 0))
	withdrawn := st.Contended("closed", 1)
	withdrawn.Apps[1].Requests = nil
	cancelled := st.PlayRound(t, db, withdrawn).ID
	for _, id := range []string{"older", "latest"} {
		if _, err := db.SaveCheckpoint(t.Context(), sweep, "t", wire.Checkpoint{CheckpointID: id}); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(db.Offer(t.Context(), sweep, "absent"),
		db.RecordOutcome(t.Context(), sweep, "x", wire.Outcome{Outcome: wire.OutcomeFailed})); err != nil {
		t.Fatal(err)
	}

	var age time.Duration
	expectAt := func(newAge time.Duration, retention store.Retention, want string) {
		t.Helper()
		for _, table := range []string{"decisions", "inputs", "answers", "offers", "outcomes", "checkpoints"} {
			st.Exec(t, url, `UPDATE `+table+` SET recorded_at = recorded_at - $1::interval`, newAge-age)
		}
		for _, table := range []string{"preemptions", "claims"} {
			st.Exec(t, url, `UPDATE `+table+` SET recorded_at = recorded_at - $1::interval, closed_recorded_at = closed_recorded_at - $1`, newAge-age)
		}
		age = newAge
		if _, err := db.Prune(t.Context(), retention); err != nil {
			t.Fatal(err)
		}
		got := st.Query[string](t, url, `SELECT format('%s inputs, %s memories, %s replies, %s decisions, %s+%s trail, %s+%s+%s reports',
			(SELECT count(*) FROM inputs), (SELECT count(*) FROM memories), (SELECT count(*) FROM answers),
			(SELECT count(*) FROM decisions), (SELECT count(*) FROM preemptions), (SELECT count(*) FROM claims),
			(SELECT count(*) FROM offers), (SELECT count(*) FROM outcomes), (SELECT count(*) FROM checkpoints))`)
		if orphans := st.Query[int](t, url, `SELECT (SELECT count(*) FROM input_chains WHERE chain NOT IN (SELECT chain FROM inputs))
			+ (SELECT count(*) FROM answer_chains WHERE chain NOT IN (SELECT chain FROM answers))`); orphans > 0 {
			t.Errorf("after %s, %d rows of chains have outlived their rounds", age, orphans)
		}
		if got != want {
			t.Fatalf("after %s there are\n%s, want\n%s", age, got, want)
		}
	}
	const day, everything = 24 * time.Hour, "28 inputs, 2 memories, 28 replies, 28 decisions, 2+2 trail, 1+1+2 reports"
	usual := store.DefaultRetention()
	expectAt(50*time.Minute, usual, everything)
	expectAt(2*time.Hour, store.Retention{}, everything)
	expectAt(2*time.Hour, usual, "3 inputs, 2 memories, 4 replies, 28 decisions, 2+2 trail, 1+1+2 reports")
	if _, err := db.LoadRound(t.Context(), quiet); !errors.Is(err, store.ErrPruned) {
		t.Errorf("a pruned round gives %v", err)
	}
	if stored, err := db.LoadRound(t.Context(), cancelled); err != nil || len(stored.Round.Memory.Open) != 1 {
		t.Errorf("a kept round gives %+v, %v", stored, err)
	}
	expectAt(8*day, usual, "0 inputs, 2 memories, 4 replies, 28 decisions, 2+2 trail, 0+1+2 reports")
	expectAt(399*day, usual, "0 inputs, 2 memories, 2 replies, 28 decisions, 2+2 trail, 0+1+2 reports")
	expectAt(401*day, usual, "0 inputs, 2 memories, 2 replies, 2 decisions, 1+1 trail, 0+0+1 reports")

	if record, err := db.LatestCheckpoint(t.Context(), sweep, "t"); err != nil || record.CheckpointID != "latest" {
		t.Errorf("the latest checkpoint is %+v, %v", record, err)
	}
	if remembered := st.PlayRound(t, db, st.Contended("open", 15)).Memory; len(remembered.Open) != 1 {
		t.Errorf("the open warning is forgotten: %+v", remembered)
	}
}

// Without a token of its operator's, the service would be open again.
func TestOnlyAppsTokensAreRemovedOnceTheyHaveExpired(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	admin, err := db.CreateToken(t.Context(), store.Grant{Name: "operator", Role: store.RoleAdmin, TTL: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	grant := store.Grant{Name: "app", Role: store.RoleApp, Clusters: []string{"c"}, App: "a", TTL: time.Hour}
	if _, err := db.IssueToken(t.Context(), store.Caller{TokenID: admin.ID}, grant); err != nil {
		t.Fatal(err)
	}
	st.Exec(t, url, `UPDATE tokens SET expires_at = now() - interval '8 days'`)
	if _, err := db.Prune(t.Context(), store.DefaultRetention()); err != nil {
		t.Fatal(err)
	}
	if left, err := db.Tokens(t.Context(), true); err != nil || len(left) != 1 || left[0].ID != admin.ID {
		t.Errorf("left are %+v, %v", left, err)
	}
}

func TestRoundsInWhichWaitingChangesAreKeptAndTheRestTakeNoDisk(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	// The request waits from round 2 to round 100, the hour turns at round 91, and its gathering lets go at round 92.
	for round := 1; round <= 130; round++ {
		snapshot := st.Patient("c", 40*(round-1))
		if round < 2 || round > 100 {
			snapshot.Apps[1].Requests = nil
		}
		st.PlayRound(t, db, snapshot)
	}
	st.Exec(t, url, `UPDATE inputs SET recorded_at = now() - interval '2 hours'; UPDATE answers SET recorded_at = now() - interval '2 hours'`)
	if _, err := db.Prune(t.Context(), store.DefaultRetention()); err != nil {
		t.Fatal(err)
	}
	page, err := db.History().ListDecisions(t.Context(), history.Listing{Limit: 100}, nil, true)
	if err != nil {
		t.Fatal(err)
	}
	var kept []int64
	for _, decision := range page.Items {
		if _, err := db.LoadRound(t.Context(), decision.ID); err != nil || decision.Changed {
			t.Errorf("decision %d is changed, or gives %v", decision.ID, err)
		}
		kept = append(kept, decision.ID)
	}
	if !slices.Equal(kept, []int64{101, 92, 91, 2}) {
		t.Errorf("the rounds %d are kept", kept)
	}
	if needless := st.Query[int](t, url, `
		SELECT count(*) FROM input_chains c WHERE decision_id > (SELECT coalesce(max(decision_id), 0) FROM inputs WHERE chain = c.chain)`); needless > 0 {
		t.Errorf("%d rows of chains lead to no round", needless)
	}
}

func TestATokenThatHasEndedIsToldWhy(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	secrets := map[string]string{"it is unknown": "pmd_MADEUP"}
	for why, change := range map[string]string{"it was revoked at 2025-01-02T03:04:05Z": "revoked_at", "it expired at 2025-01-02T03:04:05Z": "expires_at"} {
		secrets[why] = service.Token(t, store.Grant{Name: why, Role: store.RoleViewer})
		st.Exec(t, service.DatabaseURL, `UPDATE tokens SET `+change+` = '2025-01-02T03:04:05Z' WHERE name = $1`, why)
	}
	for why, secret := range secrets {
		for _, path := range []string{"/whoami", "/clusters/c/apps/a/containers/x/preemption"} {
			if problem := st.Read[wire.Problem](t, service.Call(t, "GET", path, nil, "Authorization", "Bearer "+secret), 401); !strings.Contains(problem.Detail, why) {
				t.Errorf("%s says %q, want %q", path, problem.Detail, why)
			}
		}
	}
}
