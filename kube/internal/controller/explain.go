package controller

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	remarksPerRound = 25
	// remarkLifetime is well inside the hour for which Kubernetes keeps an Event.
	remarkLifetime = 30 * time.Minute
)

// remarks has the time at which each pod was last told each thing.
type remarks map[remarkKey]time.Time

type remarkKey struct {
	pod   types.UID
	topic string
}

// explain tells pods why they wait, and what is wrong with them.
func (t *term) explain(r *round) {
	// Warnings and evictions have first call on the Events.
	if r.decision.Policy.ObserveOnly || len(t.events.backlog) > remarksPerRound {
		return
	}
	for _, remark := range t.remarks.due(r, time.Now()) {
		t.events.send(reference("Pod", &remark.Pod.ObjectMeta), corev1.EventTypeWarning, remark.Reason, remark.Message)
	}
}

// due picks this round's few remarks and notes them as made. Each request gets
// one before any gets a second, so a job of thousands does not silence the rest.
func (made remarks) due(r *round, now time.Time) []translate.Remark {
	maps.DeleteFunc(made, func(_ remarkKey, at time.Time) bool { return now.Sub(at) > remarkLifetime })
	var due []translate.Remark
	add := func(topic string, remark translate.Remark) {
		key := remarkKey{remark.Pod.UID, topic}
		if _, again := made[key]; again || len(due) == remarksPerRound {
			return
		}
		made[key], due = now, append(due, remark)
	}
	for _, firstOnly := range []bool{true, false} {
		for _, unserved := range r.decision.Unserved {
			demand := r.Requests[translate.RequestKey{App: unserved.App, Request: unserved.Request}]
			// The scheduler may yet place a pod that it has not tried.
			if demand == nil || !demand.Tried || len(due) == remarksPerRound {
				continue
			}
			message := string(unserved.Reason) + ": " + unserved.Message
			if demand.Obstacle != "" {
				message += " No pod is preempted for this one, because " + demand.Obstacle + "."
			}
			// Claims go to the oldest pods, which leaves the newest.
			pods := demand.Pods[max(0, len(demand.Pods)-int(unserved.Count)):]
			if firstOnly {
				pods = pods[:min(1, len(pods))]
			}
			for _, pod := range pods {
				add(string(unserved.Reason), translate.Remark{Pod: pod, Reason: "Unserved", Message: message})
			}
		}
	}
	for _, remark := range r.Remarks {
		add(remark.Reason, remark)
	}
	return due
}
