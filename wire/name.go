package wire

import "time"

// NameKind says what an id is of.
type NameKind string

// The kinds of id.
const (
	KindApp       NameKind = "app"
	KindContainer NameKind = "container"
	KindRequest   NameKind = "request"
)

// Match says how an id is related to what was asked for.
type Match string

// The matches, from the closest.
const (
	MatchExact Match = "exact"
	// MatchShort is a Kubernetes pod or workload, asked for as NAME or NAMESPACE/NAME.
	MatchShort Match = "short"
	// MatchOwner is a waiting Kubernetes workload after which the pod that was asked for is named.
	MatchOwner Match = "owner"
	// MatchNear is only alike, and is listed when nothing is closer.
	MatchNear Match = "near"
)

// Name is one item of GET /names: an id that a cluster has now, or had in a recent preemption.
type Name struct {
	Cluster string   `json:"cluster"`
	Kind    NameKind `json:"kind"`
	ID      string   `json:"id"`
	App     string   `json:"app"`
	Match   Match    `json:"match"`
	// Current is set when the latest snapshot has it. Running and Pending then count its containers.
	Current bool  `json:"current"`
	Running int64 `json:"running"`
	Pending int64 `json:"pending"`
	// Stateless is its app's, in that snapshot.
	Stateless bool `json:"stateless,omitzero"`
	// CannotSave is the reason of one of its containers that has said that it cannot save its work.
	CannotSave string `json:"cannotSave,omitzero"`
	// SeenAt is that snapshot's time. Expired is set once its decision is no longer valid, so that nothing is known of the present.
	SeenAt  time.Time `json:"seenAt,omitzero"`
	Expired bool      `json:"expired,omitzero"`
	// Selectors and ObserveOnly are those of the latest decision, and are set when some are pending.
	Selectors   []string `json:"selectors,omitempty"`
	ObserveOnly bool     `json:"observeOnly,omitzero"`
}
