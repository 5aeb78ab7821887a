package servicetest

import (
	"context"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// BeginRound opens a round on the store itself, with no service.
func BeginRound(t testing.TB, db *store.Store, snapshot *wire.Snapshot, limit time.Duration) (round *store.Round, commit func() error) {
	t.Helper()
	c, err := cluster.FromWire(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	request := store.RoundRequest{Cluster: c, Limit: limit, Snapshot: JSON(t, snapshot)}
	if round, err = db.BeginRound(ctx, request); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(round.Close)
	return round, func() error {
		defer round.Close()
		result, err := preempt.Decide(ctx, c, round.Input)
		if err != nil {
			return err
		}
		return round.Commit(ctx, result, func() store.Answer { return round.Pack(encode.Decision(&result.Decision)) })
	}
}

// PlayRound decides and commits one, and returns its input.
func PlayRound(t testing.TB, db *store.Store, snapshot *wire.Snapshot) preempt.Round {
	t.Helper()
	round, commit := BeginRound(t, db, snapshot, time.Minute)
	if err := commit(); err != nil {
		t.Fatal(err)
	}
	return round.Input
}
