package search

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// Permission says whose guaranteed containers a claim may take. It is a
// comparable value that holds all that its answers depend on, besides the plan.
// Taking more victims never makes a test pass.
type Permission interface {
	// Over is the resources in which the victim's owner has so much that it may lose
	// it to a claim that lacks these, after the losses before it. It is empty if it may not.
	Over(victim Loss, held, lacks resource.Set, before *Losses) resource.Set
}

// A Permission may have any of the methods below. Each saves time on a large cluster, and changes nothing that is allowed.

// Reaches is false for an app of which p passes nothing.
func Reaches(p Permission, app int32) bool {
	own, has := p.(interface{ Reaches(app int32) bool })
	return !has || own.Reaches(app)
}

// Family is a queue that all the apps that p reaches lie below, or None.
func Family(p Permission) int32 {
	if own, has := p.(interface{ Family() int32 }); has {
		return own.Family()
	}
	return cluster.None
}

// Shared lists permissions that many claims have in common, and whose cheapest nodes are likely to be p's. The widest comes first.
func Shared(p Permission) []Permission {
	if own, has := p.(interface{ Shared() []Permission }); has {
		return own.Shared()
	}
	return []Permission{p}
}

// Bounded is a Permission under which a queue can lose only so much.
type Bounded interface {
	// Tested appends the queues that must have an excess for a leaf's containers to pass, from the leaf up.
	Tested(to []int32, leaf int32) []int32
	// Excess is how much one of those can lose before no more pass.
	Excess(queue int32, r int) int64
}
