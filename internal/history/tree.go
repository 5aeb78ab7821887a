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

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// ErrUnknownQueue is the error for a report on a queue that the cluster has never had.
var ErrUnknownQueue = errors.New("the cluster has no such queue")

// tree is a cluster's queues, or one and those below it, as they stood during a period.
type tree struct {
	// root is no queue. Its children are the topmost.
	root  *branch
	stays map[string][]stay
	moves moves
	since time.Time
}

// branch is a queue in one place. A queue that was moved is several.
type branch struct {
	queue, parent string
	level         int
	children      []*branch
}

// stay is a time in which a queue was in one place.
type stay struct {
	since, until time.Time
	branch       *branch
}

// placement is a row of queue_parents, cut to the period.
type placement struct {
	Name, Parent string
	Since, Until time.Time
}

// readTree fails for a queue, unless that is empty, that the cluster has never had.
func readTree(ctx context.Context, tx pgx.Tx, name, top string, since, until time.Time) (t *tree, err error) {
	t = &tree{root: &branch{}, stays: map[string][]stay{}, since: since}
	if t.moves, err = readMoves(ctx, tx, name); err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		SELECT name, parent, greatest(since, $2), least(until, $3) FROM queue_parents
		WHERE cluster = $1 AND until > $2 AND (since < $3 OR since <= $2) ORDER BY name, since`, name, since, until)
	placements, err := pgx.CollectRows(rows, pgx.RowToStructByPos[placement])
	if err != nil {
		return nil, err
	}
	children, parents := map[string][]placement{}, map[string]string{}
	for _, p := range placements {
		// Leaving top out breaks any ring that the queues of an old database form.
		if parents[p.Name] = p.Parent; p.Name != top {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	if parent, known := parents[top]; known {
		children[""] = []placement{{top, parent, since, until}}
	} else if top != "" {
		return nil, fmt.Errorf("%w%s", ErrUnknownQueue, new(cluster.Faults).Suggest(top, slices.Sorted(maps.Keys(parents))))
	}
	t.grow(t.root, since, until, children)
	return t, nil
}

// grow gives b the children that it had in some part of the period.
func (t *tree) grow(b *branch, since, until time.Time, children map[string][]placement) {
	for _, p := range children[b.queue] {
		from, to := later(since, p.Since), earlier(until, p.Until)
		if from.Before(to) {
			child := b.child(p.Name, p.Parent)
			t.stays[p.Name] = append(t.stays[p.Name], stay{from, to, child})
			t.grow(child, from, to, children)
		}
	}
}

// child finds or adds one, keeping them in the order of their names.
func (b *branch) child(queue, parent string) *branch {
	i, found := slices.BinarySearchFunc(b.children, queue, func(c *branch, queue string) int { return cmp.Compare(c.queue, queue) })
	if !found {
		b.children = slices.Insert(b.children, i, &branch{queue: queue, parent: parent, level: b.level + 1})
	}
	return b.children[i]
}

// at is where a queue was at a time, or nil if it was not in the tree. A time before the period counts as its start.
func (t *tree) at(queue string, when time.Time) *branch {
	when = later(when, t.since)
	for _, s := range t.stays[queue] {
		if !when.Before(s.since) && when.Before(s.until) {
			return s.branch
		}
	}
	return nil
}

// lastParent is a queue's parent when it was last in the tree.
func (t *tree) lastParent(queue string) string {
	if len(t.stays[queue]) == 0 {
		return ""
	}
	return slices.MaxFunc(t.stays[queue], func(a, b stay) int { return a.until.Compare(b.until) }).branch.parent
}

func (t *tree) queues() []string { return slices.AppendSeq([]string{}, maps.Keys(t.stays)) }

// below appends all that is below b to list, each before its children.
func (b *branch) below(list []*branch) []*branch {
	for _, child := range b.children {
		list = child.below(append(list, child))
	}
	return list
}

// moves are the times at which any of a cluster's queues got another parent, in order.
type moves []time.Time

func readMoves(ctx context.Context, tx pgx.Tx, cluster string) (moves, error) {
	rows, _ := tx.Query(ctx, `SELECT DISTINCT since FROM queue_parents WHERE cluster = $1 AND since > '-infinity' ORDER BY 1`, cluster)
	return pgx.CollectRows(rows, pgx.RowTo[time.Time])
}

// start is the beginning of the era that follows so many moves. That of the first is the zero time.
func (m moves) start(era int) time.Time {
	if era == 0 {
		return time.Time{}
	}
	return m[era-1].UTC()
}

// era counts the moves up to and including a time.
func (m moves) era(at time.Time) int {
	era, found := slices.BinarySearchFunc(m, at, time.Time.Compare)
	if found {
		era++
	}
	return era
}

func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func queueTree(batch *pgx.Batch, name string, at time.Time, standing *Standing) {
	batch.Queue(statement("place_queues"), pgx.NamedArgs{
		"cluster": name, "time": at,
		"name":   column(standing.Queues, func(q QueueStanding) string { return q.Name }),
		"parent": column(standing.Queues, func(q QueueStanding) string { return q.Parent }),
	})
}

// RecordTrees records the tree of each cluster's last decision, which a database of schema 3 has only in its standings.
func RecordTrees(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `SELECT cluster, time, body FROM standings JOIN clusters ON name = cluster`)
	var name string
	var at time.Time
	var stored []byte
	batch := &pgx.Batch{}
	_, err := pgx.ForEachRow(rows, []any{&name, &at, &stored}, func() error {
		standing, err := decodeStanding(stored)
		if err == nil {
			queueTree(batch, name, at, standing)
		}
		return err
	})
	if err != nil {
		return err
	}
	return tx.SendBatch(ctx, batch).Close()
}
