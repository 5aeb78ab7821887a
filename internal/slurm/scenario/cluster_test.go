//go:build slurm

package scenario

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// Users that every Debian system with Slurm has. Each team's account is its queue's name.
const (
	borrower  = "daemon"
	owner     = "bin"
	colleague = "sys"
	slurmUser = "slurm"
)

// programs is a folder with preemptd and preemptd-slurm, which any user can run.
var programs string

func TestMain(m *testing.M) {
	os.Exit(func() int {
		if os.Geteuid() != 0 {
			fmt.Println("slurmd runs jobs as other users, so these tests need root; use scripts/test-slurm")
			return 1
		}
		var err error
		if programs, err = os.MkdirTemp("", "preemptd-programs-"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(programs)
		out, err := exec.Command("go", "build", "-C", "../../..", "-buildvcs=false", "-o", programs, "./cmd/preemptd", "./cmd/preemptd-slurm").CombinedOutput()
		if err != nil || os.Chmod(programs, 0o755) != nil {
			fmt.Printf("building the programs: %v\n%s", err, out)
			return 1
		}
		stop, err := startDatabase()
		if err != nil {
			fmt.Println("starting MariaDB:", err)
			return 1
		}
		defer stop()
		return m.Run()
	}())
}

// cluster is a munged, a slurmdbd, a controller and nodes, with their own configuration, key and sockets.
type cluster struct {
	testing.TB
	dir        string
	controller *process
}

// site is what differs between the tests' slurm.conf files.
type site struct {
	partitions, schedulerParameters, more string
	noAccounting                          bool
	// quick has Slurm schedule as often, and hold a requeued job as briefly, as it can.
	quick bool
	// There are four nodes of 4 GPUs, unless these say otherwise.
	nodes, gpus int
}

var plainSite = site{partitions: `
PartitionName=all Nodes=n[1-4] Default=YES MaxTime=INFINITE
PartitionName=half Nodes=n[3-4] MaxTime=60`}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func slurmVersion() string {
	return strings.Fields(string(must(exec.Command("slurmd", "-V").Output())))[1][:len("22.05")]
}

func startCluster(t testing.TB, s site) *cluster {
	c := &cluster{TB: t, dir: must(os.MkdirTemp("", "preemptd-slurm-"))}
	t.Cleanup(func() { os.RemoveAll(c.dir) })
	for folder, mode := range map[string]os.FileMode{"": 0o755, "state": 0o700, "spool": 0o755, "work": 0o777} {
		if err := os.MkdirAll(c.path(folder), mode); err != nil || os.Chmod(c.path(folder), mode) != nil {
			t.Fatal(err)
		}
	}
	giveTo(slurmUser, c.path("state"))
	accountingPort := servicetest.FreePort()
	if !s.noAccounting {
		s.more = accountingSettings(accountingPort) + s.more
	}
	var nodes, gres strings.Builder
	s.nodes, s.gpus = cmp.Or(s.nodes, 4), cmp.Or(s.gpus, 4)
	for i := range s.gpus {
		// Slurm wants a device file for each GPU. These are /dev/null under other names.
		if err := unix.Mknod(c.path(fmt.Sprint("gpu", i)), unix.S_IFCHR|0o666, int(unix.Mkdev(1, 3))); err != nil {
			t.Fatal(err)
		}
	}
	for i := range s.nodes {
		model := []string{"a100", "v100"}[2*i/s.nodes]
		fmt.Fprintf(&nodes, "NodeName=n%d NodeHostname=localhost NodeAddr=127.0.0.1 Port=%d Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 "+
			"RealMemory=16000 Gres=gpu:%s:%d Features=%s,ib\n", i+1, servicetest.FreePort(), model, s.gpus, model)
		fmt.Fprintf(&gres, "NodeName=n%d Name=gpu Type=%s File=%s/gpu[0-%d]\n", i+1, model, c.dir, s.gpus-1)
	}
	c.write("gres.conf", gres.String(), 0o644)
	// No plug-in uses control groups here, but slurmd loads one all the same.
	if slurmVersion() < "23" {
		c.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n", 0o644)
	} else {
		c.write("cgroup.conf", "CgroupPlugin=disabled\n", 0o644)
	}
	pace, tracking := 2, "linuxproc"
	if s.quick {
		// linuxproc reads all of /proc whenever a job ends.
		pace, tracking = 1, "pgid"
	}
	c.write("munge.key", strings.Repeat(rand.Text(), 2), 0o600)
	c.write("slurm.conf", strings.NewReplacer("DIR", c.dir, "TRACKING", tracking).Replace(fmt.Sprintf(`ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=slurm
AuthInfo=socket=DIR/munge.socket,cred_expire=%d
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool/%%n
SlurmctldPidFile=DIR/state/slurmctld.pid
SlurmdPidFile=DIR/%%n.pid
SlurmctldLogFile=DIR/state/slurmctld.file
SlurmdLogFile=DIR/%%n.file
ProctrackType=proctrack/TRACKING
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=%[3]d,bf_interval=%[3]d%s
KillWait=5
GresTypes=gpu
Licenses=tool:1
%s
%s%s
`, servicetest.FreePort(), 5*pace, pace, s.schedulerParameters, s.more, &nodes, s.partitions)), 0o644)

	c.start("munged", "munged", "--foreground", "--force", "--key-file="+c.path("munge.key"), "--socket="+c.path("munge.socket"),
		"--pid-file="+c.path("munged.pid"), "--seed-file="+c.path("munged.seed"))
	c.await("munged", func() bool { _, err := os.Stat(c.path("munge.socket")); return err == nil })
	if !s.noAccounting {
		c.startAccounting(accountingPort)
	}
	c.startController()
	for i := range s.nodes {
		node := fmt.Sprint("n", i+1)
		c.start(node, "slurmd", "-D", "-N", node)
	}
	all := fmt.Sprintf("n[1-%d]", s.nodes)
	c.await("idle nodes", func() bool {
		out, _ := c.command("root", "sinfo", "--noheader", "--nodes="+all, "--states=idle", "--responding", "--format=%N").Output()
		return strings.TrimSpace(string(out)) == all
	})
	t.Cleanup(c.endJobs)
	return c
}

func (c *cluster) startController() {
	c.controller = c.startAs(slurmUser, "slurmctld", "slurmctld", "-D")
}

// endJobs comes before the daemons stop, because a job would outlive them.
func (c *cluster) endJobs() {
	if c.controller.ProcessState != nil {
		return
	}
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(300 * time.Millisecond) {
		jobs := strings.Fields(c.run("squeue", "--noheader", "--format=%F"))
		if len(jobs) == 0 {
			return
		}
		_ = c.command("root", "scancel", jobs...).Run()
	}
	c.Error("some jobs would not end")
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) write(name, text string, mode os.FileMode) string {
	if err := os.WriteFile(c.path(name), []byte(text), mode); err != nil {
		c.Fatal(err)
	}
	return c.path(name)
}

func (c *cluster) read(name string) string {
	text, _ := os.ReadFile(c.path(name))
	return string(text)
}

// command can reach only this cluster.
func (c *cluster) command(as, name string, arguments ...string) *exec.Cmd {
	if strings.HasPrefix(name, "preemptd") {
		name = filepath.Join(programs, name)
	}
	cmd := exec.Command(name, arguments...)
	cmd.Dir = c.path("work")
	cmd.Env = []string{
		"PATH=" + programs + ":" + filepath.Dir(must(exec.LookPath("squeue"))) + ":/usr/bin:/bin", "SLURM_CONF=" + c.path("slurm.conf"),
		"SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", "PREEMPTD_MUNGE_SOCKET=" + c.path("munge.socket"),
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: credential(as)}
	return cmd
}

func credential(name string) *syscall.Credential {
	account := must(user.Lookup(name))
	return &syscall.Credential{Uid: uint32(must(strconv.Atoi(account.Uid))), Gid: uint32(must(strconv.Atoi(account.Gid)))}
}

func giveTo(name, path string) {
	if err := os.Chown(path, int(credential(name).Uid), int(credential(name).Gid)); err != nil {
		panic(err)
	}
}

func (c *cluster) runAs(as, name string, arguments ...string) string {
	c.Helper()
	var complaint strings.Builder
	cmd := c.command(as, name, arguments...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		c.Fatalf("%s %q: %v: %s", name, arguments, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

func (c *cluster) run(name string, arguments ...string) string {
	c.Helper()
	return c.runAs("root", name, arguments...)
}

type process struct {
	*exec.Cmd
	c    *cluster
	name string
}

func (c *cluster) start(logName, name string, arguments ...string) *process {
	return c.startAs("root", logName, name, arguments...)
}

// startAs runs a program until the test ends.
func (c *cluster) startAs(as, logName, name string, arguments ...string) *process {
	p := &process{c.command(as, name, arguments...), c, logName + ".log"}
	log := must(os.OpenFile(c.path(p.name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644))
	defer log.Close()
	p.Stdout, p.Stderr = log, log
	// It dies with the thread that starts it, so that thread is kept until the end.
	p.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started, ended := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- p.Start()
		<-ended
	}()
	if err := <-started; err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() {
		defer close(ended)
		p.stop(syscall.SIGTERM)
		if lines := strings.SplitAfter(p.log(), "\n"); c.Failed() && (strings.HasPrefix(logName, "bridge") || logName == "slurmctld" || logName == "slurmdbd") {
			c.Logf("the end of %s:\n%s", p.name, strings.Join(lines[max(0, len(lines)-40):], ""))
		}
	})
	return p
}

func (p *process) log() string { return p.c.read(p.name) }

func (p *process) stop(signal syscall.Signal) {
	if p.ProcessState == nil {
		_ = p.Process.Signal(signal)
		defer time.AfterFunc(20*time.Second, func() { _ = p.Process.Kill() }).Stop()
		_ = p.Wait()
	}
}

func (c *cluster) await(what string, holds func() bool) {
	c.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(giveUp) {
			queue, _ := c.command("root", "squeue", "--states=all", "--Format=JobArrayID,Account,State,Reason,NodeList,RestartCnt,Reservation").Output()
			c.Fatalf("gave up waiting for %s:\n%s", what, queue)
		}
	}
}

// submit queues a script, whose output is work/ID.out, and returns its id.
func (c *cluster) submit(as, account, script string, options ...string) string {
	c.Helper()
	return c.runAs(as, "sbatch", append(options, "--parsable", "--account="+account, "--open-mode=append", "--output=%j.out", "--wrap="+script)...)
}

// job is as "scontrol show job" has it.
func (c *cluster) job(id string) command.Fields {
	c.Helper()
	return command.ReadRecords(strings.ReplaceAll(c.run("scontrol", "show", "job", id), "\n", " "))[0]
}

func (c *cluster) output(id string) string { return c.read("work/" + c.job(id)["JobId"] + ".out") }

func (c *cluster) awaitState(state string, ids ...string) {
	c.Helper()
	for _, id := range ids {
		c.await(id+" to be "+state, func() bool { return c.job(id)["JobState"] == state })
	}
}

func (c *cluster) reservations() []command.Fields {
	return command.ReadRecords(c.run("scontrol", "show", "reservations", "--oneliner"))
}
