//go:build slurm

package scenario

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	seed     = flag.Uint64("seed", 1, "the seed of the benchmark's workload")
	arrivals = flag.Duration("arrivals", 8*time.Minute, "for how long the benchmark submits jobs")
)

const guarantee = 8

type work struct {
	team        string
	at, runs    time.Duration
	nodes, gpus int
}

func (w work) size() int { return w.nodes * w.gpus }

// workload has a second for each minute of a working day. The teams take turns
// to be busy: one asks for more than its half of the cluster, and the other for less.
func workload(seed uint64, length time.Duration) []work {
	const turn, medianRun, meanGPUSeconds = 2 * time.Minute, 30.0, 100.0
	dice := rand.New(rand.NewPCG(seed, 0))
	shapes := [][2]int{{1, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 2}, {1, 2}, {1, 2}, {1, 4}, {1, 4}, {2, 4}}
	var jobs []work
	for at := time.Duration(0); at < length; at += time.Second {
		for i, team := range []string{"ads", "batch"} {
			wanted := 3.0
			if int(at/turn)%2 == i {
				wanted = 13
			}
			if dice.Float64() < wanted/meanGPUSeconds {
				shape, seconds := shapes[dice.IntN(len(shapes))], min(max(medianRun*math.Exp(0.8*dice.NormFloat64()), 5), 180)
				jobs = append(jobs, work{team, at, time.Duration(seconds) * time.Second, shape[0], shape[1]})
			}
		}
	}
	return jobs
}

// ownSite is the guide's partitions by PriorityTier: each team has its own two
// nodes in a high tier, and may borrow all four in a low one that is requeued.
func ownSite(order string) site {
	return site{noAccounting: true, schedulerParameters: order, more: "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE", partitions: `
PartitionName=ads Nodes=n[1-2] PriorityTier=2 PreemptMode=OFF
PartitionName=batch Nodes=n[3-4] PriorityTier=2 PreemptMode=OFF
PartitionName=borrow Nodes=n[1-4] PriorityTier=1 PreemptMode=REQUEUE`}
}

// BenchmarkBesideSlurm plays one workload on four clusters at once.
func BenchmarkBesideSlurm(b *testing.B) {
	bridged := func(policy string) *cluster {
		// The policy's defaults, with a second for each minute.
		w := startWorld(b, site{partitions: plainSite.partitions, noAccounting: true}, "grace: 1s, gatherAfter: 1m, "+policy)
		w.startBridge("--enforce").awaitRounds("decided", 1)
		return w.cluster
	}
	arms := []struct {
		name    string
		cluster *cluster
		// Under Slurm's own preemption, a job names its team's partition and the one for borrowing.
		partitions bool
		result     string
	}{
		{name: "Slurm, smallest first", cluster: startCluster(b, ownSite("")), partitions: true},
		{name: "Slurm, youngest first", cluster: startCluster(b, ownSite(",preempt_youngest_first")), partitions: true},
		{name: "bridge, maxWait 6m", cluster: bridged("maxWait: 6m")},
		{name: "bridge, maxWait 0s", cluster: bridged("maxWait: 0s")},
	}
	jobs := workload(*seed, *arrivals)
	var playing sync.WaitGroup
	for i := range arms {
		playing.Go(func() { arms[i].result = play(arms[i].cluster, jobs, arms[i].partitions) })
	}
	playing.Wait()
	total := 0.0
	for _, job := range jobs {
		total += float64(job.size()) * job.runs.Seconds()
	}
	fmt.Printf("Slurm %s, seed %d: %d jobs, %.0f GPU-seconds\n", slurmVersion(), *seed, len(jobs), total)
	fmt.Printf("%-22s %8s %12s %14s %13s %13s %9s\n", "", "requeues", "GPU-s lost", "owed wait mean", "owed wait max", "all wait mean", "last end")
	for _, arm := range arms {
		fmt.Printf("%-22s %s\n", arm.name, arm.result)
	}
}

// change is a job's own word that it was submitted, has started, was stopped or is done.
type change struct {
	at   float64
	job  int
	what string
}

func play(c *cluster, jobs []work, partitions bool) string {
	log := c.write("work/changes", "", 0o666)
	c.run("chmod", "666", log)
	script := c.write("job", `#!/bin/sh
say() { echo "$(date +%s.%N) $1 $2" >>`+log+`; }
trap 'say $1 stopped; exit 1' TERM
say $1 started
sleep $2 &
wait $! || { sleep 1; exit 1; }
say $1 done
`, 0o755)
	began := time.Now()
	var changes []change
	for i, job := range jobs {
		sleepUntil(began.Add(job.at))
		options := []string{"--account=" + job.team, "--output=/dev/null", fmt.Sprint("--nodes=", job.nodes), fmt.Sprint("--gres=gpu:", job.gpus)}
		if partitions {
			options = append(options, "--partition="+job.team+",borrow")
		}
		changes = append(changes, change{float64(time.Now().UnixMilli()) / 1000, i, "submitted"})
		c.runAs(map[string]string{"ads": owner, "batch": borrower}[job.team], "sbatch", append(options, script, fmt.Sprint(i), fmt.Sprint(job.runs.Seconds()))...)
	}
	for c.run("squeue", "--noheader") != "" {
		time.Sleep(2 * time.Second)
	}
	for line := range strings.Lines(c.read("work/changes")) {
		words := strings.Fields(line)
		changes = append(changes, change{must(strconv.ParseFloat(words[0], 64)), must(strconv.Atoi(words[1])), words[2]})
	}
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	return score(c, jobs, changes)
}

// score counts a job's wait as owed while it, with the team's running jobs and
// its older owed ones, is within the team's guarantee.
func score(c *cluster, jobs []work, changes []change) string {
	state, since := make([]string, len(jobs)), make([]float64, len(jobs))
	owed := make([]float64, len(jobs))
	var requeues int
	var lost, waited float64
	for i, now := range changes {
		elapsed := now.at - changes[max(0, i-1)].at
		used := map[string]int{}
		for j, job := range jobs {
			if state[j] == "started" {
				used[job.team] += job.size()
			}
		}
		for j, job := range jobs {
			if state[j] != "submitted" && state[j] != "stopped" {
				continue
			}
			if waited += elapsed; used[job.team]+job.size() <= guarantee {
				used[job.team] += job.size()
				owed[j] += elapsed
			}
		}
		if now.what == "stopped" && state[now.job] == "started" {
			requeues++
			lost += (now.at - since[now.job]) * float64(jobs[now.job].size())
		} else if now.what == "started" && state[now.job] == "started" {
			c.Errorf("the job %d was stopped before it could say so", now.job)
		}
		state[now.job], since[now.job] = now.what, now.at
	}
	var allOwed float64
	for j := range jobs {
		if allOwed += owed[j]; state[j] != "done" {
			c.Errorf("the job %d ended as %s", j, state[j])
		}
	}
	if requeues == 0 {
		c.Error("nothing was preempted, so this cluster is not set up for it")
	}
	count := float64(len(jobs))
	return fmt.Sprintf("%8d %12.0f %13.1fs %12.0fs %12.1fs %8.0fs", requeues, lost, allOwed/count, slices.Max(owed), waited/count, changes[len(changes)-1].at-changes[0].at)
}
