package api

import (
	"errors"
	"math"
	"net/http"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

func (s *Server) recordSaving(w http.ResponseWriter, r *http.Request) error {
	var saving wire.Saving
	if err := readJSON(r, &saving); err != nil {
		return err
	}
	if saving.Grace < 0 {
		return refuseField("/grace", "must not be negative")
	}
	ctx, cancel := quickly(r)
	defer cancel()
	return noContent(w, s.store.RecordSaving(ctx, appOf(r), pathID(r, "id"), saving))
}

func (s *Server) saving(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	saving, err := s.store.Saving(ctx, appOf(r), pathID(r, "id"))
	if errors.Is(err, store.ErrNotFound) {
		return noContent(w, nil)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, saving)
}

func (s *Server) restoreFailure(w http.ResponseWriter, r *http.Request) error {
	var failure wire.RestoreFailure
	if err := readJSON(r, &failure); err != nil {
		return err
	}
	switch {
	case failure.CheckpointID == "":
		return refuseField("/checkpointId", "is required")
	case failure.Number < 1 || failure.Number > math.MaxInt32:
		return refuseField("/number", "must be from 1 to %d", math.MaxInt32)
	}
	ctx, cancel := quickly(r)
	defer cancel()
	return noContent(w, s.store.RecordRestoreFailure(ctx, appOf(r), pathID(r, "task"), failure))
}
