// Package api is the HTTP service: routes, access, limits and problem replies.
package api

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/preemptd/preemptd/internal/api/metrics"
	"github.com/preemptd/preemptd/internal/console"
	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/store"
)

// Options are the parts of a Server. Only Store is required.
type Options struct {
	Store  *store.Store
	Logger *slog.Logger
	Limits Limits
	// Insecure lets callers on other machines in while no token has been made.
	Insecure bool
	// RequireToken keeps out callers on this machine too, unless Insecure is set.
	RequireToken bool
}

// Server answers every route.
type Server struct {
	store   *store.Store
	history *history.History
	metrics *metrics.Metrics
	logger  *slog.Logger
	limits  Limits

	insecure, requireToken bool

	router  *chi.Mux
	origins http.CrossOriginProtection
	budget  *budget
	// trials has a seat for each dry run or replay that may use a processor.
	trials *semaphore.Weighted
	rates  *rates
	// outageLog keeps thousands of failing heartbeats from flooding the log.
	outageLog rate.Sometimes
}

// New builds the service. A limit of 0 takes its default.
func New(options Options) *Server {
	limits := options.Limits.WithDefaults()
	s := &Server{
		store:   options.Store,
		history: options.Store.History(),
		metrics: metrics.New(options.Store),
		logger:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		limits:  limits,
		router:  chi.NewRouter(),
		budget:  newBudget(limits.BytesInFlight),
		trials:  semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		rates:   newRates(limits.RequestsPerSecond),

		insecure:     options.Insecure,
		requireToken: options.RequireToken,
		outageLog:    rate.Sometimes{Interval: time.Second},
	}
	for _, route := range s.routes() {
		s.router.Method(route.method, route.pattern, s.serve(route))
	}
	pages := console.Handler(s)
	s.router.Handle("/ui/*", s.serve(route{pattern: "/ui/", allow: anyone, handle: passTo(pages)}))
	for _, path := range []string{"/", "/ui"} {
		s.router.Method(http.MethodGet, path, http.RedirectHandler("/ui/", http.StatusFound))
	}
	s.router.NotFound(s.serve(route{pattern: "unknown", allow: anyone, handle: unknownRoute}))
	s.router.MethodNotAllowed(s.serve(route{pattern: "unknown", allow: anyone, handle: s.wrongMethod}))
	return s
}

// ServeHTTP routes by the path as it was sent, so that an id may hold an encoded slash.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The console's requests come with the routing of the page that made them.
	routing := chi.NewRouteContext()
	routing.RoutePath = sentPath(r)
	if r.Method == http.MethodHead {
		routing.RouteMethod = http.MethodGet
	}
	s.router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, routing)))
}

func sentPath(r *http.Request) string { return cmp.Or(r.URL.RawPath, r.URL.EscapedPath()) }

func passTo(handler http.Handler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	}
}

// serve puts round a route's handler all that every request goes through.
func (s *Server) serve(route route) http.HandlerFunc {
	return func(inner http.ResponseWriter, r *http.Request) {
		began := time.Now()
		w := middleware.NewWrapResponseWriter(inner, r.ProtoMajor)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if route.allow != anyone {
			w.Header().Set("Cache-Control", "no-store")
		}
		r = r.WithContext(context.WithValue(r.Context(), visitKey{}, &visit{allow: route.allow}))
		status := 0
		if err := s.attempt(route, w, r); err != nil {
			status = s.fail(w, r, route, err)
		}
		s.metrics.ObserveRequest(cmp.Or(route.method, "any"), route.pattern,
			cmp.Or(status, w.Status(), http.StatusOK), time.Since(began))
	}
}

func (s *Server) attempt(route route, w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicked(cause)
		}
	}()
	if s.origins.Check(r) != nil {
		return refuse(http.StatusForbidden, "a page of another website may not call this service")
	}
	if route.allow == anyone {
		return route.handle(w, r)
	}
	if !s.rates.allow(r) {
		return refuse(http.StatusTooManyRequests, "over %d requests a second from one caller", s.limits.RequestsPerSecond)
	}
	if err := checkPathIDs(r); err != nil {
		return err
	}
	if !route.admitsItself {
		if err := s.authenticate(r); err != nil {
			return err
		}
	}
	return route.handle(w, r)
}

func panicked(cause any) error { return fmt.Errorf("panic: %v\n%s", cause, debug.Stack()) }

func unknownRoute(_ http.ResponseWriter, r *http.Request) error {
	return refuse(http.StatusNotFound, "there is no route %.200q; /openapi.yaml lists them, "+
		"and a slash inside an id is written %%2F", sentPath(r))
}

func (s *Server) wrongMethod(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if s.router.Match(chi.NewRouteContext(), method, sentPath(r)) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return unknownRoute(w, r)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this route takes only %s", w.Header().Get("Allow"))
}
