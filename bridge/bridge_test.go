package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

const grace = 100 * time.Millisecond

// rig is a contended cluster, and the network between it and a real service.
type rig struct {
	*testing.T
	options  bridge.Options
	registry *prometheus.Registry
	log      strings.Builder
	maxGap   time.Duration
	// warnings is nil for a scheduler that leaves applied to the loop.
	warnings *bridge.Warnings

	snapshotErr, obeyErr, networkErr error
	rounds                           []*bridge.Round
	withdrawals                      int
	afterSnapshot                    func()
}

func newRig(t *testing.T, enforce bool) *rig {
	t.Parallel()
	r := &rig{T: t, registry: prometheus.NewRegistry(), maxGap: time.Minute, afterSnapshot: func() {}}
	service, err := client.New(servicetest.Start(t).URL, client.WithHTTPClient(&http.Client{Transport: r}), client.WithAttempts(1))
	if err != nil {
		t.Fatal(err)
	}
	r.options = bridge.Options{
		Service: service, Cluster: "c", Epoch: 5, Interval: 10 * time.Millisecond, Enforce: enforce,
		Log: slog.New(slog.NewTextHandler(&r.log, nil)), Metrics: bridge.NewMetrics(r.registry, "pod", enforce),
	}
	return r
}

func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.networkErr != nil {
		return nil, r.networkErr
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (r *rig) Snapshot(context.Context) (*wire.Snapshot, error) {
	snapshot := servicetest.Contended("", 0)
	snapshot.Time = time.Now()
	snapshot.Policy.Grace, snapshot.Policy.MaxGap = new(wire.Duration(grace)), new(wire.Duration(r.maxGap))
	if r.warnings != nil {
		snapshot.Applied = new(r.warnings.Applied())
	}
	r.afterSnapshot()
	return snapshot, r.snapshotErr
}

func (r *rig) Obey(ctx context.Context, round *bridge.Round) error {
	if deadline, _ := ctx.Deadline(); !deadline.Equal(round.ValidUntil()) {
		r.Errorf("Obey may run until %s, and the decision ends at %s", deadline, round.ValidUntil())
	}
	r.rounds = append(r.rounds, round)
	if r.warnings != nil {
		r.warnings.Update(round.Decision)
	}
	return r.obeyErr
}

func (r *rig) Withdraw(context.Context) { r.withdrawals++ }

func (r *rig) step(loop *bridge.Loop, want error) {
	r.Helper()
	if err := loop.Step(r.Context()); !errors.Is(err, want) {
		r.Fatalf("the round ended with %v, want %v", err, want)
	}
}

func (r *rig) expectEvent(loop *bridge.Loop, want wire.EventType) {
	r.Helper()
	if events := loop.Last().Events; len(events) != 1 || events[0].Type != want {
		r.Fatalf("got %+v, want one %s", events, want)
	}
}

// metric sums a gauge or a counter, or only the series with one of these results.
func (r *rig) metric(name string, result ...string) (sum float64) {
	families, _ := r.registry.Gather()
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == name && (len(result) == 0 || series.GetLabel()[0].GetValue() == result[0]) {
				sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func TestAnObserverOrdersNothingAndLogsEachVictimOnce(t *testing.T) {
	r := newRig(t, false)
	r.options.InheritedUntil = time.Now().Add(time.Hour)
	loop := bridge.New(r, r.options)
	r.step(loop, nil)
	r.step(loop, nil)
	if len(r.rounds) != 0 || r.withdrawals != 2 || len(loop.Last().Events) != 0 {
		t.Errorf("it obeyed %d times, withdrew %d times and was ordered %v", len(r.rounds), r.withdrawals, loop.Last().Events)
	}
	if strings.Count(r.log.String(), `"would preempt" pod=new`) != 1 || r.metric("observed_victims") != 1 || r.metric("enforcing") != 0 {
		t.Errorf("observed_victims is %v, with the log:\n%s", r.metric("observed_victims"), &r.log)
	}
}

func TestNoKillFollowsADecisionThatWasNotCarriedOut(t *testing.T) {
	r := newRig(t, true)
	loop := bridge.New(r, r.options)
	r.obeyErr = errors.New("refused")
	r.step(loop, r.obeyErr)
	time.Sleep(grace)
	r.obeyErr = nil
	r.step(loop, nil)
	r.expectEvent(loop, wire.Warn)
	time.Sleep(grace)
	r.step(loop, nil)
	r.expectEvent(loop, wire.Kill)
	if r.metric("rounds_total", "api_error") != 1 || r.metric("rounds_total", "decided") != 2 || r.metric("enforcing") != 1 {
		t.Error("the metrics do not show one failed round and two good ones")
	}
}

func TestAWarningIsDueOnlyAfterItWasTold(t *testing.T) {
	r := newRig(t, true)
	r.warnings = &bridge.Warnings{}
	loop := bridge.New(r, r.options)
	for range 2 {
		r.step(loop, nil)
		r.expectEvent(loop, wire.Warn)
		time.Sleep(grace)
	}
	warning := r.warnings.Open["new"]
	warning.ToldAt = time.Now()
	if warning.Due(r.rounds[1]) {
		t.Error("a warning is due with no kill")
	}
	r.step(loop, nil)
	if !warning.Due(r.rounds[2]) {
		t.Errorf("not due: %+v", warning)
	}

	var late bridge.Warnings
	late.Update(loop.Last())
	if heard := late.Open["new"]; heard.Grace != grace || heard.Due(r.rounds[2]) || late.Applied() != 0 {
		t.Errorf("a warning that is first heard as a kill is owed its grace: %+v", heard)
	}
}

func TestHoldsOutlastAnOutageOnlyUntilTheDecisionExpires(t *testing.T) {
	r := newRig(t, true)
	r.maxGap, r.options.InheritedUntil = 2*time.Second, time.Now().Add(time.Hour)
	loop := bridge.New(r, r.options)
	r.step(loop, nil)
	r.networkErr = errors.New("down")
	for r.withdrawals == 0 {
		expired := time.Now().After(r.rounds[0].ValidUntil())
		r.step(loop, bridge.ErrService)
		if expired && r.withdrawals == 0 {
			t.Fatal("an expired decision was not withdrawn")
		}
		time.Sleep(50 * time.Millisecond)
	}
	if time.Now().Before(r.rounds[0].ValidUntil()) || len(r.rounds) != 1 {
		t.Errorf("withdrawn early, or obeyed %d times with no service", len(r.rounds)-1)
	}
}

func TestADecisionThatArrivesExpiredIsNotObeyed(t *testing.T) {
	r := newRig(t, true)
	r.maxGap = 50 * time.Millisecond
	r.afterSnapshot = func() { time.Sleep(r.maxGap) }
	loop := bridge.New(r, r.options)
	r.step(loop, bridge.ErrService)
	if len(r.rounds) != 0 || loop.Last() == nil {
		t.Errorf("obeyed %d times, and got %v", len(r.rounds), loop.Last())
	}
}

func TestRunGoesOnThroughFailuresUntilItIsDeposed(t *testing.T) {
	r := newRig(t, true)
	script := []func(){
		func() { r.snapshotErr = fmt.Errorf("%w: no reply", bridge.ErrStale) },
		func() { r.snapshotErr = bridge.ErrNoConfig },
		func() { r.snapshotErr = nil },
		func() {
			if r.metric("leader") != 1 || r.metric("epoch") != 5 {
				t.Error("the metrics do not show the term")
			}
			successor := r.options
			successor.Epoch, successor.Metrics = 0, nil
			r.step(bridge.New(r, successor), nil)
		},
		func() {},
	}
	r.afterSnapshot = func() {
		next := script[0]
		script = script[1:]
		next()
	}
	if err := bridge.New(r, r.options).Run(t.Context()); !errors.Is(err, bridge.ErrDeposed) || r.metric("leader") != 0 {
		t.Errorf("Run returned %v", err)
	}
	for _, result := range []string{"stale", "no_config", "decided", "service_error"} {
		if got := r.metric("rounds_total", result); got != 1 {
			t.Errorf("%v rounds are %s, want 1", got, result)
		}
	}
}

func TestHurryCutsTheIntervalShort(t *testing.T) {
	r := newRig(t, false)
	r.options.Interval = time.Hour
	loop := bridge.New(r, r.options)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	r.afterSnapshot = func() {
		loop.Hurry()
		r.afterSnapshot = cancel
	}
	if err := loop.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Run returned %v", err)
	}
}

func TestCheckTellsABadConfigurationFromAnOutage(t *testing.T) {
	r := newRig(t, true)
	loop := bridge.New(r, r.options)
	check := func(change func(*wire.Snapshot)) (invalid bool, err error) {
		trial, _ := r.Snapshot(t.Context())
		change(trial)
		err = loop.Check(t.Context(), trial)
		_, invalid = errors.AsType[*bridge.InvalidConfigError](err)
		return invalid, err
	}
	if _, err := check(func(*wire.Snapshot) {}); err != nil {
		t.Error(err)
	}
	if invalid, err := check(func(s *wire.Snapshot) { s.Queues[0].Parent = "missing" }); !invalid {
		t.Errorf("an unknown parent: %v", err)
	}
	if invalid, err := check(func(s *wire.Snapshot) { s.Policy.MaxGap = new(wire.Duration(r.options.Interval)) }); !invalid {
		t.Errorf("a short maxGap: %v", err)
	}
	r.networkErr = errors.New("down")
	if invalid, err := check(func(*wire.Snapshot) {}); invalid || !errors.Is(err, bridge.ErrService) {
		t.Errorf("an outage: %v", err)
	}
}
