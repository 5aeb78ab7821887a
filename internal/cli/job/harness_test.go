package job_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

const grace = 30 * time.Second

// world is a cluster of one GPU, which the app "job" has borrowed. The test is its
// scheduler, and the clock of its snapshots.
type world struct {
	*testing.T
	url, databaseURL string
	service          *client.Client
	app              *client.App
	folder           string
	now              time.Time
	onPreempt        wire.OnPreempt
	// With no waitingSince, the request takes its victim whatever that loses.
	waitingSince time.Time
	maxWait      *wire.Duration
	// These belong to a proxy between the jobs and the service.
	down, dropCheckpoints atomic.Bool
	heartbeats            atomic.Int64
}

// worlds returns a function that runs a test in a cluster of its own, on one shared service.
func worlds(t *testing.T) func(name string, test func(*world)) {
	started := servicetest.Start(t)
	target, err := url.Parse(started.URL)
	if err != nil {
		t.Fatal(err)
	}
	service, err := client.New(started.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	return func(name string, test func(*world)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &world{
				T: t, databaseURL: started.DatabaseURL, service: service, app: service.App(t.Name(), "job"),
				folder: t.TempDir(), now: time.Now().Add(-time.Hour).Truncate(time.Second), onPreempt: wire.OnPreemptCheckpoint,
			}
			proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
				if w.down.Load() || w.dropCheckpoints.Load() && r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/checkpoint") {
					panic(http.ErrAbortHandler)
				}
				if strings.HasSuffix(r.URL.Path, "/preemption") {
					w.heartbeats.Add(1)
				}
				forward.ServeHTTP(reply, r)
			}))
			t.Cleanup(proxy.Close)
			w.url = proxy.URL
			test(w)
		})
	}
}

// round lets time pass, and returns the type of the event for the container "run-1".
func (w *world) round(after time.Duration, wanted bool) wire.EventType {
	w.Helper()
	w.now = w.now.Add(after)
	gpu := wire.Resources{"gpu": 1}
	snapshot := &wire.Snapshot{
		Cluster: w.Name(), Time: w.now, Policy: wire.PolicyPatch{Grace: new(wire.Duration(grace)), MaxWait: w.maxWait},
		Queues: []wire.Queue{{Name: "owner", Quota: wire.Quota{Guaranteed: gpu}}, {Name: "borrower"}},
		Nodes:  []wire.Node{{ID: "n", Capacity: gpu}},
		Apps: []wire.App{{ID: "job", Queue: "borrower", OnPreempt: w.onPreempt, Containers: []wire.Container{
			{ID: "run-1", Node: "n", Resources: gpu, Task: "task", Checkpointable: true, StartedAt: time.Unix(1, 0)},
		}}},
	}
	if wanted {
		snapshot.Apps = append(snapshot.Apps, wire.App{ID: "urgent", Queue: "owner", Requests: []wire.Request{{ID: "r", Resources: gpu, PendingSince: w.waitingSince}}})
	}
	decision, err := w.service.Decide(w.Context(), snapshot)
	if err != nil {
		w.Fatal(err)
	}
	if len(decision.Events) == 0 {
		return ""
	}
	return decision.Events[0].Type
}

func (w *world) warn() {
	w.Helper()
	expect(w, "the event", w.round(time.Second, true), wire.Warn)
}

func (w *world) withdraw() {
	w.Helper()
	expect(w, "the event", w.round(time.Second, false), wire.Cancel)
}

// checkpoint is "" when the task has none.
func (w *world) checkpoint() string {
	w.Helper()
	record, err := w.app.Checkpoint(w.Context(), "task")
	if errors.Is(err, client.ErrNoCheckpoint) {
		return ""
	} else if err != nil {
		w.Fatal(err)
	}
	return record.CheckpointID
}

// query reads one text about this cluster's app from a table that no route lists.
func (w *world) query(column, table string) (text string) {
	w.Helper()
	database, err := pgx.Connect(w.Context(), w.databaseURL)
	if err != nil {
		w.Fatal(err)
	}
	defer database.Close(w.Context())
	query := "SELECT coalesce(string_agg(" + column + ", ' ' ORDER BY recorded_at), '') FROM " + table + " WHERE cluster = $1"
	if err := database.QueryRow(w.Context(), query, w.Name()).Scan(&text); err != nil {
		w.Fatal(err)
	}
	return text
}

func (w *world) outcomes() string { return w.query("outcome", "outcomes") }

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			w.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitHeartbeats gives a job the chance to do something that it should not.
func (w *world) awaitHeartbeats() {
	w.Helper()
	enough := w.heartbeats.Load() + 4
	w.await("heartbeats", func() bool { return w.heartbeats.Load() >= enough })
}

func expect[T comparable](w *world, what string, got, want T) {
	w.Helper()
	if got != want {
		w.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// running is a real "preemptd run".
type running struct {
	*world
	process *exec.Cmd
	exited  chan struct{}
	// stdout and stderr are paths.
	stdout, stderr string
}

// prepare gives the process a session of its own, so that it has no terminal and can be ended whole.
func (w *world) prepare(args ...string) *running {
	folder := w.TempDir()
	r := &running{
		world: w, exited: make(chan struct{}), stdout: filepath.Join(folder, "stdout"), stderr: filepath.Join(folder, "stderr"),
		process: exec.Command(servicetest.Binary(w.T), append([]string{"run"}, args...)...),
	}
	r.process.Dir, r.process.SysProcAttr = w.folder, &syscall.SysProcAttr{Setsid: true}
	r.process.Env = append(os.Environ(), "TMPDIR="+folder, "PREEMPTD_URL="+w.url, "PREEMPTD_TOKEN=", "PREEMPTD_INTERVAL=50ms",
		"PREEMPTD_CLUSTER="+w.Name(), "PREEMPTD_APP=job", "PREEMPTD_CONTAINER=run-1", "PREEMPTD_TASK=task",
		"PREEMPTD_CHECKPOINT_ID=inherited")
	return r
}

func (r *running) start() *running {
	r.Helper()
	stdout, outErr := os.Create(r.stdout)
	stderr, errErr := os.Create(r.stderr)
	r.process.Stdout, r.process.Stderr = stdout, stderr
	if err := errors.Join(outErr, errErr, r.process.Start(), stdout.Close(), stderr.Close()); err != nil {
		r.Fatal(err)
	}
	go func() {
		_ = r.process.Wait()
		close(r.exited)
	}()
	r.Cleanup(func() {
		if r.alive() {
			_ = syscall.Kill(-r.process.Process.Pid, syscall.SIGKILL)
			<-r.exited
		}
		if r.Failed() {
			r.Logf("stdout:\n%s\nstderr:\n%s", r.output(), read(r.stderr))
		}
	})
	return r
}

func (w *world) run(args ...string) *running { return w.prepare(args...).start() }

// prelude gives scripts "save ID", and "idle", which returns once the file "go" exists.
const prelude = `save() { echo "$1" >"$PREEMPTD_CHECKPOINT_FILE"; }
idle() { echo ready; until [ -e go ]; do sleep 0.05; done; rm go; }
`

func (w *world) script(script string, flags ...string) *running {
	return w.run(append(flags, "--", "sh", "-c", prelude+script)...)
}

func (w *world) proceed() { w.write("go", "") }

func (w *world) write(name, text string) {
	if err := os.WriteFile(filepath.Join(w.folder, name), []byte(text), 0o600); err != nil {
		w.Fatal(err)
	}
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (r *running) output() string { return read(r.stdout) }

func (r *running) awaitOutput(text string) *running {
	r.Helper()
	r.await("the output "+text, func() bool { return strings.Contains(r.output(), text) })
	return r
}

func (r *running) awaitLog(text string) *running {
	r.Helper()
	r.await("the message "+text, func() bool { return strings.Contains(read(r.stderr), text) })
	return r
}

func (r *running) alive() bool {
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

func (r *running) signal(sent syscall.Signal) {
	if err := r.process.Process.Signal(sent); err != nil {
		r.Fatal(err)
	}
}

func (r *running) expectExit(code int) *running {
	r.Helper()
	r.await("the exit", func() bool { return !r.alive() })
	expect(r.world, "the exit code", r.process.ProcessState.ExitCode(), code)
	return r
}
