//go:build slurm

package scenario

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const counter = `#!/bin/sh
step=${PREEMPTD_CHECKPOINT_ID:-0}
trap 'echo $step >"$PREEMPTD_CHECKPOINT_FILE"; echo "saved at $step"; exit 0' USR1
echo "counting from $step"
while :; do step=$((step + 1)); sleep 0.5; done
`

func TestABorrowerSavesIsRequeuedAndResumes(t *testing.T) {
	w := newWorld(t, "grace: 30s")
	b := w.startBridge("--enforce")
	jobs := w.borrow(forever, forever, forever,
		"exec preemptd-slurm job --bridge="+b.url+" --grace=1m -- preemptd run -- "+w.write("count", counter, 0o755))
	saver := jobs[3]
	w.await("it to count", func() bool { return strings.Contains(w.output(saver), "counting from 0") })
	node := w.job(saver)["NodeList"]
	// These are older, so Slurm alone would start them first.
	ahead := []string{w.submit(borrower, "batch", forever, "--gres=gpu:4"), w.submit(borrower, "other", forever, "--gres=gpu:1")}
	time.Sleep(3 * time.Second)

	claimant := w.demand("--gres=gpu:4")
	w.awaitState("RUNNING", claimant)
	if got := w.job(claimant)["NodeList"]; got != node {
		t.Errorf("the claimant runs on %s, and the room was made on %s", got, node)
	}
	w.expectUntouched(jobs[:3]...)
	w.expectRequeued(saver)
	for _, id := range ahead {
		if out := w.output(id); out != "" {
			t.Errorf("the job %s has run: %s", id, out)
		}
	}
	w.awaitNoHolds()

	w.run("scancel", append(ahead, claimant)...)
	w.await("it to resume", func() bool { return strings.Count(w.output(saver), "counting from") == 2 })
	steps := regexp.MustCompile(`(?s)saved at (\d+).*counting from (\d+)`).FindStringSubmatch(w.output(saver))
	if steps == nil || steps[1] != steps[2] || steps[1] == "0" {
		t.Errorf("it did not resume where it saved:\n%s", w.output(saver))
	}
}

func TestAJobThatIgnoresItsWarningIsRequeuedAfterItsGrace(t *testing.T) {
	w := newWorld(t, "grace: 8s")
	jobs := w.borrow(forever, forever, forever, "echo started; sleep 1000")
	victim := jobs[3]
	w.run("scontrol", "update", "job="+victim, "AdminComment=the site's own")
	b := w.startBridge("--enforce")
	ahead := w.submit(borrower, "batch", forever, "--gres=gpu:4")
	claimant := w.demand("--gres=gpu:4", "--job-name=$(touch pwned); \xff`touch pwned`\n'\"")

	deadline := w.awaitWarning(victim)
	w.runAs(borrower, "scontrol", "update", "job="+victim, "Requeue=0")
	w.awaitState("RUNNING", claimant)
	// A requeue is a new submission.
	if requeued := time.Unix(w.job(victim).Int("SubmitTime"), 0); requeued.Before(deadline) {
		t.Errorf("requeued at %s, before the deadline of %s", requeued, deadline)
	}
	w.expectRequeued(victim)
	w.expectUntouched(jobs[:3]...)
	if out := w.output(victim); !strings.Contains(out, "preemptd: this job may be requeued from "+deadline.Format(time.RFC3339)) || w.output(ahead) != "" {
		t.Errorf("the victim's output is %q, and that of the job ahead %q", out, w.output(ahead))
	}
	w.await("accounting to show the preemption", func() bool {
		runs := w.run("sacct", "--jobs="+victim, "--allusers", "--allocations", "--duplicates", "--parsable2", "--format=State,AdminComment")
		return regexp.MustCompile(`REQUEUED\|the site's own \[preemptd: .* PREEMPTED `).MatchString(runs)
	})
	w.await("the note to count the preemption", func() bool {
		return regexp.MustCompile(`AdminComment=the site's own \[preemptd: preempted=1 [^w]`).MatchString(w.run("scontrol", "show", "job", victim))
	})
	w.awaitNoHolds()
	if b.commands("requeue") != 1 || w.run("ls", w.path("work")) != w.run("ls", "--ignore=pwned", w.path("work")) {
		t.Errorf("there were %v requeues, or a name reached a shell", b.commands("requeue"))
	}
}

func TestAWithdrawnDemandRequeuesNothing(t *testing.T) {
	w := newWorld(t, "grace: 15s")
	jobs := w.fill()
	b := w.startBridge("--enforce")
	claimant := w.demand("--gres=gpu:4")
	deadline := w.awaitWarning(jobs[3])
	w.await("the signal", func() bool { return strings.Contains(w.output(jobs[3]), "signalled") })

	w.run("scancel", claimant)
	w.await("the warning to be withdrawn", func() bool { return strings.Contains(w.output(jobs[3]), "the warning is withdrawn") })
	w.awaitNoHolds()
	sleepUntil(deadline)
	b.awaitRounds("decided", 3)
	w.expectUntouched(jobs...)
	if note := w.job(jobs[3])["AdminComment"]; note != "" {
		t.Errorf("a note is left: %s", note)
	}
}

func TestATwoNodeJobStartsWholeOrCausesNoRequeue(t *testing.T) {
	w := newWorld(t, "grace: 3s", "allowCancel: false")
	// Only one of the four nodes can be cleared.
	var jobs []string
	for _, option := range []string{"--no-requeue", "--no-requeue", "--no-requeue", "--requeue"} {
		jobs = append(jobs, w.submit(borrower, "batch", forever, "--gres=gpu:4", option))
		w.awaitState("RUNNING", jobs[len(jobs)-1])
	}
	b := w.startBridge("--enforce")
	// Both members would fit on one node, and Slurm would not start them there.
	gang := w.demand("--nodes=2", "--gres=gpu:2")
	w.await("the gang to be refused", func() bool { return b.metric("unserved_containers") == 2 })
	b.awaitRounds("decided", 6)
	w.expectUntouched(jobs...)
	if warnings := b.commands("warn"); warnings != 0 {
		t.Errorf("%v warnings for a gang that cannot start", warnings)
	}

	w.run("scontrol", "update", "job="+jobs[0], "Requeue=1")
	w.awaitState("RUNNING", gang)
	w.expectRequeued(jobs[0], jobs[3])
	w.expectUntouched(jobs[1], jobs[2])
	w.awaitNoHolds()
}

func TestAVictimOfTwoNodesGoesWhole(t *testing.T) {
	w := newWorld(t, "grace: 3s")
	kept := w.submit(borrower, "batch", forever, "--nodes=2", "--gres=gpu:4", "--no-requeue")
	victim := w.submit(borrower, "batch", forever, "--nodes=2", "--gres=gpu:4")
	w.awaitState("RUNNING", kept, victim)
	b := w.startBridge("--enforce")
	// Slurm is left to spread these over the nodes.
	w.awaitState("RUNNING", w.demand("--gpus=6", "--ntasks=2"))
	w.expectRequeued(victim)
	w.expectUntouched(kept)
	if b.commands("warn") != 1 || b.commands("requeue") != 1 {
		t.Errorf("%v warnings and %v requeues for one job", b.commands("warn"), b.commands("requeue"))
	}
}

func TestOneArrayTaskIsTakenAndItsSiblingsRunOn(t *testing.T) {
	w := newWorld(t, "grace: 3s")
	array := w.submit(borrower, "batch", forever, "--array=1-4", "--gres=gpu:4")
	tasks := []string{array + "_1", array + "_2", array + "_3", array + "_4"}
	w.awaitState("RUNNING", tasks...)
	w.startBridge("--enforce")
	// The last task has the array's own id, which would requeue them all.
	last := w.job(tasks[3])
	if last["JobId"] != array {
		t.Fatalf("the last task is the record %s of the array %s", last["JobId"], array)
	}
	claimant := w.demand("--array=7-8%1", "--gres=gpu:4", "--nodelist="+last["NodeList"])
	w.awaitState("RUNNING", claimant+"_7")
	w.expectRequeued(tasks[3])
	w.expectUntouched(tasks[:3]...)
	for _, task := range tasks[:3] {
		if strings.Contains(w.output(task), "signalled") || !w.warning(task).IsZero() {
			t.Errorf("the task %s was warned", task)
		}
	}
}

func TestAJobThatFinishesInItsGraceIsNotRunAgain(t *testing.T) {
	w := newWorld(t, "grace: 10s")
	jobs := w.borrow(forever, forever, forever, `trap "sleep 2; exit 0" URG; echo started; while :; do sleep 1; done`)
	b := w.startBridge("--enforce")
	ahead := w.submit(borrower, "batch", forever, "--gres=gpu:4")
	claimant := w.demand("--gres=gpu:4")
	deadline := w.awaitWarning(jobs[3])
	w.awaitState("RUNNING", claimant)
	sleepUntil(deadline)
	b.awaitRounds("decided", 3)
	if job := w.job(jobs[3]); job["JobState"] != "COMPLETED" || job["Restarts"] != "0" || w.output(ahead) != "" {
		t.Errorf("it is %s with %s restarts, and the job ahead has printed %q", job["JobState"], job["Restarts"], w.output(ahead))
	}
	w.expectUntouched(jobs[:3]...)
}

func TestSmallClaimantsShareAFreedNode(t *testing.T) {
	w := newWorld(t, "grace: 3s")
	jobs := w.fill()
	ahead := w.submit(borrower, "batch", forever, "--gres=gpu:1")
	claimants := []string{w.demand("--gres=gpu:1"), w.demand("--gres=gpu:2"), w.demand("--gres=gpu:1")}
	w.startBridge("--enforce")
	w.awaitState("RUNNING", claimants...)
	w.expectRequeued(jobs[3])
	w.expectUntouched(jobs[:3]...)
	if w.output(ahead) != "" {
		t.Error("the borrower got some of the room")
	}
	w.awaitNoHolds()
}

func TestRoomIsGatheredForALargeJobWithNoKill(t *testing.T) {
	t.Parallel()
	w := startWorld(t, plainSite, "lossAllowance: 0s, gatherAfter: 2s, maxWait: 6h", "allowCancel: false")
	var fixed, small []string
	for range 3 {
		fixed = append(fixed, w.submit(borrower, "batch", forever, "--gres=gpu:4", "--no-requeue"))
	}
	w.awaitState("RUNNING", fixed...)
	for range 2 {
		small = append(small, w.submit(borrower, "batch", forever, "--gres=gpu:2"))
	}
	w.awaitState("RUNNING", small...)
	// A job with no work to lose would be within any allowance.
	time.Sleep(2 * time.Second)
	ahead := w.submit(borrower, "batch", forever, "--gres=gpu:2")
	claimant := w.demand("--gres=gpu:4", "--nodelist="+w.job(small[0])["NodeList"])
	b := w.startBridge("--enforce")
	w.await("a hold", func() bool { return b.metric("held_nodes") == 1 })
	for _, id := range small {
		w.run("scancel", id)
		b.awaitRounds("decided", 4)
	}
	w.awaitState("RUNNING", claimant)
	if w.output(ahead) != "" || b.commands("warn") != 0 {
		t.Errorf("the job ahead has printed %q, and there were %v warnings", w.output(ahead), b.commands("warn"))
	}
}

func TestJobsThatWaitForSomethingElseTakeNoVictims(t *testing.T) {
	t.Parallel()
	w := startWorld(t, site{partitions: plainSite.partitions, noAccounting: true}, "maxWait: 0s, grace: 1s")
	jobs := append(w.borrow(forever, forever, forever), w.submit(borrower, "batch", forever, "--gres=gpu:4", "--licenses=tool"))
	w.awaitState("RUNNING", jobs[3])
	// Behind this one, Slurm gives the rest the reason Priority.
	w.submit(borrower, "batch", forever, "--gres=gpu:4")
	for _, options := range [][]string{
		{"--dependency=afterok:" + jobs[0]}, {"--hold"}, {"--begin=now+1hour"}, {"--licenses=tool"}, {"--partition=half", "--time=100"},
	} {
		w.demand(append(options, "--gres=gpu:4")...)
	}
	// Slurm has no accounting here, so it lets this user name another team's account.
	w.submit(borrower, "ads", forever, "--gres=gpu:4")
	time.Sleep(3 * time.Second)
	b := w.startBridge("--enforce")
	b.awaitRounds("decided", 8)
	w.expectUntouched(jobs...)
	if b.commands("warn")+b.commands("hold") != 0 {
		t.Errorf("%v warnings and %v holds", b.commands("warn"), b.commands("hold"))
	}
}

func TestAJobThatCannotBeRequeuedIsCancelledOnlyIfThatIsAllowed(t *testing.T) {
	w := newWorld(t, "grace: 2s", "allowCancel: false")
	array := w.submit(borrower, "batch", forever, "--array=1-4", "--gres=gpu:4", "--no-requeue")
	tasks := []string{array + "_1", array + "_2", array + "_3", array + "_4"}
	w.awaitState("RUNNING", tasks...)
	b := w.startBridge("--enforce")
	claimant := w.demand("--gres=gpu:4")
	w.await("the claimant to be refused", func() bool { return b.metric("unserved_containers") == 1 })

	w.write("slurm.yaml", "allowCancel: true\nqueues: oops", 0o644)
	b.awaitRounds("decided", 5)
	w.expectUntouched(tasks...)
	if b.metric("config_valid") != 0 {
		t.Error("the broken configuration is shown as valid")
	}

	w.configure("maxWait: 0s, grace: 2s", "allowCancel: true")
	w.awaitState("RUNNING", claimant)
	if left := slices.DeleteFunc(tasks, func(id string) bool { return w.job(id)["JobState"] == "CANCELLED" }); len(left) != 3 {
		t.Errorf("%q were not cancelled; want three", left)
	}
}
