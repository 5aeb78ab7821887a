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

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

const maxKeyBytes = 255

// decide is POST /decide.
func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	request, err := roundOptions(r)
	if err != nil {
		return err
	}
	share := s.budget.join(w, request.DryRun)
	defer share.leave()
	body, err := s.readSnapshot(r, share)
	if err != nil {
		return err
	}
	request.Snapshot, request.Zstd = body.json, body.zstd
	request.Limit, request.Extension = s.limits.roundFor(body.json), s.limits.Round
	outcome, err := s.runRequest(w, r, request)
	if err != nil {
		return err
	}
	err = writeBody(share.watchDownload(), http.StatusOK, "application/json", outcome.answer)
	if (err != nil || outcome.abandoned) && !request.DryRun {
		outcome.round.MarkUndelivered()
	}
	return err
}

// runRequest does all that lies between receiving a snapshot and sending its reply.
func (s *Server) runRequest(w http.ResponseWriter, r *http.Request, request store.RoundRequest) (_ *roundOutcome, err error) {
	if request.DryRun {
		rise, err := s.seatTrial(r.Context())
		if err != nil {
			return nil, err
		}
		defer rise()
	}
	began, snapshot := time.Now(), request.Snapshot
	digest := func() []byte { return nil }
	if request.IdempotencyKey != "" {
		digest = meanwhile(func() []byte { sum := sha256.Sum256(snapshot); return sum[:] })
	}
	if request.Cluster, err = decode.Snapshot(snapshot); err != nil {
		return nil, err
	}
	if !callerOf(r).Sees(request.Cluster.Name) {
		return nil, foreignCluster(request.Cluster.Name)
	}
	request.SHA256 = digest()
	decoded := time.Now()

	outcome, err := s.runRound(r.Context(), request)
	if err != nil {
		return nil, err
	}
	s.reportTimes(w, decoded.Sub(began), outcome.deciding, time.Since(decoded)-outcome.deciding)
	if outcome.decision == nil {
		w.Header().Set("Idempotent-Replayed", "true")
	} else if !request.DryRun {
		s.logDecision(r.Context(), outcome.decision, time.Since(began))
	}
	return outcome, nil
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

type roundOutcome struct {
	round  *store.Round
	answer []byte
	// decision is nil when the answer is an earlier round's.
	decision *wire.Decision
	deciding time.Duration
	// abandoned is set when the round was finished although its caller had gone.
	abandoned bool
}

// runRound locks, loads, decides and commits, within the round's time limit.
func (s *Server) runRound(caller context.Context, request store.RoundRequest) (*roundOutcome, error) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(caller))
	defer cancel(nil)
	asked, limit := time.Now(), request.Limit
	timer := time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	outliveCaller := context.AfterFunc(caller, func() { cancel(nil) })
	defer outliveCaller()
	request.Extended = func(longer time.Duration) {
		limit = longer
		timer.Reset(limit - time.Since(asked))
		// The caller cannot know how long this takes. If its giving up undid the round, so it would every later one.
		if !request.DryRun {
			outliveCaller()
		}
	}
	round, err := s.store.BeginRound(ctx, request)
	if err != nil {
		return nil, explainTimeout(ctx, limit, "waiting for the database or for the cluster's lock", err)
	}
	defer round.Close()
	if round.Repeat != nil {
		return &roundOutcome{round: round, answer: round.Repeat}, nil
	}

	began := time.Now()
	result, err := preempt.Decide(ctx, request.Cluster, round.Input)
	if err != nil {
		return nil, explainTimeout(ctx, limit, "deciding", err)
	}
	outcome := &roundOutcome{round: round, decision: &result.Decision, deciding: time.Since(began)}
	if request.DryRun {
		outcome.answer = encode.Decision(&result.Decision)
		return outcome, nil
	}
	answer := meanwhile(func() store.Answer {
		outcome.answer = encode.Decision(&result.Decision)
		return round.Pack(outcome.answer)
	})
	if err := round.Commit(ctx, result, answer); err != nil {
		return nil, explainTimeout(ctx, limit, "storing", err)
	}
	outcome.abandoned = limit > request.Limit && caller.Err() != nil
	return outcome, nil
}

func explainTimeout(ctx context.Context, limit time.Duration, stage string, err error) error {
	if refusalFor(err) == nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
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
