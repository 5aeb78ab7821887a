package translate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/wire"
)

// adsReclaims lets ads take whatever batch holds, at once.
const adsReclaims = `
queues: [{name: ads, guaranteed: {cpu: 100}}, {name: batch}]
namespaces: {ads: ads, batch: batch}
policy: {maxWait: 0s, gatherLimit: 0}
`

func decide(t failer, result *Result) *wire.Decision {
	t.Helper()
	decision, _, err := engine.Step(context.Background(), engine.State{}, result.Snapshot, engine.Options{Now: morning.Add(time.Hour)})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return decision
}

// outcome is "NODE" for each claimed pod and "NODE-VICTIM" for each victim, sorted.
func outcome(t failer, configText string, cluster Cluster) string {
	t.Helper()
	result := build(t, configText, cluster, History{})
	var words []string
	for _, claim := range decide(t, result).Claims {
		words = append(words, slices.Repeat([]string{claim.Node}, int(claim.Count))...)
		for _, id := range claim.Victims {
			words = append(words, claim.Node+"-"+result.Containers[id].Name)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func podTerm(kind, topology, app string) string {
	return fmt.Sprintf("spec: {affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, namespaceSelector: {}, labelSelector: {matchLabels: {app: %s}}}]}}}", kind, topology, app)
}

func avoids(topology, app string) string { return podTerm("podAntiAffinity", topology, app) }
func joins(topology, app string) string  { return podTerm("podAffinity", topology, app) }
func named(app string) string            { return "metadata: {labels: {app: " + app + "}}" }

func spreadOver(topology, app string) string {
	return fmt.Sprintf("spec: {topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: %s, labelSelector: {matchLabels: {app: %s}}}]}", topology, app)
}

func gangOf(name string, size int) string {
	return fmt.Sprintf(`metadata: {labels: {preemptd.io/gang: %s}, annotations: {preemptd.io/gang-size: "%d"}}`, name, size)
}

const (
	host   = corev1.LabelHostname
	port80 = "spec: {initContainers: [{name: side, restartPolicy: Always, ports: [{containerPort: 80, hostPort: 80}]}]}"
)

// zoned makes nodes of two cpus, each in the zone that its name starts with.
func zoned(names ...string) (nodes []*Node) {
	for _, name := range names {
		nodes = append(nodes, node(name, "metadata: {labels: {zone: "+name[:1]+"}}", "status: {allocatable: {cpu: 2}}"))
	}
	return nodes
}

func copies(count int, edits ...string) (pods []*Pod) {
	for i := range count {
		pods = append(pods, pod(fmt.Sprint("ads/p", i), "", append(edits, ownedBy("ReplicaSet", "r"), named("me"))...))
	}
	return pods
}

func TestPodsWithRulesReclaim(t *testing.T) {
	const whole = "spec: {overhead: {cpu: 1}}"
	full := func(name, on string, edits ...string) *Pod { return pod("batch/"+name, on, append(edits, whole)...) }
	taken := func(on string) *Pod { return pod("system/on-"+on, on, whole) }
	for name, c := range map[string]struct {
		nodes            []*Node
		placed, claiming []*Pod
		want             string
	}{
		"a port's holder goes, though there is room": {
			zoned("a1"), []*Pod{pod("batch/web", "a1", port80)}, copies(1, port80), "a1 a1-web"},
		"a port that a system pod holds": {
			zoned("a1", "a2"), []*Pod{pod("system/web", "a1", port80), full("x", "a2")}, copies(1, port80), "a2 a2-x"},
		"one port, two pods": {zoned("a1", "a2"), []*Pod{full("x", "a2")}, copies(2, port80), "a1 a2 a2-x"},
		"every pod that it avoids goes": {
			zoned("a1"), []*Pod{pod("batch/x", "a1", named("noisy")), pod("batch/y", "a1", named("noisy"))}, copies(2, avoids(host, "noisy")), "a1 a1 a1-x a1-y"},
		"a pod that avoids it goes": {zoned("a1"), []*Pod{pod("batch/x", "a1", avoids(host, "me"))}, copies(1), "a1 a1-x"},
		"a gang that avoids itself": {
			zoned("a1", "a2", "a3"), []*Pod{full("x", "a1"), taken("a2"), full("y", "a3")}, copies(2, avoids(host, "me"), gangOf("g", 2)), "a1 a1-x a3 a3-y"},
		"a zone with a pod that it avoids": {
			zoned("a1", "a2", "b1"), []*Pod{pod("batch/x", "a1", named("noisy")), full("y", "b1")}, copies(1, avoids("zone", "noisy")), "b1 b1-y"},
		"one for each zone": {zoned("a1", "b1"), nil, copies(3, avoids("zone", "me")), "a1 b1"},
		"near its database": {
			zoned("a1", "b1"), []*Pod{pod("ads/db", "b1", named("db")), pod("batch/x", "b1")}, copies(1, joins("zone", "db")), "b1 b1-x"},
		"never at the cost of the pod that it must be near": {
			zoned("a1"), []*Pod{full("db", "a1", named("db"))}, copies(1, joins(host, "db")), ""},
		"but beside it": {
			zoned("a1", "a2"), []*Pod{full("db", "a1", named("db")), full("x", "a2")}, copies(1, joins("zone", "db")), "a2 a2-x"},
		"the zone that has fewest": {
			zoned("a1", "b1"), []*Pod{pod("ads/old", "a1", named("me")), full("x", "b1")}, copies(1, spreadOver("zone", "me")), "b1 b1-x"},
		"no zone gets ahead of one that is full": {
			zoned("a1", "b1"), []*Pod{full("x", "a1"), taken("b1"), pod("ads/old", "a1", named("me"), "spec: {containers: []}")}, copies(1, spreadOver("zone", "me")), ""},
		"nor of one that is dead": {
			append(zoned("a1"), node("b1", "metadata: {labels: {zone: b}}", "status: {conditions: [{type: Ready, status: Unknown}]}")),
			[]*Pod{pod("ads/old", "a1", named("me"))}, copies(1, spreadOver("zone", "me")), ""},
		"spread over nodes, a layer at a time": {zoned("a1", "a2"), nil, copies(4, spreadOver(host, "me")), "a1 a2"},
		"a spread gang, all at once":           {zoned("a1", "b1"), nil, copies(4, spreadOver("zone", "me"), gangOf("g", 4)), "a1 a1 b1 b1"},
	} {
		if got := outcome(t, adsReclaims, Cluster{Nodes: c.nodes, Pods: append(c.placed, c.claiming...)}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestHostPortDoesNotChangeAPodsCostOrQuota(t *testing.T) {
	const inPercent = `
queues: [{name: ads, guaranteedPercent: 50, maxPercent: 50}, {name: batch, guaranteedPercent: 50}]
namespaces: {ads: ads, batch: batch}`
	if got := outcome(t, inPercent, Cluster{Nodes: zoned("a1", "a2"), Pods: copies(2, port80, gangOf("g", 2))}); got != "a1 a2" {
		t.Errorf("half the cluster's cpus got %q", got)
	}
	pods := append(copies(1, port80), pod("batch/small", "a1", port80), pod("batch/large", "a2", "spec: {overhead: {cpu: 500m}}"))
	if got := outcome(t, adsReclaims, Cluster{Nodes: zoned("a1", "a2"), Pods: pods}); got != "a1 a1-small" {
		t.Errorf("the cheapest victim is %q", got)
	}
}

func TestAffinityForItsOwnKindBecomesWithin(t *testing.T) {
	cluster := Cluster{Nodes: zoned("a1", "b1", "b2"), Pods: copies(3, joins("zone", "me"), gangOf("g", 3))}
	snapshot := build(t, adsReclaims, cluster, History{}).Snapshot
	if app := snapshot.Apps[0]; app.Within != "zone" || app.Requests[0].NoPreempt || snapshot.Nodes[1].Labels["zone"] != "b" {
		t.Errorf("got %+v on %+v", app, snapshot.Nodes)
	}
}

func TestGangThatWasDealtUselessZonesGetsAnotherDeal(t *testing.T) {
	cluster := Cluster{Nodes: zoned("a1", "b1", "c1", "d1"), Pods: append(copies(2, avoids("zone", "me"), gangOf("g", 2)),
		pod("system/x", "b1", "spec: {overhead: {cpu: 1}}"), pod("system/y", "d1", "spec: {overhead: {cpu: 1}}"))}
	var history History
	for minute := range 20 {
		history.Now = morning.Add(time.Duration(minute) * time.Minute)
		claims := decide(t, build(t, adsReclaims, cluster, history)).Claims
		if len(history.Claims) > 0 && fmt.Sprint(claims) != fmt.Sprint(history.Claims) {
			t.Fatalf("the claims %v became %v", history.Claims, claims)
		}
		history.Claims = claims
	}
	if len(history.Claims) != 2 {
		t.Errorf("got %v", history.Claims)
	}
}

// accepts is the scheduler's filters for ports, pod affinity and spread, written as plainly as they can be.
func accepts(p *corev1.Pod, n *corev1.Node, placed []*corev1.Pod, nodes map[string]*corev1.Node) bool {
	matches := func(selector *metav1.LabelSelector, other *corev1.Pod) bool {
		return must(metav1.LabelSelectorAsSelector(selector)).Matches(labels.Set(other.Labels))
	}
	near := func(key string, other *corev1.Pod) bool {
		return nodes[other.Spec.NodeName].Labels[key] == n.Labels[key]
	}
	repels := func(from, other, existing *corev1.Pod) bool {
		return from.Spec.Affinity != nil && from.Spec.Affinity.PodAntiAffinity != nil &&
			slices.ContainsFunc(from.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
				return matches(term.LabelSelector, other) && near(term.TopologyKey, existing)
			})
	}
	for _, other := range placed {
		if repels(p, other, other) || repels(other, p, other) || near(host, other) && len(p.Spec.InitContainers) > 0 && len(other.Spec.InitContainers) > 0 {
			return false
		}
	}
	if p.Spec.Affinity != nil && p.Spec.Affinity.PodAffinity != nil {
		term := p.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
		wanted := slices.DeleteFunc(slices.Clone(placed), func(other *corev1.Pod) bool { return !matches(term.LabelSelector, other) })
		first := len(wanted) == 0 && matches(term.LabelSelector, p)
		if !first && !slices.ContainsFunc(wanted, func(other *corev1.Pod) bool { return near(term.TopologyKey, other) }) {
			return false
		}
	}
	for _, c := range p.Spec.TopologySpreadConstraints {
		counts := map[string]int{}
		for _, each := range nodes {
			counts[each.Labels[c.TopologyKey]] = 0
		}
		for _, other := range placed {
			if other.Namespace == p.Namespace && matches(c.LabelSelector, other) {
				counts[nodes[other.Spec.NodeName].Labels[c.TopologyKey]]++
			}
		}
		skew := counts[n.Labels[c.TopologyKey]] - slices.Min(slices.Collect(maps.Values(counts)))
		if matches(c.LabelSelector, p) {
			skew++
		}
		if skew > int(c.MaxSkew) {
			return false
		}
	}
	return true
}

// canBindAll reports whether the scheduler would take the claimants, each on its node, in some order.
func canBindAll(claimants, placed []*corev1.Pod, nodes map[string]*corev1.Node) bool {
	for i, p := range claimants {
		if accepts(p, nodes[p.Spec.NodeName], placed, nodes) && canBindAll(slices.Delete(slices.Clone(claimants), i, i+1), append(slices.Clone(placed), p), nodes) {
			return true
		}
	}
	return len(claimants) == 0
}

func TestSchedulerTakesEveryClaim(t *testing.T) {
	topology, name := rapid.SampledFrom([]string{host, "zone"}), rapid.SampledFrom([]string{"x", "y", "z"})
	rules := func(t *rapid.T, makers ...func(topology, app string) string) []string {
		edits := []string{named(name.Draw(t, "app"))}
		for _, rule := range append(makers, func(_, _ string) string { return port80 }) {
			if rapid.IntRange(0, 2).Draw(t, "has") == 0 {
				edits = append(edits, rule(topology.Draw(t, "topology"), name.Draw(t, "selects")))
			}
		}
		return edits
	}
	evictions := 0
	rapid.Check(t, func(t *rapid.T) {
		var cluster Cluster
		nodes, pods := map[string]*corev1.Node{}, map[string]*corev1.Pod{}
		add := func(p *corev1.Pod) { pods[p.Name], cluster.Pods = p, append(cluster.Pods, NewPod(p)) }
		for _, n := range []string{"a1", "a2", "b1", "b2", "c1"}[:rapid.IntRange(2, 5).Draw(t, "nodes")] {
			nodes[n] = apiNode(n, "metadata: {labels: {zone: "+n[:1]+"}}", "status: {allocatable: {cpu: 3}}")
			cluster.Nodes = append(cluster.Nodes, NewNode(nodes[n]))
			for i := range rapid.IntRange(1, 3).Draw(t, "pods") {
				namespace := rapid.SampledFrom([]string{"batch", "batch", "batch", "ads", "system"}).Draw(t, "namespace")
				add(apiPod(fmt.Sprint(namespace, "/", n, "-", i), n, rules(t, avoids)...))
			}
		}
		for app := range rapid.IntRange(1, 2).Draw(t, "apps") {
			edits, count := append(rules(t, avoids, joins, spreadOver), ownedBy("ReplicaSet", fmt.Sprint("r", app))), rapid.IntRange(1, 3).Draw(t, "replicas")
			if rapid.Bool().Draw(t, "gang") {
				edits = append(edits, gangOf(fmt.Sprint("g", app), count))
			}
			for i := range count {
				add(apiPod(fmt.Sprint("ads/p", app, i), "", edits...))
			}
		}

		// Victims die only in a round that names them again.
		result := build(t, adsReclaims, cluster, History{})
		history := History{Warned: map[string]Membership{}}
		for _, event := range decide(t, result).Events {
			history.Warned[event.Container] = result.Containers[event.Container].Membership
		}
		result = build(t, adsReclaims, cluster, history)
		decision, seated := decide(t, result), map[*Demand]int{}
		for _, event := range decision.Events {
			if _, again := history.Warned[event.Container]; !again {
				return
			}
			delete(pods, result.Containers[event.Container].Name)
			evictions++
		}
		var all []*corev1.Pod
		for _, claim := range decision.Claims {
			demand := result.Requests[RequestKey{claim.App, claim.Request}]
			for range claim.Count {
				p := pods[demand.Pods[seated[demand]].Name].DeepCopy()
				p.Spec.NodeName = claim.Node
				if seated[demand]++; demand.Placeable {
					all = append(all, p)
				}
			}
		}
		placed := slices.DeleteFunc(slices.Collect(maps.Values(pods)), func(p *corev1.Pod) bool { return p.Spec.NodeName == "" })
		if !canBindAll(all, placed, nodes) {
			t.Fatalf("the scheduler would refuse one of %+v", decision.Claims)
		}
	})
	if evictions == 0 {
		t.Error("no cluster had a victim")
	}
}
