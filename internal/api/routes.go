package api

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/store"
)

// readyTimeout keeps /readyz quicker than a probe's patience.
const readyTimeout = 2 * time.Second

// route is one line of the routing table. A {cluster} or an {app} in its
// pattern is held against the caller's token before handle runs.
type route struct {
	method, pattern string
	allow           audience
	// handle writes a reply, or else returns an error, which becomes a problem.
	handle func(http.ResponseWriter, *http.Request) error
	// admitsItself leaves the call of authenticate or admit to handle.
	admitsItself bool
}

func (s *Server) routes() []route {
	const app = "/clusters/{cluster}/apps/{app}"
	return append([]route{
		{method: http.MethodPost, pattern: "/decide", allow: schedulers, handle: s.decide},
		{method: http.MethodPost, pattern: "/clusters/{cluster}/cancel", allow: admins, handle: s.operator(s.cancelOpen)},

		{method: http.MethodGet, pattern: app + "/message", allow: holders, handle: s.message},
		{method: http.MethodGet, pattern: app + "/containers/{id}/preemption", allow: holders, handle: s.heartbeat, admitsItself: true},
		{method: http.MethodPost, pattern: app + "/containers/{id}/offer", allow: reporters, handle: s.offer},
		{method: http.MethodPost, pattern: app + "/containers/{id}/outcome", allow: reporters, handle: s.outcome},
		{method: http.MethodGet, pattern: app + "/containers/{id}/saving", allow: holders, handle: s.saving},
		{method: http.MethodPut, pattern: app + "/containers/{id}/saving", allow: reporters, handle: s.recordSaving},
		{method: http.MethodGet, pattern: app + "/tasks/{task}/checkpoint", allow: holders, handle: s.latestCheckpoint},
		{method: http.MethodPut, pattern: app + "/tasks/{task}/checkpoint", allow: reporters, handle: s.saveCheckpoint},
		{method: http.MethodDelete, pattern: app + "/tasks/{task}/checkpoint", allow: reporters, handle: s.forgetCheckpoint},
		{method: http.MethodPost, pattern: app + "/tasks/{task}/checkpoint/failures", allow: reporters, handle: s.restoreFailure},
		{method: http.MethodPost, pattern: app + "/tokens", allow: schedulers, handle: s.issueToken},

		{method: http.MethodGet, pattern: "/whoami", allow: holders, handle: whoami},
		{method: http.MethodPost, pattern: "/viewer-tokens", allow: schedulers, handle: s.issueViewerToken},
		{method: http.MethodGet, pattern: "/healthz", allow: anyone, handle: healthy},
		{method: http.MethodGet, pattern: "/readyz", allow: anyone, handle: s.ready},
		{method: http.MethodGet, pattern: "/metrics", allow: monitors, handle: s.scrape, admitsItself: true},
	}, s.operatorRoutes()...)
}

// Route names one route of the API.
type Route struct{ Method, Pattern string }

// Routes lists every route but the console's pages.
func (s *Server) Routes() []Route {
	var list []Route
	for _, route := range s.routes() {
		list = append(list, Route{route.method, route.pattern})
	}
	return list
}

// pathID is a decoded part of the path, which checkPathIDs has passed.
func pathID(r *http.Request, name string) string {
	id, _ := url.PathUnescape(chi.URLParam(r, name))
	return id
}

func checkPathIDs(r *http.Request) error {
	for _, name := range chi.RouteContext(r.Context()).URLParams.Keys {
		id := pathID(r, name)
		if id == "" || len(id) > cluster.MaxText || !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
			return refuse(http.StatusUnprocessableEntity,
				"the path's {%s} must be 1 to %d bytes of UTF-8 with no NUL, percent-encoded", name, cluster.MaxText)
		}
	}
	return nil
}

func healthy(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.store.Ping(ctx); err != nil {
		return err
	}
	return healthy(w, r)
}

// scrape answers also with no database to check a token against, because that
// is when the alerts need it. It then tells nothing about any cluster.
func (s *Server) scrape(w http.ResponseWriter, r *http.Request) error {
	switch err := s.authenticate(r); {
	case store.Unavailable(err):
		s.metrics.OutageHandler().ServeHTTP(w, r)
	case err != nil:
		return err
	case callerOf(r).Clusters != nil:
		return refuse(http.StatusForbidden, "the metrics cover every cluster, and this token does not")
	default:
		s.metrics.Handler().ServeHTTP(w, r)
	}
	return nil
}
