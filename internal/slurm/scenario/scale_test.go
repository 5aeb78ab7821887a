//go:build slurm

package scenario

import (
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

var siteJobs = flag.Int("jobs", 50_000, "how many jobs the large site has")

// BenchmarkLargeSite has a real controller with a record for each job. One in ten runs, on
// cloud nodes that never finish booting. Beside them, a team takes back a real node.
func BenchmarkLargeSite(b *testing.B) {
	const perArray, perNode = 1000, 20
	running := *siteJobs / 10
	w := startWorld(b, site{noAccounting: true, schedulerParameters: ",default_queue_depth=2000,bf_max_job_test=10", more: fmt.Sprintf(`MaxJobCount=%d
SuspendProgram=/bin/true
ResumeProgram=/bin/true
SuspendTime=36000
ResumeTimeout=36000
ResumeRate=0
SuspendExcNodes=n[1-4]
NodeName=cloud[1-%d] NodeAddr=127.0.0.1 CPUs=%d RealMemory=16000 State=CLOUD`, 2**siteJobs, running/perNode, perNode),
		partitions: fmt.Sprintf("%s\nPartitionName=cloud Nodes=cloud[1-%d] State=DOWN", plainSite.partitions, running/perNode)}, "maxWait: 0s, grace: 5s")
	w.fill()
	for range *siteJobs / perArray {
		array := w.submit(borrower, "other", "true", fmt.Sprint("--array=1-", perArray), "--partition=cloud")
		// A change to some tasks gives each a record of its own.
		w.run("scontrol", "update", fmt.Sprintf("JobId=%s_[2-%d]", array, perArray), "Nice=1")
	}
	w.run("scontrol", "update", "PartitionName=cloud", "State=UP")
	for count := func(states string) int {
		return len(strings.Fields(w.run("squeue", "--noheader", "--states="+states, "--format=%A")))
	}; count("CONFIGURING") < running; {
		time.Sleep(5 * time.Second)
	}

	began := time.Now()
	bridge := w.startBridge("--enforce", "--interval=5s", "--takeover=30s")
	for bridge.metric("unserved_containers") < float64(*siteJobs-running)*0.99 {
		bridge.awaitRounds("decided", 1)
	}
	b.ReportMetric(time.Since(began).Seconds(), "s-to-know-all")
	began = time.Now()
	claimant := w.demand("--gres=gpu:4")
	for w.job(claimant)["JobState"] != "RUNNING" && time.Since(began) < 10*time.Minute {
		bridge.awaitRounds("decided", 1)
	}
	w.awaitState("RUNNING", claimant)
	b.ReportMetric(time.Since(began).Seconds(), "s-to-reclaim")
	bridge.awaitRounds("decided", 5)
	rounds := bridge.metric("round_duration_seconds_count")
	b.ReportMetric(rounds, "rounds")
	b.ReportMetric(bridge.metric("round_duration_seconds_sum")/rounds, "s/round")
	b.ReportMetric(bridge.metric("read_duration_seconds_sum")/rounds, "read-s/round")
	for _, result := range []string{"stale", "service_error", "api_error"} {
		if failed := bridge.metric(`rounds_total{result="` + result + `"}`); failed > 0 {
			b.Errorf("%v of %v rounds ended as %s", failed, rounds, result)
		}
	}
	// Cancelling them all would take longer than the benchmark.
	w.run("scancel", "--partition=all")
	w.awaitRunning("ads,batch", 0)
	w.controller.stop(syscall.SIGKILL)
}
