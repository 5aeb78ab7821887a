//go:build slurm

package scenario

import (
	"strings"
	"testing"
	"time"
)

func TestASubAccountSharesItsParentsQueue(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	w.manage("add account project parent=ads")
	w.manage("add user " + colleague + " account=project")
	w.awaitLimit("Account=project UserName=" + colleague)
	w.fillWith(3, borrower, "batch", "--gres=gpu:4")
	// As a guest it would be the first to go.
	own := w.fillWith(1, colleague, "project", "--gres=gpu:4")
	b := w.startBridge("--enforce")
	w.awaitState("RUNNING", w.demand("--gres=gpu:4"))
	w.expectUntouched(own...)
	b.expectVictims(1)

	if said := w.runAs(slurmUser, "preemptd-slurm", "check", w.path("slurm.yaml")); !strings.Contains(said, "fall to the default queue, guests: other.") {
		t.Errorf("check says %q", said)
	}
	w.manage("modify account ads set Fairshare=6")
	w.manage("modify account project set Fairshare=4")
	w.awaitLimit("Factor=4/")
	draft := w.runAs(slurmUser, "preemptd-slurm", "check", "--draft")
	for _, want := range []string{`"ads", guaranteed: {gpu: 12}`, `"project", parent: "ads", guaranteed: {gpu: 8}`, `"ads": {queue: "ads-own"}`} {
		if !strings.Contains(draft, want) {
			t.Errorf("the draft lacks %s:\n%s", want, draft)
		}
	}
	if said := w.runAs(slurmUser, "preemptd-slurm", "check", w.write("draft.yaml", draft, 0o644)); strings.Contains(said, "fall to") {
		t.Errorf("of the draft, check says %q", said)
	}
}

func TestAGuestThatCannotBeRequeuedIsCancelledLastAndToldFirst(t *testing.T) {
	// The notice is ten minutes unless maxGrace is less.
	w := newWorld(t, "grace: 1s, maxGrace: 12s")
	w.write("slurm.yaml", strings.Replace(w.read("slurm.yaml"), "{name: ads, guaranteed: {gpu: 8}}\n  - {name: batch, guaranteed: {gpu: 8}}",
		"{name: ads, guaranteed: {gpu: 16}}\n  - {name: batch}", 1), 0o644)
	// This has run longest, and so would be the last by its cost.
	requeueable := w.fillWith(1, borrower, "other", "--nodes=1", "--gres=gpu:4")[0]
	time.Sleep(2 * time.Second)
	changed := w.fillWith(1, borrower, "other", "--gres=gpu:4")[0]
	w.runAs(borrower, "scontrol", "update", "job="+changed, "Requeue=0")
	terminals := []*process{
		w.startAs(borrower, "srun", "srun", "--account=other", "--gres=gpu:4", "sleep", "1000"),
		w.startAs(borrower, "salloc", "salloc", "--account=other", "--gres=gpu:4", "sleep", "1000"),
	}
	w.awaitRunning("other", 4)
	b := w.startBridge("--enforce")
	w.awaitState("RUNNING", w.demand("--gres=gpu:4"))
	w.expectRequeued(requeueable)
	w.awaitRunning("other", 3)

	asked := time.Now()
	claimant := w.demand("--nodes=3", "--gres=gpu:4")
	deadline := w.awaitWarning(changed)
	for _, terminal := range terminals {
		w.await("the notice on the terminal", func() bool { return strings.Contains(terminal.log(), "preemptd: this job may be cancelled from") })
	}
	w.awaitState("RUNNING", claimant)
	if job := w.job(changed); deadline.Sub(asked) < 11*time.Second || job["JobState"] != "CANCELLED" || job.Int("EndTime") < deadline.Unix() {
		t.Errorf("its notice was %s, until %d, and it is %v", deadline.Sub(asked), deadline.Unix(), job)
	}
	if b.commands("cancel") != 3 {
		t.Errorf("%v jobs were cancelled", b.commands("cancel"))
	}
}

func TestJobsThatStrandWholeNodesAreBorrowers(t *testing.T) {
	for _, option := range []string{"--mem=0", "--cpus-per-task=16"} {
		t.Run(option[2:], func(t *testing.T) {
			w := newWorld(t, "grace: 1s")
			w.fillWith(4, borrower, "batch", "--gres=gpu:1", option)
			for range 3 {
				w.demand("--gres=gpu:4")
			}
			b := w.startBridge("--enforce")
			w.awaitRunning("ads", 2)
			b.expectVictims(2)
		})
	}
}

func TestSomeoneAtATerminalDoesNotWaitForACheaperChance(t *testing.T) {
	t.Parallel()
	w := startWorld(t, plainSite, "grace: 1s, lossAllowance: 0s, urgency: 0")
	w.fillWith(16, borrower, "batch", "--gres=gpu:1")
	// Once each of so many jobs has this much to lose, it pays a batch job to wait for one to end.
	time.Sleep(110 * time.Second)
	waiting := w.demand("--gres=gpu:1")
	b := w.startBridge("--enforce")
	b.expectVictims(0)
	w.run("scancel", waiting)

	terminal := w.startAs(owner, "srun", "srun", "--gres=gpu:1", "echo", "at the prompt")
	w.await("srun to run", func() bool { return strings.Contains(terminal.log(), "at the prompt") })
	b.expectVictims(1)
}
