//go:build kube

package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/internal/testing/live"
)

const (
	gpu = "nvidia.com/gpu"
	// packing is the scheduler's configuration in every arm: the usual one for GPUs, with no back-off that would last minutes of the workload.
	packing = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: -1}
podMaxBackoffSeconds: 1
profiles:
  - pluginConfig:
      - {name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated, resources: [{name: nvidia.com/gpu, weight: 1}]}}}
`
	// cacheLag is ample for a controller to hear of a change that the stage has heard of.
	cacheLag = 20 * time.Millisecond
)

// stage is a [live.Cluster]. It plays the kubelets, and keeps its record from the watch on pods.
type stage struct {
	*world
	// labels go on every Job, and hurry is told of each gated pod.
	labels map[string]string
	hurry  func(*corev1.Pod) error

	mu       sync.Mutex
	jobs     map[string]*played
	runs     []*live.Run
	failures []error
}

type played struct {
	live.Job
	running map[types.UID]*corev1.Pod
	// run is nil unless all the pods are running.
	run  *live.Run
	done bool
}

func newStage(t testing.TB) *stage {
	s := &stage{world: bareWorld(t, (*controlPlane).startAPIServer), jobs: map[string]*played{}}
	plane := s.plane
	s.must(plane.runComponent("kube-scheduler", "--config", s.file(fmt.Sprintf(packing, plane.kubeconfig))))
	s.must(plane.runComponent("kube-controller-manager", "--kube-api-qps=-1", "--controllers=job-controller"))
	for _, team := range live.Teams() {
		_, err := plane.admin.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Name}}, metav1.CreateOptions{})
		s.must(err)
	}
	capacity := gpus(live.GPUsPerNode)
	capacity[corev1.ResourcePods] = resource.MustParse("110")
	for i := range live.Nodes {
		name := fmt.Sprintf("n%02d", i)
		_, err := plane.admin.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
			Status: corev1.NodeStatus{
				Capacity: capacity, Allocatable: capacity, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		}, metav1.CreateOptions{})
		s.must(err)
	}
	go s.kubelet.watch(t.Context(), s.follow)
	return s
}

func gpus(count int) corev1.ResourceList {
	return corev1.ResourceList{gpu: *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

func (s *stage) Submit(job live.Job) error {
	s.mu.Lock()
	s.jobs[job.ID] = &played{Job: job, running: map[types.UID]*corev1.Pod{}}
	s.mu.Unlock()
	manifest := indexed(newJob(job.ID, int32(job.Nodes), 0, func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Containers[0].Resources.Limits, pod.Spec.TerminationGracePeriodSeconds = gpus(job.GPUs), new(int64(1))
	}))
	manifest.Labels = s.labels
	_, err := s.plane.admin.BatchV1().Jobs(job.Team).Create(s.Context(), manifest, metav1.CreateOptions{})
	return err
}

// Record fails if a Job has, since its work would silently be missing from one arm.
func (s *stage) Record() (runs []live.Run, err error) {
	jobs, err := s.plane.admin.BatchV1().Jobs(metav1.NamespaceAll).List(s.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range jobs.Items {
		if job.Status.Failed > 0 {
			s.failures = append(s.failures, fmt.Errorf("the Job %s has failed", job.Name))
		}
	}
	for _, run := range s.runs {
		runs = append(runs, *run)
	}
	return runs, errors.Join(s.failures...)
}

// follow begins a run when the last pod of a job is seen to run, and ends it when the first is seen not to.
func (s *stage) follow(l life) {
	s.mu.Lock()
	defer s.mu.Unlock()
	go s.kubelet.tend(s.Context(), l)
	job := s.jobs[l.Labels["app"]]
	if job == nil {
		return
	}
	_, ran := job.running[l.UID]
	switch {
	case l.gated() && s.hurry != nil:
		s.after(cacheLag, func() error { return s.hurry(l.Pod) })
	case l.running() && !ran:
		job.running[l.UID] = l.Pod
		if job.done {
			// It replaces a member that was evicted just as its gang finished.
			s.after(0, func() error { return s.complete(l.Pod) })
		} else if len(job.running) == job.Nodes {
			s.begin(job)
		}
	case !l.running() && ran:
		delete(job.running, l.UID)
		if job.run != nil {
			job.run.End, job.run.Preempted, job.run = time.Now(), !job.done, nil
		}
		if len(job.running) == 0 {
			s.after(cacheLag, func() error { return s.hurryJob(job.Job) })
		}
	}
}

func (s *stage) begin(job *played) {
	run := &live.Run{Job: job.ID, Start: time.Now()}
	job.run, s.runs = run, append(s.runs, run)
	s.after(job.Runs, func() (err error) {
		var pods []*corev1.Pod
		s.mu.Lock()
		if job.run == run {
			job.done, pods = true, slices.Collect(maps.Values(job.running))
		}
		s.mu.Unlock()
		for _, pod := range pods {
			err = errors.Join(err, s.complete(pod))
		}
		return err
	})
}

func (s *stage) complete(pod *corev1.Pod) error {
	_, err := s.plane.admin.CoreV1().Pods(pod.Namespace).Patch(s.Context(), pod.Name, types.MergePatchType,
		[]byte(`{"status": {"phase": "Succeeded"}}`), metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// hurryJob spares a Job the second, and so the minute of the workload, for which its controller
// gathers changes to pods. A change to the spec is acted on at once, and this one has no other effect.
func (s *stage) hurryJob(job live.Job) error {
	_, err := s.plane.admin.BatchV1().Jobs(job.Team).Patch(s.Context(), job.ID, types.MergePatchType,
		fmt.Appendf(nil, `{"spec": {"ttlSecondsAfterFinished": %d}}`, time.Now().UnixMilli()%1e9), metav1.PatchOptions{})
	return err
}

// after does something later, and keeps its error for Record.
func (s *stage) after(delay time.Duration, do func() error) {
	time.AfterFunc(delay, func() {
		if err := do(); err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.failures = append(s.failures, err)
		}
	})
}
