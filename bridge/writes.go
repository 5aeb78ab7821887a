package bridge

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// stepTime is how long one step of a round goes on starting writes.
	stepTime = 5 * time.Second
	// writeTries is in how many rounds a write may fail before its subject is set aside.
	writeTries = 3
)

// RunWrites runs tasks in order, several at once, and starts none after five
// seconds. A round with thousands of writes therefore ends in good time, and the
// next does the rest. A whole [Sweep] must be one task.
func RunWrites(ctx context.Context, parallel int, tasks []func()) {
	began := time.Now()
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, task := range tasks {
		if ctx.Err() != nil || time.Since(began) > stepTime {
			break
		}
		group.Go(func() error { task(); return nil })
	}
	_ = group.Wait()
}

// SetAside gives up, for a while, on what the scheduler will not hold, warn or
// stop. One warning that is never told would otherwise pin applied, and so put
// off every later kill in the cluster. It is safe for concurrent use.
type SetAside struct {
	period time.Duration
	log    *slog.Logger

	mu       sync.Mutex
	round    int64
	failures map[string]failure
	aside    map[string]Setback
}

// Setback says why something is set aside, and until when.
type Setback struct {
	Why   string
	Until time.Time
}

type failure struct {
	rounds, lastRound int64
	at                time.Time
}

// NewSetAside returns one that sets things aside for period, and remembers a failure for as long.
func NewSetAside(period time.Duration, log *slog.Logger) *SetAside {
	return &SetAside{period: period, log: log, round: 1, failures: map[string]failure{}, aside: map[string]Setback{}}
}

// BeginRound returns what is set aside, by id. The round's snapshot must show
// such a victim as protected, and let such a claimant take no victims.
func (s *SetAside) BeginRound(now time.Time) map[string]Setback {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round++
	maps.DeleteFunc(s.failures, func(_ string, f failure) bool { return now.Sub(f.at) > s.period })
	maps.DeleteFunc(s.aside, func(_ string, b Setback) bool { return now.After(b.Until) })
	return maps.Clone(s.aside)
}

// Failed records a write that failed, and in the third such round sets id aside.
func (s *SetAside) Failed(id, why string) {
	s.mu.Lock()
	f := s.failures[id]
	if f.lastRound != s.round {
		f = failure{f.rounds + 1, s.round, time.Now()}
		s.failures[id] = f
	}
	s.mu.Unlock()
	if f.rounds >= writeTries {
		s.Put(id, why, 0)
	}
}

// HasFailed reports whether a write for id has failed lately.
func (s *SetAside) HasFailed(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures[id].rounds > 0
}

// Put sets id aside at once, for the period or for atLeast, whichever is longer.
func (s *SetAside) Put(id, why string, atLeast time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	period := max(s.period, atLeast)
	if _, already := s.aside[id]; !already {
		s.log.Warn("set aside", "id", id, "for", period.String(), "because", why)
	}
	s.aside[id] = Setback{why, time.Now().Add(period)}
}
