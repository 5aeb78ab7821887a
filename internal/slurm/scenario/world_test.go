//go:build slurm

package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// forever notes each warning, and does nothing about it.
const forever = `trap "echo signalled" URG; echo started; while :; do sleep 1000 & wait; done`

// world is a cluster with the service, which asks for tokens. The teams ads and
// batch are each guaranteed half of the 16 GPUs.
type world struct {
	*cluster
	service       *servicetest.Service
	token, viewer string
	bridges       int
}

func newWorld(t *testing.T, policy string, more ...string) *world {
	t.Parallel()
	return startWorld(t, plainSite, "maxWait: 0s, "+policy, more...)
}

func startWorld(t testing.TB, s site, policy string, more ...string) *world {
	w := &world{cluster: startCluster(t, s), service: servicetest.Start(t)}
	w.token = w.service.Token(t, store.Grant{Name: "bridge", Role: "scheduler", Clusters: []string{"slurm"}})
	w.viewer = w.service.Token(t, store.Grant{Name: "viewer", Role: store.RoleViewer})
	w.configure(policy, more...)
	return w
}

func (w *world) configure(policy string, more ...string) {
	w.write("slurm.yaml", fmt.Sprintf(`queues:
  - {name: ads, guaranteed: {gpu: 8}}
  - {name: batch, guaranteed: {gpu: 8}}
  - {name: guests}
accounts:
  ads: {queue: ads, users: [%s, %s]}
  batch: {queue: batch, groups: [%s]}
defaultQueue: guests
policy: {%s}
%s`, owner, colleague, borrower, policy, strings.Join(more, "\n")), 0o644)
}

type bridge struct {
	*process
	url string
}

func (w *world) startBridge(flags ...string) *bridge {
	w.bridges++
	address := servicetest.FreeAddress()
	return &bridge{url: "http://" + address, process: w.startAs(slurmUser, fmt.Sprint("bridge", w.bridges), programs+"/preemptd-slurm", append([]string{
		"--config=" + w.path("slurm.yaml"), "--url=" + w.service.URL, "--token=" + w.token, "--listen=" + address, "--interval=1s", "--takeover=8s",
	}, flags...)...)}
}

// metric is 0 until the bridge listens.
func (b *bridge) metric(series string) float64 {
	reply, err := http.Get(b.url + "/metrics")
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	_, after, _ := strings.Cut(string(must(io.ReadAll(reply.Body))), "\npreemptd_slurm_"+series+" ")
	value, _, _ := strings.Cut(after, "\n")
	number, _ := strconv.ParseFloat(value, 64)
	return number
}

func (b *bridge) commands(action string) float64 {
	return b.metric(`commands_total{action="` + action + `",result="ok"}`)
}

func (b *bridge) awaitRounds(result string, more float64) {
	b.c.Helper()
	series := `rounds_total{result="` + result + `"}`
	target := b.metric(series) + more
	b.c.await("rounds that are "+result, func() bool { return b.metric(series) >= target })
}

// borrow has the team batch fill a node with each script, the first being the oldest.
func (w *world) borrow(scripts ...string) []string {
	w.Helper()
	var ids []string
	for i, script := range scripts {
		// Start times are in whole seconds, and the last must be the cheapest.
		if i == len(scripts)-1 {
			time.Sleep(2 * time.Second)
		}
		id := w.submit(borrower, "batch", script, "--gres=gpu:4")
		w.await(id+" to start", func() bool { return w.output(id) != "" })
		ids = append(ids, id)
	}
	return ids
}

func (w *world) fill() []string { return w.borrow(slices.Repeat([]string{forever}, 4)...) }

func (w *world) demand(options ...string) string {
	return w.submit(owner, "ads", forever, options...)
}

var deadlineInNote = regexp.MustCompile(`\[preemptd: preempted=\d+ warned-run=\d+ deadline=(\S+) \S`)

// warning is the deadline that a job's owner can see, or zero.
func (w *world) warning(id string) time.Time {
	if match := deadlineInNote.FindStringSubmatch(w.runAs(borrower, "scontrol", "show", "job", id)); match != nil {
		return must(time.Parse(time.RFC3339, match[1]))
	}
	return time.Time{}
}

func (w *world) awaitWarning(id string) (deadline time.Time) {
	w.Helper()
	w.await(id+" to be warned", func() bool {
		deadline = w.warning(id)
		return !deadline.IsZero()
	})
	return deadline
}

func (w *world) expectUntouched(ids ...string) {
	w.Helper()
	for _, id := range ids {
		if job := w.job(id); job["JobState"] != "RUNNING" || job["Restarts"] != "0" {
			w.Errorf("the job %s is %s, with %s restarts", id, job["JobState"], job["Restarts"])
		}
	}
}

func (w *world) expectRequeued(ids ...string) {
	w.Helper()
	for _, id := range ids {
		if job := w.job(id); job["Restarts"] != "1" {
			w.Errorf("the job %s is %s, with %s restarts; want 1", id, job["JobState"], job["Restarts"])
		}
	}
}

func (w *world) awaitNoHolds() {
	w.Helper()
	w.await("the holds to go", func() bool { return len(w.reservations()) == 0 })
}

// awaitWhy waits for "preemptd why" to say something of a job.
func (w *world) awaitWhy(id, want string) {
	w.Helper()
	var said []byte
	defer func() {
		if w.Failed() {
			w.Logf("why %s: %s", id, said)
		}
	}()
	w.await("why to say "+want, func() bool {
		said, _ = w.command("root", "preemptd", "why", id, "--cluster=slurm", "--url="+w.service.URL, "--token="+w.viewer).CombinedOutput()
		return strings.Contains(strings.Join(strings.Fields(string(said)), " "), want)
	})
}

// awaitApp waits for a snapshot in which a job is running, or is pending.
func (w *world) awaitApp(id string, running bool) (app wire.App) {
	w.Helper()
	service := must(client.New(w.service.URL, client.WithToken(w.viewer)))
	w.await("a snapshot with "+id, func() bool {
		var snapshot wire.Snapshot
		for _, last := range must(service.Decisions(w.Context(), client.DecisionQuery{ListQuery: client.ListQuery{Limit: 1}})).Items {
			_ = json.Unmarshal(must(service.DecisionSnapshot(w.Context(), last.ID)), &snapshot)
		}
		return slices.ContainsFunc(snapshot.Apps, func(shown wire.App) bool {
			app = shown
			return app.ID == id && len(app.Containers) > 0 == running
		})
	})
	return app
}

// expectVictims lets the bridge go on for a while, and counts what it has done.
func (b *bridge) expectVictims(want float64) {
	b.c.Helper()
	b.awaitRounds("decided", 6)
	if warned, stopped := b.commands("warn"), b.commands("requeue")+b.commands("cancel"); warned != want || stopped != want {
		b.c.Errorf("%v jobs were warned and %v stopped, want %v", warned, stopped, want)
	}
}

// fillWith has a user start jobs until there are count of them.
func (w *world) fillWith(count int, as, account string, options ...string) (ids []string) {
	w.Helper()
	for range count {
		ids = append(ids, w.submit(as, account, forever, options...))
	}
	w.awaitState("RUNNING", ids...)
	return ids
}

func (w *world) awaitRunning(account string, count int) {
	w.Helper()
	w.await(fmt.Sprint(count, " jobs of ", account, " to run"), func() bool {
		return len(strings.Fields(w.run("squeue", "--noheader", "--account="+account, "--states=RUNNING", "--format=%i"))) == count
	})
}

func sleepUntil(t time.Time) { time.Sleep(time.Until(t)) }
