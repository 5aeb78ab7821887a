//go:build slurm

package scenario

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

func TestAJobGetsItsOwnSignalWithItsOwnNotice(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	const loop = "trap 'echo got USR1' USR1; trap 'echo got USR2' USR2; echo started; while :; do sleep 1000 & wait; done\n"
	script := w.write("train", "#!/bin/sh\n#SBATCH --gres=gpu:4 --output=%j.out --open-mode=append\n#SBATCH --signal=B:USR1@10 # to save\n"+loop, 0o755)
	w.fillWith(2, borrower, "batch", "--gres=gpu:4", "--no-requeue")
	signals := map[string]string{
		w.runAs(borrower, "sbatch", "--parsable", script, "--signal=TERM"):      "USR1",
		w.runAs(borrower, "sbatch", "--parsable", "--signal=B:USR2@10", script): "USR2",
	}
	for id := range signals {
		w.await("it to start, and slurmdbd to hear", func() bool {
			return w.output(id) != "" && w.run("sacct", "--allusers", "--noheader", "--jobs="+id) != ""
		})
	}
	w.startBridge("--enforce")
	asked := time.Now()
	w.awaitState("RUNNING", w.demand("--nodes=2", "--gres=gpu:4"))
	for id, signal := range signals {
		if out := w.output(id); strings.Count(out, "got ") != 1 || !strings.Contains(out, "got "+signal) {
			t.Errorf("the job %s asked for %s, and printed %q", id, signal, out)
		}
		if notice := time.Unix(w.job(id).Int("SubmitTime"), 0).Sub(asked); notice < 9*time.Second {
			t.Errorf("the job %s was requeued after %s", id, notice)
		}
	}
}

func TestATaskIsWarnedOnceThoughOthersArePending(t *testing.T) {
	w := newWorld(t, "grace: 3s")
	array := w.submit(borrower, "batch", forever, "--array=1-20", "--gres=gpu:4")
	w.awaitRunning("batch", 4)
	victim := array + "_2"
	w.await("it to start", func() bool { return w.output(victim) != "" })
	b := w.startBridge("--enforce")
	w.awaitState("RUNNING", w.demand("--gres=gpu:4", "--nodelist="+w.job(victim)["NodeList"]))
	if failed := b.metric(`commands_total{action="warn",result="failed"}`); failed != 0 || strings.Count(w.output(victim), "signalled") != 1 {
		t.Errorf("%v signals failed, and the task printed %q", failed, w.output(victim))
	}
	for _, task := range []string{"_1", "_3", "_4"} {
		if out := w.output(array + task); out != "started\n" {
			t.Errorf("the task %s printed %q", task, out)
		}
	}
}

func TestAnAdministratorIsToldHowToReserveAHeldNode(t *testing.T) {
	w := newWorld(t, "grace: 10m")
	jobs := w.fill()
	w.startBridge("--enforce")
	w.demand("--gres=gpu:4")
	w.awaitWarning(jobs[3])
	node := w.job(jobs[3])["NodeList"]
	if name := w.reservations()[0]["ReservationName"]; !strings.HasSuffix(name, "use-flag-OVERLAP") {
		t.Errorf("the hold is called %s", name)
	}
	w.run("scontrol", "create", "ReservationName=course", "StartTime=now", "Duration=60", "Nodes="+node, "Users=root", "Flags=IGNORE_JOBS,OVERLAP")
	w.await("the hold to move to another node", func() bool {
		all := w.reservations()
		return len(all) == 2 && all[0]["Nodes"] != all[1]["Nodes"] && w.warning(jobs[3]).IsZero()
	})
}

// A job that saves its work often requeues itself before the bridge has signalled it.
func TestSignallingARequeuedJobGivesUpAtOnce(t *testing.T) {
	c := startCluster(t, site{partitions: plainSite.partitions, noAccounting: true})
	t.Setenv("SLURM_CONF", c.path("slurm.conf"))
	id := c.submit(borrower, "batch", forever)
	c.awaitState("RUNNING", id)
	c.run("scontrol", "requeuehold", id)
	c.awaitState("PENDING", id)
	if err := (command.Signal{}).Send(t.Context(), &command.Job{Record: must(strconv.ParseInt(id, 10, 64))}); !errors.Is(err, command.ErrNotRunning) {
		t.Errorf("got %v", err)
	}
}
