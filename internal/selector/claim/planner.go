// Package claim serves requests and gangs in order, and says why it leaves any unserved.
// Each claim selector gives it a Rule.
package claim

import (
	"context"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/wire"
)

// Options are for tests. The zero value is not usable: start from Defaults.
type Options struct {
	nodes.Thresholds
	// Watch, if set, sees each answer to "where does this container go?" before the plan takes it in.
	Watch func(Answer)
}

// Defaults are the options of a real round.
var Defaults = Options{Thresholds: nodes.DefaultThresholds}

// Answer is the planner's choice for one container, or that it has none.
type Answer struct {
	Plan     *plan.Plan
	Request  *plan.Request
	Selector string
	// Again is set for a claim of the last round, and Member for one of several tries at a gang.
	Again, Member bool
	// Waits is set if the allowance is all that stops it.
	Waits bool
	// Gathering is the room that is being gathered for others just now.
	Gathering []wire.Claim
	// Domain is where it has been asked to stay.
	Domain plan.Domain
	// Node is None if nothing works.
	Node    int32
	Victims []plan.Choice
}

// Planner makes the claims of one run of the chain.
type Planner struct {
	ctx      context.Context
	plan     *plan.Plan
	costs    *cost.Table
	nodes    *nodes.Chooser
	recalled *recall.Round
	gatherer *gather.Gatherer
	rules    []*Rule
	watch    func(Answer)
	// doomed marks the apps that get no claims, because an earlier run of the chain took them whole.
	doomed []bool
	// patient marks those that go after the rest, because in an earlier run their waits held up claims that could not wait as long.
	patient map[int32]bool
	// servedAhead has the units that were served first because they had gathered, and emptiest the domains left to gather in.
	servedAhead map[int32][]gather.Unit
	emptiest    map[emptiestKey][]plan.Domain
	// together is what is known of the requests that the same victims would let start.
	together together
	// lastFree is 1 + the index of each request's latest claim on free room.
	lastFree map[*plan.Request]int
	waits    map[gather.Unit]*wait
	moves    moves
	// domain is the narrowest that the requests in hand are confined to.
	domain plan.Domain
	text   round.Text
}

// New returns a planner for a plan with no claims yet. Once ctx has ended its results mean nothing.
func New(ctx context.Context, p *plan.Plan, costs *cost.Table, doomed []bool, patient []int32, options Options) *Planner {
	planner := &Planner{
		ctx: ctx, plan: p, costs: costs, nodes: nodes.New(ctx, p, costs, options.Thresholds), recalled: recall.Read(p, costs),
		gatherer: gather.New(p, costs), waits: map[gather.Unit]*wait{},
		watch: options.Watch, doomed: doomed, lastFree: map[*plan.Request]int{}, patient: map[int32]bool{},
		servedAhead: map[int32][]gather.Unit{}, emptiest: map[emptiestKey][]plan.Domain{},
	}
	for _, app := range patient {
		planner.patient[app] = true
	}
	return planner
}

// Add adds the rule of the chain's next claim selector.
func (p *Planner) Add(rule *Rule) {
	if p.rules = append(p.rules, rule); rule.Means == Moves {
		p.moves.rule = rule
	}
}

// entitled is what a rule entitles r to, within its caps.
func (p *Planner) entitled(rule *Rule, r *plan.Request, again bool) int64 {
	return min(rule.Entitled(r, again), p.plan.UnderCaps(r))
}

// Entitled is the most that any rule entitles r to, but for one that moves containers.
func (p *Planner) Entitled(r *plan.Request, again bool) (most int64) {
	for _, rule := range p.rules {
		if rule.Means != Moves {
			most = max(most, p.entitled(rule, r, again))
		}
	}
	return most
}

// HasFreeRoom reports whether r fits on some node with no victim.
func (p *Planner) HasFreeRoom(r *plan.Request) bool { return p.nodes.Free(r) != cluster.None }

// Outcome is all that the claim selectors add to a decision, but for their victims, which are in the plan.
type Outcome struct {
	recall.Record
	Unserved   []wire.Unserved
	Strikes    []memory.Strikes
	Gatherings []memory.Gathering
	Moves      []memory.Move
	// Awaited lists the containers whose known ends claims wait for.
	Awaited []int32
}

// Finish puts back the victims that no claim needs, and explains the rest.
func (p *Planner) Finish() Outcome {
	p.PutBack()
	p.gatherer.Finish()
	p.plan.MarkReady()
	p.keepTurns()
	// Explaining a request tries claims for it, which a plan with postponed victims cannot take.
	unserved := p.unserved()
	if p.plan.AnyKnownEnd {
		p.plan.Postpone()
	}
	p.explainVictims()
	gathering, gatherings := p.gatherer.Record()
	moving, moves := p.recordMoves()
	return Outcome{p.recalled.Record(append(moving, gathering...)), unserved, p.recalled.Strikes(), gatherings, moves, p.plan.Awaited()}
}

// mayAsk reports whether r is still to be served at all. An app that is about
// to lose everything has no use for more room.
func (p *Planner) mayAsk(r *plan.Request) bool {
	return r.Remaining() > 0 && !p.plan.Withdrawn(r) && p.plan.App(r.App).TakenWhole == 0 && !p.doomed[r.App] &&
		!p.patient[r.App] && p.recalled.PausedUntil(r.App) == cluster.Unset
}

func (p *Planner) ruleNamed(name string) *Rule {
	for _, rule := range p.rules {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}

func (p *Planner) show(a Answer) {
	if p.watch != nil {
		a.Plan, a.Domain = p.plan, p.domain
		a.Gathering, _ = p.gatherer.Record()
		p.watch(a)
	}
}
