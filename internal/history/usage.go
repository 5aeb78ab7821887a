package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// usageSums adds up the series of some queues over a period, and those of one of them in steps.
type usageSums struct {
	*wire.Usage
	// places has the wanted queues, by their place in the reply.
	places  map[string]int
	plotted string
	step    time.Duration
	starts  []time.Time
	now     time.Time

	totals map[shareKey]levelSums
	points map[shareKey][]levelSums
	// marks has the losses of the plotted queue in each step.
	marks []amounts
}

// Usage describes the queues of the scope's one cluster over time: queue and those below it, or all for "".
// A step other than 0, in whole slots, adds the points of queue.
func (h *History) Usage(ctx context.Context, scope Scope, queue string, step time.Duration) (*wire.Usage, error) {
	u := &usageSums{
		Usage:  &wire.Usage{Cluster: scope.Clusters[0]},
		places: map[string]int{"": -1}, plotted: queue, step: step, totals: map[shareKey]levelSums{}, points: map[shareKey][]levelSums{},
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
		tree, err := readOutline(ctx, tx, u.Cluster, queue)
		if err != nil {
			return err
		}
		queues := tree.below(queue)
		for i, name := range queues {
			u.places[name] = i
		}
		args := periodArgs(scope, u.Since, u.Until, step)
		args["cluster"], args["queues"], args["plotted"] = u.Cluster, queues, queue
		for _, read := range []func(context.Context, pgx.Tx, pgx.NamedArgs) error{u.addHours, u.addSlots, u.addSamples, u.addMarks} {
			if err := read(ctx, tx, args); err != nil {
				return fmt.Errorf("adding up the usage: %w", err)
			}
		}
		u.finish(tree)
		return nil
	})
	return u.Usage, err
}

func (u *usageSums) add(key shareKey, at time.Time, sums levelSums) {
	if _, wanted := u.places[key.queue]; !wanted || at.Before(u.Since) || !at.Before(u.Until) {
		return
	}
	total := u.totals[key]
	total.add(sums)
	u.totals[key] = total
	if u.step != 0 && (key.queue == u.plotted || key.queue == "") {
		if u.points[key] == nil {
			u.points[key] = make([]levelSums, len(u.starts))
		}
		u.points[key][at.Sub(u.starts[0])/u.step].add(sums)
	}
}

func (u *usageSums) addHours(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT queue, partition, resource, CASE WHEN queue IN (@plotted, '') THEN hour ELSE @first END,
		       sum(used), sum(guaranteed), sum(pending), sum(below)
		FROM queue_hours WHERE cluster = @cluster AND queue = ANY(@queues::text[] || ''::text) AND hour >= @first AND hour < @last GROUP BY 1, 2, 3, 4`, args)
	var key shareKey
	var hour time.Time
	var sums levelSums
	_, err := pgx.ForEachRow(rows, []any{&key.queue, &key.partition, &key.resource, &hour, &sums[0], &sums[1], &sums[2], &sums[3]}, func() error {
		u.add(key, hour, sums)
		return nil
	})
	return err
}

// addSlots reads the hours that addHours cannot take whole.
func (u *usageSums) addSlots(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	rows, _ := tx.Query(ctx, `
		SELECT queue, partition, resource, hour, slots FROM queue_hours WHERE cluster = @cluster AND queue = ANY(@queues::text[] || ''::text)
		AND (hour > @since::timestamptz - interval '1 hour' AND hour < @first OR hour >= @last AND hour < @until)`, args)
	var key shareKey
	var hour time.Time
	var values []float32
	_, err := pgx.ForEachRow(rows, []any{&key.queue, &key.partition, &key.resource, &hour, &values}, func() error {
		for v := range slices.Chunk(values, len(levelSums{})) {
			u.add(key, hour, levelSums{float64(v[0]), float64(v[1]), float64(v[2]), float64(v[3])})
			hour = hour.Add(UsageSlot)
		}
		return nil
	})
	return err
}

// addSamples reads the rounds that are too new to be in the hours.
func (u *usageSums) addSamples(ctx context.Context, tx pgx.Tx, _ pgx.NamedArgs) error {
	next := u.now
	samples, err := readSamples(ctx, tx, u.Cluster, nil)
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(samples) {
		if s.Time.Before(u.Until) && next.After(u.Since) {
			if err := s.spread(next, u.add); err != nil {
				return err
			}
		}
		next = s.Time
	}
	return nil
}

func (u *usageSums) addMarks(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs) error {
	if u.marks = column(u.starts, func(time.Time) amounts { return amounts{} }); len(u.marks) == 0 {
		return nil
	}
	rows, _ := tx.Query(ctx, statement("usage_losses"), args)
	var start time.Time
	var resource string
	var sums [3]float64
	_, err := pgx.ForEachRow(rows, []any{&start, &resource, &sums[0], &sums[2]}, func() error {
		u.marks[start.Sub(u.starts[0])/u.step][resource] = sums
		return nil
	})
	return err
}

func (u *usageSums) finish(tree *outline) {
	covered := u.totals[shareKey{}]
	delete(u.totals, shareKey{})
	keys := slices.Collect(maps.Keys(u.totals))
	u.Units = unit.Of(append(column(keys, func(key shareKey) string { return key.resource }), tree.resources...), nil)
	place := func(key shareKey) int {
		return slices.IndexFunc(u.Units, func(u wire.Unit) bool { return u.Resource == key.resource })
	}
	slices.SortFunc(keys, func(a, b shareKey) int {
		return cmp.Or(u.places[a.queue]-u.places[b.queue], cmp.Compare(a.partition, b.partition), place(a)-place(b))
	})
	u.Queues = column(keys, func(key shareKey) wire.QueueUsage {
		in := u.Units[place(key)]
		q := wire.QueueUsage{
			Queue: key.queue, Parent: tree.parents[key.queue], Partition: key.partition, Resource: key.resource,
			Levels: u.totals[key].levels(covered[0], in),
		}
		for i, sums := range u.points[key] {
			losses := u.marks[i].losses([]wire.Unit{in})
			q.Points = append(q.Points, wire.UsagePoint{
				Start: u.starts[i], Levels: sums.levels(u.points[shareKey{}][i][0], in),
				Victims: losses.Victims, Taken: losses.Taken, Lost: losses.Lost[key.resource], Caused: losses.Caused[key.resource],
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
