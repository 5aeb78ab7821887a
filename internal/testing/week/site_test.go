package week

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// Everything happens on a round, so that the service sees all that the simulator does.
const interval = 5 * time.Minute

// March ends on the week's third day, and batch moves to science in the middle of an hour on its fifth.
var (
	start = time.Date(2025, time.March, 29, 0, 0, 0, 0, time.UTC)
	april = time.Date(2025, time.April, 1, 0, 0, 0, 0, time.UTC)
	move  = time.Date(2025, time.April, 2, 9, 35, 0, 0, time.UTC)
	end   = start.Add(7 * workload.Day)
)

func departmentOf(team string, at time.Time) string {
	if team == "production" || team == "batch" && at.Before(move) {
		return "product"
	}
	return "science"
}

// smallWeek is the built-in workload, with its gangs and routine checkpoints, on a quarter of its nodes.
func smallWeek() *workload.Workload {
	w := workload.Builtin(1, end.Sub(start))
	w.Nodes = w.Nodes[:len(w.Nodes)/4]
	for _, queue := range w.Queues {
		queue.Guaranteed["gpu"] /= 4
	}
	var jobs []workload.Job
	for i := 0; i < len(w.Jobs); i += 4 {
		job := w.Jobs[i]
		job.Submit, job.Save, job.Restore = job.Submit.Truncate(interval), 0, 0
		for task := range job.Tasks {
			job.Tasks[task] = max(job.Tasks[task].Round(interval), interval)
		}
		jobs = append(jobs, job)
	}
	w.Jobs = jobs
	return w
}

// site is the simulator's Service. Its database's clock follows the simulation.
type site struct {
	*st.Service
	t     *testing.T
	api   *client.Client
	clock *st.Clock
	// warned is when each container was, and kills are those that the simulator has obeyed.
	warned map[string]time.Time
	kills  []kill
	// unseen counts the rounds in which a team waited, and then started a container at that very moment.
	unseen map[string]int
	last   *wire.Snapshot
}

type kill struct {
	team     string
	warned   time.Time
	gpuHours float64
	ofGang   bool
}

func startSite(t *testing.T) *site {
	s := &site{t: t, clock: st.NewClock(t), warned: map[string]time.Time{}, unseen: map[string]int{}}
	s.setClock(start)
	database, err := postgres.Start(t.Context(), postgres.Options{Dir: t.TempDir(), Bin: s.clock.PostgresBin, Settings: []string{"fsync=off", "autovacuum=off"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Stop)
	// The test applies the default retention itself, once it has seen the totals of all the rounds.
	s.Service = st.Start(t, func(o *serve.Options) { o.Database.URL, o.Retention = database.URL, &store.Retention{} })
	if s.api, err = client.New(s.URL); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *site) setClock(now time.Time) { s.clock.Set(time.Until(now)) }

func (s *site) play(before func(now time.Time)) *sim.Result {
	result, err := sim.Run(s.t.Context(), smallWeek(), sim.Options{
		Policy: sim.Policy{Name: sim.Default, Settings: &wire.PolicyPatch{}}, Scheduler: sim.Scheduler{Interval: interval, KillDelay: interval},
		Service: s, Cluster: "prod", Start: start, EveryRound: true,
		Before: func(elapsed time.Duration) error {
			s.setClock(start.Add(elapsed))
			before(start.Add(elapsed))
			if elapsed%(6*time.Hour) == 0 {
				return s.Store.History().Summarize(s.t.Context())
			}
			return nil
		},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

func (s *site) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	teams := slices.Clone(snapshot.Queues)
	for i := range teams {
		teams[i].Parent = departmentOf(teams[i].Name, snapshot.Time)
	}
	snapshot.Queues = slices.Concat(teams, []wire.Queue{{Name: "product"}, {Name: "science"}})
	s.countUnseenStarts(snapshot)
	decision, err := s.api.Decide(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	for _, e := range decision.Events {
		if _, open := s.warned[e.Container]; !open {
			s.warned[e.Container] = decision.Time
		}
		if e.Type == wire.Kill && !e.Repeat {
			gang := slices.ContainsFunc(snapshot.Apps, func(app wire.App) bool { return app.ID == e.App && app.MinContainers > 1 })
			s.kills = append(s.kills, kill{e.Queue, s.warned[e.Container], float64(e.LostSeconds*e.Resources["gpu"]) / 3600, gang})
		} else if e.Type == wire.Cancel {
			delete(s.warned, e.Container)
		}
	}
	return decision, nil
}

func (s *site) RecordCheckpoint(ctx context.Context, app, task string, checkpoint wire.Checkpoint) error {
	_, err := s.api.App("prod", app).RecordCheckpoint(ctx, task, checkpoint)
	return err
}

func (s *site) ReportOutcome(ctx context.Context, app, container string, outcome wire.Outcome) error {
	return s.api.App("prod", app).ReportOutcome(ctx, container, outcome)
}

func (s *site) countUnseenStarts(snapshot *wire.Snapshot) {
	last := cmp.Or(s.last, &wire.Snapshot{})
	seen, teams := map[string]bool{}, map[string]bool{}
	for _, app := range last.Apps {
		for _, c := range app.Containers {
			seen[c.ID] = true
		}
	}
	for _, app := range snapshot.Apps {
		if slices.ContainsFunc(app.Containers, func(c wire.Container) bool { return c.StartedAt.Equal(last.Time) && !seen[c.ID] }) {
			teams[app.Queue] = true
		}
	}
	for team := range teams {
		s.unseen[team]++
	}
	s.last = snapshot
}
