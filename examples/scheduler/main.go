// Command scheduler is the smallest scheduler that uses preemptd correctly. Its
// cluster is pretend: the queue "batch" has borrowed every GPU, and an app of the
// queue "ads" wants its share back. It stops when that app is running.
//
//	preemptd serve &
//	go run ./examples/scheduler
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

func main() {
	service, err := client.New(
		cmp.Or(os.Getenv("PREEMPTD_URL"), "http://127.0.0.1:8080"),
		client.WithToken(os.Getenv("PREEMPTD_TOKEN")),
	)
	if err != nil {
		log.Fatal(err)
	}
	s := newScheduler(service, os.Stdout, 3*time.Second)
	for next := time.Tick(time.Second); !s.cluster.runs("rank"); <-next {
		if err := s.round(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

// roundTimeout is when a newer snapshot becomes better than another try.
const roundTimeout = 10 * time.Second

type scheduler struct {
	service *client.Client
	cluster *cluster
	out     io.Writer
	policy  wire.PolicyPatch
	// epoch is this leader's term, and applied the last decision that it acted on.
	epoch, applied int64
	// holds is room kept for those whom others were preempted for.
	holds      []wire.Claim
	holdsUntil time.Time
}

func newScheduler(service *client.Client, out io.Writer, grace time.Duration) *scheduler {
	return &scheduler{
		service: service, cluster: newCluster(out), out: out,
		policy: wire.PolicyPatch{Grace: new(wire.Duration(grace))},
		// With several replicas, take this from the leader election.
		epoch: time.Now().UnixMilli(),
	}
}

// round asks, obeys and then schedules as usual. It fails only when asking again cannot help.
func (s *scheduler) round(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	snapshot := s.cluster.snapshot()
	snapshot.Time, snapshot.Epoch, snapshot.Applied, snapshot.Policy = time.Now(), s.epoch, new(s.applied), s.policy

	decision, err := s.service.Decide(ctx, snapshot)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < 500 && !refusal.Temporary() {
		// A newer leader, a bad token or a bad snapshot.
		return err
	}
	if err != nil {
		// No answer, no kills: not even of a container whose deadline has passed.
		fmt.Fprintln(s.out, "no decision:", err)
	} else if time.Now().Before(decision.ValidUntil) {
		s.obey(decision)
	}

	if time.Now().After(s.holdsUntil) {
		s.holds = nil
	}
	s.cluster.schedule(s.holds)
	return nil
}

func (s *scheduler) obey(decision *wire.Decision) {
	// Holds come first, so that the room is never free and unheld. Each decision replaces the last.
	s.holds, s.holdsUntil = decision.Claims, decision.ValidUntil
	for _, event := range decision.Events {
		// Repeat is for logs only: the decision that it repeats may never have arrived.
		if !event.Repeat {
			fmt.Fprintf(s.out, "%s %s: %s\n", event.Type, event.Container, event.Message)
		}
		switch event.Type {
		case wire.Warn, wire.Cancel:
			// A job under "preemptd run" hears by itself. Tell any other here.
		case wire.Kill, wire.Unreserve:
			s.cluster.stop(event.Container)
		}
	}
	for i := range s.holds {
		hold := &s.holds[i]
		for ; hold.Ready > 0 && s.cluster.start(hold.App, hold.Node); hold.Ready-- {
			hold.Count--
		}
	}
	s.applied = decision.ID
}
