package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

// ErrBackwardPeriod is the error for a Scope that can hold nothing.
var ErrBackwardPeriod = errors.New("it is after the end of the period")

// Scope bounds a list or a report.
type Scope struct {
	// Clusters is nil for all.
	Clusters []string
	// Since is included and Until is not.
	Since, Until moment.Moment
	// Clock is the database's unless it is wire.ClockDecision.
	Clock wire.Clock
}

func (s Scope) period(now time.Time) (since, until *time.Time, err error) {
	since, until = s.Since.Resolve(now), s.Until.Resolve(now)
	if since != nil && until != nil && since.After(*until) {
		return nil, nil, ErrBackwardPeriod
	}
	return since, until, nil
}

// Listing asks for one page.
type Listing struct {
	Scope
	Limit  int
	Cursor string
}

// list describes a table, aliased t, that is read newest first: by at and id
// descending, and then by keys.
type list[T any] struct {
	table, columns string
	at, id         string
	keys           []string
	// decided is its time by the decisions' clock, if it has one.
	decided string
	// sequence is where id comes from, by way of next_id.
	sequence string
	// scan reads columns.
	scan func(pgx.CollectableRow) (T, position, error)
}

// filter is the part of a query that varies.
type filter struct {
	// equal maps columns to their wanted values. An empty value is no filter.
	equal map[string]string
	// lanes, if set, names a column whose few values each have a range in the
	// table's indexes, and a set of the wanted ones in SQL.
	laneColumn, lanes string
	// queue keeps the rows of a queue and of those below it.
	queue string
}

func (l list[T]) read(ctx context.Context, s *Store, listing Listing, f filter) (*wire.Page[T], error) {
	walk, err := l.walk(ctx, s, listing)
	if err != nil {
		return nil, err
	}
	sql, args, err := l.query(listing, f, walk)
	if err != nil {
		return nil, err
	}
	// Not prepared: the best index depends on the values.
	var positions []position
	var items []T
	err = s.inOneView(ctx, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, sql, pgx.QueryExecModeCacheDescribe, args)
		items, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (T, error) {
			item, place, err := l.scan(row)
			positions = append(positions, place)
			return item, err
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", l.table, err)
	}
	page := &wire.Page[T]{Items: items}
	if len(items) > listing.Limit {
		walk.After = &positions[listing.Limit-1]
		page.Items = items[:listing.Limit]
		page.Next, err = walk.encode()
	}
	return page, err
}

// walk resumes or begins a walk. Transactions commit out of the order of their
// ids, so a new one stops at an id below which nothing is still to appear.
func (l list[T]) walk(ctx context.Context, s *Store, listing Listing) (cursor, error) {
	if listing.Cursor != "" {
		return decodeCursor(listing.Cursor, l.table, len(l.keys))
	}
	walk := cursor{List: l.table, Ceiling: math.MaxInt64}
	var err error
	if l.sequence == decisionIDs && len(listing.Clusters) == 1 {
		// One cluster's rounds commit in order, and need not wait for the others'.
		walk.Now, err = s.historyClock(ctx)
	} else {
		err = s.pool.QueryRow(ctx, `SELECT now(), settled_id($1::text::regclass)`, l.sequence).Scan(&walk.Now, &walk.Ceiling)
	}
	return walk, err
}

func (s *Store) historyClock(ctx context.Context) (now time.Time, err error) {
	err = s.pool.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	return now.UTC(), err
}

func (l list[T]) query(listing Listing, f filter, walk cursor) (string, pgx.NamedArgs, error) {
	since, until, err := listing.period(walk.Now)
	if err != nil {
		return "", nil, err
	}
	args := pgx.NamedArgs{"clusters": listing.Clusters, "ceiling": walk.Ceiling, "since": since, "until": until, "limit": listing.Limit}
	// The "+ 0" keeps the planner off the primary key, which is in no useful order.
	where := []string{l.id + " + 0 <= @ceiling"}
	clock, span, queues, narrow := l.at, "(SELECT)", "(SELECT)", false
	if listing.Clock == wire.ClockDecision && (since != nil || until != nil) {
		if clock = l.decided; f.lanes != "" {
			span = recordedSpan("c.name", "coalesce(@since::timestamptz, '-infinity')", "coalesce(@until::timestamptz, 'infinity')")
			where = append(where, l.at+" BETWEEN lane.first AND lane.last")
		}
	}
	if since != nil {
		where = append(where, clock+" >= @since")
	}
	if until != nil {
		where = append(where, clock+" < @until")
	}
	for column, value := range f.equal {
		if value != "" {
			where, args[column], narrow = append(where, fmt.Sprintf("t.%s = @%[1]s", column)), value, true
		}
	}
	switch args["queue"] = f.queue; {
	case f.queue == "":
	case f.lanes == "":
		where = append(where, "t.queue IN "+queuesBelow("t.cluster"))
	case narrow:
		// Joining '' keeps the scan on the narrower filter.
		queues, where = "(SELECT ARRAY"+queuesBelow("seen.cluster")+" AS queues)", append(where, "t.queue || '' = ANY(lane.queues)")
	default:
		queues, where = queuesBelow("seen.cluster"), append(where, "t.queue = lane.name")
	}
	older, following := "true", "true"
	if walk.After != nil {
		older, following = l.at+" < @at", l.following(*walk.After, args)
	}
	order := strings.Join(slices.Concat([]string{l.at + " DESC", l.id + " DESC"}, l.keys), ", ")
	matches := strings.Join(where, " AND ")
	if f.lanes == "" {
		if len(listing.Clusters) == 1 {
			// Unlike ANY, this lets an index on the cluster give the order.
			matches += " AND t.cluster = (@clusters::text[])[1]"
		}
		return fmt.Sprintf(`SELECT %s FROM %s t WHERE %s AND %s AND %s ORDER BY %s LIMIT @limit + 1`,
			l.columns, l.table, inClusters("t.cluster"), matches, following, order), args, nil
	}

	// First find how far back the page reaches, reading at most a page of each
	// lane. Then only the rows since are sorted. OFFSET 0 keeps the scans apart.
	matches += fmt.Sprintf(" AND t.cluster = lane.cluster AND t.%s = lane.value", f.laneColumn)
	return strings.NewReplacer(
		"{table}", l.table, "{columns}", l.columns, "{at}", l.at, "{order}", order, "{lanes}", f.lanes,
		"{span}", span, "{queues}", queues, "{visible}", inClusters("name"), "{matches}", matches, "{older}", older, "{following}", following,
	).Replace(`
		WITH seen AS MATERIALIZED (
			SELECT name AS cluster, span.* FROM clusters c, LATERAL {span} span WHERE {visible}
		), lane AS MATERIALIZED (
			SELECT * FROM seen, LATERAL {queues} queues, unnest({lanes}) value
		), reach AS (
			SELECT at FROM lane, LATERAL (
				SELECT {at} AS at FROM {table} t WHERE {matches} AND {older} ORDER BY {at} DESC LIMIT @limit + 1
			) newest
			ORDER BY at DESC OFFSET @limit LIMIT 1
		)
		SELECT {columns} FROM (
			SELECT t.* FROM lane, LATERAL (
				SELECT * FROM {table} t
				WHERE {matches} AND {following} AND {at} >= coalesce((SELECT at FROM reach), '-infinity')
				ORDER BY {at} DESC OFFSET 0
			) t
			ORDER BY {order} LIMIT @limit + 1
		) t
		ORDER BY {order}`), args, nil
}

// following is the condition that a row comes after the given one.
func (l list[T]) following(after position, args pgx.NamedArgs) string {
	args["at"], args["id"] = after.At, after.ID
	tie := "false"
	if len(l.keys) > 0 {
		values := make([]string, len(l.keys))
		for i, key := range after.Keys {
			name := fmt.Sprint("key", i)
			values[i], args[name] = "@"+name, key
		}
		tie = fmt.Sprintf("(%s) > (%s)", strings.Join(l.keys, ", "), strings.Join(values, ", "))
	}
	return fmt.Sprintf("%s <= @at AND (%[1]s < @at OR %[2]s + 0 < @id OR %[2]s + 0 = @id AND %[3]s)", l.at, l.id, tie)
}

// inClusters is the condition that column is among the argument "clusters".
func inClusters(column string) string {
	return fmt.Sprintf("(@clusters::text[] IS NULL OR %s = ANY(@clusters))", column)
}
