// Package controller makes a Slurm cluster obey preemptd.
//
// Each round reads Slurm, and writes the difference between the decision
// and what it read. What lasts is kept in Slurm itself: holds are reservations
// that end by themselves, and warnings are notes on the jobs.
package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
	"github.com/preemptd/preemptd/wire"
)

const (
	// staleAfter is the age past which a view is not acted on.
	staleAfter = 30 * time.Second
	// refreshEvery is how long Slurm's settings and users' groups are remembered.
	refreshEvery = time.Minute
	// setAsideFor is how long the service is steered away from a job that Slurm would not stop or start.
	setAsideFor = 5 * time.Minute
)

// Options says which cluster a bridge serves, and how.
type Options struct {
	// ConfigFile is read again in every round.
	ConfigFile string
	Service    *client.Client
	// Cluster is the cluster's name in the service.
	Cluster  string
	Interval time.Duration
	// Takeover is how long the cluster must have had no decision before this bridge leads.
	Takeover time.Duration
	// Enforce lets the bridge warn, hold and requeue. Without it, nothing in Slurm is written.
	Enforce bool
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Run leads whenever no other bridge does, until ctx ends. It fails only if the
// configuration is invalid at the start.
func Run(ctx context.Context, options Options) error {
	m := newMetrics(options.Metrics, options.Enforce)
	file := &configFile{Options: options, valid: m.configValid}
	if err := file.refresh(); err != nil {
		return err
	}
	for first := true; awaitSilence(ctx, options, first); first = false {
		t := &term{
			Options: options, metrics: m, file: file, setAside: bridge.NewSetAside(setAsideFor, options.Log), holdUsers: map[string]string{},
			signals: signals{map[int64]command.Signal{}, map[int64]bool{}},
		}
		options.Log.Info("leading", "cluster", options.Cluster, "enforce", options.Enforce)
		err := bridge.New(t, bridge.Options{
			Service: options.Service, Cluster: options.Cluster, Interval: options.Interval,
			Enforce: options.Enforce, Log: options.Log, Metrics: m.Metrics,
		}).Run(ctx)
		if ctx.Err() == nil {
			options.Log.Error("stopped leading", "error", err)
		}
		// Its successor writes the notes that still stand.
		if !errors.Is(err, bridge.ErrDeposed) {
			t.Withdraw(context.WithoutCancel(ctx))
		}
		m.holds.Set(0)
		m.warned.Set(0)
	}
	return nil
}

// term is one spell as leader. It is a bridge.Scheduler.
type term struct {
	Options
	metrics *metrics
	file    *configFile

	settings    command.Fields
	terms       map[string]command.Terms
	groups      map[string]membership
	refreshedAt time.Time

	reader command.Reader
	// view and built are what the latest snapshot came from.
	view     *command.View
	built    *translate.Result
	warnings bridge.Warnings
	// claims are the last decision's.
	claims   []wire.Claim
	setAside *bridge.SetAside
	// untried has since when Slurm has not tried each claimant that has victims.
	untried map[string]time.Time
	// moves is by job id.
	moves map[string]*move

	// mu guards what the writes of one round record side by side.
	mu      sync.Mutex
	signals signals
	// holdUsers is as last written, by reservation. Slurm may show names for the numbers.
	holdUsers map[string]string
}

func (t *term) Snapshot(ctx context.Context) (*wire.Snapshot, error) {
	if err := t.file.refresh(); err != nil {
		t.Log.Error("the configuration is invalid, so the last good one stays in force", "error", err)
	}
	if time.Since(t.refreshedAt) > refreshEvery {
		if err := t.refreshSettings(ctx); err != nil {
			return nil, err
		}
	}
	unlisted := t.file.config.Unlisted()
	if len(unlisted) > 0 && !strings.Contains(t.settings["AccountingStorageEnforce"], "associations") {
		return nil, fmt.Errorf("%w: Slurm lets anyone name any account, because AccountingStorageEnforce lacks associations; give users or groups to: %s",
			bridge.ErrNoConfig, strings.Join(unlisted, ", "))
	}
	view, err := t.reader.Look(ctx, t.settings, t.watched())
	if err != nil {
		return nil, fmt.Errorf("read Slurm: %w", err)
	}
	t.metrics.readSeconds.Observe(time.Since(view.Time).Seconds())
	t.readSignals(ctx, view)

	began := time.Now()
	for _, job := range view.Jobs {
		// A job in a hold comes first, so Slurm has now checked limits that it may not reach again.
		if job.Pending() && translate.IsHold(job.Reservation) && job.Priority != 0 && job.Dependency == "" &&
			!translate.WaitsForRoom(job) && job.Reason != "BeginTime" {
			t.setAside.Put(translate.SubmissionID(job), "with room held for it, Slurm gave the reason "+job.Reason, 0)
		}
	}
	t.view, t.built = view, translate.Build(t.file.config, view, translate.Outside{
		Groups:   func(user string) ([]string, bool) { return t.groupsOf(ctx, user) },
		SetAside: t.setAside.BeginRound(began), Claims: t.claims, Signals: t.signals.found, Terms: t.terms,
	})
	t.metrics.buildSeconds.Observe(time.Since(began).Seconds())
	t.built.Snapshot.Applied = new(t.warnings.Applied())
	return t.built.Snapshot, t.checkFresh()
}

// watched is the records of the claimants and the victims.
func (t *term) watched() map[int64]bool {
	records := map[int64]bool{}
	watch := func(app string) {
		if job := t.built.Jobs[app]; job != nil {
			records[job.Record] = true
		}
	}
	for _, claim := range t.claims {
		watch(claim.App)
	}
	for _, w := range t.warnings.Open {
		watch(w.Event.App)
	}
	return records
}

func (t *term) checkFresh() error {
	if age := time.Since(t.view.Time); age > staleAfter {
		return fmt.Errorf("%w: it is %s old", bridge.ErrStale, age.Round(time.Second))
	}
	return nil
}

func (t *term) refreshSettings(ctx context.Context) error {
	settings, err := command.Settings(ctx)
	if err != nil {
		return fmt.Errorf("read Slurm: %w", err)
	}
	if mode := settings["PreemptMode"]; mode != "OFF" && mode != t.settings["PreemptMode"] {
		t.Log.Warn("Slurm's own preemption is on, and heeds no guarantee", "PreemptMode", mode)
	}
	if settings.HasAccounting() {
		if terms, err := command.AskTerms(ctx); err != nil {
			t.Log.Warn("slurmdbd does not answer, so the flags of each QOS are taken to be as they were", "error", err)
		} else {
			t.terms = terms
		}
	}
	t.settings, t.groups, t.refreshedAt = settings, map[string]membership{}, time.Now()
	return nil
}

func (t *term) Obey(ctx context.Context, round *bridge.Round) error {
	if err := t.checkFresh(); err != nil {
		return err
	}
	t.warnings.Update(round.Decision)
	t.claims = round.Decision.Claims
	claimants := t.followMoves(round.Decision, claimantsOf(round.Decision, t.built))
	victims := t.victims()
	// This goes by the holds in the view, so Slurm has had a round in which to try the claimant.
	tried := t.withTargetsHeld(triedInHold(t.view, t.built.Jobs))
	t.kill(ctx, round, tried, victims)
	t.hold(ctx, round, claimants)
	t.hurryMoves(ctx)
	t.warn(ctx, round, tried, victims)
	t.giveUpOnUntried(round, tried)
	t.metrics.warned.Set(float64(len(victims)))
	return nil
}

// Withdraw leaves the holds alone: each ends no later than the decision that made it.
func (t *term) Withdraw(ctx context.Context) {
	if len(t.warnings.Open) == 0 {
		t.warnings = bridge.Warnings{}
		return
	}
	warned := t.victims()
	t.warnings = bridge.Warnings{}
	t.metrics.holds.Set(0)
	t.metrics.warned.Set(0)
	ctx, cancel := context.WithTimeout(ctx, staleAfter)
	defer cancel()
	var records []int64
	for _, v := range warned {
		if v.job != nil {
			records = append(records, v.job.Record)
		}
	}
	jobs, err := command.Glance(ctx, records...)
	if err != nil {
		t.Log.Error("the warnings stay on their jobs until the next decision", "error", err)
	}
	var tasks []func()
	for _, job := range jobs {
		if warned[job.ID()] != nil {
			tasks = t.tidyNote(ctx, tasks, job)
		}
	}
	runAll(ctx, tasks)
}

// did counts and logs a command, and reports whether it succeeded.
func (t *term) did(action string, err error, about ...any) bool {
	if err != nil {
		t.metrics.commands.WithLabelValues(action, "failed").Inc()
		t.Log.Error(action+" failed", append(about, "error", err)...)
		return false
	}
	t.metrics.commands.WithLabelValues(action, "ok").Inc()
	if action != "renew" && action != "note" {
		t.Log.Info(action, about...)
	}
	return true
}
