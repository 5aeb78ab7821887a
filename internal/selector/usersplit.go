package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/share"
)

// userSplit divides one leaf's usage in one partition max-min evenly among its
// users, by demand. Its tables have a row for each user, in order of name.
type userSplit struct {
	atStart, running, claimed, demand, parts resource.Table
	users                                    int32
	// largest is the largest part in each resource. A user must be past it to be
	// over: nobody dies so that a unit left over by rounding can change hands.
	largest resource.Vector
}

// splitOf returns the split of a leaf's usage.
func (p *planner) splitOf(partition, leaf int32) *userSplit {
	u := &p.usage[partition]
	split := u.users[leaf]
	if split == nil {
		split = p.newSplit(partition, leaf)
		if u.users == nil {
			u.users = map[int32]*userSplit{}
		}
		u.users[leaf] = split
	}
	return split
}

func (p *planner) newSplit(partition, leaf int32) *userSplit {
	apps := p.census.appsUnder(leaf)
	var names []string
	for _, app := range apps {
		names = append(names, p.Apps[app].User)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	table := func() resource.Table { return resource.NewTable(len(names), len(p.Resources)) }
	split := &userSplit{
		atStart: table(), running: table(), claimed: table(), demand: table(), parts: table(),
		users: int32(len(names)), largest: make(resource.Vector, len(p.Resources)),
	}
	if p.census.userOf == nil {
		p.census.userOf = make([]int32, len(p.Apps))
	}
	for _, app := range apps {
		at, _ := slices.BinarySearch(names, p.Apps[app].User)
		user := int32(at)
		p.census.userOf[app] = user
		for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End; i++ {
			if c := &p.Containers[i]; round.Alive(c) && !c.Opportunistic && p.PartitionOf(i) == partition {
				split.atStart.Row(user).Add(p.Size(i))
				split.demand.Row(user).Add(p.Size(i))
				if !p.selected(i) {
					split.running.Row(user).Add(p.Size(i))
				}
			}
		}
		for _, a := range p.asksOf(app) {
			if a.Partition == partition {
				split.demand.Row(user).AddTimes(a.size, a.count)
				split.claimed.Row(user).AddTimes(a.size, a.placed)
			}
		}
	}
	// Free room that the leaf could grow into is divided too. Otherwise a swap
	// between two users would change the total, and could be swapped back for ever.
	u := &p.usage[partition]
	for r, used := range u.atStart.Row(leaf) {
		split.divide(r, max(used, min(u.Fair.Row(leaf)[r], resource.SaturatingAdd(used, u.free[r]))))
	}
	return split
}

func (s *userSplit) divide(r int, amount int64) {
	vessels := make([]share.Vessel, s.users)
	for user := range s.users {
		vessels[user] = share.Vessel{Limit: s.demand.Row(user)[r], Weight: 1}
	}
	new(share.Leveller).Fill(vessels, amount)
	for user := range s.users {
		s.parts.Row(user)[r] = vessels[user].Has
		s.largest[r] = max(s.largest[r], vessels[user].Has)
	}
}

func (s *userSplit) staysWithin(user int32, size resource.Vector, tested resource.Set) bool {
	for r := range tested.All() {
		if s.running.Row(user)[r]+s.claimed.Row(user)[r]+size[r] > s.parts.Row(user)[r] {
			return false
		}
	}
	return true
}

// over is the resources in which a user runs more than its part.
func (s *userSplit) over(user int32) resource.Set {
	return s.largest.Lacks(s.running.Row(user))
}
