package wire

import "time"

// Page is one part of a list, newest first.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next is the cursor of the following page. The last page has none.
	Next string `json:"next,omitzero"`
}

// DecisionSummary is one item of GET /decisions.
type DecisionSummary struct {
	ID      int64  `json:"id"`
	Cluster string `json:"cluster"`
	// Time is the snapshot's, and RecordedAt the database's.
	Time       time.Time `json:"time"`
	RecordedAt time.Time `json:"recordedAt"`
	// Changed is true when it has an event that is not a repeat.
	Changed     bool `json:"changed"`
	ObserveOnly bool `json:"observeOnly"`
	// NewEvents leaves out repeats.
	NewEvents EventCounts `json:"newEvents"`
	// Observed, Claims and Unserved count the entries of those lists.
	Observed      int64  `json:"observed"`
	Claims        int64  `json:"claims"`
	Unserved      int64  `json:"unserved"`
	EngineVersion string `json:"engineVersion"`
	// Replayable is false once retention has removed its input.
	Replayable bool `json:"replayable"`
}

// EventCounts counts events by type.
type EventCounts struct {
	Warn      int64 `json:"warn"`
	Kill      int64 `json:"kill"`
	Cancel    int64 `json:"cancel"`
	Unreserve int64 `json:"unreserve"`
}

// Preemption is one item of GET /preemptions: the story of one container from
// its first event to its end. Its times are the snapshots', except RecordedAt.
type Preemption struct {
	Cluster   string          `json:"cluster"`
	Container string          `json:"container"`
	App       string          `json:"app"`
	Queue     string          `json:"queue"`
	Node      string          `json:"node"`
	Partition string          `json:"partition"`
	Resources Resources       `json:"resources"`
	State     PreemptionState `json:"state"`
	// Type is that of its latest event.
	Type     EventType `json:"type"`
	Selector string    `json:"selector"`
	// Message says why the container was chosen, and CancelMessage why it no longer is.
	Message       string    `json:"message"`
	CancelMessage string    `json:"cancelMessage,omitzero"`
	For           *Claimant `json:"for,omitzero"`
	// FirstFor is the request that it was first chosen for, if its room then went to another.
	FirstFor *Claimant `json:"firstFor,omitzero"`
	// MoveTo is the node on which room was held for it to start again.
	MoveTo   string    `json:"moveTo,omitzero"`
	User     string    `json:"user,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Stuck marks a kill that was cancelled because it was never carried out.
	Stuck bool `json:"stuck,omitzero"`
	// Outcome is what the app reported, if anything.
	Outcome OutcomeType `json:"outcome,omitzero"`
	// Asked is what its app was told to do at the warning, if anything.
	Asked ActionType `json:"asked,omitzero"`
	// CheckpointedAt is set, to within a second, if a checkpoint came after the warning. Frozen says that it was an image.
	CheckpointedAt time.Time `json:"checkpointedAt,omitzero"`
	Frozen         bool      `json:"frozen,omitzero"`
	// GivenUpAt is when the checkpoint that held its work was given up. Reports count that loss at this time.
	GivenUpAt time.Time `json:"givenUpAt,omitzero"`
	// Stateless marks a service's container, which neither loses work nor saves any.
	Stateless bool `json:"stateless,omitzero"`

	// LostSeconds is the work since its start or last checkpoint. It is 0 for
	// one that was cancelled, or that completed before any kill. While it is warned, it is only at stake.
	LostSeconds int64 `json:"lostSeconds"`
	AgeSeconds  int64 `json:"ageSeconds"`
	// Size is the container's largest fraction of any resource of its partition.
	Size float64 `json:"size"`

	RecordedAt time.Time `json:"recordedAt"`
	OpenedAt   time.Time `json:"openedAt"`
	// KilledAt is when a kill was last ordered. In any state but killed, that order was withdrawn.
	KilledAt       time.Time `json:"killedAt,omitzero"`
	ClosedAt       time.Time `json:"closedAt,omitzero"`
	OpenedDecision int64     `json:"openedDecision"`
	KilledDecision int64     `json:"killedDecision,omitzero"`
	ClosedDecision int64     `json:"closedDecision,omitzero"`
}

// ClaimRecord is one item of GET /claims: the story of one claim that had
// victims. Its times are the snapshots', except RecordedAt.
type ClaimRecord struct {
	Cluster  string     `json:"cluster"`
	App      string     `json:"app"`
	Request  string     `json:"request"`
	Queue    string     `json:"queue"`
	Node     string     `json:"node"`
	Count    int64      `json:"count"`
	Selector string     `json:"selector"`
	Victims  []string   `json:"victims"`
	State    ClaimState `json:"state"`
	// StartedElsewhere marks a dropped claim whose request started on another node.
	StartedElsewhere bool `json:"startedElsewhere,omitzero"`
	// Alternative is as in Claim.
	Alternative int64 `json:"alternative,omitzero"`

	RecordedAt     time.Time `json:"recordedAt"`
	OpenedAt       time.Time `json:"openedAt"`
	ReadyAt        time.Time `json:"readyAt,omitzero"`
	ClosedAt       time.Time `json:"closedAt,omitzero"`
	OpenedDecision int64     `json:"openedDecision"`
	ClosedDecision int64     `json:"closedDecision,omitzero"`
}

// ClusterSummary is one item of GET /clusters.
type ClusterSummary struct {
	Cluster string `json:"cluster"`
	// LastDecision is nil for a cluster that has only overrides.
	LastDecision *DecisionSummary `json:"lastDecision,omitzero"`
	Open         OpenCounts       `json:"open"`
	Overrides    PolicyPatch      `json:"overrides"`
	// Expired is set once the last decision is no longer valid, by either clock.
	Expired bool `json:"expired,omitzero"`
	// Units has the latest that its snapshots have stated for each resource.
	Units Scales `json:"units,omitzero"`
}

// OpenCounts is what a cluster has under way.
type OpenCounts struct {
	Warned int64 `json:"warned"`
	// Killed counts kills that are ordered and not yet carried out.
	Killed int64 `json:"killed"`
	// Claims counts the waiting and ready claims that have had victims.
	Claims int64 `json:"claims"`
}

// Waiting is one item of GET /waiting: what the latest decision of one cluster
// says about the pending containers that were asked about.
type Waiting struct {
	Cluster    string    `json:"cluster"`
	Decision   int64     `json:"decision"`
	Time       time.Time `json:"time"`
	RecordedAt time.Time `json:"recordedAt"`
	// Expired is as in ClusterSummary: what follows may no longer be so.
	Expired  bool       `json:"expired,omitzero"`
	Policy   Policy     `json:"policy"`
	Unserved []Unserved `json:"unserved"`
	Claims   []Claim    `json:"claims"`
	// Victims holds the events of the victims of Claims.
	Victims []Event `json:"victims"`
	// Observed holds the events for these requests that observeOnly withheld. They leave no claim.
	Observed []Event `json:"observed"`
}

// OverridesEdit is the body of PATCH /clusters/{cluster}/policy. Overrides that
// it does not name are kept.
type OverridesEdit struct {
	Set PolicyPatch `json:"set,omitzero"`
	// Unset names fields to hand back to the snapshot and the defaults.
	Unset []string `json:"unset,omitzero"`
}

// PolicyChange is one item of GET /policy-changes: one write to the overrides
// of a cluster, which are a PolicyPatch.
type PolicyChange struct {
	ID         int64     `json:"id"`
	Cluster    string    `json:"cluster"`
	RecordedAt time.Time `json:"recordedAt"`
	// Actor names the token that made it, and is "anonymous" on an open service.
	Actor  string      `json:"actor"`
	Reason string      `json:"reason,omitzero"`
	Before PolicyPatch `json:"before"`
	After  PolicyPatch `json:"after"`
}

// ReplayRequest is the optional body of POST /decisions/{id}/replay.
type ReplayRequest struct {
	// Policy is laid over the effective policy of the stored decision.
	Policy PolicyPatch `json:"policy,omitzero"`
}

// Replay is a stored round, decided again.
type Replay struct {
	// Identical is true when Decision equals the stored one in every field that
	// the stored one's version had.
	Identical bool     `json:"identical"`
	Decision  Decision `json:"decision"`
	Diff      Diff     `json:"diff"`
	// Stored is what the stored decision said, which no policy that is tried changes.
	Stored Orders `json:"stored"`
	// Units is as in ClusterSummary.
	Units Scales `json:"units,omitzero"`
	// EngineVersion made Decision, and RecordedEngineVersion the stored one.
	EngineVersion         string `json:"engineVersion"`
	RecordedEngineVersion string `json:"recordedEngineVersion"`
}

// Orders are the lists of a Decision that say who is preempted and who waits.
type Orders struct {
	Events   []Event    `json:"events"`
	Observed []Event    `json:"observed"`
	Claims   []Claim    `json:"claims"`
	Unserved []Unserved `json:"unserved"`
}

// Diff says how a replay departs from the stored decision. No list is ever nil.
type Diff struct {
	// Fields names the top-level fields of the decision that differ.
	Fields []string `json:"fields"`
	// Spared holds the stored events of victims that the replay leaves alone.
	Spared []Event `json:"spared"`
	// Hit holds the replay's events for victims that the stored decision left alone.
	Hit []Event `json:"hit"`
	// Changed holds the victims of both whose event has another type or deadline.
	Changed []EventChange `json:"changed"`
	// Requests holds those for which another number of containers is claimed.
	Requests []RequestChange `json:"requests"`
}

// EventChange is one victim's event in the stored decision and in the replay.
type EventChange struct {
	Before Event `json:"before"`
	After  Event `json:"after"`
}

// RequestChange is how many containers of a request have a claim in the stored
// decision and in the replay.
type RequestChange struct {
	Claimant
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

// Report sums up the preemptions and claims that began in a period.
type Report struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Total Figures   `json:"total"`
	// Queues is ordered by cluster and queue.
	Queues []QueueReport `json:"queues"`
	// Takings is ordered by work lost, the most first.
	Takings []Taking `json:"takings"`
	// Timeline is empty unless a step was asked for. It runs from old to new.
	Timeline []TimeBucket `json:"timeline"`
	// Shadow is set if observeOnly withheld any victim. No other figure counts those.
	Shadow *ShadowSummary `json:"shadow,omitzero"`
}

// TimeBucket counts the preemptions that began in one step, by their state now.
type TimeBucket struct {
	// Start is a whole number of steps after the Unix epoch.
	Start     time.Time `json:"start"`
	Warned    int64     `json:"warned"`
	Killed    int64     `json:"killed"`
	Released  int64     `json:"released"`
	Cancelled int64     `json:"cancelled"`
	// Shadow counts the shadow preemptions that would have been carried out.
	Shadow int64 `json:"shadow,omitzero"`
}

// QueueReport is what one queue lost as a victim and gained as a claimant.
type QueueReport struct {
	Cluster string `json:"cluster"`
	Queue   string `json:"queue"`
	Figures
}

// Figures are the sums of a Report. Work is in partition-seconds: seconds times
// Preemption.Size, so 60 is a minute's work of a whole partition.
type Figures struct {
	// Preemptions is the sum of the four states that follow.
	Preemptions int64 `json:"preemptions"`
	Warned      int64 `json:"warned"`
	Killed      int64 `json:"killed"`
	Released    int64 `json:"released"`
	Cancelled   int64 `json:"cancelled"`

	WorkLost  float64 `json:"workLost"`
	WorkSaved float64 `json:"workSaved"`
	// LostSeconds and SavedSeconds count every container alike, whatever its size.
	LostSeconds  int64 `json:"lostSeconds"`
	SavedSeconds int64 `json:"savedSeconds"`

	Claims        int64 `json:"claims"`
	ClaimsMet     int64 `json:"claimsMet"`
	ClaimsDropped int64 `json:"claimsDropped"`
	// ClaimsElsewhere counts the dropped claims whose request started on another node, and
	// ClaimsWasted the others for which a victim had gone. The rest cost nothing.
	ClaimsElsewhere int64 `json:"claimsElsewhere"`
	ClaimsWasted    int64 `json:"claimsWasted"`
	// StartedRatio is how often a claimant started: (met + elsewhere) ÷ (met + elsewhere + wasted), or nil with none of those.
	StartedRatio *float64 `json:"startedRatio,omitzero"`
	// MetRatio is met ÷ (met + dropped), or nil when no claim has ended.
	MetRatio *float64 `json:"metRatio,omitzero"`
	// MeanReadySeconds runs from claim to ready, or is nil when none became ready.
	MeanReadySeconds *float64 `json:"meanReadySeconds,omitzero"`
}

// Taking is what one queue took from another: its killed and released victims.
type Taking struct {
	Cluster string `json:"cluster"`
	From    string `json:"from"`
	// For is empty for victims that made room for no named request.
	For         string  `json:"for"`
	Preemptions int64   `json:"preemptions"`
	WorkLost    float64 `json:"workLost"`
}
