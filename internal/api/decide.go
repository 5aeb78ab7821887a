package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/preemptd/preemptd/internal/api/decode"
	"github.com/preemptd/preemptd/internal/api/encode"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

const (
	maxKeyBytes = 255
	// largeDocument is the size from which work on it is worth a second core.
	largeDocument = 1 << 20
)

// decide is POST /decide. While the snapshot is decoded, it is also compressed for the store.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	request, err := roundOptions(r)
	if err != nil {
		return err
	}
	body, err := s.readSnapshot(r)
	if err != nil {
		return err
	}
	defer body.release()

	request.Limit = s.limits.roundFor(body.json)
	began := time.Now()
	digest := func() []byte { return nil }
	if request.IdempotencyKey != "" {
		digest = meanwhile(func() []byte { sum := sha256.Sum256(body.json); return sum[:] })
	}
	request.Snapshot = func() []byte { return body.zstd }
	if body.zstd == nil && !request.DryRun {
		request.Snapshot = meanwhile(func() []byte { return store.Compress(body.json) })
		// The body counts against the budget for as long as anything reads it.
		defer request.Snapshot()
	}
	if request.Cluster, err = decode.Snapshot(body.json); err != nil {
		return err
	}
	if !callerOf(r).Sees(request.Cluster.Name) {
		return foreignCluster(request.Cluster.Name)
	}
	request.SHA256 = digest()
	decoded := time.Now()

	outcome, err := s.runRound(r.Context(), request)
	if err != nil {
		return err
	}
	s.reportTimes(w, decoded.Sub(began), outcome.deciding, time.Since(decoded)-outcome.deciding)
	if outcome.decision == nil {
		w.Header().Set("Idempotent-Replayed", "true")
	} else if !request.DryRun {
		s.logDecision(r.Context(), outcome.decision, time.Since(began))
	}
	err = writeBody(w, http.StatusOK, "application/json", outcome.answer)
	if err != nil && !request.DryRun {
		outcome.round.MarkUndelivered()
	}
	return err
}

func roundOptions(r *http.Request) (store.RoundRequest, error) {
	var request store.RoundRequest
	q, err := readParameters(r)
	if err != nil {
		return request, err
	}
	if text := q.text("dryRun", maxWordBytes); text != "" {
		if request.DryRun, err = strconv.ParseBool(text); err != nil {
			q.reject("dryRun", "it must be true or false")
		}
	}
	// A misspelt dryRun must not order real kills.
	if err := q.finish(); err != nil {
		return request, err
	}
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKeyBytes || strings.ContainsFunc(key, func(c rune) bool { return c < ' ' || c > '~' }) {
		return request, refuse(http.StatusUnprocessableEntity, "an Idempotency-Key is at most %d characters of ASCII", maxKeyBytes)
	}
	if !request.DryRun {
		request.IdempotencyKey = key
	}
	return request, nil
}

// compressOnTwoCores relies on zstd frames reading as one when they are joined.
func compressOnTwoCores(data []byte) []byte {
	if len(data) < largeDocument {
		return store.Compress(data)
	}
	half := len(data) / 2
	second := meanwhile(func() []byte { return store.Compress(data[half:]) })
	return append(store.Compress(data[:half]), second()...)
}

type roundOutcome struct {
	round  *store.Round
	answer []byte
	// decision is nil when the answer is an earlier round's.
	decision *wire.Decision
	deciding time.Duration
}

// runRound locks, loads, decides and commits, within the round's time limit.
func (s *Server) runRound(ctx context.Context, request store.RoundRequest) (*roundOutcome, error) {
	ctx, cancel := context.WithTimeout(ctx, request.Limit)
	defer cancel()
	round, err := s.store.BeginRound(ctx, request)
	if err != nil {
		return nil, explainTimeout(ctx, request.Limit, "waiting for the database or for the cluster's lock", err)
	}
	defer round.Close()
	if round.Repeat != nil {
		return &roundOutcome{round: round, answer: round.Repeat}, nil
	}

	began := time.Now()
	result, err := preempt.Decide(ctx, request.Cluster, round.Input)
	if err != nil {
		return nil, explainTimeout(ctx, request.Limit, "deciding", err)
	}
	outcome := &roundOutcome{round: round, decision: &result.Decision, deciding: time.Since(began)}
	if request.DryRun {
		outcome.answer = encode.Decision(&result.Decision)
		return outcome, nil
	}
	answer := meanwhile(func() []byte {
		outcome.answer = encode.Decision(&result.Decision)
		return compressOnTwoCores(outcome.answer)
	})
	if err := round.Commit(ctx, result, answer); err != nil {
		return nil, explainTimeout(ctx, request.Limit, "storing", err)
	}
	return outcome, nil
}

func explainTimeout(ctx context.Context, limit time.Duration, stage string, err error) error {
	if refusalFor(err) == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return refuse(http.StatusServiceUnavailable, "the round passed its time limit of %s while %s", limit, stage)
	}
	return err
}

// meanwhile starts work, and returns a function that waits for its result. If
// work panics, it is that function that does, so only its request fails.
func meanwhile[T any](work func() T) func() T {
	result := sync.OnceValue(work)
	go func() {
		defer func() { _ = recover() }()
		result()
	}()
	return result
}

func (s *Server) reportTimes(w http.ResponseWriter, decoding, deciding, storing time.Duration) {
	s.metrics.ObserveStage("decode", decoding)
	s.metrics.ObserveStage("decide", deciding)
	s.metrics.ObserveStage("store", storing)
	w.Header().Set("Server-Timing", fmt.Sprintf("decode;dur=%.2f, decide;dur=%.2f, store;dur=%.2f",
		decoding.Seconds()*1000, deciding.Seconds()*1000, storing.Seconds()*1000))
}

// logDecision keeps the rounds that order nothing new to the debug level.
func (s *Server) logDecision(ctx context.Context, decision *wire.Decision, took time.Duration) {
	level, fresh := slog.LevelDebug, map[wire.EventType]int{}
	for i := range decision.Events {
		if event := &decision.Events[i]; !event.Repeat {
			level = slog.LevelInfo
			fresh[event.Type]++
		}
	}
	s.logger.Log(ctx, level, "decided", "cluster", decision.Cluster, "decision", decision.ID,
		"warns", fresh[wire.Warn], "kills", fresh[wire.Kill], "cancels", fresh[wire.Cancel],
		"unreserves", fresh[wire.Unreserve], "ms", took.Milliseconds())
}
