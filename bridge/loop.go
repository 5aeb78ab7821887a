package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

const (
	// decideTimeout bounds a round up to its decision.
	decideTimeout = 30 * time.Second
	// A leader whose view stays stale for staleLimit makes way for one with a new view.
	staleLimit = time.Minute
	// LeastPause separates rounds that [Loop.Hurry] has brought forward, unless the interval is shorter.
	LeastPause = time.Second
)

// Loop is one spell as a cluster's leader. Only [Loop.Hurry]
// may be called from another goroutine than the one that runs it.
type Loop struct {
	options   Options
	scheduler Scheduler
	wake      chan struct{}

	last    *wire.Decision
	applied int64
	// validUntil is the end of the decision in force, on the local clock.
	validUntil time.Time
}

// New returns a loop that has not yet asked anything.
func New(scheduler Scheduler, options Options) *Loop {
	options.Epoch = cmp.Or(options.Epoch, time.Now().UnixMilli())
	options.Interval = cmp.Or(options.Interval, DefaultInterval)
	options.Log = cmp.Or(options.Log, slog.Default())
	if options.Metrics == nil {
		options.Metrics = NewMetrics(nil, "container", options.Enforce)
	}
	l := &Loop{options: options, scheduler: scheduler, wake: make(chan struct{}, 1)}
	if options.Enforce {
		l.validUntil = options.InheritedUntil
	}
	return l
}

// Last is the latest decision, whether it was obeyed or not, or nil before the first.
func (l *Loop) Last() *wire.Decision { return l.last }

// RaiseEpoch is for a leader that began under its predecessor's epoch, so that
// the warnings that it inherited kept their deadlines. Open warnings start again.
func (l *Loop) RaiseEpoch(epoch int64) {
	l.options.Epoch = epoch
	l.options.Metrics.epoch.Set(float64(epoch))
}

// Hurry brings the next round forward.
func (l *Loop) Hurry() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Run plays rounds, and logs those that fail. It returns ctx's error when ctx
// ends, [ErrDeposed] when a newer leader has spoken, and [ErrStale] when the
// view has been stale for a minute. It leaves holds and warnings in place for
// the next leader.
func (l *Loop) Run(ctx context.Context) error {
	l.options.Metrics.beginTerm(l.options.Epoch)
	defer l.options.Metrics.endTerm()
	lastNotStale := time.Now()
	for {
		began := time.Now()
		err := l.Step(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, ErrDeposed) {
			return err
		}
		pause := min(LeastPause, l.options.Interval)
		if err != nil {
			l.options.Log.Error("no decision this round, so nothing is preempted", "error", err)
			if refusal, ok := errors.AsType[*client.Error](err); ok {
				pause = max(pause, min(refusal.RetryAfter, decideTimeout))
			}
		}
		if !errors.Is(err, ErrStale) {
			lastNotStale = time.Now()
		} else if time.Since(lastNotStale) > staleLimit {
			return err
		}
		l.rest(ctx, began, pause)
	}
}

// rest waits for the next round, and for at least pause unless the last decision expires first.
func (l *Loop) rest(ctx context.Context, began time.Time, pause time.Duration) {
	if l.validUntil.After(began) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, l.validUntil)
		defer cancel()
	}
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	select {
	case <-ctx.Done():
	case <-l.wake:
	case <-time.After(l.options.Interval - time.Since(began)):
	}
}

// Step plays one round, for a scheduler that has a loop of its own. After
// [ErrDeposed] that must stop; after any other error it goes on as usual.
func (l *Loop) Step(ctx context.Context) error {
	if !time.Now().Before(l.validUntil) {
		// A warning that was taken back has to be heard again before its kill.
		l.applied = 0
		l.scheduler.Withdraw(ctx)
	}
	began := time.Now()
	err := l.round(ctx)
	if ctx.Err() == nil {
		l.options.Metrics.roundEnded(err, time.Since(began))
	}
	return err
}

func (l *Loop) round(ctx context.Context) error {
	round, err := l.decide(ctx)
	if err != nil {
		return err
	}
	l.report(round.Decision)
	l.last = round.Decision
	if !l.options.Enforce {
		return nil
	}
	if time.Now().After(round.ValidUntil()) {
		l.validUntil = time.Time{}
		return fmt.Errorf("%w: the decision expired before it arrived, because maxGap is %s", ErrService, round.Decision.Policy.MaxGap)
	}
	l.validUntil = round.ValidUntil()
	ctx, cancel := context.WithDeadline(ctx, l.validUntil)
	defer cancel()
	if err := l.scheduler.Obey(ctx, round); err != nil {
		return err
	}
	l.applied = round.Decision.ID
	return nil
}

func (l *Loop) decide(ctx context.Context) (*Round, error) {
	// A slow service must not keep holds past their time.
	deadline := time.Now().Add(decideTimeout)
	if time.Now().Before(l.validUntil) && l.validUntil.Before(deadline) {
		deadline = l.validUntil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	taken, err := l.scheduler.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := l.sign(taken)
	if snapshot.Applied == nil {
		snapshot.Applied = new(l.applied)
	}
	if !l.options.Enforce {
		snapshot.Policy.ObserveOnly = new(true)
	}
	round := &Round{AskedAt: cmp.Or(snapshot.Time, time.Now())}
	if round.Decision, err = l.options.Service.Decide(ctx, snapshot); err != nil {
		return nil, l.serviceError(err)
	}
	return round, nil
}

// Check has the service try the queues and the policy of a snapshot, and
// records nothing. A fault of theirs is an [*InvalidConfigError].
func (l *Loop) Check(ctx context.Context, trial *wire.Snapshot) error {
	if err := CheckInterval(trial.Policy, l.options.Interval); err != nil {
		return err
	}
	_, err := l.options.Service.DryRun(ctx, l.sign(trial))
	if status := serviceStatus(err); status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge {
		return &InvalidConfigError{err}
	} else if err != nil {
		return l.serviceError(err)
	}
	return nil
}

// CheckInterval returns an [*InvalidConfigError] if one missed round would let a decision expire.
// A maxGap that nobody states follows the interval.
func CheckInterval(policy wire.PolicyPatch, interval time.Duration) error {
	if gap := policy.MaxGap; gap != nil && time.Duration(*gap) < 2*interval {
		return &InvalidConfigError{fmt.Errorf("policy: maxGap is %s, and must be at least twice the bridge's interval of %s", *gap, interval)}
	}
	return nil
}

func (l *Loop) sign(snapshot *wire.Snapshot) *wire.Snapshot {
	signed := *snapshot
	signed.Cluster, signed.Epoch = l.options.Cluster, l.options.Epoch
	return &signed
}

func (l *Loop) serviceError(err error) error {
	err = fmt.Errorf("%w: %w", ErrService, err)
	if serviceStatus(err) == http.StatusConflict {
		return fmt.Errorf("%w %q: %w", ErrDeposed, l.options.Cluster, err)
	}
	return err
}

// serviceStatus is 0 unless err is a refusal by the service itself.
func serviceStatus(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Type != "" {
		return refusal.Status
	}
	return 0
}

// report logs what is new in a decision and is not acted on.
func (l *Loop) report(decision *wire.Decision) {
	l.options.Metrics.decided(decision)
	known := map[string]bool{}
	if l.last != nil {
		for _, notice := range l.last.Notices {
			known[string(notice.Code)+notice.Queue] = true
		}
		for _, event := range l.last.Observed {
			known[event.Container] = true
		}
	}
	for _, notice := range decision.Notices {
		if !known[string(notice.Code)+notice.Queue] {
			l.options.Log.Warn("notice from the service", "code", notice.Code, "queue", notice.Queue, "message", notice.Message)
		}
	}
	for _, event := range decision.Observed {
		if !known[event.Container] && event.Type != wire.Cancel {
			l.options.Log.Info("would preempt", l.options.Metrics.noun, event.Container, "node", event.Node, "reason", event.Message)
		}
	}
}
