package event

import (
	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

func stateOf(open *round.Open) wire.PreemptionState {
	switch {
	case open == nil:
		return ""
	case open.Killed():
		return wire.PreemptionKilled
	}
	return wire.PreemptionWarned
}

// record completes the audit trail's change for a container that has an event.
func (s *stage) record(container int32, event *wire.Event, change audit.Preemption) {
	partition := &s.Partitions[s.PartitionOf(container)]
	change.Container, change.Event = event.Container, event
	change.Partition, change.Size = partition.Name, s.Size(container).LargestFraction(partition.Capacity)
	if event.Type != wire.Unreserve {
		change.AgeSeconds = s.Now.SecondsSince(s.Started(container))
	}
	if !change.Closed {
		change.LostSeconds = s.LostSeconds(container)
	}
	s.Changes = append(s.Changes, change)
}

// close ends a preemption whose container has gone or is leaving. Its work is
// counted up to the last moment at which it is known to have run.
func (s *stage) close(open *round.Open, was wire.PreemptionState) {
	ended, saved := s.Previous.Time, max(open.Saved, s.StoredCheckpoint(open.App, open.Task))
	if open.Index != cluster.None {
		c := &s.Containers[open.Index]
		ended, saved = max(ended, c.TerminatingSince), max(saved, c.Checkpointed)
	}
	ended = min(max(ended, saved), s.Now)
	change := audit.Preemption{
		Container: open.Container, Opened: open.Opened, State: wire.PreemptionReleased, Was: was, Closed: true,
		AgeSeconds: ended.SecondsSince(open.Started),
	}
	if !open.Stateless {
		change.LostSeconds = min(change.AgeSeconds, ended.SecondsSince(max(open.Started, saved)))
	}
	if open.Killed() {
		change.State = wire.PreemptionKilled
	}
	s.Changes = append(s.Changes, change)
}
