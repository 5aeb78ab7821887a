package plan

import (
	"math"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// shortestLimit is how long a leaf that runs nothing waits, where nobody has stated a maxWait.
const shortestLimit = wire.Duration(15 * time.Minute)

// Limit is the longest that a request waits before it takes any victims.
type Limit struct {
	wire.Duration
	// Queue and Resource are the guarantee that it follows from. Queue is None if it follows from none.
	Queue    int32
	Resource int
}

// WaitLimit is a stated maxWait, or else rises with the part of its guarantee that the request's leaf runs.
// A leaf that has no guarantee of its own goes by its nearest ancestor's.
func (p *Plan) WaitLimit(r *Request) Limit {
	terms, quota := p.Waiting(r.Leaf), &r.Stated.Quota
	limit, u := Limit{Duration: terms.MaxWait, Queue: cluster.None}, quota.Usage
	if !terms.Adapts {
		return limit
	}
	if p.Apps[r.App].Interactive {
		return Limit{Queue: cluster.None}
	}
	if u.AtStart.Row(r.Leaf).Held()&quota.Tested == 0 {
		return Limit{Duration: shortestLimit, Queue: cluster.None}
	}
	for q := range p.Tree.Path(r.Leaf) {
		largest := -1.0
		for in := range (u.Stated.Row(q).Held() & quota.Tested).All() {
			if part := float64(u.AtStart.Row(q)[in]) / float64(u.Stated.Row(q)[in]); part > largest {
				largest, limit.Queue, limit.Resource = part, q, in
			}
		}
		if largest >= 0 {
			longer := math.Round(min(largest, 1) * time.Duration(terms.MaxWait-shortestLimit).Seconds())
			limit.Duration = shortestLimit + wire.Duration(time.Duration(longer)*time.Second)
			break
		}
	}
	return limit
}

// EndOfWait is when a limit ends. That of a request with no pendingSince runs from now.
func (p *Plan) EndOfWait(limit Limit, pendingSince cluster.Instant) cluster.Instant {
	if pendingSince == cluster.Unset {
		return p.Now.Add(limit.Duration)
	}
	return min(pendingSince, p.Now).Add(limit.Duration)
}
