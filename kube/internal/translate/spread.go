package translate

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// spread is a topology spread constraint that must be met.
type spread struct {
	*term
	maxSkew, minDomains int
	// countsSelf is true when the constraint selects the pod that states it.
	countsSelf bool
	// These say which of the pod's other rules decide what nodes count.
	byAffinity, byTaints bool
}

func (s spread) String() string {
	return fmt.Sprint(s.key, s.maxSkew, s.minDomains, s.countsSelf, s.byAffinity, s.byTaints)
}

func spreads(pod *corev1.Pod) []spread {
	var found []spread
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		selector := c.LabelSelector.DeepCopy()
		for _, key := range c.MatchLabelKeys {
			if value, ok := pod.Labels[key]; ok {
				selector = metav1.AddLabelToSelector(ptr.To(ptr.Deref(selector, metav1.LabelSelector{})), key, value)
			}
		}
		// The scheduler counts no pod for a selector that is empty.
		if selectorOf(selector).Empty() {
			selector = nil
		}
		t := newTerms(pod.Namespace, []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: c.TopologyKey}})[0]
		found = append(found, spread{
			term: t, maxSkew: int(c.MaxSkew), minDomains: int(ptr.Deref(c.MinDomains, 1)),
			countsSelf: t.selector.Matches(labels.Set(pod.Labels)),
			byAffinity: ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
			byTaints:   ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
		})
	}
	return found
}

// spreading is the requests that one selector spreads over one topology.
type spreading struct {
	*term
	waiting []*request
	// places has, by domain, how many of their pods may go there in any order.
	places []int
	// pinned has, by domain, how many more must go there for a gang to fit.
	pinned  []int
	counted bool
}

// tally is how many selected pods each domain has, as the scheduler counts for one constraint.
type tally struct {
	pods []int
	// eligible has the domains that count, and least is the fewest pods that one will have when the warned pods have gone.
	eligible []int
	least    int
	// settled is true when least rises as pods are added.
	settled bool
}

func (b *builder) tally(p *placement, s spread) tally {
	domains, nodes := b.nodes.topology(s.topology), b.nodes.none().SetAll()
	for _, other := range p.spreads {
		nodes.InPlaceIntersection(b.nodes.topology(other.topology).labelled)
	}
	if s.byAffinity {
		nodes.InPlaceIntersection(b.nodes.selected(p))
	}
	if s.byTaints {
		nodes.InPlaceIntersection(b.nodes.tolerated(p))
	}
	t, warned := tally{pods: make([]int, len(domains.nodes)), least: math.MaxInt, settled: true}, map[int]int{}
	for _, pod := range b.selected[s.key].pods {
		if nodes.Test(pod.node) && !pod.Stopping() {
			t.pods[domains.domainOf[pod.node]]++
			if _, going := b.history.Warned[pod.ID]; going {
				warned[domains.domainOf[pod.node]]++
			}
		}
	}
	for domain := range domains.nodes {
		if domains.reaches(domain, nodes) {
			t.eligible, t.least = append(t.eligible, domain), min(t.least, t.pods[domain]-warned[domain])
		}
	}
	if t.settled = len(warned) == 0; len(t.eligible) < max(s.minDomains, 1) {
		t.least, t.settled = 0, false
	}
	return t
}

// places is how many more selected pods each domain can take while the emptiest gains none.
func (t *tally) places(maxSkew int) []int {
	places := make([]int, len(t.pods))
	for _, domain := range t.eligible {
		places[domain] = max(t.least+maxSkew-t.pods[domain], 0)
	}
	return places
}

// raise fills the emptiest domains until a gang of some pods has places, and returns how many went to each.
func (t *tally) raise(maxSkew, pods int) []int {
	pinned := make([]int, len(t.pods))
	for t.settled && sum(t.places(maxSkew)) < pods {
		for _, domain := range t.eligible {
			if t.pods[domain] == t.least {
				t.pods[domain]++
				pinned[domain]++
				pods--
			}
		}
		t.least++
	}
	return pinned
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// keepSpread allows each request only the domains that are not too full, and returns the groups that compete for them.
func (b *builder) keepSpread(requests []*request) []*spreading {
	var groups []*spreading
	byKey := map[string]*spreading{}
	for _, r := range requests {
		for _, s := range r.Pods[0].placement.spreads {
			if s.countsSelf && byKey[s.key] == nil {
				byKey[s.key] = &spreading{term: s.term}
				groups = append(groups, byKey[s.key])
			}
			if s.countsSelf {
				byKey[s.key].waiting = append(byKey[s.key].waiting, r)
			}
		}
	}
	for _, r := range requests {
		p := r.Pods[0].placement
		for _, s := range p.spreads {
			t, domains := b.tally(p, s), b.nodes.topology(s.topology)
			if !s.countsSelf {
				places := t.places(s.maxSkew + 1)
				r.allowed.InPlaceIntersection(domains.where(func(domain int) bool { return places[domain] > 0 }))
				continue
			}
			g := byKey[s.key]
			pinned := t.raise(s.maxSkew, g.gangPods())
			places := t.places(s.maxSkew)
			r.allowed.InPlaceIntersection(domains.where(func(domain int) bool { return places[domain]+pinned[domain] > 0 }))
			if g.places == nil {
				g.places, g.pinned = slices.Repeat([]int{-1}, len(places)), pinned
			}
			for _, domain := range t.eligible {
				if g.places[domain] < 0 || places[domain] < g.places[domain] {
					g.places[domain] = places[domain]
				}
			}
		}
	}
	for _, g := range groups {
		if domains := b.nodes.topology(g.topology); domains.perNode && sum(g.pinned) == 0 && b.couldShareNode(g.waiting) {
			g.count(b, domains)
		}
	}
	return groups
}

// gangPods is how many pods wait, if they are alike in their rules and all start together. Otherwise it is 0.
func (g *spreading) gangPods() (pods int) {
	first := g.waiting[0]
	for _, r := range g.waiting {
		if r.app != first.app || r.app.live > r.app.MinContainers || r.Pods[0].placement.rulesKey != first.Pods[0].placement.rulesKey {
			return 0
		}
		pods += len(r.Pods)
	}
	return pods
}

func (g *spreading) count(b *builder, domains *topology) {
	var resource string
	resource, g.counted = b.madeUp.add("spread-"+g.key[:8], func(node uint) int64 {
		if domain := domains.domainOf[node]; domain >= 0 {
			return int64(max(g.places[domain], 0))
		}
		return 0
	})
	for _, r := range g.waiting {
		if g.counted {
			r.take(resource, 1)
		}
	}
}

// spreadOut keeps the group's claims within the places that there are.
func (b *builder) spreadOut(g *spreading) {
	domains := b.nodes.topology(g.topology)
	if g.counted || domains.perNode && !b.couldShareNode(g.waiting) && sum(g.pinned) == 0 {
		return
	}
	var hands []*hand
	for _, r := range g.waiting {
		for _, piece := range r.pieces() {
			hands = append(hands, &hand{request: piece, role: exclusive})
		}
	}
	if sum(g.pinned) > 0 {
		hands = b.splitExclusive(hands, math.MaxInt)
	}
	for domain, pods := range g.pinned {
		for range pods {
			at := slices.IndexFunc(hands, func(h *hand) bool { return domains.reaches(domain, h.allowed) })
			if at < 0 {
				for _, r := range g.waiting {
					for _, piece := range r.pieces() {
						piece.refuse("its gang cannot be spread as its constraints ask")
					}
				}
				return
			}
			hands[at].allowed.InPlaceIntersection(domains.nodes[domain])
			hands = slices.Delete(hands, at, at+1)
		}
	}
	for _, h := range hands {
		h.allowed.InPlaceIntersection(domains.where(func(domain int) bool { return g.places[domain] > 0 }))
	}
	b.deal(g.key, domains, hands, g.places)
}
