package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
	"github.com/preemptd/preemptd/wire"
)

const (
	// parallelCommands keeps the bridge from crowding users out of the controller.
	parallelCommands = 4
	// ownRounds is how long Slurm has to start a job on free room before it gets a hold.
	ownRounds = 3
	// maxUnforced bounds the new claimants with no victims in one round, so that they cannot delay a kill.
	maxUnforced = 50
	// triedWithin is more than Slurm's default sched_interval.
	triedWithin = 90 * time.Second
)

// A stage is how near a claimant is to starting.
const (
	ready = iota
	preempting
	gathering
	// leaving is for a job that moves, until it is pending. Its node is held, but it cannot be admitted.
	leaving
)

// claimant is a pending job with all its claims.
type claimant struct {
	id    string
	job   *command.Job
	stage int
	nodes []string
	// victims are container ids.
	victims []string
	moves   bool
}

func claimantsOf(decision *wire.Decision, built *translate.Result) []*claimant {
	var list []*claimant
	byID := map[string]*claimant{}
	for _, claim := range decision.Claims {
		c := byID[claim.App]
		if c == nil {
			c = &claimant{id: claim.App, job: built.Jobs[claim.App]}
			byID[claim.App], list = c, append(list, c)
		}
		c.nodes, c.victims = append(c.nodes, claim.Node), append(c.victims, claim.Victims...)
		if claim.Gathering {
			c.stage = gathering
		} else if claim.Ready < claim.Count {
			c.stage = max(c.stage, preempting)
		}
	}
	for _, c := range list {
		if len(c.victims) > 0 {
			c.stage = preempting
		}
	}
	return list
}

// hold is one reservation. Slurm lets none overlap, so claimants that have a node in common share one.
type hold struct {
	name      string
	nodes     map[string]bool
	claimants []*claimant
	// found is the reservation that it carries on, if any.
	found *reservation
}

// reservation is a hold as Slurm shows it.
type reservation struct {
	name  string
	nodes []string
	end   time.Time
}

func reservationsOf(view *command.View) map[string]*reservation {
	found := map[string]*reservation{}
	for _, fields := range view.Reservations {
		if name := fields["ReservationName"]; translate.IsHold(name) {
			found[name] = &reservation{name, command.Hosts(fields["Nodes"]), time.Unix(fields.Int("EndTime"), 0)}
		}
	}
	return found
}

// live is false for one that may end before it can be renewed, which Slurm would then refuse.
func (r *reservation) live(now time.Time) bool { return r.end.Sub(now) > time.Second }

// planHolds groups the claimants, and gives each group the live reservation that has most of its nodes.
func planHolds(claimants []*claimant, found map[string]*reservation, now time.Time, ownTurn time.Duration) []*hold {
	reservedIn := map[string]*reservation{}
	for _, r := range found {
		for _, node := range r.nodes {
			if r.live(now) {
				reservedIn[node] = r
			}
		}
	}
	var holds []*hold
	onNode, unforced := map[string]*hold{}, 0
	for _, c := range claimants {
		if len(c.victims) == 0 && !c.moves && !slices.ContainsFunc(c.nodes, func(node string) bool { return reservedIn[node] != nil }) {
			if c.stage == ready && now.Sub(max(c.job.Submitted, c.job.Eligible).Time()) < ownTurn || unforced == maxUnforced {
				continue
			}
			unforced++
		}
		h := &hold{nodes: map[string]bool{}, claimants: []*claimant{c}}
		for _, node := range c.nodes {
			if other := onNode[node]; other != nil && other != h {
				h.claimants, other.claimants = append(other.claimants, h.claimants...), nil
				for merged := range other.nodes {
					h.nodes[merged], onNode[merged] = true, h
				}
			}
			h.nodes[node], onNode[node] = true, h
		}
		holds = append(holds, h)
	}
	holds = slices.DeleteFunc(holds, func(h *hold) bool { return h.claimants == nil })

	taken := map[*reservation]bool{}
	for _, h := range holds {
		shared := map[*reservation]int{}
		for _, node := range slices.Sorted(maps.Keys(h.nodes)) {
			if r := reservedIn[node]; r != nil && !taken[r] {
				if shared[r]++; shared[r] > shared[h.found] {
					h.found = r
				}
			}
		}
		if taken[h.found] = true; h.found != nil {
			h.name = h.found.name
		} else {
			h.name = translate.HoldName(h.claimants[0].id + "-" + strings.ToLower(rand.Text()[:4]))
		}
	}
	return holds
}

// admitted is those that are nearest to starting. Slurm tries a reservation's jobs
// in order and stops at the first that does not fit, so one that is still
// gathering would block one whose room is free.
func (h *hold) admitted() []*claimant {
	nearest := slices.MinFunc(h.claimants, func(a, b *claimant) int { return cmp.Compare(a.stage, b.stage) }).stage
	return slices.DeleteFunc(slices.Clone(h.claimants), func(c *claimant) bool { return c.stage != nearest })
}

func (h *hold) users() []string {
	var users []string
	for _, c := range h.admitted() {
		users = append(users, strconv.FormatInt(c.job.UID, 10))
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// hold makes the reservations those that the claims call for. Each step is one
// that Slurm allows only after the step before.
func (t *term) hold(ctx context.Context, round *bridge.Round, claimants []*claimant) {
	found := reservationsOf(t.view)
	holds := planHolds(claimants, found, time.Now(), ownRounds*t.Interval)
	belongsIn, keptAs, heldNodes := map[string]string{}, map[string]*hold{}, 0
	for _, h := range holds {
		keptAs[h.name] = h
		for _, c := range h.admitted() {
			belongsIn[c.id] = h.name
		}
	}

	var tasks []func()
	for _, job := range t.view.Jobs {
		if id := job.ID(); translate.IsHold(job.Reservation) && belongsIn[id] != job.Reservation && (job.Running() || job.State.Has("PENDING")) {
			tasks = append(tasks, func() {
				t.did("dismiss", command.Update(ctx, id, "Reservation", ""), "job", id, "hold", job.Reservation)
			})
		}
	}
	runAll(ctx, tasks)

	tasks = nil
	for name, r := range found {
		h := keptAs[name]
		if h == nil {
			tasks = append(tasks, func() { t.did("release", command.Unreserve(ctx, name), "hold", name) })
		} else if kept := slices.DeleteFunc(slices.Clone(r.nodes), func(node string) bool { return !h.nodes[node] }); len(kept) < len(r.nodes) {
			tasks = append(tasks, func() {
				t.did("renew", command.Rereserve(ctx, name, kept, h.users(), round.ValidUntil()), "hold", name)
			})
		}
	}
	runAll(ctx, tasks)

	tasks = nil
	maps.DeleteFunc(t.holdUsers, func(name, _ string) bool { return keptAs[name] == nil })
	for _, h := range holds {
		tasks = append(tasks, func() { t.place(ctx, round, h) })
	}
	runAll(ctx, tasks)
	for _, h := range holds {
		if t.holdUsers[h.name] != "" {
			heldNodes += len(h.nodes)
		}
	}
	t.metrics.holds.Set(float64(heldNodes))
}

// place makes or renews one reservation, and admits its claimants.
func (t *term) place(ctx context.Context, round *bridge.Round, h *hold) {
	nodes, users, until := slices.Sorted(maps.Keys(h.nodes)), h.users(), round.ValidUntil()
	t.mu.Lock()
	written := t.holdUsers[h.name]
	t.mu.Unlock()
	placed := true
	switch {
	case h.found == nil:
		placed = t.did("hold", command.Reserve(ctx, h.name, nodes, users, until), "hold", h.name, "nodes", strings.Join(nodes, ","))
	case written != strings.Join(users, ","), !slices.Equal(nodes, slices.Sorted(slices.Values(h.found.nodes))),
		time.Until(h.found.end) < time.Until(until)*3/4:
		placed = t.did("renew", command.Rereserve(ctx, h.name, nodes, users, until), "hold", h.name)
	}
	t.mu.Lock()
	if t.holdUsers[h.name] = strings.Join(users, ","); !placed {
		delete(t.holdUsers, h.name)
	}
	t.mu.Unlock()
	for _, c := range h.admitted() {
		if !placed || c.stage != leaving && c.job.Reservation != h.name && !t.did("admit", command.Update(ctx, c.id, "Reservation", h.name), "job", c.id, "hold", h.name) {
			t.setAside.Failed(translate.SubmissionID(c.job), "its room could not be held")
		}
	}
}

// giveUpOnUntried sets aside a claimant that Slurm will not try in its hold. Its victims
// cannot be warned, and a warning that is never told puts off every later kill.
func (t *term) giveUpOnUntried(round *bridge.Round, tried func(wire.Claim) bool) {
	untried := map[string]time.Time{}
	for _, claim := range round.Decision.Claims {
		if len(claim.Victims) == 0 || tried(claim) {
			continue
		}
		untried[claim.App] = cmp.Or(t.untried[claim.App], time.Now())
		if job := t.built.Jobs[claim.App]; time.Since(untried[claim.App]) > triedWithin {
			t.setAside.Put(translate.SubmissionID(job), "with room held for it, Slurm gave the reason "+job.Reason, 0)
		}
	}
	t.untried = untried
}

func runAll(ctx context.Context, tasks []func()) { bridge.RunWrites(ctx, parallelCommands, tasks) }
