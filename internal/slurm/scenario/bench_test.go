//go:build slurm

package scenario

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/testing/live"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

func BenchmarkBesideSlurm(b *testing.B) {
	live.Compare(b, "Slurm", slurmVersion(),
		live.Arm{Name: "preempt/qos", Policy: live.SlurmQOS, Start: startByQOS},
		live.Arm{Name: "preempt/partition_prio", Policy: live.SlurmPartitions, Start: startByPartition},
		bridged("preemptd", live.Default),
		bridged("preemptd, no waiting", live.NoWait),
		bridged("preemptd, jobs freeze", live.Freezing),
	)
}

// played is a cluster in the benchmark.
type played struct {
	*cluster
	// options are those of sbatch that the kind of preemption calls for.
	options func(live.Job) []string
	// freezer is the wrapper's command line, if jobs freeze.
	freezer string
	// names is by Slurm's job id.
	names map[string]string
}

func startPlayed(t testing.TB, s site) *played {
	s.nodes, s.gpus, s.quick, s.schedulerParameters = live.Nodes, live.GPUsPerNode, true, ",preempt_youngest_first"
	s.more += "\nMinJobAge=5"
	s.partitions += fmt.Sprintf("\nPartitionName=all Nodes=n[1-%d] Default=YES PriorityTier=1", live.Nodes)
	p := &played{cluster: startCluster(t, s), options: func(live.Job) []string { return nil }, names: map[string]string{}}
	for _, team := range live.Teams() {
		if team.Name != "batch" {
			p.manage("add account " + team.Name)
			p.manage("add user " + borrower + " account=" + team.Name)
		}
		p.awaitLimit("Account=" + team.Name + " UserName=" + borrower)
	}
	return p
}

// startByPartition gives each team its own nodes in a high tier. Its jobs may also borrow any node, in a low tier that is requeued.
func startByPartition(t testing.TB) live.Cluster {
	s, first := site{more: "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE"}, 1
	for _, team := range live.Teams() {
		next := first + team.GPUs/live.GPUsPerNode
		s.partitions += fmt.Sprintf("\nPartitionName=%s Nodes=n[%d-%d] AllowAccounts=%[1]s PriorityTier=2 PreemptMode=OFF", team.Name, first, next-1)
		first = next
	}
	p := startPlayed(t, s)
	p.options = func(job live.Job) []string { return []string{"--partition=" + job.Team + ",all"} }
	return p
}

// startByQOS gives each team a QOS that is limited to its guarantee, and preempts the QOS normal. Slurm leaves the choice
// to the user, so this plays a careful one, who moves a pending job to the team's QOS as soon as that has room.
func startByQOS(t testing.TB) live.Cluster {
	p := startPlayed(t, site{more: "PreemptType=preempt/qos\nPreemptMode=REQUEUE\nPriorityType=priority/multifactor\nPriorityWeightQOS=1000"})
	for _, team := range live.Teams() {
		p.manage(fmt.Sprintf("add qos %s Priority=100 Preempt=normal GrpTRES=gres/gpu=%d", team.Name, team.GPUs))
		p.manage(fmt.Sprintf("modify account %s set qos+=%[1]s", team.Name))
		p.awaitLimit("QOS=" + team.Name)
	}
	var mu sync.Mutex
	room := p.promote()
	p.options = func(job live.Job) []string {
		mu.Lock()
		defer mu.Unlock()
		options := []string{fmt.Sprint("--comment=", job.Nodes*job.GPUs)}
		if room[job.Team] >= job.Nodes*job.GPUs {
			room[job.Team] -= job.Nodes * job.GPUs
			return append(options, "--qos="+job.Team)
		}
		return append(options, "--qos=normal")
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Second) {
			mu.Lock()
			room = p.promote()
			mu.Unlock()
		}
	})
	t.Cleanup(watching.Wait)
	return p
}

// promote moves pending jobs, oldest first, and returns the room left in each team's QOS.
func (p *played) promote() map[string]int {
	room := map[string]int{}
	for _, team := range live.Teams() {
		room[team.Name] = team.GPUs
	}
	listing, _ := p.command("root", "squeue", "--noheader", "--states=PD,R", "--sort=i", "--format=%i %a %q %t %k").Output()
	for _, moving := range []bool{false, true} {
		for line := range strings.Lines(string(listing)) {
			var id, team, qos, state string
			var gpus int
			must(fmt.Sscan(line, &id, &team, &qos, &state, &gpus))
			if !moving && qos == team || moving && qos != team && state == "PD" && gpus <= room[team] &&
				p.command(borrower, "scontrol", "update", "JobId="+id, "QOS="+team).Run() == nil {
				room[team] -= gpus
			}
		}
	}
	return room
}

func bridged(name, policy string) live.Arm {
	return live.Arm{Name: name, Policy: policy, Start: func(t testing.TB) live.Cluster {
		p := startPlayed(t, site{})
		queues, accounts := "defaultQueue: batch\nqueues:\n", "accounts:\n"
		for _, team := range live.Teams() {
			queues += fmt.Sprintf("  - {name: %s, guaranteed: {gpu: %d}}\n", team.Name, team.GPUs)
			accounts += fmt.Sprintf("  %s: {queue: %[1]s}\n", team.Name)
		}
		address := servicetest.FreeAddress()
		b := &bridge{url: "http://" + address, process: p.startAs(slurmUser, "bridge", "preemptd-slurm", "--enforce", "--interval=500ms",
			"--config="+p.write("slurm.yaml", queues+accounts, 0o644), "--url="+live.Service(t, policy), "--listen="+address)}
		b.awaitRounds("decided", 1)
		if policy == live.Freezing {
			p.freezer = "PATH=$PATH:" + filepath.Dir(must(exec.LookPath("criu"))) + "; mkdir -p $SLURM_JOB_ID; cd $SLURM_JOB_ID; " +
				"exec preemptd-slurm job --bridge=" + b.url + " -- preemptd run --freeze ../images -- "
			p.write("steps.py", steps, 0o644)
		}
		return p
	}}
}

// steps is a job whose output shows where it resumed. It prints each step, and the time, as it begins.
// Its clock stands still while it is frozen.
const (
	steps = `import sys, time
began = time.monotonic()
for step in range(int(sys.argv[1])):
    sys.stdout.write(f"{step} {int(time.time())}\n")
    time.sleep(max(0, began + (step + 1) / 4 - time.monotonic()))`
	step = time.Second / 4
)

func (p *played) Submit(job live.Job) error {
	script := fmt.Sprint("exec sleep ", job.Runs.Seconds())
	// Only a job on one node can be frozen.
	if p.freezer != "" && job.Nodes == 1 {
		script = fmt.Sprint(p.freezer, "python3 -Su ", p.path("steps.py"), " ", int(job.Runs.Round(step)/step))
	}
	id, err := p.command(borrower, "sbatch", append(p.options(job), "--parsable", "--account="+job.Team, "--open-mode=append", "--output=%j.out", "--error=%j.err",
		fmt.Sprint("--nodes=", job.Nodes), fmt.Sprint("--gres=gpu:", job.GPUs), "--wrap="+script)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, id)
	}
	p.names[strings.TrimSpace(string(id))] = job.ID
	return nil
}

// The controller's log has milliseconds, where accounting has seconds, each of which stands for a minute.
var loggedChange = regexp.MustCompile(`(?m)^\[(\S+)\] .*?(?:(Allocate|Started|Requeuing) JobId=(\d+)|_job_complete: JobId=(\d+) done)`)

func (p *played) Record() (runs []live.Run, _ error) {
	latest := map[string]int{}
	for _, match := range loggedChange.FindAllStringSubmatch(p.read("state/slurmctld.file"), -1) {
		at, id := must(time.ParseInLocation("2006-01-02T15:04:05.000", match[1], time.Local)), match[3]+match[4]
		if match[2] == "Allocate" || match[2] == "Started" {
			latest[id], runs = len(runs), append(runs, live.Run{Job: p.names[id], Start: at})
			continue
		}
		run := &runs[latest[id]]
		if run.End = at; match[2] == "Requeuing" {
			run.Preempted, run.Kept = true, p.kept(id, run)
		}
	}
	return runs, nil
}

// kept is the steps of a run, if the job's output does not then go back.
func (p *played) kept(id string, run *live.Run) time.Duration {
	first, last := -1, -1
	for line := range strings.Lines(p.read("work/" + id + ".out")) {
		number, when, _ := strings.Cut(strings.TrimSpace(line), " ")
		n, second := must(strconv.Atoi(number)), must(strconv.ParseInt(when, 10, 64))
		switch {
		case second < run.Start.Unix():
		case second > run.End.Unix() && first < 0:
			return 0
		case second > run.End.Unix():
			return step * time.Duration(max(0, min(n, last)-first))
		case first < 0:
			first, last = n, n
		default:
			last = n
		}
	}
	// It has not run again, so its image has to do.
	if first < 0 || !strings.Contains(p.read("work/"+id+".err"), "recorded the checkpoint") {
		return 0
	}
	return step * time.Duration(last-first)
}
