package preempt_test

import (
	"cmp"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// division is stage 1 for one resource of one partition, in exact fractions.
type division struct {
	*model
	partition, resource string
}

func (d division) guarantee(queue string) int64 {
	if queue == "" {
		return d.capacity(d.partition)[d.resource]
	}
	parent := d.queue(queue).Parent
	own, available, promised := d.stated(queue, d.partition)[d.resource], whole(d.guarantee(parent)), whole(0)
	for _, sibling := range d.children(parent) {
		promised = sum(promised, whole(d.stated(sibling, d.partition)[d.resource]))
	}
	if promised.Cmp(available) <= 0 {
		return own
	}
	return roundDown(quotient(product(whole(own), available), promised))
}

type shareKind int

const (
	fairShare shareKind = iota
	plainShare
	idealShare
)

func (d division) keptBack(queue string) (kept int64) {
	for _, child := range d.children(queue) {
		kept += d.keptBack(child)
	}
	limit, limited := d.quota(queue, d.partition).LendingLimit[d.resource]
	if !limited {
		return kept
	}
	own := d.guarantee(queue) - limit
	if most, capped := d.maximum(queue, d.partition)[d.resource]; capped {
		own = min(own, most)
	}
	return max(kept, own)
}

func (d division) floor(queue string, kind shareKind) int64 {
	used, below, kept := d.used(queue, d.partition)[d.resource], int64(0), int64(0)
	if kind == fairShare {
		kept = d.keptBack(queue)
	}
	if d.children(queue) == nil && d.protected(queue) {
		return max(used, kept)
	}
	for _, child := range d.children(queue) {
		below += d.floor(child, kind)
	}
	return max(min(used, d.guarantee(queue)), below, kept)
}

func (d division) demand(queue string, kind shareKind) (demand int64) {
	if d.children(queue) == nil {
		demand = d.used(queue, d.partition)[d.resource] + d.pending(queue, d.partition)[d.resource]
	}
	for _, child := range d.children(queue) {
		demand += d.demand(child, kind)
	}
	if most, limited := d.maximum(queue, d.partition)[d.resource]; limited {
		demand = min(demand, most)
	}
	return max(demand, d.floor(queue, kind))
}

// vessel is filled so that (share - base) / weight stays level with the others'.
type vessel struct {
	queue     string
	base, top int64
	weight    *big.Rat
}

func (d division) divide(parent string, supply int64, kind shareKind, shares map[string]int64) {
	siblings := d.children(parent)
	weighted := slices.ContainsFunc(siblings, func(q string) bool { return d.queue(q).Weight != nil })
	var passes [3][]vessel
	for _, q := range siblings {
		shares[q] = d.floor(q, kind)
		supply -= shares[q]
		guarantee, demand := d.guarantee(q), d.demand(q, kind)
		if kind == idealShare && d.children(q) == nil {
			demand = min(demand, max(d.used(q, d.partition)[d.resource], guarantee))
		}
		weight := whole(guarantee)
		if weighted {
			weight = decimal(*cmp.Or(d.queue(q).Weight, new(1.0)))
		}
		if guarantee > 0 {
			passes[0] = append(passes[0], vessel{q, 0, min(guarantee, demand), whole(guarantee)})
		}
		if weight.Sign() > 0 {
			passes[1] = append(passes[1], vessel{q, guarantee, demand, weight})
		} else {
			passes[2] = append(passes[2], vessel{q, guarantee, demand, whole(1)})
		}
	}
	for _, vessels := range passes {
		priority := func(v vessel) int64 { return d.queue(v.queue).Priority }
		for len(vessels) > 0 && supply > 0 {
			highest := priority(slices.MaxFunc(vessels, func(a, b vessel) int { return cmp.Compare(priority(a), priority(b)) }))
			supply = pour(filter(vessels, func(v vessel) bool { return priority(v) == highest }), supply, shares)
			vessels = filter(vessels, func(v vessel) bool { return priority(v) != highest })
		}
	}
	for _, q := range siblings {
		d.divide(q, shares[q], kind, shares)
	}
}

// pour raises the lowest vessels step by step, and returns what none could hold.
func pour(vessels []vessel, supply int64, shares map[string]int64) int64 {
	exact, left := map[string]*big.Rat{}, whole(supply)
	for _, v := range vessels {
		exact[v.queue] = whole(shares[v.queue])
	}
	level := func(v vessel) *big.Rat { return quotient(minus(exact[v.queue], whole(v.base)), v.weight) }
	for left.Sign() > 0 {
		open := filter(vessels, func(v vessel) bool { return exact[v.queue].Cmp(whole(v.top)) < 0 })
		if open == nil {
			break
		}
		bottom := level(slices.MinFunc(open, func(a, b vessel) int { return level(a).Cmp(level(b)) }))
		var rising []vessel
		var rises []*big.Rat
		width := whole(0)
		for _, v := range open {
			if level(v).Cmp(bottom) > 0 {
				rises = append(rises, minus(level(v), bottom))
				continue
			}
			rising, width = append(rising, v), sum(width, v.weight)
			rises = append(rises, quotient(minus(whole(v.top), exact[v.queue]), v.weight))
		}
		rise := slices.MinFunc(append(rises, quotient(left, width)), (*big.Rat).Cmp)
		for _, v := range rising {
			exact[v.queue] = sum(exact[v.queue], product(rise, v.weight))
		}
		left = minus(left, product(rise, width))
	}
	leftover := supply - roundDown(left)
	for _, v := range vessels {
		leftover -= roundDown(exact[v.queue]) - shares[v.queue]
		shares[v.queue] = roundDown(exact[v.queue])
		exact[v.queue] = minus(exact[v.queue], whole(shares[v.queue]))
	}
	slices.SortStableFunc(vessels, func(a, b vessel) int { return exact[b.queue].Cmp(exact[a.queue]) })
	for _, v := range vessels[:leftover] {
		shares[v.queue]++
	}
	return roundDown(left)
}

func (d division) shares(kind shareKind) map[string]int64 {
	shares := map[string]int64{"": d.capacity(d.partition)[d.resource]}
	d.divide("", shares[""], kind, shares)
	return shares
}

func TestSharesMatchExactFractions(t *testing.T) {
	forRandomCases(t, 1500, func(t *rapid.T) {
		s := dice{t}.quotaCluster()
		m, decision := modelOf(s), decideOnce(t, s)
		if len(decision.Shares) != len(s.Queues) {
			t.Fatalf("%d shares for %d queues", len(decision.Shares), len(s.Queues))
		}
		for _, resource := range resourceNames {
			d := division{m, "", resource}
			fair, ideal := d.shares(fairShare), d.shares(idealShare)
			for _, share := range decision.Shares {
				q := share.Queue
				got := [...]int64{share.Guaranteed[resource], share.Used[resource], share.Pending[resource], share.Fair[resource], share.Ideal[resource], share.KeptBack[resource]}
				want := [...]int64{d.guarantee(q), m.used(q, "")[resource], m.pending(q, "")[resource], fair[q], ideal[q], d.keptBack(q)}
				if got != want {
					t.Fatalf("guaranteed, used, pending, fair, ideal and kept-back %s of %s: got %v, want %v\n%s", resource, q, got, want, script.Of(s))
				}
			}
		}
	})
}

func TestSharesPassTheParentsOnlyWhereTheFloorsDo(t *testing.T) {
	forRandomCases(t, 500, func(t *rapid.T) {
		s := dice{t}.quotaCluster()
		m := modelOf(s)
		fair, ideal := map[string]wire.Resources{"": m.capacity("")}, map[string]wire.Resources{"": m.capacity("")}
		for _, share := range decideOnce(t, s).Shares {
			fair[share.Queue], ideal[share.Queue] = share.Fair, share.Ideal
		}
		for kind, shares := range map[shareKind]map[string]wire.Resources{fairShare: fair, idealShare: ideal} {
			for parent := range shares {
				for _, resource := range resourceNames {
					var given, floors int64
					for _, child := range m.children(parent) {
						given += shares[child][resource]
						floors += division{m, "", resource}.floor(child, kind)
					}
					if given < floors || given > max(shares[parent][resource], floors) {
						t.Fatalf("the children of %q get %d %s of its %d, with floors of %d\n%s",
							parent, given, resource, shares[parent][resource], floors, script.Of(s))
					}
				}
			}
		}
	})
}
