package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// ErrUnknownQueue is the error for a report on a queue that the cluster has never had.
var ErrUnknownQueue = errors.New("the cluster has no such queue")

// queueTree records where each queue is.
func queueTree(batch *pgx.Batch, name string, standing *Standing) {
	batch.Queue(`
		INSERT INTO queue_parents (cluster, name, parent)
		SELECT $1::text, * FROM (
			SELECT * FROM unnest($2::text[], $3::text[]) EXCEPT SELECT name, parent FROM queue_parents WHERE cluster = $1) moved
		ON CONFLICT (cluster, name) DO UPDATE SET parent = excluded.parent`, name,
		column(standing.Queues, func(q QueueStanding) string { return q.Name }),
		column(standing.Queues, func(q QueueStanding) string { return q.Parent }))
}

// RecordTrees records the tree of each cluster's last decision, which a database of schema 3 has only in its standings.
func RecordTrees(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `SELECT cluster, body FROM standings`)
	var name string
	var stored []byte
	batch := &pgx.Batch{}
	_, err := pgx.ForEachRow(rows, []any{&name, &stored}, func() error {
		standing, err := decodeStanding(stored)
		if err == nil {
			queueTree(batch, name, standing)
		}
		return err
	})
	if err != nil {
		return err
	}
	return tx.SendBatch(ctx, batch).Close()
}

// outline is what a report needs to know of its cluster.
type outline struct {
	// parents has every queue that there has been, and children the reverse, sorted.
	parents  map[string]string
	children map[string][]string
	// resources are those of the last decision's shares.
	resources []string
}

// readOutline fails for a cluster that has had no round, and for a queue, unless that is empty, that it has never had.
func readOutline(ctx context.Context, tx pgx.Tx, name, queue string) (*outline, error) {
	o := &outline{parents: map[string]string{}, children: map[string][]string{}}
	var stored []byte
	err := tx.QueryRow(ctx, `
		SELECT body, (SELECT coalesce(jsonb_object_agg(name, parent), '{}') FROM queue_parents WHERE cluster = $1)
		FROM standings WHERE cluster = $1`, name).Scan(&stored, &o.parents)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("cluster %q was %w", name, ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	standing, err := decodeStanding(stored)
	if err != nil {
		return nil, err
	}
	resources := map[string]bool{}
	for _, q := range standing.Queues {
		for _, p := range q.Partitions {
			for _, share := range p.Shares {
				if !resources[share.Resource] {
					resources[share.Resource], o.resources = true, append(o.resources, share.Resource)
				}
			}
		}
	}
	for child, parent := range o.parents {
		o.children[parent] = append(o.children[parent], child)
	}
	for _, children := range o.children {
		slices.Sort(children)
	}
	if _, known := o.parents[queue]; !known && queue != "" {
		return nil, fmt.Errorf("%w%s", ErrUnknownQueue, new(cluster.Faults).Suggest(queue, o.below("")))
	}
	return o, nil
}

// below lists a queue and those below it, or all for "", each before its children.
func (o *outline) below(top string) []string {
	var queues []string
	var visit func(queue string)
	visit = func(queue string) {
		if queue != "" {
			queues = append(queues, queue)
		}
		for _, child := range o.children[queue] {
			// Queues of different times can form a ring.
			if child != top {
				visit(child)
			}
		}
	}
	visit(top)
	return queues
}
