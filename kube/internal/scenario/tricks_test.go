//go:build kube

package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

const asTeam = "--as=team"

func (w *world) file(text string) string {
	file, err := os.CreateTemp(w.TempDir(), "*.yaml")
	w.must(err)
	defer file.Close()
	_, err = file.WriteString("---\n" + text)
	w.must(err)
	return file.Name()
}

// try gives kubectl a manifest.
func (w *world) try(manifest string, arguments ...string) error {
	_, err := w.plane.kubectl(append(arguments, "--filename", w.file(manifest))...)
	return err
}

// grantEdit gives the user "team" Kubernetes' own role for the users of a namespace.
func (w *world) grantEdit() {
	w.applyText(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: edit, namespace: team-batch},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}, subjects: [{kind: User, name: team}]}`)
	w.await("the role", func() bool {
		_, err := w.plane.kubectl("auth", "can-i", "create", "jobs", "--namespace", batch, asTeam)
		return err == nil
	})
}

func TestTeamIsRefusedWhatWouldKeepOthersRoom(t *testing.T) {
	w := fourNodes(t, 4, 4, "")
	w.admitting(bothTeams)
	w.grantEdit()
	w.submitJob(batch, "sweep", 2, 1)
	name := w.awaitCount("sweep", "running", life.running, 2)[0].Name
	w.submit(batch, "huge", 1, 99)
	gated := w.awaitCount("huge", "gated", life.gated, 1)[0].Name
	pod := func(spec string) []string {
		return []string{"create", "--filename", w.file("{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: work, image: work}], " + spec + "}}")}
	}
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, %s}]}}"
	eviction := w.file("")
	w.must(os.WriteFile(eviction, fmt.Appendf(nil, `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}, "deleteOptions": {"gracePeriodSeconds": 86400, "dryRun": ["All"]}}`, name), 0o600))
	for _, c := range []struct {
		refusal string
		command []string
	}{
		{"may not set nodeName", pod("nodeName: n1")},
		{"may not set nodeName", []string{"create", "--filename", w.file(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {nodeName: n1, containers: [{name: work, image: work}]}}}}`)}},
		{"must name its key", pod("tolerations: [{operator: Exists}]")},
		{"must name its key", pod("tolerations: [{key: " + translate.StatusHoldTaint + ", operator: Exists}]")},
		{"must name its key", []string{"patch", "pod", name, "--type=json", "--patch", `[{"op": "add", "path": "/spec/tolerations/-", "value": {"operator": "Exists"}}]`}},
		{"other namespaces", pod(fmt.Sprintf(apart, "namespaceSelector: {}"))},
		{"other namespaces", pod(fmt.Sprintf(apart, "namespaces: [team-ads]"))},
		{"preemptd.io/gang cannot change", []string{"label", "pod", name, translate.GangLabel + "=g"}},
		{"gang-size cannot change", []string{"annotate", "pod", name, translate.GangSizeAnnotation + "=2"}},
		{"group-name cannot change", []string{"annotate", "pod", name, "scheduling.k8s.io/group-name=g"}},
		{"admitted-to cannot change", []string{"annotate", "--overwrite", "pod", name, translate.AdmittedToAnnotation + "=other"}},
		{"cannot change its node selector", []string{"patch", "pod", gated, "--patch", `{"spec": {"nodeSelector": {"a": "b"}}}`}},
		{"", []string{"annotate", "pod", gated, translate.GangSizeAnnotation + "=2"}},
		{"another controller", []string{"patch", "pod", name, "--type=json", "--patch", `[{"op": "replace", "path": "/metadata/ownerReferences/0/name", "value": "gang"}]`}},
		{"only while the job is suspended", []string{"label", "job", "sweep", "kueue.x-k8s.io/queue-name=any"}},
		{"only be set to 1", []string{"annotate", "job", "sweep", translate.GangSizeAnnotation + "=2"}},
		{"longer to stop", []string{"delete", "pod", name, "--grace-period=86400"}},
		{"longer to stop", []string{"create", "--raw", "/api/v1/namespaces/team-batch/pods/" + name + "/eviction?dryRun=All", "--filename", eviction}},
		{"", pod(fmt.Sprintf(apart, "namespaces: [team-batch]") + ", tolerations: [{key: nvidia.com/gpu, operator: Exists}]")},
		{"", []string{"label", "pod", name, "a=b"}},
		{"", []string{"annotate", "job", "sweep", translate.GangSizeAnnotation + "=1"}},
		{"", []string{"delete", "pod", name, "--grace-period=5"}},
		{"", []string{"delete", "pod", name}},
	} {
		if _, err := w.plane.kubectl(append(c.command, "--namespace", batch, asTeam, "--dry-run=server")...); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q: got %v, want %q", c.command, err, c.refusal)
		}
	}
	said := w.kubectl(append(pod("terminationGracePeriodSeconds: 86400"), "--namespace", batch, asTeam, "--dry-run=server", "--output=jsonpath=grace {.spec.terminationGracePeriodSeconds}")...)
	if !strings.Contains(said, "was lowered") || !strings.HasSuffix(said, "grace 300") {
		t.Errorf("a long grace gave %q", said)
	}
}

func TestCriticalPodsAndDaemonSetsCountLikeAnyOther(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	w.setConfig(`
queues: [{name: ads, guaranteed: {example.com/widget: 8}}, {name: batch, max: {example.com/widget: 3}}]
namespaces: {team-ads: ads, team-batch: batch}
policy: {grace: 1s}`)
	w.applyText("{apiVersion: preemptd.io/v1alpha1, kind: Queue, metadata: {name: batch}}")
	b := w.admitting(bothTeams)
	w.grantEdit()
	w.borrow("critical", 2, 1, func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "system-cluster-critical" })
	w.must(w.try(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: daemon, namespace: team-batch}, spec: {selector: {matchLabels: {app: daemon}}, template: {
		metadata: {labels: {app: daemon}},
		spec: {tolerations: [{operator: Exists}], containers: [{name: work, image: work, resources: {limits: {example.com/widget: 1}}}]}}}}`, "create", asTeam))
	w.awaitQueue("batch 0 example.com/widget=3 3 3 over_max True")
	w.awaitCount("daemon", "running", life.running, 1)
	b.awaitRounds("decided", 4)
	w.wantCount("", "ever bound", life.everBound, 3)

	w.submit(ads, "rank", 4, 2)
	w.awaitCount("rank", "running", life.running, 4)
	w.wantEvictedInTime(3)
}

func TestMovingATimeLimitKeepsNoRoom(t *testing.T) {
	w := newWorld(t)
	w.configure(1, 0, "grace: 1s")
	w.addNode("n1", 1)
	limit := int64(300)
	job := newJob("train", 1, 1)
	job.Spec.ActiveDeadlineSeconds = &limit
	w.createJob(batch, job)
	// A pod that has hours of work to lose, and is about to end by itself, is waited for.
	w.kubectl("patch", "pod", w.awaitCount("train", "running", life.running, 1)[0].Name, "--namespace", batch, "--subresource=status", "--patch",
		fmt.Sprintf(`{"status": {"conditions": [{"type": "PodScheduled", "lastTransitionTime": %q}]}}`, time.Now().Add(-6*time.Hour).UTC().Format(time.RFC3339)))
	b := w.admitting(bothTeams)
	w.grantEdit()
	w.submit(ads, "rank", 1, 1)
	w.awaitEvent(ads, "AwaitingRoom", "reach their time limit by")

	// Each step is less than the policy's stuckAfter, and all of them stay within the owner's longest wait.
	for range 4 {
		limit += 45
		w.kubectl("patch", "job", "train", "--namespace", batch, asTeam, "--patch", fmt.Sprintf(`{"spec": {"activeDeadlineSeconds": %d}}`, limit))
		b.awaitRounds("decided", 2)
	}
	w.awaitCount("rank", "running", life.running, 1)
	w.wantEvictedInTime(1)
}
