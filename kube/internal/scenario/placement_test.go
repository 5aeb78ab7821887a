//go:build kube

package scenario

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// applyText applies manifests, and deletes them when the test ends.
func (w *world) applyText(text string) {
	w.Helper()
	path := w.file(text)
	w.kubectl("apply", "--filename", path)
	w.Cleanup(func() { w.kubectl("delete", "--ignore-not-found", "--wait=false", "--filename", path) })
}

func podTerms(topology, app string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: topology, LabelSelector: appSelector(app), NamespaceSelector: &metav1.LabelSelector{}}}
}

func avoiding(apps ...string) podOption {
	return func(pod *corev1.PodTemplateSpec) {
		anti := &corev1.PodAntiAffinity{}
		for _, app := range apps {
			anti.RequiredDuringSchedulingIgnoredDuringExecution = append(anti.RequiredDuringSchedulingIgnoredDuringExecution, podTerms(corev1.LabelHostname, app)...)
		}
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: anti}
	}
}

func (w *world) wantNodes(app string, count int, allowed ...string) {
	w.Helper()
	left := map[string]int{}
	for _, node := range allowed {
		left[node]++
	}
	for _, pod := range w.awaitCount(app, "running", life.running, count) {
		if left[pod.Spec.NodeName]--; left[pod.Spec.NodeName] < 0 {
			w.Errorf("%s runs on %s, want the pods on %v", pod.Name, pod.Spec.NodeName, allowed)
		}
	}
}

// The cheapest victims are all on n1, where only one of the two pods may go, and the cheapest on n2 is not the one in the way.
func TestPodWithAntiAffinityReclaims(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, "grace: 1s, maxWait: 0s")
	w.addNode("n1", 2)
	w.addNode("n2", 2)
	w.borrow("noisy", 1, 1, onNode("n2"))
	w.borrow("quiet", 1, 1, onNode("n2"), hardlyStarted)
	w.borrow("sweep", 2, 1, onNode("n1"), hardlyStarted)
	b := w.enforce()

	w.submit(ads, "rank", 2, 1, avoiding("rank", "noisy"))
	w.wantNodes("rank", 2, "n1", "n2")
	b.outlast(time.Now().Add(time.Second))
	w.wantEvictedInTime(2)
	w.wantCount("noisy", "evicted", life.evicted, 1)
	w.wantCount("sweep", "evicted", life.evicted, 1)
	w.awaitNothingLeft()
}

func TestGangWithRackAffinityReclaimsOneRack(t *testing.T) {
	w := newWorld(t)
	w.configure(4, 0, "grace: 1s, maxWait: 0s")
	for _, name := range []string{"a1", "b1", "b2"} {
		w.addNode(name, 2)
		w.kubectl("label", "node", name, "rack="+name[:1])
	}
	w.borrow("cheap", 1, 2, onNode("a1"), hardlyStarted)
	w.borrow("sweep", 2, 2)
	w.enforce()

	w.submit(ads, "train", 2, 2, gangOf(2), func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: podTerms("rack", "train")}}
	})
	w.wantNodes("train", 2, "b1", "b2")
	w.wantCount("cheap", "ever warned", everWarned, 0)
}

func TestDrainEmptiesANodeInTime(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 2, "grace: 1s, maxGap: 10s")
	w.addNode("n1", 2)
	w.borrow("sweep", 1, 2)
	w.addNode("n2", 2)
	w.enforce()

	w.kubectl("annotate", "node", "n2", translate.DrainByAnnotation+"=soon")
	w.awaitEvent(metav1.NamespaceDefault, "InvalidAnnotation", `"soon"`)
	w.kubectl("cordon", "n1")
	w.kubectl("annotate", "node", "n1", translate.DrainByAnnotation+"="+time.Now().Add(12*time.Second).Format(time.RFC3339))
	w.wantEvictedInTime(1)
	w.wantNodes("sweep", 1, "n2")
}

const gpuManifests = `
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  extendedResourceName: example.com/gpu
  selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu, namespace: team-batch}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu, namespace: team-ads}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.example.com
            selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "large"'}}]
`

func (w *world) addGPUNode(name, model string) {
	w.addNode(name, 0)
	w.applyText(fmt.Sprintf(`
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: %[1]s}
spec:
  driver: gpu.example.com
  nodeName: %[1]s
  pool: {name: %[1]s, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu-0, attributes: {model: {string: %[2]s}}}]
`, name, model))
}

func claimingGPU(pod *corev1.PodTemplateSpec) {
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("gpu")}}
	pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Claims: []corev1.ResourceClaim{{Name: "gpu"}}}
}

func askingForGPU(pod *corev1.PodTemplateSpec) {
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"example.com/gpu": widgets(1)[widget]}
}

// withGPUs has batch borrow a large GPU through a claim and a small one, which is the cheaper victim, as an extended resource.
func withGPUs(t *testing.T) *world {
	w := newWorld(t)
	w.setConfig(`
queues: [{name: ads, guaranteed: {example.com/gpu: 2}}, {name: batch}]
namespaces: {team-ads: ads, team-batch: batch}
policy: {grace: 1s, maxWait: 0s}`)
	w.applyText(gpuManifests)
	w.addGPUNode("large", "large")
	w.addGPUNode("small", "small")
	w.borrow("claims", 1, 0, claimingGPU, onNode("large"))
	w.borrow("extends", 1, 0, askingForGPU, onNode("small"), hardlyStarted)
	return w
}

func TestPodWithADeviceClaimReclaims(t *testing.T) {
	w := withGPUs(t)
	b := w.enforce()

	w.submit(ads, "rank", 1, 0, claimingGPU)
	w.wantNodes("rank", 1, "large")
	w.wantCount("extends", "ever warned", everWarned, 0)

	w.submit(ads, "serve", 1, 0, askingForGPU)
	// The garbage collector, which does not run here, would delete the claim that the scheduler made for the victim.
	victim := w.awaitCount("extends", "gone", func(l life) bool { return l.gone }, 1)[0]
	w.kubectl("delete", "resourceclaim", "--namespace", batch, victim.Status.ExtendedResourceClaimStatus.ResourceClaimName)
	w.wantNodes("serve", 1, "small")
	b.outlast(time.Now().Add(time.Second))
	w.wantEvictedInTime(2)
	w.awaitNothingLeft()
}

// The victim's replacement passes no gate, and the scheduler keeps no device for a nominated pod.
func TestGatedPodWithADeviceClaimReclaims(t *testing.T) {
	w := withGPUs(t)
	w.admitting([]string{ads})
	w.kubelet.setSlow("large")

	w.submit(ads, "rank", 1, 0, claimingGPU)
	w.wantEvictedInTime(1)
	w.awaitCount("claims", "waiting as a replacement", life.unschedulable, 1)
	w.kubelet.setSlow()
	w.wantNodes("rank", 1, "large")
	w.wantCount("", "evicted", life.evicted, 1)
}
