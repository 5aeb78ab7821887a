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
	args := r.args()
	text := func(name string, field func(shadow) string) { args[name] = column(begun, field) }
	text("state", func(s shadow) string { return string(s.State) })
	text("resources", func(s shadow) string { return resourcesJSON(s.Event.Resources) })
	text("event", func(s shadow) string { return string(s.Event.Type) })
	text("container", func(s shadow) string { return s.Container })
	text("app", func(s shadow) string { return s.App })
	text("queue", func(s shadow) string { return s.Event.Queue })
	text("node", func(s shadow) string { return s.Node })
	text("selector", func(s shadow) string { return s.Event.Selector })
	text("message", func(s shadow) string { return s.Event.Message })
	text("move_to", func(s shadow) string { return s.Event.MoveTo })
	text("for_queue", func(s shadow) string { return cmp.Or(s.Event.For, &wire.Claimant{}).Queue })
	text("for_app", func(s shadow) string { return s.ForApp })
	text("for_user", func(s shadow) string { return r.userOf(s.ForApp) })
	text("for_request", func(s shadow) string { return s.ForRequest })
	args["deadline"] = column(begun, func(s shadow) zeronull.Timestamptz { return zeronull.Timestamptz(s.Deadline.Time()) })
	args["pending_since"] = column(begun, func(s shadow) zeronull.Timestamptz { return zeronull.Timestamptz(s.PendingSince.Time()) })
	args["age"] = column(begun, func(s shadow) int64 { return s.AgeSeconds })
	args["lost"] = column(begun, func(s shadow) int64 { return s.Event.LostSeconds })
	victims := column(begun, func(s shadow) victim { return r.victimOf(s.Event) })
	args["app_user"] = column(victims, func(v victim) string { return v.user })
	args["partition"] = column(victims, func(v victim) string { return v.partition })
	args["stateless"] = column(victims, func(v victim) bool { return v.stateless })
	batch.Queue(statement("open_shadows"), args)
}
