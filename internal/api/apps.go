package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// The lifetime of a token that is issued to an app.
const (
	defaultTokenTTL = 30 * 24 * time.Hour
	longestTokenTTL = 400 * 24 * time.Hour
)

func appOf(r *http.Request) store.App {
	return store.App{Cluster: pathID(r, "cluster"), ID: pathID(r, "app")}
}

func readJSON(r *http.Request, into any) error {
	body, err := readSmallBody(r)
	if err != nil {
		return err
	}
	return decode.Strict(body, into)
}

// readOptionalJSON leaves into as it is if there is no body.
func readOptionalJSON(r *http.Request, into any) error {
	body, err := readSmallBody(r)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	return decode.Strict(body, into)
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (s *Server) message(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	message, err := s.store.Message(ctx, appOf(r))
	if errors.Is(err, store.ErrNotFound) {
		return noContent(w, nil)
	}
	if err != nil {
		return err
	}
	return writeBody(w, http.StatusOK, "application/json", append(message, '\n'))
}

// heartbeat is the hot route, so one statement checks the token and reads the answer.
func (s *Server) heartbeat(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	caller, answer, err := s.store.Heartbeat(ctx, bearer(r), appOf(r), pathID(r, "id"))
	if err != nil {
		return err
	}
	if err := s.admit(r, caller); err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, answer)
}

func (s *Server) offer(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	return noContent(w, s.store.Offer(ctx, appOf(r), pathID(r, "id")))
}

func (s *Server) outcome(w http.ResponseWriter, r *http.Request) error {
	var outcome wire.Outcome
	if err := readJSON(r, &outcome); err != nil {
		return err
	}
	switch outcome.Outcome {
	case wire.OutcomePreempted, wire.OutcomeCompleted, wire.OutcomeFailed:
	default:
		return refuseField("/outcome", `must be "preempted", "completed" or "failed"`)
	}
	ctx, cancel := quickly(r)
	defer cancel()
	return noContent(w, s.store.RecordOutcome(ctx, appOf(r), pathID(r, "id"), outcome))
}

func (s *Server) saveCheckpoint(w http.ResponseWriter, r *http.Request) error {
	var checkpoint wire.Checkpoint
	if err := readJSON(r, &checkpoint); err != nil {
		return err
	}
	switch {
	case checkpoint.CheckpointID == "":
		return refuseField("/checkpointId", "is required")
	case checkpoint.Bytes < 0:
		return refuseField("/bytes", "must not be negative")
	case checkpoint.DurationMs < 0:
		return refuseField("/durationMs", "must not be negative")
	}
	ctx, cancel := quickly(r)
	defer cancel()
	record, err := s.store.SaveCheckpoint(ctx, appOf(r), pathID(r, "task"), checkpoint)
	if errors.Is(err, store.ErrTakenAhead) {
		return refuseField("/takenAt", "%v; leave it out to use that clock", err)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, record)
}

func (s *Server) latestCheckpoint(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	task := pathID(r, "task")
	record, err := s.store.LatestCheckpoint(ctx, appOf(r), task)
	if errors.Is(err, store.ErrNotFound) {
		none := newRefusal(http.StatusNotFound, fmt.Sprintf("the task %q has no checkpoint", task))
		none.Type = wire.ProblemNoCheckpoint
		return none
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, record)
}

func (s *Server) forgetCheckpoint(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	return noContent(w, s.store.ForgetCheckpoint(ctx, appOf(r), pathID(r, "task")))
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) error {
	var request wire.TokenRequest
	if err := readOptionalJSON(r, &request); err != nil {
		return err
	}
	ttl := cmp.Or(time.Duration(request.TTL), defaultTokenTTL)
	if ttl < time.Second || ttl > longestTokenTTL {
		return refuseField("/ttl", "must be from 1s to %s", wire.Duration(longestTokenTTL))
	}
	ctx, cancel := quickly(r)
	defer cancel()
	app := appOf(r)
	issued, err := s.store.IssueToken(ctx, callerOf(r),
		store.Grant{Name: app.ID, Role: store.RoleApp, Clusters: []string{app.Cluster}, App: app.ID, TTL: ttl})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, issued)
}
