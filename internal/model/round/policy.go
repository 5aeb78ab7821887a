package round

import "github.com/preemptd/preemptd/wire"

// Policy is a round's settings, with what the values alone do not show.
type Policy struct {
	wire.Policy
	Adapts
}

// Adapts marks the settings that nobody stated. Their values are then bounds, within which they follow the cluster.
type Adapts struct{ WaitAdapts, GapAdapts bool }

// PolicyOf is the policy of a snapshot under an operator's overrides.
func PolicyOf(snapshot, overrides wire.PolicyPatch) Policy {
	return Policy{wire.EffectivePolicy(snapshot, overrides), Adapts{true, true}.unless(snapshot).unless(overrides)}
}

// With returns p with the settings that a patch states.
func (p Policy) With(patch wire.PolicyPatch) Policy {
	return Policy{p.Policy.With(patch), p.unless(patch)}
}

func (a Adapts) unless(stated wire.PolicyPatch) Adapts {
	return Adapts{a.WaitAdapts && stated.MaxWait == nil, a.GapAdapts && stated.MaxGap == nil}
}

// Adaptive names the settings that follow the cluster.
func (p *Policy) Adaptive() (names []string) {
	if p.LossAllowance == nil {
		names = append(names, "lossAllowance")
	}
	if p.GapAdapts {
		names = append(names, "maxGap")
	}
	if p.WaitAdapts {
		names = append(names, "maxWait")
	}
	return names
}
