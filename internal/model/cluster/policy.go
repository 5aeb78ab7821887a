package cluster

import (
	"math"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// CheckPolicy records what is wrong with the policy at pointer.
func (f *Faults) CheckPolicy(pointer string, p *wire.PolicyPatch) {
	at := new(object(pointer))
	for i := 0; i < len(p.Selectors) && !f.Stopped(); i++ {
		field, name := "selectors/"+strconv.Itoa(i), p.Selectors[i]
		if f.Selectors != nil {
			f.oneOf(at, field, name, f.Selectors)
		}
		if slices.Contains(p.Selectors[:i], name) {
			f.Add(at.pointer(field), "%s is already in the chain", Quote(name))
		}
	}
	if len(p.Governed) > resource.MaxKinds {
		f.Exceed(at.pointer("governed"), resource.MaxKinds, "resource names")
		return
	}
	for i, name := range p.Governed {
		f.id(at, "governed/"+strconv.Itoa(i), name)
	}
	f.duration(at, "grace", p.Grace)
	f.duration(at, "balanceGrace", p.BalanceGrace)
	f.duration(at, "opportunisticGrace", p.OpportunisticGrace)
	f.duration(at, "maxGrace", p.MaxGrace)
	f.duration(at, "patience", p.Patience)
	f.duration(at, "minRuntime", p.MinRuntime)
	f.duration(at, "stuckAfter", p.StuckAfter)
	f.duration(at, "maxGap", p.MaxGap)
	f.duration(at, "backoff", p.Backoff)
	f.duration(at, "gatherAfter", p.GatherAfter)
	f.duration(at, "usageHalfLife", p.UsageHalfLife)
	f.checkWaiting(at, Waiting{p.LossAllowance, p.MaxWait, p.Urgency})
	const fraction = "a fraction from 0 to 1"
	f.between(at, "roundLimit", p.RoundLimit, 1, fraction)
	f.between(at, "gatherLimit", p.GatherLimit, 1, fraction)
	f.between(at, "damping", p.Damping, 1, fraction)
	f.between(at, "masterReserve", p.MasterReserve, 1, fraction)
	f.between(at, "tolerance", p.Tolerance, math.MaxFloat64, "a finite number from 0 up")
	if p.IntraQueueOrder != nil {
		f.oneOf(at, "intraQueueOrder", *p.IntraQueueOrder, []string{wire.OrderPriority, wire.OrderUser})
	}
	if p.VictimOrder != nil {
		f.oneOf(at, "victimOrder", *p.VictimOrder, []string{wire.OrderCost, wire.OrderRank})
	}
	if p.ExecutionPolicy != nil {
		f.oneOf(at, "executionPolicy", *p.ExecutionPolicy, []string{wire.ExecutionGuaranteed, wire.ExecutionShare})
	}
}

func (f *Faults) checkWaiting(at *place, w Waiting) {
	f.duration(at, "lossAllowance", w.LossAllowance)
	f.duration(at, "maxWait", w.MaxWait)
	f.between(at, "urgency", w.Urgency, math.MaxFloat64, "a finite number from 0 up")
}
