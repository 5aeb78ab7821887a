//go:build upgrade

package serve_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// TestRollingUpgrade needs the first release's program, which `make test-upgrade` builds.
func TestRollingUpgrade(t *testing.T) {
	url := st.Database(t)
	start := func(program string) *process {
		p := startProcess(t, exec.Command(program, "serve", "--database-url", url))
		t.Cleanup(func() {
			if strings.Contains(p.log(), "level=ERROR") {
				t.Errorf("%s logs:\n%s", program, p.log())
			}
		})
		return p
	}
	release, current := os.Getenv("PREEMPTD_FIRST_RELEASE"), st.Binary(t)
	old := start(release)
	old.Decide(t, st.Contended("c", 0))

	// The old replica is kept busy while the new one migrates.
	var busy sync.WaitGroup
	migrated := make(chan struct{})
	busy.Go(func() {
		for second := 0; ; second++ {
			if reply := old.Call(t, "POST", "/decide", st.Contended("busy", second)); reply.Status != 200 {
				t.Errorf("during the migration: %d %s", reply.Status, reply.Body)
			}
			select {
			case <-migrated:
				return
			default:
			}
		}
	})
	young := start(current)
	close(migrated)
	busy.Wait()

	inTurns := func(cluster string, readable bool) {
		for second := 1; second <= 16; second++ {
			first, other := []*process{old, young, young}[second%3], []*process{young, old, old}[second%3]
			snapshot, key := st.Contended(cluster, second), fmt.Sprint(second)
			reply := first.Call(t, "POST", "/decide", snapshot, "Idempotency-Key", key)
			decision := st.Read[wire.Decision](t, reply, 200)
			if due := map[string]int{"c": 15, "later": 16}[cluster]; (decision.Events[0].Type == wire.Kill) != (second >= due) {
				t.Errorf("%s at second %d: %+v", cluster, second, decision.Events)
			}
			if !readable && second < 3 {
				continue
			}
			if again := other.Call(t, "POST", "/decide", snapshot, "Idempotency-Key", key); !bytes.Equal(again.Body, reply.Body) {
				t.Errorf("a retry at the other release gets %d %s", again.Status, again.Body)
			}
			path := fmt.Sprint("/decisions/", decision.ID)
			for _, route := range []string{path, path + "/snapshot", "/waiting", "/preemptions", "/report", "/metrics", "/clusters/c/apps/sweep/containers/new/preemption"} {
				other.Call(t, "GET", route, nil).Expect(t, 200)
			}
			old.Call(t, "POST", path+"/replay", nil).Expect(t, 200)
			if !st.Read[wire.Replay](t, young.Call(t, "POST", path+"/replay", nil), 200).Identical {
				t.Errorf("decision %d does not replay", decision.ID)
			}
		}
	}
	inTurns("c", true)

	// Hours later, when rounds are stored as differences, the old release is started again.
	_ = old.end(syscall.SIGTERM)
	st.Exec(t, url, `UPDATE inputs SET first_release = false; UPDATE preemptd_migrations SET applied_at = now() - interval '2 hours'`)
	old = start(release)
	inTurns("later", false)
	if chained := st.Query[int](t, url, `SELECT count(*) FROM input_chains`); chained != 2 {
		t.Errorf("%d rounds were stored as differences, want the two before its first", chained)
	}
}
