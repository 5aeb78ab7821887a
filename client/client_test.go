package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// scripted answers with each handler in turn, and with the last one from then on.
func scripted(t *testing.T, handlers []http.HandlerFunc, options ...client.Option) (*client.Client, *atomic.Int64) {
	t.Helper()
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return connect(t, server.URL, options...), &calls
}

func connect(t *testing.T, url string, options ...client.Option) *client.Client {
	t.Helper()
	service, err := client.New(url, options...)
	if err != nil {
		t.Fatal(err)
	}
	return service
}

func refuse(status int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/problem+json")
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(wire.Problem{Type: "about:blank", Status: status, Detail: "no"})
	}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func freeze(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	for _, url := range []string{"", "localhost:8080", "127.0.0.1:8080", "ftp://host", "http://", "http://me:secret@host", "http://host?secret"} {
		if _, err := client.New(url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("New(%q): %v", url, err)
		}
	}
	for i, option := range []client.Option{client.WithAttempts(0), client.WithAttemptTimeout(0), client.WithToken("a\nb")} {
		if _, err := client.New("http://host", option); err == nil {
			t.Errorf("option %d was accepted", i)
		}
	}
}

func TestPathPrefixTokenAndEscaping(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if want := "/prefix/clusters/%2E/apps/%2E%2E/containers/ns%2Fa%20b%3F%25/offer"; r.RequestURI != want {
			t.Errorf("asked for %s, want %s", r.RequestURI, want)
		}
		if got := r.Header.Get("Authorization"); got != "Bearer secret" {
			t.Errorf("Authorization is %q", got)
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	app := connect(t, server.URL+"/prefix/", client.WithToken("secret\r\n")).App(".", "..")
	if err := app.Offer(t.Context(), "ns/a b?%"); err != nil {
		t.Error(err)
	}
	if err := app.Offer(t.Context(), ""); err == nil {
		t.Error("an empty id was sent")
	}
}

func TestRetriesOfOneRoundShareAKey(t *testing.T) {
	keys := make(chan string, 5)
	noting := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			keys <- r.Header.Get("Idempotency-Key")
			next(w, r)
		}
	}
	cutShort := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, `{"id":`)
	}
	service, _ := scripted(t, []http.HandlerFunc{noting(hangUp), noting(cutShort), noting(answer(`{"id":7,"cluster":"c"}`))})
	for range 2 {
		if decision, err := service.Decide(t.Context(), &wire.Snapshot{Cluster: "c"}); err != nil || decision.ID != 7 {
			t.Fatal(decision, err)
		}
	}
	if a, b, c, next := <-keys, <-keys, <-keys, <-keys; a == "" || b != a || c != a || next == a {
		t.Errorf("one round sent %q, %q and %q; the next %q", a, b, c, next)
	}
}

func TestWhatIsRetried(t *testing.T) {
	decide := func(c *client.Client) error {
		_, err := c.Decide(t.Context(), &wire.Snapshot{Cluster: "c"})
		return err
	}
	issue := func(c *client.Client) error {
		_, err := c.App("c", "a").IssueToken(t.Context(), 0)
		return err
	}
	for name, test := range map[string]struct {
		call    func(*client.Client) error
		handler http.HandlerFunc
		calls   int64
	}{
		"no database":           {decide, refuse(503, ""), 2},
		"overloaded":            {decide, refuse(429, ""), 2},
		"stale":                 {decide, refuse(409, ""), 1},
		"a bug":                 {decide, refuse(500, ""), 1},
		"asked to wait an hour": {decide, refuse(503, "3600"), 1},
		"a token, lost":         {issue, hangUp, 1},
		"a token, perhaps made": {issue, refuse(503, ""), 1},
		"a token, not begun":    {issue, refuse(429, ""), 2},
	} {
		service, calls := scripted(t, []http.HandlerFunc{test.handler}, client.WithAttempts(2))
		if err := test.call(service); err == nil || calls.Load() != test.calls {
			t.Errorf("%s: %d calls, want %d; error %v", name, calls.Load(), test.calls, err)
		}
	}
}

func TestEachFaultIsPrintedOnce(t *testing.T) {
	for detail, want := range map[string]string{"/a: bad": "422 No: /a: bad", "invalid": "422 No: invalid\n  /a: bad"} {
		refusal := client.Error{Problem: wire.Problem{Status: 422, Title: "No", Detail: detail, Errors: []wire.Fault{{Pointer: "/a", Detail: "bad"}}}}
		if got := refusal.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	service, _ := scripted(t, []http.HandlerFunc{refuse(503, "1"), answer(`{"action":"none"}`)})
	began := time.Now()
	if _, err := service.App("c", "a").Heartbeat(t.Context(), "x"); err != nil || time.Since(began) < time.Second {
		t.Errorf("after %s: %v", time.Since(began), err)
	}
}

func TestAFrozenReplicaCostsOneAttempt(t *testing.T) {
	t.Parallel()
	service, _ := scripted(t, []http.HandlerFunc{freeze, answer(`{"action":"none"}`)}, client.WithAttemptTimeout(time.Second))
	if _, err := service.App("c", "a").Heartbeat(t.Context(), "x"); err != nil {
		t.Error(err)
	}
}

func TestTheContextEndsTheWait(t *testing.T) {
	service, _ := scripted(t, []http.HandlerFunc{refuse(503, "50")})
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	defer cancel()
	_, err := service.App("c", "a").Heartbeat(ctx, "x")
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.RetryAfter != 50*time.Second || ctx.Err() != nil {
		t.Errorf("a wait past the deadline should not begin: %v", err)
	}

	ctx, cancel = context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := service.App("c", "a").Heartbeat(ctx, "x"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestAnotherServersReplyIsNoAnswer(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"a plain 404":   http.NotFound,
		"a problem 404": refuse(404, ""),
		"a page":        answer("<html>Log in</html>"),
		"other JSON":    answer(`{"ok":true}`),
		"a redirect":    http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
	} {
		service, calls := scripted(t, []http.HandlerFunc{handler})
		if _, err := service.App("c", "a").Checkpoint(t.Context(), "t"); err == nil || errors.Is(err, client.ErrNoCheckpoint) {
			t.Errorf("%s as a checkpoint: %v", name, err)
		}
		if _, err := service.App("c", "a").Heartbeat(t.Context(), "x"); err == nil {
			t.Errorf("%s passed as a heartbeat", name)
		}
		if _, err := service.Decide(t.Context(), &wire.Snapshot{Cluster: "c"}); err == nil {
			t.Errorf("%s passed as a decision", name)
		}
		if calls.Load() != 3 {
			t.Errorf("%s led to %d requests for 3 calls", name, calls.Load())
		}
	}
}
