//go:build slurm

package scenario

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestABridgeKilledInAGraceLeavesNoHoldAndRequeuesNothing(t *testing.T) {
	w := newWorld(t, "grace: 12s, maxGap: 10s")
	jobs := w.fill()
	first := w.startBridge("--enforce")
	claimant := w.demand("--gres=gpu:4")
	deadline := w.awaitWarning(jobs[3])
	first.stop(syscall.SIGKILL)
	if len(w.reservations()) != 1 {
		t.Fatalf("the holds are %v; want one", w.reservations())
	}

	sleepUntil(deadline.Add(2 * time.Second))
	w.awaitNoHolds()
	w.expectUntouched(jobs...)
	if job := w.job(claimant); job["JobState"] != "PENDING" || job["Priority"] == "0" || job["Reservation"] != "" {
		t.Errorf("the claimant is not as it was: %v", job)
	}

	restarted := time.Now()
	w.startBridge("--enforce")
	w.awaitState("RUNNING", claimant)
	w.expectRequeued(jobs[3])
	if requeued := time.Unix(w.job(jobs[3]).Int("SubmitTime"), 0); requeued.Sub(restarted) < 11*time.Second {
		t.Errorf("requeued %s after the restart, and a new warning has a grace of 12s", requeued.Sub(restarted))
	}
}

func TestOneBridgeActsAndTheOtherTakesOver(t *testing.T) {
	w := newWorld(t, "grace: 10s")
	jobs := w.fill()
	first := w.startBridge("--enforce")
	first.awaitRounds("decided", 1)
	second := w.startBridge("--enforce")
	claimant := w.demand("--gres=gpu:4")
	w.awaitWarning(jobs[3])
	w.await("the second to stand by", func() bool { return strings.Contains(second.log(), "standing by") })
	if second.metric("leader") != 0 || first.metric("leader") != 1 {
		t.Error("the second bridge leads beside the first")
	}

	// A frozen leader wakes to find that it has been replaced.
	_ = first.Process.Signal(syscall.SIGSTOP)
	second.awaitRounds("decided", 1)
	_ = first.Process.Signal(syscall.SIGCONT)
	w.awaitState("RUNNING", claimant)
	w.expectRequeued(jobs[3])
	w.expectUntouched(jobs[:3]...)
	w.awaitNoHolds()
	if first.metric("leader") != 0 || first.commands("requeue") != 0 || second.commands("hold") != 0 {
		t.Errorf("the first leads or has requeued, or the second did not carry its hold on:\n%s\n%s", first.log(), second.log())
	}
}

func TestAnObserverChangesNothing(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	jobs := w.fill()
	w.demand("--gres=gpu:4")
	b := w.startBridge()
	w.await("a victim in the log", func() bool { return strings.Contains(b.log(), "would preempt") })
	b.awaitRounds("decided", 5)
	w.expectUntouched(jobs...)
	if len(w.reservations()) > 0 || slices.ContainsFunc(jobs, func(id string) bool { return w.output(id) != "started\n" || !w.warning(id).IsZero() }) {
		t.Error("the observer held a node or warned a job")
	}
}

func TestWithNoServiceTheWarningIsWithdrawn(t *testing.T) {
	w := newWorld(t, "grace: 8s, maxGap: 12s")
	jobs := w.fill()
	w.startBridge("--enforce")
	w.demand("--gres=gpu:4")
	w.awaitWarning(jobs[3])
	w.service.Stop()
	w.await("the warning to be withdrawn", func() bool { return w.warning(jobs[3]).IsZero() })
	w.awaitNoHolds()
	w.expectUntouched(jobs...)
}

func TestWithNoControllerNothingIsSent(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	b := w.startBridge("--enforce")
	b.awaitRounds("decided", 1)
	w.controller.stop(syscall.SIGTERM)
	b.awaitRounds("api_error", 1)
	decided := b.metric(`rounds_total{result="decided"}`)
	b.awaitRounds("api_error", 1)
	if now := b.metric(`rounds_total{result="decided"}`); now != decided {
		t.Errorf("%v snapshots were sent with no controller", now-decided)
	}
	w.startController()
	b.awaitRounds("decided", 1)
}

func TestAccountsThatNobodyChecksAreRefused(t *testing.T) {
	t.Parallel()
	w := startWorld(t, site{partitions: plainSite.partitions, noAccounting: true}, "grace: 1s")
	w.write("slurm.yaml", "queues: [{name: ads}]\naccounts: {ads: {queue: ads}}\ndefaultQueue: ads", 0o644)
	b := w.startBridge("--enforce")
	b.awaitRounds("no_config", 2)
	if !strings.Contains(b.log(), "give users or groups to: ads") || b.metric(`rounds_total{result="decided"}`) != 0 {
		t.Errorf("the log is:\n%s", b.log())
	}
}

func TestOnlyAJobsOwnerGetsItsToken(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	array := w.submit(borrower, "batch", forever, "--array=3-4", "--comment=mine")
	w.awaitState("RUNNING", array+"_3", array+"_4")
	b := w.startBridge()
	b.awaitRounds("decided", 1)
	ask := func(as string) (string, error) {
		cmd := w.command(as, programs+"/preemptd-slurm", "job", "--bridge="+b.url, "--", "printenv", "PREEMPTD_CONTAINER")
		cmd.Env = append(cmd.Env, "SLURM_JOB_ID="+array, "SLURMD_NODENAME=n1")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := ask(owner); err == nil || !strings.Contains(out, "has no running job") {
		t.Errorf("another user got %q, %v", out, err)
	}
	if out, err := ask(borrower); err != nil || out != array+"_4-r0-n1\n" {
		t.Errorf("its owner got %q, %v", out, err)
	}
	for task, want := range map[string]string{"_3": "mine", "_4": "mine preemptd:checkpoint"} {
		if got := w.run("squeue", "--noheader", "--jobs="+array+task, "--format=%k"); got != want {
			t.Errorf("the comment of the task %s is %q, want %q", task, got, want)
		}
	}
}
