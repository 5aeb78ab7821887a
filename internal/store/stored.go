package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// StoredRound is a past round, ready to be decided again.
type StoredRound struct {
	Cluster, EngineVersion string
	// Snapshot and Answer are the JSON of the request and of the reply.
	Snapshot, Answer []byte
	Round            preempt.Round
	// Units are the cluster's latest.
	Units wire.Scales
}

// LoadRound returns a decision's round, or ErrNotFound or ErrPruned.
func (s *Store) LoadRound(ctx context.Context, id int64) (*StoredRound, error) {
	stored := &StoredRound{Round: preempt.Round{ID: id}}
	var decidedFor time.Time
	var circumstances []byte
	var remembered, snapshot, answer [][]byte
	err := s.pool.QueryRow(ctx, `
		SELECT d.cluster, d.engine_version, d.time, coalesce(i.policy, '{}'), i.context, i.memory, i.snapshot, a.body,
		       (SELECT nullif(units, '{}') FROM clusters WHERE name = d.cluster)
		FROM decisions d LEFT JOIN stored_inputs i ON i.decision_id = $1 LEFT JOIN stored_answers a ON a.decision_id = $1
		WHERE d.id = $1`, id,
	).Scan(&stored.Cluster, &stored.EngineVersion, &decidedFor, &stored.Round.Policy.Policy,
		&circumstances, &remembered, &snapshot, &answer, &stored.Units)
	if err != nil {
		return nil, missingDecision(id, err)
	}
	if snapshot == nil || answer == nil {
		return nil, fmt.Errorf("the input of decision %d was %w", id, ErrPruned)
	}
	var rest roundContext
	if _, err := decodeGob(&rest, circumstances); err != nil {
		return nil, err
	}
	stored.Round.Time, stored.Round.Previous, stored.Round.Reports = cluster.InstantOf(decidedFor), rest.Previous, rest.Reports
	stored.Round.Policy.Adapts = rest.Adapts
	if _, err := decodeGob(&stored.Round.Memory, remembered...); err != nil {
		return nil, err
	}
	if stored.Snapshot, err = rebuild(snapshot); err != nil {
		return nil, err
	}
	stored.Answer, err = rebuild(answer)
	return stored, err
}

// LoadAnswer returns a decision's reply as it was sent, or ErrNotFound or ErrPruned.
func (s *Store) LoadAnswer(ctx context.Context, id int64) ([]byte, error) {
	return s.loadDocument(ctx, id, "reply", `SELECT (SELECT body FROM stored_answers WHERE decision_id = id) FROM decisions WHERE id = $1`)
}

// LoadSnapshot returns a decision's request body, or ErrNotFound or ErrPruned.
func (s *Store) LoadSnapshot(ctx context.Context, id int64) ([]byte, error) {
	return s.loadDocument(ctx, id, "input", `SELECT (SELECT snapshot FROM stored_inputs WHERE decision_id = id) FROM decisions WHERE id = $1`)
}

func (s *Store) loadDocument(ctx context.Context, id int64, kind, query string) ([]byte, error) {
	var stored [][]byte
	if err := s.pool.QueryRow(ctx, query, id).Scan(&stored); err != nil {
		return nil, missingDecision(id, err)
	}
	if stored == nil {
		return nil, fmt.Errorf("the %s of decision %d was %w", kind, id, ErrPruned)
	}
	return rebuild(stored)
}

// DecisionCluster names the cluster of a decision, or returns ErrNotFound.
func (s *Store) DecisionCluster(ctx context.Context, id int64) (string, error) {
	var name string
	err := s.pool.QueryRow(ctx, `SELECT cluster FROM decisions WHERE id = $1`, id).Scan(&name)
	return name, missingDecision(id, err)
}

func missingDecision(id int64, err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("decision %d was %w", id, ErrNotFound)
	}
	return err
}
