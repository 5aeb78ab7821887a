package controller

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/jobs"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

// spareJobs keeps the jobs of some pods from taking their eviction for an end, and reports whether the pods may go.
// All are made ready before any goes, since the first to go may bring the others down.
func (t *term) spareJobs(ctx context.Context, r *round, pods []*translate.Pod) bool {
	var interrupted []*jobs.Job
	for _, pod := range pods {
		if err := t.uncount(ctx, r, pod); err != nil {
			t.failedOn(err, pod.ID)
			return false
		}
	}
	for _, pod := range pods {
		for _, job := range r.JobsOf(&pod.Membership) {
			if slices.Contains(interrupted, job) || !job.Suspends && !job.Timed() {
				continue
			}
			interrupted = append(interrupted, job)
			err := t.jobs.Interrupt(ctx, job, time.Now())
			if t.logWrite("interrupt", err, jobAttributes(job)...); job.Suspends && isObstacle(err) {
				t.failedOn(err, pod.ID)
				return false
			}
		}
	}
	return true
}

func (r *round) suspends(pod *translate.Pod) bool {
	return slices.ContainsFunc(r.JobsOf(&pod.Membership), func(job *jobs.Job) bool { return job.Suspends })
}

// isObstacle is false for an object that is gone, and for one that its owner has made too large to change.
func isObstacle(err error) bool {
	return err != nil && !apierrors.IsNotFound(err) && !hasInvalidField(err, "metadata.annotations") && !apierrors.IsRequestEntityTooLargeError(err)
}

// uncount takes a pod out of its Job's count, so that it neither fails nor completes anything, however it ends.
func (t *term) uncount(ctx context.Context, r *round, pod *translate.Pod) error {
	if !pod.Counted || slices.ContainsFunc(r.JobsOf(&pod.Membership), func(job *jobs.Job) bool { return job.CountsDisruption }) {
		return nil
	}
	// The version keeps a pod that has just succeeded from losing that.
	err := t.writer.uncount(ctx, pod, pod.ResourceVersion)
	if apierrors.IsConflict(err) {
		sleep(ctx, 100*time.Millisecond)
		if now := t.caches.pods.get(pod.Namespace, pod.Name); now == nil || now.UID != pod.UID || !now.Counted {
			return nil
		}
		// An owner who edits the pod without end must not gain by it.
		err = t.writer.uncount(ctx, pod, "")
	}
	if t.logWrite("uncount", err, "pod", pod.ID); isObstacle(err) {
		return err
	}
	return nil
}

// recount gives back to their Jobs the pods whose eviction did not happen.
func (t *term) recount(ctx context.Context, r *round) {
	var tasks []func()
	for id, w := range t.warnings.open {
		if w.pod.Uncounted && !w.mayEnd && r.spares(w.pod) {
			tasks = append(tasks, func() {
				t.logWrite("uncount", t.writer.recount(ctx, w.pod, map[string]any{}), "pod", id, "undone", true)
			})
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

// tendJobs resumes the jobs that were suspended, and keeps time limits from running out while pods wait. It needs no decision.
func (t *term) tendJobs(ctx context.Context, cluster translate.Cluster) {
	var tasks []func()
	write := func(action string, job *jobs.Job, change func() (bool, error)) {
		tasks = append(tasks, func() {
			if changed, err := change(); changed || err != nil {
				t.logWrite(action, err, jobAttributes(job)...)
			}
		})
	}
	timed := map[*jobs.Job]jobs.Pods{}
	for _, w := range cluster.Workloads {
		switch job := w.Job; {
		case job == nil:
		case job.Held():
			write("resume", job, func() (bool, error) { return t.jobs.Resume(ctx, job) })
		case job.Timed() && t.Enforce:
			timed[job] = jobs.Pods{}
		}
	}
	if len(timed) > 0 {
		sumUpPods(cluster, timed)
	}
	for job, pods := range timed {
		write("retime", job, func() (bool, error) { return t.jobs.Retime(ctx, job, pods, time.Now()) })
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

func sumUpPods(cluster translate.Cluster, timed map[*jobs.Job]jobs.Pods) {
	workloads := translate.IndexWorkloads(cluster.Workloads)
	for _, pod := range cluster.Pods {
		if pod.Finished || pod.Stopping() {
			continue
		}
		for _, job := range workloads.JobsOf(&pod.Membership) {
			pods, is := timed[job]
			if !is {
				continue
			}
			// A pod that only the scheduler keeps waiting is none of the bridge's doing, unless the job was gated or preempted before.
			if made := pod.CreationTimestamp.Time; (pod.Gated || pod.Waiting() && job.Moved()) && (pods.WaitingSince.IsZero() || made.Before(pods.WaitingSince)) {
				pods.WaitingSince = made
			}
			pods.Running = pods.Running || pod.Node != ""
			timed[job] = pods
		}
	}
}

func jobAttributes(job *jobs.Job) []any {
	return []any{"kind", job.Reference.Kind, "job", job.Reference.Namespace + "/" + job.Reference.Name}
}
