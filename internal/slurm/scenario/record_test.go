//go:build slurm

package scenario

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
)

var record = flag.Bool("record", false, "write what this version of Slurm prints to the translation's testdata")

// Each job is known to the translation's tests by its name, the first word here.
var (
	runningJobs = []string{
		"one --gres=gpu:2 --nodelist=n1 --time=30 --cpus-per-task=3 --licenses=tool --nice=5 --comment=preemptd:checkpoint",
		"gang --nodes=2 --gpus=3 --ntasks=2 --nodelist=n[1-2] --mem=1000",
		"exclusive --exclusive --nodelist=n3 --gres=gpu:1 --no-requeue",
		"het --gres=gpu:1 --nodelist=n2 : --nodelist=n1",
		"array --array=1-6%3 --gres=gpu:v100:2",
	}
	pendingJobs = []string{
		"spread --gpus=8",
		"odd --gpus=7 --ntasks=2",
		"per-task --ntasks=4 --gpus-per-task=2 --cpus-per-task=2",
		"per-gpu --nodes=2 --gpus-per-node=a100:4 --cpus-per-gpu=2 --mem-per-gpu=1000",
		"range --nodes=1-3 --gres=gpu:4 --mem=0",
		"tasks-per-node --nodes=2 --ntasks-per-node=4 --cpus-per-task=2 --gres=gpu:4",
		"one-thread --ntasks=4 --threads-per-core=1 --gres=gpu:4",
		"cpus --ntasks=40",
		"whole --exclusive --gres=gpu:1",
		"features --constraint=a100&ib --gres=gpu:4 --exclude=n1",
		"pinned --nodes=2 --nodelist=n2 --gres=gpu:4",
		"short --partition=half,all --gres=gpu:4 --time=10",
		"long --partition=all --gres=gpu:4 --time=600",
		"half --partition=half --gres=gpu:4 --time=10",
		"stepped --array=0-9:4 --gres=gpu:4",
		"odd-name-\xff\"$(id) --gres=gpu:4",
		"dependency --dependency=afterok:1 --gres=gpu:1",
		"held --hold --gres=gpu:1",
		"begin --begin=now+1hour --gres=gpu:1",
		"licence --licenses=tool --gres=gpu:4",
		"limit --partition=half --time=100 --gres=gpu:1",
		"reserved --reservation=repair --time=5 --gres=gpu:1",
	}
)

// TestRecord keeps the recordings' jobs valid. With -record it writes them anew.
func TestRecord(t *testing.T) {
	t.Parallel()
	c := startCluster(t, plainSite)
	submit := func(as, account, line string) string {
		words := strings.Fields(line)
		return c.runAs(as, "sbatch", append([]string{"--parsable", "--account=" + account, "--output=/dev/null", "--job-name=" + words[0]},
			append(words[1:], c.path("sleep"))...)...)
	}
	c.write("sleep", "#!/bin/sh\nsleep 1000\n", 0o755)
	for _, line := range runningJobs {
		if id := submit(borrower, "batch", line); strings.HasPrefix(line, "array") {
			c.awaitState("RUNNING", id+"_1", id+"_2")
		} else {
			c.awaitState("RUNNING", id)
		}
	}
	c.run("scontrol", "create", "ReservationName=repair", "StartTime=now+5hours", "Duration=10", "Nodes=n4", "Users="+owner, "Flags=IGNORE_JOBS")
	for _, line := range pendingJobs {
		submit(owner, "ads", line)
	}
	c.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=repair")
	time.Sleep(5 * time.Second)

	nodes := []string{"scontrol", "show", "nodes", "--json", "--all"}
	if slurmVersion() < "23" {
		nodes = []string{"sinfo", "--json"}
	}
	settings := regexp.MustCompile(`(?m)^(AccountingStorageEnforce|KillWait|OverTimeLimit|PreemptMode|SelectType|SelectTypeParameters|SLURM_VERSION) .*$`)
	files := map[string]string{
		"jobs.json.gz":     c.run("squeue", "--json", "--all", "--local"),
		"nodes.json.gz":    c.run(nodes[0], nodes[1:]...),
		"partitions.txt":   c.run("scontrol", "show", "partitions", "--oneliner", "--all"),
		"reservations.txt": c.run("scontrol", "show", "reservations", "--oneliner", "--all"),
		"licenses.txt":     c.run("scontrol", "show", "licenses", "--oneliner", "--all"),
		"config.txt":       strings.Join(settings.FindAllString(c.run("scontrol", "show", "config"), -1), "\n") + fmt.Sprint("\nNow = ", time.Now().Unix()),
	}
	expectListingToAgree(c, files["jobs.json.gz"])
	if !*record {
		return
	}
	folder := filepath.Join("../translate/testdata", slurmVersion())
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	ofThisMachine := regexp.MustCompile(`("(?:operating_system|allocating_node)": )"[^"]*"`)
	for name, text := range files {
		text = strings.NewReplacer(c.dir, "/slurm", strings.ReplaceAll(c.dir, "/", `\/`), `\/slurm`).Replace(text)
		content := []byte(ofThisMachine.ReplaceAllString(text, `$1"any"`) + "\n")
		if strings.HasSuffix(name, ".gz") {
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			must(packer.Write(content))
			packer.Close()
			content = packed.Bytes()
		}
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// expectListingToAgree holds the two ways of reading a job to one meaning.
func expectListingToAgree(c *cluster, jobsJSON string) {
	squeue := c.command(slurmUser, "squeue", "--noheader", "--all", "--noconvert")
	squeue.Env = append(squeue.Env, "SQUEUE_FORMAT2="+command.ListingFormat("|;"))
	rows, jobs := must(command.ReadListing(string(must(squeue.Output())), "|;")), must(command.ReadJobs(strings.NewReader(jobsJSON)))
	if len(rows) != len(jobs) {
		c.Errorf("%d jobs are listed, of %d", len(rows), len(jobs))
	}
	for _, row := range rows {
		job := jobs[slices.IndexFunc(jobs, func(job *command.Job) bool { return job.Record == row.Over(command.Job{}).Record })]
		// The scheduler goes on between the two commands, and only a running job has an allocation.
		moving := []string{"Allocated"}
		if job.Pending() {
			moving = append(moving, "Started", "Ends", "Priority", "Reason")
		} else if job.Limit == 0 {
			moving = append(moving, "Ends")
		}
		if listed := row.Over(*job); job.Running() && !slices.Equal(slices.Collect(command.Resources(job.Allocated)), slices.Collect(command.Resources(listed.Allocated))) ||
			translate.WaitsForRoom(job) != translate.WaitsForRoom(listed) && job.Reason != "None" && job.Reason != "Priority" {
			c.Errorf("the job %d has %s and %s, and is listed with %s and %s", job.Record, job.Allocated, job.Reason, listed.Allocated, listed.Reason)
		} else if diff := cmp.Diff(job, listed, cmpopts.IgnoreFields(command.Job{}, moving...)); diff != "" {
			c.Errorf("the job %d is listed otherwise:\n%s", job.Record, diff)
		}
	}
}
