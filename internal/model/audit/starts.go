package audit

import (
	"math"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// Starts tells from a snapshot which apps have started containers. It looks at each app once.
type Starts struct {
	*cluster.Cluster
	newest map[int32]cluster.Instant
}

// StartsIn reads c.
func StartsIn(c *cluster.Cluster) Starts { return Starts{c, map[int32]cluster.Instant{}} }

// since reports whether an app runs a container that may have started at or after a time.
func (s Starts) since(app int32, earliest cluster.Instant) bool {
	newest, known := s.newest[app]
	if !known {
		newest = cluster.Unset
		for _, c := range s.Containers[s.Apps[app].Containers.Start:s.Apps[app].Containers.End] {
			switch {
			case c.State != cluster.Running || c.Leaving():
			case c.Started == cluster.Unset:
				newest = math.MaxInt64
			default:
				newest = max(newest, c.Started)
			}
		}
		s.newest[app] = newest
	}
	return newest != cluster.Unset && newest >= earliest
}

// Elsewhere reports whether a claim is dropped because its request has found room on another node:
// its app has started a container since the previous round, or it runs some and the request has gone.
func (s Starts) Elsewhere(claim Claim, previous cluster.Instant) bool {
	if claim.State != wire.ClaimDropped {
		return false
	}
	app := s.FindApp(claim.App)
	if request := s.FindRequest(app, claim.Request); request != cluster.None && s.Requests[request].Count > 0 {
		// Schedulers often cut a start to whole seconds.
		return s.since(app, cluster.InstantOf(previous.Time().Truncate(time.Second)))
	}
	return app != cluster.None && s.since(app, cluster.Unset)
}
