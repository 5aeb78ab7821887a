package client

import (
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Moment is a point on the database's clock, or on the one that its [Scope] names. The zero Moment sets no bound.
type Moment struct{ text string }

// At is the moment t.
func At(t time.Time) Moment { return Moment{t.UTC().Format(time.RFC3339Nano)} }

// Ago is the moment d before the database's present.
func Ago(d time.Duration) Moment { return Moment{d.String()} }

// Scope narrows a list or a report. Every filter left at its zero value is off.
type Scope struct {
	Cluster string
	// Since is included and Until is not.
	Since, Until Moment
	// Clock is for decisions, preemptions, claims and the report. Cost and usage always go by the decisions'.
	Clock wire.Clock
}

// ListQuery is what every list accepts.
type ListQuery struct {
	Scope
	// Limit is the most items in one page.
	Limit int
	// Cursor is the Next of the previous page. Keep the filters as they were.
	Cursor string
}

// DecisionQuery filters [Client.Decisions].
type DecisionQuery struct {
	ListQuery
	// Changed keeps the decisions with a new event.
	Changed bool
	// Replayable keeps those whose input retention has not removed.
	Replayable bool
}

// PreemptionQuery filters [Client.Preemptions].
type PreemptionQuery struct {
	ListQuery
	Queue, App, Container string
	// ForApp keeps the victims that made room for this app.
	ForApp string
	// State may list several, with commas between them.
	State wire.PreemptionState
}

// ShadowQuery filters [Client.ShadowPreemptions].
type ShadowQuery struct {
	ListQuery
	Queue, App, Container, ForApp string
	State                         wire.ShadowState
}

// ClaimQuery filters [Client.Claims].
type ClaimQuery struct {
	ListQuery
	Queue, App string
	State      wire.ClaimState
}

// CheckpointQuery filters [Client.Checkpoints].
type CheckpointQuery struct {
	ListQuery
	App, Task string
}

// WaitingQuery filters [Client.Waiting].
type WaitingQuery struct {
	Cluster, Queue, App, Request string
}

// ReportQuery says what [Client.Report] covers: by default, the last 24 hours.
type ReportQuery struct {
	Scope
	// Step asks for a timeline with buckets of this length.
	Step time.Duration
}

// CostQuery says what [Client.Cost] covers: by default, the last 24 hours by queue. It needs a Cluster.
type CostQuery struct {
	Scope
	By wire.Grouping
	// Queue keeps a queue and those below it. App keeps one app's row, and needs [wire.ByApp].
	Queue, App string
	// Partition keeps the losses in one partition. Nil is all.
	Partition *string
	// Resource is what the rows are ranked by, and Limit the most of them.
	Resource string
	Limit    int
	// Shadow asks for what observeOnly withheld, in place of real losses.
	Shadow bool
}

// UsageQuery says what [Client.Usage] covers: by default, every queue over the last 24 hours. It needs a Cluster.
type UsageQuery struct {
	Scope
	// Queue keeps a queue and those below it.
	Queue string
	// Step asks for the points of Queue, in steps of this length.
	Step time.Duration
}

// filters maps query parameters to their values. One with its zero value is not sent.
type filters map[string]any

func (s Scope) with(f filters) filters {
	f["cluster"], f["clock"] = s.Cluster, s.Clock
	return s.period(f)
}

func (s Scope) period(f filters) filters {
	f["since"], f["until"] = s.Since.text, s.Until.text
	return f
}

func (q ListQuery) with(f filters) filters {
	f["cursor"], f["limit"] = q.Cursor, q.Limit
	return q.Scope.with(f)
}
