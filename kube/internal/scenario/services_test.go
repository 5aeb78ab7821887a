//go:build kube

package scenario

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

func (w *world) deploy(namespace, app string, replicas int32, each int64, options ...podOption) {
	_, err := w.plane.admin.AppsV1().Deployments(namespace).Create(w.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: appSelector(app), Template: podTemplate(app, each, options...)},
	}, metav1.CreateOptions{})
	w.must(err)
}

func (w *world) budget(name, app string, unavailable int) {
	w.applyText(fmt.Sprintf("{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s, namespace: team-batch}, "+
		"spec: {maxUnavailable: %d, selector: {matchLabels: {app: %s}}}}", name, unavailable, app))
	w.kubectl("wait", "--namespace", batch, "poddisruptionbudget/"+name, "--for=jsonpath={.status.observedGeneration}=1", "--timeout="+patience.String())
}

func (l life) deleted() bool { return l.gone || l.DeletionTimestamp != nil }

func TestServiceGivesBackBeforeAJobLosesWork(t *testing.T) {
	w := newWorld(t)
	w.configure(1, 0, "grace: 1s")
	w.addNode("n1", 3)
	w.deploy(batch, "serve", 2, 1)
	w.awaitCount("serve", "running", life.running, 2)
	time.Sleep(2 * time.Second)
	// The job is the younger, and so would be the cheaper if the service had work to lose.
	w.submitJob(batch, "train", 1, 1)
	w.awaitCount("train", "running", life.running, 1)
	w.admitting(bothTeams)
	w.submit(ads, "rank", 1, 1)
	w.awaitCount("rank", "running", life.running, 1)
	w.wantCount("serve", "evicted", life.evicted, 1)
	w.wantCount("train", "ever warned", everWarned, 0)
}

func TestBudgetSlowsTheReturnOfBorrowedRoom(t *testing.T) {
	t.Parallel()
	const wait = 6 * time.Second
	for name, guard := range map[string]func(*world){
		"one budget": func(w *world) { w.budget("one", "serve", 1) },
		"two":        func(w *world) { w.budget("one", "serve", 1); w.budget("two", "serve", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.setConfig(twoQueues(4, 2, "grace: 1s") + "maxBudgetWait: " + wait.String())
			w.addNode("n1", 6)
			b := w.admitting(bothTeams)
			w.deploy(batch, "serve", 6, 1)
			w.awaitCount("serve", "running", life.running, 6)
			guard(w)

			asked := time.Now()
			w.submit(ads, "rank", 4, 1)
			w.awaitEvent(ads, "Unserved", "That ends by")
			w.awaitCount("rank", "running", life.running, 4)
			if waited := time.Since(asked); waited < wait {
				t.Errorf("the budget held for only %s", waited)
			}
			w.awaitEvent(batch, "BudgetOverridden", "the queue ads had waited 6s")

			// What is within the guarantee stays, and the budget guards it from a drain.
			w.submit(ads, "more", 1, 1)
			w.kubectl("annotate", "node", "n1", translate.DrainByAnnotation+"="+time.Now().UTC().Format(time.RFC3339))
			b.outlast(time.Now().Add(wait + 2*time.Second))
			w.wantCount("serve", "running", life.running, 2)
		})
	}
}

func TestGuaranteesAreAdmittedWhileTheServiceIsDown(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"refusing": syscall.SIGKILL, "silent": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			w := fourNodes(t, 3, 2, "")
			b := w.admitting(bothTeams)
			w.must(w.service.command.Process.Signal(signal))
			w.deploy(ads, "serve", 4, 1)
			// The snapshot that gets no answer is sent again in the end. If it had the large gang alone, that would be lent the spare room.
			w.awaitCount("serve", "gated", life.gated, 4)
			w.submit(batch, "small-gang", 2, 1, gangOf(2))
			w.submit(batch, "large-gang", 3, 1, gangOf(3))
			w.awaitCount("serve", "running", life.running, 3)
			w.awaitCount("small-gang", "running", life.running, 2)
			w.awaitEvent(ads, "NoDecision", "left to the scheduler at")
			w.wantCount("", "ever bound", life.everBound, 5)
			for _, l := range w.pods("serve", life.running) {
				if waited := translate.NewPod(l.Pod).AdmittedAt.Sub(l.CreationTimestamp.Time); waited > 30*time.Second {
					t.Errorf("a pod within its guarantee waited %s", waited)
				}
			}

			w.service.end(syscall.SIGKILL)
			w.service.start(w)
			b.awaitRounds("decided", 1)
			w.awaitCount("serve", "running", life.running, 4)
		})
	}
}

func TestGangThatStartedInPartDuringAnOutage(t *testing.T) {
	t.Parallel()
	// run has three of a gang's four pods start while there is no bridge.
	run := func(w *world, namespace string) {
		w.addNode("n1", 4)
		b := w.admitting(bothTeams)
		w.borrow("sweep", 1, 1)
		b.end(syscall.SIGTERM)
		w.createJob(namespace, indexed(newJob("train", 4, 1, exitsWell)))
		w.awaitCount("train", "running", life.running, 3)
		w.enforce(append(w.webhookFlags(bridgeNamespace), "--bind-timeout=10s")...)
	}
	t.Run("is completed within its guarantee", func(t *testing.T) {
		w := newWorld(t)
		w.configure(4, 0, "grace: 12s")
		run(w, ads)
		w.awaitCount("train", "running", life.running, 4)
		w.wantCount("train", "deleted", life.deleted, 0)
	})
	t.Run("is taken back beyond it", func(t *testing.T) {
		w := newWorld(t)
		w.configure(0, 1, "")
		run(w, batch)
		w.awaitEvent(batch, "AdmissionTakenBack", "not all of the gang started")
		w.awaitCount("train", "gated", life.gated, 4)
		w.wantCount("sweep", "running", life.running, 1)
		w.wantJobsUnharmed()
	})
}

func TestLatePodDoesNotPassAMax(t *testing.T) {
	w := fourNodes(t, 0, 0, "")
	configure := func(most int) {
		w.setConfig(fmt.Sprintf("queues: [{name: batch, max: {example.com/widget: %d}}]\nnamespaces: {team-batch: batch}", most))
	}
	configure(2)
	w.admitting(bothTeams, "--bind-timeout=2s")
	w.borrow("prompt", 1, 1)
	w.submit(batch, "late", 1, 1, func(pod *corev1.PodTemplateSpec) { pod.Spec.SchedulerName = "absent" })
	w.awaitCount("late", "let in", func(l life) bool { return l.pending() && !l.gated() }, 1)
	configure(1)
	w.awaitEvent(batch, "AdmissionTakenBack", "has since reached its limit")
	w.awaitCount("late", "gated", life.gated, 1)
}
