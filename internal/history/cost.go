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

// Groupings are what a cost can be asked for by.
var Groupings = []wire.Grouping{wire.ByQueue, wire.ByPair, wire.ByUser, wire.ByApp}

// CostQuery is as client.CostQuery. Its Scope has one cluster.
type CostQuery struct {
	Scope
	By                   wire.Grouping
	Queue, App, Resource string
	Partition            *string
	Limit                int
	Shadow               bool
}

// figures are in resource-seconds.
type figures [4]float64

// The places in figures.
const lost, saved, frozen, caused = 0, 1, 2, 3

// amounts has the figures of each resource. Those of "" count containers.
type amounts map[string]figures

func (a amounts) add(more amounts) {
	for resource, m := range more {
		for i, sum := range a[resource] {
			m[i] += sum
		}
		a[resource] = m
	}
}

func (a amounts) losses(units []wire.Unit) wire.Losses {
	hours := func(figure int) wire.Hours {
		in := wire.Hours{}
		for _, u := range units {
			in[u.Resource] = roundSum(unit.Hours(u, a[u.Resource][figure]))
		}
		return in
	}
	return wire.Losses{
		Victims: int64(a[""][lost]), Taken: int64(a[""][caused]),
		Lost: hours(lost), Saved: hours(saved), Frozen: hours(frozen), Caused: hours(caused),
	}
}

type costRow struct {
	Queue, Name string
	Era         int
	Amounts     amounts
}

// Cost says who lost work in the preemptions that began in a period, and for whom.
func (h *History) Cost(ctx context.Context, q CostQuery) (*wire.Cost, error) {
	cost := &wire.Cost{Cluster: q.Clusters[0], By: q.By, Shadow: q.Shadow}
	err := h.inOneView(ctx, func(tx pgx.Tx, now time.Time) (err error) {
		if cost.Since, cost.Until, err = q.reportPeriod(now); err != nil {
			return err
		}
		measures, err := readMeasures(ctx, tx, cost.Cluster)
		if err != nil {
			return err
		}
		if units := measures.units(); len(units) > 0 {
			q.Resource = cmp.Or(q.Resource, units[0].Resource)
		}
		tree, err := readTree(ctx, tx, cost.Cluster, q.Queue, cost.Since, cost.Until)
		if err != nil {
			return err
		}
		args := q.args(cost, tree)
		if err := tx.QueryRow(ctx, statement("cost_open"), args).Scan(&cost.Open, &cost.Final); err != nil {
			return fmt.Errorf("counting what is open: %w", err)
		}
		rows, _ := tx.Query(ctx, statement("cost"), args)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[costRow])
		if err != nil {
			return fmt.Errorf("adding up the cost: %w", err)
		}
		return q.fill(cost, found[:len(found)-1], found[len(found)-1].Amounts, tree, measures)
	})
	return cost, err
}

func (q CostQuery) args(cost *wire.Cost, t *tree) pgx.NamedArgs {
	args := periodArgs(q.Scope, cost.Since, cost.Until, 0)
	maps.Copy(args, pgx.NamedArgs{
		"cluster": cost.Cluster, "by": q.By, "shadow": q.Shadow, "resource": q.Resource, "limit": q.Limit + 1,
		"queue": q.Queue, "queues": t.queues(), "moves": t.moves, "app": q.App, "partition": q.Partition,
	})
	if q.By == wire.ByQueue {
		args["limit"] = nil
	}
	if q.App != "" || q.Shadow {
		// These are read row by row.
		args["first"], args["last"] = cost.Until, cost.Until
	}
	return args
}

func (q CostQuery) fill(cost *wire.Cost, rows []costRow, total amounts, t *tree, m measures) (err error) {
	if cost.Units, err = withFirst(q.Resource, m.units(slices.Collect(maps.Keys(total))...)); err != nil {
		return err
	}
	if q.By == wire.ByPair {
		cost.Units = cost.Units[:min(len(cost.Units), 1)]
	}
	if q.By == wire.ByQueue {
		cost.Rows = t.rollUp(rows, cost.Units, q.Resource)
	} else {
		cost.Rows = column(rows, func(row costRow) wire.CostRow {
			return wire.CostRow{Queue: row.Queue, Parent: t.lastParent(row.Queue), Name: row.Name, Losses: row.Amounts.losses(cost.Units)}
		})
	}
	cost.Total, cost.More, cost.Rows = total.losses(cost.Units), len(cost.Rows) > q.Limit, cost.Rows[:min(len(cost.Rows), q.Limit)]
	return nil
}

// rollUp adds leaves to the queues that were above them at the time. Each then comes before its children, the dearest first.
func (t *tree) rollUp(leaves []costRow, units []wire.Unit, resource string) []wire.CostRow {
	sums := map[*branch]amounts{}
	add := func(b *branch, more amounts) {
		if sums[b] == nil {
			sums[b] = amounts{}
		}
		sums[b].add(more)
	}
	for _, leaf := range leaves {
		b := t.at(leaf.Queue, t.moves.start(leaf.Era))
		if b == nil {
			// It was removed before the places of queues were recorded.
			b = t.root.child(leaf.Queue, "")
		}
		add(b, leaf.Amounts)
	}
	rank := func(b *branch) float64 { return max(sums[b][resource][lost], sums[b][resource][caused]) }
	for _, b := range slices.Backward(t.root.below([]*branch{t.root})) {
		b.children = slices.DeleteFunc(b.children, func(child *branch) bool { return sums[child] == nil })
		slices.SortStableFunc(b.children, func(x, y *branch) int { return cmp.Compare(rank(y), rank(x)) })
		for _, child := range b.children {
			add(b, sums[child])
		}
	}
	return column(t.root.below(nil), func(b *branch) wire.CostRow {
		return wire.CostRow{Queue: b.queue, Parent: b.parent, Level: b.level, Losses: sums[b].losses(units)}
	})
}
