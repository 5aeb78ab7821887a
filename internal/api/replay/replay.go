// Package replay decides a stored round again, and says how the answer differs.
package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// ErrUnreadable is the error for a stored snapshot that this version refuses.
var ErrUnreadable = errors.New("this version of preemptd no longer accepts the stored snapshot")

// Run decides stored again, with whatIf laid over its policy.
func Run(ctx context.Context, stored *store.StoredRound, whatIf wire.PolicyPatch) (*wire.Replay, error) {
	snapshot, err := decode.Snapshot(stored.Snapshot)
	if err != nil {
		// Not wrapped: it is no fault in the body of the request for a replay.
		return nil, fmt.Errorf("%w: %s", ErrUnreadable, err.Error())
	}
	round := stored.Round
	// A policy from before victimOrder reads as one with no waiting and no gathering, as it was.
	round.Policy.VictimOrder = cmp.Or(round.Policy.VictimOrder, wire.OrderRank)
	round.Policy = round.Policy.With(whatIf)
	result, err := preempt.Decide(ctx, snapshot, round)
	if err != nil {
		return nil, err
	}
	replay := &wire.Replay{Decision: result.Decision, EngineVersion: preempt.Version, RecordedEngineVersion: stored.EngineVersion}

	before, fields := &result.Decision, []string{}
	if !bytes.Equal(bytes.TrimSpace(stored.Answer), bytes.TrimSpace(encode.Decision(&result.Decision))) {
		before = new(wire.Decision)
		known, err := vocabularyOf(stored.Answer, stored.EngineVersion)
		if err = errors.Join(err, json.Unmarshal(stored.Answer, before)); err != nil {
			return nil, fmt.Errorf("reading the stored decision: %w", err)
		}
		fields = known.differingFields(before, &result.Decision)
	}
	replay.Stored = wire.Orders{Events: before.Events, Observed: before.Observed, Claims: before.Claims, Unserved: before.Unserved}
	replay.Diff = compare(before, &result.Decision)
	replay.Diff.Fields, replay.Identical = fields, len(fields) == 0
	return replay, nil
}
