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
	Node     string `json:"node"`
	App      string `json:"app"`
	Priority int64  `json:"priority"`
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
			made := rival{claim.Node, victim.App, victim.Priority()}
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
	if len(rivals) == 0 {
		return nil
	}
	highest := map[string]int64{}
	for _, known := range rivals {
		if other, ok := highest[known.Node]; !ok || known.Priority > other {
			highest[known.Node] = known.Priority
		}
	}
	for _, pod := range r.cluster.Pods {
		if priority, ok := highest[pod.Node]; ok && r.nodes[pod.Node] != nil && len(pod.HoldKeys) > 0 && !pod.Stopping() && pod.Priority() < priority {
			guarded = append(guarded, pod.Node)
		}
	}
	return guarded
}
