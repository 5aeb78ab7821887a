package api

import "net/http"

func (s *Server) cancelOpen(w http.ResponseWriter, r *http.Request, q *parameters) error {
	reason := q.text("reason", maxReasonBytes)
	return respond(w, q, func() (any, error) {
		name, actor := pathID(r, "cluster"), callerOf(r).Name
		cancelled, err := s.store.CancelOpen(r.Context(), name, actor, reason)
		if err == nil {
			s.logger.InfoContext(r.Context(), "cancelled all that was open", "cluster", name, "actor", actor,
				"warnings", cancelled.Warnings, "kills", cancelled.Kills, "claims", cancelled.Claims)
		}
		return cancelled, err
	})
}
