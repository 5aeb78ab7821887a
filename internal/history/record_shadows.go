package history

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/wire"
)

func (r Round) queueEndOfShadows(batch *pgx.Batch) {
	batch.Queue(`UPDATE shadow_preemptions SET closed_at = $2, closed_recorded_at = $3 WHERE cluster = $1 AND closed_at IS NULL`,
		r.Cluster.Name, r.Previous.Time(), r.RecordedAt)
}

// OpenShadows returns the shadow preemptions that a cluster's rounds still follow.
func OpenShadows(ctx context.Context, conn *pgx.Conn, name string) ([]audit.Shadow, error) {
	rows, _ := conn.Query(ctx, `
		SELECT opened_decision, container, app, node, coalesce(for_app, ''), coalesce(for_request, ''),
		       opened_at, deadline, pending_since, state::text, coalesce(wait_outcome, ''), ended_at IS NOT NULL
		FROM shadow_preemptions WHERE cluster = $1 AND closed_at IS NULL`, name)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s audit.Shadow, err error) {
		err = row.Scan(&s.Opened, &s.Container, &s.App, &s.Node, &s.ForApp, &s.ForRequest,
			(*instant)(&s.OpenedAt), (*instant)(&s.Deadline), (*instant)(&s.PendingSince), &s.State, &s.WaitOutcome, &s.Ended)
		return s, err
	})
}

func (r Round) queueShadowChanges(batch *pgx.Batch, changed []audit.Shadow) {
	if len(changed) == 0 {
		return
	}
	batch.Queue(`
		UPDATE shadow_preemptions s SET state = n.state::shadow_state, wait_outcome = nullif(n.wait_outcome, ''),
			wait_ended_at = coalesce(s.wait_ended_at, CASE WHEN n.wait_outcome <> '' THEN $1::timestamptz END),
			ended_at = coalesce(s.ended_at, CASE WHEN n.ended THEN $1 END),
			closed_at = CASE WHEN n.closed THEN $1 END, closed_recorded_at = CASE WHEN n.closed THEN $2::timestamptz END
		FROM unnest($3::bigint[], $4::text[], $5::text[], $6::text[], $7::boolean[], $8::boolean[])
			AS n (opened, container, state, wait_outcome, ended, closed)
		WHERE s.opened_decision = n.opened AND s.container = n.container`, r.Time.Time(), r.RecordedAt,
		column(changed, func(s audit.Shadow) int64 { return s.Opened }),
		column(changed, func(s audit.Shadow) string { return s.Container }),
		column(changed, func(s audit.Shadow) string { return string(s.State) }),
		column(changed, func(s audit.Shadow) string { return string(s.WaitOutcome) }),
		column(changed, func(s audit.Shadow) bool { return s.Ended }),
		column(changed, func(s audit.Shadow) bool { return s.Closed }))
}

func (r Round) queueNewShadows(batch *pgx.Batch, begun []audit.Shadow) {
	if len(begun) == 0 {
		return
	}
	type shadow = audit.Shadow
	text := func(field func(shadow) string) []string { return column(begun, field) }
	optional := func(field func(shadow) string) []zeronull.Text {
		return column(begun, func(s shadow) zeronull.Text { return zeronull.Text(field(s)) })
	}
	batch.Queue(`
		INSERT INTO shadow_preemptions (cluster, opened_decision, opened_at, recorded_at, state, resources, deadline, pending_since,
			age_seconds, lost_seconds, event, container, app, queue, node, selector, message,
			app_user, move_to, for_queue, for_app, for_user, for_request)
		SELECT $1::text, $2::bigint, $3::timestamptz, $4::timestamptz, * FROM unnest($5::text[]::shadow_state[], $6::text[]::jsonb[],
			$7::timestamptz[], $8::timestamptz[], $9::bigint[], $10::bigint[], $11::text[], $12::text[], $13::text[], $14::text[],
			$15::text[], $16::text[], $17::text[], $18::text[], $19::text[], $20::text[], $21::text[], $22::text[], $23::text[])`,
		r.Cluster.Name, r.ID, r.Time.Time(), r.RecordedAt,
		text(func(s shadow) string { return string(s.State) }),
		text(func(s shadow) string { return resourcesJSON(s.Event.Resources) }),
		column(begun, func(s shadow) zeronull.Timestamptz { return zeronull.Timestamptz(s.Deadline.Time()) }),
		column(begun, func(s shadow) zeronull.Timestamptz { return zeronull.Timestamptz(s.PendingSince.Time()) }),
		column(begun, func(s shadow) int64 { return s.AgeSeconds }),
		column(begun, func(s shadow) int64 { return s.Event.LostSeconds }),
		text(func(s shadow) string { return string(s.Event.Type) }),
		text(func(s shadow) string { return s.Container }),
		text(func(s shadow) string { return s.App }),
		text(func(s shadow) string { return s.Event.Queue }),
		text(func(s shadow) string { return s.Node }),
		text(func(s shadow) string { return s.Event.Selector }),
		text(func(s shadow) string { return s.Event.Message }),
		optional(func(s shadow) string { return r.userOf(s.App) }),
		optional(func(s shadow) string { return s.Event.MoveTo }),
		optional(func(s shadow) string { return cmp.Or(s.Event.For, &wire.Claimant{}).Queue }),
		optional(func(s shadow) string { return s.ForApp }),
		optional(func(s shadow) string { return r.userOf(s.ForApp) }),
		optional(func(s shadow) string { return s.ForRequest }))
}
