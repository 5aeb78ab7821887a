package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func TestTheManualsStepsMoveAPrivatePostgres(t *testing.T) {
	t.Parallel()
	manual, _ := os.ReadFile("../../../docs/operations.md")
	steps := regexp.MustCompile("(?s)### A new version of the private Postgres.*?```sh\n(.*?)```").FindSubmatch(manual)
	if steps == nil {
		t.Fatal("the manual has lost its steps")
	}
	home := t.TempDir()
	atHome := func(program string, arguments ...string) *exec.Cmd {
		command := exec.Command(program, arguments...)
		command.Env = []string{"HOME=" + home, "PATH=" + filepath.Dir(st.Binary(t)) + ":" + os.Getenv("PATH"), "PGHOST=/nowhere"}
		return command
	}
	identity := func() string {
		return output(t, atHome(st.Binary(t), "postgres", "--", "psql", "-Atc", "SELECT system_identifier FROM pg_control_system()"))
	}
	before := startProcess(t, atHome(st.Binary(t), "serve"))
	before.Decide(t, st.Contended("c", 0))
	before.Decide(t, st.Contended("c", 1))
	old := identity()
	_ = before.end(syscall.SIGTERM)

	output(t, atHome("sh", "-ec", string(steps[1])))

	after := startProcess(t, atHome(st.Binary(t), "serve"))
	if events := after.Decide(t, st.Contended("c", 15)).Events; len(events) != 1 || events[0].Type != wire.Kill {
		t.Errorf("the open warning leads to %+v", events)
	}
	if !st.Read[wire.Replay](t, after.Call(t, "POST", "/decisions/2/replay", nil), 200).Identical || identity() == old {
		t.Error("a decision does not replay, or the Postgres is still the old one")
	}
}
