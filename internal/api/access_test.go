package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// The holders are for the cluster "c" and its app "sweep". A name with "-other"
// is that role for another cluster, and "app-rank" is for another app.
var holderGrants = map[string]store.Grant{
	"admin":           {Role: store.RoleAdmin},
	"admin-other":     {Role: store.RoleAdmin, Clusters: []string{"other"}},
	"viewer":          {Role: store.RoleViewer},
	"viewer-c":        {Role: store.RoleViewer, Clusters: []string{"third", "c"}},
	"viewer-other":    {Role: store.RoleViewer, Clusters: []string{"other"}},
	"scheduler":       {Role: store.RoleScheduler, Clusters: []string{"c"}},
	"scheduler-other": {Role: store.RoleScheduler, Clusters: []string{"other"}},
	"app":             {Role: store.RoleApp, Clusters: []string{"c"}, App: "sweep"},
	"app-rank":        {Role: store.RoleApp, Clusters: []string{"c"}, App: "rank"},
	"app-other":       {Role: store.RoleApp, Clusters: []string{"other"}, App: "sweep"},
}

const (
	schedulersOfC = "admin scheduler"
	readersOfC    = schedulersOfC + " viewer viewer-c"
	allReaders    = readersOfC + " admin-other viewer-other scheduler-other"
	allHolders    = allReaders + " app app-rank app-other"
	everybody     = allHolders + " nobody forger"
	appPattern    = "/clusters/{cluster}/apps/{app}"
)

// whoMay lists, for every route, those whom it serves.
var whoMay = map[string]string{
	"POST /decide": schedulersOfC,

	"GET " + appPattern + "/message":                           readersOfC + " app",
	"GET " + appPattern + "/containers/{id}/preemption":        readersOfC + " app",
	"GET " + appPattern + "/tasks/{task}/checkpoint":           readersOfC + " app",
	"PUT " + appPattern + "/tasks/{task}/checkpoint":           schedulersOfC + " app",
	"DELETE " + appPattern + "/tasks/{task}/checkpoint":        schedulersOfC + " app",
	"POST " + appPattern + "/containers/{id}/offer":            schedulersOfC + " app",
	"POST " + appPattern + "/containers/{id}/outcome":          schedulersOfC + " app",
	"GET " + appPattern + "/containers/{id}/saving":            readersOfC + " app",
	"PUT " + appPattern + "/containers/{id}/saving":            schedulersOfC + " app",
	"POST " + appPattern + "/tasks/{task}/checkpoint/failures": schedulersOfC + " app",
	"POST " + appPattern + "/tokens":                           schedulersOfC,

	"GET /decisions":                   allReaders,
	"GET /preemptions":                 allReaders,
	"GET /claims":                      allReaders,
	"GET /checkpoints":                 allReaders,
	"GET /clusters":                    allReaders,
	"GET /report":                      allReaders,
	"GET /waiting":                     allReaders,
	"GET /policy-changes":              allReaders,
	"GET /shadow-preemptions":          allReaders,
	"GET /names":                       allReaders,
	"GET /clusters/{cluster}/cost":     readersOfC,
	"GET /clusters/{cluster}/usage":    readersOfC,
	"GET /decisions/{id}":              readersOfC,
	"GET /decisions/{id}/snapshot":     readersOfC,
	"POST /decisions/{id}/replay":      readersOfC,
	"GET /clusters/{cluster}/policy":   readersOfC,
	"POST /clusters/{cluster}/cancel":  "admin",
	"PUT /clusters/{cluster}/policy":   "admin",
	"PATCH /clusters/{cluster}/policy": "admin",

	"GET /metrics":        "admin viewer",
	"POST /viewer-tokens": schedulersOfC + " admin-other scheduler-other",
	"GET /whoami":         allHolders,
	"GET /healthz":        everybody,
	"GET /readyz":         everybody,
	"GET /openapi.yaml":   everybody,
}

func TestEveryRouteWithEveryRole(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	decision := service.Decide(t, st.Contended("c", 0))
	secrets := map[string]string{"nobody": "", "forger": "pmd_MADEUP"}
	for holder, grant := range holderGrants {
		secrets[holder] = service.Token(t, grant)
	}
	fill := strings.NewReplacer("{cluster}", "c", "{app}", "sweep", "{task}", "t", "{id}", fmt.Sprint(decision.ID))
	bodies := map[string]any{
		"decide": st.Contended("c", 0), "checkpoint": `{"checkpointId": "1"}`, "outcome": `{"outcome": "failed"}`, "policy": `{}`,
		"saving": `{"able": true}`, "failures": `{"checkpointId": "1", "number": 1, "reason": "no such file"}`,
	}

	routes := api.New(api.Options{Store: service.Store}).Routes()
	if len(routes) != len(whoMay) {
		t.Errorf("there are %d routes, and %d in the table", len(routes), len(whoMay))
	}
	for _, route := range routes {
		name, path := route.Method+" "+route.Pattern, fill.Replace(route.Pattern)
		if path == "/names" {
			path += "?name=sweep"
		}
		served, listed := whoMay[name]
		if !listed {
			t.Errorf("%s is missing from the table", name)
			continue
		}
		service.Call(t, "PUT", sweepRoutes+"/tasks/t/checkpoint", bodies["checkpoint"], "Authorization", "Bearer "+secrets["admin"]).Expect(t, 200)
		for holder, secret := range secrets {
			status := service.Call(t, route.Method, path, bodies[path[strings.LastIndex(path, "/")+1:]], "Authorization", "Bearer "+secret).Status
			var right bool
			switch _, genuine := holderGrants[holder]; {
			case slices.Contains(strings.Fields(served), holder):
				right = status/100 == 2
			case !genuine:
				right = status == 401
			default:
				// Another cluster's decision may also be denied to exist.
				right = status == 403 || status == 404 && strings.HasPrefix(path, "/decisions/")
			}
			if !right {
				t.Errorf("%s gives %s a %d", name, holder, status)
			}
		}
	}
}

func TestTheLifeOfTokens(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	expect := func(secret string, status int) {
		t.Helper()
		for _, path := range []string{"/whoami", sweepRoutes + "/containers/x/preemption"} {
			service.Call(t, "GET", path, nil, "Authorization", "bearer "+secret).Expect(t, status)
		}
	}
	issue := func(issuer string) wire.IssuedToken {
		return st.Read[wire.IssuedToken](t, service.Call(t, "POST", sweepRoutes+"/tokens", `{"ttl": "1h"}`, "Authorization", "Bearer "+issuer), 201)
	}
	create := func() wire.IssuedToken {
		issued, err := service.Store.CreateToken(t.Context(), holderGrants["scheduler"])
		if err != nil {
			t.Fatal(err)
		}
		return issued
	}
	revoke := func(token wire.IssuedToken, keepIssued bool) {
		if _, err := service.Store.RevokeToken(t.Context(), token.ID, keepIssued); err != nil {
			t.Fatal(err)
		}
	}

	early := issue("")
	expect(early.Token, 200)
	expect("", 200)
	expect("pmd_MADEUP", 401)

	replaced, stolen := create(), create()
	expect("", 401)
	expect(early.Token, 401)
	ofReplaced, ofStolen := issue(replaced.Token), issue(stolen.Token)
	expect(ofStolen.Token, 200)
	revoke(replaced, true)
	revoke(stolen, false)
	for _, secret := range []string{replaced.Token, stolen.Token, ofStolen.Token, ""} {
		expect(secret, 401)
	}
	expect(ofReplaced.Token, 200)
	st.Exec(t, service.DatabaseURL, `UPDATE tokens SET expires_at = expires_at - interval '1 hour'`)
	expect(ofReplaced.Token, 401)

	if strings.Contains(everyRow(t, service), strings.TrimPrefix(replaced.Token, "pmd_")) {
		t.Error("a secret is stored")
	}
}

func TestTheOpenServiceAnswersOnlyItsOwnMachineAndNoOtherWebsite(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Host", "localhost:1", 200},
		{"Host", "[::1]:1", 200},
		{"Origin", service.URL, 200},
		{"Host", "rebound.example", 421},
		{"Host", "localhost.example", 421},
		{"Origin", "https://site.example", 403},
		{"Origin", "http://127.0.0.1:1", 403},
		{"Origin", "null", 403},
		{"Sec-Fetch-Site", "cross-site", 403},
		{"X-Forwarded-For", "192.0.2.1", 403},
		{"Forwarded", "for=192.0.2.1", 403},
	} {
		if got := service.Call(t, "POST", "/decide", st.Contended("c", 0), c.header, c.value).Status; got != c.status {
			t.Errorf("%s: %s gives %d, want %d", c.header, c.value, got, c.status)
		}
	}
	for _, path := range []string{"/clusters", "/metrics", "/ui/", sweepRoutes + "/containers/new/preemption"} {
		if got := service.Call(t, "GET", path, nil, "Host", "rebound.example").Status; got != 421 {
			t.Errorf("%s gives a foreign Host %d", path, got)
		}
	}
	for insecure, status := range map[bool]int{false: 403, true: 200} {
		reply := httptest.NewRecorder()
		// A recorded request comes from an address that is not loopback.
		api.New(api.Options{Store: service.Store, Insecure: insecure}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://localhost/whoami", nil))
		if reply.Code != status {
			t.Errorf("with insecure %t, another machine gets %d", insecure, reply.Code)
		}
	}
	secret := service.Token(t, holderGrants["admin"])
	service.Call(t, "GET", "/whoami", nil, "Host", "preemptd.example", "Authorization", "Bearer "+secret).Expect(t, 200)
}

func TestARequiredTokenIsRequiredBeforeTheFirstIsMade(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	status := func(options api.Options, path, secret string) int {
		options.Store, options.RequireToken = service.Store, true
		request, reply := httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil), httptest.NewRecorder()
		request.RemoteAddr = "127.0.0.1:1"
		if secret != "" {
			request.Header.Set("Authorization", "Bearer "+secret)
		}
		api.New(options).ServeHTTP(reply, request)
		return reply.Code
	}
	for path, want := range map[string]int{
		"/clusters": 401, "/metrics": 401, sweepRoutes + "/containers/new/preemption": 401, "/ui/": 303, "/readyz": 200,
	} {
		if got := status(api.Options{}, path, ""); got != want {
			t.Errorf("with no token, %s gives %d, want %d", path, got, want)
		}
	}
	if got := status(api.Options{Insecure: true}, "/clusters", ""); got != 200 {
		t.Errorf("with insecure, a caller with no token gets %d", got)
	}
	if got := status(api.Options{}, "/clusters", service.Token(t, holderGrants["admin"])); got != 200 {
		t.Errorf("the first token gets %d", got)
	}
}

func TestOneCallersFloodDoesNotStarveAnother(t *testing.T) {
	t.Parallel()
	service := st.Start(t, func(o *serve.Options) { o.Limits.RequestsPerSecond = 2 })
	quiet, noisy := service.Token(t, holderGrants["scheduler"]), service.Token(t, holderGrants["app"])
	ask := func(secret string) st.Reply {
		return service.Call(t, "GET", "/whoami", nil, "Authorization", "Bearer "+secret)
	}
	ask(quiet).Expect(t, 200)
	ask(noisy).Expect(t, 200)
	forged := 0
	for _, secret := range []func() string{func() string { return noisy }, func() string { forged++; return fmt.Sprint(forged) }} {
		st.Await(t, "the flood is refused", func() bool {
			reply := ask(secret())
			return reply.Status == 429 && reply.Header.Get("Retry-After") != ""
		})
	}
	ask(quiet).Expect(t, 200)
	service.Call(t, "GET", "/healthz", nil).Expect(t, 200)
}
