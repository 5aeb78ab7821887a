package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// settledAfter is how long a row is left out of the sums once it has closed. An
// outcome, or a kill that is carried out after its cancel, changes it well before.
const settledAfter = time.Hour

// sums is a table of hourly sums over preemptions or claims.
type sums struct {
	table, source, states string
	// figures selects the table's columns from {rows}, with the first two in steps of @bin.
	figures string
}

const bins = `date_bin(@bin, opened_at, 'epoch') AS hour, date_bin(@bin, recorded_at, 'epoch') AS recorded_hour, cluster`

// wasted is the condition that the claim t cost work, and that its request did not start.
const wasted = `state = 'dropped' AND NOT started_elsewhere AND victim_went(ROW(t.*)::claims)`

var (
	preemptionSums = sums{"preemption_sums", "preemptions", "preemption_state", `
		SELECT ` + bins + `, queue, coalesce(for_queue, ''), sum(f.warned)::int, sum(f.killed)::int, sum(f.released)::int, sum(f.cancelled)::int,
		       sum(f.lost_seconds::float8), sum(f.saved_seconds::float8), sum(f.work_lost), sum(f.work_saved)
		FROM {rows} t, preemption_figures(state, outcome, age_seconds, t.lost_seconds, size) f GROUP BY 1, 2, 3, 4, 5`}
	claimSums = sums{"claim_sums", "claims", "claim_state", `
		SELECT ` + bins + `, queue, count(*)::int, sum(f.met)::int, sum(f.dropped)::int, count(*) FILTER (WHERE started_elsewhere)::int,
		       count(*) FILTER (WHERE ` + wasted + `)::int, sum(f.ready)::int, sum(f.ready_seconds)
		FROM {rows} t, claim_figures(state, opened_at, ready_at) f GROUP BY 1, 2, 3, 4`}
	costSums = sums{"cost_sums", "preemptions", "preemption_state", costFigures(`
		{rows} t, preemption_figures(state, outcome, age_seconds, t.lost_seconds, size) f WHERE state IN ('killed', 'released')`)}
)

// costFigures shares out victims t, with their lost and saved seconds in f, among those who lost and those who gained.
func costFigures(victims string) string {
	return `
		SELECT hour, recorded_hour, cluster, side.kind COLLATE "C" AS kind, part.resource COLLATE "C" AS resource, side.queue, coalesce(side.name, '') AS name,
		       sum(part.lost * side.loses) AS lost, sum(part.saved * side.loses) AS saved, sum(part.lost * (1 - side.loses)) AS caused
		FROM (
			SELECT ` + bins + `, queue, app_user, app, for_queue, for_user, for_app, resources,
			       count(*)::float8 AS victims, sum(f.lost_seconds::float8) AS lost, sum(f.saved_seconds::float8) AS saved
			FROM ` + victims + ` GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
		) alike, LATERAL (VALUES
			('queue', queue, NULL, 1), ('user', queue, app_user, 1), ('app', queue, app, 1), ('pair', queue, for_queue, 1),
			('queue', for_queue, NULL, 0), ('user', for_queue, for_user, 0), ('app', for_queue, for_app, 0)
		) side (kind, queue, name, loses), LATERAL (
			SELECT '', victims, 0 UNION ALL SELECT key, lost * value::float8, saved * value::float8 FROM jsonb_each_text(resources)
		) part (resource, lost, saved)
		WHERE side.queue IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7`
}

func (s sums) of(rows string) string { return strings.ReplaceAll(s.figures, "{rows}", rows) }

// recordedSpan selects the first and the last recorded_at of a cluster's decisions whose time is in a period.
// OFFSET 0 keeps the planner from looking for them along recorded_at.
func recordedSpan(cluster, since, until string) string {
	return fmt.Sprintf(`(SELECT min(recorded_at) AS first, max(recorded_at) AS last FROM (
		SELECT recorded_at FROM decisions WHERE cluster = %s AND time >= %s AND time < %s OFFSET 0) d)`, cluster, since, until)
}

// The period of periodArgs, and the parts of it that are no whole hours, for openedIn.
const (
	wholePeriod = `(@since::timestamptz, @until::timestamptz)`
	periodEnds  = `(@since::timestamptz, @first::timestamptz), (@last, @until)`
)

// openedIn selects the rows of a table that began in one of some periods, given as SQL's VALUES.
// It names every cluster and state, which makes it a few ranges of an index, and passes over a cluster with no rows.
func openedIn(table, states, periods string, clock wire.Clock) string {
	at, span := "recorded_at", `(SELECT period.since AS first, period.until AS last)`
	if clock == wire.ClockDecision {
		at, span = "opened_at", recordedSpan("c.name", "period.since", "period.until")
	}
	return fmt.Sprintf(`
		SELECT t.* FROM clusters c, (VALUES %[1]s) period (since, until), LATERAL %[2]s span, LATERAL (
			SELECT * FROM %[3]s WHERE cluster = c.name AND state = ANY(enum_range(NULL::%[4]s))
			AND recorded_at BETWEEN span.first AND span.last AND %[5]s >= period.since AND %[5]s < period.until OFFSET 0) t
		WHERE %[6]s AND (SELECT true FROM %[3]s WHERE cluster = c.name ORDER BY state LIMIT 1)`, periods, span, table, states, at, inClusters("c.name"))
}

// over has the table's columns for the period of periodArgs. Its whole hours come from the
// table, and from the rows that are too new to be in it. Only its two ends are all read row by row.
func (s sums) over(clock wire.Clock) string {
	hour, at := "recorded_hour", "recorded_at"
	if clock == wire.ClockDecision {
		hour, at = "hour", "opened_at"
	}
	// Joining '' keeps the planner on the primary key.
	rows := openedIn(s.source, s.states, periodEnds, clock) + fmt.Sprintf(`
		UNION ALL SELECT t.* FROM clusters c, LATERAL (
			SELECT * FROM %s WHERE opened_decision BETWEEN (%s) AND c.last_decision AND cluster || '' = c.name
			AND %s >= @first AND %[3]s < @last OFFSET 0) t
		WHERE @first < @last AND %s`, s.source, firstUnsummed("id"), at, inClusters("c.name"))
	return fmt.Sprintf(`(SELECT * FROM %s WHERE %s >= @first AND %[2]s < @last AND %s UNION ALL %s) figures`,
		s.table, hour, inClusters("cluster"), s.of("("+rows+")"))
}

// firstUnsummed selects a column of the first decision of the cluster c that the sums lack.
func firstUnsummed(column string) string {
	return `SELECT ` + column + ` FROM decisions WHERE (cluster, id) > (c.name, coalesce((SELECT through FROM summed WHERE cluster = c.name), 0))
		AND cluster <= c.name ORDER BY cluster, id LIMIT 1`
}

// periodArgs are the arguments of sums.over. Steps that are no whole hours cannot be read from the sums.
func periodArgs(clusters []string, since, until time.Time, step time.Duration) pgx.NamedArgs {
	first, last, bin := since.Add(time.Hour-1).Truncate(time.Hour), until.Truncate(time.Hour), time.Hour
	if step%time.Hour != 0 {
		bin = step
	}
	if bin != time.Hour || !first.Before(last) {
		first, last = until, until
	}
	return pgx.NamedArgs{"clusters": clusters, "since": since, "first": first, "last": last, "until": until, "bin": bin, "step": cmp.Or(step, time.Hour)}
}

// Summarize adds to the sums that reports read, in small transactions. Reports are right
// without it, and only slower. It gives way to another replica that is at it.
func (s *Store) Summarize(ctx context.Context) error {
	rows, _ := s.pool.Query(ctx, `SELECT name FROM clusters`)
	clusters, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	// Clusters take turns, so that one with a long history to catch up on keeps no other's samples waiting.
	for busy := true; busy; {
		busy = false
		for _, name := range clusters {
			for _, step := range []summingStep{foldSamples, sumNextHour} {
				more, err := s.takeTurn(ctx, step, name)
				if err != nil {
					return fmt.Errorf("summing up cluster %q: %w", name, err)
				}
				busy = busy || more
			}
		}
	}
	return nil
}

// summingStep does a little work for a cluster, and reports whether there may be more.
type summingStep func(ctx context.Context, tx pgx.Tx, cluster string) (more bool, err error)

func (s *Store) takeTurn(ctx context.Context, step summingStep, cluster string) (more bool, err error) {
	const stepsPerTurn = 50
	for range stepsPerTurn {
		err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			err := tx.QueryRow(ctx, `
				SELECT pg_try_advisory_xact_lock(hashtext('preemptd'), hashtext('sums')), set_config('jit', 'off', true),
				       set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true),
				       set_config('idle_in_transaction_session_timeout', '1min', true)`).Scan(&more, nil, nil, nil, nil)
			if err == nil && more {
				more, err = step(ctx, tx, cluster)
			}
			return err
		})
		if err != nil || !more {
			break
		}
	}
	return more, err
}

// sumNextHour adds the oldest hour that the sums lack, up to the first row that may still change.
func sumNextHour(ctx context.Context, tx pgx.Tx, cluster string) (more bool, err error) {
	const opened = `opened_decision BETWEEN @from AND @to AND cluster || '' = @cluster`
	var from, to *int64
	args := pgx.NamedArgs{"cluster": cluster, "bin": time.Hour, "settled": settledAfter}
	err = tx.QueryRow(ctx, `
		SELECT next.id, (SELECT max(id) FROM (
			SELECT id FROM decisions WHERE cluster = c.name AND changed = ANY('{true, false}')
			AND recorded_at >= next.recorded_at AND recorded_at < ends AND ends < now() - @settled::interval OFFSET 0) d)
		FROM clusters c LEFT JOIN LATERAL (`+firstUnsummed("id, recorded_at, date_bin('1 hour', recorded_at, 'epoch') + '1 hour' AS ends")+`) next ON true
		WHERE c.name = @cluster`, args).Scan(&from, &to)
	if err != nil || to == nil {
		return false, err
	}
	args["from"], args["to"] = *from, *to
	const unsettled = ` WHERE ` + opened + ` AND (closed_recorded_at IS NULL OR closed_recorded_at > now() - @settled::interval)`
	err = tx.QueryRow(ctx, `
		SELECT coalesce(min(opened_decision) - 1, @to) FROM (
			SELECT opened_decision FROM preemptions`+unsettled+` UNION ALL SELECT opened_decision FROM claims`+unsettled+` OFFSET 0) open`, args).Scan(to)
	if err != nil || *to < *from {
		return false, err
	}
	args["to"] = *to
	batch := &pgx.Batch{}
	for _, s := range []sums{preemptionSums, claimSums, costSums} {
		batch.Queue(`INSERT INTO `+s.table+` `+s.of(`(SELECT * FROM `+s.source+` WHERE `+opened+`)`)+` ORDER BY 1, 4, 5`, args)
	}
	batch.Queue(`INSERT INTO summed VALUES (@cluster, @to) ON CONFLICT (cluster) DO UPDATE SET through = excluded.through`, args)
	return true, tx.SendBatch(ctx, batch).Close()
}
