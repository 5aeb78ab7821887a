package controller

import (
	"crypto/rand"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// hold keeps room on one node for its claimants, in one of two ways.
//
// A gated claimant is nominated to the node, and the scheduler then keeps just
// its room. Where that would not do, a NoSchedule taint closes the node, and a
// claimant is given the toleration when its claim is ready. A gang's claims are
// ready together, so none of its pods starts on held room alone.
type hold struct {
	// key is the taint's value, or "" if the node stays open. A toleration can never
	// be taken from a pod, so the key changes when a pod that has it is no longer welcome.
	key string
	// ready has the pods that may start now, and waiting those whose room is to come.
	ready, waiting []*translate.Pod
	victims        []string
	// readyBy is the last known end that the claims wait for, if there is one.
	readyBy time.Time
	// unchecked is true while it is not known that the waiting pods can be let in.
	unchecked bool
	// placed is true once the hold has been written.
	placed bool
}

func (h *hold) closed() bool { return h.key != "" }

// seat is a pod's place in a claim.
type seat struct {
	node             string
	ready, placeable bool
	// devices is true for a pod that needs some from dynamic resource allocation.
	devices bool
}

// seatPods chooses the pods of each claim: first those that the node already expects, and then the oldest.
func seatPods(r *round) (seats map[*translate.Pod]seat, order []*translate.Pod) {
	type place struct {
		demand *translate.Demand
		node   string
	}
	byKey := map[string]string{}
	for name, node := range r.nodes {
		if node.Held {
			byKey[node.HoldKey] = name
		}
	}
	// The node "" stands for any.
	candidates := map[place][]*translate.Pod{}
	for _, demand := range r.Requests {
		for _, pod := range demand.Pods {
			expected := pod.Nominated
			for _, key := range pod.HoldKeys {
				if node, ok := byKey[key]; ok {
					expected = node
				}
			}
			candidates[place{demand, expected}] = append(candidates[place{demand, expected}], pod)
		}
		candidates[place{demand, ""}] = demand.Pods
	}

	seats = map[*translate.Pod]seat{}
	taken := make([]struct{ ready, waiting int64 }, len(r.Decision.Claims))
	fill := func(from place, s seat, taken *int64, count int64) {
		for ; *taken < count && len(candidates[from]) > 0; candidates[from] = candidates[from][1:] {
			pod := candidates[from][0]
			if _, seated := seats[pod]; !seated {
				seats[pod], order = s, append(order, pod)
				*taken++
			}
		}
	}
	for _, anyPod := range []bool{false, true} {
		for i, claim := range r.Decision.Claims {
			from := place{r.demand(claim), claim.Node}
			if from.demand == nil || r.nodes[claim.Node] == nil {
				continue
			}
			if anyPod {
				from.node = ""
			}
			fill(from, seat{claim.Node, true, from.demand.Placeable, from.demand.Devices}, &taken[i].ready, claim.Ready)
			fill(from, seat{claim.Node, false, from.demand.Placeable, from.demand.Devices}, &taken[i].waiting, claim.Count-claim.Ready)
		}
	}
	for _, pod := range r.arriving {
		seats[pod], order = seat{pod.AdmittedTo, true, true, false}, append(order, pod)
	}
	return seats, order
}

// planHolds returns the holds that a decision calls for, by node. The guarded nodes are closed in any case.
func planHolds(r *round, taint string, guarded []string) map[string]*hold {
	holds, closed := map[string]*hold{}, map[string]bool{}
	at := func(node string) *hold {
		if holds[node] == nil {
			holds[node] = &hold{}
		}
		return holds[node]
	}
	for _, node := range guarded {
		closed[node] = true
		at(node)
	}
	seats, order := seatPods(r)
	highest, expected := highestUngated(r), map[string]bool{}
	for _, pod := range order {
		switch s := seats[pod]; {
		case s.ready:
			at(s.node).ready = append(at(s.node).ready, pod)
			// Room that is simply free needs no taint, but room that was freed keeps it until it is used.
			closed[s.node] = closed[s.node] || s.placeable && r.nodes[s.node].Held
			expected[s.node] = expected[s.node] || s.placeable || pod.Gated
		case s.placeable:
			at(s.node).waiting = append(at(s.node).waiting, pod)
			// The scheduler clears the nomination of a pod that it has tried, and lets a higher priority pass one.
			closed[s.node] = closed[s.node] || !pod.Gated || pod.Priority() < highest
			// A nomination keeps no devices, so any pod that needs no admission could take them.
			closed[s.node] = closed[s.node] || s.devices && highest > math.MinInt64
		}
	}
	for _, claim := range r.Decision.Claims {
		if h := holds[claim.Node]; h != nil {
			h.victims = append(h.victims, claim.Victims...)
			if claim.ReadyBy.After(h.readyBy) {
				h.readyBy = claim.ReadyBy
			}
		}
	}

	byKey := map[string]string{}
	for name, h := range holds {
		// The scheduler would count a nominee's room as taken, and so keep out a pod that may start before it.
		closed[name] = closed[name] || expected[name] && len(h.waiting) > 0
		if node := r.nodes[name]; closed[name] && node.HoldTaint == taint {
			h.key, byKey[node.HoldKey] = node.HoldKey, name
		} else if !closed[name] && len(h.waiting) == 0 && !slices.ContainsFunc(h.ready, isGated) {
			delete(holds, name)
		}
	}
	for _, pod := range r.cluster.Pods {
		for _, key := range pod.HoldKeys {
			if node, ok := byKey[key]; ok && pod.Node == "" && (seats[pod].node != node || !seats[pod].ready) {
				holds[node].key = ""
			}
		}
	}
	for name, h := range holds {
		if closed[name] && h.key == "" {
			h.key = strings.ToLower(rand.Text()[:12])
		}
	}
	return holds
}

func isGated(pod *translate.Pod) bool { return pod.Gated }

// highestUngated is the highest priority with which a pod of a queue may ask the scheduler for
// room unadmitted: one that is waiting, or the replacement of a victim that passed no gate.
func highestUngated(r *round) int64 {
	highest := int64(math.MinInt64)
	for _, demand := range r.Requests {
		for _, pod := range demand.Pods {
			if !pod.Gated {
				highest = max(highest, pod.Priority())
			}
		}
	}
	for _, claim := range r.Decision.Claims {
		for _, id := range claim.Victims {
			if victim := r.Containers[id]; victim != nil && victim.AdmittedAt.IsZero() {
				highest = max(highest, victim.Priority())
			}
		}
	}
	return highest
}
