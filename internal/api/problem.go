package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// statusHungUp is nginx's code for a caller that left before the reply. Only metrics and logs see it.
const statusHungUp = 499

// refusal is an error that is meant for the caller to read.
type refusal struct{ wire.Problem }

func (r *refusal) Error() string { return r.Detail }

func refuse(status int, format string, arguments ...any) error {
	return newRefusal(status, fmt.Sprintf(format, arguments...))
}

// refuseField is a 422 for one place in the body.
func refuseField(pointer, format string, arguments ...any) error {
	detail := fmt.Sprintf(format, arguments...)
	return newRefusal(http.StatusUnprocessableEntity, pointer+": "+detail, wire.Fault{Pointer: pointer, Detail: detail})
}

func newRefusal(status int, detail string, faults ...wire.Fault) *refusal {
	return &refusal{wire.Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail, Errors: faults}}
}

var statuses = []struct {
	err    error
	status int
}{
	{store.ErrNoToken, http.StatusUnauthorized},
	{store.ErrBadToken, http.StatusUnauthorized},
	{store.ErrNotFound, http.StatusNotFound},
	{preempt.ErrStale, http.StatusConflict},
	{store.ErrPruned, http.StatusGone},
	{store.ErrKeyReused, http.StatusUnprocessableEntity},
	{store.ErrClusterBusy, http.StatusTooManyRequests},
}

// refusalFor explains err to the caller, or returns nil if the fault is on our side.
func refusalFor(err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	if syntax, ok := errors.AsType[*decode.SyntaxError](err); ok {
		return newRefusal(http.StatusBadRequest, "the body is not JSON: "+syntax.Error())
	}
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
		detail := invalid.Error()
		if invalid.Faults[0].Pointer == "" {
			detail = "the body: " + detail
		}
		return newRefusal(http.StatusUnprocessableEntity, detail, invalid.Faults...)
	}
	if limit, ok := errors.AsType[*cluster.LimitError](err); ok {
		return newRefusal(http.StatusRequestEntityTooLarge, limit.Error(), wire.Fault{Pointer: limit.Pointer, Detail: limit.Detail})
	}
	if errors.Is(err, preempt.ErrAhead) {
		return newRefusal(http.StatusUnprocessableEntity, err.Error(), wire.Fault{Pointer: "/time", Detail: err.Error()})
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return newRefusal(known.status, err.Error())
		}
	}
	return nil
}

// fail logs err, sends it as a problem, and returns its status. A log line
// holds the route's pattern and never the URL or a header, where secrets may be.
func (s *Server) fail(w middleware.WrapResponseWriter, r *http.Request, route route, err error) int {
	problem, level := refusalFor(err), slog.LevelDebug
	switch {
	case problem != nil:
		if route.pattern == "/decide" && visitOf(r).caller != nil {
			level = slog.LevelWarn
		}
	case errors.Is(r.Context().Err(), context.Canceled):
		problem = newRefusal(statusHungUp, "the caller hung up")
	case store.Unavailable(err):
		s.metrics.ObserveDatabaseError()
		problem = newRefusal(http.StatusServiceUnavailable, "the database is not available")
		if store.ReadOnly(err) {
			problem.Detail = store.ErrReadOnly.Error()
		}
		s.outageLog.Do(func() { level = slog.LevelError })
	default:
		if store.Refused(err) {
			s.metrics.ObserveDatabaseError()
		}
		problem = newRefusal(http.StatusInternalServerError, "the service has failed; its log has the cause")
		level = slog.LevelError
	}
	s.logger.Log(r.Context(), level, "request failed",
		"method", route.method, "route", route.pattern, "status", problem.Status, "error", err.Error())
	if w.Status() != 0 {
		return w.Status()
	}
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="preemptd"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := json.Marshal(problem.Problem)
	_ = writeBody(w, problem.Status, "application/problem+json", append(body, '\n'))
	return problem.Status
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return writeBody(w, status, "application/json", append(body, '\n'))
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if _, err := w.Write(body); err != nil {
		return refuse(statusHungUp, "sending the reply: %v", err)
	}
	return nil
}
