package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// settledAfter is how long a row is left out of the sums once it has closed. An
// outcome, or a kill that is carried out after its cancel, changes it well before.
const settledAfter = time.Hour

// periodArgs describe a period from @since to @until. Its whole hours, from @first to @last, are read from the
// tables of sums, and what those lack row by row. Steps that are no whole hours cannot be read from the sums.
func periodArgs(scope Scope, since, until time.Time, step time.Duration) pgx.NamedArgs {
	first, last := since.Add(time.Hour-1).Truncate(time.Hour), until.Truncate(time.Hour)
	if step%time.Hour != 0 || !first.Before(last) {
		first, last = until, until
	}
	return pgx.NamedArgs{
		"clusters": scope.Clusters, "by_decision": scope.Clock == wire.ClockDecision,
		"since": since, "first": first, "last": last, "until": until, "step": cmp.Or(step, time.Hour),
	}
}

// Summarize adds to the sums that reports read, in small transactions. Reports are right
// without it, and only slower. It gives way to another replica that is at it.
func (h *History) Summarize(ctx context.Context) error {
	clusters, err := h.DecidedClusters(ctx, nil)
	if err != nil {
		return err
	}
	// Clusters take turns, so that one with a long history to catch up on keeps no other's samples waiting.
	for busy := true; busy; {
		busy = false
		for _, c := range clusters {
			for _, step := range []summingStep{foldSamples, sumNextHour} {
				more, err := h.takeTurn(ctx, step, c.Cluster)
				if err != nil {
					return fmt.Errorf("summing up cluster %q: %w", c.Cluster, err)
				}
				busy = busy || more
			}
		}
	}
	return nil
}

// summingStep does a little work for a cluster, and reports whether there may be more.
type summingStep func(ctx context.Context, tx pgx.Tx, cluster string) (more bool, err error)

func (h *History) takeTurn(ctx context.Context, step summingStep, cluster string) (more bool, err error) {
	const stepsPerTurn = 50
	for range stepsPerTurn {
		err = pgx.BeginTxFunc(ctx, h.db, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			err := tx.QueryRow(ctx, `
				SELECT pg_try_advisory_xact_lock(hashtext('preemptd'), hashtext('sums')), set_config('jit', 'off', true),
				       set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true),
				       set_config('idle_in_transaction_session_timeout', '1min', true)`).Scan(&more, nil, nil, nil, nil)
			if err == nil && more {
				more, err = step(ctx, tx, cluster)
			}
			return err
		})
		if err != nil || !more {
			break
		}
	}
	return more, err
}

// sumNextHour adds the oldest hour that the sums lack, up to the first row that may still change.
func sumNextHour(ctx context.Context, tx pgx.Tx, cluster string) (more bool, err error) {
	var from, to int64
	err = tx.QueryRow(ctx, statement("sum_next"), pgx.NamedArgs{"cluster": cluster, "settled": settledAfter}).Scan(&from, &to)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && to < from {
		return false, nil
	} else if err != nil {
		return false, err
	}
	moves, err := readMoves(ctx, tx, cluster)
	if err != nil {
		return false, err
	}
	_, err = tx.Exec(ctx, statement("sum"), pgx.NamedArgs{"cluster": cluster, "from": from, "to": to, "moves": moves})
	return true, err
}
