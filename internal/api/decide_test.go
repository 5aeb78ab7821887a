package api_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/cli/serve"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// expectOrders compares a decision's events with text such as "warn new, kill old again".
func expectOrders(t *testing.T, decision wire.Decision, want string) {
	t.Helper()
	var orders []string
	for _, event := range decision.Events {
		order := string(event.Type) + " " + event.Container
		if event.Repeat {
			order += " again"
		}
		orders = append(orders, order)
	}
	slices.Sort(orders)
	if got := strings.Join(orders, ", "); got != want {
		t.Fatalf("decision %d orders %q, want %q", decision.ID, got, want)
	}
}

func replicaOf(t *testing.T, first *st.Service, changes ...func(*serve.Options)) *st.Service {
	t.Helper()
	return st.Start(t, append(changes, func(o *serve.Options) { o.Database.URL = first.DatabaseURL })...)
}

// everyRow is the content of every table, as text.
func everyRow(t *testing.T, service *st.Service) string {
	t.Helper()
	return st.Query[string](t, service.DatabaseURL, `
		SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I t', tablename), false, true, '')::text, '' ORDER BY tablename)
		FROM pg_tables WHERE schemaname = 'public'`)
}

func TestAWarningSurvivesARestartAndIsKilledOnTime(t *testing.T) {
	t.Parallel()
	before := st.Start(t)
	reply := before.Call(t, "POST", "/decide", st.Contended("c", 0))
	expectOrders(t, st.Read[wire.Decision](t, reply, 200), "warn new")
	timing := regexp.MustCompile(`^decode;dur=[\d.]+, decide;dur=[\d.]+, store;dur=[\d.]+$`)
	if header := reply.Header.Get("Server-Timing"); !timing.MatchString(header) {
		t.Errorf("Server-Timing is %q", header)
	}
	before.Stop()

	after := replicaOf(t, before)
	expectOrders(t, after.Decide(t, st.Contended("c", 14)), "warn new again")
	expectOrders(t, after.Decide(t, st.Contended("c", 15)), "kill new")
}

func TestRoundsOfOneClusterDoNotInterleaveAcrossReplicas(t *testing.T) {
	t.Parallel()
	first := st.Start(t)
	replicas := []*st.Service{first, replicaOf(t, first)}
	replies := make([]st.Reply, 24)
	var rounds sync.WaitGroup
	for i := range replies {
		rounds.Go(func() { replies[i] = replicas[i%2].Call(t, "POST", "/decide", st.Contended("c", 0)) })
	}
	rounds.Wait()

	var decisions []wire.Decision
	for _, reply := range replies {
		decisions = append(decisions, st.Read[wire.Decision](t, reply, 200))
	}
	slices.SortFunc(decisions, func(a, b wire.Decision) int { return int(a.ID - b.ID) })
	expectOrders(t, decisions[0], "warn new")
	for i, decision := range decisions[1:] {
		expectOrders(t, decision, "warn new again")
		stored, err := first.Store.LoadRound(t.Context(), decision.ID)
		if err != nil {
			t.Fatal(err)
		}
		if got := stored.Round.Previous.ID; got != decisions[i].ID {
			t.Errorf("decision %d followed %d, want %d", decision.ID, got, decisions[i].ID)
		}
	}
}

func TestRefusalsAndDryRunsChangeNothing(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	leader := func(seconds int, epoch int64) *wire.Snapshot {
		snapshot := st.Contended("c", seconds)
		snapshot.Epoch = epoch
		return snapshot
	}
	service.Decide(t, leader(10, 2))
	service.Call(t, "POST", "/clusters/c/apps/sweep/containers/old/offer", nil).Expect(t, 204)
	before := everyRow(t, service)

	ahead, misspelt := st.Contended("unseen", 0), st.Contended("unseen", 0)
	ahead.Time = time.Now().Add(time.Hour)
	misspelt.Apps[0].Queue = "bacth"
	for _, c := range []struct {
		name, query string
		body        any
		status      int
		says        string
	}{
		{"not JSON", "", `{"cluster":`, 400, "line 1"},
		{"empty", "", "", 400, "not JSON"},
		{"a list", "", "[]", 422, "the body: must be an object"},
		{"an older time", "", leader(9, 2), 409, "stale"},
		{"an older epoch", "", leader(11, 1), 409, "epoch"},
		{"the future", "", ahead, 422, `"pointer":"/time"`},
		{"a misspelt queue", "", misspelt, 422, `"pointer":"/apps/0/queue"`},
		{"a misspelt dryRun", "?dryrun=true", leader(30, 2), 422, "dryRun"},
		{"dryRun=yes", "?dryRun=yes", leader(30, 2), 422, "true or false"},
		{"a dry run", "?dryRun=true", leader(30, 2), 200, `"type":"kill"`},
		{"a new cluster's dry run", "?dryRun=true", st.Contended("unseen", 0), 200, `"id":0`},
	} {
		reply := service.Call(t, "POST", "/decide"+c.query, c.body, "Idempotency-Key", "k").Expect(t, c.status)
		if !bytes.Contains(reply.Body, []byte(c.says)) {
			t.Errorf("%s: no %q in %s", c.name, c.says, reply.Body)
		}
		if everyRow(t, service) != before {
			t.Fatalf("%s changed the database", c.name)
		}
	}
}

func TestAnIdempotencyKeyGivesTheFirstReplyAgain(t *testing.T) {
	t.Parallel()
	first := st.Start(t)
	replicas := []*st.Service{first, replicaOf(t, first)}
	post := func(replica int, snapshot *wire.Snapshot, key string) st.Reply {
		return replicas[replica%2].Call(t, "POST", "/decide", snapshot, "Idempotency-Key", key)
	}
	replies := make([]st.Reply, 6)
	var retries sync.WaitGroup
	for i := range replies {
		retries.Go(func() { replies[i] = post(i, st.Contended("c", 0), "k") })
	}
	retries.Wait()
	expectOrders(t, first.Decide(t, st.Contended("c", 15)), "kill new")
	// By now the snapshot is stale, which must not matter to its retry.
	replies = append(replies, post(1, st.Contended("c", 0), "k"))

	repeats := 0
	for _, reply := range replies {
		if !bytes.Equal(reply.Expect(t, 200).Body, replies[0].Body) {
			t.Errorf("replies differ:\n%s\n%s", reply.Body, replies[0].Body)
		}
		if reply.Header.Get("Idempotent-Replayed") == "true" {
			repeats++
		}
	}
	if stored := st.Query[int](t, first.DatabaseURL, `SELECT count(*) FROM decisions`); stored != 2 || repeats != 6 {
		t.Errorf("%d decisions and %d repeats, want 2 and 6", stored, repeats)
	}
	post(0, st.Contended("c", 16), "k").Expect(t, 422)
	post(0, st.Contended("another", 0), "k").Expect(t, 200)
	post(0, st.Contended("c", 16), strings.Repeat("k", 256)).Expect(t, 422)
	post(0, st.Contended("c", 16), "\xff").Expect(t, 422)
}

func TestALargeRoundIsStoredWholeAndRemembered(t *testing.T) {
	t.Parallel()
	service, body := st.Start(t), st.JSON(t, synth.Batch(2500, 1))
	first := service.Call(t, "POST", "/decide", body, "Idempotency-Key", "k").Expect(t, 200)
	if min(len(body), len(first.Body)) < 1<<20 {
		t.Fatalf("%d and %d bytes do not take the paths for large documents", len(body), len(first.Body))
	}
	if again := service.Call(t, "POST", "/decide", body, "Idempotency-Key", "k"); !bytes.Equal(again.Body, first.Body) {
		t.Error("the stored reply differs")
	}
	second := service.Decide(t, body)
	if !slices.ContainsFunc(second.Events, func(event wire.Event) bool { return event.Repeat }) {
		t.Error("the second round remembers no warning")
	}
	if !st.Read[wire.Replay](t, service.Call(t, "POST", fmt.Sprintf("/decisions/%d/replay", second.ID), nil), 200).Identical {
		t.Error("the second round does not replay")
	}
}

func TestOverridesBeatTheSnapshotsPolicy(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	st.Exec(t, service.DatabaseURL, `INSERT INTO policy_overrides (cluster, policy, changed_by) VALUES ('c', '{"grace": "0s"}', 'test')`)
	for cluster, want := range map[string]string{"c": "kill new", "other": "warn new"} {
		snapshot := st.Contended(cluster, 0)
		snapshot.Policy.Grace = new(wire.Duration(time.Minute))
		expectOrders(t, service.Decide(t, snapshot), want)
	}
}

func TestAnotherClustersDecisionDoesNotCountAsApplied(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	service.Decide(t, st.Contended("deaf", 0))
	heard := service.Decide(t, st.Contended("hearing", 0)).ID
	service.Decide(t, st.Contended("deaf", 1))
	for cluster, want := range map[string]string{"deaf": "warn new", "hearing": "kill new"} {
		snapshot := st.Contended(cluster, 15)
		snapshot.Applied = &heard
		expectOrders(t, service.Decide(t, snapshot), want)
	}
}

func TestOddIDsComeBackAsTheyWent(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	for i, id := range []string{`ns/pod "1", {a}\`, "NULL", "..", "100%2F", "日本 語?#", strings.Repeat("é", 256)} {
		snapshot := st.Contended(id, 0)
		snapshot.Apps[0].ID, snapshot.Apps[0].Containers[1].ID, snapshot.Apps[1].Requests[0].ID = id, id, id
		decision := service.Decide(t, snapshot)
		expectOrders(t, decision, "warn "+id)

		path := fmt.Sprintf("/clusters/%[1]s/apps/%[1]s/containers/%[1]s/preemption", url.PathEscape(id))
		if !st.Read[wire.Heartbeat](t, service.Call(t, http.MethodGet, path, nil), 200).Preempted {
			t.Errorf("id %d: the heartbeat does not find it", i)
		}
		victims := st.Query[[]string](t, service.DatabaseURL, `SELECT victims FROM claims WHERE opened_decision = $1`, decision.ID)
		if !slices.Equal(victims, []string{id}) {
			t.Errorf("id %d: the claim's victims are %q", i, victims)
		}
	}
	for _, id := range []string{"%00", "%FF", strings.Repeat("x", 513)} {
		service.Call(t, "POST", "/clusters/c/apps/a/containers/"+id+"/offer", nil).Expect(t, 422)
	}
}

func TestUnknownRoutesAndMethodsAreProblems(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	if problem := st.Read[wire.Problem](t, service.Call(t, "GET", "/clusters/c/apps/a/b/tasks/t/checkpoint", nil), 404); problem.Type == wire.ProblemNoCheckpoint {
		t.Error("an unknown route passes for a missing checkpoint")
	}
	if allowed := service.Call(t, "GET", "/decide", nil).Expect(t, 405).Header.Get("Allow"); allowed != "POST" {
		t.Errorf("Allow is %q", allowed)
	}
	service.Call(t, "BREW", "/decide", nil).Expect(t, 405)
	service.Call(t, "HEAD", "/healthz", nil).Expect(t, 200)
}

func TestAnEventsGraceRunsFromItsWarning(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	// The app's longer grace counts, and a later change to it moves neither the deadline nor the grace.
	for _, step := range []struct {
		second   int
		appGrace time.Duration
		want     wire.EventType
	}{{0, 40 * time.Second, wire.Warn}, {10, 0, wire.Warn}, {45, time.Minute, wire.Kill}} {
		snapshot := st.Contended("c", step.second)
		snapshot.Apps[0].Grace = wire.Duration(step.appGrace)
		if events := service.Decide(t, snapshot).Events; len(events) != 1 || events[0].Type != step.want || events[0].Grace.String() != "40s" {
			t.Errorf("second %d: %+v, want a %s with 40s of grace", step.second, events, step.want)
		}
	}
}

func TestADryRunIgnoresAKeyThatARoundHasUsed(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	service.Decide(t, st.Contended("c", 0), "Idempotency-Key", "k")
	reply := service.Call(t, "POST", "/decide?dryRun=true", st.Contended("c", 15), "Idempotency-Key", "k")
	expectOrders(t, st.Read[wire.Decision](t, reply, 200), "kill new")
}

func TestAKillThatIsNeverCarriedOutIsRecordedAsStuck(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	for _, second := range []int{0, 15, 100, 135} {
		service.Decide(t, st.Contended("c", second))
	}
	found := st.Read[wire.Page[wire.Preemption]](t, service.Call(t, "GET", "/preemptions?container=new", nil), 200).Items
	if len(found) != 1 || found[0].State != wire.PreemptionCancelled || !found[0].Stuck {
		t.Errorf("the audit trail has %+v", found)
	}
}
