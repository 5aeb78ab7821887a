package preempt

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Version names the engine's behaviour. Raise it with any change that can give
// a stored round another answer, so that a replay can explain the difference.
const Version = "3"

// MaxClockLead is how far a snapshot's time may be ahead of the database's clock.
const MaxClockLead = 30 * time.Second

// Round is everything but the snapshot that a decision depends on.
type Round struct {
	// ID is above that of every earlier decision of the cluster, or 0 for a dry run.
	ID       int64
	Time     cluster.Instant
	Policy   round.Policy
	Previous memory.Previous
	Memory   memory.Memory
	Reports  memory.Reports
}

// Result is a decision, and all that must be stored with it.
type Result struct {
	// Decision shares maps and slices among its entries: do not change them.
	Decision wire.Decision
	// Previous and Memory are the next round's.
	Previous    memory.Previous
	Memory      memory.Memory
	Preemptions []audit.Preemption
	Claims      []audit.Claim
	// TakenOffers have moved from the round's Reports into Memory.
	TakenOffers []memory.Offer
}

// The errors of Admit.
var (
	ErrStale = errors.New("the snapshot is stale")
	ErrAhead = errors.New("the snapshot is from the future")
)

// Admit readies r, which has its cluster's last decision and its reports, for a snapshot: it sets the time and the
// policy. It refuses one that could undo a newer decision or bring a deadline forward.
func (r *Round) Admit(c *cluster.Cluster, clock time.Time, overrides wire.PolicyPatch) (err error) {
	previous := r.Previous
	if r.Reports.ClockStepped {
		previous.Time = cluster.Unset
	}
	r.Policy = round.PolicyOf(c.Policy, overrides)
	r.Time, err = timeOf(c, previous, clock)
	return err
}

// rewound fits r to a clock that has gone back, as if the last decision had just been made: what
// had happened by then is not in the future, and what was still to come is as far off as it was.
func (r Round) rewound() Round {
	if was, now := r.Previous.Time, r.Time; r.Reports.ClockStepped && was > now {
		r.Previous.Time = now
		r.Memory = r.Memory.Retimed(func(t cluster.Instant) cluster.Instant { return min(t, now+max(t-was, 0)) })
	}
	return r
}

func timeOf(c *cluster.Cluster, previous memory.Previous, clock time.Time) (cluster.Instant, error) {
	if lead := c.Time.Time().Sub(clock); lead > MaxClockLead {
		return 0, fmt.Errorf("%w: its time is %s ahead of the database's clock, and at most %s is allowed",
			ErrAhead, lead.Round(time.Second), MaxClockLead)
	}
	sameLeader := previous.ID != 0 && c.Epoch == previous.Epoch
	switch {
	case previous.ID != 0 && c.Epoch < previous.Epoch:
		return 0, fmt.Errorf("%w: its epoch is %d and the cluster's is %d", ErrStale, c.Epoch, previous.Epoch)
	case c.Time == cluster.Unset && sameLeader:
		return max(cluster.InstantOf(clock), previous.Time), nil
	case c.Time == cluster.Unset:
		return cluster.InstantOf(clock), nil
	case sameLeader && c.Time < previous.Time:
		return 0, fmt.Errorf("%w: its time is %s and decision %d was made for %s", ErrStale,
			c.Time.Time().Format(time.RFC3339Nano), previous.ID, previous.Time.Time().Format(time.RFC3339Nano))
	}
	return c.Time, nil
}

// TaskApps lists the apps whose stored checkpoints a round can make use of.
func TaskApps(c *cluster.Cluster, remembered *memory.Memory) []string {
	var apps []string
	for _, app := range c.Apps {
		containers := c.Containers[app.Containers.Start:app.Containers.End]
		if slices.ContainsFunc(containers, func(c cluster.Container) bool { return c.Task != "" }) {
			apps = append(apps, app.ID)
		}
	}
	for i := range remembered.Open {
		if open := &remembered.Open[i]; open.Task != "" {
			apps = append(apps, open.App)
		}
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}
