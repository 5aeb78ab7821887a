package translate

import (
	"cmp"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/preemptd/preemptd/kube/internal/jobs"
	"github.com/preemptd/preemptd/wire"
)

const (
	kueueQueue          = "kueue.x-k8s.io/queue-name"
	kueueMinParallelism = "kueue.x-k8s.io/job-min-parallelism"
	jobSetExclusive     = "alpha.jobset.sigs.k8s.io/exclusive-topology"
	jobSetBySelector    = "alpha.jobset.sigs.k8s.io/node-selector"
	leaderSetExclusive  = "leaderworkerset.sigs.k8s.io/exclusive-topology"
)

// Workload is what the bridge keeps of an object that makes or groups pods, such as a Job or a PodGroup.
type Workload struct {
	metav1.ObjectMeta
	id string
	// size is how many pods must run together, or 0 if they are no gang.
	size int64
	// first, if it is not 0, is how many of them exist until one has been bound.
	first int64
	// countsFinished is true when size already leaves out the pods that have succeeded.
	countsFinished bool
	// Job is nil for a kind whose controller does not judge how its pods end.
	Job *jobs.Job
	// rayJob is the id of the RayJob that made a RayCluster.
	rayJob string
	// choice is the queue that its labels ask for.
	choice queueChoice
	// implied says why a Job that states no size counts as a gang, or is "".
	implied string
	// needs is what all its pods together count against a ResourceQuota, for the kinds that make them in stages.
	needs wire.Resources

	// parts are a JobSet's replicated jobs.
	parts []jobSetJobs
	// jobSet, part and remaining place a Job in its JobSet.
	jobSet, part string
	remaining    int64
}

func newWorkload(object metav1.Object, kind string) *Workload {
	return &Workload{ObjectMeta: identity(object), id: ownerID(object.GetNamespace(), kind, object.GetName()), choice: readChoice(object.GetLabels())}
}

// NewJob keeps what the bridge needs of a Job. Most Jobs are independent tasks,
// and to take one whole for the sake of one pod would waste the rest.
func NewJob(job *batchv1.Job) *Workload {
	w := newWorkload(job, "Job")
	w.remaining, w.countsFinished = podsAtOnce(&job.Spec, &job.Status), true
	if name := job.Labels[jobSetName]; name != "" && job.DeletionTimestamp == nil {
		w.jobSet, w.part = ownerID(job.Namespace, "JobSet", name), job.Labels[jobSetPart]
	}
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	allAtOnce := ptr.Deref(job.Spec.CompletionMode, "") == batchv1.IndexedCompletion &&
		ptr.Equal(job.Spec.Completions, &parallelism) && job.Spec.BackoffLimitPerIndex == nil
	switch least, err := strconv.ParseInt(cmp.Or(job.Annotations[GangSizeAnnotation], job.Annotations[kueueMinParallelism]), 10, 32); {
	case err == nil && least > 0:
		w.size = min(least, w.remaining)
	case parallelism > 1 && allAtOnce:
		w.size, w.implied = w.remaining, "it is Indexed and runs all its completions at once"
	case parallelism > 1 && job.Labels[kueueQueue] != "":
		w.size, w.implied = w.remaining, "it has the label "+kueueQueue
	}
	return w
}

// podsAtOnce is how many pods the Job controller now wants.
func podsAtOnce(spec *batchv1.JobSpec, status *batchv1.JobStatus) int64 {
	for _, condition := range status.Conditions {
		if (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobSuccessCriteriaMet) && condition.Status == "True" {
			return 0
		}
	}
	wanted := ptr.Deref(spec.Parallelism, 1)
	if spec.Completions != nil {
		wanted = min(wanted, *spec.Completions-status.Succeeded)
	} else if status.Succeeded > 0 {
		wanted = status.Active
	}
	return int64(max(wanted, 0))
}

type jobSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		StartupPolicy struct {
			Order string `json:"startupPolicyOrder"`
		} `json:"startupPolicy"`
		ReplicatedJobs []struct {
			Name      string                  `json:"name"`
			Replicas  int32                   `json:"replicas"`
			Template  batchv1.JobTemplateSpec `json:"template"`
			DependsOn []dependency            `json:"dependsOn"`
		} `json:"replicatedJobs"`
	} `json:"spec"`
}

type dependency struct {
	Status string `json:"status"`
}

type jobSetJobs struct {
	name           string
	jobs, podsEach int64
	// deferred Jobs are made only when others are ready or complete.
	deferred bool
	// each is what one pod counts against a ResourceQuota. It is nil for Jobs that start when others have ended.
	each wire.Resources
	// leaderFirst Jobs get their other pods only when the first is bound.
	leaderFirst bool
}

func newJobSet(set *jobSet) *Workload {
	w := newWorkload(set, "JobSet")
	w.countsFinished = true
	exclusive := func(meta metav1.ObjectMeta) bool {
		return metav1.HasAnnotation(meta, jobSetExclusive) && !metav1.HasAnnotation(meta, jobSetBySelector)
	}
	for i, part := range set.Spec.ReplicatedJobs {
		var each wire.Resources
		if !slices.Contains(part.DependsOn, dependency{"Complete"}) {
			each = quotaCharge(&part.Template.Spec.Template.Spec)
		}
		w.parts = append(w.parts, jobSetJobs{
			each: each, name: part.Name, jobs: int64(part.Replicas), podsEach: podsAtOnce(&part.Template.Spec, &batchv1.JobStatus{}),
			deferred:    len(part.DependsOn) > 0 || i > 0 && set.Spec.StartupPolicy.Order == "InOrder",
			leaderFirst: exclusive(set.ObjectMeta) || exclusive(part.Template.ObjectMeta),
		})
	}
	return w
}

// withJobs returns a JobSet with the size that it has now. Waiting for the pods
// of a Job that cannot yet be made would keep the earlier ones from ever starting.
func (w *Workload) withJobs(jobs []*Workload) *Workload {
	byPart := map[string][]*Workload{}
	for _, job := range jobs {
		byPart[job.part] = append(byPart[job.part], job)
	}
	sized := *w
	sized.needs = wire.Resources{}
	for _, part := range w.parts {
		count := func(jobs, pods int64) {
			sized.size = min(sized.size+jobs*pods, maxGangSize)
			if part.leaderFirst {
				pods = min(pods, 1)
			}
			sized.first = min(sized.first+jobs*pods, maxGangSize)
		}
		made := byPart[part.name]
		addTimes(sized.needs, part.each, max(part.jobs-int64(len(made)), 0)*part.podsEach)
		if len(made) > 0 || !part.deferred {
			count(max(part.jobs-int64(len(made)), 0), part.podsEach)
		}
		for _, job := range made {
			count(1, job.remaining)
			addTimes(sized.needs, part.each, job.remaining)
		}
	}
	return &sized
}

type kubeflowReplicas map[string]struct {
	Replicas *int32                 `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`
}

type trainingJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		PyTorch       kubeflowReplicas `json:"pytorchReplicaSpecs"`
		TensorFlow    kubeflowReplicas `json:"tfReplicaSpecs"`
		XGBoost       kubeflowReplicas `json:"xgbReplicaSpecs"`
		Paddle        kubeflowReplicas `json:"paddleReplicaSpecs"`
		JAX           kubeflowReplicas `json:"jaxReplicaSpecs"`
		MPI           kubeflowReplicas `json:"mpiReplicaSpecs"`
		LauncherStart string           `json:"launcherCreationPolicy"`
		ElasticPolicy struct {
			MinReplicas int32 `json:"minReplicas"`
		} `json:"elasticPolicy"`
		RunPolicy struct {
			SchedulingPolicy struct {
				MinAvailable int32 `json:"minAvailable"`
			} `json:"schedulingPolicy"`
		} `json:"runPolicy"`
	} `json:"spec"`
}

func newTrainingJob(job *trainingJob) *Workload {
	w, spec := newWorkload(job, job.Kind), &job.Spec
	for _, roles := range []kubeflowReplicas{spec.PyTorch, spec.TensorFlow, spec.XGBoost, spec.Paddle, spec.JAX, spec.MPI} {
		for _, role := range roles {
			w.size += int64(ptr.Deref(role.Replicas, 1))
		}
	}
	if spec.LauncherStart == "WaitForWorkersReady" {
		w.first, w.needs = w.size-1, wire.Resources{}
		for _, role := range spec.MPI {
			addTimes(w.needs, quotaCharge(&role.Template.Spec), int64(ptr.Deref(role.Replicas, 1)))
		}
	}
	if least := spec.RunPolicy.SchedulingPolicy.MinAvailable; least > 0 {
		w.size = min(w.size, int64(least))
	} else if least := spec.ElasticPolicy.MinReplicas; least > 0 {
		w.size = min(w.size, int64(least))
	}
	return w
}

type rayCluster struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Autoscaling  bool `json:"enableInTreeAutoscaling"`
		WorkerGroups []struct {
			Suspend     bool   `json:"suspend"`
			Replicas    int32  `json:"replicas"`
			MinReplicas int32  `json:"minReplicas"`
			MaxReplicas *int32 `json:"maxReplicas"`
			Hosts       *int32 `json:"numOfHosts"`
		} `json:"workerGroupSpecs"`
	} `json:"spec"`
}

// newRayCluster counts as KubeRay does for a gang scheduler.
func newRayCluster(cluster *rayCluster) *Workload {
	w := newWorkload(cluster, "RayCluster")
	w.size = 1
	if owner := metav1.GetControllerOfNoCopy(cluster); owner != nil && owner.Kind == "RayJob" {
		w.rayJob = ownerID(cluster.Namespace, owner.Kind, owner.Name)
	}
	for _, group := range cluster.Spec.WorkerGroups {
		replicas := group.MinReplicas
		if !cluster.Spec.Autoscaling {
			replicas = max(replicas, group.Replicas)
		}
		if replicas = min(replicas, ptr.Deref(group.MaxReplicas, replicas)); !group.Suspend {
			w.size = min(w.size+int64(replicas)*int64(ptr.Deref(group.Hosts, 1)), maxGangSize)
		}
	}
	return w
}

func newRayJob(job *metav1.PartialObjectMetadata) *Workload { return newWorkload(job, "RayJob") }

type leaderWorkerSet struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		StartupPolicy string `json:"startupPolicy"`
		Group         struct {
			Size   int32                   `json:"size"`
			Leader *corev1.PodTemplateSpec `json:"leaderTemplate"`
			Worker corev1.PodTemplateSpec  `json:"workerTemplate"`
		} `json:"leaderWorkerTemplate"`
	} `json:"spec"`
}

// newLeaderWorkerSet leaves the size to the pods, since it differs among groups during a rollout.
func newLeaderWorkerSet(set *leaderWorkerSet) *Workload {
	w := newWorkload(set, "LeaderWorkerSet")
	if set.Spec.StartupPolicy == "LeaderReady" || metav1.HasAnnotation(set.ObjectMeta, leaderSetExclusive) {
		group := &set.Spec.Group
		w.first, w.needs = 1, quotaCharge(&cmp.Or(group.Leader, &group.Worker).Spec)
		addTimes(w.needs, quotaCharge(&group.Worker.Spec), int64(group.Size)-1)
	}
	return w
}

// podGroup is Volcano's or the coscheduling plugin's.
type podGroup struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		MinMember int32 `json:"minMember"`
	} `json:"spec"`
}

func newPodGroup(group *podGroup) *Workload {
	w := newWorkload(group, "PodGroup")
	w.size = int64(group.Spec.MinMember)
	return w
}
