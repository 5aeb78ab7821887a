package api_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd"
	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

var contractSpec = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(preemptd.OpenAPI) })

// contract is a transport that fails the test when a reply, or a request that
// was accepted, departs from openapi.yaml.
type contract struct {
	t      testing.TB
	spec   *openapi3.T
	router *chi.Mux
	// succeeded holds each "METHOD /pattern" that has answered 2xx.
	succeeded sync.Map
}

func newContract(t testing.TB) *contract {
	t.Helper()
	spec, err := contractSpec()
	if err != nil {
		t.Fatal(err)
	}
	c := &contract{t: t, spec: spec, router: chi.NewRouter()}
	for _, operation := range c.operations() {
		c.router.Handle(operation, http.NotFoundHandler())
	}
	return c
}

func (c *contract) operations() []string {
	var operations []string
	for pattern, item := range c.spec.Paths.Map() {
		for method := range item.Operations() {
			operations = append(operations, method+" "+pattern)
		}
	}
	slices.Sort(operations)
	return operations
}

func (c *contract) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(reply.Body)
	reply.Body.Close()
	if err != nil {
		return nil, err
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	if err := c.check(request, reply, body); err != nil {
		c.t.Errorf("%s %s (%d) departs from openapi.yaml: %v", request.Method, request.URL, reply.StatusCode, err)
	}
	return reply, nil
}

func (c *contract) check(request *http.Request, reply *http.Response, body []byte) error {
	routing := chi.NewRouteContext()
	pattern := c.router.Find(routing, request.Method, request.URL.EscapedPath())
	if pattern == "" {
		return routers.ErrPathNotFound
	}
	item := c.spec.Paths.Value(pattern)
	input := &openapi3filter.RequestValidationInput{
		Request: request.Clone(request.Context()), PathParams: map[string]string{},
		Route: &routers.Route{Spec: c.spec, Path: pattern, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)},
		Options: &openapi3filter.Options{
			AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, IncludeResponseStatus: true,
			ExcludeRequestBody: request.Header.Get("Content-Encoding") != "",
		},
	}
	if reply.StatusCode/100 == 2 {
		c.succeeded.Store(request.Method+" "+pattern, true)
		for i, name := range routing.URLParams.Keys {
			input.PathParams[name] = routing.URLParams.Values[i]
		}
		if request.GetBody != nil {
			input.Request.Body, _ = request.GetBody()
		}
		if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.StatusCode, Header: reply.Header,
		Body: io.NopCloser(bytes.NewReader(body)), Options: input.Options,
	})
}

func TestRouterAndOpenAPIHaveTheSameRoutes(t *testing.T) {
	var routed []string
	for _, route := range api.New(api.Options{Store: servicetest.Store(t, servicetest.Database(t))}).Routes() {
		routed = append(routed, route.Method+" "+route.Pattern)
	}
	slices.Sort(routed)
	if diff := cmp.Diff(newContract(t).operations(), routed); diff != "" {
		t.Errorf("-openapi.yaml +router:\n%s", diff)
	}
}

func TestEveryRouteRepliesAsOpenAPISays(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	const app = "/clusters/prod/apps/sweep"
	call := func(status int, method, path, body string) {
		t.Helper()
		o.expect(status, method, path, body)
	}

	call(200, "POST", "/decide", o.snapshotJSON("prod", 0, "c1", "c2"))
	call(200, "GET", app+"/message", "")
	call(204, "GET", "/clusters/prod/apps/rank/message", "")
	call(200, "GET", app+"/containers/c2/preemption", "")
	call(200, "GET", app+"/containers/ns%2Funknown/preemption", "")
	call(200, "GET", "/waiting", "")
	call(404, "GET", app+"/tasks/t2/checkpoint", "")
	call(200, "PUT", app+"/tasks/t2/checkpoint", `{"checkpointId": "s3://b/1", "bytes": 10, "durationMs": 5}`)
	call(200, "GET", app+"/tasks/t2/checkpoint", "")
	call(204, "POST", app+"/tasks/t2/checkpoint/failures", `{"checkpointId": "s3://b/1", "number": 1, "reason": "no such file"}`)
	call(204, "GET", app+"/containers/c2/saving", "")
	call(204, "PUT", app+"/containers/c2/saving", `{"able": true, "grace": "40s"}`)
	call(200, "GET", app+"/containers/c2/saving", "")
	call(204, "POST", app+"/containers/c2/offer", "")
	call(200, "POST", "/decide?dryRun=true", o.snapshotJSON("prod", 20, "c1", "c2"))
	call(200, "POST", "/decide", o.snapshotJSON("prod", 20, "c1", "c2"))
	call(204, "POST", app+"/containers/c2/outcome", `{"outcome": "preempted", "task": "t2"}`)
	call(204, "DELETE", app+"/tasks/t2/checkpoint", "")
	call(200, "POST", "/decide", o.snapshotJSON("prod", 25, "c1"))
	call(200, "PUT", "/clusters/prod/policy?reason=drill", `{"observeOnly": true}`)
	call(200, "PATCH", "/clusters/prod/policy", `{"set": {"executionPolicy": "share"}, "unset": ["grace"]}`)
	call(200, "POST", "/decide", o.snapshotJSON("prod", 30, "c1", "c3"))
	call(200, "POST", "/decisions/1/replay", "")
	call(200, "POST", "/decisions/1/replay", `{"policy": {"grace": "1m"}}`)
	call(200, "POST", "/decisions/1/replay", `{"policy": {"tolerance": 5}}`)
	call(200, "POST", "/clusters/prod/cancel?reason=drill", "")
	call(201, "POST", app+"/tokens", `{"ttl": "1h"}`)
	call(201, "POST", "/viewer-tokens", "")
	for _, path := range []string{
		"/clusters", "/decisions?limit=1", "/decisions/1", "/decisions/1/snapshot", "/preemptions", "/claims", "/checkpoints",
		"/shadow-preemptions?clock=decision", "/names?name=rank", "/clusters/prod/cost?since=2025-01-01", "/clusters/prod/cost?since=2025-01-01&by=app&shadow=true",
		"/clusters/prod/usage?since=2025-01-01&until=2025-01-02&queue=batch&step=1h",
		"/report?step=1h", "/clusters/prod/policy", "/policy-changes", "/whoami", "/healthz", "/readyz", "/metrics", "/openapi.yaml",
	} {
		call(200, "GET", path, "")
	}

	call(400, "POST", "/decide", "{")
	call(409, "POST", "/decide", o.snapshotJSON("prod", 0, "c1"))
	call(422, "POST", "/decide", `{"clutser": "prod"}`)
	call(404, "GET", "/decisions/99", "")
	o.Token(t, store.Grant{Name: "someone", Role: store.RoleViewer})
	call(401, "GET", "/clusters", "")

	for _, operation := range o.contract.operations() {
		if _, ok := o.contract.succeeded.Load(operation); !ok {
			t.Errorf("no good reply of %s was checked", operation)
		}
	}
}

func TestTheContractCatchesAWrongReply(t *testing.T) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "/clusters", nil)
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	if err := newContract(t).check(request, reply, []byte(`{"items": null}`)); err == nil || !strings.Contains(err.Error(), "items") {
		t.Errorf("a list that is null gave %v", err)
	}
}
