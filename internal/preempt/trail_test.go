package preempt_test

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// trail is the open rows of the audit trail, kept as the store would keep them.
type trail struct {
	round       int64
	preemptions []audit.Preemption
	claims      []audit.Claim
}

// check applies a round's changes, and wants the rows to match its decision.
func (t *trail) check(h *hearing, result *preempt.Result) {
	t.round++
	for _, change := range result.Preemptions {
		same := func(p audit.Preemption) bool { return p.Container == change.Container && p.Opened == change.Opened }
		row, exists := find(t.preemptions, same)
		if change.Was == wire.PreemptionCancelled {
			h.require(!exists && change.Closed && change.State != wire.PreemptionCancelled, "a cancelled preemption of %s is reopened: %+v", change.Container, change)
			continue
		}
		h.require(exists != (change.Opened == t.round) && row.State == change.Was, "the audit change of %s follows no row: %+v", change.Container, change)
		t.preemptions = slices.DeleteFunc(t.preemptions, same)
		if !change.Closed {
			t.preemptions = append(t.preemptions, change)
		}
	}
	h.require(len(t.preemptions) == len(h.orders), "%d open audit rows for %d orders", len(t.preemptions), len(h.orders))
	for _, row := range t.preemptions {
		e := h.orders[row.Container]
		h.require((row.State == wire.PreemptionKilled) == (e.Type == wire.Kill), "%s is recorded as %s and ordered to %q", row.Container, row.State, e.Type)
		h.require(row.Event != nil && row.Event.Deadline.Equal(e.Deadline) && claimantOf(*row.Event) == claimantOf(e),
			"the audit row of %s has an old deadline or claimant", row.Container)
	}

	for _, change := range result.Claims {
		same := func(c audit.Claim) bool {
			return c.App == change.App && c.Request == change.Request && c.Node == change.Node && c.Opened == change.Opened
		}
		h.require(slices.ContainsFunc(t.claims, same) != (change.Opened == t.round), "the audit change of a claim follows no row: %+v", change)
		t.claims = slices.DeleteFunc(t.claims, same)
		if change.State == wire.ClaimWaiting || change.State == wire.ClaimReady {
			t.claims = append(t.claims, change)
		}
	}
	// The claims of one request on one node share a row, whichever alternatives they are for.
	recorded := map[[3]string]bool{}
	for _, c := range filter(h.decision.Claims, func(c wire.Claim) bool { return !gathers(c) }) {
		_, exists := find(t.claims, func(row audit.Claim) bool { return row.App == c.App && row.Request == c.Request && row.Node == c.Node })
		h.require(exists || len(c.Victims) == 0, "the claim of %s/%s has victims and no audit row", c.App, c.Request)
		if exists {
			recorded[[3]string{c.App, c.Request, c.Node}] = true
		}
	}
	h.require(len(recorded) == len(t.claims), "%d open audit rows for %d claims", len(t.claims), len(recorded))
}
