// Package python_test runs the scheduler that is written in Python against a real service.
package python_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func runScheduler(t *testing.T, url, token string) (string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "python3", "scheduler.py", "0.1")
	command.Env = append(os.Environ(), "PREEMPTD_URL="+url, "PREEMPTD_TOKEN="+token, "no_proxy=*")
	output, err := command.CombinedOutput()
	return string(output), err
}

// lossyLink keeps each snapshot, and loses the first reply that orders a kill.
type lossyLink struct {
	t       *testing.T
	service http.Handler

	mu        sync.Mutex
	snapshots []wire.Snapshot
	// killedAt is the time of the lost decision, and replayed is set once it has been fetched again.
	killedAt time.Time
	replayed bool
}

func (l *lossyLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var body bytes.Buffer
	r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
	reply := httptest.NewRecorder()
	l.service.ServeHTTP(reply, r)

	var snapshot wire.Snapshot
	var decision wire.Decision
	if reply.Code != http.StatusOK || json.Unmarshal(body.Bytes(), &snapshot) != nil || json.Unmarshal(reply.Body.Bytes(), &decision) != nil {
		l.t.Errorf("%d %s\nin reply to %s", reply.Code, reply.Body, &body)
	}
	l.snapshots = append(l.snapshots, snapshot)
	l.replayed = l.replayed || reply.Header().Get("Idempotent-Replayed") == "true"
	if l.killedAt.IsZero() && slices.ContainsFunc(decision.Events, func(e wire.Event) bool { return e.Type == wire.Kill }) {
		l.killedAt = decision.Time
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func TestTheGangGetsItsRoomThoughAReplyIsLost(t *testing.T) {
	service := servicetest.Start(t)
	token := service.Token(t, store.Grant{Name: "example", Role: store.RoleScheduler, Clusters: []string{"example-python"}})
	target, err := url.Parse(service.URL)
	if err != nil {
		t.Fatal(err)
	}
	link := &lossyLink{t: t, service: httputil.NewSingleHostReverseProxy(target)}
	server := httptest.NewServer(link)
	output, err := runScheduler(t, server.URL, token)
	server.Close()
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, output)
	}
	for line, want := range map[string]int{"\nwarn sweep/": 2, "\nkill sweep/": 2, "\nno decision": 1, "\nfinish train/": 2, "start sweep/": 6} {
		if got := strings.Count(output, line); got != want {
			t.Errorf("%q comes %d times, not %d, in:\n%s", line, got, want, output)
		}
	}
	if !link.replayed {
		t.Error("the lost round was not asked for again under its key")
	}

	var minimums []int64
	for _, snapshot := range link.snapshots {
		for _, app := range snapshot.Apps {
			if app.ID == "train" {
				minimums = append(minimums, app.MinContainers)
			} else if len(app.Requests) > 0 && !app.Requests[0].PendingSince.After(link.killedAt) {
				t.Errorf("a victim of %s has waited since %s", link.killedAt, app.Requests[0].PendingSince)
			}
		}
	}
	if minimums = slices.Compact(minimums); !slices.Equal(minimums, []int64{2, 1}) {
		t.Errorf("as its workers finished, the gang's minimum was %v", minimums)
	}

	if output, err := runScheduler(t, service.URL, "wrong"); err == nil || !strings.Contains(output, "preemptd answered 401") {
		t.Errorf("with a wrong token: %v, after:\n%s", err, output)
	}
}
