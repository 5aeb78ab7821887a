package translate

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestALaterPodMakesNoGangOfThoseThatRun(t *testing.T) {
	running := []*Pod{pod("ads/a", "n1", ofJob("j", "")), pod("ads/b", "n1", ofJob("j", ""))}
	for _, node := range []string{"", "n1"} {
		late := pod("ads/0", node, ofJob("j", ""), `metadata: {annotations: {preemptd.io/gang-size: "3"}}`)
		cluster := with(Cluster{Pods: append([]*Pod{late}, running...)}, "jobs.batch ads/j: spec: {parallelism: 2, completions: 2}")
		if gangs := build(t, twoTeams, cluster, History{}).Gangs; len(gangs) > 0 {
			t.Errorf("with the later pod on %q, the gangs are %v", node, gangs)
		}
	}
}

func TestOnlyADeploymentThatSavesNothingIsStateless(t *testing.T) {
	replica := madeBy("apps/v1", "ReplicaSet", "r", "pod-template-hash: x")
	for i, c := range []struct {
		edits []string
		want  bool
	}{
		{[]string{replica}, true},
		{[]string{replica, `metadata: {annotations: {preemptd.io/checkpointable: "true"}}`}, false},
		{[]string{madeBy("apps/v1", "StatefulSet", "s", "")}, false},
		{[]string{ofJob("j", "")}, false},
	} {
		p := pod("ads/p", "n1", c.edits...)
		if app, _ := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{}).container(p); app.Stateless != c.want {
			t.Errorf("case %d: stateless is %t", i, app.Stateless)
		}
	}
}

func TestQuotaCapsOnlyAGangThatItKeepsIncomplete(t *testing.T) {
	const leaders = `leaderworkersets.leaderworkerset.x-k8s.io ads/l: spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 3,
		leaderTemplate: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}, workerTemplate: {spec: {containers: [{resources: {limits: {cpu: 4}}}]}}}}`
	leader := func(group int) *Pod {
		return pod(fmt.Sprint("ads/l-", group), "", `metadata: {annotations: {leaderworkerset.sigs.k8s.io/size: "3"}}`, madeBy("apps/v1", "StatefulSet", "l",
			fmt.Sprintf(`leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "%d", leaderworkerset.sigs.k8s.io/worker-index: "0"`, group)))
	}
	// Each of the two leaders lacks two workers, of 8 cores together. The value is how many are capped.
	for quota, want := range map[string]int{
		"status: {hard: {cpu: 18}, used: {cpu: 2}}":                              0,
		"status: {hard: {requests.cpu: 17}, used: {requests.cpu: 2}}":            1,
		"status: {hard: {limits.cpu: 7}}":                                        2,
		"status: {hard: {count/pods: 4}, used: {count/pods: 3}}":                 2,
		"status: {hard: {services: 0, memory: 1}}":                               0,
		"spec: {scopes: [NotTerminating]}, status: {hard: {pods: 0}}":            2,
		"spec: {scopes: [Terminating]}, status: {hard: {pods: 0}}":               0,
		"spec: {scopes: [BestEffort]}, status: {hard: {pods: 0}}":                0,
		"spec: {scopes: [NotBestEffort]}, status: {hard: {pods: 0}}":             2,
		priorityScope(corev1.ScopeSelectorOpIn) + "status: {hard: {pods: 0}}":    0,
		priorityScope(corev1.ScopeSelectorOpNotIn) + "status: {hard: {pods: 0}}": 2,
	} {
		pods := []*Pod{leader(0), leader(1), pod("ads/single", "")}
		result, capped := build(t, twoTeams, with(Cluster{Pods: pods}, leaders, "resourcequotas ads/q: "+quota), History{}), 0
		for _, p := range pods {
			capped += len(result.request(p).Caps)
		}
		if capped != want {
			t.Errorf("%s: %d requests are capped, want %d", quota, capped, want)
		}
	}
}

func priorityScope(operator corev1.ScopeSelectorOperator) string {
	return fmt.Sprintf("spec: {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: %s, values: [high]}]}}, ", operator)
}
