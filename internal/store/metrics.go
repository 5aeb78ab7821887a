package store

import (
	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// queueRoundMetrics adds to a round's transaction, after its rows.
func queueRoundMetrics(*pgx.Batch, *cluster.Cluster, *preempt.Result) {}

// queueCheckpointMetrics adds to the transaction that stores a new checkpoint.
func queueCheckpointMetrics(*pgx.Batch, string, wire.Checkpoint) {}
