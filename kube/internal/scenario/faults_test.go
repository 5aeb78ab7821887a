//go:build kube

package scenario

import (
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/controller"
)

func TestInvalidConfigLeavesTheLastGoodOne(t *testing.T) {
	w := contended(t, "grace: 1s")
	b := w.enforce()
	w.setConfig("queues: [{name: ads, guarantee: {cpu: 1}}]")
	w.awaitEvent(bridgeNamespace, "InvalidConfig", "/guarantee: is not a known field")
	// Only the service can tell what is wrong with this one.
	w.configure(0, 4, "roundLimit: 7")
	w.awaitEvent(bridgeNamespace, "InvalidConfig", "/policy/roundLimit")

	// The last good one outlives the process too.
	b.end(syscall.SIGTERM)
	b = w.enforce()
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("rank", "running", life.running, 1)
	if b.metric("config_valid") != 0 {
		t.Error("the metric calls the configuration valid")
	}
	w.configure(2, 2, "grace: 2s")
	w.await("the repair to be accepted", func() bool { return b.metric("config_valid") == 1 })
}

func TestNoServiceEvictsNothingAndDropsHolds(t *testing.T) {
	w := contended(t, "grace: 4s, maxGap: 6s")
	b := w.enforce()
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("sweep", "warned", life.warned, 1)
	w.service.end(syscall.SIGKILL)

	w.awaitNothingLeft()
	b.awaitRounds("service_error", 2)
	w.wantCount("", "evicted", life.evicted, 0)

	w.service.start(w)
	w.awaitCount("rank", "running", life.running, 1)
	w.wantEvictedInTime(1)
}

func TestSilentWatchEvictsNothing(t *testing.T) {
	w := contended(t, "grace: 5s")
	p := w.startProxy()
	b := w.startBridge(p.cluster, "--enforce")
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("sweep", "warned", life.warned, 1)
	b.awaitRounds("decided", 2)

	// The bridge goes on seeing a claimant that no longer exists.
	p.freeze("pods")
	w.withdraw("rank")
	b.awaitRounds("stale", 1)
	p.freeze("")
	w.awaitNothingLeft()
	w.wantCount("", "evicted", life.evicted, 0)
}

func TestRefusedEvictionSparesTheWholeClaim(t *testing.T) {
	w := newWorld(t)
	w.configure(2, 0, "grace: 1s")
	w.addNode("n1", 2)
	w.addNode("n2", 2)
	w.borrow("dear", 1, 2, onNode("n2"))
	// Work is counted in whole seconds, and in a tie the one victim would be cheaper than the two.
	time.Sleep(time.Second)
	w.borrow("a-cheap", 1, 1, onNode("n1"), hardlyStarted)
	w.borrow("z-guarded", 1, 1, onNode("n1"), hardlyStarted)
	p := w.startProxy()
	w.startBridge(p.cluster, "--enforce").awaitRounds("decided", 1)
	// The bridge learns of this budget only from the Eviction API's 429.
	p.freeze("poddisruptionbudgets")
	w.protect("z-guarded")

	w.submit(ads, "rank", 1, 2)
	w.awaitEvent(batch, "EvictionRefused", "disruption budget")
	w.awaitCount("rank", "running", life.running, 1)
	w.awaitNothingLeft()
	w.wantCount("a-cheap", "ever warned", everWarned, 1)
	w.wantCount("dear", "evicted", life.evicted, 1)
	w.wantCount("", "evicted", life.evicted, 1)
}

func TestOverloadedAPIServer(t *testing.T) {
	const grace = 2 * time.Second
	w := contended(t, "grace: "+grace.String())
	p := w.startProxy()
	b := w.startBridge(p.cluster, "--enforce")

	// The grace does not run while the warning cannot be written.
	p.overload("/pods/sweep")
	w.submit(ads, "rank", 1, 2)
	w.await("the deadline to pass unannounced", func() bool { return len(p.refusals()) >= 3 })
	writable := time.Now()
	p.overload("/eviction")
	w.awaitCount("sweep", "warned", life.warned, 1)

	earlier := len(p.refusals())
	w.await("two evictions to be turned away", func() bool { return len(p.refusals()) >= earlier+2 })
	tries := p.refusals()[earlier:]
	if waited := tries[0].Sub(writable); waited < grace {
		t.Errorf("an eviction was tried %s after the warning could be written", waited)
	}
	if waited := tries[1].Sub(tries[0]); waited < 2*time.Second {
		t.Errorf("an eviction was tried again after %s, despite Retry-After: 2", waited)
	}
	p.overload("")
	w.awaitCount("rank", "running", life.running, 1)
	w.wantEvictedInTime(1)
	if b.metric(`writes_total{action="evict",result="throttled"}`) < 2 {
		t.Error("the 429s were not counted")
	}
}

func TestEpochRisesAfterTheLeaseIsDeleted(t *testing.T) {
	w := contended(t, "")
	first := w.enforce()
	epoch := first.metric("epoch")
	first.end(syscall.SIGKILL)
	w.must(w.plane.admin.CoordinationV1().Leases(bridgeNamespace).Delete(w.Context(), controller.LeaseName, metav1.DeleteOptions{}))
	w.must(w.plane.admin.CoreV1().ConfigMaps(bridgeNamespace).Delete(w.Context(), controller.StateName, metav1.DeleteOptions{}))
	if next := w.enforce().metric("epoch"); next <= epoch {
		t.Errorf("the epoch went from %f to %f", epoch, next)
	}
}

func TestReleaseAfterTheBridgeIsGoneForGood(t *testing.T) {
	w := contended(t, "grace: 10m, maxGap: 8s")
	w.kubectl("taint", "node", "n1", "example.com/other=kept:PreferNoSchedule")
	b := w.enforce()
	w.submit(ads, "rank", 1, 2)
	w.awaitCount("sweep", "warned", life.warned, 1)
	release := func(arguments ...string) (string, error) {
		output, err := isolated(bridgeProgram, append([]string{"release", "--kubeconfig", w.bridgeKubeconfig(w.direct())}, arguments...)...).CombinedOutput()
		return string(output), err
	}
	if output, err := release(); err == nil || !strings.Contains(output, "stop it first") {
		t.Errorf("release beside a leader said %q, %v", output, err)
	}

	b.end(syscall.SIGTERM)
	holdUntil, err := time.Parse(time.RFC3339, w.kubectl("get", "configmap", controller.StateName, "--namespace", bridgeNamespace, "--output=jsonpath={.data.holdUntil}"))
	w.must(err)
	w.await("the janitor to act", func() bool {
		output, err := release("--expired")
		w.must(err)
		return strings.Contains(output, "Holds released: 1. Warnings removed: 1.")
	})
	if time.Now().Before(holdUntil) {
		t.Errorf("the hold was released before %s", holdUntil)
	}
	w.awaitNothingLeft()
	if taints := w.kubectl("get", "node", "n1", "--output=jsonpath={.spec.taints[*].key}"); taints != "example.com/other" {
		t.Errorf("the node's taints are %q, want the administrator's alone", taints)
	}
}
