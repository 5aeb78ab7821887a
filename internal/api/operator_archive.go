package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/semaphore"

	"github.com/preemptd/preemptd/internal/api/names"
	"github.com/preemptd/preemptd/internal/api/replay"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// archiveReaders is how many requests may hold a stored snapshot or answer at
// once. Their sizes are not known until they have been read.
const archiveReaders = 3

// archive serves the routes that open stored rounds.
type archive struct {
	*Server
	seats *semaphore.Weighted
}

func newArchive(s *Server) *archive { return &archive{s, semaphore.NewWeighted(archiveReaders)} }

func (a *archive) seated(ctx context.Context, work func() error) error {
	if a.seats.Acquire(ctx, 1) != nil {
		return refuse(http.StatusTooManyRequests, "too many stored decisions are being read at once")
	}
	defer a.seats.Release(1)
	return work()
}

// withDecision runs work on the path's decision. To a caller who may not see
// its cluster, it does not exist.
func (a *archive) withDecision(r *http.Request, q *parameters, work func(id int64) error) error {
	if err := q.finish(); err != nil {
		return err
	}
	id, err := strconv.ParseInt(pathID(r, "id"), 10, 64)
	if err != nil {
		return refuse(http.StatusNotFound, "there is no decision %.40q: an id is a whole number", pathID(r, "id"))
	}
	name, err := a.store.DecisionCluster(r.Context(), id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !callerOf(r).Sees(name) {
		return refuse(http.StatusNotFound, "there is no decision %d", id)
	}
	if err != nil {
		return err
	}
	return a.seated(r.Context(), func() error { return work(id) })
}

func (a *archive) decision(w http.ResponseWriter, r *http.Request, q *parameters) error {
	return a.document(w, r, q, a.store.LoadAnswer)
}

func (a *archive) snapshot(w http.ResponseWriter, r *http.Request, q *parameters) error {
	return a.document(w, r, q, a.store.LoadSnapshot)
}

func (a *archive) document(w http.ResponseWriter, r *http.Request, q *parameters, load func(context.Context, int64) ([]byte, error)) error {
	return a.withDecision(r, q, func(id int64) error {
		document, err := load(r.Context(), id)
		if err != nil {
			return err
		}
		// A snapshot may have come with a byte-order mark, which JSON must not be sent with.
		return writeBody(w, http.StatusOK, "application/json", bytes.TrimPrefix(document, []byte("\uFEFF")))
	})
}

func (a *archive) replay(w http.ResponseWriter, r *http.Request, q *parameters) error {
	var request wire.ReplayRequest
	if err := readOptionalJSON(r, &request); err != nil {
		return err
	}
	return a.withDecision(r, q, func(id int64) error {
		replayed, err := a.runReplay(r.Context(), id, request.Policy)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, replayed)
	})
}

func (a *archive) runReplay(ctx context.Context, id int64, whatIf wire.PolicyPatch) (*wire.Replay, error) {
	stored, err := a.store.LoadRound(ctx, id)
	if err != nil {
		return nil, err
	}
	release, err := a.reserve(ctx, int64(len(stored.Snapshot)))
	if err != nil {
		return nil, err
	}
	defer release()
	limit := a.limits.roundFor(stored.Snapshot)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	replayed, err := replay.Run(ctx, stored, whatIf)
	if errors.Is(err, replay.ErrUnreadable) {
		return nil, refuse(http.StatusConflict, "%v", err)
	}
	if err != nil {
		return nil, explainTimeout(ctx, limit, "replaying", err)
	}
	replayed.Units = stored.Units
	return replayed, nil
}

func (a *archive) waiting(w http.ResponseWriter, r *http.Request, q *parameters) error {
	clusters, wanted := q.clusters(), waitFilter{q.id("queue"), q.spelling("app"), q.spelling("request")}
	if err := q.finish(); err != nil {
		return err
	}
	return a.seated(r.Context(), func() error {
		latest, err := a.history.DecidedClusters(r.Context(), clusters)
		if err != nil {
			return err
		}
		page := wire.Page[wire.Waiting]{Items: []wire.Waiting{}}
		for _, c := range latest {
			summary := c.LastDecision
			if summary.Claims+summary.Unserved+summary.Observed == 0 {
				continue
			}
			answer, err := a.store.LoadAnswer(r.Context(), summary.ID)
			if err != nil {
				return err
			}
			waiting, err := waitingIn(answer, wanted)
			if err != nil {
				return fmt.Errorf("reading decision %d: %w", summary.ID, err)
			}
			if len(waiting.Claims)+len(waiting.Unserved)+len(waiting.Observed) > 0 {
				waiting.Cluster, waiting.Decision, waiting.Time, waiting.RecordedAt = summary.Cluster, summary.ID, summary.Time, summary.RecordedAt
				waiting.Expired = c.Expired
				page.Items = append(page.Items, waiting)
			}
		}
		return writeJSON(w, http.StatusOK, page)
	})
}

type waitFilter struct {
	queue        string
	app, request names.Typed
}

// waitingIn picks from a decision the entries that match the fields set in wanted.
func waitingIn(answer []byte, wanted waitFilter) (wire.Waiting, error) {
	var decision wire.Decision
	if err := json.Unmarshal(answer, &decision); err != nil {
		return wire.Waiting{}, err
	}
	parents := map[string]string{}
	for _, share := range decision.Shares {
		parents[share.Queue] = share.Parent
	}
	other := func(queue, app, request string) bool {
		for queue != "" && queue != wanted.queue {
			queue = parents[queue]
		}
		return queue != wanted.queue || wanted.app != "" && !wanted.app.Means(app) || wanted.request != "" && !wanted.request.Means(request)
	}
	waiting := wire.Waiting{
		Policy:   decision.Policy,
		Unserved: slices.DeleteFunc(decision.Unserved, func(u wire.Unserved) bool { return other(u.Queue, u.App, u.Request) }),
		Claims:   slices.DeleteFunc(decision.Claims, func(c wire.Claim) bool { return other(c.Queue, c.App, c.Request) }),
		Observed: slices.DeleteFunc(decision.Observed, func(e wire.Event) bool {
			return e.For == nil || other(e.For.Queue, e.For.App, e.For.Request)
		}),
	}
	victims := map[string]bool{}
	for _, claim := range waiting.Claims {
		for _, id := range claim.Victims {
			victims[id] = true
		}
	}
	waiting.Victims = slices.DeleteFunc(decision.Events, func(e wire.Event) bool { return !victims[e.Container] || e.Type == wire.Cancel })
	return waiting, nil
}
