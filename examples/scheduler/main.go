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
	"slices"
	"time"

	"github.com/preemptd/preemptd/bridge"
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

// scheduler is a bridge.Scheduler.
type scheduler struct {
	loop    *bridge.Loop
	cluster *cluster
	out     io.Writer
	policy  wire.PolicyPatch
	// holds is room kept for those whom others were preempted for.
	holds []wire.Claim
}

func newScheduler(service *client.Client, out io.Writer, grace time.Duration) *scheduler {
	s := &scheduler{cluster: newCluster(out), out: out, policy: wire.PolicyPatch{Grace: new(wire.Duration(grace))}}
	// With several replicas, set Epoch from the leader election.
	s.loop = bridge.New(s, bridge.Options{Service: service, Cluster: "example", Enforce: true})
	return s
}

// round asks, obeys and then schedules as usual. It fails only when asking again cannot help.
func (s *scheduler) round(ctx context.Context) error {
	err := s.loop.Step(ctx)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < 500 && !refusal.Temporary() {
		// A newer leader, a bad token or a bad snapshot.
		return err
	}
	if err != nil {
		// No answer, no kills: not even of a container whose deadline has passed.
		fmt.Fprintln(s.out, "no decision:", err)
	}
	s.cluster.schedule(s.holds)
	return nil
}

func (s *scheduler) Snapshot(context.Context) (*wire.Snapshot, error) {
	snapshot := s.cluster.snapshot()
	snapshot.Time, snapshot.Policy = time.Now(), s.policy
	return snapshot, nil
}

// Withdraw keeps an outage from leaving room idle.
func (s *scheduler) Withdraw(context.Context) { s.holds = nil }

func (s *scheduler) Obey(_ context.Context, round *bridge.Round) error {
	// Holds come first, so that the room is never free and unheld. Each decision replaces the last.
	s.holds = slices.Clone(round.Decision.Claims)
	for _, event := range round.Decision.Events {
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
	return nil
}
