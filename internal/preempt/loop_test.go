package preempt_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// history keeps a run of rounds, to tell it if a test fails.
type history []pastRound

type pastRound struct {
	snapshot wire.Snapshot
	result   *preempt.Result
}

func (h *history) add(s *wire.Snapshot, result *preempt.Result) {
	past := pastRound{*s, result}
	past.snapshot.Apps = slices.Clone(s.Apps)
	for i := range past.snapshot.Apps {
		app := &past.snapshot.Apps[i]
		app.Containers, app.Requests = slices.Clone(app.Containers), slices.Clone(app.Requests)
	}
	*h = append(*h, past)
}

// String gives the first snapshot, and then the lines of each that differ from the one before.
func (h history) String() string {
	var out strings.Builder
	var before []string
	for _, past := range h {
		lines := slices.Collect(strings.Lines(script.Of(&past.snapshot)))
		for _, line := range before {
			if !slices.Contains(lines, line) && !strings.HasPrefix(line, "snapshot") {
				out.WriteString("# was " + line)
			}
		}
		out.WriteString(strings.Join(filter(lines, func(line string) bool { return !slices.Contains(before, line) }), ""))
		fmt.Fprintf(&out, "at %s\n%s", script.Format(past.snapshot.Time), transcriptOf(past.result))
		before = lines
	}
	return out.String()
}

// scheduler obeys decisions: it kills, starts ready claims and resubmits victims.
type scheduler struct {
	*wire.Snapshot
	// killRounds is how many rounds a killed container takes to go.
	killRounds int
	// eager also starts pending containers in room that no claim holds.
	eager bool
	// ragged acts on every other kill only when it is repeated.
	ragged  bool
	dying   map[string]int
	started int
}

func (s *scheduler) obey(d *wire.Decision) {
	for _, c := range d.Claims {
		for range c.Ready {
			s.start(c.App, c.Request, c.Alternative, c.Node)
		}
	}
	m := modelOf(s.Snapshot)
	for i, e := range d.Events {
		putOff := s.ragged && i%2 == 1 && !e.Repeat
		if r, _ := m.run(e.Container); e.Type == wire.Kill && !putOff || e.Type == wire.Unreserve {
			r.TerminatingSince = s.Time
			r.app.Requests = append(r.app.Requests, wire.Request{ID: "re-" + r.ID, Resources: r.Resources, Partition: r.partition, Master: r.Master})
		}
	}
	for _, r := range m.runs {
		if r.live() && !r.EndsBy.IsZero() && !r.EndsBy.After(s.Time) {
			r.TerminatingSince = s.Time
		}
	}
	if s.eager {
		s.backfill(d)
	}
	for i := range s.Apps {
		s.Apps[i].Containers = slices.DeleteFunc(s.Apps[i].Containers, func(c wire.Container) bool {
			if !c.TerminatingSince.IsZero() {
				s.dying[c.ID]++
			}
			return s.dying[c.ID] > s.killRounds
		})
	}
	s.Time = s.Time.Add(10 * time.Second)
}

func (s *scheduler) start(appID, requestID string, alternative int64, node string) {
	app, request, _ := modelOf(s.Snapshot).request(appID, requestID)
	app.Containers = slices.DeleteFunc(app.Containers, func(c wire.Container) bool { return c.ID == requestID })
	if i := slices.IndexFunc(app.Requests, func(r wire.Request) bool { return r.ID == requestID }); i >= 0 {
		if app.Requests[i].Count = countOf(request) - 1; app.Requests[i].Count == 0 {
			app.Requests = slices.Delete(app.Requests, i, i+1)
		}
	}
	s.started++
	app.Containers = append(app.Containers, wire.Container{
		ID: fmt.Sprint("s", s.started), Node: node, Resources: maps.Clone(wayOf(request, alternative).Resources),
		Master: request.Master, StartedAt: s.Time.Add(time.Second),
	})
}

// backfill lends what is idle, keeping clear of the nodes and the maxima for which claims wait.
func (s *scheduler) backfill(d *wire.Decision) {
	waiting := filter(d.Claims, func(c wire.Claim) bool { return c.Ready < c.Count })
	for i := range s.Apps {
		app := &s.Apps[i]
		if app.MinContainers > 0 || app.Within != "" || slices.ContainsFunc(waiting, func(c wire.Claim) bool { return c.App == app.ID }) {
			continue
		}
		for _, request := range slices.Clone(app.Requests) {
			m := modelOf(s.Snapshot)
			underMax := every(m.path(app.Queue), func(q string) bool {
				for r, most := range m.maximum(q, request.Partition) {
					if m.inUse(q, request.Partition)[r]+request.Resources[r] > most || slices.ContainsFunc(waiting, func(c wire.Claim) bool { return m.within(c.Queue, q) }) {
						return false
					}
				}
				return true
			})
			node, found := find(m.nodes, func(n wire.Node) bool {
				return m.admits(app, n, request) && covers(m.freeNow(n.ID), request.Resources) &&
					!slices.ContainsFunc(waiting, func(c wire.Claim) bool { return c.Node == n.ID })
			})
			if underMax && found {
				s.start(app.ID, request.ID, 0, node.ID)
			}
		}
	}
}

func TestAClosedLoopComesToRest(t *testing.T) {
	// Clusters that settle do so in far fewer rounds.
	const mostRounds, quietRounds = 80, 3
	for _, chain := range claimChains {
		t.Run(strings.Join(chain, "+"), func(t *testing.T) {
			forRandomCases(t, 100, func(t *rapid.T) {
				d := dice{t}
				s := scheduler{
					Snapshot: d.contendedCluster([][]string{chain}), dying: map[string]int{},
					killRounds: d.below(3), eager: d.oneIn(2), ragged: d.oneIn(3),
				}
				// Where decisions are applied whole, a backoff must not be what ends a loop. Where they
				// are not, the first victims to go can leave the rest of their set off limits.
				if !s.ragged {
					s.Policy.Backoff = new(seconds(0))
				}
				// The limit that follows from a queue's usage is longer than a loop. TestADayOnTheDefaults plays that.
				s.Policy.MaxWait = cmp.Or(s.Policy.MaxWait, new(seconds(240)))
				var engine service
				var judge referee
				var story history
				for round, quiet := 0, 0; quiet < quietRounds; round++ {
					result := engine.decide(t, s.Snapshot)
					story.add(s.Snapshot, result)
					if faults := judge.judge(s.Snapshot, result); faults != nil {
						t.Fatalf("%s\n%s", strings.Join(faults, "\n"), story)
					}
					if round == mostRounds {
						t.Fatalf("no rest after %d rounds (eager: %t, ragged: %t)\n%s", round, s.eager, s.ragged, story)
					}
					started := s.started
					s.obey(&result.Decision)
					// Gathering takes nothing from anyone, and may go on.
					claims := filter(result.Decision.Claims, func(c wire.Claim) bool { return !gathers(c) })
					waits := slices.ContainsFunc(result.Decision.Unserved, func(u wire.Unserved) bool { return u.Wait != nil })
					if quiet++; len(result.Decision.Events)+len(claims) > 0 || waits || s.started > started {
						quiet = 0
					}
				}
			})
		})
	}
}
