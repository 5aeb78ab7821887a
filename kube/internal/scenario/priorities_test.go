//go:build kube

package scenario

import (
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func killed(l life) bool { return l.everBound() && (l.gone || l.DeletionTimestamp != nil) }

// wantRest gives the bridge and the scheduler time for several turns. The scheduler backs off for ten seconds at most.
func (w *world) wantRest(b *bridge, kills int) {
	w.Helper()
	b.outlast(time.Now().Add(12 * time.Second))
	w.wantCount("rank", "running", life.running, 1)
	w.wantCount("sweep", "running", life.running, 1)
	w.wantCount("", "killed", killed, kills)
}

func TestMixedPrioritiesComeToRestWithAdmission(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 2, "grace: 1s")
	w.addNode("n1", 4)
	b := w.admitting(bothTeams)
	w.borrow("sweep", 2, 2, w.highPriority(corev1.PreemptLowerPriority))
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("rank", "running", life.running, 1)
	w.wantRest(b, 1)
	w.wantCount("", "given a toleration", life.tolerating, 0)
}

func TestMixedPrioritiesComeToRestWithoutAdmission(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 2, "grace: 1s")
	w.addNode("n1", 5)
	w.borrow("sweep", 2, 2, w.highPriority(corev1.PreemptLowerPriority))
	b := w.enforce()
	w.submit(ads, "rank", 1, 2)

	// The scheduler takes the room back once, which shows the bridge that it preempts.
	w.awaitCount("", "killed", killed, 3)
	w.awaitCount("rank", "running", life.running, 1)
	b.end(syscall.SIGTERM)
	w.wantRest(w.enforce(), 3)

	// The node's idle room can still be borrowed, and the node opens when there is nothing left to guard.
	w.borrow("small", 1, 1)
	w.remove(ads, "rank")
	w.awaitCount("sweep", "running", life.running, 2)
	w.awaitNothingLeft()
}
