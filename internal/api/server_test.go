package api

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/store"
)

func TestAPanicFailsOneRequest(t *testing.T) {
	db, err := store.Open("postgres://localhost/never-reached", store.DefaultConnections)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var log bytes.Buffer
	server := New(Options{Store: db, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	for cause, work := range map[string]func(){
		"in the handler": func() { panic("in the handler") },
		"beside it":      func() { meanwhile(func() []byte { panic("beside it") })() },
	} {
		reply := httptest.NewRecorder()
		server.serve(route{pattern: "/", allow: anyone, handle: func(http.ResponseWriter, *http.Request) error {
			work()
			return nil
		}})(reply, httptest.NewRequest(http.MethodGet, "/", nil))
		if reply.Code != http.StatusInternalServerError || strings.Contains(reply.Body.String(), cause) || !strings.Contains(log.String(), cause) {
			t.Errorf("a panic %s gave %d %s, and logged %s", cause, reply.Code, reply.Body, &log)
		}
	}
}

func TestALargeSnapshotGetsLonger(t *testing.T) {
	for size, want := range map[int]time.Duration{32<<20 - 1: time.Second, 32 << 20: 2 * time.Second, 64 << 20: 3 * time.Second} {
		if got := (Limits{Round: time.Second}).roundFor(make([]byte, size)); got != want {
			t.Errorf("%d bytes get %s, want %s", size, got, want)
		}
	}
}

func TestWaitingListsTheStandingVictimsOfTheWantedClaims(t *testing.T) {
	waiting, err := waitingIn([]byte(`{
		"claims": [{"app": "a", "victims": ["warned", "stuck"]}, {"app": "b", "victims": ["other"]}],
		"events": [{"type": "warn", "container": "warned"}, {"type": "cancel", "container": "stuck"}, {"type": "kill", "container": "other"}]
	}`), waitFilter{app: "a"})
	if err != nil || len(waiting.Victims) != 1 || waiting.Victims[0].Container != "warned" {
		t.Errorf("got %+v, %v", waiting.Victims, err)
	}
}
