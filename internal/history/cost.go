package history

import (
	"cmp"
	"context"
	"errors"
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
	Limit                int
	Shadow               bool
}

// amounts are resource-seconds lost, saved and caused, by resource. Those of "" are containers.
type amounts map[string][3]float64

func (a amounts) add(more amounts) {
	for resource, m := range more {
		sum := a[resource]
		a[resource] = [3]float64{sum[0] + m[0], sum[1] + m[1], sum[2] + m[2]}
	}
}

func (a amounts) losses(units []wire.Unit) wire.Losses {
	l := wire.Losses{Victims: int64(a[""][0]), Taken: int64(a[""][2]), Lost: wire.Hours{}, Saved: wire.Hours{}, Frozen: wire.Hours{}, Caused: wire.Hours{}}
	for _, u := range units {
		for i, hours := range []wire.Hours{l.Lost, l.Saved, l.Caused} {
			hours[u.Resource] = roundSum(unit.Hours(u, a[u.Resource][i]))
		}
	}
	return l
}

type costRow struct {
	Queue, Name string
	Amounts     amounts
}

// Cost says who lost work in the preemptions that began in a period, and for whom.
func (h *History) Cost(ctx context.Context, q CostQuery) (*wire.Cost, error) {
	cost := &wire.Cost{Cluster: q.Clusters[0], By: q.By, Shadow: q.Shadow, Rows: []wire.CostRow{}}
	err := h.inOneView(ctx, func(tx pgx.Tx, now time.Time) (err error) {
		if cost.Since, cost.Until, err = q.reportPeriod(now); err != nil {
			return err
		}
		tree, err := readOutline(ctx, tx, cost.Cluster, q.Queue)
		if err != nil {
			return err
		}
		if units := unit.Of(tree.resources, nil); len(units) > 0 {
			q.Resource = cmp.Or(q.Resource, units[0].Resource)
		}
		args := periodArgs(q.Scope, cost.Since, cost.Until, 0)
		if args["queues"] = []string(nil); q.Queue != "" {
			args["queues"] = tree.below(q.Queue)
		}
		rows, total, err := readCostRows(ctx, tx, q, args)
		if err != nil {
			return err
		}
		if cost.Units, err = unitsFrom(q.Resource, slices.AppendSeq(tree.resources, maps.Keys(total))); err != nil {
			return err
		}
		switch q.By {
		case wire.ByQueue:
			rows = tree.rollUp(rows, q.Queue, q.Resource)
		case wire.ByPair:
			cost.Units = cost.Units[:min(len(cost.Units), 1)]
		}
		cost.Total, cost.More = total.losses(cost.Units), len(rows) > q.Limit
		for _, row := range rows[:min(len(rows), q.Limit)] {
			cost.Rows = append(cost.Rows, wire.CostRow{Queue: row.Queue, Parent: tree.parents[row.Queue], Name: row.Name, Losses: row.Amounts.losses(cost.Units)})
		}
		return nil
	})
	return cost, err
}

// ErrUnknownResource is the error for a ranking by a resource that the cluster does not have.
var ErrUnknownResource = errors.New("the cluster has no such resource")

// unitsFrom puts one resource first.
func unitsFrom(first string, resources []string) ([]wire.Unit, error) {
	units := unit.Of(slices.DeleteFunc(resources, func(name string) bool { return name == "" }), nil)
	switch i := slices.IndexFunc(units, func(u wire.Unit) bool { return u.Resource == first }); {
	case i > 0:
		return slices.Concat(units[i:i+1], units[:i], units[i+1:]), nil
	case i < 0 && first != "":
		return nil, fmt.Errorf("%w, only %q", ErrUnknownResource, column(units, func(u wire.Unit) string { return u.Resource }))
	}
	return units, nil
}

// readCostRows returns the dearest rows, one more than the limit if there is, and the total of all.
func readCostRows(ctx context.Context, tx pgx.Tx, q CostQuery, args pgx.NamedArgs) ([]costRow, amounts, error) {
	maps.Copy(args, pgx.NamedArgs{"cluster": q.Clusters[0], "by": q.By, "app": q.App, "shadow": q.Shadow, "resource": q.Resource, "limit": q.Limit + 1})
	if q.By == wire.ByQueue {
		args["limit"] = nil
	}
	if q.App != "" || q.Shadow {
		// These are read row by row.
		args["first"], args["last"] = args["until"], args["until"]
	}
	rows, _ := tx.Query(ctx, statement("cost"), args)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[costRow])
	if err != nil {
		return nil, nil, fmt.Errorf("adding up the cost: %w", err)
	}
	return found[:len(found)-1], found[len(found)-1].Amounts, nil
}

// rollUp adds leaves to the queues above them, up to top. Each then comes before its children, the dearest first.
func (o *outline) rollUp(leaves []costRow, top, resource string) []costRow {
	sums := map[string]amounts{}
	for _, leaf := range leaves {
		sums[leaf.Queue] = leaf.Amounts
		// One that was removed before its place was recorded has none.
		if _, known := o.parents[leaf.Queue]; !known {
			o.children[""] = append(o.children[""], leaf.Queue)
		}
	}
	for _, queue := range slices.Backward(o.below(top)) {
		if parent := o.parents[queue]; sums[queue] != nil && queue != top {
			if sums[parent] == nil {
				sums[parent] = amounts{}
			}
			sums[parent].add(sums[queue])
		}
	}
	rank := func(queue string) float64 { return max(sums[queue][resource][0], sums[queue][resource][2]) }
	for _, children := range o.children {
		slices.SortStableFunc(children, func(a, b string) int { return cmp.Compare(rank(b), rank(a)) })
	}
	var rows []costRow
	for _, queue := range o.below(top) {
		if sums[queue] != nil {
			rows = append(rows, costRow{Queue: queue, Amounts: sums[queue]})
		}
	}
	return rows
}
