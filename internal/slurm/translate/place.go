package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

const (
	// startMargin is the time allowed for a reclaim, in telling whether a job would run into a reservation.
	startMargin = 15 * time.Minute
	// unlimited is how long Slurm expects a job with no limit to run.
	unlimited = 365 * 24 * time.Hour
)

// demand is a record's requests, which the pending tasks of an array share.
type demand struct {
	requests []wire.Request
	// allowed has the nodes of each request.
	allowed []*bitset.BitSet
	nodes   int64
	// totals are by Slurm's names, such as "gres/gpu". That of "" is 1, for the job itself.
	totals map[string]int64
	// fits is false if no nodes could hold it, and obstacle is set if only a reservation is why.
	fits     bool
	obstacle string
}

// placer works out where pending jobs may run.
type placer struct {
	*builder
	pools map[string][]string
	// lists and constraints remember the sets that jobs have spelt.
	lists, constraints nodeSets
}

func newPlacer(b *builder) *placer {
	return &placer{builder: b, pools: map[string][]string{}, lists: nodeSets{}, constraints: nodeSets{}}
}

// layout is a job divided among the nodes of one pool.
type layout struct {
	pool    string
	allowed *bitset.BitSet
	model   *model
	nodes   int64
}

func (p *placer) demandOf(job *command.Job, queue string, partitions []string) *demand {
	s := p.sizeOf(job, partitions)
	required := p.listed(job.RequiredNodes)
	pinned := int64(len(command.Hosts(job.RequiredNodes)))
	s.minNodes = max(s.minNodes, pinned)
	l, obstacle := p.layOutBesideReservations(s, p.allowed(s, partitions), queue)
	d := &demand{nodes: l.nodes, fits: l.allowed.Any() && obstacle == "", obstacle: obstacle}
	ask := func(id string, count int64, divide func(total, parts int64) int64, nodes *bitset.BitSet) {
		if count == 0 {
			return
		}
		resources := s.member(l.model, l.nodes, divide)
		// A name that no node has would count toward the snapshot's limit on names.
		maps.DeleteFunc(resources, func(name string, _ int64) bool { return l.allowed.None() && name != cpu && name != gpu })
		if l.nodes > 1 {
			resources[ownNode] = 1
		}
		if p.anyOwned {
			resources[openNode] = 1
		}
		d.requests = append(d.requests, newRequest(id, job, l.pool, resources, count))
		d.allowed = append(d.allowed, nodes)
	}
	if pinned > 0 {
		ask("required", pinned, divideUp, l.allowed.Intersection(required))
		ask("nodes", l.nodes-pinned, divideUp, l.allowed.Difference(required))
	} else if larger := s.larger(l.nodes); larger > 0 && !maps.Equal(s.member(l.model, l.nodes, divideUp), s.member(l.model, l.nodes, divideDown)) {
		ask("larger", larger, divideUp, l.allowed)
		ask("nodes", l.nodes-larger, divideDown, l.allowed)
	} else {
		ask("nodes", l.nodes, divideUp, l.allowed)
	}
	d.totals = p.totalsOf(s, d, partitions)
	return d
}

func (p *placer) totalsOf(s *size, d *demand, partitions []string) map[string]int64 {
	totals := map[string]int64{"": 1, "node": d.nodes}
	for _, request := range d.requests {
		for name, amount := range request.Resources {
			if name != cpu && name != memory {
				name = "gres/" + name
			}
			totals[strings.Replace(name, memory, "mem", 1)] += times(amount, request.Count)
		}
	}
	for _, kind := range s.types {
		name, _, _ := strings.Cut(kind, ":")
		totals["gres/"+kind] = totals["gres/"+name]
	}
	totals["billing"] = totals[cpu]
	for resource := range command.Resources(s.Requested) {
		if resource.Name == "billing" && p.partitions[partitions[0]]["TRESBillingWeights"] != "" {
			totals["billing"] = resource.Count
		}
	}
	return totals
}

// layOutBesideReservations also names the reservation without which the job would fit, if there is one.
func (p *placer) layOutBesideReservations(s *size, allowed *bitset.BitSet, queue string) (l layout, obstacle string) {
	end := p.view.Time.Add(startMargin + cmp.Or(min(time.Duration(s.Limit), unlimited/time.Minute)*time.Minute, unlimited))
	l = p.layOut(s, allowed, queue)
	for _, r := range p.reservations {
		if r.start.After(end) || l.allowed.None() {
			break
		} else if allowed.IntersectionCardinality(r.nodes) == 0 {
			continue
		}
		allowed = allowed.Difference(r.nodes)
		if beside := p.layOut(s, allowed, queue); beside.allowed.Any() {
			l = beside
		} else if r.start.After(p.view.Time) {
			return l, fmt.Sprintf("with its time limit it would run into the reservation %s, which begins at %s", r.name, r.start.UTC().Format(time.RFC3339))
		} else {
			return l, fmt.Sprintf("its nodes are in the reservation %s until %s", r.name, r.end.UTC().Format(time.RFC3339))
		}
	}
	return l, ""
}

// layOut uses the first pool that can hold the job, on as few nodes as it can.
// If none can, the job is allowed no node, and so is told that it never fits.
func (p *placer) layOut(s *size, allowed *bitset.BitSet, queue string) layout {
	for _, pool := range p.poolsOf(queue) {
		best, bestCount := layout{pool: pool, allowed: allowed.Intersection(p.byPool.of(pool))}, 0
		for _, m := range p.models {
			available := int(best.allowed.IntersectionCardinality(m.nodes))
			if available == 0 {
				continue
			}
			most := available
			if !s.exclusive && !s.allMemory {
				most = int(best.allowed.Count())
			}
			nodes := s.fewestNodes(m, int64(most))
			if nodes > 0 && (best.model == nil || cmp.Or(cmp.Compare(nodes, best.nodes), cmp.Compare(bestCount, available)) < 0) {
				best.model, best.nodes, bestCount = m, nodes, available
			}
		}
		if best.model != nil {
			// "All of a node" is another size on each model, and a request has one size.
			if s.exclusive || s.allMemory {
				best.allowed.InPlaceIntersection(p.sameCapacity(best.model))
			}
			return best
		}
	}
	return layout{allowed: noNodes, model: &model{threads: 1, unit: 1}, nodes: min(s.minNodes, int64(len(p.nodes))+1)}
}

func (p *placer) sameCapacity(as *model) *bitset.BitSet {
	nodes := new(bitset.BitSet)
	for _, m := range p.models {
		if maps.Equal(m.capacity, as.capacity) {
			nodes.InPlaceUnion(m.nodes)
		}
	}
	return nodes
}

// poolsOf has those in which the queue or an ancestor has a guarantee first.
func (p *placer) poolsOf(queue string) []string {
	if pools, known := p.pools[queue]; known {
		return pools
	}
	promised := map[string]int{}
	for name := queue; name != ""; {
		q := p.config.Queues[slices.IndexFunc(p.config.Queues, func(q wire.Queue) bool { return q.Name == name })]
		for pool := range p.byPool {
			quota := q.Partitions[pool]
			if pool == "" {
				quota = q.Quota
			}
			if quota.Guaranteed != nil || quota.GuaranteedPercent != nil {
				promised[pool] = 1
			}
		}
		name = q.Parent
	}
	p.pools[queue] = slices.SortedFunc(maps.Keys(p.byPool), func(a, b string) int { return cmp.Or(promised[b]-promised[a], strings.Compare(a, b)) })
	return p.pools[queue]
}

func (p *placer) allowed(s *size, partitions []string) *bitset.BitSet {
	nodes := new(bitset.BitSet)
	for _, name := range partitions {
		if admits(p.partitions[name], s) {
			nodes.InPlaceUnion(p.byPartition.of(name))
		}
	}
	if s.Features != "" {
		if p.constraints[s.Features] == nil {
			p.constraints[s.Features] = matching(s.Features, p.byFeature)
		}
		nodes.InPlaceIntersection(p.constraints[s.Features])
	}
	for _, kind := range s.types {
		nodes.InPlaceIntersection(p.byType.of(kind))
	}
	nodes.InPlaceDifference(p.listed(s.ExcludedNodes))
	return nodes
}

func (p *placer) listed(list string) *bitset.BitSet {
	if p.lists[list] == nil {
		p.lists[list] = p.named(list)
	}
	return p.lists[list]
}

// admits matters for a job that names several partitions: Slurm accepts it if any one will do.
func admits(partition command.Fields, s *size) bool {
	permits := func(allow, deny, name string) bool {
		allowed := partition.List(allow)
		return (allowed == nil || allowed.Has(name)) && !partition.List(deny).Has(name)
	}
	if partition["State"] != "UP" && partition["State"] != "DRAIN" {
		return false
	} else if !strings.Contains(s.Partitions, ",") {
		return true
	}
	maxNodes, maxTime := partition.Int("MaxNodes"), command.Minutes(partition["MaxTime"])
	return permits("AllowAccounts", "DenyAccounts", s.Account) && permits("AllowQos", "DenyQos", s.QOS) &&
		(maxNodes == 0 || s.minNodes <= maxNodes) && s.minNodes >= partition.Int("MinNodes") && (maxTime == 0 || int64(s.Limit) <= maxTime)
}
