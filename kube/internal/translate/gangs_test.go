package translate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// with adds objects to a cluster as their watches would. Each is "RESOURCE.GROUP NAMESPACE/NAME", a colon and YAML.
func with(cluster Cluster, objects ...string) Cluster {
	for _, text := range objects {
		head, body, _ := strings.Cut(text, ":")
		resource, path, _ := strings.Cut(head, " ")
		object := &unstructured.Unstructured{Object: map[string]any{}}
		if err := yaml.Unmarshal([]byte("{"+body+"}"), &object.Object); err != nil {
			panic(err)
		}
		object.SetNamespace(meta(path).Namespace)
		object.SetName(meta(path).Name)
		for _, s := range Sources {
			if s.Resource.GroupResource().String() == resource {
				s.Add(&cluster, must(s.Keep(object)))
				resource = ""
			}
		}
		if resource != "" {
			panic("no source has " + resource)
		}
	}
	return cluster
}

func madeBy(apiVersion, kind, name, labels string) string {
	return fmt.Sprintf("metadata: {labels: {%s}, ownerReferences: [{controller: true, apiVersion: %s, kind: %s, name: %s, uid: u-%[4]s}]}", labels, apiVersion, kind, name)
}

func ofJob(name, labels string) string {
	return madeBy("batch/v1", "Job", name, "batch.kubernetes.io/controller-uid: u-"+name+", "+labels)
}

func TestGangsOfRealJobs(t *testing.T) {
	const (
		indexed   = "completionMode: Indexed, parallelism: 4, completions: 4"
		twoParts  = "replicatedJobs: [{name: init, replicas: 1}, {name: train, replicas: 2, template: {spec: {" + indexed + "}}"
		inSet     = "metadata: {labels: {jobset.sigs.k8s.io/jobset-name: s, jobset.sigs.k8s.io/replicatedjob-name: "
		torch     = "pytorchjobs.kubeflow.org ads/t: kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}}"
		mpi       = "mpijobs.kubeflow.org ads/m: kind: MPIJob, spec: {mpiReplicaSpecs: {Launcher: {replicas: 1}, Worker: {replicas: 2}}"
		mpiLabels = "training.kubeflow.org/operator-name: mpi-operator, training.kubeflow.org/job-name: m, training.kubeflow.org/job-role: "
		ray       = "rayclusters.ray.io ads/r: spec: {workerGroupSpecs: [{replicas: 3, minReplicas: 1, maxReplicas: 9, numOfHosts: 2}, {replicas: 5, minReplicas: 5, suspend: true}]"
		lws       = "leaderworkersets.leaderworkerset.x-k8s.io ads/l: "
		lwsSize   = `metadata: {annotations: {leaderworkerset.sigs.k8s.io/size: "3"}}`
		lwsLabels = `leaderworkerset.sigs.k8s.io/name: l, leaderworkerset.sigs.k8s.io/group-index: "1", leaderworkerset.sigs.k8s.io/worker-index: `
		bound     = "spec: {nodeName: n1}"
	)
	job, ofSet := ofJob("j", ""), ofJob("s-train-0", "jobset.sigs.k8s.io/jobset-name: s")
	torchPod := func(labels string) string { return madeBy("kubeflow.org/v1", "PyTorchJob", "t", labels) }
	leader := madeBy("apps/v1", "StatefulSet", "l", lwsLabels+`"0"`)
	type list = []string
	for name, c := range map[string]struct {
		pod, objects list
		want         string
	}{
		"a Job of tasks":            {list{job}, list{"jobs.batch ads/j: spec: {parallelism: 4, completions: 4}"}, "Job/j 0"},
		"an indexed Job":            {list{job}, list{"jobs.batch ads/j: spec: {" + indexed + "}"}, "Job/j 4"},
		"with one index done":       {list{job}, list{"jobs.batch ads/j: spec: {" + indexed + "}, status: {succeeded: 1}"}, "Job/j 3"},
		"indexes in waves":          {list{job}, list{"jobs.batch ads/j: spec: {completionMode: Indexed, parallelism: 4, completions: 40}"}, "Job/j 0"},
		"independent indexes":       {list{job}, list{"jobs.batch ads/j: spec: {backoffLimitPerIndex: 1, " + indexed + "}"}, "Job/j 0"},
		"a Job written for Kueue":   {list{job}, list{"jobs.batch ads/j: metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {parallelism: 3}"}, "Job/j 3"},
		"Kueue's least parallelism": {list{job}, list{`jobs.batch ads/j: metadata: {annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}}, spec: {parallelism: 9}`}, "Job/j 2"},
		"a size of the pod's own":   {list{job, `metadata: {annotations: {preemptd.io/gang-size: "1"}}`}, list{"jobs.batch ads/j: spec: {" + indexed + "}"}, "Job/j 1"},

		"a JobSet": {list{ofSet}, list{"jobsets.jobset.x-k8s.io ads/s: spec: {" + twoParts + "}]}"}, "JobSet/s 9"},
		"its coordinator": {
			list{ofSet, "{metadata: {labels: {jobset.sigs.k8s.io/coordinator: s-train-0-0.s}}, spec: {hostname: s-train-0-0, subdomain: s}}"},
			list{"jobsets.jobset.x-k8s.io ads/s: spec: {" + twoParts + "}]}"}, "JobSet/s 9 head",
		},
		"a JobSet in order":    {list{ofSet}, list{"jobsets.jobset.x-k8s.io ads/s: spec: {startupPolicy: {startupPolicyOrder: InOrder}, " + twoParts + "}]}"}, "JobSet/s 1"},
		"before its dependent": {list{ofSet}, list{"jobsets.jobset.x-k8s.io ads/s: spec: {" + twoParts + ", dependsOn: [{name: init}]}]}"}, "JobSet/s 1"},
		"after its dependency": {list{ofSet}, list{
			"jobsets.jobset.x-k8s.io ads/s: spec: {" + twoParts + ", dependsOn: [{name: init}]}]}",
			"jobs.batch ads/s-init-0: " + inSet + `init}}, status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}`,
			"jobs.batch ads/s-train-0: " + inSet + "train}}, spec: {" + indexed + "}",
		}, "JobSet/s 8"},
		"exclusive, leaders only": {list{ofSet}, list{"jobsets.jobset.x-k8s.io ads/s: metadata: {annotations: {" + jobSetExclusive + ": rack}}, spec: {" + twoParts + "}]}"}, "JobSet/s 3"},

		"a PyTorchJob's master": {list{torchPod("training.kubeflow.org/job-role: master")}, list{torch + "}"}, "PyTorchJob/t 4 head"},
		"an elastic one":        {list{torchPod("")}, list{torch + ", elasticPolicy: {minReplicas: 2}}"}, "PyTorchJob/t 2"},
		"minAvailable":          {list{torchPod("")}, list{torch + ", runPolicy: {schedulingPolicy: {minAvailable: 3}}}"}, "PyTorchJob/t 3"},
		"an MPI launcher":       {list{ofJob("m-launcher", mpiLabels+"launcher")}, list{mpi + "}"}, "MPIJob/m 3 head"},
		"a launcher made later": {list{madeBy("kubeflow.org/v2beta1", "MPIJob", "m", mpiLabels+"worker")}, list{mpi + ", launcherCreationPolicy: WaitForWorkersReady}"}, "MPIJob/m 2"},

		"a Ray head":      {list{madeBy("ray.io/v1", "RayCluster", "r", "ray.io/node-type: head")}, list{ray + "}"}, "RayCluster/r 7 head"},
		"autoscaling Ray": {list{madeBy("ray.io/v1", "RayCluster", "r", "ray.io/node-type: worker")}, list{ray + ", enableInTreeAutoscaling: true}"}, "RayCluster/r 3"},

		"a leader":             {list{leader, lwsSize}, list{lws}, "LeaderWorkerSet/l-1 3 head"},
		"its worker":           {list{madeBy("apps/v1", "StatefulSet", "l-1", lwsLabels+`"2"`), lwsSize}, list{lws}, "LeaderWorkerSet/l-1 3"},
		"a leader that starts": {list{leader, lwsSize}, list{lws + "spec: {startupPolicy: LeaderReady}"}, "LeaderWorkerSet/l-1 1 head"},
		"and has started":      {list{leader, lwsSize, bound}, list{lws + "spec: {startupPolicy: LeaderReady}"}, "LeaderWorkerSet/l-1 3 head"},

		"Kueue's group":        {list{`metadata: {labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: "5"}}`}, nil, "gang/g 5"},
		"Volcano's":            {list{"metadata: {annotations: {scheduling.k8s.io/group-name: g}}"}, list{"podgroups.scheduling.volcano.sh ads/g: spec: {minMember: 6}"}, "PodGroup/g 6"},
		"coscheduling's":       {list{"metadata: {labels: {scheduling.x-k8s.io/pod-group: g}}"}, list{"podgroups.scheduling.x-k8s.io ads/g: spec: {minMember: 7}"}, "PodGroup/g 7"},
		"its older labels":     {list{`metadata: {labels: {pod-group.scheduling.sigs.k8s.io/name: g, pod-group.scheduling.sigs.k8s.io/min-available: "2"}}`}, nil, "gang/g 2"},
		"a group that is gone": {list{torchPod("scheduling.x-k8s.io/pod-group: g")}, list{torch + "}"}, "PodGroup/g 4"},
	} {
		cluster := with(Cluster{Pods: []*Pod{pod("ads/p", "", c.pod...)}}, c.objects...)
		app := build(t, twoTeams, cluster, History{}).Snapshot.Apps[0]
		got := fmt.Sprint(strings.TrimPrefix(app.ID, "ads/"), " ", app.MinContainers)
		if len(app.Requests) > 0 && app.Requests[0].Master || len(app.Containers) > 0 && app.Containers[0].Master {
			got += " head"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFinishedMemberCountsTowardItsGang(t *testing.T) {
	const gang = `metadata: {labels: {preemptd.io/gang: g}, annotations: {preemptd.io/gang-size: "2"}}`
	ended := func(phase, at string) string {
		return "status: {phase: " + phase + `, containerStatuses: [{state: {terminated: {finishedAt: "2026-01-01T` + at + `:00Z"}}}]}`
	}
	const later = `metadata: {creationTimestamp: "2026-01-01T10:00:00Z"}`
	for name, c := range map[string]struct {
		done    *Pod
		waiting int
		want    int64
	}{
		"it ended beside the others": {pod("ads/done", "n1", gang, ended("Succeeded", "11:00")), 1, 1},
		"it has their controller":    {pod("ads/done", "n1", gang, ended("Succeeded", "09:30"), ownedBy("Job", "j")), 1, 1},
		"it is of an earlier run":    {pod("ads/done", "n1", gang, ended("Succeeded", "09:30"), ownedBy("Job", "old")), 1, 2},
		"it failed":                  {pod("ads/done", "n1", gang, ended("Failed", "11:00")), 1, 2},
		"a whole second wave waits":  {pod("ads/done", "n1", gang, ended("Succeeded", "11:00")), 2, 2},
	} {
		pods := []*Pod{c.done}
		for i := range c.waiting {
			pods = append(pods, pod(fmt.Sprint("ads/p", i), "", gang, later, ownedBy("Job", "j")))
		}
		if got := build(t, twoTeams, Cluster{Pods: pods}, History{}).Snapshot.Apps[0].MinContainers; got != c.want {
			t.Errorf("%s: the gang needs %d, want %d", name, got, c.want)
		}
	}
}

func TestPodSeenBeforeItsJobWaitsForIt(t *testing.T) {
	p := pod("ads/p", "", ofJob("j", ""))
	if build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{Now: morning.Add(time.Second)}).request(p) != nil {
		t.Error("the pod has a request before its gang's size is known")
	}
	if late := build(t, twoTeams, Cluster{Pods: []*Pod{p}}, History{Now: morning.Add(time.Minute)}); late.request(p) == nil || len(late.Remarks) != 1 {
		t.Errorf("got %+v and %+v", late.Snapshot.Apps, late.Remarks)
	}
}
