//go:build kube

package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// fourNodes is a cluster of eight widgets.
func fourNodes(t *testing.T, forAds, forBatch int, policy string) *world {
	w := newWorld(t)
	w.configure(forAds, forBatch, policy)
	for i := range 4 {
		w.addNode(fmt.Sprint("n", i+1), 2)
	}
	return w
}

func TestTwoLargeGangsRunOneAfterTheOther(t *testing.T) {
	w := fourNodes(t, 4, 4, "")
	b := w.admitting(bothTeams)
	w.submitJob(ads, "one", 3, 2, gangOf(3))
	w.submitJob(batch, "two", 3, 2, gangOf(3))

	first, second := w.awaitCount("", "running", life.running, 3)[0].Labels["app"], "one"
	if first == second {
		second = "two"
	}
	w.awaitCount(second, "gated", life.gated, 3)
	b.awaitRounds("decided", 8)
	w.wantCount(first, "running", life.running, 3)
	w.wantCount(second, "gated", life.gated, 3)

	w.succeed(first)
	w.awaitCount(second, "running", life.running, 3)
	w.wantCount("", "ever warned", everWarned, 0)
}

func TestEvictedGangStrandsNothing(t *testing.T) {
	w := fourNodes(t, 2, 0, "grace: 1s")
	b := w.admitting(bothTeams)
	w.borrow("train", 4, 2, gangOf(4))
	w.submit(ads, "rank", 1, 2)
	w.wantEvictedInTime(4)
	w.awaitCount("rank", "running", life.running, 1)

	// Three of the four replacements would fit, and their room goes to whoever can use it.
	w.awaitCount("train", "gated", life.gated, 4)
	b.awaitRounds("decided", 8)
	w.wantCount("train", "ever bound", life.everBound, 4)
	w.borrow("small", 3, 2)

	w.remove(batch, "small")
	w.remove(ads, "rank")
	w.awaitCount("train", "running", life.running, 4)
	w.wantCount("", "evicted", life.evicted, 4)
	if taints := b.metric(`writes_total{action="hold",result="ok"}`); taints > 0 {
		t.Errorf("a node was closed %v times", taints)
	}
}

func TestMaxAndLendingLimitHold(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	configure := func(ads, batch string) {
		w.setConfig(fmt.Sprintf("queues: [{name: ads, %s}, {name: batch, %s}]\nnamespaces: {team-ads: ads, team-batch: batch}", ads, batch))
	}
	configure("guaranteed: {example.com/widget: 4}", "max: {example.com/widget: 3}")
	b := w.admitting(bothTeams)
	settlesAt := func(running int) {
		t.Helper()
		w.awaitCount("sweep", "running", life.running, running)
		w.awaitCount("sweep", "gated", life.gated, 8-running)
		b.awaitRounds("decided", 8)
		w.wantCount("sweep", "ever bound", life.everBound, running)
	}
	w.submit(batch, "sweep", 8, 1)
	settlesAt(3)
	w.awaitEvent(batch, "Unserved", "past its limit")

	// A team that may edit its pods cannot let them in itself.
	w.apply([]byte(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: team, namespace: team-batch}, rules: [{apiGroups: [""], resources: [pods], verbs: [get, patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: team, namespace: team-batch},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: team}, subjects: [{kind: User, name: team}]}`))
	w.await("the refusal", func() bool {
		_, err := w.plane.kubectl("patch", "pod", w.pods("sweep", life.gated)[0].Name, "--namespace", batch, "--as=team", "--dry-run=server",
			"--type=merge", "--patch", `{"spec": {"schedulingGates": null}}`)
		return err != nil && strings.Contains(err.Error(), "comes off when")
	})

	configure("guaranteed: {example.com/widget: 4}, lendingLimit: {example.com/widget: 1}", "weight: 1")
	settlesAt(5)
}

func TestGatedPodGathersOnANodeThatStaysOpen(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, patient)
	w.addNode("n1", 2)
	// The borrower has not opted in, so only the scheduler keeps its pods out.
	w.borrow("sweep", 2, 1)
	time.Sleep(time.Second)
	b := w.admitting([]string{ads})
	w.submit(ads, "large", 1, 2)
	w.awaitCount("large", "nominated", life.nominated, 1)
	w.awaitEvent(ads, "AwaitingRoom", "on node n1")

	w.finish("sweep")
	w.awaitCount("sweep", "kept out", life.unschedulable, 1)
	w.submit(bridgeNamespace, "bystander", 1, 0, restricted)
	w.awaitCount("bystander", "running", life.running, 1)
	w.wantCount("sweep", "running", life.running, 1)

	w.finish("sweep")
	w.awaitCount("large", "running", life.running, 1)
	w.wantCount("", "ever warned", everWarned, 0)
	if taints := b.metric(`writes_total{action="hold",result="ok"}`); taints > 0 {
		t.Errorf("the node was closed %v times", taints)
	}
}

func TestFreedRoomIsKeptAfterTheSchedulerRestarts(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, patient)
	w.addNode("n1", 2)
	w.borrow("sweep", 1, 2)
	time.Sleep(time.Second)
	b := w.admitting([]string{ads})
	w.submit(ads, "large", 1, 2)
	w.awaitCount("large", "nominated", life.nominated, 1)
	w.must(w.plane.restartScheduler())
	w.borrow("bystander", 1, 0)

	w.kubelet.setSlow("n1")
	w.configure(2, 0, "maxWait: 0s, grace: 1s")
	w.awaitCount("sweep", "evicted", life.evicted, 1)
	// With the bridge still, only the scheduler keeps the room.
	w.must(b.command.Process.Signal(syscall.SIGSTOP))
	w.kubelet.setSlow()
	w.awaitCount("sweep", "gone", func(l life) bool { return l.gone }, 1)
	w.submit(batch, "late", 1, 2)
	w.awaitCount("late", "tried", func(l life) bool { return l.unschedulable() || l.everBound() }, 1)
	w.wantCount("late", "ever bound", life.everBound, 0)
	w.wantCount("sweep", "ever bound", life.everBound, 1)

	w.must(b.command.Process.Signal(syscall.SIGCONT))
	w.awaitCount("large", "running", life.running, 1)
}

// restricted meets the Pod Security Standard of the bridge's namespace.
func restricted(pod *corev1.PodTemplateSpec) {
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

func TestSmallPodIsAdmittedBesideAGathering(t *testing.T) {
	w := newWorld(t)
	w.setConfig(`
queues: [{name: ads, guaranteed: {example.com/widget: 3}}, {name: batch}]
namespaces: {team-ads: ads, team-batch: batch}
policy: {` + patient + `}`)
	w.addNode("n1", 3)
	w.admitting(bothTeams)
	w.borrow("sweep", 2, 1)
	time.Sleep(time.Second)
	w.submit(ads, "large", 1, 3)
	w.awaitCount("large", "nominated", life.nominated, 1)

	w.borrow("tiny", 1, 0)
	w.awaitNothingLeft()
	w.awaitCount("large", "nominated", life.nominated, 1)
	w.remove(batch, "sweep")
	w.awaitCount("large", "running", life.running, 1)
}

func TestGangThatDoesNotBindIsTakenBack(t *testing.T) {
	w := fourNodes(t, 4, 4, "backoff: 1h")
	b := w.admitting(bothTeams, "--bind-timeout=3s")
	inGang := func(pod *corev1.PodTemplateSpec) {
		gangOf(2)(pod)
		pod.Labels["preemptd.io/gang"] = "pair"
	}
	w.submit(ads, "sound", 1, 2, inGang)
	w.submit(ads, "lost", 1, 2, inGang, func(pod *corev1.PodTemplateSpec) { pod.Spec.SchedulerName = "absent" })
	w.awaitCount("sound", "evicted", life.evicted, 1)
	w.awaitEvent(ads, "AdmissionTakenBack", "not all of the gang started within 3s")

	w.awaitCount("", "gated", life.gated, 2)
	w.awaitEvent(ads, "AdmissionPaused", "tried again at")
	w.borrow("sweep", 4, 2)
	b.awaitRounds("decided", 4)
	w.wantCount("", "gated", life.gated, 2)
}

func TestPodOfNoQueueIsNotKeptWaiting(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	w.setConfig("queues: [{name: ads}]\nnamespaces: {team-ads: ads}")
	w.admitting(bothTeams)
	w.borrow("sweep", 2, 2)
}

// gatedBehindAMax has one pod of batch run and two wait, with room for all.
func gatedBehindAMax(t *testing.T, openAfter time.Duration) (*world, *bridge) {
	w := fourNodes(t, 0, 0, "")
	w.setConfig("queues: [{name: batch, max: {example.com/widget: 1}}]\nnamespaces: {team-batch: batch}\npolicy: {maxGap: 3s}")
	b := w.admitting(bothTeams, "--open-after="+openAfter.String())
	w.submit(batch, "sweep", 3, 1)
	w.awaitCount("sweep", "running", life.running, 1)
	w.awaitCount("sweep", "gated", life.gated, 2)
	b.awaitRounds("decided", 2)
	return w, b
}

func TestGatesOpenWhenTheServiceStaysDown(t *testing.T) {
	const openAfter = 8 * time.Second
	w, b := gatedBehindAMax(t, openAfter)
	lastDecision := time.Unix(int64(b.metric("last_decision_timestamp_seconds")), 0)
	w.service.end(syscall.SIGKILL)
	w.awaitCount("sweep", "running", life.running, 3)
	if waited := time.Since(lastDecision); waited < openAfter {
		t.Errorf("the gates opened after %s", waited)
	}
	w.borrow("later", 1, 1)

	w.service.start(w)
	b.awaitRounds("decided", 1)
	w.submit(batch, "again", 1, 1)
	w.awaitCount("again", "gated", life.gated, 1)
	b.awaitRounds("decided", 4)
	w.wantCount("again", "gated", life.gated, 1)
}

func TestGatesOpenWhenTheBridgeStaysDown(t *testing.T) {
	const openAfter = 8 * time.Second
	w, b := gatedBehindAMax(t, openAfter)
	lastDecision := time.Unix(int64(b.metric("last_decision_timestamp_seconds")), 0)
	b.end(syscall.SIGTERM)
	w.borrow("later", 1, 1)
	w.await("the janitor to act", func() bool {
		output, err := isolated(bridgeProgram, "release", "--expired", "--kubeconfig", w.bridgeKubeconfig(w.direct())).CombinedOutput()
		w.must(err)
		return strings.Contains(string(output), "Gates opened: 2.")
	})
	if waited := time.Since(lastDecision); waited < openAfter {
		t.Errorf("the gates opened after %s", waited)
	}
	w.awaitCount("sweep", "running", life.running, 3)
}

func TestObservingOpensTheGates(t *testing.T) {
	w, _ := gatedBehindAMax(t, time.Hour)
	w.setConfig("queues: [{name: batch, max: {example.com/widget: 1}}]\nnamespaces: {team-batch: batch}\npolicy: {observeOnly: true}")
	w.awaitCount("sweep", "running", life.running, 3)
}
