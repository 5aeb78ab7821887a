package cost

import (
	"cmp"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Candidate is a running container that nothing shields for good.
type Candidate struct {
	Container, App, Leaf, Shape int32
	Traits                      Traits
	// doublings counts its earlier preemptions.
	doublings uint8
	// rate is its cost for each unit of its size. It, rank and cost are 0 for one that is warned already.
	rate float32
	rank int64
	cost float64
}

// Traits are what a search has to know of a candidate.
type Traits uint16

// The traits. A candidate that Saves will checkpoint, so its cost depends on the selector's grace. One that GoesLast may end its app for good.
const (
	IsOpportunistic Traits = 1 << iota
	IsMaster
	IsGangMember
	IsYoung
	IsBudgeted
	IsWarned
	Saves
	HasKnownEnd
	GoesLast

	// MayTakeApp marks one whose loss may take its whole app.
	MayTakeApp = IsMaster | IsGangMember
)

// Is reports whether c has any of the traits.
func (c *Candidate) Is(traits Traits) bool { return c.Traits&traits != 0 }

// Table prices the containers of one round. Each answer is worked out when it
// is first asked for, since a round that only repeats its claims asks for few.
// But for Whole, they depend on the snapshot alone and are never stale.
type Table struct {
	plan  *plan.Plan
	ranks ranks
	// byNode holds the containers, with those of a node starting at nodeStart.
	byNode, nodeStart []int32
	onNode            [][]Candidate
	wholes            []*Whole
	// sizes holds each shape's size in the partition in which it was last seen.
	sizes     []partitionSize
	turnovers map[turnoverKey]*turnover
}

type partitionSize struct {
	partition int32
	size      float64
}

// NewTable returns the table of a plan's round.
func NewTable(p *plan.Plan) *Table {
	return &Table{plan: p, ranks: ranks{plan: p}, sizes: make([]partitionSize, len(p.Shapes)), turnovers: map[turnoverKey]*turnover{}}
}

// Describe returns a container as a candidate. Its app must have a queue.
func (t *Table) Describe(container int32) Candidate {
	p, item := t.plan, &t.plan.Containers[container]
	app := &p.Apps[item.App]
	c := Candidate{Container: container, App: item.App, Leaf: app.Queue, Shape: item.Shape}
	set := func(trait Traits, on bool) {
		if on {
			c.Traits |= trait
		}
	}
	set(IsOpportunistic, item.Opportunistic)
	set(IsMaster, item.Master)
	set(IsGangMember, app.MinContainers > 0)
	set(GoesLast, app.Stateless || app.NoRestart)
	set(IsYoung, p.YoungUntil(container) != cluster.Unset)
	set(IsBudgeted, item.Budget != cluster.None)
	if set(IsWarned, p.Marks(container)&(round.Warned|round.Reweighed) == round.Warned); c.Is(IsWarned) {
		return c
	}
	set(Saves, p.Saves(container))
	set(HasKnownEnd, p.KnownEnd(container) != cluster.Unset)
	c.doublings = p.TimesPreempted(container)
	seconds := t.seconds(container, p.Policy.Grace) * float64(int(1)<<c.doublings)
	c.rank, c.rate, c.cost = t.ranks.of(item), float32(seconds), float64(seconds*t.size(container))
	return c
}

// seconds is how long a container's work is set back if it is taken.
func (t *Table) seconds(container int32, grace wire.Duration) float64 {
	return float64(t.plan.ExpectedLoss(container, grace)) + time.Duration(t.plan.RestartTime(container)).Seconds()
}

// IsCandidate reports whether a container runs and nothing shields it for good.
func (t *Table) IsCandidate(container int32) bool {
	return round.Alive(&t.plan.Containers[container]) && !t.plan.Shielded(container)
}

// size is a container's largest fraction of any resource of its partition.
func (t *Table) size(container int32) float64 {
	p := t.plan
	known, partition := &t.sizes[p.Containers[container].Shape], p.PartitionOf(container)
	if known.size == 0 || known.partition != partition {
		*known = partitionSize{partition, p.Size(container).LargestFraction(p.Partitions[partition].Capacity)}
	}
	return known.size
}

// Price is one candidate's, but for the steps that depend on the claim.
func (t *Table) Price(c *Candidate, order Order, grace wire.Duration) Price {
	if order == Soonest {
		return Price{Rank: int64(max(t.plan.YoungUntil(c.Container), t.plan.Now) - t.plan.Now), Victims: 1}
	}
	price := Price{Flags: c.flags(order), Rank: c.rankBy(order), Cost: c.cost, Victims: 1}
	if c.Is(Saves) && grace != t.plan.Policy.Grace {
		price.Cost = float64(t.seconds(c.Container, grace) * float64(int(1)<<c.doublings) * t.size(c.Container))
	}
	return price
}

func (c *Candidate) flags(order Order) (flags Flags) {
	if !c.Is(IsOpportunistic) {
		flags = Guaranteed
	}
	if c.Traits&(IsMaster|IsWarned) == IsMaster && order != ByCost {
		flags |= Master
	}
	return flags
}

func (c *Candidate) rankBy(order Order) int64 {
	if order == ByCost {
		return min(c.rank, 1)
	}
	return c.rank
}

// Sort puts the likeliest victims first.
func Sort(list []Candidate, order Order) {
	slices.SortFunc(list, func(a, b Candidate) int { return a.Compare(&b, order) })
}

// Compare is negative if c is a likelier victim than other.
func (c *Candidate) Compare(other *Candidate, order Order) int {
	switch {
	case c.flags(order) != other.flags(order):
		return int(c.flags(order)) - int(other.flags(order))
	case c.rankBy(order) != other.rankBy(order):
		return cmp.Compare(c.rank, other.rank)
	case c.rate != other.rate:
		return cmp.Compare(c.rate, other.rate)
	}
	return int(c.Container - other.Container)
}

// FirstOrder is the one in which the policy has most searches made.
func (t *Table) FirstOrder() Order {
	if t.plan.Policy.VictimOrder == wire.OrderRank {
		return ByRank
	}
	return ByCost
}

// ContainersOn lists all of a node's containers.
func (t *Table) ContainersOn(node int32) []int32 {
	if p := t.plan; t.onNode == nil {
		t.onNode = make([][]Candidate, len(p.Nodes))
		t.byNode, t.nodeStart = cluster.GroupBy(len(p.Containers), len(p.Nodes), func(i int32) int32 { return p.Containers[i].Node })
	}
	return t.byNode[t.nodeStart[node]:t.nodeStart[node+1]]
}

// On lists a node's candidates, the likeliest first. It includes those that are victims already.
func (t *Table) On(node int32) []Candidate {
	containers := t.ContainersOn(node)
	if t.onNode[node] == nil {
		list := make([]Candidate, 0, len(containers))
		for _, i := range containers {
			if t.IsCandidate(i) {
				list = append(list, t.Describe(i))
			}
		}
		Sort(list, t.FirstOrder())
		t.onNode[node] = list
	}
	return t.onNode[node]
}
