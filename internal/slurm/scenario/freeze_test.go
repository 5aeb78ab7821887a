//go:build slurm && freeze

package scenario

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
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
		script := "PATH=$PATH:" + filepath.Dir(must(exec.LookPath("criu"))) +
			"; exec preemptd-slurm job --bridge=" + b.url + " -- preemptd run --freeze images -- " + command
		commands[w.runAs(borrower, "sbatch", "--parsable", "--account=other", "--gres=gpu:4", "--output=%j.out", "--error=%j.err", "--wrap="+script)] = command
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
