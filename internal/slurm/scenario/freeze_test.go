//go:build slurm && freeze

package scenario

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// Each of these prints 3,000 lines that depend on all before them, slowly until the file "go" exists.
const (
	pythonChain = `import hashlib, os, time
digest = b""
for step in range(3000):
    digest = hashlib.sha256(digest).digest()
    print(step, digest.hex(), flush=True)
    time.sleep(0 if os.path.exists("go") else 0.2)`

	javaChain = `class Chain {
  public static void main(String[] args) throws Exception {
    var random = new java.util.Random(1);
    for (int step = 0; step < 3000; step++) {
      System.out.println(step + " " + random.nextLong());
      Thread.sleep(new java.io.File("go").exists() ? 0 : 200);
    }
  }
}`

	shellChain = `seq 3000 | while read n; do echo $((sum += n)); [ -e go ] || sleep 0.2; done | sed -u 's/^/sum /'`
)

func (w *world) submitFrozen(b *bridge, account, command string, options ...string) string {
	script := "PATH=" + w.dir + ":$PATH:" + filepath.Dir(must(exec.LookPath("criu"))) +
		"; exec preemptd-slurm job --bridge=" + b.url + " -- preemptd run --freeze images -- " + command
	return w.runAs(borrower, "sbatch", append(options, "--parsable", "--account="+account, "--output=%j.out", "--error=%j.err", "--wrap="+script)...)
}

func TestFreezingJobsThatArePreemptedTwice(t *testing.T) {
	w := newWorld(t, "grace: 30s")
	b := w.startBridge("--enforce")
	commands := map[string]string{}
	for _, command := range []string{
		"python3 " + w.write("chain.py", pythonChain, 0o644),
		must(exec.LookPath("java")) + " " + w.write("Chain.java", javaChain, 0o644),
		"sh " + w.write("chain.sh", shellChain, 0o644),
	} {
		// These are guests, and their output is emptied at each start, as is Slurm's default.
		// The last argument differs from run to run.
		commands[w.submitFrozen(b, "other", command+" $SLURM_RESTART_COUNT", "--gres=gpu:4")] = command
	}
	jobs := slices.Collect(maps.Keys(commands))
	log := func(id string) string { return w.read("work/" + id + ".err") }
	t.Cleanup(func() {
		for _, id := range jobs {
			t.Logf("the log of %s:\n%s", commands[id], log(id))
		}
	})
	awaitRun := func(restores int) {
		for _, id := range jobs {
			w.await(id+" to be restored", func() bool { return strings.Count(log(id), "restored the command") == restores })
			before := len(w.output(id))
			w.await(id+" to work", func() bool { return len(w.output(id)) > before+50 })
		}
		b.awaitRounds("decided", 2)
	}
	for restores := range 2 {
		awaitRun(restores)
		claimants := []string{w.demand("--nodes=2", "--gres=gpu:4"), w.submit(borrower, "batch", forever, "--nodes=2", "--gres=gpu:4")}
		w.awaitState("RUNNING", claimants...)
		w.run("scancel", claimants...)
	}
	awaitRun(2)
	w.write("work/go", "", 0o644)
	w.awaitState("COMPLETED", jobs...)

	for id, command := range commands {
		if got, want := strings.TrimSpace(w.output(id)), w.runAs(borrower, "sh", "-c", command); got != want {
			t.Errorf("%s printed %d bytes that differ from the %d of an undisturbed run", command, len(got), len(want))
		}
	}
	if left := must(filepath.Glob(w.path("work/images/*"))); len(left) > 0 {
		t.Errorf("images are left: %v", left)
	}
	token := w.service.Token(t, store.Grant{Name: "reader", Role: store.RoleViewer})
	for _, question := range [][]string{{"cost"}, {"why", jobs[0]}} {
		answer := w.run("preemptd", append(question, "--url="+w.service.URL, "--token="+token, "--cluster=slurm")...)
		if t.Log(answer); !regexp.MustCompile(`(?i)frozen|freezing`).MatchString(answer) {
			t.Errorf("%s says nothing of freezing", question[0])
		}
	}
	reader := must(client.New(w.service.URL, client.WithToken(token)))
	if total := must(reader.Cost(t.Context(), client.CostQuery{Scope: client.Scope{Cluster: "slurm"}})).Total; total.Victims != 6 || total.Frozen["gpu"] <= total.Lost["gpu"] {
		t.Errorf("the cost does not show six victims whose work freezing saved: %+v", total)
	}
}

func TestFreezingLetsAJobMoveToRoomThatIsHeldForIt(t *testing.T) {
	w := newWorld(t, "grace: 2m, selectors: [fit, compact], gatherAfter: 1s, gatherLimit: 0")
	b := w.startBridge("--enforce")
	// Every team is within its guarantee. The job starts on n3, and its constraint leaves it n4.
	others := []string{
		w.demand("--gres=gpu:1", "--nodelist=n1"), w.demand("--gres=gpu:1", "--nodelist=n2"),
		w.submit(borrower, "batch", forever, "--gres=gpu:2", "--nodelist=n4"),
	}
	inTheWay := w.submit(borrower, "batch", forever, "--gres=gpu:2", "--nodelist=n4")
	w.awaitState("RUNNING", append(others, inTheWay)...)
	command := "sh " + w.write("chain.sh", shellChain, 0o644)
	w.write("criu", "#!/bin/sh\nwhile [ -e "+w.path("stall")+" ]; do sleep 0.2; done\nexec "+must(exec.LookPath("criu"))+` "$@"`, 0o755)
	mover := w.submitFrozen(b, "batch", command, "--gres=gpu:2", "--constraint=v100")
	w.await("the job to work", func() bool { return len(w.output(mover)) > 50 })
	w.run("scancel", inTheWay)
	w.awaitState("CANCELLED", inTheWay)

	stall := w.write("stall", "", 0o644)
	large := w.demand("--gres=gpu:4")
	w.awaitWarning(mover)
	// This would take the room at once, if it were not held.
	rival := w.submit(borrower, "other", forever, "--gres=gpu:2", "--nodelist=n4")
	b.awaitRounds("decided", 4)
	if err := os.Remove(stall); err != nil {
		t.Fatal(err)
	}
	w.awaitState("RUNNING", large)
	w.await("the job to be restored", func() bool { return strings.Contains(w.read("work/"+mover+".err"), "restored the command") })
	if moved, cleared, state := w.job(mover)["NodeList"], w.job(large)["NodeList"], w.job(rival)["JobState"]; moved != "n4" || cleared != "n3" || state != "PENDING" {
		t.Errorf("the job is on %s, the large one on %s, and the rival is %s", moved, cleared, state)
	}
	w.expectRequeued(mover)
	w.expectUntouched(others...)
	w.run("scancel", rival)
	w.awaitNoHolds()
	w.write("work/go", "", 0o644)
	w.awaitState("COMPLETED", mover)
	if got, want := strings.TrimSpace(w.output(mover)), w.runAs(borrower, "sh", "-c", command); got != want {
		t.Errorf("it printed %d bytes that differ from the %d of an undisturbed run", len(got), len(want))
	}
}

func TestFreezingStartsAnewWhenAJobsIDComesRoundAgain(t *testing.T) {
	w := newWorld(t, "grace: 30s")
	b := w.startBridge("--enforce")
	earlier := must(client.New(w.service.URL, client.WithToken(w.token))).App("slurm", "1")
	must(earlier.RecordCheckpoint(t.Context(), fmt.Sprint("uid-", credential(borrower).Uid), wire.Checkpoint{CheckpointID: "frozen:20260101T000000Z-AAAAAAAA"}))
	// Slurm's times are in whole seconds.
	time.Sleep(time.Second)
	id := w.submitFrozen(b, "batch", "echo anew")
	w.awaitState("COMPLETED", id)
	if w.output(id) != "anew\n" || id != "1" || w.job(id)["Restarts"] != "0" {
		t.Errorf("the job %s printed %q, and said %q", id, w.output(id), w.read("work/"+id+".err"))
	}
}
