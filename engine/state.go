package engine

import (
	"encoding/json"
	"fmt"

	"github.com/preemptd/preemptd/internal/model/memory"
)

// State is what the engine remembers of one cluster: its open warnings and kills,
// its claims, and what its apps have reported. The zero State is a cluster with no history.
//
// A State never changes, so it may be copied, and shared between goroutines. Save
// and load it with encoding/json; later versions read what earlier ones saved.
// Losing it kills nothing early, because every warning then starts again.
type State struct{ kept kept }

// kept is saved by the names of its fields, so they may be added but never renamed.
type kept struct {
	Cluster  string
	Previous memory.Previous
	Memory   memory.Memory
	// Checkpoints has the latest of each task, sorted by app and task.
	Checkpoints []memory.Checkpoint
}

// format changes only if this version would misread what a later one saves.
const format = 1

type saved struct {
	Format int `json:"preemptdState"`
	kept
}

// MarshalJSON implements json.Marshaler. The text is for UnmarshalJSON alone.
func (s State) MarshalJSON() ([]byte, error) { return json.Marshal(saved{format, s.kept}) }

// UnmarshalJSON implements json.Unmarshaler. With an error, s is as it was.
func (s *State) UnmarshalJSON(text []byte) error {
	var read saved
	if err := json.Unmarshal(text, &read); err != nil {
		return fmt.Errorf("reading the engine's state: %w", err)
	}
	if read.Format != format {
		return fmt.Errorf("this is not a state that the engine saved, or is a later version's: its preemptdState is %d, not %d", read.Format, format)
	}
	for i, open := range read.Memory.Open {
		if open.Claim < 0 || int(open.Claim) > len(read.Memory.Claims) {
			return fmt.Errorf("the engine's state is damaged: /Memory/Open/%d/Claim names no claim", i)
		}
	}
	s.kept = read.kept
	return nil
}

// copied shares no memory with s.
func (s State) copied() (copied State, err error) {
	text, err := s.MarshalJSON()
	if err == nil {
		err = copied.UnmarshalJSON(text)
	}
	return copied, err
}
