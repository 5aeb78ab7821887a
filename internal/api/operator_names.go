package api

import (
	"errors"
	"net/http"

	"github.com/preemptd/preemptd/internal/api/names"
	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

func (a *archive) names(w http.ResponseWriter, r *http.Request, q *parameters) error {
	clusters, name := q.clusters(), q.spelling("name")
	if name == "" {
		q.reject("name", "it is required")
	}
	if err := q.finish(); err != nil {
		return err
	}
	search := names.NewSearch(name)
	err := a.seated(r.Context(), func() error {
		latest, err := a.history.DecidedClusters(r.Context(), clusters)
		if err != nil {
			return err
		}
		for _, c := range latest {
			summary := c.LastDecision
			stored, err := a.store.LoadRound(r.Context(), summary.ID)
			if errors.Is(err, store.ErrPruned) {
				continue
			}
			if err != nil {
				return err
			}
			// A snapshot that this version refuses has no names to give.
			if snapshot, err := decode.Snapshot(stored.Snapshot); err == nil {
				search.InSnapshot(snapshot, &stored.Round, &c)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	recent, err := a.history.RecentNames(r.Context(), clusters, search.Pod())
	if err != nil {
		return err
	}
	search.InHistory(recent)
	return writeJSON(w, http.StatusOK, wire.Page[wire.Name]{Items: search.Results()})
}
