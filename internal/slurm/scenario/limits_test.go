//go:build slurm

package scenario

import (
	"fmt"
	"strings"
	"testing"
)

// Each limit lets one job of 4 GPUs start, where the guarantee has room for two.
func TestALimitOfOneJobCostsOneVictim(t *testing.T) {
	for name, c := range map[string]struct {
		manage, why string
		options     []string
	}{
		"MaxJobsPerUser": {"modify qos team set MaxJobsPerUser=1", "MaxJobsPerUser of the QOS team for bin", nil},
		"MaxTRESPerUser": {"modify qos team set MaxTRESPerUser=gres/gpu=6", "MaxTRESPerUser gres/gpu of the QOS team for bin", nil},
		"GrpTRES":        {"modify account ads set GrpTRES=gres/gpu=4", "GrpTRES gres/gpu of the account ads", nil},
		"GrpTRESRunMins": {"modify qos team set GrpTRESRunMins=gres/gpu=300", "GrpTRESRunMins gres/gpu of the QOS team", []string{"--time=60"}},
		"licence":        {"", "the licence tool", []string{"--licenses=tool"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "grace: 1s")
			w.manage("add qos team")
			w.manage("modify account ads set qos+=team")
			if c.manage != "" {
				w.manage(c.manage)
			}
			w.fillWith(4, borrower, "batch", "--gres=gpu:4")
			array := w.demand(append(c.options, "--qos=team", "--array=1-8", "--gres=gpu:4")...)
			b := w.startBridge("--enforce")
			w.awaitRunning("ads", 1)
			b.expectVictims(1)
			w.awaitWhy(array+"_2", c.why)
		})
	}
}

func TestAUserAtTheCapLeavesTheGuaranteeToAColleague(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	w.manage("modify user " + owner + " set MaxJobs=1")
	w.awaitLimit("MaxJobs=1(")
	w.fillWith(1, owner, "ads", "--gres=gpu:4")
	w.fillWith(3, borrower, "batch", "--gres=gpu:4")
	array := w.demand("--array=1-200", "--gres=gpu:4")
	b := w.startBridge("--enforce")
	w.awaitWhy(array+"_1", "MaxJobs of bin in the account ads")
	w.awaitState("RUNNING", w.submit(colleague, "ads", forever, "--gres=gpu:4"))
	b.expectVictims(1)
	if admitted := b.commands("admit"); admitted != 1 {
		t.Errorf("%v jobs were given a hold", admitted)
	}
}

// A job that is held has never been tried, so Slurm shows none of its defaults.
func TestTheRoomMadeIsWhatSlurmThenAllocates(t *testing.T) {
	t.Parallel()
	w := startWorld(t, site{more: "DefCpuPerGPU=4", partitions: "PartitionName=all Nodes=n[1-4] Default=YES DefMemPerGPU=3000"}, "")
	w.startBridge()
	for _, options := range []string{
		"--gres=gpu:2", "--gres=gpu:2 --mem=500", "--gres=gpu:1 --mem=0", "--gres=gpu:2 --mem-per-cpu=200", "--gres=gpu:2 --cpus-per-task=2",
		"--gres=gpu:1 --cpus-per-task=6", "--gpus=2 --cpus-per-gpu=1 --mem-per-gpu=700", "--ntasks=2 --gpus-per-task=1", "--cpus-per-task=4",
	} {
		id := w.demand(append(strings.Fields(options), "--hold", "--nodes=1")...)
		asked := w.awaitApp(id, false).Requests[0].Resources
		w.run("scontrol", "release", id)
		if got := w.awaitApp(id, true).Containers[0].Resources; fmt.Sprint(got) != fmt.Sprint(asked) {
			t.Errorf("%s: the bridge asked for %v, and Slurm gave %v", options, asked, got)
		}
		w.run("scancel", id)
	}
}

func TestNobodyDiesForRoomThatTheDefaultsMakeTooSmall(t *testing.T) {
	t.Parallel()
	w := startWorld(t, site{more: "DefCpuPerGPU=4", partitions: plainSite.partitions}, "maxWait: 0s, grace: 1s")
	// Two of these jobs free two GPUs, and only four free the eight CPUs that go with them.
	w.fillWith(3, borrower, "batch", "--gres=gpu:4", "--exclude=n1")
	w.fillWith(4, borrower, "batch", "--gres=gpu:1", "--cpus-per-gpu=2", "--nodelist=n1")
	w.fillWith(1, colleague, "ads", "--cpus-per-task=8", "--nodelist=n1")
	claimant := w.demand("--gres=gpu:2", "--nodelist=n1")
	b := w.startBridge("--enforce")
	w.awaitState("RUNNING", claimant)
	b.expectVictims(4)
}

func TestWhySaysWhatSlurmWaitsFor(t *testing.T) {
	w := newWorld(t, "grace: 1s")
	w.manage("modify account ads set MaxTRES=gres/gpu=2")
	w.awaitLimit("MaxTRESPJ=gres/gpu=2")
	jobs := w.fillWith(4, borrower, "batch", "--gres=gpu:4", "--time=60")
	w.run("scontrol", "create", "ReservationName=upgrade", "StartTime=now+2hours", "Duration=60", "Nodes=ALL", "Users=root", "Flags=MAINT")
	b := w.startBridge("--enforce")
	w.awaitWhy(w.demand("--gres=gpu:1", "--time=300"), "would run into the reservation upgrade")
	w.awaitWhy(w.demand("--gres=gpu:1", "--time=5", "--dependency=afterok:"+jobs[0]), "waits for its dependency afterok:"+jobs[0])
	w.awaitWhy(w.demand("--gres=gpu:4", "--time=5"), "MaxTRESPerJob gres/gpu")
	b.expectVictims(0)
}
