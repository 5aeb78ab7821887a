package api

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// quickQuery bounds a statement that takes a millisecond, so that a database
// that hangs is reported like one that is gone.
const quickQuery = 5 * time.Second

const viewerTokenTTL = 12 * time.Hour

// audience is a set of roles. The zero value admits nobody.
type audience uint8

const (
	admins audience = 1 << iota
	viewerRole
	schedulerRole
	appRole
	// anyone needs no token, and has no Caller.
	anyone

	schedulers = admins | schedulerRole
	monitors   = admins | viewerRole
	readers    = admins | viewerRole | schedulerRole
	reporters  = admins | schedulerRole | appRole
	holders    = admins | viewerRole | schedulerRole | appRole
)

var roles = map[store.Role]audience{
	store.RoleAdmin: admins, store.RoleViewer: viewerRole, store.RoleScheduler: schedulerRole, store.RoleApp: appRole,
}

type visitKey struct{}

// visit is what a request's context holds.
type visit struct {
	allow  audience
	caller *store.Caller
}

func visitOf(r *http.Request) *visit { return r.Context().Value(visitKey{}).(*visit) }

// callerOf panics for a request that has not been admitted.
func callerOf(r *http.Request) store.Caller { return *visitOf(r).caller }

// bearer is the request's token, or "". A header in another scheme is returned
// whole, and so is refused as a bad token.
func bearer(r *http.Request) string {
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return header
}

func (s *Server) authenticate(r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	caller, err := s.store.Authenticate(ctx, bearer(r))
	if err != nil {
		return err
	}
	return s.admit(r, caller)
}

func quickly(r *http.Request) (context.Context, context.CancelFunc) {
	return context.WithTimeout(r.Context(), quickQuery)
}

// admit holds a caller against the route's audience and the ids in its path.
func (s *Server) admit(r *http.Request, caller store.Caller) error {
	if caller.Open && !s.insecure {
		if s.requireToken {
			return store.ErrNoToken
		}
		if err := checkLocal(r); err != nil {
			return err
		}
	}
	if caller.TokenID != 0 {
		s.rates.recognise(bearer(r))
	}
	visit := visitOf(r)
	if visit.allow&roles[caller.Role] == 0 {
		return refuse(http.StatusForbidden, "a token with the role %s may not use this route", caller.Role)
	}
	if name := pathID(r, "cluster"); name != "" && !caller.Sees(name) {
		return foreignCluster(name)
	}
	if app := pathID(r, "app"); app != "" && caller.Role == store.RoleApp && app != caller.App {
		return refuse(http.StatusForbidden, "this token is not for the app %q", app)
	}
	visit.caller = &caller
	return nil
}

func foreignCluster(name string) error {
	return refuse(http.StatusForbidden, "this token is not for the cluster %q", name)
}

// checkLocal keeps an open service to its own machine. The Host matters because
// any website can point a name of its own at 127.0.0.1.
func checkLocal(r *http.Request) error {
	const remedy = "make a token with `preemptd token create`, or start the service with --insecure"
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	if !isLoopback(peer) || r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != "" {
		return refuse(http.StatusForbidden, "with no token made, this service answers only its own machine: %s", remedy)
	}
	if host := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !isLoopback(host) {
		return refuse(http.StatusMisdirectedRequest,
			"with no token made, this service answers only to localhost, 127.0.0.1 and [::1]: %s", remedy)
	}
	return nil
}

func isLoopback(address string) bool {
	ip, err := netip.ParseAddr(address)
	return err == nil && ip.IsLoopback()
}

func whoami(w http.ResponseWriter, r *http.Request) error {
	caller := callerOf(r)
	return writeJSON(w, http.StatusOK, wire.Identity{
		Name: caller.Name, Role: string(caller.Role), Clusters: caller.Clusters, App: caller.App, Open: caller.Open,
	})
}

// issueViewerToken gives the caller a token that can read what the caller can, and do nothing else.
func (s *Server) issueViewerToken(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := quickly(r)
	defer cancel()
	caller := callerOf(r)
	issued, err := s.store.IssueToken(ctx, caller, store.Grant{Name: caller.Name, Role: store.RoleViewer, Clusters: caller.Clusters, TTL: viewerTokenTTL})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, issued)
}
