//go:build kube

package scenario

import (
	"context"
	"slices"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// firstInLine puts a pod ahead of all others in the scheduler's queue, so that
// it takes any room that is not held. It preempts nothing by itself.
func (w *world) firstInLine() podOption {
	return w.highPriority(corev1.PreemptNever)
}

func (w *world) highPriority(policy corev1.PreemptionPolicy) podOption {
	classes := w.plane.admin.SchedulingV1().PriorityClasses()
	_, err := classes.Create(w.Context(), &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: "first-in-line"}, Value: 1000, PreemptionPolicy: &policy,
	}, metav1.CreateOptions{})
	w.must(err)
	w.Cleanup(func() { w.must(classes.Delete(context.Background(), "first-in-line", metav1.DeleteOptions{})) })
	return func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "first-in-line" }
}

// contended fills one node with two pods of batch, which is guaranteed one.
func contended(t *testing.T, policy string) *world {
	w := newWorld(t)
	w.configure(2, 2, policy)
	w.addNode("n1", 4)
	w.borrow("sweep", 2, 2)
	return w
}

func (w *world) wantEvictedInTime(count int) {
	w.Helper()
	for _, victim := range w.awaitCount("", "evicted", life.evicted, count) {
		if !everWarned(victim) {
			w.Fatalf("%s was evicted with no warning", victim.Name)
		}
		if deadline := slices.MaxFunc(victim.deadlines, time.Time.Compare); victim.evictedAt.Before(deadline) {
			w.Fatalf("%s was evicted at %s, before its deadline of %s", victim.Name, victim.evictedAt, deadline)
		}
	}
}

func TestReclaimGoesToTheStarvedTeam(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 2, "grace: 3s")
	w.addNode("n1", 4)
	w.borrow("sweep", 2, 2, w.firstInLine())
	b := w.enforce()
	w.kubelet.setSlow("n1")

	asked := time.Now()
	w.submit(ads, "rank", 1, 2)
	w.wantEvictedInTime(1)
	if waited := w.pods("sweep", life.evicted)[0].evictedAt.Sub(asked); waited < 3*time.Second {
		t.Errorf("the eviction came %s after the demand, within the grace", waited)
	}
	w.awaitEvent(batch, "PreemptionWarning", "ads")
	w.awaitEvent(batch, "Preempted", "needed for team-ads/ReplicaSet/rank, of queue ads")
	w.awaitEvent(ads, "MakingRoom", "on node n1")

	w.awaitCount("sweep", "waiting as a replacement", life.unschedulable, 1)
	// While the scheduler is backing off from the replacement, the claimant would win with no hold.
	b.outlast(time.Now().Add(4 * time.Second))
	w.kubelet.setSlow()
	w.awaitCount("rank", "running", life.running, 1)
	w.awaitNothingLeft()
	w.awaitEvent(batch, "Unserved", "over_share")
	b.awaitRounds("decided", 8)
	w.wantCount("sweep", "pending", life.pending, 1)
	w.wantCount("", "evicted", life.evicted, 1)
	if events := w.events(batch, "Unserved"); len(events) != 1 {
		t.Errorf("the replacement got %d Events, want 1: %q", len(events), events)
	}
	if by := w.kubectl("get", "events", "--namespace", ads, "--field-selector=reason=Scheduled", "--output=jsonpath={..reportingComponent}"); by != "default-scheduler" {
		t.Errorf("the claimant was bound by %q", by)
	}
}

func TestWithdrawnDemandEvictsNobody(t *testing.T) {
	w := contended(t, "grace: 8s")
	b := w.enforce()
	w.submit(ads, "rank", 1, 2)
	victim := w.awaitCount("sweep", "warned", life.warned, 1)[0]
	if held := w.heldNodes(); len(held) != 1 {
		t.Fatalf("a pod is warned and the held nodes are %q", held)
	}

	w.withdraw("rank")
	w.awaitNothingLeft()
	w.awaitEvent(batch, "PreemptionCancelled", "no longer needed")
	b.outlast(victim.deadlines[0].Add(time.Second))
	w.wantCount("sweep", "running", life.running, 2)
	w.wantCount("", "evicted", life.evicted, 0)
}

func (w *world) withdraw(app string) {
	_, err := w.plane.admin.AppsV1().ReplicaSets(ads).Patch(w.Context(), app, types.MergePatchType, []byte(`{"spec": {"replicas": 0}}`), metav1.PatchOptions{})
	w.must(err)
}

func TestBudgetSendsTheChoiceElsewhere(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 2, "grace: 1s")
	w.addNode("n1", 4)
	w.borrow("dear", 1, 2)
	w.borrow("cheap", 1, 2, hardlyStarted)
	w.protect("cheap")
	w.enforce()

	w.submit(ads, "rank", 1, 2)
	w.awaitCount("rank", "running", life.running, 1)
	w.wantCount("dear", "evicted", life.evicted, 1)
	w.wantCount("cheap", "ever warned", everWarned, 0)
	w.wantCount("cheap", "running", life.running, 1)
}

func TestGangStartsWholeOrEvictsNobody(t *testing.T) {
	w := newWorld(t)
	w.configure(4, 0, "grace: 1s")
	w.addNode("n1", 2)
	w.addNode("n2", 2)
	first := w.firstInLine()
	w.borrow("left", 1, 2, onNode("n1"), first)
	w.borrow("right", 1, 2, onNode("n2"), first)
	w.protect("right")
	b := w.enforce()

	// Room can be made for only one of the two.
	w.submit(ads, "train", 2, 2, gangOf(2))
	w.awaitCount("train", "unschedulable", life.unschedulable, 2)
	w.awaitEvent(ads, "Unserved", "under budget team-batch/right")
	b.outlast(time.Now().Add(time.Second))
	w.wantCount("", "ever warned", everWarned, 0)

	w.kubelet.setSlow("n2")
	w.kubectl("delete", "poddisruptionbudget", "right", "--namespace", batch)
	w.wantEvictedInTime(2)
	w.awaitCount("left", "gone", func(l life) bool { return l.gone }, 1)
	// One node is now empty. Neither half the gang nor a replacement may have it.
	w.awaitCount("left", "waiting as a replacement", life.unschedulable, 1)
	b.outlast(time.Now().Add(2 * time.Second))
	w.wantCount("train", "pending", life.pending, 2)
	w.wantCount("left", "pending", life.pending, 1)

	w.kubelet.setSlow()
	w.awaitCount("train", "running", life.running, 2)
	w.awaitNothingLeft()
	w.wantCount("", "evicted", life.evicted, 2)
}

func TestCrashInTheMiddleOfAGrace(t *testing.T) {
	const grace = 6 * time.Second
	w := newWorld(t)
	w.configure(4, 0, "grace: "+grace.String())
	w.addNode("n1", 2)
	w.addNode("n2", 2)
	w.borrow("left", 1, 2, onNode("n1"))
	w.borrow("right", 1, 2, onNode("n2"))
	crashed := w.enforce()
	w.submit(ads, "stays", 1, 2, onNode("n1"))
	w.submit(ads, "goes", 1, 2, onNode("n2"))
	w.awaitCount("", "warned", life.warned, 2)
	// The service hears in the next round that the warnings were written. Until then it would start them again.
	crashed.awaitRounds("decided", 2)
	epoch := crashed.metric("epoch")
	crashed.end(syscall.SIGKILL)

	// One hold loses its purpose while no bridge is there to see it.
	w.withdraw("goes")
	if held := w.heldNodes(); len(held) != 2 {
		t.Fatalf("the held nodes are %q, want both", held)
	}
	// The first deadlines pass while the new bridge waits for the Lease.
	b := w.startBridge(w.direct(), "--enforce")
	w.awaitCount("stays", "running", life.running, 1)
	w.wantEvictedInTime(1)
	if deadlines := w.pods("left", life.evicted)[0].deadlines; len(deadlines) != 1 {
		t.Errorf("the victim was told the deadlines %v, want the first to stand", deadlines)
	}
	w.awaitNothingLeft()
	w.wantCount("right", "running", life.running, 1)
	w.await("the epoch to rise once no warning is open", func() bool { return b.metric("epoch") > epoch })
}
