package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/preemptd/preemptd"
	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/wire"
)

// operatorTimeout is far more than any list or report takes.
const operatorTimeout = 30 * time.Second

func (s *Server) operatorRoutes() []route {
	const overrides = "/clusters/{cluster}/policy"
	stored := newArchive(s)
	read := func(pattern string, handle operatorHandler) route {
		return route{method: http.MethodGet, pattern: pattern, allow: readers, handle: s.operator(handle)}
	}
	return []route{
		read("/clusters", s.listClusters),
		read("/decisions", s.listDecisions),
		read("/preemptions", s.listPreemptions),
		read("/shadow-preemptions", s.listShadowPreemptions),
		read("/claims", s.listClaims),
		read("/checkpoints", s.listCheckpoints),
		read("/policy-changes", s.listPolicyChanges),
		read("/report", s.report),
		read("/clusters/{cluster}/cost", s.cost),
		read("/clusters/{cluster}/usage", s.usage),
		read("/names", stored.names),
		read("/waiting", stored.waiting),
		read("/decisions/{id}", stored.decision),
		read("/decisions/{id}/snapshot", stored.snapshot),
		{method: http.MethodPost, pattern: "/decisions/{id}/replay", allow: readers, handle: s.operator(stored.replay)},

		read(overrides, s.overrides),
		{method: http.MethodPut, pattern: overrides, allow: admins, handle: s.operator(s.replaceOverrides)},
		{method: http.MethodPatch, pattern: overrides, allow: admins, handle: s.operator(s.editOverrides)},

		{method: http.MethodGet, pattern: "/openapi.yaml", allow: anyone, handle: func(w http.ResponseWriter, _ *http.Request) error {
			return writeBody(w, http.StatusOK, "application/yaml", preemptd.OpenAPI)
		}},
	}
}

// operatorHandler takes the parameters that it knows from q, and then calls q.finish.
type operatorHandler func(w http.ResponseWriter, r *http.Request, q *parameters) error

func (s *Server) operator(handle operatorHandler) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := readParameters(r)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(r.Context(), operatorTimeout)
		defer cancel()
		q.knows = func(id string) (bool, error) { return s.history.Knows(ctx, q.caller.Clusters, id) }
		return blameParameter(handle(w, r.WithContext(ctx), q))
	}
}

// respond sends what fetch returns, once the parameters are known to be good.
func respond[T any](w http.ResponseWriter, q *parameters, fetch func() (T, error)) error {
	if err := q.finish(); err != nil {
		return err
	}
	reply, err := fetch()
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, reply)
}

func (s *Server) listClusters(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing := q.listing()
	return respond(w, q, func() (any, error) { return s.history.ListClusters(r.Context(), listing) })
}

func (s *Server) listDecisions(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing := q.decidedListing()
	var changed *bool
	if text := oneOf(q, "changed", []string{"true", "false"}); text != "" {
		changed = new(text == "true")
	}
	replayable := q.isTrue("replayable")
	return respond(w, q, func() (any, error) { return s.history.ListDecisions(r.Context(), listing, changed, replayable) })
}

func (s *Server) listPreemptions(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing, wanted := q.decidedListing(), q.victims()
	wanted.States = anyOf(q, "state", history.PreemptionStates)
	return respond(w, q, func() (any, error) { return s.history.ListPreemptions(r.Context(), listing, wanted) })
}

func (s *Server) listShadowPreemptions(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing, wanted, state := q.decidedListing(), q.victims(), oneOf(q, "state", history.ShadowStates)
	return respond(w, q, func() (any, error) { return s.history.ListShadowPreemptions(r.Context(), listing, wanted, state) })
}

func (s *Server) listClaims(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing, wanted := q.decidedListing(), history.ClaimFilter{Queue: q.id("queue"), App: q.id("app"), State: oneOf(q, "state", history.ClaimStates)}
	return respond(w, q, func() (any, error) { return s.history.ListClaims(r.Context(), listing, wanted) })
}

func (s *Server) listCheckpoints(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing, app, task := q.listing(), q.id("app"), q.id("task")
	return respond(w, q, func() (any, error) { return s.history.ListCheckpoints(r.Context(), listing, app, task) })
}

func (s *Server) listPolicyChanges(w http.ResponseWriter, r *http.Request, q *parameters) error {
	listing := q.listing()
	return respond(w, q, func() (any, error) { return s.history.ListPolicyChanges(r.Context(), listing) })
}

func (s *Server) report(w http.ResponseWriter, r *http.Request, q *parameters) error {
	scope, step := q.scope(), q.step()
	scope.Clock = q.clock()
	return respond(w, q, func() (any, error) { return s.history.Report(r.Context(), scope, step) })
}

func (s *Server) cost(w http.ResponseWriter, r *http.Request, q *parameters) error {
	query := history.CostQuery{
		Scope: q.period(pathID(r, "cluster")), By: cmp.Or(oneOf(q, "by", history.Groupings), wire.ByQueue),
		Queue: q.id("queue"), App: q.id("app"), Resource: q.spelling("resource").Trimmed(), Partition: q.partition(),
		Limit: q.limit(maxPageSize, maxCostRows), Shadow: q.isTrue("shadow"),
	}
	if query.App != "" && query.By != wire.ByApp {
		q.reject("app", "it needs by=app")
	}
	return respond(w, q, func() (any, error) { return s.history.Cost(r.Context(), query) })
}

func (s *Server) usage(w http.ResponseWriter, r *http.Request, q *parameters) error {
	scope, queue, step := q.period(pathID(r, "cluster")), q.id("queue"), q.step()
	if step%history.UsageSlot != 0 {
		q.reject("step", "it must be a multiple of %s", wire.Duration(history.UsageSlot))
	} else if step != 0 && queue == "" {
		q.reject("step", "it needs a queue")
	}
	return respond(w, q, func() (any, error) { return s.history.Usage(r.Context(), scope, queue, step) })
}
