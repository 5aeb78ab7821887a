package api

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

func (s *Server) overrides(w http.ResponseWriter, r *http.Request, q *parameters) error {
	return respond(w, q, func() (any, error) { return s.store.Overrides(r.Context(), pathID(r, "cluster")) })
}

func (s *Server) replaceOverrides(w http.ResponseWriter, r *http.Request, q *parameters) error {
	return s.changeOverrides(w, r, q, func(body []byte) (wire.OverridesEdit, error) {
		patch, err := decode.Policy(body)
		return wire.OverridesEdit{Set: patch, Unset: setting.Names()}, err
	})
}

func (s *Server) editOverrides(w http.ResponseWriter, r *http.Request, q *parameters) error {
	return s.changeOverrides(w, r, q, func(body []byte) (edit wire.OverridesEdit, err error) {
		if err := decode.Strict(body, &edit); err != nil {
			return edit, err
		}
		all, set := setting.Names(), setting.Of(edit.Set)
		for i, name := range edit.Unset {
			_, isSet := setting.Find(set, name)
			switch pointer := fmt.Sprint("/unset/", i); {
			case !slices.Contains(all, name):
				return edit, refuseField(pointer, "a policy has no field %.40q%s", name, new(cluster.Faults).Suggest(name, all))
			case isSet:
				return edit, refuseField(pointer, "%s is both set and unset", name)
			}
		}
		return edit, nil
	})
}

func (s *Server) changeOverrides(w http.ResponseWriter, r *http.Request, q *parameters, read func([]byte) (wire.OverridesEdit, error)) error {
	reason := q.text("reason", maxReasonBytes)
	return respond(w, q, func() (any, error) {
		body, err := readSmallBody(r)
		if err != nil {
			return nil, err
		}
		edit, err := read(body)
		if err != nil {
			return nil, err
		}
		name, actor := pathID(r, "cluster"), callerOf(r).Name
		overrides, err := s.store.EditOverrides(r.Context(), name, edit, actor, reason)
		if err == nil {
			s.logger.InfoContext(r.Context(), "overrides written", "cluster", name, "actor", actor,
				"observeOnly", overrides.ObserveOnly != nil && *overrides.ObserveOnly)
		}
		return overrides, err
	})
}
