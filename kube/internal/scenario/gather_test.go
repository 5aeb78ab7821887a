//go:build kube

package scenario

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// patient is a policy under which no work may be lost, and room is gathered at once.
const patient = "lossAllowance: 0s, maxWait: 6h, gatherAfter: 1s"

// finish ends one running pod of an app, whose controller then makes another.
func (w *world) finish(app string) {
	w.Helper()
	running := w.pods(app, life.running)
	w.must(w.plane.admin.CoreV1().Pods(running[0].Namespace).Delete(w.Context(), running[0].Name, metav1.DeleteOptions{}))
	w.awaitCount(app, "running", life.running, len(running)-1)
}

func TestLargePodGathersAndStarts(t *testing.T) {
	w := newWorld(t)
	w.configure(3, 0, patient)
	w.addNode("n1", 3)
	w.borrow("sweep", 3, 1, w.firstInLine())
	// Work is counted in whole seconds, and a pod that has done none may be taken at once.
	time.Sleep(time.Second)
	b := w.enforce()
	w.submit(ads, "large", 1, 3)
	w.await("the node to be held", func() bool { return len(w.heldNodes()) == 1 })

	// Each small pod that ends has a successor that would take its room.
	for ended := 1; ended < 3; ended++ {
		w.finish("sweep")
		w.awaitCount("sweep", "kept out", life.unschedulable, ended)
		b.awaitRounds("decided", 2)
		w.wantCount("sweep", "running", life.running, 3-ended)
	}
	w.finish("sweep")
	w.awaitCount("large", "running", life.running, 1)
	w.awaitNothingLeft()
	w.wantCount("", "ever warned", everWarned, 0)
}

func TestGatheringCanBeTurnedOff(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, patient+", gatherLimit: 0")
	w.addNode("n1", 2)
	w.borrow("sweep", 2, 1)
	time.Sleep(time.Second)
	b := w.enforce()
	w.submit(ads, "large", 1, 2)
	w.awaitEvent(ads, "Unserved", "not_preempting")
	b.outlast(time.Now().Add(time.Second))
	if held := w.heldNodes(); len(held) > 0 {
		t.Errorf("the nodes %q are held", held)
	}
}
