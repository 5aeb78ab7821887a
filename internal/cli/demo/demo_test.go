package demo

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// start runs the program as a user whose variables point serve at real data.
func start(t *testing.T, home string) (url string, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	command := exec.CommandContext(ctx, servicetest.Binary(t), "demo", "--listen", "127.0.0.1:0")
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME=", "XDG_DATA_HOME=",
		"PREEMPTD_DATA_DIR="+filepath.Join(home, "real"), "PREEMPTD_DATABASE_URL=not a URL", "PREEMPTD_TOKEN=another-service")
	command.Stderr = t.Output()
	out, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		cancel()
		if _ = command.Wait(); !command.ProcessState.Success() {
			t.Errorf("the demo ended with %s", command.ProcessState)
		}
	}
	t.Cleanup(stop)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if console, found := strings.CutPrefix(lines.Text(), "Console: "); found {
			return strings.TrimSuffix(console, "/ui/"), stop
		}
	}
	t.Fatal("the demo never said where its console is")
	return "", nil
}

// caughtUp waits for a round of the present that is later than the given one.
func caughtUp(t *testing.T, service *client.Client, after time.Time) wire.DecisionSummary {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		page, err := service.Decisions(t.Context(), client.DecisionQuery{ListQuery: client.ListQuery{Limit: 1}})
		if err != nil {
			t.Fatal(err)
		}
		for _, latest := range page.Items {
			if latest.Time.After(time.Now()) {
				t.Fatalf("decision %d is for %s, in the future", latest.ID, latest.Time)
			}
			if latest.Time.After(after) {
				return latest
			}
		}
	}
	t.Fatal("the demo did not catch up with the clock")
	return wire.DecisionSummary{}
}

func connect(t *testing.T, url string) *client.Client {
	t.Helper()
	service, err := client.New(url)
	if err != nil {
		t.Fatal(err)
	}
	return service
}

func get(t *testing.T, url string) string {
	t.Helper()
	reply, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", url, reply.Status, err)
	}
	return string(body)
}

func TestTheDemoComesAliveAndStartsAgainOnItsOwnData(t *testing.T) {
	home := t.TempDir()
	url, stop := start(t, home)
	service := connect(t, url)
	first := caughtUp(t, service, time.Now())

	for _, state := range []wire.PreemptionState{wire.PreemptionKilled, wire.PreemptionReleased} {
		if page, err := service.Preemptions(t.Context(), client.PreemptionQuery{State: state}); err != nil || len(page.Items) == 0 {
			t.Errorf("no preemption is %s: %v", state, err)
		}
	}
	if page, err := service.Checkpoints(t.Context(), client.CheckpointQuery{}); err != nil || len(page.Items) == 0 {
		t.Errorf("no checkpoint is recorded: %v", err)
	}
	for path, want := range map[string]string{"/ui/": clusterName, "/metrics": `queue="training"`} {
		if !strings.Contains(get(t, url+path), want) {
			t.Errorf("%s lacks %s", path, want)
		}
	}
	stop()

	url, stop = start(t, home)
	if again := caughtUp(t, connect(t, url), time.Now()); again.ID <= first.ID || again.ID > first.ID+100 {
		t.Errorf("decision %d followed %d: the history was lost, or played twice", again.ID, first.ID)
	}
	// The first token closes the service, to the demo's own scheduler too.
	tokens := func(args ...string) string {
		output, err := exec.CommandContext(t.Context(), servicetest.Binary(t), append(args, "--data-dir", filepath.Join(home, ".cache", "preemptd-demo"))...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(output))
	}
	viewer, err := client.New(url, client.WithToken(tokens("token", "create", "--role", "viewer")))
	if err != nil {
		t.Fatal(err)
	}
	caughtUp(t, viewer, time.Now())
	stop()
	if listed := tokens("token", "list", "--json"); !strings.Contains(listed, `"name":"demo"`) || !strings.Contains(listed, "revokedAt") {
		t.Errorf("the demo's own token was not made and then revoked: %s", listed)
	}
	for _, folder := range []string{"real", ".local"} {
		if _, err := os.Stat(filepath.Join(home, folder)); err == nil {
			t.Errorf("the demo made %s, which is for serve", folder)
		}
	}
}
