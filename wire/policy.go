package wire

import "time"

// The values of Policy.IntraQueueOrder.
const (
	OrderPriority = "priority"
	OrderUser     = "user"
)

// The values of Policy.VictimOrder.
const (
	OrderCost = "cost"
	OrderRank = "rank"
)

// The values of Policy.ExecutionPolicy.
const (
	ExecutionGuaranteed = "guaranteed"
	ExecutionShare      = "share"
)

// Policy is a complete set of the engine's settings. Fractions are taken as the
// exact decimals that they print as: 0.3 of 10 is 3.
type Policy struct {
	Selectors          []string `json:"selectors"`
	Grace              Duration `json:"grace"`
	BalanceGrace       Duration `json:"balanceGrace"`
	OpportunisticGrace Duration `json:"opportunisticGrace"`
	MaxGrace           Duration `json:"maxGrace"`
	Patience           Duration `json:"patience"`
	// Governed is nil for "those with a guarantee". A Decision names them.
	Governed        []string `json:"governed"`
	RoundLimit      float64  `json:"roundLimit"`
	Tolerance       float64  `json:"tolerance"`
	Damping         float64  `json:"damping"`
	MasterReserve   float64  `json:"masterReserve"`
	MinRuntime      Duration `json:"minRuntime"`
	IntraQueueOrder string   `json:"intraQueueOrder"`
	ExecutionPolicy string   `json:"executionPolicy"`
	StuckAfter      Duration `json:"stuckAfter"`
	MaxGap          Duration `json:"maxGap"`
	Backoff         Duration `json:"backoff"`
	ObserveOnly     bool     `json:"observeOnly"`
	// LossAllowance is nil for one that follows the age of the running work. A Decision states it.
	LossAllowance     *Duration `json:"lossAllowance,omitzero"`
	Urgency           float64   `json:"urgency"`
	MaxWait           Duration  `json:"maxWait"`
	VictimOrder       string    `json:"victimOrder"`
	ReclaimUngoverned bool      `json:"reclaimUngoverned"`
	GatherAfter       Duration  `json:"gatherAfter"`
	GatherLimit       float64   `json:"gatherLimit"`
	// UsageHalfLife is how fast past usage is forgotten. With 0 none is kept.
	UsageHalfLife Duration `json:"usageHalfLife"`
}

// PolicyPatch sets some fields of a Policy and leaves the nil ones alone.
type PolicyPatch struct {
	Selectors          []string  `json:"selectors,omitzero"`
	Grace              *Duration `json:"grace,omitzero"`
	BalanceGrace       *Duration `json:"balanceGrace,omitzero"`
	OpportunisticGrace *Duration `json:"opportunisticGrace,omitzero"`
	MaxGrace           *Duration `json:"maxGrace,omitzero"`
	Patience           *Duration `json:"patience,omitzero"`
	Governed           []string  `json:"governed,omitzero"`
	RoundLimit         *float64  `json:"roundLimit,omitzero"`
	Tolerance          *float64  `json:"tolerance,omitzero"`
	Damping            *float64  `json:"damping,omitzero"`
	MasterReserve      *float64  `json:"masterReserve,omitzero"`
	MinRuntime         *Duration `json:"minRuntime,omitzero"`
	IntraQueueOrder    *string   `json:"intraQueueOrder,omitzero"`
	ExecutionPolicy    *string   `json:"executionPolicy,omitzero"`
	StuckAfter         *Duration `json:"stuckAfter,omitzero"`
	MaxGap             *Duration `json:"maxGap,omitzero"`
	Backoff            *Duration `json:"backoff,omitzero"`
	ObserveOnly        *bool     `json:"observeOnly,omitzero"`
	LossAllowance      *Duration `json:"lossAllowance,omitzero"`
	Urgency            *float64  `json:"urgency,omitzero"`
	MaxWait            *Duration `json:"maxWait,omitzero"`
	VictimOrder        *string   `json:"victimOrder,omitzero"`
	ReclaimUngoverned  *bool     `json:"reclaimUngoverned,omitzero"`
	GatherAfter        *Duration `json:"gatherAfter,omitzero"`
	GatherLimit        *float64  `json:"gatherLimit,omitzero"`
	UsageHalfLife      *Duration `json:"usageHalfLife,omitzero"`
}

// DefaultPolicy is the policy of a snapshot that states none.
func DefaultPolicy() Policy {
	return Policy{
		Selectors:       []string{"fit", "opportunistic"},
		Grace:           Duration(15 * time.Second),
		BalanceGrace:    Duration(5 * time.Minute),
		MaxGrace:        Duration(10 * time.Minute),
		RoundLimit:      1,
		Damping:         1,
		MasterReserve:   0.1,
		IntraQueueOrder: OrderPriority,
		ExecutionPolicy: ExecutionGuaranteed,
		StuckAfter:      Duration(2 * time.Minute),
		MaxGap:          Duration(2 * time.Minute),
		Backoff:         Duration(10 * time.Minute),
		MaxWait:         Duration(6 * time.Hour),
		VictimOrder:     OrderCost,
		GatherAfter:     Duration(time.Hour),
		GatherLimit:     0.1,
	}
}

// EffectivePolicy lays the snapshot's policy and then the operator's overrides
// over the defaults. Either can turn ObserveOnly on, and neither can turn the
// other's off.
func EffectivePolicy(snapshot, overrides PolicyPatch) Policy {
	asked := DefaultPolicy().With(snapshot)
	effective := asked.With(overrides)
	effective.ObserveOnly = effective.ObserveOnly || asked.ObserveOnly
	return effective
}

// With returns p with every field that patch sets replaced.
func (p Policy) With(patch PolicyPatch) Policy {
	if patch.Selectors != nil {
		p.Selectors = patch.Selectors
	}
	if patch.Governed != nil {
		p.Governed = patch.Governed
	}
	if patch.LossAllowance != nil {
		p.LossAllowance = patch.LossAllowance
	}
	replace(&p.Grace, patch.Grace)
	replace(&p.BalanceGrace, patch.BalanceGrace)
	replace(&p.OpportunisticGrace, patch.OpportunisticGrace)
	replace(&p.MaxGrace, patch.MaxGrace)
	replace(&p.Patience, patch.Patience)
	replace(&p.RoundLimit, patch.RoundLimit)
	replace(&p.Tolerance, patch.Tolerance)
	replace(&p.Damping, patch.Damping)
	replace(&p.MasterReserve, patch.MasterReserve)
	replace(&p.MinRuntime, patch.MinRuntime)
	replace(&p.IntraQueueOrder, patch.IntraQueueOrder)
	replace(&p.ExecutionPolicy, patch.ExecutionPolicy)
	replace(&p.StuckAfter, patch.StuckAfter)
	replace(&p.MaxGap, patch.MaxGap)
	replace(&p.Backoff, patch.Backoff)
	replace(&p.ObserveOnly, patch.ObserveOnly)
	replace(&p.Urgency, patch.Urgency)
	replace(&p.MaxWait, patch.MaxWait)
	replace(&p.VictimOrder, patch.VictimOrder)
	replace(&p.ReclaimUngoverned, patch.ReclaimUngoverned)
	replace(&p.GatherAfter, patch.GatherAfter)
	replace(&p.GatherLimit, patch.GatherLimit)
	replace(&p.UsageHalfLife, patch.UsageHalfLife)
	return p
}

func replace[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
