package wire

// Scale is what a scheduler counts a resource in.
type Scale string

// The scales. A resource with none is counted in whole things, such as GPUs.
const (
	ScaleWhole Scale = "whole"
	ScaleMilli Scale = "milli"
	ScaleBytes Scale = "bytes"
	ScaleMiB   Scale = "MiB"
)

// Scales maps resources to what their scheduler counts them in.
type Scales map[string]Scale

// Unit is how people count a resource.
type Unit struct {
	Resource string `json:"resource"`
	// Name is such as "GPU" or "core", or else the resource's own.
	Name string `json:"name"`
	// Per is how many of the scheduler's units make one.
	Per float64 `json:"per"`
	// Minor marks one such as memory, which a table has no room for.
	Minor bool `json:"minor,omitzero"`
}
