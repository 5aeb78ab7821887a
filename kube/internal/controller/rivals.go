package controller

import (
	"slices"
	"time"
)

// rivalLifetime is longer than a Job waits before it replaces a pod.
const rivalLifetime = 10 * time.Minute

// rival is an app that has lost room on a node to a pod of lower priority. Its
// replacements pass no gate, so the scheduler would preempt that pod for them.
type rival struct {
	Node string `json:"node"`
	App  string `json:"app"`
	// Claimant is the app that got the room.
	Claimant string `json:"claimant"`
}

// followRivals returns the rivals that a decision makes, and the earlier ones that may still want their room back.
func (t *term) followRivals(r *round, now time.Time) []rival {
	if r.Decision.Policy.ObserveOnly {
		return nil
	}
	wanting := map[string]bool{}
	for key, demand := range r.Requests {
		wanting[key.App] = wanting[key.App] || !demand.Pods[0].Gated
	}
	rivals := slices.DeleteFunc(slices.Clone(t.state.rivals), func(known rival) bool {
		if wanting[known.App] || t.rivalsSeen[known].IsZero() {
			t.rivalsSeen[known] = now
		}
		gone := now.Sub(t.rivalsSeen[known]) > rivalLifetime
		if gone {
			delete(t.rivalsSeen, known)
		}
		return gone
	})
	// A scheduler's profile cannot be read, and one that does not preempt needs no guard.
	if !t.caches.schedulerPreempts.Load() {
		return rivals
	}
	for _, claim := range r.Decision.Claims {
		demand := r.demand(claim)
		for _, id := range claim.Victims {
			victim := r.Containers[id]
			if demand == nil || victim == nil || !victim.Preempts || !victim.AdmittedAt.IsZero() || victim.Priority() <= demand.Pods[0].Priority() {
				continue
			}
			made := rival{claim.Node, victim.App, claim.App}
			if t.rivalsSeen[made] = now; !slices.Contains(rivals, made) {
				rivals = append(rivals, made)
			}
		}
	}
	return rivals
}

// guardedNodes are those that run a pod that reclaimed its room from a rival. They stay
// closed, because the scheduler preempts nothing on a node whose taint keeps its pod out.
func guardedNodes(r *round, rivals []rival) (guarded []string) {
	won := map[rival]bool{}
	for _, known := range rivals {
		won[rival{Node: known.Node, Claimant: known.Claimant}] = r.nodes[known.Node] != nil
	}
	for _, pod := range r.cluster.Pods {
		if len(pod.HoldKeys) > 0 && !pod.Stopping() && won[rival{Node: pod.Node, Claimant: pod.App}] {
			guarded = append(guarded, pod.Node)
		}
	}
	return guarded
}
