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
	"github.com/preemptd/preemptd/internal/store/packed"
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
		snapshot = packed.Pack(difference.NewBase(r.chain.snapshot).To(r.request.Snapshot))
		storedMemory = packed.Pack(difference.NewBase(r.chain.memory).To(r.memoryGob))
	} else if snapshot == nil {
		snapshot = packed.Pack(r.request.Snapshot)
	}
	batch, in := &pgx.Batch{}, &r.Input
	batch.Queue(`INSERT INTO inputs (decision_id, recorded_at, changed, policy, context, chain) VALUES ($1, $2, false, $3, $4, $5)`,
		in.ID, r.clock, in.Policy.Policy, packed.Pack(encoded), r.chain.id)
	batch.Queue(`INSERT INTO input_chains (chain, decision_id, snapshot, memory) VALUES ($1, $2, $3, coalesce($4::bytea, ''))`,
		r.chain.id, in.ID, snapshot, storedMemory)
	r.inputBytes = len(snapshot) + len(storedMemory)
	if err := r.conn.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if r.continuesChain() {
		r.lastAnswer.Prepare()
	}
	return nil
}

func (r *Round) continuesChain() bool { return r.chain.rounds > 0 }

// Answer is a reply, ready to be committed.
type Answer struct{ json, stored []byte }

// Pack gives a reply the form in which this round stores it. It may run beside Commit.
func (r *Round) Pack(reply []byte) Answer {
	if r.continuesChain() {
		return Answer{reply, packed.Pack(r.lastAnswer.To(reply))}
	}
	return Answer{reply, packed.Pack(reply)}
}

func (r *Round) queueAnswer(batch *pgx.Batch, answer Answer) {
	batch.Queue(`INSERT INTO answer_chains (chain, decision_id, body) VALUES ($1, $2, $3)`, r.chain.id, r.Input.ID, answer.stored)
	batch.Queue(`
		INSERT INTO answers (decision_id, cluster, recorded_at, changed, idempotency_key, snapshot_sha256, chain)
		VALUES ($1, $2, $3, (SELECT changed FROM inputs WHERE decision_id = $1), nullif($4, ''), $5, $6)`,
		r.Input.ID, r.request.Cluster.Name, r.clock, r.request.IdempotencyKey, r.request.SHA256, r.chain.id)
}

// extendChain makes a committed round the base of the next.
func (r *Round) extendChain(answer Answer, memoryID int64, remembered []byte) {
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
	batch.Queue(`INSERT INTO memories (id, body) VALUES ($1, $2)`, id, packed.Pack(remembered))
	batch.Queue(`DELETE FROM memories WHERE id = $1 AND NOT EXISTS (SELECT FROM inputs WHERE memory_id = $1)`, r.memoryID)
	return &id
}
