//go:build kube

package scenario

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// stagedSet makes its workers only when its driver is ready.
const stagedSet = `
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: staged, namespace: team-ads}
spec:
  replicatedJobs:
    - name: driver
      template:
        spec:
          template: &pod
            metadata: {labels: {app: staged}}
            spec: {containers: [{name: work, image: work, resources: {limits: {example.com/widget: 2}}}]}
    - name: workers
      dependsOn: [{name: driver, status: Ready}]
      template:
        spec: {parallelism: 2, completions: 2, template: *pod}
`

func TestNobodyDiesForAJobThatAQuotaKeepsIncomplete(t *testing.T) {
	w := fourNodes(t, 8, 0, "grace: 1s")
	w.startJobSet()
	b := w.admitting(bothTeams)
	w.borrow("sweep", 4, 2)
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: widgets, namespace: team-ads}, spec: {hard: {requests.example.com/widget: %d}}}"
	w.applyText(fmt.Sprintf(quota, 4))
	w.kubectl("wait", "--namespace", ads, "resourcequota/widgets", "--for=jsonpath={.status.hard}", "--timeout="+patience.String())
	w.apply([]byte(stagedSet))
	w.awaitEvent(ads, "Unserved", "need 4 example.com/widget, and the ResourceQuota widgets leaves 2. In detail (over_cap)")
	b.outlast(time.Now().Add(2 * time.Second))
	w.wantCount("", "ever warned", everWarned, 0)

	w.applyText(fmt.Sprintf(quota, 6))
	w.awaitCount("staged", "running", life.running, 3)
	w.wantEvictedInTime(3)
}

func TestGangThatVolcanoCallsPartlySchedulable(t *testing.T) {
	w := newWorld(t)
	w.configure(4, 0, "grace: 1s")
	w.addNode("n1", 2)
	w.addNode("n2", 2)
	w.borrow("sweep", 1, 2)
	w.enforce()
	// The test plays Volcano, which tries a gang, binds none of it, and says which members would have fitted.
	w.submit(ads, "train", 2, 2, gangOf(2), func(pod *corev1.PodTemplateSpec) { pod.Spec.SchedulerName = "volcano" })
	for i, l := range w.awaitCount("train", "pending", life.pending, 2) {
		pod := l.DeepCopy()
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: []string{"Schedulable", "Unschedulable"}[i]}}
		_, err := w.plane.admin.CoreV1().Pods(ads).UpdateStatus(w.Context(), pod, metav1.UpdateOptions{})
		w.must(err)
	}
	w.wantEvictedInTime(1)
	w.awaitCount("train", "let onto held nodes", life.tolerating, 2)
}

func TestPodsThatPassUngatedAreNoticed(t *testing.T) {
	w := fourNodes(t, 4, 4, "")
	if rendered := string(w.helm("template", manifests)); !strings.Contains(rendered, "containerPort: 10250") {
		t.Error("the chart's webhook is not on a port that a private GKE cluster reaches")
	}
	b := w.admitting([]string{batch})
	w.borrow("gated", 1, 1)
	b.awaitRounds("decided", 4)
	if count := b.metric("ungated_pods_total"); count != 0 {
		t.Errorf("%v pods are counted while the webhook works", count)
	}
	// The next bridge leads, and the API server does not reach its webhook, as behind a firewall.
	b.end(syscall.SIGTERM)
	b = w.enforce()
	w.submit(ads, "not-opted-in", 1, 1)
	w.awaitCount("not-opted-in", "running", life.running, 1)
	w.borrow("ungated", 2, 1)
	w.awaitEvent(batch, "PassedUngated", "admission.port")
	b.awaitRounds("decided", 4)
	if count := b.metric("ungated_pods_total"); count != 2 {
		t.Errorf("%v pods are counted", count)
	}
}

func TestNamespaceFeedsSeveralQueues(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	w.setConfig("policy: {}")
	w.applyText(`
{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: ads}, spec: {namespaces: [team-ads], guaranteed: {example.com/widget: 2}}}
---
{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: batch}, spec: {namespaces: [team-batch], guaranteed: {example.com/widget: 3}}}
---
{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: urgent}, spec: {openTo: [team-batch, team-batch/fast-lane], max: {example.com/widget: 2}}}`)
	w.admitting(bothTeams)
	labelled := func(queue string) podOption {
		return func(pod *corev1.PodTemplateSpec) { pod.Labels[translate.QueueLabel] = queue }
	}
	w.borrow("plain", 1, 1)
	w.borrow("not-allowed", 1, 1, labelled("ads"))
	w.borrow("chosen", 1, 1, labelled("urgent"))
	job := newJob("from-kueue", 1, 1)
	job.Labels = map[string]string{"kueue.x-k8s.io/queue-name": "fast-lane"}
	w.createJob(batch, job)
	w.awaitCount("from-kueue", "running", life.running, 1)
	w.submit(batch, "past-max", 1, 1, labelled("urgent"))

	w.awaitQueue("urgent 0 example.com/widget=2 2 1 over_max True")
	w.awaitQueue("batch example.com/widget=3 example.com/widget=2 2 0 True")
	w.awaitEvent(batch, "UnknownQueue", "It may name: batch, fast-lane, urgent.")
}

func TestSweepThatCountsAsAGangIsToldWhatToDo(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	w.setConfig("queues: [{name: batch, max: {example.com/widget: 4}}]\nnamespaces: {team-batch: batch}")
	w.admitting(bothTeams)
	w.grantEdit()
	w.createJob(batch, indexed(newJob("sweep", 5, 1)))
	w.awaitEvent(batch, "Unserved", "counts as a gang of 5 pods")
	for _, told := range w.events(batch, "Unserved") {
		if strings.Contains(told, "waits for other pods") {
			t.Errorf("the Job was told %q", told)
		}
	}
	_, command, _ := strings.Cut(w.events(batch, "Unserved")[0], "kubectl ")
	command, _, _ = strings.Cut(command, " In detail")
	w.kubectl(append(strings.Fields(command), asTeam)...)
	w.awaitCount("sweep", "running", life.running, 4)
}

func TestQueueSaysUntilWhenARequestWaits(t *testing.T) {
	w := contended(t, "lossAllowance: 0s, maxWait: 1h")
	w.applyText("{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: ads}}")
	time.Sleep(time.Second)
	w.enforce()
	w.submit(ads, "rank", 1, 2)
	until := w.awaitCount("rank", "pending", life.pending, 1)[0].CreationTimestamp.Add(time.Hour + time.Minute - 1).Truncate(time.Minute)
	w.awaitQueue("ads example.com/widget=2 0 0 1 not_preempting " + until.UTC().Format(time.RFC3339) + " True")
}
