package translate

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/wire"
)

// The recordings are of the jobs in scenario/record_test.go. To make one anew on
// a machine with that version, run: scripts/test-slurm -run Record -record
var versions = []string{"22.05", "24.11"}

const teams = `
queues: [{name: ads, guaranteed: {gpu: 8}}, {name: batch, guaranteed: {gpu: 8}}, {name: guests}]
accounts: {ads: {queue: ads, users: [bin]}, batch: {queue: batch, groups: [crew]}}
defaultQueue: guests
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func recorded(version, name string) string {
	text := string(must(os.ReadFile(filepath.Join("testdata", version, name))))
	if strings.HasSuffix(name, ".gz") {
		return string(must(io.ReadAll(must(gzip.NewReader(strings.NewReader(text))))))
	}
	return text
}

type fixture struct {
	*testing.T
	config  *config.Config
	view    *command.View
	outside Outside
}

func recordedView(version string) *command.View {
	settings := command.ReadSettings(recorded(version, "config.txt"))
	return &command.View{
		Time: time.Unix(settings.Int("Now"), 0), Settings: settings,
		Jobs:         must(command.ReadJobs(strings.NewReader(recorded(version, "jobs.json.gz")))),
		Nodes:        must(command.ReadNodes(strings.NewReader(recorded(version, "nodes.json.gz")))),
		Partitions:   command.ReadRecords(recorded(version, "partitions.txt")),
		Reservations: command.ReadRecords(recorded(version, "reservations.txt")),
		Licenses:     command.ReadRecords(recorded(version, "licenses.txt")),
		Accounting:   command.ReadAccounting(""),
	}
}

var directory = Outside{Groups: func(user string) ([]string, bool) {
	return map[string][]string{"daemon": {"staff", "crew"}}[user], user != "unknown"
}}

func onBothVersions(t *testing.T, test func(*fixture)) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			test(&fixture{t, must(config.Parse("f.yaml", []byte(teams))), recordedView(version), directory})
		})
	}
}

// The recorded jobs, in the order in which they were submitted.
var names = strings.Fields(`one gang exclusive het array spread odd per-task per-gpu range tasks-per-node one-thread cpus whole
	features pinned short long half stepped odd-name dependency held begin licence limit reserved`)

// records finds a job by its name, which the bridge itself never reads.
func (f *fixture) records(name string) []*command.Job {
	first := func(job *command.Job) int64 { return cmp.Or(int64(job.Leader), int64(job.Array), job.Record) }
	submissions := map[int64][]*command.Job{}
	for _, job := range f.view.Jobs {
		submissions[first(job)] = append(submissions[first(job)], job)
	}
	return submissions[slices.Sorted(maps.Keys(submissions))[slices.Index(names, name)]]
}

func (f *fixture) job(name string) *command.Job { return f.records(name)[0] }

// build also has the engine accept the snapshot.
func (f *fixture) build() *Result {
	f.Helper()
	result := Build(f.config, f.view, f.outside)
	result.Snapshot.Cluster = "c"
	if _, _, err := engine.Step(f.Context(), engine.State{}, result.Snapshot, engine.Options{Now: f.view.Time}); err != nil {
		f.Fatal(err)
	}
	return result
}

func (f *fixture) apps(name string) []wire.App {
	f.Helper()
	result, records := f.build(), f.records(name)
	return slices.DeleteFunc(result.Snapshot.Apps, func(app wire.App) bool { return !slices.Contains(records, result.Jobs[app.ID]) })
}

func (f *fixture) app(name string) wire.App {
	f.Helper()
	apps := f.apps(name)
	if len(apps) == 0 {
		f.Fatalf("the job %s is not in the snapshot", name)
	}
	return apps[0]
}

// expect compares a job's apps, in brief, with want.
func (f *fixture) expect(name, want string) {
	f.Helper()
	brief := func(resources wire.Resources) string {
		return strings.TrimPrefix(fmt.Sprint(map[string]int64(resources)), "map")
	}
	var parts []string
	for _, app := range f.apps(name) {
		if _, task, ok := strings.Cut(app.ID, "_"); ok {
			parts = append(parts, "_"+task)
		}
		if app.MinContainers > 0 {
			parts = append(parts, fmt.Sprint("gang of ", app.MinContainers))
		}
		for _, c := range app.Containers {
			parts = append(parts, c.Node+brief(c.Resources)+map[bool]string{true: " protected"}[c.Protected])
		}
		if app.NoRestart {
			parts = append(parts, fmt.Sprint("last, after ", app.Grace))
		}
		for _, r := range app.Requests {
			if r.Blocked != "" {
				parts = append(parts, "blocked")
				break
			}
			parts = append(parts, fmt.Sprint(r.Count, "×", brief(r.Resources)))
			if r.Nodes != nil {
				parts = append(parts, fmt.Sprint("on ", r.Nodes))
			}
		}
	}
	if got := strings.Join(parts, " "); got != want {
		f.Errorf("%s:\n got %s\nwant %s", name, got, want)
	}
}
