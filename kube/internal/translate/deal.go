package translate

import (
	"hash/crc32"
	"slices"
)

// leastDealt is how many places a deal goes up to, however few pods there are.
// Going through thousands of nodes for each of many small rules would be slow.
const leastDealt = 512

// hand is a request in a deal.
type hand struct {
	*request
	// Each pod of an exclusive request needs a place of its own. Other requests of one role share theirs.
	role role
	// nodes are those of the domains that it has been given. They are nil for an exclusive request until the deal.
	nodes nodeSet
}

// deal shares out domains, each of which has room for some number of pods, so that
// no choice of claims can overfill one. A snapshot has no way to say that directly.
//
// A pod keeps the domain that it has claimed. The rest go round in an order that
// changes every minute, so one that was given nothing it could use gets another chance.
// It returns the hands as they are after requests have been split.
func (b *builder) deal(key string, domains *topology, hands []*hand, places []int) []*hand {
	wanted, reach := 0, b.nodes.none()
	for _, h := range hands {
		wanted += len(h.Pods)
		reach.InPlaceUnion(h.allowed)
	}
	var open []int
	total, tight, turn := 0, false, int(crc32.ChecksumIEEE([]byte(key))>>1)
	for i := range domains.shuffled {
		domain := domains.shuffled[(turn+i)%len(domains.shuffled)]
		if places[domain] > 0 && domains.reaches(domain, reach) {
			open, total, tight = append(open, domain), total+min(places[domain], wanted), tight || places[domain] < wanted
		}
	}
	if !tight {
		return hands
	}
	hands = b.splitExclusive(hands, total+int(reach.DifferenceCardinality(domains.labelled)))

	turns := slices.Clone(hands)
	give := func(at, domain int) {
		h := turns[at]
		places[domain]--
		h.nodes.InPlaceUnion(domains.nodes[domain])
		turns = append(slices.Delete(turns, at, at+1), h)
	}
	wants := func(h *hand, domain int) bool {
		return places[domain] > 0 && !h.nodes.Test(domains.first[domain]) && domains.reaches(domain, h.allowed)
	}
	for _, h := range hands {
		for _, domain := range b.claimedDomains(h.request, domains) {
			if wants(h, domain) {
				give(slices.Index(turns, h), domain)
			}
		}
	}
	left := max(leastDealt, 8*wanted)
	for _, domain := range open {
		for ; left > 0; left-- {
			at := slices.IndexFunc(turns, func(h *hand) bool { return wants(h, domain) })
			if at < 0 {
				break
			}
			give(at, domain)
		}
	}
	for _, h := range hands {
		had := h.allowed.Any()
		if h.allowed.InPlaceDifference(domains.labelled.Difference(h.nodes)); had && h.allowed.None() {
			h.waitTurn()
		}
	}
	return hands
}

// splitExclusive gives a request of its own to each of the first pods of the exclusive hands.
func (b *builder) splitExclusive(hands []*hand, most int) []*hand {
	var split []*hand
	for _, h := range hands {
		if h.role != exclusive {
			split = append(split, h)
			continue
		}
		for _, piece := range b.split(h.request, most) {
			split = append(split, &hand{piece, exclusive, b.nodes.none()})
		}
	}
	return split
}

// claimedDomains are those in which the last decision gave the request a claim that it may still use.
func (b *builder) claimedDomains(r *request, domains *topology) []int {
	var claimed []int
	for _, name := range b.claimed[r.key()] {
		if node, ok := b.nodes.byName[name]; ok && r.allowed.Test(node) && domains.domainOf[node] >= 0 {
			claimed = append(claimed, domains.domainOf[node])
		}
	}
	return claimed
}
