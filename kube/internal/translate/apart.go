package translate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// role is a pod's part in a rule that keeps pods apart.
type role uint8

const (
	// repelling pods have an anti-affinity term, and repelled pods are those that it selects.
	repelling role = 1 << iota
	repelled
	// exclusive pods are both, as are all that use one host port.
	exclusive = repelling | repelled
)

func (r role) clashes(other role) bool {
	return r&repelling != 0 && other&repelled != 0 || r&repelled != 0 && other&repelling != 0
}

// apart is a rule that keeps clashing pods out of each other's domain: an anti-affinity term, or a host port.
type apart struct {
	key, name string
	// term is nil for a rule about single nodes, all of whose pods are exclusive.
	term *term
	// repelling has the placed pods that state the rule.
	repelling []*placed
	// waiting is oldest first, and roles is beside it.
	waiting []*request
	roles   []role
	// counted is true when a made-up resource keeps exclusive pods from all others.
	counted bool
}

// hostPorts are those that stay open while the pod runs. Addresses are not told apart.
func hostPorts(pod *corev1.Pod) []string {
	var ports []string
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	for _, containers := range [][]corev1.Container{sidecars, pod.Spec.Containers} {
		for i := range containers {
			for _, port := range containers[i].Ports {
				if port.HostPort > 0 {
					ports = append(ports, fmt.Sprintf("host-port-%s-%d", cmp.Or(port.Protocol, corev1.ProtocolTCP), port.HostPort))
				}
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// apartIndex has the rules of all pods, placed or waiting.
type apartIndex struct {
	byKey map[string]*apart
	terms *termIndex
	// used has the rules that bear on a request, by their oldest.
	used []*apart
}

func (b *builder) newApartIndex(waiting []*Pod) *apartIndex {
	x := &apartIndex{byKey: map[string]*apart{}, terms: newTermIndex(b.namespaces)}
	for _, pod := range waiting {
		x.statedBy(pod)
	}
	for i := range b.placed {
		for _, rule := range x.statedBy(b.placed[i].Pod) {
			rule.repelling = append(rule.repelling, &b.placed[i])
		}
	}
	return x
}

func (x *apartIndex) statedBy(pod *Pod) []*apart {
	var rules []*apart
	for _, port := range pod.ports {
		if x.byKey[port] == nil {
			x.byKey[port] = &apart{key: port, name: port}
		}
		rules = append(rules, x.byKey[port])
	}
	for _, t := range pod.repels {
		if x.byKey[t.key] == nil {
			x.byKey[t.key] = &apart{key: t.key, name: "anti-affinity-" + t.key[:8], term: t}
			x.terms.add(t)
		}
		rules = append(rules, x.byKey[t.key])
	}
	return rules
}

// part is a waiting pod's role in a rule.
type part struct {
	rule *apart
	role role
}

// partsOf is in a fixed order.
func (x *apartIndex) partsOf(pod *Pod) []part {
	var parts []part
	selecting := x.terms.selecting(pod)
	for _, rule := range x.statedBy(pod) {
		if rule.term == nil || slices.Contains(selecting, x.terms.byKey[rule.key]) {
			parts = append(parts, part{rule, exclusive})
		} else {
			parts = append(parts, part{rule, repelling})
		}
	}
	for _, s := range selecting {
		if !slices.ContainsFunc(pod.repels, s.equals) {
			parts = append(parts, part{x.byKey[s.key], repelled})
		}
	}
	return parts
}

// onePerNode is a part in a rule that no placed pod has: a node may have only one volume of a class left.
func (x *apartIndex) onePerNode(class string) part {
	key := "volume-" + digest(class)[:8]
	if x.byKey[key] == nil {
		x.byKey[key] = &apart{key: key, name: key}
	}
	return part{x.byKey[key], exclusive}
}

func (x *apartIndex) join(r *request, parts []part) {
	for _, p := range parts {
		if len(p.rule.waiting) == 0 {
			x.used = append(x.used, p.rule)
		}
		p.rule.waiting, p.rule.roles = append(p.rule.waiting, r), append(p.rule.roles, p.role)
	}
}

func (b *builder) topologyOf(rule *apart) *topology {
	if rule.term == nil {
		return b.nodes.topology(eachNode)
	}
	return b.nodes.topology(rule.term.topology)
}

// placedByRole leaves out the pods on nodes that are in no domain.
func (b *builder) placedByRole(rule *apart) (byRole [exclusive + 1][]*placed) {
	domainOf := b.topologyOf(rule).domainOf
	add := func(pod *placed, as role) {
		if domainOf[pod.node] >= 0 {
			byRole[as] = append(byRole[as], pod)
		}
	}
	for _, pod := range rule.repelling {
		if rule.term == nil || b.namespaces.selects(rule.term, pod.Pod) {
			add(pod, exclusive)
		} else {
			add(pod, repelling)
		}
	}
	if s := b.selected[rule.key]; s != nil {
		for _, pod := range s.pods {
			if !slices.ContainsFunc(pod.repels, s.equals) {
				add(pod, repelled)
			}
		}
	}
	return byRole
}

// keepFromPlaced keeps the rule's requests from the placed pods that clash with them. Where a
// domain is one node, a made-up resource lets those pods be victims. Otherwise their domains are not allowed.
func (b *builder) keepFromPlaced(rule *apart) {
	domains, byRole := b.topologyOf(rule), b.placedByRole(rule)
	var resource string
	if domains.perNode && rule.gainsByCounting(b, byRole) {
		resource, rule.counted = b.madeUp.add(rule.name, func(uint) int64 { return wholeNode })
	}
	for i, r := range rule.waiting {
		if rule.counted && rule.roles[i] == exclusive {
			r.take(resource, wholeNode)
		} else if rule.counted {
			r.take(resource, 1)
		}
	}
	for as := repelling; as <= exclusive; as++ {
		if len(byRole[as]) == 0 || !slices.ContainsFunc(rule.roles, as.clashes) {
			continue
		}
		clashesWithAll := !slices.ContainsFunc(rule.roles, func(waiting role) bool { return !as.clashes(waiting) })
		occupied := b.nodes.none()
		for _, pod := range byRole[as] {
			if !occupied.Test(pod.node) {
				occupied.InPlaceUnion(domains.nodes[domains.domainOf[pod.node]])
			}
			if rule.counted && clashesWithAll {
				pod.take(resource, wholeNode)
			} else if rule.counted {
				pod.take(resource, 1)
			}
		}
		for i, r := range rule.waiting {
			if as.clashes(rule.roles[i]) && (!rule.counted || !clashesWithAll && rule.roles[i] != exclusive) {
				r.allowed.InPlaceDifference(occupied)
			}
		}
	}
}

// gainsByCounting is true if a clashing pod could be a victim, or if two claims that clash could share a node.
func (rule *apart) gainsByCounting(b *builder, byRole [exclusive + 1][]*placed) bool {
	for as := repelling; as <= exclusive; as++ {
		first := slices.IndexFunc(rule.roles, as.clashes)
		if first >= 0 && slices.ContainsFunc(byRole[as], func(pod *placed) bool { return b.couldBeVictim(pod, rule.waiting[first]) }) {
			return true
		}
	}
	return slices.Contains(rule.roles, exclusive) && b.couldShareNode(rule.waiting)
}

// keepFromEachOther keeps the claims of the rule's requests in different domains.
func (b *builder) keepFromEachOther(rule *apart) {
	domains := b.topologyOf(rule)
	if domains.perNode && !b.couldShareNode(rule.waiting) {
		return
	}
	type team struct {
		namespace string
		role      role
	}
	var namespaces []string
	hands, shared := map[string][]*hand{}, map[team]nodeSet{}
	for i, r := range rule.waiting {
		as, namespace := rule.roles[i], r.app.User
		if rule.counted && as == exclusive {
			continue
		}
		if _, seen := hands[namespace]; !seen {
			namespaces = append(namespaces, namespace)
		}
		if as != exclusive && shared[team{namespace, as}] == nil {
			shared[team{namespace, as}] = b.nodes.none()
		}
		for _, piece := range r.pieces() {
			hands[namespace] = append(hands[namespace], &hand{request: piece, role: as, nodes: shared[team{namespace, as}]})
		}
	}

	// Domains are not dealt across namespaces, or a pod that can never start would
	// take them from another team. There the younger request gives way to a claim.
	var claimed [exclusive + 1]nodeSet
	for as := range claimed {
		claimed[as] = b.nodes.none()
	}
	for _, namespace := range namespaces {
		own := hands[namespace]
		for _, h := range own {
			for as, nodes := range claimed {
				if h.role.clashes(role(as)) {
					h.allowed.InPlaceDifference(nodes)
				}
			}
		}
		if len(own) > 0 && slices.ContainsFunc(own, func(h *hand) bool { return h.role.clashes(own[0].role) }) {
			own = b.deal(rule.key, domains, own, slices.Repeat([]int{1}, len(domains.nodes)))
		}
		for _, h := range own {
			for _, domain := range b.claimedDomains(h.request, domains) {
				claimed[h.role].InPlaceUnion(domains.nodes[domain])
			}
		}
	}
}
