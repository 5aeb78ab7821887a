package store

import (
	"context"

	"github.com/preemptd/preemptd/internal/model/memory"
)

// Recalled is a memory that was loaded with no lock. A stored memory never
// changes, so a round may use it if its id is still the cluster's.
type Recalled struct {
	id     int64
	memory memory.Memory
	gob    []byte
}

// Recall loads a cluster's memory ahead of its round. It returns nil if there is
// none or it cannot, and leaves any error for the round to meet.
func (s *Store) Recall(ctx context.Context, cluster string) *Recalled {
	var recalled Recalled
	var stored []byte
	err := s.roundPool.QueryRow(ctx, `SELECT id, body FROM memories WHERE id = (SELECT memory_id FROM clusters WHERE name = $1)`,
		cluster).Scan(&recalled.id, &stored)
	if err != nil {
		return nil
	}
	if recalled.gob, err = decodeGob(stored, &recalled.memory); err != nil {
		return nil
	}
	return &recalled
}

func (r *Recalled) memoryID() int64 {
	if r == nil {
		return 0
	}
	return r.id
}
