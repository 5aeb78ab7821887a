package controller

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// hold is a NoSchedule taint that keeps a node for its claimants.
//
// A claimant is given the toleration only when its claim is ready. A gang's
// claims are ready together, so none of its pods starts on held room alone.
type hold struct {
	// key is the taint's value. A toleration can never be taken from a pod, so
	// the key changes when a pod that has it is no longer welcome.
	key      string
	admitted []*translate.Pod
	victims  []string
	// claimant is one of the pods that the hold is for.
	claimant *translate.Pod
}

// planHolds returns the holds that a decision calls for, by node.
func planHolds(r *round) map[string]*hold {
	holds := map[string]*hold{}
	for _, claim := range r.decision.Claims {
		demand, node := r.demand(claim), r.nodes[claim.Node]
		// Room that is simply free needs no hold: the scheduler is about to use it.
		if demand == nil || node == nil || !demand.Placeable || len(claim.Victims) == 0 && claim.Ready == claim.Count && !node.Held {
			continue
		}
		if holds[claim.Node] == nil {
			holds[claim.Node] = &hold{key: node.HoldKey, claimant: demand.Pods[0]}
		}
		holds[claim.Node].victims = append(holds[claim.Node].victims, claim.Victims...)
	}

	// Pods that already have a node's key are chosen for it before any others.
	seats := make([]int64, len(r.decision.Claims))
	seated := map[*translate.Pod]*hold{}
	for _, needKey := range []bool{true, false} {
		for i, claim := range r.decision.Claims {
			h, demand := holds[claim.Node], r.demand(claim)
			if h == nil || demand == nil {
				continue
			}
			for _, pod := range demand.Pods {
				if seats[i] == claim.Ready {
					break
				}
				if seated[pod] == nil && (!needKey || slices.Contains(pod.HoldKeys, h.key)) {
					seated[pod], h.admitted = h, append(h.admitted, pod)
					seats[i]++
				}
			}
		}
	}

	byKey := map[string]*hold{}
	for _, h := range holds {
		byKey[h.key] = h
	}
	for _, pod := range r.cluster.Pods {
		for _, key := range pod.HoldKeys {
			if h := byKey[key]; h != nil && pod.Node == "" && !pod.Finished && seated[pod] != h {
				h.key = ""
			}
		}
	}
	for _, h := range holds {
		if h.key == "" {
			h.key = strings.ToLower(rand.Text()[:12])
		}
	}
	return holds
}

func (r *round) demand(claim wire.Claim) *translate.Demand {
	return r.Requests[translate.RequestKey{App: claim.App, Request: claim.Request}]
}

// placeHolds returns those of the planned holds that are now on their nodes.
func (t *term) placeHolds(ctx context.Context, r *round) map[string]*hold {
	placed := map[string]*hold{}
	var tasks []func()
	for _, name := range slices.Sorted(maps.Keys(t.held)) {
		h := t.held[name]
		if r.nodes[name].HoldKey == h.key {
			placed[name] = h
			continue
		}
		tasks = append(tasks, func() {
			err := t.writer.setHold(ctx, name, h.key)
			if t.logWrite("hold", err, "node", name) {
				t.mu.Lock()
				defer t.mu.Unlock()
				placed[name] = h
			} else {
				t.couldNotTell(err, h.victims...)
			}
		})
	}
	runForAWhile(ctx, tasks)
	return placed
}

// admit gives the pods of ready claims their tolerations, an app at a time so that no gang is cut short.
func (t *term) admit(ctx context.Context, placed map[string]*hold) {
	byApp := map[string][]func(){}
	for node, h := range placed {
		for _, pod := range h.admitted {
			if !slices.Contains(pod.HoldKeys, h.key) {
				byApp[pod.App] = append(byApp[pod.App], func() {
					t.logWrite("admit", t.writer.tolerate(ctx, pod, h.key), "pod", pod.ID, "node", node)
				})
			}
		}
	}
	var tasks []func()
	for _, writes := range byApp {
		tasks = append(tasks, func() {
			for _, write := range writes {
				write()
			}
		})
	}
	runForAWhile(ctx, tasks)
}

func (t *term) releaseHolds(ctx context.Context, nodes []*translate.Node) {
	var tasks []func()
	for _, node := range nodes {
		if node.Held && t.held[node.Name] == nil {
			tasks = append(tasks, func() { t.releaseHold(ctx, node.Name) })
		}
	}
	runForAWhile(ctx, tasks)
}

func (t *term) releaseHold(ctx context.Context, node string) {
	t.logWrite("release", t.writer.setHold(ctx, node, ""), "node", node)
}

// logWrite records how a write went, and reports whether it succeeded.
func (t *term) logWrite(action string, err error, attributes ...any) bool {
	t.metrics.wrote(action, err)
	if err == nil {
		t.Log.Info(action, attributes...)
	} else if !apierrors.IsNotFound(err) {
		t.Log.Error(action+" failed", append(attributes, "error", err)...)
	}
	return err == nil
}
