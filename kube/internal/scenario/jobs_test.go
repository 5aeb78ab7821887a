//go:build kube

package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

func (l life) working() bool {
	return l.running() && l.Namespace == batch && !l.Spec.Containers[0].Resources.Limits.Name(widget, "").IsZero()
}

// preempt has ads take the room of all of batch's pods some times over, and leaves them running again.
func (w *world) preempt(times, victims int, claimants int32, each int64) {
	w.Helper()
	for round := range times {
		w.awaitCount("", "working", life.working, victims)
		owner := fmt.Sprint("owner", round)
		w.submit(ads, owner, claimants, each)
		w.awaitCount(owner, "running", life.running, int(claimants))
		w.awaitCount("", "working", life.working, 0)
		w.remove(ads, owner)
	}
	w.awaitCount("", "working", life.working, victims)
}

func (w *world) batchJobs() []batchv1.Job {
	jobs, err := w.plane.admin.BatchV1().Jobs(batch).List(w.Context(), metav1.ListOptions{})
	w.must(err)
	return jobs.Items
}

func (w *world) wantJobsUnharmed() {
	w.Helper()
	for _, job := range w.batchJobs() {
		if job.Status.Succeeded+job.Status.Failed > 0 || len(job.Status.Conditions) > 0 {
			w.Fatalf("the Job %s has the status %+v", job.Name, job.Status)
		}
	}
}

func (w *world) wantJobsDoneOnce(count int) {
	w.Helper()
	w.await("the Jobs to complete", func() bool {
		return len(slices.DeleteFunc(w.batchJobs(), func(job batchv1.Job) bool { return job.Status.CompletionTime == nil })) == count
	})
	for _, job := range w.batchJobs() {
		if job.Status.Succeeded != *job.Spec.Completions || job.Status.Failed > 0 {
			w.Errorf("the Job %s has %d successes and %d failures", job.Name, job.Status.Succeeded, job.Status.Failed)
		}
	}
}

var (
	exitsWell  = annotated(exitsWith, "0")
	exitsBadly = annotated(exitsWith, "143")
)

func onFailure(pod *corev1.PodTemplateSpec) { pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure }

func judgingExitCodes(job *batchv1.Job) *batchv1.Job {
	job.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
		Action:      batchv1.PodFailurePolicyActionFailJob,
		OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: batchv1.PodFailurePolicyOnExitCodesOpNotIn, Values: []int32{1}},
	}}}
	return job
}

func TestJobsFinishOnceAfterThreePreemptions(t *testing.T) {
	t.Parallel()
	for name, admitted := range map[string][]string{"with admission": bothTeams, "without": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure(8, 0, "grace: 1s")
			w.addNode("n1", 8)
			w.submitJob(batch, "made-earlier", 1, 1, exitsBadly)
			w.awaitCount("made-earlier", "running", life.running, 1)
			w.admitting(admitted)
			w.submitJob(batch, "exits-well", 1, 1, exitsWell)
			w.submitJob(batch, "on-failure", 1, 1, exitsBadly, onFailure)
			w.submitJob(batch, "sweep", 2, 1, exitsWell)
			w.createJob(batch, indexed(newJob("gang", 2, 1, exitsWell)))
			last := newJob("last", 1, 1, exitsBadly)
			if admitted != nil {
				judgingExitCodes(last)
			}
			w.createJob(batch, last)

			w.preempt(3, 8, 1, 8)
			w.wantEvictedInTime(3 * 8)
			w.wantJobsUnharmed()
			w.succeed("")
			w.wantJobsDoneOnce(6)
			if told := w.events(batch, translate.Hazard); len(told) > 0 {
				t.Errorf("the Jobs were told %q", told)
			}
		})
	}
}

func TestJobLosesOnlyThePodsThatAreNeeded(t *testing.T) {
	w := newWorld(t)
	w.configure(1, 0, "grace: 1s")
	w.addNode("n1", 3)
	w.admitting(bothTeams)
	w.submitJob(batch, "sweep", 3, 1, exitsWell)
	w.awaitCount("sweep", "running", life.running, 3)
	w.submit(ads, "rank", 1, 1)
	w.awaitCount("rank", "running", life.running, 1)
	w.awaitCount("sweep", "gated", life.gated, 1)
	w.wantCount("sweep", "running", life.running, 2)
	w.wantJobsUnharmed()
}

func TestPodsThatEndWhileWarned(t *testing.T) {
	w := newWorld(t)
	w.configure(3, 0, "grace: 10m")
	w.addNode("n1", 3)
	w.admitting(bothTeams)
	saves := annotated(translate.CheckpointableAnnotation, "true")
	w.submitJob(batch, "saves-and-exits", 1, 1, saves)
	w.submitJob(batch, "is-spared", 1, 1, saves)
	w.submitJob(batch, "really-ends", 1, 1)
	w.awaitCount("", "running", life.running, 3)
	w.submit(ads, "rank", 1, 3)
	w.awaitCount("", "warned", life.warned, 3)

	w.exit(75, w.pods("saves-and-exits", life.running)...)
	w.succeed("really-ends")
	w.awaitCount("saves-and-exits", "gated", life.gated, 1)
	w.withdraw("rank")
	w.awaitCount("is-spared", "warned", life.warned, 0)
	w.awaitCount("saves-and-exits", "running", life.running, 1)
	w.succeed("")
	w.wantJobsDoneOnce(3)
	w.wantCount("", "ever bound", life.everBound, 4)
}

func TestTimeLimitCountsOnlyRunning(t *testing.T) {
	const limit = 12 * time.Second
	w := newWorld(t)
	w.configure(1, 0, "grace: 1s")
	w.addNode("n1", 1)
	b := w.admitting(bothTeams)
	w.submit(ads, "early", 1, 1)
	w.awaitCount("early", "running", life.running, 1)
	manifest := fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: team-batch}, spec: {activeDeadlineSeconds: %.0f, template: {
		metadata: {labels: {app: train}}, spec: {restartPolicy: Never, containers: [{name: work, image: work, resources: {limits: {example.com/widget: 1}}}]}}}}`, limit.Seconds())
	applyAgain := func() { w.must(w.try(manifest, "apply")) }
	applyAgain()
	w.awaitCount("train", "gated", life.gated, 1)
	b.outlast(time.Now().Add(limit))
	applyAgain()
	b.awaitRounds("decided", 4)
	w.wantJobsUnharmed()

	w.remove(ads, "early")
	started := translate.NewPod(w.awaitCount("train", "ever bound", life.everBound, 1)[0].Pod).StartedAt()
	w.kubectl("wait", "--namespace", batch, "job/train", "--for=condition=Failed", "--timeout="+patience.String())
	if end := w.batchJobs()[0].Status.Conditions[0]; end.Reason != batchv1.JobReasonDeadlineExceeded || end.LastTransitionTime.Sub(started) < limit-time.Second {
		t.Errorf("the Job ended %s after its start, with %s", end.LastTransitionTime.Sub(started), end.Reason)
	}
}

func TestPreemptionGivesAJobAllItsTimeAgain(t *testing.T) {
	const limit = time.Hour
	w := newWorld(t)
	w.configure(1, 0, "grace: 5s")
	w.addNode("n1", 1)
	job := newJob("train", 1, 1)
	job.Spec.ActiveDeadlineSeconds = new(int64(limit.Seconds()))
	w.createJob(batch, job)
	w.enforce()
	w.preempt(1, 1, 1, 1)
	restarted := translate.NewPod(w.pods("train", life.running)[0].Pod).StartedAt()
	w.await("the limit to count from the new start", func() bool {
		job := w.batchJobs()[0]
		left := job.Status.StartTime.Add(time.Duration(*job.Spec.ActiveDeadlineSeconds) * time.Second).Sub(restarted)
		return left >= limit-time.Second && left < limit+patience
	})
}

func TestOwnersOfJobsThatCannotBeMadeSafeAreTold(t *testing.T) {
	w := newWorld(t)
	w.configure(0, 0, "")
	w.admitting([]string{ads})
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: team-ads, ownerReferences: [%s]}, spec: {containers: [{name: work, image: work}]}}`
	if said := w.kubectl("create", "--filename", w.file(fmt.Sprintf(pod, "bare", ""))); !strings.Contains(said, "Warning: This pod has no controller") {
		t.Errorf("kubectl said %q", said)
	}
	w.must(w.try(fmt.Sprintf(pod, "step", "{apiVersion: argoproj.io/v1alpha1, kind: Workflow, name: flow, uid: flow, controller: true}"), "create"))
	w.createJob(batch, judgingExitCodes(newJob("strict", 1, 1)))
	// There is no node, so none of them has run.
	w.awaitEvent(ads, translate.Hazard, "no controller")
	w.awaitEvent(ads, translate.Hazard, "cannot suspend a Workflow")
	w.awaitEvent(batch, translate.Hazard, "podFailurePolicy")
}
