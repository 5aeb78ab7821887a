package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/store/difference"
)

// writeInput stores the largest values of the round while the engine runs.
func (r *Round) writeInput(ctx context.Context, circumstances roundContext, storedMemory []byte) (err error) {
	// Nothing above this goroutine would keep a panic to one request.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic while storing the input: %v", cause)
		}
	}()
	encoded, err := encodeGob(&circumstances, 0)
	if err != nil {
		return err
	}
	snapshot := r.request.Zstd
	if r.continuesChain() {
		snapshot = Compress(difference.NewBase(r.chain.snapshot).To(r.request.Snapshot))
		storedMemory = Compress(difference.NewBase(r.chain.memory).To(r.memoryGob))
	} else if snapshot == nil {
		snapshot = Compress(r.request.Snapshot)
	}
	const insert = `
		INSERT INTO inputs (decision_id, recorded_at, changed, first_release, policy, context, chain, memory_id, snapshot)
		VALUES ($1, $2, false, false, $3, $4, $5, $6, $7)`
	batch, in := &pgx.Batch{}, &r.Input
	if r.chain == nil {
		batch.Queue(insert, in.ID, r.clock, in.Policy.Policy, Compress(encoded), nil, r.memoryID, snapshot)
	} else {
		batch.Queue(insert, in.ID, r.clock, in.Policy.Policy, Compress(encoded), r.chain.id, nil, nil)
		batch.Queue(`INSERT INTO input_chains (chain, decision_id, snapshot, memory) VALUES ($1, $2, $3, coalesce($4::bytea, ''))`,
			r.chain.id, in.ID, snapshot, storedMemory)
	}
	r.inputBytes = len(snapshot) + len(storedMemory)
	if err := r.conn.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if r.continuesChain() {
		r.lastAnswer.Prepare()
	}
	return nil
}

func (r *Round) continuesChain() bool { return r.chain != nil && r.chain.rounds > 0 }

// Answer is a reply, ready to be committed.
type Answer struct{ json, stored []byte }

// Pack gives a reply the form in which this round stores it. It may run beside Commit.
func (r *Round) Pack(reply []byte) Answer {
	if r.continuesChain() {
		return Answer{reply, Compress(r.lastAnswer.To(reply))}
	}
	return Answer{reply, Compress(reply)}
}

func (r *Round) queueAnswer(batch *pgx.Batch, answer Answer, changed bool) {
	var chainID *int64
	whole := answer.stored
	if r.chain != nil {
		chainID, whole = &r.chain.id, nil
		batch.Queue(`INSERT INTO answer_chains (chain, decision_id, body) VALUES ($1, $2, $3)`, chainID, r.Input.ID, answer.stored)
	}
	batch.Queue(`
		INSERT INTO answers (decision_id, cluster, recorded_at, changed, idempotency_key, snapshot_sha256, chain, body)
		VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8)`,
		r.Input.ID, r.request.Cluster.Name, r.clock, changed, r.request.IdempotencyKey, r.request.SHA256, chainID, whole)
}

// extendChain makes a committed round the base of the next.
func (r *Round) extendChain(answer Answer, memoryID int64, remembered []byte) {
	if r.chain == nil {
		return
	}
	next := *r.chain
	next.lastDecision, next.storedAt = r.Input.ID, time.Now()
	next.snapshot, next.memory, next.answer = r.request.Snapshot, r.memoryGob, answer.json
	next.bytes += r.inputBytes + len(answer.stored)
	if next.rounds++; next.rounds == 1 {
		next.firstBytes = next.bytes
	}
	next.recalled = sync.OnceValues(func() (recalled, error) {
		left := recalled{id: memoryID, gob: remembered}
		err := gob.NewDecoder(bytes.NewReader(remembered)).Decode(&left.memory)
		return left, err
	})
	go next.recalled() //nolint:errcheck // The next round gets the error.
	r.store.chains.keep(r.request.Cluster.Name, &next)
}

// queueMemory stores the cluster's new memory, and returns its id. That one is always whole, so that no round needs a chain.
func (r *Round) queueMemory(batch *pgx.Batch, id int64, remembered []byte) *int64 {
	batch.Queue(`INSERT INTO memories (id, body) VALUES ($1, $2)`, id, Compress(remembered))
	batch.Queue(`DELETE FROM memories WHERE id = $1 AND NOT EXISTS (SELECT FROM inputs WHERE memory_id = $1)`, r.memoryID)
	return &id
}
