//go:build kube

package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/controller"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	widget = "example.com/widget"
	ads    = "team-ads"
	batch  = "team-batch"
)

// world is one test's use of the control plane. It leaves the cluster empty.
type world struct {
	testing.TB
	plane   *controlPlane
	kubelet *kubelet
	service *service
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	plane := takePlane(t)
	w := &world{TB: t, plane: plane, kubelet: newKubelet(plane)}
	for _, name := range []string{ads, batch} {
		_, err := w.plane.admin.CoreV1().Namespaces().Apply(t.Context(), applycorev1.Namespace(name), metav1.ApplyOptions{FieldManager: "test"})
		w.must(err)
	}
	go w.kubelet.run(t.Context())
	t.Cleanup(w.clear)
	w.service = w.startService()
	return w
}

func (w *world) clear() {
	ctx, api, now, all := context.Background(), w.plane.admin, *metav1.NewDeleteOptions(0), metav1.ListOptions{}
	for _, namespace := range []string{ads, batch, bridgeNamespace, chartNamespace} {
		// A controller may make one last pod.
		w.await("an empty namespace", func() bool {
			w.must(api.AppsV1().Deployments(namespace).DeleteCollection(ctx, now, all))
			w.must(api.AppsV1().DaemonSets(namespace).DeleteCollection(ctx, now, all))
			w.must(api.AppsV1().ReplicaSets(namespace).DeleteCollection(ctx, now, all))
			// With no garbage collector, a Job that orphans its pods would never go.
			w.must(api.BatchV1().Jobs(namespace).DeleteCollection(ctx, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}, all))
			pods, err := api.CoreV1().Pods(namespace).List(ctx, all)
			w.must(err)
			w.must(api.CoreV1().Pods(namespace).DeleteCollection(ctx, now, all))
			return len(pods.Items) == 0
		})
		w.must(api.PolicyV1().PodDisruptionBudgets(namespace).DeleteCollection(ctx, now, all))
		w.must(api.CoreV1().Events(namespace).DeleteCollection(ctx, now, all))
		w.must(api.CoreV1().ConfigMaps(namespace).DeleteCollection(ctx, now, all))
		w.must(api.CoordinationV1().Leases(namespace).DeleteCollection(ctx, now, all))
	}
	for _, namespace := range bothTeams {
		w.must(api.ResourceV1().ResourceClaims(namespace).DeleteCollection(ctx, now, all))
		w.await("no device claim", func() bool {
			claims, err := api.ResourceV1().ResourceClaims(namespace).List(ctx, all)
			return err == nil && len(claims.Items) == 0
		})
	}
	w.must(api.CoreV1().Nodes().DeleteCollection(ctx, now, all))
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) kubectl(arguments ...string) string {
	w.Helper()
	output, err := w.plane.kubectl(arguments...)
	w.must(err)
	return output
}

func (w *world) await(what string, condition func() bool) {
	w.Helper()
	if !poll(condition) {
		pods, _ := w.plane.kubectl("get", "pods,events", "--all-namespaces", "--output=wide")
		w.Fatalf("waited in vain for %s\n%s", what, pods)
	}
}

// configure guarantees each team some widgets.
func (w *world) configure(forAds, forBatch int, policy string) {
	w.setConfig(twoQueues(forAds, forBatch, policy))
}

func twoQueues(forAds, forBatch int, policy string) string {
	return fmt.Sprintf(`
queues:
  - {name: ads, guaranteed: {%[1]s: %[2]d}}
  - {name: batch, guaranteed: {%[1]s: %[3]d}}
namespaces: {team-ads: ads, team-batch: batch}
policy: {%[4]s}
`, widget, forAds, forBatch, policy)
}

func (w *world) setConfig(text string) {
	_, err := w.plane.admin.CoreV1().ConfigMaps(bridgeNamespace).Apply(w.Context(),
		applycorev1.ConfigMap(controller.ConfigName, bridgeNamespace).WithData(map[string]string{config.Key: text}),
		metav1.ApplyOptions{FieldManager: "test", Force: true})
	w.must(err)
}

func widgets(count int64) corev1.ResourceList {
	return corev1.ResourceList{widget: *resource.NewQuantity(count, resource.DecimalSI)}
}

func (w *world) addNode(name string, count int64) {
	capacity := widgets(count)
	capacity[corev1.ResourcePods] = resource.MustParse("500")
	_, err := w.plane.admin.CoreV1().Nodes().Create(w.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}, metav1.CreateOptions{})
	w.must(err)
}

type podOption func(*corev1.PodTemplateSpec)

func onNode(name string) podOption {
	return func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: name}
	}
}

func annotated(key, value string) podOption {
	return func(pod *corev1.PodTemplateSpec) { pod.Annotations[key] = value }
}

func gangOf(size int) podOption {
	return func(pod *corev1.PodTemplateSpec) {
		pod.Labels[translate.GangLabel], pod.Annotations[translate.GangSizeAnnotation] = pod.Labels["app"], fmt.Sprint(size)
	}
}

// hardlyStarted makes a pod the cheapest victim, because it has no work to lose.
var hardlyStarted = annotated(translate.CheckpointedAtAnnotation, "2999-01-01T00:00:00Z")

func podTemplate(app string, each int64, options ...podOption) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "work", Image: "work", Resources: corev1.ResourceRequirements{Limits: widgets(each)}},
		}},
	}
	for _, option := range options {
		option(&template)
	}
	return template
}

// submit makes a ReplicaSet, so that the real controller replaces what is evicted.
func (w *world) submit(namespace, app string, replicas int32, each int64, options ...podOption) {
	_, err := w.plane.admin.AppsV1().ReplicaSets(namespace).Create(w.Context(), &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: appSelector(app), Template: podTemplate(app, each, options...)},
	}, metav1.CreateOptions{})
	w.must(err)
}

// borrow has batch run pods, and waits for them.
func (w *world) borrow(app string, replicas int32, each int64, options ...podOption) {
	w.Helper()
	w.submit(batch, app, replicas, each, options...)
	w.awaitCount(app, "running", life.running, int(replicas))
}

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// protect gives an app of batch a budget that allows nothing, and waits for the disruption controller.
func (w *world) protect(app string) {
	budgets := w.plane.admin.PolicyV1().PodDisruptionBudgets(batch)
	_, err := budgets.Create(w.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: appSelector(app), MaxUnavailable: new(intstr.FromInt32(0))},
	}, metav1.CreateOptions{})
	w.must(err)
	w.await("the budget's status", func() bool {
		budget, err := budgets.Get(w.Context(), app, metav1.GetOptions{})
		return err == nil && budget.Status.CurrentHealthy > 0
	})
}

// pods returns those of an app that pass a test. The app "" is all of them.
func (w *world) pods(app string, test func(life) bool) []life {
	return slices.DeleteFunc(w.kubelet.all(), func(l life) bool { return app != "" && l.Labels["app"] != app || !test(l) })
}

func (w *world) awaitCount(app, state string, test func(life) bool, count int) (found []life) {
	w.Helper()
	w.await(fmt.Sprintf("%d pods of %q to be %s", count, app, state), func() bool {
		found = w.pods(app, test)
		return len(found) == count
	})
	return found
}

func (w *world) wantCount(app, state string, test func(life) bool, count int) {
	w.Helper()
	if found := w.pods(app, test); len(found) != count {
		w.Fatalf("%d pods of %q are %s, want %d", len(found), app, state, count)
	}
}

func everWarned(l life) bool { return len(l.deadlines) > 0 }

func (w *world) heldNodes() (held []string) {
	nodes, err := w.plane.admin.CoreV1().Nodes().List(w.Context(), metav1.ListOptions{})
	w.must(err)
	for _, node := range nodes.Items {
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return translate.IsHoldTaint(taint.Key) }) {
			held = append(held, node.Name)
		}
	}
	return held
}

func (w *world) awaitNothingLeft() {
	w.Helper()
	w.await("no hold and no warning", func() bool { return len(w.heldNodes())+len(w.pods("", life.warned)) == 0 })
}

// events returns the messages of the bridge's Events with a reason.
func (w *world) events(namespace, reason string) (messages []string) {
	events, err := w.plane.admin.CoreV1().Events(namespace).List(w.Context(), metav1.ListOptions{FieldSelector: "source=preemptd-kube,reason=" + reason})
	w.must(err)
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages
}

func (w *world) awaitEvent(namespace, reason, part string) {
	w.Helper()
	w.await(fmt.Sprintf("an Event %s that says %q", reason, part), func() bool {
		return slices.ContainsFunc(w.events(namespace, reason), func(message string) bool { return strings.Contains(message, part) })
	})
}
