package explain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// EachRoundAlone is the caveat that goes with a Comparison.
const EachRoundAlone = "Each round is replayed on its own, from what really happened before it. A victim that is spared does not " +
	"go on running into the next round, and a request that is left waiting is not served later. The simulator follows a policy over time."

// Comparison adds up replays of many rounds: what the stored policy began, beside what the changed one would have.
type Comparison struct {
	stored, changed side
	units           wire.Scales
	// Replayed and Pruned count decisions. From and To are the times of the first and the last that were replayed.
	Replayed, Pruned int
	From, To         time.Time
	// Partial is set when the period has more decisions, and Shadow when some only observed.
	Partial, Shadow bool
	// Notices are those of the replays whose notices differ from the stored ones, each once.
	Notices []wire.Notice
}

// side is the preemptions that one policy begins.
type side struct {
	victims  map[[3]string]bool
	requests map[clusterRequest]bool
	// charged counts the victims of each request for as long as it waits.
	charged map[string]map[wire.Claimant]int
	queues  map[[2]string]*losses
}

type clusterRequest struct {
	cluster string
	wire.Claimant
}

type losses struct {
	victims int64
	// seconds are resource-seconds.
	seconds map[string]float64
}

// Compare replays the newest query.Limit decisions, from old to new, until visit returns false.
func Compare(ctx context.Context, api *client.Client, query client.DecisionQuery, whatIf wire.PolicyPatch, visit func(*wire.Replay) bool) (*Comparison, error) {
	c := &Comparison{}
	var decisions []wire.DecisionSummary
	var err error
	c.Partial, err = Walk(query.ListQuery, func(page client.ListQuery) (*wire.Page[wire.DecisionSummary], error) {
		return api.Decisions(ctx, client.DecisionQuery{ListQuery: page, Changed: query.Changed})
	}, func(decision wire.DecisionSummary) error {
		if decision.Replayable {
			decisions = append(decisions, decision)
		} else {
			c.Pruned++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, decision := range slices.Backward(decisions) {
		replay, err := api.Replay(ctx, decision.ID, whatIf)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusGone {
			c.Pruned++
			continue
		}
		if err != nil {
			return nil, err
		}
		if c.add(decision, replay); !visit(replay) {
			c.Partial = c.Partial || i > 0
			break
		}
	}
	return c, nil
}

func (c *Comparison) add(stored wire.DecisionSummary, replay *wire.Replay) {
	const mostNotices = 10
	d, diff := &replay.Decision, &replay.Diff
	c.units = replay.Units
	c.Replayed, c.From, c.To = c.Replayed+1, cmp.Or(c.From, d.Time), d.Time
	for _, notice := range NewNotices(replay) {
		if len(c.Notices) < mostNotices && !slices.Contains(c.Notices, notice) {
			c.Notices = append(c.Notices, notice)
		}
	}
	after := slices.DeleteFunc(slices.Clone(d.Events), func(e wire.Event) bool { return e.Type == wire.Cancel })
	// The diff is of the withheld events only if both decisions observe.
	shadow := stored.ObserveOnly && d.Policy.ObserveOnly
	if shadow {
		after, c.Shadow = d.Observed, true
	}
	hit, replaced := map[string]bool{}, map[string]bool{}
	before := slices.Clone(diff.Spared)
	for _, e := range diff.Hit {
		hit[e.Container] = true
	}
	for _, change := range diff.Changed {
		before, replaced[change.Before.Container] = append(before, change.Before), true
	}
	waiting := map[wire.Claimant]bool{}
	for _, u := range d.Unserved {
		waiting[wire.Claimant{Queue: u.Queue, App: u.App, Request: u.Request}] = true
	}
	for _, e := range after {
		if !hit[e.Container] && !replaced[e.Container] {
			before = append(before, e)
		}
	}
	c.stored.add(d, before, waiting, func(string) bool { return shadow })
	c.changed.add(d, after, waiting, func(container string) bool { return shadow || hit[container] })
}

// add counts the events that begin a preemption. One that was never ordered comes back
// in each round, or another in its place, so a request is charged no more than one round names.
func (s *side) add(d *wire.Decision, events []wire.Event, waiting map[wire.Claimant]bool, unordered func(container string) bool) {
	if s.victims == nil {
		*s = side{map[[3]string]bool{}, map[clusterRequest]bool{}, map[string]map[wire.Claimant]int{}, map[[2]string]*losses{}}
	}
	named, charged := map[wire.Claimant]int{}, map[wire.Claimant]int{}
	for _, e := range events {
		if e.For != nil {
			named[*e.For]++
		}
	}
	for request, count := range s.charged[d.Cluster] {
		if waiting[request] || named[request] > 0 {
			charged[request] = count
		}
	}
	s.charged[d.Cluster] = charged
	for _, e := range events {
		victim, queue := [3]string{d.Cluster, e.App, e.Container}, [2]string{d.Cluster, e.Queue}
		if e.Repeat || e.Type == wire.Kill && e.Grace > 0 || s.victims[victim] {
			continue
		}
		if e.For != nil {
			if unordered(e.Container) && charged[*e.For] >= named[*e.For] {
				continue
			}
			charged[*e.For]++
			s.requests[clusterRequest{d.Cluster, *e.For}] = true
		}
		s.victims[victim], s.queues[queue] = true, cmp.Or(s.queues[queue], &losses{seconds: map[string]float64{}})
		s.queues[queue].victims++
		for resource, amount := range e.Resources {
			s.queues[queue].seconds[resource] += float64(amount) * float64(e.LostSeconds)
		}
	}
}

// NewNotices returns a replay's notices, if they are not those of the stored decision.
func NewNotices(replay *wire.Replay) []wire.Notice {
	if slices.Contains(replay.Diff.Fields, "notices") {
		return replay.Decision.Notices
	}
	return nil
}

// Totals is what a Comparison comes to.
type Totals struct {
	Units []wire.Unit `json:"units"`
	// Requests counts those for which victims are taken: under the stored policy, and under the changed one.
	Requests [2]int      `json:"requests"`
	All      QueueTotals `json:"all"`
	// Queues is by cluster and queue.
	Queues []QueueTotals `json:"queues"`
}

// QueueTotals is what a queue loses under the stored policy, and under the changed one.
type QueueTotals struct {
	Cluster string        `json:"cluster,omitzero"`
	Queue   string        `json:"queue,omitzero"`
	Victims [2]int64      `json:"victims"`
	Lost    [2]wire.Hours `json:"lost"`
}

// Totals sums up the replays so far.
func (c *Comparison) Totals() Totals {
	sides := [2]*side{&c.stored, &c.changed}
	var queues [][2]string
	var resources []string
	for _, s := range sides {
		for queue, lost := range s.queues {
			queues, resources = append(queues, queue), slices.AppendSeq(resources, maps.Keys(lost.seconds))
		}
	}
	slices.SortFunc(queues, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	t := Totals{Units: unit.Of(resources, c.units), Requests: [2]int{len(c.stored.requests), len(c.changed.requests)}, All: QueueTotals{Lost: [2]wire.Hours{{}, {}}}}
	for _, queue := range slices.Compact(queues) {
		row := QueueTotals{Cluster: queue[0], Queue: queue[1], Lost: [2]wire.Hours{{}, {}}}
		for i, s := range sides {
			lost := cmp.Or(s.queues[queue], &losses{})
			row.Victims[i], t.All.Victims[i] = lost.victims, t.All.Victims[i]+lost.victims
			for _, u := range t.Units {
				row.Lost[i][u.Resource] = unit.Hours(u, lost.seconds[u.Resource])
				t.All.Lost[i][u.Resource] += row.Lost[i][u.Resource]
			}
		}
		t.Queues = append(t.Queues, row)
	}
	return t
}
