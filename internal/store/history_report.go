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

// preemptionFigures has the figures of preemption_sums, with their time as at. By the
// database's clock they come from preemption_hours, which is never behind its rows.
func preemptionFigures(clock wire.Clock) string {
	const figures = `cluster, queue, for_queue, warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved`
	if clock == wire.ClockDecision {
		return `(SELECT hour AS at, ` + figures + ` FROM ` + preemptionSums.over(clock) + `) figures`
	}
	return `(SELECT hour AS at, ` + figures + ` FROM preemption_hours WHERE hour >= @first AND hour < @last AND ` + inClusters("cluster") + `
		UNION ALL SELECT recorded_at, cluster, queue, coalesce(for_queue, ''), f.*
		FROM (` + openedIn("preemptions", "preemption_state", periodEnds, clock) + `) p,
		preemption_figures(state, outcome, age_seconds, p.lost_seconds, size) f) figures`
}

// reportPeriod gives a scope's period its defaults.
func (s *Store) reportPeriod(ctx context.Context, scope Scope) (since, until time.Time, err error) {
	now, err := s.historyClock(ctx)
	until = cmp.Or(scope.Until.Resolve(now), &now).UTC().Truncate(time.Microsecond)
	since = cmp.Or(scope.Since.Resolve(now), new(until.Add(-defaultReportPeriod))).UTC().Truncate(time.Microsecond)
	if err == nil && since.After(until) {
		err = ErrBackwardPeriod
	}
	return since, until, err
}

// inOneView runs queries of the history on the database as it is at one moment.
func (s *Store) inOneView(ctx context.Context, read func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// Compiling these queries takes longer than running them, and the best plan depends on the period.
		if _, err := tx.Exec(ctx, `SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL work_mem = '32MB'`); err != nil {
			return err
		}
		return read(tx)
	})
}

// Report sums up what began in a period. A step other than 0, in whole seconds, adds a timeline.
func (s *Store) Report(ctx context.Context, scope Scope, step time.Duration) (*wire.Report, error) {
	since, until, err := s.reportPeriod(ctx, scope)
	if err != nil {
		return nil, err
	}
	starts, err := stepsOf(since, until, step)
	if err != nil {
		return nil, err
	}
	report := &wire.Report{
		Since: since, Until: until, Queues: []wire.QueueReport{}, Takings: []wire.Taking{},
		Timeline: column(starts, func(start time.Time) wire.TimeBucket { return wire.TimeBucket{Start: start} }),
	}
	sums := reportSums{report: report, clock: scope.Clock, queues: map[[2]string]*figureSums{}}
	err = s.inOneView(ctx, func(tx pgx.Tx) error {
		whole, stepped := periodArgs(scope.Clusters, since, until, 0), periodArgs(scope.Clusters, since, until, step)
		if err := sums.addPreemptions(ctx, tx, whole); err != nil {
			return err
		}
		if err := sums.addClaims(ctx, tx, whole); err != nil {
			return err
		}
		if err := sums.fillTimeline(ctx, tx, stepped, step); err != nil {
			return err
		}
		return addShadows(ctx, tx, stepped, scope.Clock, report)
	})
	if err != nil {
		return nil, fmt.Errorf("making the report: %w", err)
	}
	sums.finish()
	return report, nil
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
	f.ClaimsElsewhere += more.ClaimsElsewhere
	f.ClaimsWasted += more.ClaimsWasted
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
	if started := f.ClaimsMet + f.ClaimsElsewhere; started+f.ClaimsWasted > 0 {
		out.StartedRatio = new(roundSum(float64(started) / float64(started+f.ClaimsWasted)))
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
	clock  wire.Clock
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
		FROM `+preemptionFigures(r.clock)+` GROUP BY 1, 2, 3`, args)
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
		SELECT cluster, queue, sum(claims), sum(met), sum(dropped), sum(elsewhere), sum(wasted), sum(ready), sum(ready_seconds)
		FROM `+claimSums.over(r.clock)+` GROUP BY 1, 2`, args)
	var cluster, queue string
	var f figureSums
	_, err := pgx.ForEachRow(rows, []any{&cluster, &queue, &f.Claims, &f.ClaimsMet, &f.ClaimsDropped, &f.ClaimsElsewhere, &f.ClaimsWasted, &f.ready, &f.readySeconds}, func() error {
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

// stepsOf lists the starts of the steps that cover a period, counted from the Unix epoch. A step of 0 has none.
func stepsOf(since, until time.Time, step time.Duration) (starts []time.Time, err error) {
	if step == 0 {
		return nil, nil
	}
	seconds := int64(step / time.Second)
	intoStep := (since.Unix()%seconds + seconds) % seconds
	for start := time.Unix(since.Unix()-intoStep, 0).UTC(); start.Before(until); start = start.Add(step) {
		if len(starts) == maxTimeBuckets {
			return nil, ErrTooManyBuckets
		}
		starts = append(starts, start)
	}
	return starts, nil
}

func (r *reportSums) fillTimeline(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs, step time.Duration) error {
	timeline := r.report.Timeline
	if len(timeline) == 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, `
		SELECT date_bin(@step, at, 'epoch'), sum(warned), sum(killed), sum(released), sum(cancelled)
		FROM `+preemptionFigures(r.clock)+` GROUP BY 1`, args)
	var b wire.TimeBucket
	_, err := pgx.ForEachRow(rows, []any{inUTC(&b.Start), &b.Warned, &b.Killed, &b.Released, &b.Cancelled}, func() error {
		timeline[(b.Start.Unix()-timeline[0].Start.Unix())/int64(step/time.Second)] = b
		return nil
	})
	return err
}
