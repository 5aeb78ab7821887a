package faulttest

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/store/postgres"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// patience is how long anything may take to recover, on a busy machine.
const patience = 90 * time.Second

// maxBody is small, so that a few callers can fill what a replica has room for.
const maxBody = 2 << 20

// rig is two service processes, each with its own link to one Postgres.
type rig struct {
	t                    *testing.T
	dataDir, databaseURL string
	clock                *servicetest.Clock
	replicas             [2]*replica
}

func newRig(t *testing.T, binary string) *rig {
	t.Helper()
	r := &rig{t: t, dataDir: t.TempDir(), clock: servicetest.NewClock(t)}
	server, err := postgres.Start(t.Context(), postgres.Options{Dir: r.dataDir, Bin: r.clock.PostgresBin})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	r.databaseURL = server.URL
	direct, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	for i := range r.replicas {
		link := newLink(t, filepath.Join(direct.Query().Get("host"), ".s.PGSQL."+direct.Query().Get("port")))
		r.replicas[i] = &replica{
			t: t, binary: binary, link: link, log: filepath.Join(t.TempDir(), "log"),
			databaseURL: fmt.Sprintf("postgres://%s@%s%s?sslmode=disable", direct.Query().Get("user"), link.listener.Addr(), direct.Path),
		}
		// They start together, and so race to migrate.
		r.replicas[i].start()
		t.Cleanup(r.replicas[i].kill)
	}
	r.awaitReady()
	return r
}

func (r *rig) awaitReady() {
	for _, replica := range r.replicas {
		replica.awaitReady()
	}
}

// stopPostgres returns once it is down. Package postgres starts it again.
func (r *rig) stopPostgres(how syscall.Signal) {
	text, _ := os.ReadFile(filepath.Join(r.dataDir, "postgres", "postmaster.pid"))
	first, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(first)
	if err == nil {
		err = syscall.Kill(pid, how)
	}
	if err != nil {
		r.t.Errorf("stopping Postgres: %v", err)
		return
	}
	for giveUp := time.Now().Add(patience); syscall.Kill(pid, 0) == nil && time.Now().Before(giveUp); {
		time.Sleep(10 * time.Millisecond)
	}
}

type replica struct {
	t                        *testing.T
	binary, databaseURL, log string
	link                     *link
	address                  string
	process                  *exec.Cmd
}

func (r *replica) start() {
	r.t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	r.address = free.Addr().String()
	_ = free.Close()
	log, err := os.OpenFile(r.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		r.t.Fatal(err)
	}
	defer log.Close()
	r.process = exec.Command(r.binary, "serve", "--listen", r.address, "--database-url", r.databaseURL, "--round-timeout", "2s", "--log-level", "warn",
		"--max-body", strconv.Itoa(maxBody), "--max-in-flight", strconv.Itoa(2*maxBody), "--keep-quiet-rounds", "0")
	r.process.Env, r.process.Stderr = []string{}, log
	if err := r.process.Start(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *replica) awaitReady() {
	r.t.Helper()
	prober := http.Client{Timeout: 5 * time.Second}
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if reply, err := prober.Get("http://" + r.address + "/readyz"); err == nil {
			_ = reply.Body.Close()
			if reply.StatusCode == http.StatusOK {
				return
			}
		}
	}
	r.t.Fatalf("a replica is not ready after %s; its log ends:\n%s", patience, r.logTail())
}

func (r *replica) logTail() []byte {
	log, _ := os.ReadFile(r.log)
	return log[max(0, len(log)-4000):]
}

func (r *replica) signal(sent syscall.Signal) {
	if err := r.process.Process.Signal(sent); err != nil {
		r.t.Errorf("sending %s to a replica: %v", sent, err)
	}
}

func (r *replica) kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}
