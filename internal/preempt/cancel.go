package preempt

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/wire"
)

// Cancellation is what is left of a memory once all that was open in it is withdrawn, and what that changes in the audit trail.
type Cancellation struct {
	wire.Cancelled
	Memory memory.Memory
	// Ended has each preemption with its cancel as its Event.
	Ended   []audit.Preemption
	Dropped []audit.Claim
}

// Cancel withdraws every warning, kill and claim as of the last decision, with no snapshot.
func Cancel(previous memory.Previous, was memory.Memory, overrides wire.PolicyPatch, message string) Cancellation {
	c := Cancellation{Memory: was, Dropped: recall.DropAll(was.Claims).Changes}
	left, stuckAfter := &c.Memory, round.PolicyOf(wire.PolicyPatch{}, overrides).StuckAfter
	left.Open, left.Claims, left.Gatherings, left.Moves, left.Saving, left.Unreserved = nil, nil, nil, nil, nil, nil
	left.Withdrawn = slices.Clone(was.Withdrawn)
	for _, open := range was.Open {
		if open.KilledAt != cluster.Unset {
			c.Kills++
		}
		if open.MayHaveBeenActedOn() {
			left.Withdrawn = append(left.Withdrawn, open.Withdraw(previous.Time, stuckAfter))
		}
		c.Ended = append(c.Ended, audit.Preemption{
			Container: open.Container, Opened: open.Opened, State: wire.PreemptionCancelled, Closed: true,
			Event: &wire.Event{Type: wire.Cancel, Selector: open.Selector, Message: message}, AgeSeconds: previous.Time.SecondsSince(open.Started),
		})
	}
	c.Warnings, c.Claims = len(was.Open)-c.Kills, len(was.Claims)
	return c
}
