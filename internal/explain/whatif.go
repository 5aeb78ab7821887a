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
	// differs is set once a replay has other victims, deadlines or claims. Until then, steady collects why not.
	differs bool
	steady  steady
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
	hours   wire.Hours
}

// Compare replays the newest query.Limit decisions, from old to new, until visit returns false.
func Compare(ctx context.Context, api *client.Client, query client.DecisionQuery, whatIf wire.PolicyPatch, visit func(*wire.Replay) bool) (*Comparison, error) {
	c := &Comparison{}
	var decisions []wire.DecisionSummary
	var err error
	c.Partial, err = Walk(query.ListQuery, func(page client.ListQuery) (*wire.Page[wire.DecisionSummary], error) {
		return api.Decisions(ctx, client.DecisionQuery{ListQuery: page, Changed: query.Changed, Replayable: query.Replayable})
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
		if c.Add(decision.ObserveOnly, replay); !visit(replay) {
			c.Partial = c.Partial || i > 0
			break
		}
	}
	return c, nil
}

// Add counts one replay. The stored side never looks at what was tried.
func (c *Comparison) Add(observed bool, replay *wire.Replay) {
	const mostNotices = 10
	d, diff := &replay.Decision, &replay.Diff
	if c.Replayed == 0 {
		c.From, c.units = d.Time, wire.Scales{}
	}
	c.Replayed, c.To, c.Shadow = c.Replayed+1, d.Time, c.Shadow || observed
	maps.Copy(c.units, replay.Units)
	for _, notice := range NewNotices(replay) {
		if len(c.Notices) < mostNotices && !slices.Contains(c.Notices, notice) {
			c.Notices = append(c.Notices, notice)
		}
	}
	before, after, ordered := victims(replay.Stored.Events), victims(d.Events), map[string]bool{}
	for _, e := range before {
		ordered[e.Container] = true
	}
	if observed {
		before, after = replay.Stored.Observed, append(after, d.Observed...)
	}
	c.stored.add(replay, before, replay.Stored.Unserved, ordered)
	c.changed.add(replay, after, d.Unserved, ordered)
	c.differs = c.differs || len(diff.Spared)+len(diff.Hit)+len(diff.Changed)+len(diff.Requests) > 0
	c.steady.add(after, d.Unserved)
}

func victims(events []wire.Event) []wire.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e wire.Event) bool { return e.Type == wire.Cancel })
}

// add counts the events that begin a preemption. One that was never ordered comes back
// in each round, or another in its place, so a request is charged no more than one round names.
func (s *side) add(replay *wire.Replay, events []wire.Event, unserved []wire.Unserved, ordered map[string]bool) {
	d, waiting := &replay.Decision, map[wire.Claimant]bool{}
	for _, u := range unserved {
		waiting[wire.Claimant{Queue: u.Queue, App: u.App, Request: u.Request}] = true
	}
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
		if !begins(e) || s.victims[victim] {
			continue
		}
		if e.For != nil {
			if !ordered[e.Container] && charged[*e.For] >= named[*e.For] {
				continue
			}
			charged[*e.For]++
			s.requests[clusterRequest{d.Cluster, *e.For}] = true
		}
		s.victims[victim], s.queues[queue] = true, cmp.Or(s.queues[queue], &losses{hours: wire.Hours{}})
		s.queues[queue].victims++
		for resource, amount := range e.Resources {
			s.queues[queue].hours[resource] += unit.Hours(unit.Of([]string{resource}, replay.Units)[0], float64(amount)*float64(e.LostSeconds))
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
			queues, resources = append(queues, queue), slices.AppendSeq(resources, maps.Keys(lost.hours))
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
				row.Lost[i][u.Resource] = lost.hours[u.Resource]
				t.All.Lost[i][u.Resource] += row.Lost[i][u.Resource]
			}
		}
		t.Queues = append(t.Queues, row)
	}
	return t
}
