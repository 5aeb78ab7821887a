package selector

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// claimRule is all that sets one claim selector apart: who may claim, and who may be taken.
type claimRule interface {
	selector
	terms() *claiming
	// entitlement is what equal queues fill evenly toward.
	entitlement(u *usage) resource.Table
	// allowance is how many more containers of a may claim free room, or that of opportunistic containers.
	allowance(a *ask) int64
	// licence says whose guaranteed containers a's next claim may take.
	licence(a *ask) licence
	// accuse writes why an app may lose a guaranteed container to a, in the resource that its test gave.
	accuse(a *ask, app int32, because int)
	// plead writes what entitles a, ending in words that "needs" can follow.
	// It returns the resource that it spoke of, or -1.
	plead(a *ask, victimApp int32, prefer resource.Set) int
}

// claiming is what every claimRule embeds.
type claiming struct {
	*planner
	name  string
	grace wire.Duration
}

func (c *claiming) terms() *claiming { return c }

// victimTest returns the resources in which an app has so much that it may lose
// a guaranteed container holding held to a claim that lacks lacks: none if it may
// not. It sees the victims taken so far, and taking more never makes it pass.
type victimTest func(victim *resident, held, lacks resource.Set) resource.Set

// licence is the victims open to a claim: opportunistic containers inside its
// fence, and the guaranteed ones that pass its test, if it has one.
type licence struct {
	key  licenceKey
	test victimTest
	// under is a queue that every such guaranteed container lies below, or None.
	under int32
	// shared, if set, lists licences that other claimants have too and whose
	// cheapest nodes make a good shortlist for this one. Together they reach
	// every node that this one does.
	shared func() []licence
	// lastResort marks a shared licence to try only when the others find nothing.
	lastResort bool
	// outer is, for a shared licence that mixes levels, the one for its outermost level.
	outer *licence
	// reclaim is set where the test is one of queues' excess.
	reclaim *reclaim
}

// licenceKey is equal for licences of one rule that allow the same victims.
type licenceKey struct {
	fence, anchor int32
	scope         string
	tested        resource.Set
	priority      int64
	evenOnly      bool
	reach         reach
}

// reach says which of the nodes that a shared licence has victims on are priced.
type reach uint8

const (
	everyNode reach = iota
	// familyOnly prices only the containers below the licence's queue.
	familyOnly
	// richestNodes prices the nodes on which that queue has the most to give.
	richestNodes
)

// opportunisticOnly is the licence that every claim has.
func (p *planner) opportunisticOnly(a *ask) licence {
	return licence{key: licenceKey{fence: p.tree.fence[a.leaf], anchor: cluster.None}, under: cluster.None}
}
