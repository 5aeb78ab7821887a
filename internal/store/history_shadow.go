package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// ShadowStates are those that the list can be filtered by.
var ShadowStates = []wire.ShadowState{wire.ShadowTaken, wire.ShadowSpared, wire.ShadowStandIn}

// What followed the shadow preemption t. Container ids may be reused, so its outcome
// is the first that was reported after it began, and no later than soon after it closed.
const (
	followedUntil = `coalesce(t.closed_at, (SELECT time FROM clusters WHERE name = t.cluster))`
	waitEnded     = `CASE WHEN t.for_app IS NULL THEN t.opened_at ELSE coalesce(t.wait_ended_at, ` + followedUntil + `) END`
	shadowOutcome = `(SELECT outcome FROM outcomes o WHERE (o.cluster, o.app, o.container) = (t.cluster, t.app, t.container)
		AND t.ended_at IS NOT NULL AND o.recorded_at >= t.recorded_at
		AND o.recorded_at < coalesce(t.closed_recorded_at, now()) + interval '10 minutes' ORDER BY o.id LIMIT 1)`
)

var shadowList = list[wire.ShadowPreemption]{
	table: "shadow_preemptions", at: "t.recorded_at", decided: "t.opened_at", id: "t.opened_decision", keys: []string{"t.container"}, sequence: decisionIDs,
	columns: `cluster, container, app, coalesce(app_user, ''), queue, node, resources, state::text, event, selector, message, coalesce(move_to, ''),
		coalesce(for_queue, ''), coalesce(for_app, ''), coalesce(for_request, ''), lost_seconds, age_seconds,
		recorded_at, opened_at, opened_decision, ` + followedUntil + `, ` + waitEnded + `, coalesce(wait_outcome, ''),
		ended_at, coalesce(` + shadowOutcome + `, '')`,
	scan: func(row pgx.CollectableRow) (wire.ShadowPreemption, position, error) {
		var s wire.ShadowPreemption
		var claimant wire.Claimant
		var waitEnded time.Time
		err := row.Scan(&s.Cluster, &s.Container, &s.App, &s.User, &s.Queue, &s.Node, &s.Resources, &s.State, &s.Type, &s.Selector, &s.Message, &s.MoveTo,
			&claimant.Queue, &claimant.App, &claimant.Request, &s.WouldLoseSeconds, &s.AgeSeconds,
			inUTC(&s.RecordedAt), inUTC(&s.OpenedAt), &s.OpenedDecision, inUTC(&s.FollowedUntil), &waitEnded, &s.WaitOutcome,
			inUTC(&s.EndedAt), &s.Outcome)
		if s.WaitedSeconds = max(0, int64(waitEnded.Sub(s.OpenedAt).Seconds())); claimant.App != "" {
			s.For = &claimant
		}
		return s, position{At: s.RecordedAt, ID: s.OpenedDecision, Keys: []string{s.Container}}, err
	},
}

// ListShadowPreemptions lists the victims that observeOnly withheld. An empty state matches all, and wanted's own is not read.
func (s *Store) ListShadowPreemptions(ctx context.Context, listing Listing, wanted PreemptionFilter, state wire.ShadowState) (*wire.Page[wire.ShadowPreemption], error) {
	return shadowList.read(ctx, s, listing, wanted.filter(string(state), stateLanes("shadow_state", ShadowStates, state)))
}

// addShadows gives a report its Shadow, if the period has any, and counts them in its timeline.
func addShadows(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs, clock wire.Clock, report *wire.Report) error {
	shadows, at := openedIn("shadow_preemptions", "shadow_state", wholePeriod, clock), "recorded_at"
	if clock == wire.ClockDecision {
		at = "opened_at"
	}
	var s wire.ShadowSummary
	var steps map[int64]int64
	err := tx.QueryRow(ctx, `
		WITH shadows AS MATERIALIZED (
			SELECT cluster, state, opened_at, `+at+` AS at, ended_at, for_app, for_request, wait_outcome,
			       `+waitEnded+` AS wait_ended, `+shadowOutcome+` AS outcome FROM (`+shadows+`) t
		), taken AS (SELECT * FROM shadows WHERE state = 'taken'), waits AS (
			SELECT wait_outcome, greatest(date_part('epoch', wait_ended - min(opened_at)), 0) AS seconds
			FROM taken WHERE for_app IS NOT NULL GROUP BY cluster, for_app, for_request, wait_ended, wait_outcome
		)
		SELECT * FROM
			(SELECT count(*) FILTER (WHERE state = 'spared'), count(*) FILTER (WHERE state = 'stand_in') FROM shadows) others,
			(SELECT count(*), count(ended_at), count(*) FILTER (WHERE outcome = 'completed') FROM taken) victims,
			(SELECT count(*), count(*) FILTER (WHERE wait_outcome = 'started'), count(*) FILTER (WHERE wait_outcome = 'withdrawn'),
			        coalesce(avg(seconds), 0)::bigint, coalesce(max(seconds), 0)::bigint FROM waits) requests,
			(SELECT jsonb_object_agg(start, victims) FROM (
				SELECT date_part('epoch', date_bin(@step, at, 'epoch'))::bigint AS start, count(*) AS victims FROM taken GROUP BY 1) steps) timeline`, args,
	).Scan(&s.Spared, &s.StandIns, &s.Taken, &s.Ended, &s.Completed, &s.Requests, &s.Started, &s.Withdrawn, &s.MeanWaitSeconds, &s.LongestWaitSeconds, &steps)
	if s != (wire.ShadowSummary{}) {
		report.Shadow = &s
	}
	for i := range report.Timeline {
		report.Timeline[i].Shadow = steps[report.Timeline[i].Start.Unix()]
	}
	return err
}
