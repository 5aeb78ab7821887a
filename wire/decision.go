package wire

import "time"

// Decision is the reply to POST /decide. Each is the whole current truth, so a
// caller that missed one recovers with the next. No list is ever nil.
type Decision struct {
	// ID grows with each decision. It is 0 for a dry run.
	ID      int64     `json:"id"`
	Cluster string    `json:"cluster"`
	Time    time.Time `json:"time"`
	// ValidUntil is when the caller stops obeying this and drops its holds.
	ValidUntil time.Time `json:"validUntil"`
	Policy     Policy    `json:"policy"`
	// Adaptive names the settings of Policy that nobody stated, and that follow the cluster.
	Adaptive       []string         `json:"adaptive,omitzero"`
	Notices        []Notice         `json:"notices"`
	Shares         []Share          `json:"shares"`
	Events         []Event          `json:"events"`
	Claims         []Claim          `json:"claims"`
	Unserved       []Unserved       `json:"unserved"`
	Messages       []Message        `json:"messages"`
	ExecutionTypes []ExecutionCount `json:"executionTypes"`
	// Promotions are opportunistic containers to treat as guaranteed from now on.
	Promotions []string `json:"promotions"`
	// Observed holds the events that Policy.ObserveOnly withheld.
	Observed []Event `json:"observed"`
}

// NoticeCode names a kind of Notice.
type NoticeCode string

// The kinds of notice.
const (
	NoticeGuaranteesScaled  NoticeCode = "guarantees_scaled"
	NoticeUnknownResource   NoticeCode = "unknown_resource"
	NoticeMissingGuarantee  NoticeCode = "missing_guarantee"
	NoticeWarningsRestarted NoticeCode = "warnings_restarted"
	NoticeNoEffect          NoticeCode = "no_effect"
	NoticeDrainBlocked      NoticeCode = "drain_blocked"
)

// Notice points at something that is valid but probably a mistake.
type Notice struct {
	Code    NoticeCode `json:"code"`
	Queue   string     `json:"queue,omitzero"`
	Message string     `json:"message"`
	// Node is set in a notice about a drain.
	Node string `json:"node,omitzero"`
}

// Share is one queue's standing in one partition.
type Share struct {
	Queue      string    `json:"queue"`
	Parent     string    `json:"parent,omitzero"`
	Partition  string    `json:"partition"`
	Guaranteed Resources `json:"guaranteed"`
	Used       Resources `json:"used"`
	Pending    Resources `json:"pending"`
	Ideal      Resources `json:"ideal"`
	Fair       Resources `json:"fair"`
	// KeptBack is the part of its guarantee that lending limits, its own or its children's, keep from others.
	KeptBack Resources `json:"keptBack,omitzero"`
	// PastUsage is what it has used beyond its guarantee, in resource-seconds that halve every Policy.UsageHalfLife.
	PastUsage Resources `json:"pastUsage,omitzero"`
}

// EventType says what the scheduler is to do with a container.
type EventType string

// The types of event.
const (
	Warn      EventType = "warn"
	Kill      EventType = "kill"
	Cancel    EventType = "cancel"
	Unreserve EventType = "unreserve"
)

// Event is an order about one container, with its reason.
type Event struct {
	Type      EventType `json:"type"`
	Container string    `json:"container"`
	App       string    `json:"app"`
	Queue     string    `json:"queue"`
	Node      string    `json:"node"`
	Resources Resources `json:"resources"`
	Selector  string    `json:"selector"`
	Message   string    `json:"message"`
	// LostSeconds is the work that goes with the container: expected in a
	// warning, real in a kill.
	LostSeconds int64 `json:"lostSeconds"`
	// Repeat is true when the previous decision said the same.
	Repeat   bool      `json:"repeat"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Grace is the time from the warning to Deadline. Whoever passes a warning on
	// late still owes the container this long.
	Grace Duration  `json:"grace,omitzero"`
	For   *Claimant `json:"for,omitzero"`
	// Stuck marks the cancel of a kill that was never carried out.
	Stuck bool `json:"stuck,omitzero"`
	// MoveTo is the node on which room is held for the container to start again.
	MoveTo string `json:"moveTo,omitzero"`
}

// Claimant is the request that a victim makes room for.
type Claimant struct {
	Queue   string `json:"queue"`
	App     string `json:"app"`
	Request string `json:"request"`
}

// Claim is room for the scheduler to hold on one node for one request.
type Claim struct {
	App string `json:"app"`
	// Request is the container's id when the claim is for a reservation, or for a container that moves.
	Request  string   `json:"request"`
	Queue    string   `json:"queue"`
	Node     string   `json:"node"`
	Count    int64    `json:"count"`
	Selector string   `json:"selector"`
	Victims  []string `json:"victims"`
	// Ready is how many of Count can start now.
	Ready int64 `json:"ready"`
	// Gathering is set when its room is not free yet, and nobody is being preempted for it.
	Gathering bool `json:"gathering,omitzero"`
	// GatheringSince is when its request began to gather. It is not set for a claim that waits for a known end.
	GatheringSince time.Time `json:"gatheringSince,omitzero"`
	// Idle is the room that a gathering claim holds and nothing uses.
	Idle Resources `json:"idle,omitzero"`
	// ReadyBy is the known end that it, or its gang, waits for.
	ReadyBy time.Time `json:"readyBy,omitzero"`
	// Alternative is 0 for the request as it stands, and 1 for the first of its alternatives.
	Alternative int64 `json:"alternative,omitzero"`
}

// Reason says why pending containers have no claim.
type Reason string

// The reasons, in the order in which they are tried.
const (
	Blocked        Reason = "blocked"
	NeverFits      Reason = "never_fits"
	OverMax        Reason = "over_max"
	OverCap        Reason = "over_cap"
	OverShare      Reason = "over_share"
	InBackoff      Reason = "backoff"
	NotPreempting  Reason = "not_preempting"
	GangIncomplete Reason = "gang_incomplete"
	RoundLimit     Reason = "round_limit"
	OverBudget     Reason = "budget"
	MinRuntime     Reason = "min_runtime"
	NoRoom         Reason = "no_room"
)

// Unserved counts the containers of one request that have no claim.
type Unserved struct {
	App     string `json:"app"`
	Request string `json:"request"`
	Queue   string `json:"queue"`
	Count   int64  `json:"count"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Until is set where waiting will help.
	Until time.Time `json:"until,omitzero"`
	// Wait is set when there are victims, and they would lose more than is allowed yet.
	Wait *Wait `json:"wait,omitzero"`
	// Budget names one that is in the way, where Reason is OverBudget.
	Budget string `json:"budget,omitzero"`
}

// Wait is why a request does not take victims yet. Work is in seconds of the
// request's own size: that of one container, or of all that a gang is short of.
type Wait struct {
	// LossSeconds is what the cheapest victims would lose.
	LossSeconds int64 `json:"lossSeconds"`
	// AllowedSeconds is what may be lost now. It grows by Urgency seconds every second.
	AllowedSeconds int64   `json:"allowedSeconds"`
	Urgency        float64 `json:"urgency"`
	// LimitSeconds is the longest that it waits in all, counted from its pendingSince.
	LimitSeconds int64 `json:"limitSeconds"`
}

// ExecutionCount splits the containers of one request between the execution types.
type ExecutionCount struct {
	App           string `json:"app"`
	Request       string `json:"request"`
	Guaranteed    int64  `json:"guaranteed"`
	Opportunistic int64  `json:"opportunistic"`
}
