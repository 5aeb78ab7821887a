package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// usageSums adds up the series of some queues over a period, and those of one of them in steps.
type usageSums struct {
	*wire.Usage
	tree    *tree
	plotted string
	step    time.Duration
	starts  []time.Time
	now     time.Time

	totals map[series]levelSums
	points map[series][]levelSums
	// marks has the losses of the plotted queue.
	marks map[mark]amounts
}

// series is a shareKey whose queue is in one place.
type series struct {
	*branch
	partition, resource string
}

type mark struct {
	start     time.Time
	partition string
}

// Usage describes the queues of the scope's one cluster over time: queue and those below it, or all for "".
// A step other than 0, in whole slots, adds the points of queue.
func (h *History) Usage(ctx context.Context, scope Scope, queue string, step time.Duration) (*wire.Usage, error) {
	u := &usageSums{
		Usage: &wire.Usage{Cluster: scope.Clusters[0]}, plotted: queue, step: step,
		totals: map[series]levelSums{}, points: map[series][]levelSums{}, marks: map[mark]amounts{},
	}
	err := h.inOneView(ctx, func(tx pgx.Tx, now time.Time) error {
		since, until, err := scope.reportPeriod(now)
		if err != nil {
			return err
		}
		u.now, u.Since, u.Until = now, since.Truncate(UsageSlot), until.Add(UsageSlot-1).Truncate(UsageSlot)
		if u.starts, err = stepsOf(u.Since, u.Until, step); err != nil {
			return err
		}
		measures, err := readMeasures(ctx, tx, u.Cluster)
		if err != nil {
			return err
		}
		if u.tree, err = readTree(ctx, tx, u.Cluster, queue, u.Since, u.Until); err != nil {
			return err
		}
		args := periodArgs(scope, u.Since, u.Until, step)
		args["cluster"], args["queue"], args["queues"], args["moves"] = u.Cluster, queue, append(u.tree.queues(), omitted.queue), u.tree.moves
		for _, read := range []func(context.Context, pgx.Tx, pgx.NamedArgs) error{u.addHours, u.addSlots, u.addSamples, u.addMarks} {
			if err := read(ctx, tx, args); err != nil {
				return fmt.Errorf("adding up the usage: %w", err)
			}
		}
		u.finish(measures)
		return nil
	})
	return u.Usage, err
}

// add counts sums at a time. They go to the place that the queue had at the time placed.
func (u *usageSums) add(key shareKey, placed, at time.Time, sums levelSums) {
	if at.Before(u.Since) || !at.Before(u.Until) || sums == (levelSums{}) {
		return
	}
	if key == omitted {
		u.OmittedHours += sums[0] / 3600
	}
	s := series{u.tree.at(key.queue, placed), key.partition, key.resource}
	if s.branch == nil {
		return
	}
	total := u.totals[s]
	total.add(sums)
	u.totals[s] = total
	if u.step != 0 && key.queue == u.plotted {
		if u.points[s] == nil {
			u.points[s] = make([]levelSums, len(u.starts))
		}
		u.points[s][at.Sub(u.starts[0])/u.step].add(sums)
	}
}

func (u *usageSums) addHours(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT queue, partition, resource, min(hour), sum(used), sum(guaranteed), sum(pending), sum(below) FROM queue_hours
		WHERE cluster = @cluster AND queue = ANY(@queues) AND hour >= @first AND hour < @last
		GROUP BY queue, partition, resource, width_bucket(hour, @moves::timestamptz[]), CASE WHEN queue = @queue THEN hour END`, args)
	var key shareKey
	var hour time.Time
	var sums levelSums
	_, err := pgx.ForEachRow(rows, []any{&key.queue, &key.partition, &key.resource, &hour, &sums[0], &sums[1], &sums[2], &sums[3]}, func() error {
		u.add(key, hour, hour, sums)
		return nil
	})
	return err
}

// addSlots reads the hours that addHours cannot take whole.
func (u *usageSums) addSlots(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT queue, partition, resource, hour, slots FROM queue_hours
		WHERE cluster = @cluster AND queue = ANY(@queues) AND hour >= date_bin('1 hour', @since::timestamptz, 'epoch') AND hour < @first
		UNION ALL
		SELECT queue, partition, resource, hour, slots FROM queue_hours
		WHERE cluster = @cluster AND queue = ANY(@queues) AND hour >= @last AND hour < @until`, args)
	var key shareKey
	var hour time.Time
	var values []float32
	_, err := pgx.ForEachRow(rows, []any{&key.queue, &key.partition, &key.resource, &hour, &values}, func() error {
		slot := hour.Truncate(time.Hour)
		for v := range slices.Chunk(values, len(levelSums{})) {
			u.add(key, hour, slot, levelSums{float64(v[0]), float64(v[1]), float64(v[2]), float64(v[3])})
			slot = slot.Add(UsageSlot)
		}
		return nil
	})
	return err
}

// addSamples reads the rounds that are too new to be in the hours.
func (u *usageSums) addSamples(ctx context.Context, tx pgx.Tx, _ pgx.NamedArgs) error {
	samples, err := readSamples(ctx, tx, u.Cluster, nil)
	if err != nil {
		return err
	}
	next := u.now
	for _, s := range slices.Backward(samples) {
		if s.Time.Before(u.Until) && next.After(u.Since) {
			if err := s.spread(next, func(key shareKey, slot time.Time, sums levelSums) { u.add(key, s.Time, slot, sums) }); err != nil {
				return err
			}
		}
		next = s.Time
	}
	return nil
}

func (u *usageSums) addMarks(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	if u.step == 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, statement("usage_losses"), args)
	var at mark
	var resource string
	var sums figures
	_, err := pgx.ForEachRow(rows, []any{inUTC(&at.start), &at.partition, &resource, &sums[lost], &sums[caused]}, func() error {
		if u.marks[at] == nil {
			u.marks[at] = amounts{}
		}
		u.marks[at][resource] = sums
		return nil
	})
	return err
}

func (u *usageSums) finish(m measures) {
	all := slices.DeleteFunc(slices.Collect(maps.Keys(u.totals)), func(s series) bool { return s.resource == "" })
	u.Units, u.OmittedHours = m.units(column(all, func(s series) string { return s.resource })...), roundSum(u.OmittedHours)
	places := map[*branch]int{}
	for i, b := range u.tree.root.below(nil) {
		places[b] = i
	}
	unitOf := func(s series) int {
		return slices.IndexFunc(u.Units, func(u wire.Unit) bool { return u.Resource == s.resource })
	}
	slices.SortFunc(all, func(a, b series) int {
		return cmp.Or(places[a.branch]-places[b.branch], cmp.Compare(a.partition, b.partition), unitOf(a)-unitOf(b))
	})
	u.Queues = column(all, func(s series) wire.QueueUsage {
		in, covered := u.Units[unitOf(s)], series{s.branch, s.partition, ""}
		q := wire.QueueUsage{
			Queue: s.queue, Parent: s.parent, Level: s.level, Partition: s.partition, Resource: s.resource,
			Levels: u.totals[s].levels(u.totals[covered][0], in),
		}
		for i, seconds := range u.points[covered] {
			losses := u.marks[mark{u.starts[i], s.partition}].losses([]wire.Unit{in})
			q.Points = append(q.Points, wire.UsagePoint{
				Start: u.starts[i], Levels: u.points[s][i].levels(seconds[0], in),
				Victims: losses.Victims, Taken: losses.Taken, Lost: losses.Lost[s.resource], Caused: losses.Caused[s.resource],
			})
		}
		return q
	})
}

func (l levelSums) levels(seconds float64, in wire.Unit) wire.Levels {
	if seconds == 0 {
		return wire.Levels{}
	}
	mean := func(sum float64) float64 { return roundSum(sum / seconds / in.Per) }
	return wire.Levels{Hours: roundSum(seconds / 3600), Used: mean(l[0]), Guaranteed: mean(l[1]), Pending: mean(l[2]), HoursBelow: roundSum(l[3] / 3600)}
}
