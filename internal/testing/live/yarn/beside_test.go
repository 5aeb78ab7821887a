//go:build yarn

// Package yarn is the live benchmark on a real ResourceManager. Run it with "scripts/test-yarn live".
package yarn

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/testing/live"
)

// grace is Hadoop's default, as the workload feels it.
const grace = 15 * time.Second

// gbPerGPU lets memory stand for GPUs. Hadoop's policy takes a fifth of what is owed in a round, which in whole GPUs would often be none.
const gbPerGPU = 64

const (
	queues     = "yarn.scheduler.capacity."
	preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	policies   = "yarn.resourcemanager.scheduler.monitor.policies="
)

func BenchmarkBesideYARN(b *testing.B) {
	live.Compare(b, "YARN", hadoopVersion(b),
		hadoop("Hadoop's defaults", live.Hadoop),
		hadoop("Hadoop's selectors", live.HadoopSelectors,
			preemption+"select_based_on_reserved_containers=true",
			preemption+"additional_res_balance_based_on_reserved_containers=true"),
		plugin("preemptd", live.Default),
		plugin("preemptd, no waiting", live.NoWait))
}

func hadoopVersion(t testing.TB) string {
	out, err := exec.CommandContext(t.Context(), "java", "org.apache.hadoop.util.VersionInfo").Output()
	if err != nil {
		t.Fatal("Hadoop is not on the CLASSPATH; use scripts/test-yarn live:", err)
	}
	return strings.Fields(string(out))[1]
}

func hadoop(name, policy string, settings ...string) live.Arm {
	settings = append(settings,
		policies+"org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy",
		preemption+"monitoring_interval="+millis(live.HadoopInterval))
	return live.Arm{Name: name, Policy: policy, Start: func(t testing.TB) live.Cluster { return start(t, settings...) }}
}

func plugin(name, policy string) live.Arm {
	return live.Arm{Name: name, Policy: policy, Start: func(t testing.TB) live.Cluster {
		return start(t, policies+"io.github.preemptd.yarn.PreemptdPolicy",
			preemption+"monitoring_interval="+millis(live.PluginInterval), "yarn.preemptd.url="+live.Service(t, policy))
	}}
}

func millis(d time.Duration) string { return strconv.FormatInt(live.Quick(d).Milliseconds(), 10) }

// sharedSettings let each team, which is one user, borrow the whole cluster.
func sharedSettings() []string {
	settings := []string{preemption + "max_wait_before_kill=" + millis(grace)}
	var names []string
	for _, team := range live.Teams() {
		names = append(names, team.Name)
		percent := 100 * float64(team.GPUs) / (live.Nodes * live.GPUsPerNode)
		settings = append(settings,
			fmt.Sprintf("%sroot.%s.capacity=%g", queues, team.Name, percent),
			fmt.Sprintf("%sroot.%s.user-limit-factor=100", queues, team.Name))
	}
	return append(settings, queues+"root.queues="+strings.Join(names, ","))
}

// cluster talks to the Java class LiveCluster, which describes the lines.
type cluster struct {
	jvm    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
}

func start(t testing.TB, settings ...string) live.Cluster {
	folder := t.TempDir()
	jvm := exec.CommandContext(t.Context(), "java", slices.Concat([]string{
		"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=" + folder, "io.github.preemptd.yarn.LiveCluster",
		strconv.Itoa(live.Nodes), strconv.Itoa(live.GPUsPerNode * gbPerGPU), millis(live.Heartbeat),
	}, sharedSettings(), settings)...)
	jvm.Dir, jvm.Stderr = folder, os.Stderr
	input, err := jvm.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := jvm.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := jvm.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = jvm.Wait() })
	c := &cluster{jvm, input, bufio.NewScanner(output)}
	if !c.output.Scan() {
		t.Fatal("the ResourceManager did not start")
	}
	return c
}

func (c *cluster) Submit(job live.Job) error {
	_, err := fmt.Fprintln(c.input, job.ID, job.Team, job.Nodes, job.GPUs*gbPerGPU, job.Runs.Milliseconds())
	return err
}

func (c *cluster) Record() (runs []live.Run, err error) {
	if err := c.input.Close(); err != nil {
		return nil, err
	}
	for c.output.Scan() {
		var run live.Run
		var start, end int64
		if _, err := fmt.Sscan(c.output.Text(), &run.Job, &start, &end, &run.Preempted); err != nil {
			return nil, fmt.Errorf("%q: %w", c.output.Text(), err)
		}
		if run.Start = time.UnixMilli(start); end != 0 {
			run.End = time.UnixMilli(end)
		}
		runs = append(runs, run)
	}
	return runs, c.jvm.Wait()
}
