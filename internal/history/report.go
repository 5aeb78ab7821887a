package history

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

// reportPeriod gives the period its defaults.
func (s Scope) reportPeriod(now time.Time) (since, until time.Time, err error) {
	until = cmp.Or(s.Until.Resolve(now), &now).UTC().Truncate(time.Microsecond)
	since = cmp.Or(s.Since.Resolve(now), new(until.Add(-defaultReportPeriod))).UTC().Truncate(time.Microsecond)
	if since.After(until) {
		err = ErrBackwardPeriod
	}
	return since, until, err
}

// Report sums up what began in a period. A step other than 0, in whole seconds, adds a timeline.
func (h *History) Report(ctx context.Context, scope Scope, step time.Duration) (*wire.Report, error) {
	report := &wire.Report{Queues: []wire.QueueReport{}, Takings: []wire.Taking{}}
	sums := reportSums{report: report, queues: map[[2]string]*figureSums{}}
	err := h.inOneView(ctx, func(tx pgx.Tx, now time.Time) (err error) {
		if report.Since, report.Until, err = scope.reportPeriod(now); err != nil {
			return err
		}
		starts, err := stepsOf(report.Since, report.Until, step)
		if err != nil {
			return err
		}
		report.Timeline = column(starts, func(start time.Time) wire.TimeBucket { return wire.TimeBucket{Start: start} })
		whole, stepped := periodArgs(scope, report.Since, report.Until, 0), periodArgs(scope, report.Since, report.Until, step)
		if err := sums.addPreemptions(ctx, tx, stepped, step); err != nil {
			return err
		}
		if err := sums.addClaims(ctx, tx, whole); err != nil {
			return err
		}
		return addShadows(ctx, tx, stepped, report)
	})
	sums.finish()
	return report, err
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
	// A checkpoint that is given up takes back what may have been saved before the period.
	out.SavedSeconds = max(f.SavedSeconds, 0)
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

func (r *reportSums) addPreemptions(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs, step time.Duration) error {
	rows, _ := tx.Query(ctx, statement("report_preemptions"), args)
	var start time.Time
	var taking wire.Taking
	var f figureSums
	_, err := pgx.ForEachRow(rows, []any{
		inUTC(&start), &taking.Cluster, &taking.From, &taking.For, &f.Warned, &f.Killed, &f.Released, &f.Cancelled,
		&f.LostSeconds, &f.SavedSeconds, &f.WorkLost, &f.WorkSaved,
	}, func() error {
		if taking.Cluster != "" {
			r.add(taking.Cluster, taking.From, &f)
			if taking.Preemptions, taking.WorkLost = f.Killed+f.Released, roundSum(f.WorkLost); taking.Preemptions > 0 {
				r.report.Takings = append(r.report.Takings, taking)
			}
		} else if timeline := r.report.Timeline; step != 0 {
			timeline[(start.Unix()-timeline[0].Start.Unix())/int64(step/time.Second)] = wire.TimeBucket{
				Start: start, Warned: f.Warned, Killed: f.Killed, Released: f.Released, Cancelled: f.Cancelled,
			}
		}
		return nil
	})
	return err
}

func (r *reportSums) addClaims(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, statement("report_claims"), args)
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
