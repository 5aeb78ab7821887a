package operate_test

import (
	"context"
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a simulated scheduler's way to a real service.
type site struct{ *client.Client }

func (s site) RecordCheckpoint(ctx context.Context, app, task string, checkpoint wire.Checkpoint) error {
	_, err := s.App("prod", app).RecordCheckpoint(ctx, task, checkpoint)
	return err
}

func (s site) ReportOutcome(ctx context.Context, app, container string, outcome wire.Outcome) error {
	return s.App("prod", app).ReportOutcome(ctx, container, outcome)
}

func TestTheManualLeadsFromAnAccountingFileToEnforcement(t *testing.T) {
	s := start(t)
	root, dir := must(filepath.Abs("../../..")), t.TempDir()
	if err := os.Symlink(root+"/examples", dir+"/examples"); err != nil {
		t.Fatal(err)
	}
	steps := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(root+"/docs/adopting.md"))), -1)
	// next runs the page's next step, whose output must match each pattern.
	next := func(patterns ...string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-ec", steps[0][1])
		command.Dir, command.Env = dir, []string{"PATH=" + filepath.Dir(servicetest.Binary(t)), "PREEMPTD_URL=" + s.URL, "TZ=UTC"}
		output, err := command.CombinedOutput()
		t.Logf("%s%s", steps[0][1], output)
		for _, pattern := range patterns {
			if err != nil || !regexp.MustCompile(pattern).MatchString(strings.Join(strings.Fields(string(output)), " ")) {
				t.Fatalf("that step ended with %v, and must match %s", err, pattern)
			}
		}
		steps = steps[1:]
	}
	const some = `[1-9][0-9.]*`

	next("LOST BELOW", "none", "default", "allow-5m")
	must(os.Stat(dir + "/trial.html"))
	next("observeOnly=true")

	var options workload.Options
	if err := options.AddSnapshot(strings.NewReader(string(must(os.ReadFile(root + "/examples/cluster.json"))))); err != nil {
		t.Fatal(err)
	}
	options.Duration = 20 * time.Hour
	jobs := must(workload.Read("sacct.txt", strings.NewReader(string(must(os.ReadFile(root+"/examples/sacct.txt")))), options))
	scheduler, enforcing := sim.DefaultScheduler, false
	scheduler.Interval, scheduler.NoReservations = 4*time.Minute, true
	must(sim.Run(t.Context(), jobs, sim.Options{
		Policy:    sim.Policy{Name: "live", Settings: &wire.PolicyPatch{MaxGap: new(wire.Duration(10 * time.Minute)), StuckAfter: new(wire.Duration(10 * time.Minute))}},
		Scheduler: scheduler, Service: site{s.api}, Cluster: "prod", Start: time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC), EveryRound: true,
		Before: func(elapsed time.Duration) error {
			if elapsed < options.Duration/2 || enforcing {
				return nil
			}
			enforcing = true
			next("Nothing was preempted", some+" containers would have been preempted", "went on waiting", "would have been lost .* research "+some, "ads GPU", "vision .* taken")
			next("GPU-HOURS STORED GPU-HOURS CHANGED .* \\(all\\) "+some, "minRuntime=30m")
			next("overrides: minRuntime=30m$")
			return nil
		},
	}))
	next("^Work that was lost .* research " + some + " " + some)
	if len(steps) > 0 {
		t.Errorf("%d steps of the page were not run", len(steps))
	}

	column := func(file, name string) (sum float64) {
		rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(dir + "/" + file))))).ReadAll())
		for _, row := range rows[1:] {
			sum += must(strconv.ParseFloat(row[slices.Index(rows[0], name)], 64))
		}
		return sum
	}
	var lost float64
	for _, p := range must(s.api.Preemptions(t.Context(), client.PreemptionQuery{Queue: "research", ListQuery: client.ListQuery{Limit: 1000}})).Items {
		if p.State == wire.PreemptionKilled || p.State == wire.PreemptionReleased {
			lost += float64(p.LostSeconds*p.Resources["gpu"]) / 3600
		}
	}
	if reported := column("research-cost.csv", "GPU-hours lost"); lost == 0 || reported < lost-0.001 || reported > lost+0.001 {
		t.Errorf("research lost %v GPU-hours, and its report says %v", lost, reported)
	}
	if column("research-queues.csv", "hoursBelow") == 0 {
		t.Error("no team of research was ever below its guarantee")
	}
}
