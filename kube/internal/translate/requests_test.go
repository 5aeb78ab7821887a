package translate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/wire"
)

func TestRequestIDStaysWhilePodsComeAndGo(t *testing.T) {
	member := func(name string, edits ...string) *Pod {
		return pod("ads/"+name, "", append(edits, ownedBy("Job", "j"))...)
	}
	a, b, large := member("a"), member("b"), member("large", "spec: {overhead: {cpu: 1}}")
	first := build(t, twoTeams, Cluster{Pods: []*Pod{a, b, large}}, History{})
	if r := first.request(a); r.Count != 2 || r.ID == first.request(large).ID || r.NoPreempt || r.Nodes != nil {
		t.Fatalf("got %+v", first.Snapshot.Apps)
	}

	admitted := member("c", "spec: {tolerations: [{key: preemptd.io/hold, operator: Equal, value: k, effect: NoSchedule}]}")
	held := node("n2", "spec: {taints: [{key: preemptd.io/hold, value: other, effect: NoSchedule}]}")
	later := build(t, twoTeams, Cluster{Nodes: []*Node{node("n1"), held}, Pods: []*Pod{admitted}}, History{}).request(admitted)
	if later.ID != first.request(a).ID || later.Nodes != nil {
		t.Errorf("the request %+v became %+v", first.request(a), later)
	}
}

func TestNewPodsDoNotShareAnOldOnesWait(t *testing.T) {
	old := pod("ads/old", "", ownedBy("Job", "j"))
	young := pod("ads/young", "", ownedBy("Job", "j"), `metadata: {creationTimestamp: "2026-01-01T10:00:00Z"}`)
	result := build(t, twoTeams, Cluster{Pods: []*Pod{old, young}}, History{NewSince: morning.Add(time.Minute)})
	if !result.request(old).PendingSince.Equal(morning) || !result.request(young).PendingSince.Equal(morning.Add(time.Hour)) {
		t.Errorf("got %+v", result.Snapshot.Apps)
	}
}

func TestNoPreempt(t *testing.T) {
	for edit, want := range map[string]bool{
		"spec: {preemptionPolicy: Never}":                                                      true,
		"status: {conditions: []}":                                                             true,
		"status: {nominatedNodeName: n1}":                                                      true,
		"spec: {schedulingGroup: {podGroupName: g}}":                                           true,
		"spec: {volumes: [{name: v, iscsi: {}}]}":                                              true,
		"spec: {containers: [{ports: [{containerPort: 80, hostPort: 80}]}]}":                   false,
		"spec: {resourceClaims: [{name: gpu}]}":                                                true,
		"spec: {volumes: [{persistentVolumeClaim: {claimName: unbound}}]}":                     true,
		"spec: {volumes: [{name: v, ephemeral: {}}]}":                                          true,
		"spec: {volumes: [{emptyDir: {}}]}":                                                    false,
		"metadata: {labels: {preemptd.io/gang: g}}":                                            true,
		`metadata: {labels: {preemptd.io/gang: g}, annotations: {preemptd.io/gang-size: "3"}}`: false,
	} {
		p := pod("ads/p", "", edit)
		if got := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).request(p).NoPreempt; got != want {
			t.Errorf("%s: noPreempt is %t", edit, got)
		}
	}
}

func TestVolumesAndRunningPodsNarrowTheNodes(t *testing.T) {
	cluster := Cluster{
		Nodes: []*Node{node("a1", "metadata: {labels: {zone: a}}"), node("a2", "metadata: {labels: {zone: a}}"), node("b1", "metadata: {labels: {zone: b}}")},
		VolumeClaims: []*VolumeClaim{NewVolumeClaim(edited(&corev1.PersistentVolumeClaim{ObjectMeta: meta("ads/data")},
			"spec: {volumeName: disk}", "status: {phase: Bound}"))},
		Volumes: []*Volume{NewVolume(edited(&corev1.PersistentVolume{ObjectMeta: meta("/disk")},
			"spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}"))},
	}
	loner := pod("ads/loner", "a1", `spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
		{topologyKey: zone, labelSelector: {matchLabels: {app: noisy}}}]}}}`)
	for want, p := range map[string]*Pod{
		"a1 a2":    pod("ads/p", "", "spec: {volumes: [{persistentVolumeClaim: {claimName: data}}]}"),
		"b1":       pod("ads/p", "", "metadata: {labels: {app: noisy}}"),
		"a1 a2 b1": pod("batch/p", "", "metadata: {labels: {app: noisy}}"),
		"":         pod("ads/p", "", "spec: {nodeSelector: {zone: c}}"),
	} {
		cluster.Pods = []*Pod{loner, p}
		result := build(t, twoTeams, cluster, History{})
		if got := strings.Join(result.allowed(result.request(p)), " "); got != want || result.request(p).NoPreempt {
			t.Errorf("got %q in %+v, want %q", got, result.request(p), want)
		}
	}
}

func TestPartitions(t *testing.T) {
	const pools = `
queues: [{name: ads, partitions: {t4: {guaranteedPercent: 50}}}, {name: batch}]
namespaces: {ads: ads, batch: batch}
partitionLabel: pool`
	const gpu, oneGPU = "status: {allocatable: {nvidia.com/gpu: 8}}", "spec: {overhead: {nvidia.com/gpu: 1}}"
	nodes := []*Node{node("plain"), node("a", gpu, "metadata: {labels: {pool: a100}}"), node("t", gpu, "metadata: {labels: {pool: t4}}")}
	for _, c := range []struct {
		pod  *Pod
		want string
	}{
		{pod("batch/p", ""), ""},
		{pod("batch/p", "", oneGPU), "a100"},
		{pod("ads/p", "", oneGPU), "t4"},
		{pod("ads/p", "", oneGPU, "spec: {nodeSelector: {pool: a100}}"), "a100"},
	} {
		if got := build(t, pools, Cluster{Nodes: nodes, Pods: []*Pod{c.pod}}, History{}).request(c.pod); got.Partition != c.want || got.Nodes != nil {
			t.Errorf("got %+v, want all of %q", got, c.want)
		}
	}
}

func TestAllowedNodesAgreeWithTheScheduler(t *testing.T) {
	key, value := rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]string{"1", "5", "x", ""})
	effect := rapid.SampledFrom([]corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule})
	taint := rapid.Custom(func(t *rapid.T) corev1.Taint {
		return corev1.Taint{Key: key.Draw(t, "key"), Value: value.Draw(t, "value"), Effect: effect.Draw(t, "effect")}
	})
	toleration := rapid.Map(taint, func(taint corev1.Taint) corev1.Toleration {
		if taint.Value == "" {
			return corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}
		}
		return corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}
	})
	expression := rapid.Custom(func(t *rapid.T) corev1.NodeSelectorRequirement {
		r := corev1.NodeSelectorRequirement{Key: key.Draw(t, "key")}
		switch r.Operator = rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}).Draw(t, "operator"); r.Operator {
		case "In", "NotIn":
			r.Values = rapid.SliceOfN(value, 1, 2).Draw(t, "values")
		case "Gt", "Lt":
			r.Values = []string{rapid.SampledFrom([]string{"1", "3", "-1", "x", ""}).Draw(t, "bound")}
		}
		return r
	})
	field := rapid.Map(rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn"}), func(operator corev1.NodeSelectorOperator) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: operator, Values: []string{"n01"}}
	})
	term := rapid.Custom(func(t *rapid.T) corev1.NodeSelectorTerm {
		return corev1.NodeSelectorTerm{
			MatchExpressions: rapid.SliceOfN(expression, 0, 2).Draw(t, "expressions"), MatchFields: rapid.SliceOfN(field, 0, 1).Draw(t, "fields"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		var nodes []*corev1.Node
		var cluster Cluster
		for i := range rapid.SampledFrom([]int{3, 80}).Draw(t, "nodes") {
			n := apiNode(fmt.Sprintf("n%02d", i))
			n.Labels, n.Spec.Taints = rapid.MapOf(key, value).Draw(t, "labels"), rapid.SliceOfN(taint, 0, 1).Draw(t, "taints")
			nodes, cluster.Nodes = append(nodes, n), append(cluster.Nodes, NewNode(n))
		}
		want := map[*Pod][]string{}
		for i := range 6 {
			p := apiPod(fmt.Sprint("ads/p", i), "")
			p.Spec.NodeSelector, p.Spec.Tolerations = rapid.MapOfN(key, value, 0, 1).Draw(t, "selector"), rapid.SliceOfN(toleration, 0, 2).Draw(t, "tolerations")
			if terms := rapid.SliceOfN(term, 0, 2).Draw(t, "terms"); len(terms) > 0 {
				p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
					RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
				}}
			}
			record := NewPod(p)
			cluster.Pods, want[record] = append(cluster.Pods, record), nil
			for _, n := range nodes {
				matches, _ := nodeaffinity.GetRequiredNodeAffinity(p).Match(n)
				_, barred := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, n.Spec.Taints, p.Spec.Tolerations,
					func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
				if matches && !barred {
					want[record] = append(want[record], n.Name)
				}
			}
		}
		result := build(t, twoTeams, cluster, History{})
		for _, p := range cluster.Pods {
			if got := result.allowed(result.request(p)); !slices.Equal(got, want[p]) {
				t.Fatalf("%s is allowed on %q, want %q", p.Name, got, want[p])
			}
		}
	})
}

func avoiding(p *corev1.Pod, node string) *corev1.Pod {
	p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node}},
		}}},
	}}}
	return p
}

func TestLargeSetsOfNodesStayCompact(t *testing.T) {
	const count = 1000
	var cluster Cluster
	for i := range count {
		name := fmt.Sprintf("n%03d", i)
		cluster.Nodes = append(cluster.Nodes, node(name))
		cluster.Pods = append(cluster.Pods, NewPod(avoiding(apiPod("ads/own-"+name, ""), name)), NewPod(avoiding(apiPod("ads/same-"+name, ""), "n000")))
	}
	last := cluster.Pods[2*count-2]
	first := build(t, twoTeams, cluster, History{})
	const mentionBudget, sampleSize = 250_000, 24
	mentions := 0
	for _, n := range first.Snapshot.Nodes {
		mentions += len(n.Labels)
	}
	for _, app := range first.Snapshot.Apps {
		allowed := first.allowed(&app.Requests[0])
		mentions += len(app.Requests[0].Nodes)
		if avoided, own := strings.CutPrefix(app.ID, "ads/Pod/own-"); own && (len(allowed) < sampleSize || slices.Contains(allowed, avoided)) ||
			!own && len(allowed) != count-1 {
			t.Fatalf("%s is allowed on %q", app.ID, allowed)
		}
	}
	if most := mentionBudget + count*sampleSize; mentions > most {
		t.Errorf("nodes are mentioned %d times, want at most %d", mentions, most)
	}

	outside := slices.IndexFunc(cluster.Nodes, func(n *Node) bool { return !slices.Contains(first.request(last).Nodes, n.Name) })
	claim := wire.Claim{App: last.App, Request: first.request(last).ID, Node: cluster.Nodes[outside].Name}
	if nodes := build(t, twoTeams, cluster, History{Claims: []wire.Claim{claim}}).request(last).Nodes; !slices.Contains(nodes, claim.Node) {
		t.Errorf("the claimed node %s is not among %q", claim.Node, nodes)
	}
}
