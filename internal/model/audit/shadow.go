package audit

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// Shadow is a victim that observeOnly withheld, while later rounds follow what becomes of it.
// Container and Opened identify it within a cluster.
type Shadow struct {
	Opened               int64
	Container, App, Node string
	// ForApp and ForRequest are empty for a victim with no claimant.
	ForApp, ForRequest               string
	OpenedAt, Deadline, PendingSince cluster.Instant
	State                            wire.ShadowState
	WaitOutcome                      wire.WaitOutcome
	// Ended is set once the victim has gone by itself, and Closed when there is no more to follow.
	Ended, Closed bool
	// Event is set only in a new one.
	Event      *wire.Event
	AgeSeconds int64
}

// FollowShadows returns those of open that a round under observeOnly changes, and the ones that it begins.
//
// The engine forgets what it withheld, so it names a victim again in every round, or another in its place
// as containers come and go. An enforced round would have taken the first and been done. So a container
// counts once, and a request is charged no more victims than one round names for it.
func FollowShadows(c *cluster.Cluster, d *wire.Decision, previous cluster.Instant, open []Shadow) (changed, begun []Shadow) {
	type request struct{ app, id string }
	starts := StartsIn(c)
	named := make(map[string]bool, len(d.Observed))
	for i := range d.Observed {
		named[d.Observed[i].Container] = true
	}
	// owed is how many more victims each request may be charged.
	owed, following := map[request]int{}, map[string]*Shadow{}
	for _, was := range open {
		s := was
		s.follow(starts, previous, named[s.Container])
		if s != was {
			changed = append(changed, s)
		}
		if s.State == wire.ShadowTaken && s.WaitOutcome == "" {
			owed[request{s.ForApp, s.ForRequest}]--
		}
		if !s.Closed && !s.Ended {
			following[s.Container] = &s
		}
	}
	for i := range d.Observed {
		if e := &d.Observed[i]; e.For != nil {
			s := following[e.Container]
			if s == nil || s.State != wire.ShadowTaken || s.WaitOutcome == "" && s.ForApp == e.For.App && s.ForRequest == e.For.Request {
				owed[request{e.For.App, e.For.Request}]++
			}
		}
	}
	for i := range d.Observed {
		e, earlier := &d.Observed[i], following[d.Observed[i].Container]
		if earlier != nil && earlier.State == wire.ShadowTaken {
			continue
		}
		s := newShadow(c, d, e)
		if claimant := (request{s.ForApp, s.ForRequest}); owed[claimant] > 0 {
			owed[claimant]--
		} else if e.For != nil {
			s.State = wire.ShadowStandIn
		}
		if earlier != nil {
			if s.State == wire.ShadowStandIn {
				continue
			}
			earlier.Closed = true
			changed = append(changed, *earlier)
		}
		begun = append(begun, s)
	}
	return changed, begun
}

func newShadow(c *cluster.Cluster, d *wire.Decision, e *wire.Event) Shadow {
	s := Shadow{
		Opened: d.ID, Container: e.Container, App: e.App, Node: e.Node, State: wire.ShadowTaken, Event: e,
		OpenedAt: cluster.InstantOf(d.Time), Deadline: cluster.InstantOf(e.Deadline), PendingSince: cluster.Unset,
	}
	if victim := c.FindContainer(c.FindApp(e.App), e.Container); victim != cluster.None {
		s.AgeSeconds = s.OpenedAt.SecondsSince(c.Containers[victim].Started)
	}
	if e.For != nil {
		s.ForApp, s.ForRequest = e.For.App, e.For.Request
		if request := c.FindRequest(c.FindApp(s.ForApp), s.ForRequest); request != cluster.None {
			s.PendingSince = c.Requests[request].PendingSince
		}
	}
	return s
}

func (s *Shadow) follow(c Starts, previous cluster.Instant, named bool) {
	s.Ended = s.Ended || s.gone(c.Cluster)
	needed := named
	if s.ForApp != "" {
		if s.WaitOutcome == "" {
			s.WaitOutcome = s.endOfWait(c)
		}
		needed = s.WaitOutcome == ""
	}
	// A kill needs a round at or after the deadline in which the victim is still there, and still needed.
	if s.State == wire.ShadowTaken && previous < s.Deadline && (s.Ended || !needed) {
		s.State = wire.ShadowSpared
	}
	if s.State == wire.ShadowTaken {
		s.Closed = s.Ended && (s.ForApp == "" || !needed)
	} else {
		s.Closed = s.Ended || !needed
	}
}

func (s *Shadow) gone(c *cluster.Cluster) bool {
	i := c.FindContainer(c.FindApp(s.App), s.Container)
	if i == cluster.None {
		return true
	}
	victim := &c.Containers[i]
	return victim.Leaving() || victim.Started > s.OpenedAt || c.Nodes[victim.Node].ID != s.Node
}

// endOfWait is empty while the request, or the reservation, still waits.
func (s *Shadow) endOfWait(c Starts) wire.WaitOutcome {
	app := c.FindApp(s.ForApp)
	if app == cluster.None {
		return wire.WaitWithdrawn
	}
	request, reservation := c.FindRequest(app, s.ForRequest), c.FindContainer(app, s.ForRequest)
	waits := request != cluster.None && c.Requests[request].Count > 0
	if waits && c.Requests[request].PendingSince == s.PendingSince ||
		reservation != cluster.None && c.Containers[reservation].State == cluster.Reserved {
		return ""
	}
	// A pod counts as started from its creation, until its node reports on it.
	since := s.OpenedAt
	if s.PendingSince != cluster.Unset {
		since = min(since, s.PendingSince)
	}
	if c.since(app, since) {
		return wire.WaitStarted
	}
	if waits {
		// Only its pendingSince changed, as when its scheduler restarts.
		return ""
	}
	return wire.WaitWithdrawn
}
