package app

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// ExecutionPolicy decides which containers are guaranteed and which opportunistic.
type ExecutionPolicy interface {
	// Promotes reports whether running opportunistic containers are demand for stage 1.
	Promotes() bool
	// Assign gives the types of the pending containers, and the ids of running ones to promote.
	Assign(v *round.View, shares share.Shares, victims []*selector.Victim) ([]wire.ExecutionCount, []string)
}

// ExecutionPolicyOf is the one that a policy names.
func ExecutionPolicyOf(policy wire.Policy) ExecutionPolicy {
	if policy.ExecutionPolicy == wire.ExecutionShare {
		return byShare{}
	}
	return allGuaranteed{}
}

type allGuaranteed struct{}

func (allGuaranteed) Promotes() bool { return false }

func (allGuaranteed) Assign(*round.View, share.Shares, []*selector.Victim) ([]wire.ExecutionCount, []string) {
	return []wire.ExecutionCount{}, []string{}
}

// byShare guarantees containers while their leaf stays within its fair share.
type byShare struct{}

func (byShare) Promotes() bool { return true }

func (byShare) Assign(v *round.View, shares share.Shares, victims []*selector.Victim) ([]wire.ExecutionCount, []string) {
	spare := spareShares{v, shares, make([]resource.Table, len(shares))}
	for i := range shares {
		spare.left[i] = shares[i].Fair.Clone()
		for _, q := range v.TopDown {
			spare.left[i].Row(q).Sub(shares[i].Used.Row(q))
		}
	}
	promotions := spare.promote(victims)
	return spare.assign(), promotions
}

// spareShares is what each leaf has left of its fair share, in each partition.
type spareShares struct {
	*round.View
	shares share.Shares
	left   []resource.Table
}

// spend takes up to count containers out of a leaf's spare share, or all of
// them if it must, and returns how many.
func (s *spareShares) spend(partition, leaf, shape int32, count int64, must bool) int64 {
	left, size := s.left[partition].Row(leaf), s.Shapes[shape]
	if !must {
		for r := range s.shares[partition].FairTested(s.Held[shape]).All() {
			count = min(count, max(left[r], 0)/size[r])
		}
	}
	left.AddTimes(size, -count)
	return count
}

func (s *spareShares) promote(victims []*selector.Victim) []string {
	var candidates []int32
	for i := range int32(len(s.Containers)) {
		if c := &s.Containers[i]; c.Opportunistic && round.Alive(c) && s.AppOf(i).Queue != cluster.None && !isVictim(victims, i) {
			candidates = append(candidates, i)
		}
	}
	slices.SortFunc(candidates, func(a, b int32) int { return s.NewestFirst(b, a) })
	promotions := []string{}
	for _, i := range candidates {
		if s.spend(s.PartitionOf(i), s.AppOf(i).Queue, s.Containers[i].Shape, 1, false) == 1 {
			promotions = append(promotions, s.Containers[i].ID)
		}
	}
	return promotions
}

func (s *spareShares) assign() []wire.ExecutionCount {
	order := make([]int, len(s.Requests))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return s.ClaimOrder(s.WantOf(&s.Requests[a]), s.WantOf(&s.Requests[b]))
	})
	counts := make([]wire.ExecutionCount, len(s.Requests))
	for _, i := range order {
		request := &s.Requests[i]
		app := &s.Apps[request.App]
		always := request.Master || app.MinContainers > 0 || request.Nodes != nil
		guaranteed := s.spend(request.Partition, app.Queue, request.Shape, request.Count, always)
		counts[i] = wire.ExecutionCount{App: app.ID, Request: request.ID, Guaranteed: guaranteed, Opportunistic: request.Count - guaranteed}
	}
	return counts
}
