package controller

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// newcomers are the pods that were made with no gate, since they were last taken.
type newcomers struct {
	mu   sync.Mutex
	pods []*translate.Pod
}

func (n *newcomers) add(object any, listed bool) {
	if pod := object.(*translate.Pod); !listed && !pod.Gated && pod.AdmittedAt.IsZero() && pod.Waiting() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.pods = append(n.pods, pod)
	}
}

func (n *newcomers) take() (pods []*translate.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	pods, n.pods = n.pods, nil
	return pods
}

// countUngated makes it known when the API server does not reach the webhook, which it otherwise passes over in silence.
func (t *term) countUngated(cluster translate.Cluster) {
	pods, admitting := t.caches.newcomers.take(), map[string]bool{}
	if !t.Enforce {
		return
	}
	for _, namespace := range cluster.Namespaces {
		admitting[namespace.Name] = namespace.Admits() && namespace.Name != t.Namespace
	}
	told := 0
	for _, pod := range pods {
		if !admitting[pod.Namespace] {
			continue
		}
		t.metrics.ungated.Inc()
		if told++; told <= remarksPerRound {
			t.Log.Warn("a pod passed with no gate", "pod", pod.ID)
			t.events.send(reference("Pod", &pod.ObjectMeta), corev1.EventTypeWarning, "PassedUngated",
				"This namespace has admission, and this pod was made with no gate, so it may pass its queue's max or start without its gang. "+
					"The API server did not reach preemptd's webhook: an administrator should check that it can reach the bridge's pods on admission.port.")
		}
	}
}
