package api_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func (o *operated) same(what string, want, got any) {
	o.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(wire.Preemption{}, "RecordedAt", "Message"), cmpopts.IgnoreFields(wire.ClaimRecord{}, "RecordedAt"),
		cmpopts.IgnoreFields(wire.DecisionSummary{}, "RecordedAt"), cmpopts.IgnoreFields(wire.PolicyChange{}, "RecordedAt"),
	); diff != "" {
		o.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestHistoryTellsAKillFromWarningToRoomUsed(t *testing.T) {
	t.Parallel()
	o, ctx := startOperated(t), t.Context()
	first := o.round("prod", 0, "c1", "c2")
	o.same("the stored decision", first, orPanic(o.api.Decision(ctx, 1)))
	o.same("its snapshot", o.snapshotJSON("prod", 0, "c1", "c2"), string(orPanic(o.api.DecisionSnapshot(ctx, 1))))
	o.same("clusters", []wire.ClusterSummary{{
		Cluster: "prod", Open: wire.OpenCounts{Warned: 1, Claims: 1},
		Expired: true, // the snapshot's time is long past
		LastDecision: &wire.DecisionSummary{
			ID: 1, Cluster: "prod", Time: operatedTime(0), Changed: true, NewEvents: wire.EventCounts{Warn: 1},
			Claims: 1, EngineVersion: preempt.Version, Replayable: true,
		},
	}}, orPanic(o.api.Clusters(ctx, client.ListQuery{})).Items)
	waiting := orPanic(o.api.Waiting(ctx, client.WaitingQuery{App: "rank"}))
	o.same("what rank waits for", []any{first.Claims, first.Events}, []any{waiting[0].Claims, waiting[0].Victims})
	o.same("what sweep waits for", 0, len(orPanic(o.api.Waiting(ctx, client.WaitingQuery{App: "sweep"}))))

	o.round("prod", 20, "c1", "c2")
	o.round("prod", 25, "c1")
	o.round("prod", 30, "c1", "run")
	o.same("preemptions", []wire.Preemption{{
		Asked:   wire.ActionRelease,
		Cluster: "prod", Container: "c2", App: "sweep", Queue: "batch", Node: "n1", Resources: wire.Resources{"gpu": 4},
		State: wire.PreemptionKilled, Type: wire.Kill, Selector: "fit", For: &wire.Claimant{Queue: "ads", App: "rank", Request: "r1"},
		LostSeconds: 620, AgeSeconds: 620, Size: 0.5,
		OpenedAt: operatedTime(0), Deadline: operatedTime(15), KilledAt: operatedTime(20), ClosedAt: operatedTime(25),
		OpenedDecision: 1, KilledDecision: 2, ClosedDecision: 3,
	}}, o.preemptions(client.PreemptionQuery{}))
	o.same("claims", []wire.ClaimRecord{{
		Cluster: "prod", App: "rank", Request: "r1", Queue: "ads", Node: "n1", Count: 1, Selector: "fit", Victims: []string{"c2"},
		State: wire.ClaimMet, OpenedAt: operatedTime(0), ReadyAt: operatedTime(25), ClosedAt: operatedTime(30),
		OpenedDecision: 1, ClosedDecision: 4,
	}}, orPanic(o.api.Claims(ctx, client.ClaimQuery{})).Items)
	o.same("changed decisions", 2, len(orPanic(o.api.Decisions(ctx, client.DecisionQuery{Changed: true})).Items))

	report := orPanic(o.api.Report(ctx, client.ReportQuery{}))
	o.same("the report's queues", []wire.QueueReport{
		{Cluster: "prod", Queue: "ads", Figures: wire.Figures{Claims: 1, ClaimsMet: 1, StartedRatio: new(1.0), MetRatio: new(1.0), MeanReadySeconds: new(25.0)}},
		{Cluster: "prod", Queue: "batch", Figures: wire.Figures{Preemptions: 1, Killed: 1, WorkLost: 310, LostSeconds: 620}},
	}, report.Queues)
	o.same("its takings", []wire.Taking{{Cluster: "prod", From: "batch", For: "ads", Preemptions: 1, WorkLost: 310}}, report.Takings)
}

func TestAClaimOnFreeRoomIsNotCountedAsOpen(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	o.same("the decision's claims", 1, len(o.round("prod", 0, "c1").Claims))
	o.same("the open counts", wire.OpenCounts{}, orPanic(o.api.Clusters(t.Context(), client.ListQuery{})).Items[0].Open)
}

func TestWhatObserveOnlyWithholdsIsCountedAndListedAsWaiting(t *testing.T) {
	t.Parallel()
	o, ctx := startOperated(t), t.Context()
	o.expect(200, "PUT", "/clusters/prod/policy", `{"observeOnly": true}`)
	decision := o.round("prod", 0, "c1", "c2")
	o.same("its count", int64(1), orPanic(o.api.Decisions(ctx, client.DecisionQuery{})).Items[0].Observed)
	o.same("what rank waits for", decision.Observed, orPanic(o.api.Waiting(ctx, client.WaitingQuery{App: "rank"}))[0].Observed)
	o.same("what sweep waits for", 0, len(orPanic(o.api.Waiting(ctx, client.WaitingQuery{App: "sweep"}))))
}

func TestWorkLostFollowsCheckpointsAndOutcomes(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	report := func(name, outcome string) {
		o.expect(204, "POST", "/clusters/"+name+"/apps/sweep/containers/c2/outcome", `{"outcome": "`+outcome+`"}`)
	}
	warn := func(name string) { o.round(name, 0, "c1", "c2") }
	leave := func(name string) { o.round(name, 10, "c1", "c2"); o.round(name, 12, "c1") }
	stories := []struct {
		name string
		play func(name string)
		// c2 is 610 seconds old when it is last seen, or 620 when it is killed.
		lost, saved int64
	}{
		{"silent", func(n string) { warn(n); leave(n) }, 610, 0},
		{"checkpointed", func(n string) {
			warn(n)
			o.expect(200, "PUT", "/clusters/"+n+"/apps/sweep/tasks/t2/checkpoint", `{"checkpointId": "x", "takenAt": "2025-01-01T03:00:06Z"}`)
			leave(n)
		}, 4, 606},
		{"completed-before-the-warning", func(n string) { report(n, "completed"); warn(n); leave(n) }, 0, 610},
		{"completed-while-warned", func(n string) { warn(n); report(n, "completed"); leave(n) }, 0, 610},
		{"completed-after-leaving", func(n string) { warn(n); leave(n); report(n, "completed"); report(n, "completed") }, 0, 610},
		{"completed-by-its-next-run", func(n string) { warn(n); report(n, "preempted"); leave(n); report(n, "completed") }, 610, 0},
		{"completed-much-later", func(n string) {
			warn(n)
			leave(n)
			servicetest.Exec(t, o.DatabaseURL, `UPDATE preemptions SET closed_recorded_at = now() - interval '1 hour' WHERE cluster = $1`, n)
			report(n, "completed")
		}, 610, 0},
		{"completed-in-another-app", func(n string) {
			warn(n)
			o.expect(204, "POST", "/clusters/"+n+"/apps/rank/containers/c2/outcome", `{"outcome": "completed"}`)
			leave(n)
		}, 610, 0},
		{"killed", func(n string) { o.killC2(n); report(n, "completed") }, 620, 0},
		{"cancelled", func(n string) { warn(n); o.round(n, 10, "c2") }, 0, 0},
	}
	for _, story := range stories {
		story.play(story.name)
		query := operatedCluster(story.name)
		total := orPanic(o.api.Report(t.Context(), client.ReportQuery{Scope: client.Scope{
			Cluster: story.name, Until: client.At(time.Now().Add(2 * time.Hour)),
		}})).Total
		o.same(story.name, []int64{story.lost, story.lost, story.saved, 1},
			[]int64{o.preemptions(client.PreemptionQuery{ListQuery: query})[0].LostSeconds, total.LostSeconds, total.SavedSeconds, total.Preemptions})
		o.same(story.name+", by size", []float64{float64(story.lost) / 2, float64(story.saved) / 2}, []float64{total.WorkLost, total.WorkSaved})
	}
}

func TestReplayIsIdenticalAndAWhatIfNamesWhoDiffers(t *testing.T) {
	t.Parallel()
	o, ctx := startOperated(t), t.Context()
	o.killC2("prod")
	// What comes later must not reach back into a replay.
	o.expect(200, "PUT", "/clusters/prod/apps/sweep/tasks/t1/checkpoint", `{"checkpointId": "x", "takenAt": "2025-01-01T02:59:59Z"}`)
	o.expect(200, "PUT", "/clusters/prod/policy", `{"observeOnly": true}`)
	watched := o.round("prod", 40, "c1", "c3")
	for id := range watched.ID {
		replayed := orPanic(o.api.Replay(ctx, id+1, wire.PolicyPatch{}))
		d := orPanic(o.api.Decision(ctx, id+1))
		o.same(fmt.Sprint("decision ", id+1), &wire.Replay{
			Identical: true, Decision: *d, Stored: wire.Orders{Events: d.Events, Observed: d.Observed, Claims: d.Claims, Unserved: d.Unserved},
			EngineVersion: preempt.Version, RecordedEngineVersion: preempt.Version,
		}, replayed)
	}

	longer := orPanic(o.api.Replay(ctx, 1, wire.PolicyPatch{Grace: new(wire.Duration(2 * time.Minute))}))
	if changed := longer.Diff.Changed; longer.Identical || len(changed) != 1 ||
		changed[0].Before.Deadline != operatedTime(15) || changed[0].After.Deadline != operatedTime(120) {
		t.Errorf("a longer grace gave %+v", longer.Diff)
	}
	older := orPanic(o.api.Replay(ctx, 1, wire.PolicyPatch{MinRuntime: new(wire.Duration(30 * time.Minute))})).Diff
	o.same("with a minRuntime", []any{1, "c2", 1, "c1"}, []any{len(older.Spared), older.Spared[0].Container, len(older.Hit), older.Hit[0].Container})
	tolerant := wire.PolicyPatch{Tolerance: new(5.0)}
	spared := orPanic(o.api.Replay(ctx, 2, tolerant)).Diff
	o.same("a kill that would have been cancelled", []any{wire.Kill, 0}, []any{spared.Spared[0].Type, len(spared.Hit)})
	o.same("its claim", []wire.RequestChange{{Claimant: wire.Claimant{Queue: "ads", App: "rank", Request: "r1"}, Before: 1}}, spared.Requests)
	o.same("spared while observing", watched.Observed, orPanic(o.api.Replay(ctx, watched.ID, tolerant)).Diff.Spared)
	o.same("hit without the brake", 1, len(orPanic(o.api.Replay(ctx, watched.ID, wire.PolicyPatch{ObserveOnly: new(false)})).Diff.Hit))
	o.same("decisions after all those replays", int(watched.ID), len(orPanic(o.api.Decisions(ctx, client.DecisionQuery{})).Items))

	if answer := o.expect(422, "POST", "/decisions/1/replay", `{"policy": {"roundLimit": 2}}`); !strings.Contains(answer, "/policy/roundLimit") {
		t.Errorf("a bad what-if gave %s", answer)
	}
}

func TestAPrunedInputIsGone(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	o.killC2("prod")
	orPanic(o.Store.Prune(t.Context(), store.Retention{Inputs: time.Microsecond}))
	o.expect(410, "GET", "/decisions/1/snapshot", "")
	o.expect(410, "POST", "/decisions/1/replay", "")
	o.expect(200, "GET", "/decisions/1", "")
	o.expect(200, "POST", "/decisions/3/replay", "")
	for _, summary := range orPanic(o.api.Decisions(t.Context(), client.DecisionQuery{})).Items {
		o.same(fmt.Sprint("replayable ", summary.ID), !summary.Changed, summary.Replayable)
	}
	orPanic(o.Store.Prune(t.Context(), store.Retention{Replies: time.Microsecond}))
	o.expect(410, "GET", "/decisions/1", "")
}

func TestHistoryKeepsToATokensClusters(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	for _, name := range []string{"secret", "ours", "also-ours"} {
		o.round(name, 0, "c1", "c2")
		o.expect(200, "PUT", "/clusters/"+name+"/apps/sweep/tasks/t1/checkpoint", `{"checkpointId": "x"}`)
		o.expect(200, "PUT", "/clusters/"+name+"/policy", `{"grace": "1m"}`)
	}
	everything := o.as(o.Token(t, store.Grant{Name: "all", Role: store.RoleViewer}))
	cursor := orPanic(everything.api.Decisions(t.Context(), client.DecisionQuery{ListQuery: client.ListQuery{Limit: 1}})).Next
	for _, clusters := range [][]string{{"ours"}, {"ours", "also-ours"}} {
		limited := o.as(o.Token(t, store.Grant{Name: strings.Join(clusters, "+"), Role: store.RoleAdmin, Clusters: clusters}))
		for _, path := range []string{
			"/clusters?", "/decisions?", "/decisions?cursor=" + cursor + "&", "/preemptions?", "/preemptions?container=c2&",
			"/claims?", "/checkpoints?", "/policy-changes?", "/waiting?", "/report?", "/report?until=2200-01-01&since=1h&",
		} {
			if answer := everything.expect(200, "GET", path, ""); !strings.Contains(answer, `"secret"`) {
				t.Errorf("%s has nothing to hide: %s", path, answer)
			}
			if answer := limited.expect(200, "GET", path, ""); strings.Contains(answer, "secret") || !strings.Contains(answer, `"ours"`) {
				t.Errorf("%s for %v gave %s", path, clusters, answer)
			}
			limited.expect(403, "GET", path+"cluster=secret", "")
		}
		for _, route := range [][2]string{{"GET", ""}, {"GET", "/snapshot"}, {"POST", "/replay"}} {
			limited.expect(200, route[0], "/decisions/2"+route[1], "")
			hidden, absent := limited.expect(404, route[0], "/decisions/1"+route[1], ""), limited.expect(404, route[0], "/decisions/9"+route[1], "")
			o.same("a hidden decision", strings.ReplaceAll(absent, "decision 9", "decision 1"), hidden)
		}
		limited.expect(403, "PUT", "/clusters/secret/policy", "{}")
	}
}

func TestABadParameterIsRefusedByName(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	o.killC2("prod")
	ofDecisions := orPanic(o.api.Decisions(t.Context(), client.DecisionQuery{ListQuery: client.ListQuery{Limit: 1}})).Next
	withNUL := base64.RawURLEncoding.EncodeToString([]byte(`{"l": "preemptions", "a": {"k": ["\u0000"]}}`))
	for path, name := range map[string]string{
		"/preemptions?stat=killed": "stat", "/preemptions?state=dead": "state", "/claims?state=killed": "state",
		"/preemptions?app=a&app=b": "app", "/preemptions?app=": "app", "/preemptions?app=%00": "app", "/preemptions?queue=%ff": "queue",
		"/preemptions?container=" + strings.Repeat("c", 513): "container",
		"/preemptions?cursor=abc":                            "cursor",
		"/preemptions?cursor=" + ofDecisions:                 "cursor",
		"/preemptions?cursor=" + withNUL:                     "cursor",

		"/decisions?limit=0": "limit", "/decisions?limit=1001": "limit", "/clusters?limit=ten": "limit", "/decisions?changed=yes": "changed",
		"/checkpoints?since=yesterday": "since", "/claims?until=-2h": "until", "/decisions?since=2025-01-01T03:00:00+02:00": "%2B",
		"/policy-changes?since=1h&until=2h": "since", "/report?since=1h&until=2h": "since", "/report?limit=5": "limit",
		"/report?step=0s": "step", "/report?step=90s": "step", "/report?since=30d&step=1m": "step",
		"/waiting?container=c1": "container", "/decisions/1?pretty=1": "pretty", "/clusters/prod/policy?reason=x": "reason",
	} {
		if answer := o.expect(422, "GET", path, ""); !strings.Contains(answer, name) {
			t.Errorf("%s does not name %s: %s", path, name, answer)
		}
	}
	if answer := o.expect(400, "GET", "/claims?limit=1&app=100%", ""); !strings.Contains(answer, "app") {
		t.Errorf("a bad escape gave %s", answer)
	}
	o.expect(404, "GET", "/decisions/latest", "")
	o.expect(200, "GET", "/report?since=1970-01-01T00:00:00Z&until=9999-12-31&step=99999d", "")
	o.expect(422, "GET", "/report?until=1969-12-31", "")
	o.expect(422, "GET", "/report?until=9999-12-31T23:00:00-05:00", "")
}

func TestOverridesBrakeAndAreAudited(t *testing.T) {
	t.Parallel()
	open, ctx := startOperated(t), t.Context()
	o := open.as(open.Token(t, store.Grant{Name: "on-call", Role: store.RoleAdmin}))
	brake, slow := wire.PolicyPatch{ObserveOnly: new(true)}, wire.PolicyPatch{Grace: new(wire.Duration(time.Minute))}
	o.round("prod", 0, "c1", "c2")
	for range 2 {
		orPanic(o.api.SetOverrides(ctx, "prod", brake, "drill"))
	}
	braked := o.round("prod", 20, "c1", "c2")
	o.same("the events under the brake", []any{1, wire.Cancel}, []any{len(braked.Events), braked.Events[0].Type})
	o.same("the overrides", &slow, orPanic(o.api.EditOverrides(ctx, "prod", wire.OverridesEdit{Set: slow, Unset: []string{"observeOnly"}}, "")))
	o.same("the next deadline", operatedTime(90), o.round("prod", 30, "c1", "c2").Events[0].Deadline)

	for body, pointer := range map[string]string{
		`{"set": {"roundLimit": 7}}`: "/set/roundLimit", `{"unset": ["grace", "observeonly"]}`: "/unset/1",
		`{"set": {"grace": "1s"}, "unset": ["grace"]}`: "/unset/0", `{"set": {"selectors": ["fitt"]}}`: "/set/selectors/0",
		`{"grace": "1s"}`: "/grace",
	} {
		if answer := o.expect(422, "PATCH", "/clusters/prod/policy", body); !strings.Contains(answer, pointer) {
			t.Errorf("%s gave %s", body, answer)
		}
	}
	o.expect(422, "PUT", "/clusters/prod/policy", `{"selectors": ["fitt"]}`)
	o.expect(400, "PUT", "/clusters/prod/policy", "")
	o.expect(422, "PUT", "/clusters/prod/policy", "null")
	o.expect(422, "PUT", "/clusters/prod/policy?dryRun=true", "{}")
	o.same("the audit trail", []wire.PolicyChange{
		{ID: 2, Cluster: "prod", Actor: "on-call", Before: brake, After: slow},
		{ID: 1, Cluster: "prod", Actor: "on-call", Reason: "drill", After: brake},
	}, orPanic(o.api.PolicyChanges(ctx, client.ListQuery{})).Items)

	orPanic(o.api.SetOverrides(ctx, "future", brake, ""))
	o.same("a cluster with no snapshot yet", []wire.ClusterSummary{{Cluster: "future", Overrides: brake}},
		orPanic(o.api.Clusters(ctx, operatedCluster("future"))).Items)
	o.same("its first round", 0, len(o.round("future", 0, "c1", "c2").Events))
}

func TestEditsOfOverridesAtOnceAllHold(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	fields := []string{"grace", "balanceGrace", "maxGrace", "patience", "minRuntime", "stuckAfter", "maxGap", "backoff"}
	var edits sync.WaitGroup
	for _, field := range fields {
		edits.Go(func() { o.expect(200, "PATCH", "/clusters/prod/policy", `{"set": {"`+field+`": "7s"}}`) })
	}
	edits.Wait()
	o.same("fields set", len(fields), strings.Count(o.expect(200, "GET", "/clusters/prod/policy", ""), "7s"))
	changes := orPanic(o.api.PolicyChanges(t.Context(), client.ListQuery{})).Items
	for i := range len(fields) - 1 {
		o.same("what a change began from", changes[i+1].After, changes[i].Before)
	}
}
