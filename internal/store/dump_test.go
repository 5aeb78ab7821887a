package store_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

var writeDump = flag.Bool("write-dump", false, "write testdata's dump of today's schema; it needs pg_dump")

// psqlLines are the comments, and the commands that only psql understands.
var psqlLines = regexp.MustCompile(`(?m)^(--|\\).*\n|^\n`)

// dumpToday fills every kind of stored value, and leaves "new" warned at second 21.
func dumpToday(t *testing.T) {
	service := st.Start(t)
	const sweep = "/clusters/c/apps/sweep"
	service.Call(t, "PUT", "/clusters/c/policy", `{"backoff": "5m"}`).Expect(t, 200)
	service.Call(t, "PUT", sweep+"/tasks/t-new/checkpoint", wire.Checkpoint{CheckpointID: "step-7", TakenAt: st.Epoch}).Expect(t, 200)
	service.Call(t, "POST", sweep+"/containers/new/offer", nil).Expect(t, 204)
	for _, second := range []int{0, 3, 15, 18, 21} {
		snapshot := st.Contended("c", second)
		if second == 18 {
			snapshot.Apps[1].Requests = nil
		}
		service.Decide(t, snapshot, "Idempotency-Key", fmt.Sprint(second))
	}
	service.Call(t, "POST", sweep+"/containers/gone/outcome", wire.Outcome{Outcome: wire.OutcomeFailed}).Expect(t, 204)

	dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", service.DatabaseURL).Output()
	if err != nil {
		t.Fatalf("pg_dump: %v", err)
	}
	if err := os.WriteFile(todaysDump(t, service.DatabaseURL), psqlLines.ReplaceAll(dump, nil), 0o644); err != nil {
		t.Fatal(err)
	}
}

func todaysDump(t *testing.T, url string) string {
	return fmt.Sprintf("testdata/schema-%04d.sql", st.Query[int](t, url, `SELECT max(version) FROM preemptd_migrations`))
}

// A released schema's dump is never written again: it stands for users' databases.
// After a new migration, add one with: go test ./internal/store -run TestDumps -write-dump
func TestDumpsOfEverySchemaStillWork(t *testing.T) {
	t.Parallel()
	if *writeDump {
		dumpToday(t)
	}
	files, _ := filepath.Glob("testdata/schema-*.sql")
	if len(files) == 0 {
		t.Fatal("there is no dump")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			dump, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			url := st.Database(t)
			st.Exec(t, url, string(dump))
			service := st.Start(t, func(o *serve.Options) { o.Database.URL, o.Retention = url, &store.Retention{} })
			if _, err := os.Stat(todaysDump(t, url)); err != nil {
				t.Errorf("today's schema has no dump: %v", err)
			}
			expectDumpWorks(t, service)
		})
	}
}

func expectDumpWorks(t *testing.T, service *st.Service) {
	for path, want := range map[string]int{"/decisions": 5, "/preemptions": 2, "/claims": 2, "/checkpoints": 1, "/clusters": 1, "/policy-changes": 1} {
		if got := len(st.Read[struct{ Items []any }](t, service.Call(t, "GET", path, nil), 200).Items); got != want {
			t.Errorf("%s has %d items, want %d", path, got, want)
		}
	}
	for _, id := range st.Query[[]int64](t, service.DatabaseURL, `SELECT array_agg(id) FROM decisions`) {
		path := fmt.Sprint("/decisions/", id)
		decision := st.Read[wire.Decision](t, service.Call(t, "GET", path, nil), 200)
		snapshot := st.Read[wire.Snapshot](t, service.Call(t, "GET", path+"/snapshot", nil), 200)
		if len(decision.Events) != 1 || !decision.Time.Equal(snapshot.Time) {
			t.Errorf("decision %d reads as %+v", id, decision)
		}
		replay := st.Read[wire.Replay](t, service.Call(t, "POST", path+"/replay", nil), 200)
		if !replay.Identical {
			t.Errorf("decision %d of engine %s replays with other %s", id, replay.RecordedEngineVersion, replay.Diff.Fields)
		}
	}
	if events := service.Decide(t, st.Contended("c", 36)).Events; len(events) != 1 || events[0].Type != wire.Kill || events[0].LostSeconds != 36 {
		t.Errorf("the dump's open warning, with its checkpoint, leads to %+v", events)
	}
}
