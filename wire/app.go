package wire

import "time"

// Message tells one app which of its containers are warned, and what to do.
type Message struct {
	App string `json:"app"`
	// Deadline is the earliest of the app's deadlines.
	Deadline time.Time `json:"deadline"`
	// Strict lists containers that are needed themselves.
	Strict   []string `json:"strict"`
	Fungible Fungible `json:"fungible"`
	Actions  []Action `json:"actions"`
}

// Fungible lists containers that are spared if the app gives up others of the same total.
type Fungible struct {
	Resources  Resources `json:"resources"`
	Containers []string  `json:"containers"`
}

// ActionType is what a task is asked to do.
type ActionType string

// The actions. Only a Heartbeat carries ActionNone.
const (
	ActionCheckpoint ActionType = "checkpoint"
	ActionRelease    ActionType = "release"
	ActionNone       ActionType = "none"
)

// Action is what the app's policy chose for one container.
type Action struct {
	Container string     `json:"container"`
	Action    ActionType `json:"action"`
	// Deadline is the container's own, or for a stand-in the earliest that it stands in for.
	Deadline time.Time `json:"deadline"`
}

// Heartbeat answers a task's question "am I being preempted?".
type Heartbeat struct {
	Preempted bool       `json:"preempted"`
	Action    ActionType `json:"action"`
	Deadline  time.Time  `json:"deadline,omitzero"`
}

// OutcomeType says how a container ended.
type OutcomeType string

// The outcomes. Only OutcomeCompleted forgets the task's checkpoint.
const (
	OutcomePreempted OutcomeType = "preempted"
	OutcomeCompleted OutcomeType = "completed"
	OutcomeFailed    OutcomeType = "failed"
)

// Outcome is an app's report of how a container ended.
type Outcome struct {
	Outcome OutcomeType `json:"outcome"`
	Task    string      `json:"task,omitzero"`
}

// Checkpoint is an app's report that a task has saved its work.
type Checkpoint struct {
	CheckpointID string `json:"checkpointId"`
	Bytes        int64  `json:"bytes,omitzero"`
	DurationMs   int64  `json:"durationMs,omitzero"`
	// TakenAt defaults to the database's clock.
	TakenAt time.Time `json:"takenAt,omitzero"`
	// Frozen marks an image of the task's processes, which it did not write itself.
	Frozen bool `json:"frozen,omitzero"`
}

// RestoreFailure is an app's report that a task could not resume from a checkpoint.
type RestoreFailure struct {
	CheckpointID string `json:"checkpointId"`
	// Number counts the failures of this checkpoint from 1, so that a report can be sent twice.
	Number int    `json:"number"`
	Reason string `json:"reason"`
	// GivenUp forgets the checkpoint, and counts the work that it held as lost.
	GivenUp bool `json:"givenUp,omitzero"`
}

// Saving is a running container's word on whether it can save its work.
type Saving struct {
	Able bool `json:"able"`
	// Reason says why not.
	Reason string `json:"reason,omitzero"`
	// Grace is how long a save would take now.
	Grace Duration `json:"grace,omitzero"`
}

// CheckpointRecord is a Checkpoint as it is stored.
type CheckpointRecord struct {
	Cluster string `json:"cluster"`
	App     string `json:"app"`
	Task    string `json:"task"`
	Checkpoint
	RecordedAt time.Time `json:"recordedAt"`
	// ForgottenAt is set once the task has completed or its checkpoint was deleted.
	ForgottenAt time.Time `json:"forgottenAt,omitzero"`
	// FailedRestores and Failure are the Number and the Reason of its latest RestoreFailure.
	FailedRestores int    `json:"failedRestores,omitzero"`
	Failure        string `json:"failure,omitzero"`
}

// TokenRequest asks for a token that is good for one app's routes.
type TokenRequest struct {
	// TTL is how long the token lasts; the service has a default.
	TTL Duration `json:"ttl,omitzero"`
}

// IssuedToken holds a new token. The service keeps only its hash.
type IssuedToken struct {
	ID        int64     `json:"id"`
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}
