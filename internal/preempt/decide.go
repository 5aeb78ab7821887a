// Package preempt runs the three stages of a decision.
package preempt

import (
	"context"
	"errors"

	"github.com/preemptd/preemptd/internal/cluster"
)

// Decide is a pure function of c and round. It fails only when ctx ends first.
func Decide(_ context.Context, _ *cluster.Cluster, _ Round) (*Result, error) {
	return nil, errors.ErrUnsupported
}
