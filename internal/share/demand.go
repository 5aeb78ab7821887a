package share

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/round"
)

// Asked is how many containers of one of the snapshot's requests count as demand.
func (p *Partition) Asked(v *round.View, request int32) int64 {
	if p.demand == nil {
		return v.Requests[request].Startable()
	}
	return p.demand[request]
}

func (s Shares) addUpRequests(v *round.View) {
	if len(v.Caps) > 0 {
		demand := s.withinCaps(v)
		for i := range s {
			s[i].demand = demand
		}
	}
	for i := range int32(len(v.Requests)) {
		r := &v.Requests[i]
		s[r.Partition].Pending.Row(v.Apps[r.App].Queue).AddTimes(v.Shapes[r.Shape], s[r.Partition].Asked(v, i))
	}
}

// withinCaps hands each cap out as claims would use it: first to the leaves that are below their guarantees.
func (s Shares) withinCaps(v *round.View) []int64 {
	type turn struct {
		round.Want
		request int32
		owed    bool
	}
	demand, turns := make([]int64, len(v.Requests)), []turn(nil)
	for i := range int32(len(v.Requests)) {
		r := &v.Requests[i]
		if demand[i] = r.Startable(); r.Caps != nil {
			p, leaf := &s[r.Partition], v.Apps[r.App].Queue
			turns = append(turns, turn{v.WantOf(r), i, p.Used.Row(leaf).Lacks(p.Stated.Row(leaf))&v.Held[r.Shape] != 0})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Or(round.TrueFirst(a.owed, b.owed), v.ClaimOrder(a.Want, b.Want)) })

	left, done := v.NewCapsLeft(), map[int32]bool{}
	admit := func(i int32) int64 {
		r := &v.Requests[i]
		allowed, _ := left.Allow(r.Caps, r.App, v.Shapes[r.Shape])
		demand[i] = min(r.Startable(), allowed)
		left.Spend(r.Caps, r.App, v.Shapes[r.Shape], demand[i])
		return demand[i]
	}
	for _, t := range turns {
		app := &v.Apps[t.App]
		if app.MinContainers <= v.Running(t.App) {
			admit(t.request)
			continue
		}
		if done[t.App] {
			continue
		}
		// A gang that a cap leaves short of its minimum starts nothing.
		count, cut := v.Running(t.App), false
		for i := app.Requests.Start; i < app.Requests.End; i++ {
			count += admit(i)
			cut = cut || demand[i] < v.Requests[i].Count
		}
		for i := app.Requests.Start; i < app.Requests.End && cut && count < app.MinContainers; i++ {
			left.Spend(v.Requests[i].Caps, t.App, v.Shapes[v.Requests[i].Shape], -demand[i])
			demand[i] = 0
		}
		done[t.App] = true
	}
	return demand
}
