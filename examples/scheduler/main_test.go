package main

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
)

// network can be taken down.
type network struct{ down bool }

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	if n.down {
		return nil, errors.New("down")
	}
	return http.DefaultTransport.RoundTrip(request)
}

func TestTheExampleGetsItsRoomThroughAnOutage(t *testing.T) {
	const grace = 200 * time.Millisecond
	var link network
	service, err := client.New(servicetest.Start(t).URL, client.WithHTTPClient(&http.Client{Transport: &link}), client.WithAttempts(1))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	s := newScheduler(service, &out, grace)
	playUntil := func(done func() bool) {
		t.Helper()
		for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
			if err := s.round(t.Context()); err != nil || time.Now().After(giveUp) {
				t.Fatalf("%v, after:\n%s", err, &out)
			}
		}
	}

	playUntil(func() bool { return len(s.holds) > 0 })
	link.down = true
	overdue := time.Now().Add(2 * grace)
	playUntil(func() bool { return time.Now().After(overdue) })
	if running := len(s.cluster.app("sweep").running); running != 4 || len(s.holds) != 1 {
		t.Errorf("with no service, %d containers run and %d holds stand; want 4 and 1", running, len(s.holds))
	}

	link.down = false
	playUntil(func() bool { return s.cluster.runs("rank") })
	if kills := strings.Count(out.String(), "\nkill "); kills != 1 {
		t.Errorf("it took %d kills:\n%s", kills, &out)
	}

	if err := newScheduler(service, io.Discard, grace).round(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := s.round(t.Context()); !errors.Is(err, bridge.ErrDeposed) {
		t.Errorf("a deposed leader got %v", err)
	}
}
