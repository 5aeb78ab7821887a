package translate

import (
	"slices"
)

// selectsAll reports whether a pod is one that all of some affinity terms ask for.
func (b *builder) selectsAll(terms []*term, pod *Pod) bool {
	return !slices.ContainsFunc(terms, func(t *term) bool { return !b.namespaces.selects(t, pod) })
}

// keepTogether applies required pod affinity. It returns, in groups, the requests
// that ask only for each other, with none of their kind placed yet.
func (b *builder) keepTogether(requests []*request) (founders [][]*request) {
	for _, r := range requests {
		terms := r.Pods[0].placement.attracts
		if len(terms) == 0 {
			continue
		}
		var anchors []*placed
		for _, pod := range b.selected[terms[0].key].pods {
			inDomain := slices.ContainsFunc(terms, func(t *term) bool { return b.nodes.topology(t.topology).labelled.Test(pod.node) })
			if inDomain && !pod.Stopping() && b.selectsAll(terms, pod.Pod) {
				anchors = append(anchors, pod)
			}
		}
		if len(anchors) > 0 || !b.selectsAll(terms, r.Pods[0]) {
			for _, t := range terms {
				b.keepNear(r, anchors, b.nodes.topology(t.topology))
			}
			continue
		}
		for _, t := range terms {
			r.allowed.InPlaceIntersection(b.nodes.topology(t.topology).labelled)
		}
		at := slices.IndexFunc(founders, func(group []*request) bool {
			other := group[0].Pods[0]
			return b.selectsAll(terms, other) || b.selectsAll(other.placement.attracts, r.Pods[0])
		})
		if at < 0 {
			at, founders = len(founders), append(founders, nil)
		}
		founders[at] = append(founders[at], r)
	}
	return founders
}

// keepNear allows the anchors' domains, but trusts one only if an anchor is sure to outlive the request's victims.
func (b *builder) keepNear(r *request, anchors []*placed, domains *topology) {
	near, lasting, ifSpared := map[int]bool{}, map[int]bool{}, map[int]bool{}
	spared := b.nodes.none()
	for _, pod := range anchors {
		domain := domains.domainOf[pod.node]
		near[domain] = true
		switch _, warned := b.history.Warned[pod.ID]; {
		case warned:
		case !b.couldBeVictim(pod, r):
			lasting[domain] = true
		case pod.app.MinContainers == 0 && !pod.app.headed:
			ifSpared[domain] = true
			spared.Set(pod.node)
		}
	}
	safe := domains.where(func(domain int) bool { return ifSpared[domain] }).Difference(spared)
	safe.InPlaceUnion(domains.where(func(domain int) bool { return lasting[domain] }))
	r.narrow(reach{domains.where(func(domain int) bool { return near[domain] }), safe, "the pod that it must be near could be among its victims"})
}

// found keeps a group's claims in one domain. The service can do that only for a whole app.
func (b *builder) found(group []*request) {
	first := group[0]
	var own []*request
	var terms []*term
	pods := 0
	for _, r := range group {
		for _, piece := range r.pieces() {
			if r.app == first.app {
				own, pods = append(own, piece), pods+len(piece.Pods)
				terms = append(terms, piece.Pods[0].placement.attracts...)
			} else {
				piece.waitTurn()
			}
		}
	}
	app, label := first.app, terms[0].topology
	oneLabel := !slices.ContainsFunc(terms, func(t *term) bool { return t.topology != label })
	switch {
	case pods <= 1:
	case oneLabel && int64(pods) == app.live && (app.Within == "" || app.Within == label):
		app.Within = label
	case app.MinContainers > 1:
		for _, r := range own {
			r.doubt("its pod affinity covers only part of its gang, or names more than one topology")
		}
	default:
		b.split(own[0], 1)
		for _, r := range own[1:] {
			r.waitTurn()
		}
	}
}
