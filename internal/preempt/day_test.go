package preempt_test

import (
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

const day = 24 * time.Hour

// play runs a site under the referee, until done says so or the time is up.
func (s *site) play(t *testing.T, most time.Duration, done func() bool) {
	var judge referee
	for s.elapsed() < most && !done() {
		s.round(t, func(result *preempt.Result) {
			if faults := judge.judge(&s.Snapshot, result); faults != nil {
				t.Fatalf("%s\n%s%s", strings.Join(faults, "\n"), script.Of(&s.Snapshot), transcriptOf(result))
			}
		})
	}
}

func TestAnOwnerGetsItsGuaranteeBack(t *testing.T) {
	for _, story := range []struct {
		name   string
		nodes  int
		within time.Duration
		// spares is set where no job need die.
		spares bool
		// begin fills the site, whose queue "owner" is guaranteed all but 4 GPUs, and returns the job that must start.
		begin func(s *site) *job
		each  func(s *site)
	}{
		{name: "behind one job, when nothing else could end", nodes: 2, within: 3 * time.Minute, begin: func(s *site) *job {
			s.runs(gpuJob("hog", "guest", 8, 2).asGang(), 40*time.Minute, 0, 1)
			return gpuJob("own", "owner", 8, 1)
		}},
		{name: "behind a job that says it takes a week to restart", nodes: 2, within: 18 * time.Minute, begin: func(s *site) *job {
			s.runs(gpuJob("hog", "guest", 8, 2), time.Minute, 0, 1).RestartTime = wire.Duration(7 * day)
			return gpuJob("own", "owner", 8, 1)
		}},
		{name: "behind many jobs that never end", nodes: 4, within: 18 * time.Minute, begin: func(s *site) *job {
			for i := range 16 {
				s.runs(gpuJob(fmt.Sprint("notebook", i), "guest", 2, 1), 5*time.Hour, i/4)
			}
			return gpuJob("own", "owner", 2, 1)
		}},
		{name: "with small requests that together match the gang in their way", nodes: 4, within: 3 * time.Minute, begin: func(s *site) *job {
			s.runs(gpuJob("hog", "guest", 8, 4).asGang(), 6*time.Minute, 0, 1, 2, 3)
			return gpuJob("own", "owner", 1, 28)
		}},
		{name: "from jobs that take every core and one GPU", nodes: 4, within: 18 * time.Minute, begin: func(s *site) *job {
			hog, own := gpuJob("hog", "guest", 1, 4), gpuJob("own", "owner", 2, 1)
			hog.size["cpu"], own.size["cpu"] = 96, 8
			s.runs(hog, 2*time.Hour, 0, 1, 2, 3)
			return own
		}},
		{name: "from a job whose end keeps moving", nodes: 2, within: 6 * time.Minute, begin: func(s *site) *job {
			s.runs(gpuJob("hog", "guest", 8, 2), day, 0, 1)
			return gpuJob("own", "owner", 8, 1)
		}, each: func(s *site) { s.job("hog").limit = day + s.elapsed() + 5*time.Minute }},
		{name: "under a scheduler that asks every ten minutes", nodes: 2, within: 50 * time.Minute, begin: func(s *site) *job {
			s.step = 10 * time.Minute
			s.runs(gpuJob("hog", "guest", 8, 2), time.Minute, 0, 1)
			return gpuJob("own", "owner", 8, 1)
		}},
		{name: "behind a gang of its own that can never start", nodes: 2, within: 3 * time.Minute, begin: func(s *site) *job {
			agent, own := gpuJob("agent", "guest", 4, 1), gpuJob("own", "owner", 4, 1)
			agent.protected, own.arrives = true, 90*time.Minute
			s.runs(agent, day, 0)
			s.runs(gpuJob("web", "guest", 4, 3), day, 0, 1, 1).Stateless = true
			s.submit(gpuJob("big", "owner", 6, 2).asGang())
			return own
		}},
		{name: "with no kill, when what is in the way ends soon", nodes: 2, within: 13 * time.Minute, spares: true, begin: func(s *site) *job {
			for node, age := range []time.Duration{2 * time.Minute, 2 * day} {
				j := s.runs(gpuJob(fmt.Sprint("hog", node), "guest", 8, 1), age, node)
				j.lasts = age + time.Duration(9+3*node)*time.Minute
				j.limit = j.lasts
			}
			s.Queues = []wire.Queue{{Name: "guest"}, {Name: "owner", Quota: wire.Quota{GuaranteedPercent: new(100.0)}}}
			return gpuJob("own", "owner", 8, 2).asGang()
		}},
		{name: "with no kill, when short jobs keep ending and it runs most of its guarantee", nodes: 6, within: 31 * time.Minute, spares: true, begin: func(s *site) *job {
			s.Queues = newSite(0, map[string]int64{"owner": 28, "other": 8, "guest": 0}).Queues
			s.runs(gpuJob("training", "guest", 8, 2).asGang(), 2*day, 0, 1)
			s.runs(gpuJob("busy", "owner", 8, 3), day, 2, 3, 4)
			for i := range 4 {
				s.runs(gpuJob(fmt.Sprint("short", i), "other", 2, 1), 10*time.Minute, 5).lasts = 40 * time.Minute
			}
			return gpuJob("own", "owner", 2, 1)
		}},
	} {
		t.Run(story.name, func(t *testing.T) {
			s := newSite(story.nodes, map[string]int64{"owner": int64(8*story.nodes - 4), "guest": 4})
			own := s.submit(story.begin(s))
			s.play(t, 7*time.Hour, func() bool {
				if story.each != nil {
					story.each(s)
				}
				return own.waiting == 0
			})
			if waited := s.elapsed() - s.step - own.arrives; waited > story.within {
				t.Errorf("it waited %s, and %s is the most", waited, story.within)
			}
			if killed := filter(s.jobs, func(j *job) bool { return j.kills > 0 }); story.spares != (killed == nil) {
				t.Errorf("%d jobs were killed", len(killed))
			}
		})
	}
}

func TestAPipelineKeepsItsPaceBesideAGangThatTakesEveryGap(t *testing.T) {
	s, steps := newSite(4, map[string]int64{"owner": 32, "guest": 0}), 0
	last := s.runs(gpuJob("hog", "guest", 8, 4).asGang(), time.Minute, 0, 1, 2, 3)
	s.play(t, 3*time.Hour, func() bool {
		if steps == 0 || last.done() {
			steps++
			last = gpuJob(fmt.Sprint("step", steps), "owner", 1, 1)
			last.lasts, last.arrives = 10*time.Minute, s.elapsed()+2*time.Minute
			s.submit(last)
		}
		return false
	})
	if steps < 11 {
		t.Errorf("%d steps of 10 minutes began in 3 hours", steps)
	}
}

func (d dice) site() *site {
	nodes := int(d.between(1, 4))
	guarantees, left := map[string]int64{"guest": 0}, 8*nodes
	for _, name := range []string{"a", "b", "c"}[:d.between(1, 3)] {
		guarantees[name] = max(d.between(0, left), d.between(0, left))
		left -= int(guarantees[name])
	}
	s, queues := newSite(nodes, guarantees), slices.Sorted(maps.Keys(guarantees))
	s.step = pick(d, 2*time.Minute, 5*time.Minute)
	for i := range d.between(4, 24) {
		j := gpuJob(fmt.Sprint("job", i), pick(d, queues...), pick[int64](d, 1, 2, 4, 8), pick[int64](d, 1, 1, 2, 3))
		if j.waiting > 1 && d.oneIn(2) {
			j.asGang()
		}
		// The first jobs are there from the start and never end, as borrowers' notebooks do.
		if i < 4 {
			j.Queue, j.protected = pick(d, "guest", "guest", j.Queue), d.oneIn(5)
		} else {
			j.arrives, j.lasts = time.Duration(d.between(0, 16*60))*time.Minute, pick(d, 0, 20*time.Minute, time.Hour, 3*time.Hour, 9*time.Hour)
		}
		if d.oneIn(4) {
			j.limit = j.lasts
		}
		j.Stateless = j.lasts == 0 && d.oneIn(6)
		s.submit(j)
	}
	return s
}

// roomFor reports whether a job's next container, or its gang, would fit once those for which goes is true had gone.
func (m *model) roomFor(j *job, goes func(victim run, gone []run) bool) bool {
	var gone []run
	need := max(1, j.MinContainers-int64(len(j.Containers)))
	for _, n := range m.nodes {
		for _, r := range m.onNode[n.ID] {
			if !slices.Contains(gone, r) && goes(r, gone) {
				if gone = append(gone, r); r.app.MinContainers > 0 {
					gone = append(gone, filter(m.ofApp[r.app], func(other run) bool { return !slices.Contains(gone, other) })...)
				}
			}
		}
		need -= m.freeWithout(n.ID, gone)["gpu"] / j.size["gpu"]
	}
	return need <= 0
}

func (m *model) couldEverStart(j *job) bool {
	return m.roomFor(j, func(r run, _ []run) bool { return !r.Protected || !r.EndsBy.IsZero() })
}

// overdue reports whether a job is past the limit of its wait, with victims to be had and room in its guarantee for all that its queue could start.
func (s *site) overdue(m *model, j *job) bool {
	used, guarantee := m.used(j.Queue, "")["gpu"], m.stated(j.Queue, "")["gpu"]
	wanted := used
	for _, app := range s.Apps {
		if other := s.job(app.ID); app.Queue == j.Queue && m.couldEverStart(other) {
			wanted += other.waiting * other.size["gpu"]
		}
	}
	if j.waiting == 0 || wanted > guarantee || guarantee == 0 || m.since(j.pendingSince) < 15*time.Minute+345*time.Minute*time.Duration(used)/time.Duration(guarantee) {
		return false
	}
	return m.roomFor(j, func(r run, gone []run) bool {
		over := m.used(r.app.Queue, "")["gpu"] - m.stated(r.app.Queue, "")["gpu"]
		for _, earlier := range filter(gone, func(g run) bool { return g.app.Queue == r.app.Queue }) {
			over -= earlier.Resources["gpu"]
		}
		return over > 0 && !r.Protected
	})
}

func TestADayOnTheDefaults(t *testing.T) {
	// A warning, a kill and a start take three rounds, and another claim may have had the same victims first.
	const mostRounds = 6
	var waitedOut, neverStart int
	forRandomCases(t, 60, func(t *rapid.T) {
		s, late := dice{t}.site(), map[*job]int{}
		for s.elapsed() < day {
			s.round(t, func(result *preempt.Result) {
				m := modelOf(&s.Snapshot)
				for _, app := range filter(s.Apps, func(a wire.App) bool { return a.Requests != nil }) {
					j := s.job(app.ID)
					if late[j]++; !s.overdue(m, j) {
						late[j] = 0
					} else if waitedOut++; late[j] > mostRounds {
						t.Fatalf("%s is past its limit, and there are victims\n%s%s", j.ID, script.Of(&s.Snapshot), transcriptOf(result))
					}
					if m.couldEverStart(j) {
						continue
					}
					if neverStart++; slices.ContainsFunc(result.Decision.Claims, func(c wire.Claim) bool { return c.App == j.ID }) {
						t.Fatalf("room is held for %s, which cannot start\n%s%s", j.ID, script.Of(&s.Snapshot), transcriptOf(result))
					}
				}
			})
		}
	})
	if waitedOut == 0 || neverStart == 0 {
		t.Errorf("the days had %d rounds with a request at its limit, and %d with one that cannot start", waitedOut, neverStart)
	}
}
