package controller

import (
	"context"
	"slices"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	// lateBy is how overdue a decision is when an outage begins.
	lateBy = 10 * time.Second
	// madeTogether is how long a controller may take to make all the pods of a gang.
	madeTogether = time.Minute
)

// keepHouse does what must not wait for a decision. It runs beside the loop, which a silent service can block for half a minute.
func (t *term) keepHouse(ctx context.Context) {
	for sleep(ctx, t.Interval); ctx.Err() == nil; sleep(ctx, t.Interval) {
		cluster := t.caches.cluster()
		t.tendJobs(ctx, cluster)
		t.countUngated(cluster)
		if t.Enforce && slices.ContainsFunc(cluster.Pods, isGated) {
			if err := t.standIn(ctx); err != nil && ctx.Err() == nil {
				t.Log.Error("pods within their guarantee cannot be let in without the service", "error", err)
			}
		}
	}
}

func (t *term) inOutage() bool { return time.Since(t.decidedAt) > t.Interval+lateBy }

// standIn lets in, during an outage, the gated pods that are within their guarantee and fit
// in free room. It asks the service's own engine, so gangs start whole and every max holds.
func (t *term) standIn(ctx context.Context) error {
	t.turn.Lock()
	defer t.turn.Unlock()
	if !t.inOutage() || t.config == nil {
		return nil
	}
	if err := t.caches.catchUp(ctx); err != nil {
		return err
	}
	r := t.look(time.Now())
	r.Snapshot.Cluster = t.Cluster
	r.Snapshot.Policy.Selectors, r.Snapshot.Policy.GatherLimit, r.Snapshot.Policy.ObserveOnly = []string{"fit"}, new(0.0), nil
	for _, app := range r.Snapshot.Apps {
		for i := range app.Requests {
			app.Requests[i].NoPreempt = true
		}
	}
	decision, _, err := engine.Step(ctx, engine.State{}, r.Snapshot, engine.Options{Now: time.Now(), DryRun: true})
	if err != nil {
		return err
	}
	r.Round = &bridge.Round{Decision: decision}
	seats, _ := seatPods(r)
	holds := map[string]*hold{}
	var news []translate.Remark
	for _, pod := range r.gated {
		s := seats[pod]
		if !s.ready {
			news = append(news, translate.Remark{Pod: pod, Reason: "NoDecision", Message: "The preemptd service is not answering, so only pods that are within " +
				"their queue's guarantee and fit in free room start. If that lasts, this pod is left to the scheduler at " + clockTime(t.state.openAt) + "."})
			continue
		}
		if holds[s.node] == nil {
			holds[s.node] = &hold{key: r.nodes[s.node].HoldKey, placed: true}
		}
		holds[s.node].ready = append(holds[s.node].ready, pod)
	}
	// Nominations on other nodes stay for as long as the last decision does.
	r.gated = slices.DeleteFunc(r.gated, func(pod *translate.Pod) bool { return !seats[pod].ready && holds[pod.Nominated] == nil })
	t.admit(ctx, r, holds, t.nominate(ctx, r, holds))
	t.openGates(ctx, r.Unqueued)
	t.overtaken = t.overtaken || len(holds) > 0
	decision.Unserved = nil
	t.tell(r, news)
	return nil
}

// adoptPartialGangs gives the gangs that started in part during an outage the same time to come together as if they had been admitted now.
func (t *term) adoptPartialGangs(ctx context.Context, r *round) {
	if t.unattendedSince.IsZero() {
		return
	}
	members := map[string][]*translate.Pod{}
	for _, pod := range r.cluster.Pods {
		if r.isGang(pod.App) && r.Admitting[pod.Namespace] && !pod.Stopping() {
			members[pod.App] = append(members[pod.App], pod)
		}
	}
	var tasks []func()
	now := map[string]any{translate.AdmittedAtAnnotation: clockTime(time.Now())}
	for app, pods := range members {
		if startedInPart(pods, r.Gangs[app], t.unattendedSince) {
			tasks = append(tasks, func() {
				for _, pod := range slices.DeleteFunc(pods, isGated) {
					t.logWrite("admit", t.writer.annotatePod(ctx, &pod.ObjectMeta, now), "pod", pod.ID, "adopted", true)
				}
			})
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
	t.unattendedSince = time.Time{}
}

// startedInPart is false for a gang that ran before the outage, that has finished some work, or that was once whole.
func startedInPart(pods []*translate.Pod, size int64, since time.Time) bool {
	var bound int64
	var lastBound time.Time
	for _, pod := range pods {
		if pod.Finished || pod.Node != "" && (!pod.AdmittedAt.IsZero() || pod.StartedAt().Before(since.Truncate(time.Second))) {
			return false
		}
		if pod.Node != "" {
			if bound++; pod.StartedAt().After(lastBound) {
				lastBound = pod.StartedAt()
			}
		}
	}
	return bound > 0 && bound < size &&
		slices.ContainsFunc(pods, func(pod *translate.Pod) bool {
			return pod.Waiting() && pod.CreationTimestamp.Sub(lastBound) < madeTogether
		})
}
