package selector

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// planner places claims for every claim selector of a round. Its state is the
// cluster as it will be once the victims have gone and the claims have started.
// Placements and victims are stacks, so a trial is undone by popping them.
type planner struct {
	*ledger
	tree  queueTree
	usage []usage
	rules []claimRule

	// room is what each node will have free. It is negative on an overfull node.
	room resource.Table
	// vacant is what each node has free as the snapshot shows it.
	vacant resource.Table
	// claimed is the room held on each node. earmarked is that of last round's
	// claims while they wait to be placed again.
	claimed, earmarked resource.Table
	free               []*freeRoom
	// changes logs each node whose room or residents changed.
	changes []int32

	apps []appState
	asks []ask
	// lent lists the running opportunistic containers, and
	// hasOpportunistic the partitions that have any.
	lent             []int32
	hasOpportunistic []bool
	anyMinRuntime    bool

	placements []placement
	// firstTaker is the index of each partition's first placement with victims, or -1.
	firstTaker []int
	carried    []carried
	// served has the ask that each open preemption made room for, or nil.
	served   []*ask
	carrying bool
	trial    *trial
	// lastLost is the work that the latest claim lost.
	lastLost float64
	// reopened is set when a claim has made a queue a borrower again.
	reopened bool

	pools   pools
	census  census
	search  search
	markets map[marketKey]*market
	donors  map[donorKey]*donorList
	// failedGangs holds the signature of each gang that could not be placed in this pass.
	failedGangs map[string]bool
	// tally is scratch with a slot for each node, and spareEntries scratch for a new board.
	tally        stock
	spareEntries []entry
	// changesRead is how far anyone has read changes.
	changesRead int
}

// appState is how one app stands in the plan.
type appState struct {
	asks cluster.Span
	// alive counts its running containers that are neither leaving nor victims.
	alive, claimed int64
	// takenWhole counts the victims that were taken as part of the whole app.
	takenWhole int
	whole      *wholeApp
	strikes    strikes
	presence   map[int32]presence
}

// placement is count claims of one ask on one node. Only a single one has victims.
type placement struct {
	ask   *ask
	rule  claimRule
	node  int32
	count int64
	// victims are its entries in the ledger.
	victims cluster.Span
	// lacks is what the node was short of, and capped the maxima in the way.
	lacks  resource.Set
	capped []need
	from   *carried
	ready  int64
}

// plan returns the round's planner, which the first claim selector makes.
func (l *ledger) plan() *planner {
	if l.planner != nil {
		return l.planner
	}
	nodeTable := func() resource.Table { return resource.NewTable(len(l.Nodes), len(l.Resources)) }
	p := &planner{
		ledger: l, tree: newQueueTree(l.Cluster),
		room: nodeTable(), claimed: nodeTable(), earmarked: nodeTable(),
		free:             make([]*freeRoom, len(l.Partitions)),
		apps:             make([]appState, len(l.Apps)),
		hasOpportunistic: make([]bool, len(l.Partitions)),
		firstTaker:       make([]int, len(l.Partitions)),
	}
	l.planner, p.search.planner, p.census.planner, p.pools.Cluster = p, p, p, l.Cluster
	for i := range p.firstTaker {
		p.firstTaker[i] = -1
	}
	for _, q := range p.TopDown {
		p.anyMinRuntime = p.anyMinRuntime || p.MinRuntime(q) > 0
	}
	p.search.pickedOf = make([]int32, len(p.Apps))
	p.search.short, p.search.freed = make(resource.Vector, len(p.Resources)), make(resource.Vector, len(p.Resources))
	p.search.everything = 1<<len(p.Resources) - 1
	reservations := p.occupy()
	p.usage = p.newUsage(reservations)
	p.listAsks(reservations)
	p.forgetMarkets()
	return p
}

// occupy puts the containers on their nodes, and returns the reservations.
func (p *planner) occupy() (reservations []int32) {
	for n := range int32(len(p.Nodes)) {
		copy(p.room.Row(n), p.Nodes[n].Capacity)
	}
	var comingFree []int32
	for i := range int32(len(p.Containers)) {
		c := &p.Containers[i]
		if c.State != cluster.Running {
			if c.State == cluster.Reserved && !c.Leaving() && p.Apps[c.App].Queue != cluster.None {
				reservations = append(reservations, i)
			}
			continue
		}
		p.room.Row(c.Node).Sub(p.Shapes[c.Shape])
		if c.Opportunistic {
			p.lent = append(p.lent, i)
			p.hasOpportunistic[p.PartitionOf(i)] = true
		}
		if !c.Leaving() {
			p.apps[c.App].alive++
		} else if !p.Stuck(c) {
			comingFree = append(comingFree, i)
		}
	}
	p.vacant = p.room.Clone()
	for _, i := range comingFree {
		p.room.Row(p.Containers[i].Node).Add(p.Size(i))
	}
	return reservations
}

// vacate follows the ledger: a victim was taken (1) or spared (-1).
func (p *planner) vacate(container int32, sign int64) {
	c := &p.Containers[container]
	if !round.Alive(c) {
		return
	}
	size, app := p.Shapes[c.Shape], &p.apps[c.App]
	p.room.Row(c.Node).AddTimes(size, sign)
	app.alive -= sign
	app.whole = nil
	if crowd := p.census.crowds[c.Node]; crowd != nil && sign < 0 {
		clear(crowd.gone)
	}
	if !c.Opportunistic {
		p.shiftRunning(p.PartitionOf(container), c.App, size, -sign)
	}
	p.touch(c.Node)
}

func (p *planner) touch(node int32) {
	if last := len(p.changes) - 1; last < 0 || p.changes[last] != node || p.changesRead == len(p.changes) {
		p.changes = append(p.changes, node)
	}
	if free := p.free[p.Nodes[node].Partition]; free != nil {
		free.touch(node)
	}
}

// readChanges returns the end of the log, and makes sure that the next change is added to it.
func (p *planner) readChanges() int {
	p.changesRead = len(p.changes)
	return p.changesRead
}

// hold adds count claims of a on a node; a negative count drops them.
func (p *planner) hold(a *ask, node int32, count int64) {
	a.placed += count
	p.apps[a.App].claimed += count
	p.room.Row(node).AddTimes(a.size, -count)
	p.claimed.Row(node).AddTimes(a.size, count)
	p.shiftClaimed(a, count)
	p.touch(node)
}

// place makes claims that need no victim.
func (p *planner) place(rule claimRule, a *ask, node int32, count int64) *placement {
	next := int32(len(p.victims))
	p.placements = append(p.placements, placement{ask: a, rule: rule, node: node, count: count, victims: cluster.Span{Start: next, End: next}})
	p.hold(a, node, count)
	return &p.placements[len(p.placements)-1]
}

// placeWith makes one claim and takes the victims that a search found for it.
func (p *planner) placeWith(q *query, found *solution) *placement {
	placed := p.place(q.rule, q.ask, found.node, 1)
	placed.lacks, placed.capped = found.lacks, q.needs
	entry := victim{Victim: Victim{
		Selector: q.rule.terms().name, Grace: q.rule.terms().grace, Claim: int32(len(p.placements)), For: &q.ask.claimant,
	}}
	for _, chosen := range found.victims {
		entry.Container, entry.because = chosen.container, chosen.because
		if chosen.whole {
			p.takeWhole(entry)
		} else {
			p.take(entry)
		}
	}
	placed.victims.End = int32(len(p.victims))
	if first := &p.firstTaker[q.partition]; *first < 0 && len(found.victims) > 0 {
		*first = len(p.placements) - 1
	}
	return placed
}

// takeWhole takes every running container of the app of entry's.
func (p *planner) takeWhole(entry victim) {
	app := p.Containers[entry.Container].App
	entry.whole, entry.forMaster = true, p.Containers[entry.Container].Master
	for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End; i++ {
		if round.Alive(&p.Containers[i]) && !p.selected(i) {
			entry.Container = i
			p.take(entry)
			p.apps[app].takenWhole++
		}
	}
}

func (p *planner) spareVictim(v *victim) {
	p.spare(v.Container)
	if v.whole {
		p.apps[p.Containers[v.Container].App].takenWhole--
	}
}

// limited reports whether the round limit binds a's next claim. It never
// refuses a round's first claim with victims, and a gang's claims count as one.
func (p *planner) limited(a *ask) bool {
	first := p.firstTaker[a.Partition]
	if p.Policy.RoundLimit >= 1 || first < 0 {
		return false
	}
	return p.placements[first].ask.App != a.App || p.missing(a.App) == 0
}
