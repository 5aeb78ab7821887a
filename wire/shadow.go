package wire

import "time"

// ShadowState says whether a victim that observeOnly withheld would really have gone.
type ShadowState string

// The states of a ShadowPreemption. Only ShadowTaken counts as a cost.
const (
	ShadowTaken ShadowState = "taken"
	// ShadowSpared means that it ended, or was no longer needed, within its grace.
	ShadowSpared ShadowState = "spared"
	// ShadowStandIn means that it was named for a request that earlier victims would have served by then.
	ShadowStandIn ShadowState = "stand_in"
)

// WaitOutcome says how a request stopped waiting.
type WaitOutcome string

// The ends of a wait. Started means that its app started a container.
const (
	WaitStarted   WaitOutcome = "started"
	WaitWithdrawn WaitOutcome = "withdrawn"
)

// ShadowPreemption is one item of GET /shadow-preemptions: a victim that observeOnly withheld, as
// the first round to name it saw it, and what really followed. Nothing was ordered, and nothing lost.
type ShadowPreemption struct {
	Cluster   string      `json:"cluster"`
	Container string      `json:"container"`
	App       string      `json:"app"`
	User      string      `json:"user,omitzero"`
	Queue     string      `json:"queue"`
	Node      string      `json:"node"`
	Resources Resources   `json:"resources"`
	State     ShadowState `json:"state"`
	Type      EventType   `json:"type"`
	Selector  string      `json:"selector"`
	Message   string      `json:"message"`
	For       *Claimant   `json:"for,omitzero"`
	MoveTo    string      `json:"moveTo,omitzero"`
	// WouldLoseSeconds is the work that it was expected to lose.
	WouldLoseSeconds int64 `json:"wouldLoseSeconds"`
	AgeSeconds       int64 `json:"ageSeconds"`

	RecordedAt     time.Time `json:"recordedAt"`
	OpenedAt       time.Time `json:"openedAt"`
	OpenedDecision int64     `json:"openedDecision"`
	// FollowedUntil is the time of the last round that looked for what follows here.
	FollowedUntil time.Time `json:"followedUntil"`
	// WaitedSeconds is how long the request went on waiting. With no WaitOutcome, it had not stopped.
	WaitedSeconds int64       `json:"waitedSeconds"`
	WaitOutcome   WaitOutcome `json:"waitOutcome,omitzero"`
	// EndedAt is the first round in which the victim had gone by itself, and Outcome is what its app reported.
	EndedAt time.Time   `json:"endedAt,omitzero"`
	Outcome OutcomeType `json:"outcome,omitzero"`
}

// ShadowSummary sums up the shadow preemptions of a Report.
type ShadowSummary struct {
	Taken    int64 `json:"taken"`
	Spared   int64 `json:"spared"`
	StandIns int64 `json:"standIns"`
	// Ended counts those of Taken that have since gone by themselves, and Completed those whose app said that they completed.
	Ended     int64 `json:"ended"`
	Completed int64 `json:"completed"`
	// Requests counts those that Taken would have served. Started and Withdrawn are among them, and the rest still waited.
	Requests  int64 `json:"requests"`
	Started   int64 `json:"started"`
	Withdrawn int64 `json:"withdrawn"`
	// These two are how long those requests went on waiting, so far.
	MeanWaitSeconds    int64 `json:"meanWaitSeconds"`
	LongestWaitSeconds int64 `json:"longestWaitSeconds"`
}
