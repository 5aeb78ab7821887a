package round

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

func (v *View) hearSaving(reports []memory.Saving) {
	v.saving = make(map[int32]*memory.Saving, len(reports))
	for i := range reports {
		if container := v.FindContainer(v.FindApp(reports[i].App), reports[i].Container); container != cluster.None {
			v.saving[container] = &reports[i]
		}
	}
}

// CannotSave is a container's own word that it could not checkpoint, or nil. It goes before the snapshot's.
func (v *View) CannotSave(container int32) *memory.Saving {
	if word := v.saving[container]; word != nil && !word.Able {
		return word
	}
	return nil
}

// Saves reports whether a container will checkpoint if it is warned.
func (v *View) Saves(container int32) bool {
	return v.Containers[container].Checkpointable && v.AppOf(container).OnPreempt == cluster.OnPreemptCheckpoint && v.CannotSave(container) == nil
}

// GraceAsked is its app's grace, or the time that the container says it needs if that is longer.
func (v *View) GraceAsked(container int32) wire.Duration {
	if word := v.saving[container]; word != nil && word.Able {
		return max(word.Grace, v.AppOf(container).Grace)
	}
	return v.AppOf(container).Grace
}

// SaysItWouldLose reports whether a container has said that it cannot save, or not within maxGrace.
func (v *View) SaysItWouldLose(container int32) bool {
	word := v.saving[container]
	return word != nil && (!word.Able || word.Grace > v.Policy.MaxGrace)
}
