package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

const (
	defaultReportPeriod = 24 * time.Hour
	maxTimeBuckets      = 2000
)

// ErrTooManyBuckets is the error for a step that is too short for its period.
var ErrTooManyBuckets = fmt.Errorf("it cuts the period into more than %d buckets", maxTimeBuckets)

// periodFigures reads the whole hours from @first to @last from the hourly sums,
// and only the two ends of the period row by row. Each end is a query of its own
// and names every cluster and state, which makes it a few ranges of an index.
func periodFigures(hours, rows, states string) string {
	rows += ` WHERE state = ANY(enum_range(NULL::` + states + `))
		AND cluster = ANY(ARRAY(SELECT name FROM clusters WHERE ` + inClusters("name") + `))`
	return `(` + hours + ` WHERE hour >= @first AND hour < @last AND ` + inClusters("cluster") + `
		UNION ALL ` + rows + ` AND recorded_at >= @since AND recorded_at < @first
		UNION ALL ` + rows + ` AND recorded_at >= @last AND recorded_at < @until) figures`
}

var (
	preemptionFigures = periodFigures(`
		SELECT hour AS at, cluster, queue, for_queue, warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved
		FROM preemption_hours`, `
		SELECT recorded_at, cluster, queue, coalesce(for_queue, ''), f.*
		FROM preemptions p, preemption_figures(state, outcome, age_seconds, p.lost_seconds, size) f`,
		"preemption_state")
	claimFigures = periodFigures(
		`SELECT cluster, queue, claims, met, dropped, ready, ready_seconds FROM claim_hours`,
		`SELECT cluster, queue, f.* FROM claims, claim_figures(state, opened_at, ready_at) f`,
		"claim_state")
)

// Report sums up what began in a period. A step other than 0, in whole seconds, adds a timeline.
func (s *Store) Report(ctx context.Context, scope Scope, step time.Duration) (*wire.Report, error) {
	now, err := s.historyClock(ctx)
	if err != nil {
		return nil, err
	}
	until := cmp.Or(scope.Until.Resolve(now), &now).UTC().Truncate(time.Microsecond)
	since := cmp.Or(scope.Since.Resolve(now), new(until.Add(-defaultReportPeriod))).UTC().Truncate(time.Microsecond)
	if since.After(until) {
		return nil, ErrBackwardPeriod
	}
	report := &wire.Report{Since: since, Until: until, Queues: []wire.QueueReport{}, Takings: []wire.Taking{}}
	if report.Timeline, err = emptyTimeline(since, until, step); err != nil {
		return nil, err
	}

	sums := reportSums{report: report, queues: map[[2]string]*figureSums{}}
	oneView := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, s.pool, oneView, func(tx pgx.Tx) error {
		// Compiling these queries takes longer than running them, and the best plan depends on the period.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL work_mem = '32MB'`); err != nil {
			return err
		}
		args := periodArgs(scope.Clusters, since, until, true)
		if err := sums.addPreemptions(ctx, tx, args); err != nil {
			return err
		}
		if err := sums.addClaims(ctx, tx, args); err != nil || len(report.Timeline) == 0 {
			return err
		}
		return fillTimeline(ctx, tx, periodArgs(scope.Clusters, since, until, step%time.Hour == 0), step, report.Timeline)
	})
	if err != nil {
		return nil, fmt.Errorf("making the report: %w", err)
	}
	sums.finish()
	return report, nil
}

func periodArgs(clusters []string, since, until time.Time, useHours bool) pgx.NamedArgs {
	first, last := since.Add(time.Hour-1).Truncate(time.Hour), until.Truncate(time.Hour)
	if !useHours || !first.Before(last) {
		first, last = until, until
	}
	return pgx.NamedArgs{"clusters": clusters, "since": since, "first": first, "last": last, "until": until}
}

// figureSums are Figures before rounding and division.
type figureSums struct {
	wire.Figures
	ready        int64
	readySeconds float64
}

func (f *figureSums) add(more *figureSums) {
	f.Warned += more.Warned
	f.Killed += more.Killed
	f.Released += more.Released
	f.Cancelled += more.Cancelled
	f.WorkLost += more.WorkLost
	f.WorkSaved += more.WorkSaved
	f.LostSeconds += more.LostSeconds
	f.SavedSeconds += more.SavedSeconds
	f.Claims += more.Claims
	f.ClaimsMet += more.ClaimsMet
	f.ClaimsDropped += more.ClaimsDropped
	f.ready += more.ready
	f.readySeconds += more.readySeconds
}

func (f *figureSums) figures() wire.Figures {
	out := f.Figures
	out.Preemptions = f.Warned + f.Killed + f.Released + f.Cancelled
	out.WorkLost, out.WorkSaved = roundSum(f.WorkLost), roundSum(f.WorkSaved)
	if ended := f.ClaimsMet + f.ClaimsDropped; ended > 0 {
		out.MetRatio = new(roundSum(float64(f.ClaimsMet) / float64(ended)))
	}
	if f.ready > 0 {
		out.MeanReadySeconds = new(roundSum(f.readySeconds / float64(f.ready)))
	}
	return out
}

// roundSum hides the dust that adding and taking away floats leaves.
func roundSum(sum float64) float64 { return max(0, math.Round(sum*1e6)/1e6) }

type reportSums struct {
	report *wire.Report
	total  figureSums
	// queues is keyed by cluster and queue.
	queues map[[2]string]*figureSums
}

func (r *reportSums) add(cluster, queue string, more *figureSums) {
	key := [2]string{cluster, queue}
	if r.queues[key] == nil {
		r.queues[key] = &figureSums{}
	}
	r.queues[key].add(more)
	r.total.add(more)
}

func (r *reportSums) addPreemptions(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT cluster, queue, for_queue, sum(warned), sum(killed), sum(released), sum(cancelled),
		       sum(lost_seconds)::bigint, sum(saved_seconds)::bigint, sum(work_lost), sum(work_saved)
		FROM `+preemptionFigures+` GROUP BY 1, 2, 3`, args)
	var taking wire.Taking
	var f figureSums
	_, err := pgx.ForEachRow(rows, []any{
		&taking.Cluster, &taking.From, &taking.For, &f.Warned, &f.Killed, &f.Released, &f.Cancelled,
		&f.LostSeconds, &f.SavedSeconds, &f.WorkLost, &f.WorkSaved,
	}, func() error {
		r.add(taking.Cluster, taking.From, &f)
		if taking.Preemptions, taking.WorkLost = f.Killed+f.Released, roundSum(f.WorkLost); taking.Preemptions > 0 {
			r.report.Takings = append(r.report.Takings, taking)
		}
		return nil
	})
	return err
}

func (r *reportSums) addClaims(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT cluster, queue, sum(claims), sum(met), sum(dropped), sum(ready), sum(ready_seconds)
		FROM `+claimFigures+` GROUP BY 1, 2`, args)
	var cluster, queue string
	var f figureSums
	_, err := pgx.ForEachRow(rows, []any{&cluster, &queue, &f.Claims, &f.ClaimsMet, &f.ClaimsDropped, &f.ready, &f.readySeconds}, func() error {
		r.add(cluster, queue, &f)
		return nil
	})
	return err
}

func (r *reportSums) finish() {
	r.report.Total = r.total.figures()
	for key, sums := range r.queues {
		r.report.Queues = append(r.report.Queues, wire.QueueReport{Cluster: key[0], Queue: key[1], Figures: sums.figures()})
	}
	slices.SortFunc(r.report.Queues, func(a, b wire.QueueReport) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Queue, b.Queue))
	})
	slices.SortFunc(r.report.Takings, func(a, b wire.Taking) int {
		return cmp.Or(cmp.Compare(b.WorkLost, a.WorkLost), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.From, b.From), cmp.Compare(a.For, b.For))
	})
}

func emptyTimeline(since, until time.Time, step time.Duration) ([]wire.TimeBucket, error) {
	timeline := []wire.TimeBucket{}
	if step == 0 {
		return timeline, nil
	}
	seconds := int64(step / time.Second)
	intoStep := (since.Unix()%seconds + seconds) % seconds
	for start := time.Unix(since.Unix()-intoStep, 0).UTC(); start.Before(until); start = start.Add(step) {
		if len(timeline) == maxTimeBuckets {
			return nil, ErrTooManyBuckets
		}
		timeline = append(timeline, wire.TimeBucket{Start: start})
	}
	return timeline, nil
}

func fillTimeline(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs, step time.Duration, timeline []wire.TimeBucket) error {
	args["step"] = step
	rows, _ := tx.Query(ctx, `
		SELECT date_bin(@step, at, 'epoch'), sum(warned), sum(killed), sum(released), sum(cancelled)
		FROM `+preemptionFigures+` GROUP BY 1`, args)
	var b wire.TimeBucket
	_, err := pgx.ForEachRow(rows, []any{inUTC(&b.Start), &b.Warned, &b.Killed, &b.Released, &b.Cancelled}, func() error {
		timeline[(b.Start.Unix()-timeline[0].Start.Unix())/int64(step/time.Second)] = b
		return nil
	})
	return err
}
