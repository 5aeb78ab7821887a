package plan

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/share"
)

// Users divides one leaf's usage in one partition max-min evenly among its
// users, by demand. Its tables have a row for each user, in order of name.
type Users struct {
	AtStart, Parts   resource.Table
	running, claimed resource.Table
	// largest is the largest part in each resource, or the queue's floor if that is more. A user must be past it to be
	// over: nobody dies so that a unit left over by rounding can change hands.
	largest resource.Vector
	rowOf   map[int32]int32
	// spare marks the users and priorities that run a gang beyond its minimum.
	spare map[[2]int64]bool
}

// Users returns the division of a leaf, which follows the plan from then on.
func (p *Plan) Users(partition, leaf int32) *Users {
	u := &p.Usage[partition]
	if u.users[leaf] == nil {
		if u.users == nil {
			u.users = map[int32]*Users{}
		}
		u.users[leaf] = p.divideAmongUsers(partition, leaf)
	}
	return u.users[leaf]
}

func (p *Plan) divideAmongUsers(partition, leaf int32) *Users {
	apps := p.Tree.AppsUnder(leaf)
	names := make([]string, len(apps))
	for i, app := range apps {
		names[i] = p.Apps[app].User
	}
	slices.Sort(names)
	names = slices.Compact(names)
	table := func() resource.Table { return resource.NewTable(len(names), len(p.Resources)) }
	demand, users := table(), &Users{
		AtStart: table(), Parts: table(), running: table(), claimed: table(),
		largest: make(resource.Vector, len(p.Resources)), rowOf: make(map[int32]int32, len(apps)), spare: map[[2]int64]bool{},
	}
	for _, app := range apps {
		at, _ := slices.BinarySearch(names, p.Apps[app].User)
		user := int32(at)
		users.rowOf[app] = user
		if least := p.Apps[app].MinContainers; least > 0 && p.Running(app) > least {
			users.spare[[2]int64{int64(user), p.Apps[app].Priority}] = true
		}
		for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End; i++ {
			if c := &p.Containers[i]; round.Alive(c) && !c.Opportunistic && p.PartitionOf(i) == partition {
				users.AtStart.Row(user).Add(p.Size(i))
				demand.Row(user).Add(p.Size(i))
				if !p.Taken(i) {
					users.running.Row(user).Add(p.Size(i))
				}
			}
		}
		for _, r := range p.RequestsOf(app) {
			if r.Partition == partition {
				demand.Row(user).AddTimes(r.Size, r.Demand)
				for _, way := range r.ways {
					users.claimed.Row(user).AddTimes(way.Size, way.Claimed)
				}
			}
		}
	}
	u, vessels := &p.Usage[partition], make([]share.Vessel, len(names))
	for r, used := range u.AtStart.Row(leaf) {
		for user := range vessels {
			vessels[user] = share.Vessel{Limit: demand.Row(int32(user))[r], Weight: 1}
		}
		// Free room that the leaf could grow into is divided too. Otherwise a swap
		// between two users would change the total, and could be swapped back for ever.
		new(share.Leveller).Fill(vessels, max(used, min(u.Plain.Row(leaf)[r], resource.SaturatingAdd(used, u.Free[r]))))
		users.largest[r] = resource.Percent(p.Queues[leaf].UserFloorPercent).Floor(max(used, u.Stated.Row(leaf)[r]))
		for user, vessel := range vessels {
			users.Parts.Row(int32(user))[r], users.largest[r] = vessel.Has, max(users.largest[r], vessel.Has)
		}
	}
	return users
}

// Of is the row of an app's user.
func (u *Users) Of(app int32) int32 { return u.rowOf[app] }

// Running is what a user runs, without the victims so far.
func (u *Users) Running(user int32) resource.Vector { return u.running.Row(user) }

// StaysWithin reports whether a user can have one more of size within its part, in the tested resources.
// Its own victims of this round still count, since a later claim may yet spare them.
func (u *Users) StaysWithin(user int32, size resource.Vector, tested resource.Set) bool {
	for r := range tested.All() {
		if u.AtStart.Row(user)[r]+u.claimed.Row(user)[r]+size[r] > u.Parts.Row(user)[r] {
			return false
		}
	}
	return true
}

// PastLargestPart is by how much a user runs more than any user's part.
func (u *Users) PastLargestPart(user int32, r int) int64 {
	return u.running.Row(user)[r] - u.largest[r]
}

// HasSpare reports whether a user runs a gang of this priority beyond its minimum.
func (u *Users) HasSpare(user int32, priority int64) bool {
	return u.spare[[2]int64{int64(user), priority}]
}
