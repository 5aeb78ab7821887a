package translate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/wire"
)

func TestResourcesAsTheSchedulerCountsThem(t *testing.T) {
	for name, c := range map[string]struct {
		edit string
		cpu  int64
	}{
		"plain":                   {"{}", 1000},
		"a fraction rounds up":    {"spec: {containers: [{resources: {requests: {cpu: 100u}}}]}", 1},
		"a larger init container": {"spec: {initContainers: [{resources: {requests: {cpu: 3}}}]}", 3000},
		"a sidecar":               {"spec: {initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 3}}}]}", 4000},
		"init after a sidecar":    {"spec: {initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 1}}}, {resources: {requests: {cpu: 5}}}]}", 6000},
		"overhead":                {"spec: {overhead: {cpu: 250m}}", 1250},
		"pod-level resources":     {"spec: {resources: {requests: {cpu: 7}}}", 7000},
		"a shrink not yet made":   {"status: {containerStatuses: [{name: main, resources: {requests: {cpu: 2}}}]}", 2000},
	} {
		p := pod("ads/p", "n1", c.edit)
		_, container := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).container(p)
		if diff := cmp.Diff(wire.Resources{"cpu": c.cpu, "pods": 1}, container.Resources); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAppsAndQueues(t *testing.T) {
	const gang = `metadata: {labels: {preemptd.io/gang: g}, annotations: {preemptd.io/gang-size: "2"}}`
	for _, c := range []struct {
		pod              *Pod
		more, app, queue string
	}{
		{pod: pod("ads/p", "n1", ownedBy("Job", "j")), app: "ads/Job/j", queue: "ads"},
		{pod: pod("batch-2/p", "n1"), app: "batch-2/Pod/p", queue: "batch"},
		{pod: pod("batch/p", "n1"), more: "keepOwnerless: true", app: systemApp},
		{pod: pod("kube-system/p", "n1", ownedBy("Job", "j")), app: systemApp},
		{pod: pod("ads/p", "n1", "metadata: {annotations: {kubernetes.io/config.mirror: x}}"), app: systemApp},
		{pod: pod("ads/p", "n1", ownedBy("DaemonSet", "logs")), app: systemApp},
		{pod: pod("ads/p", "n1", "spec: {priorityClassName: system-cluster-critical, priority: 2000000000}"), app: systemApp},
		{pod: pod("ads/p", "n1", "spec: {priority: 1000000000}"), app: "ads/Pod/p", queue: "ads"},
		{pod: pod("ads/p", "n1", ownedBy("DaemonSet", "invented")), app: "ads/DaemonSet/invented", queue: "ads"},
		{pod: pod("batch/p", "n1", ownedBy("DaemonSet", "logs")), app: "batch/DaemonSet/logs", queue: "batch"},
		{pod: pod("ads/p", "n1", gang), app: "ads/gang/g", queue: "ads"},
		{pod: pod("batch/p", "n1", gang), app: "batch/gang/g", queue: "batch"},
		{pod: pod("batch/p", "n1", ownedBy("gang", "g")), app: "batch/Owner/" + digest("gang", "g"), queue: "batch"},
		{pod: pod("batch/p", "n1", `metadata: {labels: {preemptd.io/queue: ads, preemptd.io/protected: "true"}}`), app: "batch/Pod/p", queue: "batch"},
	} {
		cluster := Cluster{Pods: []*Pod{c.pod}, DaemonSets: []*DaemonSet{NewDaemonSet(&appsv1.DaemonSet{ObjectMeta: meta("ads/logs")})}}
		app, container := build(t, twoTeams+c.more, cluster, History{}).container(c.pod)
		if app.ID != c.app || app.Queue != c.queue || container.Protected || container.Master {
			t.Errorf("got %+v, want the app %q in the queue %q", app, c.app, c.queue)
		}
	}
}

func TestWarnedPodKeepsItsApp(t *testing.T) {
	before, after := pod("batch/p", "n1", ownedBy("Job", "j")), pod("batch/p", "n1")
	history := History{Warned: map[string]Membership{before.ID: before.Membership}}
	if app, _ := build(t, twoTeams+"keepOwnerless: true", Cluster{Pods: []*Pod{after}}, history).container(after); app.ID != "batch/Job/j" {
		t.Errorf("the pod moved to %q", app.ID)
	}
}

func TestContainerFacts(t *testing.T) {
	p := pod("ads/p", "n1", ownedBy("Job", "j"), `
metadata:
  labels: {batch.kubernetes.io/job-completion-index: "3"}
  annotations: {preemptd.io/checkpointable: "true", preemptd.io/grace: 2m, preemptd.io/checkpointed-at: "2026-01-01T11:30:00+02:00"}
  deletionTimestamp: "2026-01-01T10:00:45Z"
  deletionGracePeriodSeconds: 45
spec: {priority: 7}
status:
  startTime: "2026-01-01T09:02:00Z"
  conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T09:01:00Z"}]`)
	want := []wire.App{{
		ID: "ads/Job/j", Queue: "ads", User: "ads", Priority: 7, SubmittedAt: morning,
		Grace: wire.Duration(2 * time.Minute), OnPreempt: wire.OnPreemptCheckpoint,
		Containers: []wire.Container{{
			ID: "ads/p/u-p", Node: "n1", Resources: wire.Resources{"cpu": 1000, "pods": 1}, Priority: 7,
			StartedAt: morning.Add(time.Minute), Task: "3", Checkpointable: true, CheckpointedAt: morning.Add(30 * time.Minute),
			TerminatingSince: morning.Add(time.Hour), TerminationGrace: wire.Duration(45 * time.Second),
		}},
	}}
	if diff := cmp.Diff(want, build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).Snapshot.Apps); diff != "" {
		t.Error(diff)
	}
}

func TestEndlessTerminationStillCounts(t *testing.T) {
	p := pod("ads/p", "n1", `metadata: {deletionTimestamp: "2027-01-01T09:00:00Z", deletionGracePeriodSeconds: 31536000}`)
	if _, c := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).container(p); !c.TerminatingSince.IsZero() || !c.Protected {
		t.Errorf("a pod with a year to stop counts as leaving, or can be a victim: %+v", c)
	}
	end := morning.AddDate(1, 0, 0)
	_, c := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{Now: end.Add(-time.Minute)}).container(p)
	if !c.TerminatingSince.Add(time.Duration(c.TerminationGrace)).Equal(end) || c.Protected {
		t.Errorf("a pod with a minute left is not leaving: %+v", c)
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	snapshot := build(t, twoTeams, Cluster{
		Nodes: []*Node{
			node("cordoned", "spec: {unschedulable: true}"),
			node("dead", "status: {conditions: [{type: Ready, status: Unknown}]}"),
			node("n1", "spec: {taints: [{key: preemptd.io/hold, value: k, effect: NoSchedule}]}"),
			node("unready", `status: {conditions: [{type: Ready, status: "False"}]}`),
		},
		Pods: []*Pod{
			pod("ads/done", "n1", "status: {phase: Succeeded}"),
			pod("ads/failed", "", "status: {phase: Failed}"),
			pod("ads/on-dead", "dead"),
			pod("ads/on-gone", "gone"),
			pod("ads/gated", "", "spec: {schedulingGates: [{name: wait}]}"),
			pod("ads/deleted", "", `metadata: {deletionTimestamp: "2026-01-01T10:00:00Z"}`),
			pod("other/waiting", ""),
		},
	}, History{}).Snapshot
	if len(snapshot.Apps) > 0 {
		t.Errorf("got %+v", snapshot.Apps)
	}
	var nodes []string
	for _, n := range snapshot.Nodes {
		nodes = append(nodes, fmt.Sprint(n.ID, " ", n.Unschedulable, " ", n.Capacity["pods"]))
	}
	if diff := cmp.Diff([]string{"cordoned true 110", "n1 false 110", "unready true 110"}, nodes); diff != "" {
		t.Error(diff)
	}
	build(t, twoTeams, Cluster{Nodes: []*Node{}, Pods: []*Pod{pod("ads/p", "")}}, History{})
}

func TestBudgets(t *testing.T) {
	budget := func(path string, edits ...string) *Budget {
		return NewBudget(edited(&policyv1.PodDisruptionBudget{ObjectMeta: meta(path)}, edits...))
	}
	const web, unready = "metadata: {labels: {app: web}}", "status: {conditions: []}"
	budgets := []*Budget{
		budget("ads/web", "spec: {selector: {matchLabels: {app: web}}}", "status: {disruptionsAllowed: 2}"),
		budget("ads/tier", "spec: {selector: {matchExpressions: [{key: tier, operator: Exists}]}, unhealthyPodEvictionPolicy: AlwaysAllow}"),
		budget("ads/nothing"),
		budget("batch/all", "metadata: {generation: 2}", "spec: {selector: {}}", "status: {observedGeneration: 1, disruptionsAllowed: 5}"),
	}
	for name, c := range map[string]struct {
		pod       *Pod
		budget    string
		protected bool
	}{
		"selected":              {pod: pod("ads/p", "n1", web), budget: "ads/web"},
		"not selected":          {pod: pod("ads/p", "n1")},
		"an empty selector":     {pod: pod("batch/p", "n1", web), budget: "batch/all"},
		"not yet running":       {pod: pod("ads/p", "n1", web, "status: {phase: Pending}")},
		"unready":               {pod: pod("ads/p", "n1", web, unready), budget: "ads/web"},
		"unready, AlwaysAllow":  {pod: pod("ads/p", "n1", "metadata: {labels: {tier: a}}", unready)},
		"two budgets":           {pod: pod("ads/p", "n1", web, "metadata: {labels: {tier: a}}"), budget: "ads/(overlapping)"},
		"refused a moment back": {pod: pod("ads/refused", "n1"), protected: true},
	} {
		result := build(t, twoTeams, Cluster{Pods: []*Pod{c.pod}, Budgets: budgets}, History{Refused: map[string]bridge.Setback{"ads/refused/u-refused": {}}})
		if _, got := result.container(c.pod); got.Budget != c.budget || got.Protected != c.protected {
			t.Errorf("%s: got %+v", name, got)
		}
		want := map[string][]wire.Budget{"": {}, "ads/web": {{Name: "ads/web", Allowed: 2}}, "batch/all": {{Name: "batch/all"}}, "ads/(overlapping)": {{Name: "ads/(overlapping)"}}}[c.budget]
		if diff := cmp.Diff(want, result.Snapshot.Budgets); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestBudgetWithALongName(t *testing.T) {
	budget := NewBudget(edited(&policyv1.PodDisruptionBudget{ObjectMeta: meta("ads/" + strings.Repeat("b", 600))}, "spec: {selector: {}}"))
	p := pod("ads/p", "n1")
	if _, c := build(t, twoTeams, Cluster{Pods: []*Pod{p}, Budgets: []*Budget{budget}}, History{}).container(p); c.Budget == "" {
		t.Error("the pod has no budget")
	}
}

func TestNomineeWithNoQueueTakesItsRoom(t *testing.T) {
	p := pod("kube-system/p", "", "status: {nominatedNodeName: n1}")
	if app, c := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).container(p); c == nil || c.Node != "n1" || app.Queue != "" {
		t.Errorf("got %+v", app)
	}
}

func TestOneMembersObstacleHoldsBackItsGang(t *testing.T) {
	const gang = `metadata: {labels: {preemptd.io/gang: g}, annotations: {preemptd.io/gang-size: "2"}}`
	plain, odd := pod("ads/a", "", gang), pod("ads/b", "", gang, "spec: {resourceClaims: [{name: gpu}]}")
	if !build(t, twoTeams, Cluster{Pods: []*Pod{plain, odd}}, History{}).request(plain).NoPreempt {
		t.Error("the other member may take victims")
	}
}

func TestGangLabelDoesNotStretchABudget(t *testing.T) {
	const gang, web = `metadata: {labels: {preemptd.io/gang: g}, annotations: {preemptd.io/gang-size: "3"}}`, "metadata: {labels: {app: web}}"
	for name, c := range map[string]struct {
		others  string
		allowed int32
		want    string
	}{
		"one member is guarded":       {"{}", 0, "ads/gang/g: 2 of 2, ads/gang/g/guarded: 0 of 1, "},
		"its budget would let it go":  {"{}", 1, "ads/gang/g: 3 of 3, "},
		"the budget covers all three": {web, 1, "ads/gang/g: 3 of 3, "},
	} {
		budget := edited(&policyv1.PodDisruptionBudget{ObjectMeta: meta("ads/web")}, "spec: {selector: {matchLabels: {app: web}}}")
		budget.Status.DisruptionsAllowed = c.allowed
		pods := []*Pod{pod("ads/a", "n1", gang, web), pod("ads/b", "n1", gang, c.others), pod("ads/c", "n1", gang, c.others)}
		got := ""
		for _, app := range build(t, twoTeams, Cluster{Pods: pods, Budgets: []*Budget{NewBudget(budget)}}, History{}).Snapshot.Apps {
			got += fmt.Sprintf("%s: %d of %d, ", app.ID, app.MinContainers, len(app.Containers))
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestMoreResourceNamesThanTheServiceTakes(t *testing.T) {
	rich := apiNode("n1")
	for i := range 100 {
		rich.Status.Allocatable[corev1.ResourceName(fmt.Sprintf("example.com/r%02d", i))] = resource.MustParse("1")
	}
	asking := func(name string) *Pod {
		return pod("ads/"+name, "", "spec: {overhead: {example.com/"+name+": 1}}")
	}
	inQuota, early, late, nowhere := asking("r99"), asking("r00"), asking("r98"), asking("none")
	result := build(t, strings.Replace(twoTeams, "cpu: 4", "example.com/r99: 1", 1),
		Cluster{Nodes: []*Node{NewNode(rich)}, Pods: []*Pod{inQuota, early, late, nowhere}}, History{})
	if result.request(inQuota).NoPreempt || result.request(early).NoPreempt || !result.request(late).NoPreempt {
		t.Errorf("only the pod that asks for an untracked resource should take no victims: %+v", result.Snapshot.Apps)
	}
	if nodes := result.allowed(result.request(nowhere)); len(nodes) > 0 {
		t.Errorf("a pod that asks for what no node has is allowed on %q", nodes)
	}
}

func TestNoPodSpoilsTheSnapshot(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "true", "2", "-1", "99999999999", "5m", "-5m", "2000000h", "a\x00b", "\xff", "Job", strings.Repeat("x", 600),
		"0000-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "1970-01-01T00:00:00+01:00", "2026-01-01T00:00:00Z",
	}))
	quantities := rapid.MapOfN(
		rapid.SampledFrom([]corev1.ResourceName{"cpu", "memory", "pods", "example.com/a", corev1.ResourceName(strings.Repeat("d", 253) + "/a")}),
		rapid.Map(rapid.SampledFrom([]string{"0", "1n", "1500m", "-1", "8Ei", "9223372036854775807", "1e400"}), resource.MustParse), 0, 3)
	moment := rapid.Map(rapid.Int64Range(-1<<36, 1<<38), func(seconds int64) metav1.Time { return metav1.Unix(seconds, 0) })
	rapid.Check(t, func(t *rapid.T) {
		odd := apiNode("odd")
		odd.Status.Allocatable = quantities.Draw(t, "allocatable")
		cluster := Cluster{Nodes: []*Node{node("n1"), NewNode(odd)}}
		for i := range rapid.IntRange(1, 12).Draw(t, "pods") {
			p := apiPod(fmt.Sprint(rapid.SampledFrom([]string{"ads", "batch", "other"}).Draw(t, "namespace"), "/", strings.Repeat("p", 200), i),
				rapid.SampledFrom([]string{"", "n1", "odd", "gone"}).Draw(t, "node"))
			p.Spec.Containers[0].Resources.Requests = quantities.Draw(t, "requests")
			p.Labels = map[string]string{GangLabel: rapid.SampledFrom([]string{"", "", "g"}).Draw(t, "gang")}
			p.Annotations = rapid.MapOf(rapid.SampledFrom([]string{
				GangSizeAnnotation, GraceAnnotation, CheckpointableAnnotation, CheckpointedAtAnnotation, TaskAnnotation,
			}), text).Draw(t, "annotations")
			p.OwnerReferences = []metav1.OwnerReference{{Kind: text.Draw(t, "kind"), Name: text.Draw(t, "owner"), Controller: new(rapid.Bool().Draw(t, "controls"))}}
			p.Status.StartTime = new(moment.Draw(t, "start"))
			if rapid.Bool().Draw(t, "deleted") {
				seconds := rapid.Int64Min(0).Draw(t, "seconds")
				p.DeletionGracePeriodSeconds, p.DeletionTimestamp = &seconds, new(metav1.NewTime(morning.Add(time.Duration(seconds)*time.Second)))
			}
			cluster.Pods = append(cluster.Pods, NewPod(p))
		}
		forward := build(t, twoTeams, cluster, History{})
		slices.Reverse(cluster.Pods)
		slices.Reverse(cluster.Nodes)
		if diff := cmp.Diff(forward.Snapshot, build(t, twoTeams, cluster, History{}).Snapshot); diff != "" {
			t.Fatalf("the order of the caches changed the snapshot: %s", diff)
		}
	})
}
