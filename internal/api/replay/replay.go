// Package replay decides a stored round again, and says how the answer differs.
package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/api/decode"
	"github.com/preemptd/preemptd/internal/api/encode"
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
	round.Policy = round.Policy.With(whatIf)
	result, err := preempt.Decide(ctx, snapshot, round)
	if err != nil {
		return nil, err
	}
	replay := &wire.Replay{Decision: result.Decision, EngineVersion: preempt.Version, RecordedEngineVersion: stored.EngineVersion}

	before, fields := &result.Decision, []string{}
	if !bytes.Equal(bytes.TrimSpace(stored.Answer), bytes.TrimSpace(encode.Decision(nil, &result.Decision))) {
		before = new(wire.Decision)
		if err := json.Unmarshal(stored.Answer, before); err != nil {
			return nil, fmt.Errorf("reading the stored decision: %w", err)
		}
		if fields, err = differingFields(before, &result.Decision); err != nil {
			return nil, err
		}
	}
	replay.Diff = compare(before, &result.Decision)
	replay.Diff.Fields, replay.Identical = fields, len(fields) == 0
	return replay, nil
}

// differingFields writes both decisions the same way, so that a change to the
// spelling of JSON between versions is no difference.
func differingFields(before, after *wire.Decision) ([]string, error) {
	var was, now map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(encode.Decision(nil, before), &was), json.Unmarshal(encode.Decision(nil, after), &now)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(field string) bool { return bytes.Equal(was[field], now[field]) }), nil
}
