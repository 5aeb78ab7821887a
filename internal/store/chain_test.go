package store_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// churning plays a cluster that changes in every round, and remembers what it sent.
type churning struct {
	t        *testing.T
	url      string
	snapshot *wire.Snapshot
	sent     map[int64][]byte
	rounds   map[int64]preempt.Round
}

func startChurning(t *testing.T) *churning {
	t.Parallel()
	return &churning{t, st.Database(t), synth.Batch(30, 1), map[int64][]byte{}, map[int64]preempt.Round{}}
}

func (c *churning) play(db *store.Store, rounds int) (last int64) {
	for range rounds {
		synth.Churn(c.snapshot, time.Second, 10*time.Minute)
		round := st.PlayRound(c.t, db, c.snapshot)
		last, c.sent[round.ID], c.rounds[round.ID] = round.ID, st.JSON(c.t, c.snapshot), round
	}
	return last
}

func (c *churning) expectStored(db *store.Store, from int64) {
	c.t.Helper()
	for id, sent := range c.sent {
		stored, err := db.LoadRound(c.t.Context(), id)
		if id < from && errors.Is(err, store.ErrPruned) {
			continue
		}
		if err != nil || id < from || !bytes.Equal(stored.Snapshot, sent) || !cmp.Equal(stored.Round, c.rounds[id], cmpopts.EquateEmpty()) {
			c.t.Fatalf("decision %d comes back changed, or %v", id, err)
		}
	}
}

func (c *churning) count(query string) int { return st.Query[int](c.t, c.url, `SELECT count(`+query) }

func TestRetentionLeavesNoDifferenceWithoutItsBase(t *testing.T) {
	c := startChurning(t)
	one, other := st.Store(t, c.url), st.Store(t, c.url)
	for range 10 {
		c.play(one, 7)
		c.play(other, 1)
	}
	if chains := c.count(`DISTINCT chain) FROM input_chains`); chains < 3 || chains > 8 {
		t.Errorf("80 rounds on two replicas make %d chains", chains)
	}
	for _, from := range []int64{2, 40, 79, 81} {
		st.Exec(t, c.url, `UPDATE inputs SET recorded_at = now() - interval '40 days' WHERE decision_id < $1`, from)
		st.Exec(t, c.url, `UPDATE answers SET recorded_at = now() - interval '40 days' WHERE decision_id < $1`, from)
		if _, err := one.Prune(t.Context(), store.DefaultRetention()); err != nil {
			t.Fatal(err)
		}
		c.expectStored(other, from)
	}
	if left := c.count(`*) FROM input_chains`); left != 0 {
		t.Errorf("%d rows of chains have outlived every input", left)
	}
	// Both still hold the ends of chains that have gone.
	c.play(one, 2)
	c.play(other, 2)
	c.expectStored(one, 81)
}

func TestAChainIsNotContinuedPastWhatAFailoverLost(t *testing.T) {
	c := startChurning(t)
	db := st.Store(t, c.url)
	lost := c.play(db, 3)
	for _, table := range []string{"input_chains", "answer_chains", "inputs", "answers"} {
		st.Exec(t, c.url, `DELETE FROM `+table+` WHERE decision_id = $1`, lost)
	}
	delete(c.sent, lost)
	c.play(db, 2)
	c.expectStored(db, 0)
}
