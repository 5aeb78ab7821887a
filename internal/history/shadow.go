package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// ShadowStates are those that the list can be filtered by.
var ShadowStates = []wire.ShadowState{wire.ShadowTaken, wire.ShadowSpared, wire.ShadowStandIn}

var shadowList = list[wire.ShadowPreemption]{
	name: "shadows", keys: 1, sequence: decisionIDs,
	scan: func(row pgx.CollectableRow) (wire.ShadowPreemption, position, error) {
		var s wire.ShadowPreemption
		var claimant wire.Claimant
		var waitEnded time.Time
		err := row.Scan(&s.Cluster, &s.Container, &s.App, &s.User, &s.Queue, &s.Node, &s.Resources, &s.State, &s.Type, &s.Selector, &s.Message, &s.MoveTo,
			&claimant.Queue, &claimant.App, &claimant.Request, &s.WouldLoseSeconds, &s.AgeSeconds,
			inUTC(&s.RecordedAt), inUTC(&s.OpenedAt), &s.OpenedDecision, inUTC(&s.FollowedUntil), &waitEnded, &s.WaitOutcome,
			inUTC(&s.EndedAt), &s.Outcome)
		if s.WaitedSeconds = max(0, int64(waitEnded.Sub(s.OpenedAt).Seconds())); claimant.App != "" {
			s.For = &claimant
		}
		return s, position{At: s.RecordedAt, ID: s.OpenedDecision, Keys: []string{s.Container}}, err
	},
}

// ListShadowPreemptions lists the victims that observeOnly withheld. An empty state matches all, and wanted's own are not read.
func (h *History) ListShadowPreemptions(ctx context.Context, listing Listing, wanted PreemptionFilter, state wire.ShadowState) (*wire.Page[wire.ShadowPreemption], error) {
	return shadowList.read(ctx, h, listing, wanted.with(orAll(ShadowStates, state)))
}

// addShadows gives a report its Shadow, if the period has any, and counts them in its timeline.
func addShadows(ctx context.Context, tx pgx.Tx, args pgx.NamedArgs, report *wire.Report) error {
	var s wire.ShadowSummary
	var steps map[int64]int64
	err := tx.QueryRow(ctx, statement("report_shadows"), args).Scan(&s.Spared, &s.StandIns, &s.Taken, &s.Ended, &s.Completed, &s.Requests, &s.Started, &s.Withdrawn, &s.MeanWaitSeconds, &s.LongestWaitSeconds, &steps)
	if s != (wire.ShadowSummary{}) {
		report.Shadow = &s
	}
	for i := range report.Timeline {
		report.Timeline[i].Shadow = steps[report.Timeline[i].Start.Unix()]
	}
	return err
}
