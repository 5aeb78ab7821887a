package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// ErrUnknownResource is the error for a ranking by a resource that the cluster does not have.
var ErrUnknownResource = errors.New("the cluster has no such resource")

// measures are the resources of a cluster's last decision, and what its scheduler counts in.
type measures struct {
	resources []string
	scales    wire.Scales
}

// readMeasures fails for a cluster that has had no round.
func readMeasures(ctx context.Context, tx pgx.Tx, name string) (m measures, err error) {
	var stored []byte
	err = tx.QueryRow(ctx, `SELECT body, units FROM standings JOIN clusters ON name = cluster WHERE name = $1`, name).Scan(&stored, &m.scales)
	if errors.Is(err, pgx.ErrNoRows) {
		return m, fmt.Errorf("cluster %q was %w", name, ErrNotFound)
	} else if err != nil {
		return m, err
	}
	last, err := decodeShares(stored)
	if err != nil {
		return m, err
	}
	for _, q := range last.Queues {
		for _, p := range q.Partitions {
			for _, share := range p.Shares {
				if !slices.Contains(m.resources, share.Resource) {
					m.resources = append(m.resources, share.Resource)
				}
			}
		}
	}
	return m, nil
}

// units has those of m's resources and of some more, the dearest first.
func (m measures) units(more ...string) []wire.Unit {
	return unit.Of(slices.DeleteFunc(slices.Concat(m.resources, more), func(name string) bool { return name == "" }), m.scales)
}

// withFirst puts one resource first.
func withFirst(first string, units []wire.Unit) ([]wire.Unit, error) {
	switch i := slices.IndexFunc(units, func(u wire.Unit) bool { return u.Resource == first }); {
	case i > 0:
		return slices.Concat(units[i:i+1], units[:i], units[i+1:]), nil
	case i < 0 && first != "":
		return nil, fmt.Errorf("%w, only %q", ErrUnknownResource, column(units, func(u wire.Unit) string { return u.Resource }))
	}
	return units, nil
}
