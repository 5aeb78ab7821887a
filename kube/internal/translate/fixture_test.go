package translate

import (
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

const twoTeams = `
queues: [{name: ads, guaranteed: {cpu: 4}}, {name: batch, guaranteed: {cpu: 4}}]
namespaces: {ads: ads, "batch*": batch}
`

var morning = time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// edited lays pieces of YAML over an object.
func edited[T any](object *T, edits ...string) *T {
	for _, edit := range edits {
		if err := yaml.UnmarshalStrict([]byte(edit), object); err != nil {
			panic(err)
		}
	}
	return object
}

func meta(path string) metav1.ObjectMeta {
	namespace, name, _ := strings.Cut(path, "/")
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID("u-" + name), CreationTimestamp: metav1.NewTime(morning)}
}

// apiPod asks for one cpu. It runs on its node, or is unschedulable if it has none.
func apiPod(path, node string, edits ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: meta(path), Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
		Name: "main", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}},
	}}}}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	if node == "" {
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
		}}
	}
	return edited(pod, edits...)
}

func pod(path, node string, edits ...string) *Pod { return NewPod(apiPod(path, node, edits...)) }

func apiNode(name string, edits ...string) *corev1.Node {
	return edited(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("32"), corev1.ResourceMemory: resource.MustParse("256Gi"), corev1.ResourcePods: resource.MustParse("110"),
		}},
	}, edits...)
}

func node(name string, edits ...string) *Node { return NewNode(apiNode(name, edits...)) }

func ownedBy(kind, name string) string {
	return "metadata: {ownerReferences: [{controller: true, kind: " + kind + ", name: " + name + ", uid: u-" + name + "}]}"
}

type failer interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// build also has the service's own decoder accept the snapshot.
func build(t failer, configText string, cluster Cluster, history History) *Result {
	t.Helper()
	if cluster.Nodes == nil {
		cluster.Nodes = []*Node{node("n1")}
	}
	result := Build(must(config.Parse(configText)), cluster, history)
	result.Snapshot.Cluster = "test"
	body, err := json.Marshal(result.Snapshot)
	if err == nil {
		_, err = decode.Snapshot(body)
	}
	if err != nil {
		t.Fatalf("the service would refuse the snapshot: %v", err)
	}
	return result
}

// container returns nil for a pod that is not in the snapshot.
func (r *Result) container(p *Pod) (*wire.App, *wire.Container) {
	for _, app := range r.Snapshot.Apps {
		for _, container := range app.Containers {
			if container.ID == p.ID {
				return &app, &container
			}
		}
	}
	return nil, nil
}

func (r *Result) request(p *Pod) *wire.Request {
	for _, app := range r.Snapshot.Apps {
		for _, request := range app.Requests {
			for _, member := range r.Requests[RequestKey{app.ID, request.ID}].Pods {
				if member == p {
					return &request
				}
			}
		}
	}
	return nil
}

// allowed reads a request's nodes as the service would.
func (r *Result) allowed(request *wire.Request) []string {
	if request.Nodes != nil {
		return request.Nodes
	}
	names := []string{}
	for _, n := range r.Snapshot.Nodes {
		matches := n.Partition == request.Partition && n.ID != ballastNode
		for label, value := range request.NodeSelector {
			matches = matches && n.Labels[label] == value
		}
		if matches {
			names = append(names, n.ID)
		}
	}
	return names
}
