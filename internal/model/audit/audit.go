// Package audit describes what one round changes in the audit trail. A round
// that repeats the last one changes nothing.
package audit

import "github.com/preemptd/preemptd/wire"

// Preemption is a change to one preemption, which Container and Opened identify
// within a cluster. It is new when Opened is this round's decision.
type Preemption struct {
	Container string
	Opened    int64
	State     wire.PreemptionState
	// Was is the state before this round, or "" for a new one. It equals State
	// when only the deadline or the claimant changed, or a killed container went.
	Was wire.PreemptionState
	// Closed is set when no later round will change it, unless a cancelled kill is then
	// carried out after all. A reservation that is taken is new, released and closed at once.
	Closed bool
	// Event is this round's event for it, or nil when the container has gone.
	Event *wire.Event
	// AgeSeconds and LostSeconds are real, not expected, and final once Closed.
	// A cancelled preemption loses nothing.
	AgeSeconds, LostSeconds int64
	// Partition and Size are set with Event. Size is the container's largest
	// fraction of any resource of its partition.
	Partition string
	Size      float64
}

// Claim is a change to one claim that has had victims. App, Request, Node and
// Opened identify it within a cluster. It is new when Opened is this round's decision.
type Claim struct {
	App, Request, Node string
	Opened             int64
	State              wire.ClaimState
	// Claim is its entry in this round's decision, or nil once it is met or dropped.
	Claim *wire.Claim
}
