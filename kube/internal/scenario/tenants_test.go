//go:build kube

package scenario

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/preemptd/preemptd/kube/internal/controller"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

func TestOddPodsNeitherStopNorEscapeAReclaim(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, "grace: 2s, maxGrace: 2s")
	w.addNode("n1", 2)
	pods := w.plane.admin.CoreV1().Pods(batch)
	create := func(pod corev1.Pod, limits corev1.ResourceList) {
		pod.Spec.Containers = []corev1.Container{{Name: "work", Image: "work", Resources: corev1.ResourceRequirements{Limits: limits}}}
		_, err := pods.Create(w.Context(), &pod, metav1.CreateOptions{})
		w.must(err)
	}
	many := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1e30"), corev1.ResourceMemory: resource.MustParse("8Ei")}
	for i := range 100 {
		many[corev1.ResourceName(fmt.Sprint("example.com/r", i))] = resource.MustParse("1")
	}
	create(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("n", 253)}}, many)
	create(corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "lost"}, Spec: corev1.PodSpec{NodeName: "gone"}}, widgets(1))
	create(corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "stubborn", Labels: map[string]string{"app": "stubborn"},
			Annotations: map[string]string{translate.GraceAnnotation: "2000000h", translate.CheckpointedAtAnnotation: "soon"},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "apps/v1", Kind: "DaemonSet", Name: strings.Repeat("\x00", 600), UID: "none", Controller: new(true)},
			},
		},
		Spec: corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(1) << 40)},
	}, widgets(1))
	create(corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: "full", Labels: map[string]string{"app": "full"}, Annotations: map[string]string{"a": strings.Repeat("x", 256<<10-1)},
	}}, widgets(1))
	w.awaitCount("stubborn", "running", life.running, 1)
	w.awaitCount("full", "running", life.running, 1)
	w.enforce()
	w.kubelet.setSlow("n1")

	w.submit(ads, "rank", 1, 2)
	w.awaitCount("stubborn", "warned", life.warned, 1)
	// Were each change of gang believed, the warning would start again for ever.
	changes := 0
	w.await("the evictions", func() bool {
		changes++
		_, err := pods.Patch(w.Context(), "stubborn", types.MergePatchType,
			fmt.Appendf(nil, `{"metadata": {"labels": {%q: "g%d"}}}`, translate.GangLabel, changes), metav1.PatchOptions{})
		w.must(err)
		return len(w.pods("", life.evicted)) == 2
	})
	if seconds := *w.pods("stubborn", life.evicted)[0].DeletionGracePeriodSeconds; seconds != 300 {
		t.Errorf("the pod was given %d seconds to stop, want the default maxTerminationGrace", seconds)
	}
	w.kubelet.setSlow()
	w.awaitCount("rank", "running", life.running, 1)
	w.awaitEvent(batch, "InvalidAnnotation", translate.CheckpointedAtAnnotation)
	w.awaitEvent(batch, "Unserved", "no node has example.com/r0")
}

func TestManyVictimsUnderALowWriteRate(t *testing.T) {
	const count = 40
	w := newWorld(t)
	w.configure(count, 0, "grace: 1s")
	w.addNode("n1", count/2)
	w.addNode("n2", count/2)
	w.borrow("sweep", count, 1)
	w.submit(ads, "rank", 4, count/4)
	w.awaitCount("rank", "unschedulable", life.unschedulable, 4)
	// Writing the warnings takes several times the grace.
	w.startBridge(w.direct(), "--enforce", "--api-qps=12")
	w.awaitCount("rank", "running", life.running, 4)
	w.wantEvictedInTime(count)
	w.awaitNothingLeft()
}

func TestManifestsLimitTheBridgeToItsOwnFields(t *testing.T) {
	w := contended(t, "")
	config, err := clientcmd.BuildConfigFromFlags("", w.bridgeKubeconfig(w.direct()))
	w.must(err)
	api, err := kubernetes.NewForConfig(config)
	w.must(err)
	ctx, core, pod := w.Context(), api.CoreV1(), w.pods("sweep", life.running)[0].Name
	patchPod := func(patch string) error {
		_, err := core.Pods(batch).Patch(ctx, pod, types.JSONPatchType, []byte("["+patch+"]"), metav1.PatchOptions{})
		return err
	}
	patchNode := func(patch string) error {
		_, err := core.Nodes().Patch(ctx, "n1", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}
	w.submitJob(batch, "train", 1, 0)
	patchJob := func(patch string) error {
		_, err := api.BatchV1().Jobs(batch).Patch(ctx, "train", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}
	_, statusErr := core.Pods(batch).Patch(ctx, pod, types.MergePatchType, []byte(`{"status": {"phase": "Failed"}}`), metav1.PatchOptions{}, "status")
	_, configErr := core.ConfigMaps(bridgeNamespace).Patch(ctx, controller.ConfigName, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	for i, c := range []struct {
		err     error
		refusal string
	}{
		{patchPod(`{"op": "replace", "path": "/spec/containers/0/image", "value": "other"}`), "nothing in a spec"},
		{patchPod(`{"op": "add", "path": "/metadata/labels/a", "value": "b"}`), "may not change labels"},
		{patchPod(`{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}`), "only its own annotations"},
		{patchPod(`{"op": "add", "path": "/spec/tolerations/-", "value": {"operator": "Exists"}}`), "only the taint"},
		{patchNode(`{"spec": {"unschedulable": true}}`), "nothing in a spec"},
		{patchNode(`{"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}}`), "only the taint"},
		{patchNode(`{"spec": {"taints": [{"key": "preemptd.io/hold", "effect": "NoExecute"}]}}`), "only the taint"},
		{patchPod(`{"op": "add", "path": "/metadata/finalizers", "value": ["example.com/other"]}`), "or finalizers"},
		{patchJob(`{"spec": {"parallelism": 0}}`), "suspension and time limit"},
		{patchJob(`{"metadata": {"labels": {"a": "b"}}}`), "suspension and time limit"},
		{statusErr, "nothing in a status"},
		{configErr, "cannot patch"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.refusal) {
			t.Errorf("write %d: got %v, want a refusal with %q", i, c.err, c.refusal)
		}
	}
}

func TestRespectHoldsPolicy(t *testing.T) {
	w := contended(t, "grace: 1s")
	policy := manifests + "/options/respect-holds.yaml"
	w.kubectl("apply", "--filename", policy)
	w.kubectl("label", "--overwrite", "namespace", ads, batch, "preemptd.io/respect-holds=true")
	t.Cleanup(func() { w.kubectl("delete", "--filename", policy) })
	for refusal, spec := range map[string]corev1.PodSpec{
		"must name its key":    {Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}},
		"may not set nodeName": {NodeName: "n1"},
	} {
		spec.Containers = []corev1.Container{{Name: "work", Image: "work"}}
		w.await("the refusal "+refusal, func() bool {
			_, err := w.plane.admin.CoreV1().Pods(batch).Create(w.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: spec},
				metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err != nil && strings.Contains(err.Error(), refusal)
		})
	}

	w.enforce()
	w.submit(ads, "rank", 1, 2)
	claimant := w.awaitCount("rank", "running", life.running, 1)[0]
	// The toleration that the bridge gave does not bar the pod's owner from later edits.
	w.kubectl("label", "--namespace", ads, "pod", claimant.Name, "a=b")
}
