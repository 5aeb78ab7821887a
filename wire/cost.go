package wire

import "time"

// Clock says which time a period is about.
type Clock string

// The clocks. They differ when a scheduler sends its own time.
const (
	// ClockRecorded is the database's, and the default of the lists and of GET /report.
	ClockRecorded Clock = "recorded"
	// ClockDecision is the Time of decisions.
	ClockDecision Clock = "decision"
)

// Grouping says what the rows of a Cost are.
type Grouping string

// The groupings. A pair is a queue that lost, and the queue for which it did.
const (
	ByQueue Grouping = "queue"
	ByPair  Grouping = "pair"
	ByUser  Grouping = "user"
	ByApp   Grouping = "app"
)

// Hours maps resources to amounts times hours, each in its Unit.
type Hours map[string]float64

// Cost is the reply of GET /clusters/{cluster}/cost: the work lost in the
// preemptions that began in a period, by the decisions' clock.
type Cost struct {
	Cluster string    `json:"cluster"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	By      Grouping  `json:"by"`
	// Shadow is set when these are the losses that observeOnly withheld, and so are not real.
	Shadow bool `json:"shadow"`
	// Open counts the period's preemptions that are still under way. What they lose is not known yet.
	Open int64 `json:"open"`
	// Final is set once the period is over and nothing that began in it can change.
	Final bool `json:"final"`
	// Units begins with the resource that Rows are ranked by. Pairs have no other.
	Units []Unit `json:"units"`
	// Total covers all that was asked about, also the rows past the limit.
	Total Losses `json:"total"`
	// Rows has the dearest first. By queue, each is followed by its children.
	Rows []CostRow `json:"rows"`
	// More is set when the limit left rows out.
	More bool `json:"more,omitzero"`
}

// CostRow is one queue, pair, user or app of a Cost. A parent queue includes its children.
// A queue that was moved in the period has a row under each parent, for its time there.
type CostRow struct {
	// Queue is empty by user, since a user may have several.
	Queue  string `json:"queue,omitzero"`
	Parent string `json:"parent,omitzero"`
	// Level is set by queue. It is 1 for the topmost rows, which add up to the total, and 2 for their children.
	Level int `json:"level,omitzero"`
	// Name is the user, the app, or the queue that a pair's loss was for. It is empty where there was none.
	Name string `json:"name,omitzero"`
	Losses
}

// Losses are what someone lost as a victim, and what others lost for them.
type Losses struct {
	// Victims counts its killed and released containers, and Taken those of others that made room for it.
	Victims int64 `json:"victims"`
	Taken   int64 `json:"taken"`
	Lost    Hours `json:"lost"`
	// Saved is the work of its victims that checkpoints kept, and Frozen the part of that which images kept.
	Saved  Hours `json:"saved"`
	Frozen Hours `json:"frozen"`
	Caused Hours `json:"caused"`
}

// Usage is the reply of GET /clusters/{cluster}/usage: queues over a period, by the decisions' clock.
type Usage struct {
	Cluster string `json:"cluster"`
	// Since and Until are widened to whole five minutes.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Units []Unit    `json:"units"`
	// Queues has each queue before its children. One that was moved in the period is under each parent, for its time there.
	Queues []QueueUsage `json:"queues"`
	// OmittedHours is the time in which the cluster had too many shares to record.
	OmittedHours float64 `json:"omittedHours,omitzero"`
}

// QueueUsage is one queue's share of one resource in one partition.
type QueueUsage struct {
	Queue  string `json:"queue"`
	Parent string `json:"parent,omitzero"`
	// Level is 1 for the topmost queues of the reply, and 2 for their children.
	Level     int    `json:"level"`
	Partition string `json:"partition"`
	Resource  string `json:"resource"`
	Levels
	// Points is set for the queue that was asked about, if a step was. It runs from old to new.
	Points []UsagePoint `json:"points,omitzero"`
}

// Levels describes a share over some time.
type Levels struct {
	// Hours is how much of the time had a valid decision with this queue and partition. Nothing is known of the rest.
	Hours float64 `json:"hours"`
	// Used, Guaranteed and Pending are means over Hours, in the resource's Unit.
	Used       float64 `json:"used"`
	Guaranteed float64 `json:"guaranteed"`
	Pending    float64 `json:"pending"`
	// HoursBelow is the time in which the queue waited for something that its guarantee has room for.
	HoursBelow float64 `json:"hoursBelow"`
}

// UsagePoint is one step of a QueueUsage, with the preemptions that began in it in that partition.
type UsagePoint struct {
	// Start is a whole number of steps after the Unix epoch.
	Start time.Time `json:"start"`
	Levels
	// These four are as in Losses.
	Victims int64   `json:"victims"`
	Taken   int64   `json:"taken"`
	Lost    float64 `json:"lost"`
	Caused  float64 `json:"caused"`
}
