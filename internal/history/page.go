package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

// ErrBackwardPeriod is the error for a Scope that can hold nothing.
var ErrBackwardPeriod = errors.New("it is after the end of the period")

// endOfTime is later than any period.
var endOfTime = time.Date(10_001, time.January, 1, 0, 0, 0, 0, time.UTC)

// Scope bounds a list or a report.
type Scope struct {
	// Clusters is nil for all.
	Clusters []string
	// Since is included and Until is not.
	Since, Until moment.Moment
	// Clock is the database's unless it is wire.ClockDecision.
	Clock wire.Clock
}

// Listing asks for one page.
type Listing struct {
	Scope
	Limit  int
	Cursor string
}

// list is a statement that reads a table newest first: by recorded_at and id descending, and then by keys.
// It takes the scope as @clusters, @since, @until and @by_decision, and the walk as @ceiling, @at, @id, @keys and @limit.
//
// A large table is read in lanes, one for each cluster, state and queue, so that any mix of those filters is a
// few ranges of an index. Each lane gives its newest page, with the rest of its last round, and those are merged.
// An id has "+ 0" to keep the planner off the primary key, which is in no useful order.
type list[T any] struct {
	name string
	keys int
	// sequence is where ids come from, by way of next_id. It is empty for a list that has none.
	sequence string
	scan     func(pgx.CollectableRow) (T, position, error)
}

func (l list[T]) read(ctx context.Context, h *History, listing Listing, filters pgx.NamedArgs) (*wire.Page[T], error) {
	walk, err := l.walk(ctx, h, listing)
	if err != nil {
		return nil, err
	}
	page := &wire.Page[T]{}
	var positions []position
	err = h.inOneView(ctx, func(tx pgx.Tx, now time.Time) (err error) {
		walk.Now = cmp.Or(walk.Now, now)
		since, until := listing.Since.Resolve(walk.Now), listing.Until.Resolve(walk.Now)
		if since != nil && until != nil && since.After(*until) {
			return ErrBackwardPeriod
		}
		args := pgx.NamedArgs{
			"clusters": listing.Clusters, "since": cmp.Or(since, &time.Time{}), "until": cmp.Or(until, &endOfTime),
			"by_decision": listing.Clock == wire.ClockDecision && cmp.Or(since, until) != nil,
			"ceiling":     walk.Ceiling, "at": walk.After.At, "id": walk.After.ID, "keys": walk.After.Keys, "limit": listing.Limit + 1,
		}
		maps.Copy(args, filters)
		rows, _ := tx.Query(ctx, statement(l.name), args)
		page.Items, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) {
			item, place, err := l.scan(row)
			positions = append(positions, place)
			return item, err
		})
		if err != nil {
			return fmt.Errorf("listing %s: %w", l.name, err)
		}
		return nil
	})
	if err == nil && len(page.Items) > listing.Limit {
		walk.After, page.Items = &positions[listing.Limit-1], page.Items[:listing.Limit]
		page.Next, err = walk.encode()
	}
	return page, err
}

// walk resumes or begins a walk. Transactions commit out of the order of their
// ids, so a new one stops at an id below which nothing is still to appear.
func (l list[T]) walk(ctx context.Context, h *History, listing Listing) (cursor, error) {
	if listing.Cursor != "" {
		return decodeCursor(listing.Cursor, l.name, l.keys)
	}
	walk := cursor{List: l.name, Ceiling: math.MaxInt64, After: &position{At: endOfTime, Keys: []string{}}}
	// One cluster's rounds commit in order, and need not wait for the others'.
	if l.sequence == "" || l.sequence == decisionIDs && len(listing.Clusters) == 1 {
		return walk, nil
	}
	err := pgx.BeginTxFunc(ctx, h.db, pgx.TxOptions{}, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, `SELECT settled_id($1::text::regclass)`, l.sequence).Scan(&walk.Ceiling)
	})
	return walk, err
}
