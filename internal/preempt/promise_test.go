package preempt_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// referee holds a cluster's rounds to the engine's promises. It knows only what
// a caller could: the snapshots and the answers.
type referee struct {
	validUntil time.Time
	epoch      int64
	announced  map[string]announcement
	trail      trail
}

type announcement struct {
	wire.Event
	first time.Time
}

// hearing is one round before the referee.
type hearing struct {
	*model
	decision *wire.Decision
	// orders holds the warnings and the kills, and victims their containers.
	orders   map[string]wire.Event
	victims  []run
	claimsOn map[string][]sizedClaim
	faults   []string
}

type sizedClaim struct {
	wire.Claim
	size wire.Resources
}

func (h *hearing) require(holds bool, format string, args ...any) {
	if !holds {
		h.faults = append(h.faults, fmt.Sprintf(format, args...))
	}
}

func byAmount(selector string) bool { return strings.HasPrefix(selector, "fifo") }

func (r *referee) judge(s *wire.Snapshot, result *preempt.Result) []string {
	h := &hearing{model: modelOf(s), decision: &result.Decision, orders: map[string]wire.Event{}}
	if s.Policy.MaxGap == nil {
		h.policy.MaxGap = max(h.policy.MaxGap, result.Decision.Policy.MaxGap)
	}
	h.require(result.Decision.ValidUntil.Equal(s.Time.Add(time.Duration(h.policy.MaxGap))), "the decision is not valid for maxGap")
	if h.readEvents(); h.faults != nil {
		return h.faults
	}
	if h.checkRequests(); h.faults != nil {
		return h.faults
	}
	r.checkTiming(h)
	r.trail.check(h, result)
	h.checkOffLimits()
	h.checkGuarantees()
	h.checkWholeApps()
	h.checkRoom()
	h.checkCaps()
	h.checkNoneDieEarly()
	h.checkNoneCouldBeSpared()
	h.checkMessages()
	h.checkPlacement()
	h.checkNumbers()
	return h.faults
}

// aNumber is an amount or a length of time. The digits of an id such as n1 are neither.
var aNumber = regexp.MustCompile(`(^|[ (])-?\d+([dhms]\d*)*([ ,;.)]|$)`)

func hasNumbers(message string) bool { return aNumber.MatchString(message) }

func TestAnIdIsNoNumber(t *testing.T) {
	for message, want := range map[string]bool{"on node n1 for app2/r3.": false, "needs 4 on n1.": true, "the least work (2h5m).": true} {
		if hasNumbers(message) != want {
			t.Errorf("hasNumbers(%q) is not %t", message, want)
		}
	}
}

func (h *hearing) readEvents() {
	seen := map[string]bool{}
	for _, e := range h.decision.Events {
		r, known := h.run(e.Container)
		h.require(known && !seen[e.Container], "%s is unknown or has two events", e.Container)
		h.require(e.Message != "", "%s has no message", e.Container)
		seen[e.Container] = true
		if known && (e.Type == wire.Warn || e.Type == wire.Kill) {
			h.require(hasNumbers(e.Message), "the reason for %s has no numbers: %s", e.Container, e.Message)
			h.require(e.App == r.app.ID && e.Queue == r.app.Queue && e.Node == r.Node, "%s is misdescribed", e.Container)
			h.orders[e.Container] = e
			h.victims = append(h.victims, r)
		}
	}
}

// gathers is set for a claim whose request is still listed as unserved.
func gathers(c wire.Claim) bool { return !c.GatheringSince.IsZero() }

// checkRequests wants every pending container either claimed or explained.
func (h *hearing) checkRequests() {
	answered := map[string]int64{}
	h.claimsOn = map[string][]sizedClaim{}
	for _, c := range h.decision.Claims {
		if h.moves(c) {
			h.checkMove(c)
			continue
		}
		app, request, known := h.request(c.App, c.Request)
		request = wayOf(request, c.Alternative)
		h.require(known && h.admits(app, h.node(c.Node), request), "%s/%s may not run on %s", c.App, c.Request, c.Node)
		h.require(c.Count > 0 && c.Ready >= 0 && c.Ready <= c.Count, "%s/%s has %d of %d ready", c.App, c.Request, c.Ready, c.Count)
		for _, id := range c.Victims {
			h.require(h.orders[id].Container == id, "%s is a victim of %s/%s with no event", id, c.App, c.Request)
		}
		if h.require(!c.Gathering || (c.Ready < c.Count && len(c.Victims) == 0), "%s/%s gathers, and is ready or has victims", c.App, c.Request); gathers(c) {
			h.require(h.Time.Sub(request.PendingSince) >= time.Duration(h.policy.GatherAfter) && h.policy.GatherLimit > 0 || app.MinContainers > 0,
				"%s/%s gathers too soon", c.App, c.Request)
			continue
		}
		answered[c.App+"/"+c.Request] += c.Count
		h.claimsOn[c.Node] = append(h.claimsOn[c.Node], sizedClaim{c, request.Resources})
	}
	for _, u := range h.decision.Unserved {
		h.require(hasNumbers(u.Message) || u.Reason == wire.Blocked, "the reason for %s/%s has no numbers: %s", u.App, u.Request, u.Message)
		h.require((u.Reason == wire.OverBudget) == (u.Budget != "") && strings.Contains(u.Message, u.Budget), "%s/%s names the budget %q", u.App, u.Request, u.Budget)
		h.require(u.Until.IsZero() || u.Until.After(h.Time), "%s/%s is told to wait for the past", u.App, u.Request)
		answered[u.App+"/"+u.Request] += u.Count
	}
	if every(h.policy.Selectors, byAmount) {
		h.require(len(answered) == 0, "claims or unserved requests with no claim selector")
		return
	}
	for i := range h.Apps {
		for _, request := range h.requestsOf(&h.Apps[i]) {
			key := h.Apps[i].ID + "/" + request.ID
			dropped := slices.ContainsFunc(h.decision.Events, func(e wire.Event) bool { return e.Container == request.ID })
			h.require(answered[key] == countOf(request) && !dropped || answered[key] == 0 && dropped || h.policy.ObserveOnly,
				"%d of the %d containers of %s are claimed or explained (unreserved: %t)", answered[key], countOf(request), key, dropped)
		}
	}
}

func (r *referee) checkTiming(h *hearing) {
	unheard := h.Time.After(r.validUntil) || h.Epoch > r.epoch
	open := map[string]announcement{}
	for _, c := range h.runs {
		before, warned := r.announced[c.ID]
		warned = warned && c.live() && before.App == c.app.ID && before.Node == c.Node && !c.StartedAt.After(before.first)
		e, _ := find(h.decision.Events, func(e wire.Event) bool { return e.Container == c.ID })
		if _, ordered := h.orders[c.ID]; !ordered {
			h.require(warned == (e.Type == wire.Cancel), "%s: open before: %t, but its event is %q", c.ID, warned, e.Type)
			continue
		}
		grace := h.grace(c, e.Selector)
		switch {
		case (!warned || unheard) && e.Type == wire.Kill:
			h.require(grace == 0, "%s is killed with no warning that anyone heard", c.ID)
		case !warned || unheard:
			h.require(!e.Deadline.Before(h.Time.Add(grace)), "%s gets less than its grace of %s", c.ID, grace)
		case e.Type == wire.Warn:
			h.require(e.Deadline.After(h.Time), "%s is warned of a deadline that has passed", c.ID)
			h.require(before.Type == wire.Warn || h.Applied != nil, "the kill of %s became a warning", c.ID)
		}
		if warned && before.Type == wire.Warn {
			h.require(e.Type == wire.Warn || !h.Time.Before(before.Deadline), "%s is killed before its deadline", c.ID)
			h.require(e.Type == wire.Kill || !e.Deadline.Before(before.Deadline), "the deadline of %s moved earlier", c.ID)
		}
		h.require(!e.Repeat || warned && before.Type == e.Type, "%s is wrongly called a repeat", c.ID)
		if !warned {
			before.first = slices.MaxFunc([]time.Time{h.Time, c.StartedAt}, time.Time.Compare)
		}
		open[c.ID] = announcement{e, before.first}
	}
	r.validUntil, r.epoch, r.announced = h.decision.ValidUntil, h.Epoch, open
}

func (h *hearing) taken(r run) bool { return slices.Contains(h.victims, r) }

// unit is what goes, or is put back, together with a victim.
func (h *hearing) unit(v run) []run {
	all := h.liveRuns(v.app)
	if every(all, h.taken) && (v.app.MinContainers > 0 || slices.ContainsFunc(all, func(r run) bool { return r.Master })) {
		return all
	}
	return []run{v}
}

func (h *hearing) checkOffLimits() {
	h.require(h.withinBudgets(h.victims), "a budget is overspent")
	for _, v := range h.victims {
		h.require(v.live() && !h.shielded(v), "%s is off limits, or is not running", v.ID)
		e := h.orders[v.ID]
		h.require(!every(h.unit(v), h.young) || e.Selector == "drain", "%s is younger than minRuntime", v.ID)
		h.require((e.MoveTo != "") == (e.Selector == "compact" && !v.opportunistic()), "%s is taken by %s, to move to %q", v.ID, e.Selector, e.MoveTo)
		h.require(e.MoveTo == "" || slices.ContainsFunc(h.claimsOn[e.MoveTo], func(c sizedClaim) bool { return c.Request == v.ID }), "no room is held for %s to move to", v.ID)
		if claimant := h.orders[v.ID].For; claimant != nil {
			_, request, _ := h.request(claimant.App, claimant.Request)
			h.require(!h.fencedOff(claimant.Queue, v.app.Queue), "%s is taken from beyond a fence", v.ID)
			h.require(h.mayPreempt(request), "%s is taken for a request that may not preempt", v.ID)
		}
	}
}

// claimed adds up the claims under a queue.
func (h *hearing) claimed(queue, partition string) wire.Resources {
	total := wire.Resources{}
	for _, c := range h.decision.Claims {
		if _, request, _ := h.request(c.App, c.Request); h.within(c.Queue, queue) && request.Partition == partition && !gathers(c) && !h.moves(c) {
			addTo(total, wayOf(request, c.Alternative).Resources, c.Count)
		}
	}
	return total
}

func (h *hearing) checkGuarantees() {
	forOthers := func(v run) bool {
		claimant := h.orders[v.ID].For
		return !v.opportunistic() && claimant != nil && claimant.Queue != v.app.Queue && h.orders[v.ID].MoveTo == ""
	}
	for _, v := range h.victims {
		leaf, e := v.app.Queue, h.orders[v.ID]
		if byAmount(e.Selector) && !v.opportunistic() {
			over := func(r string) bool {
				return h.used(leaf, v.partition)[r] > division{h.model, v.partition, r}.guarantee(leaf)
			}
			h.require(slices.ContainsFunc(held(v.Resources), over), "%s is taken from a queue within its guarantee", v.ID)
		}
		if e.Selector == "priority" && forOthers(v) {
			theirs, mine := h.apart(leaf, e.For.Queue), h.apart(e.For.Queue, leaf)
			h.require(h.queue(theirs[len(theirs)-1]).Priority < h.queue(mine[len(mine)-1]).Priority, "%s is taken for a queue that is no higher", v.ID)
			continue
		}
		if !forOthers(v) || (h.policy.ReclaimUngoverned && !slices.ContainsFunc(held(v.Resources), func(r string) bool { return h.governed(v.partition, r) })) {
			continue
		}
		// An app that goes whole is judged in the claim's partition, and loses what it runs elsewhere too.
		if _, request, _ := h.request(e.For.App, e.For.Request); request.Partition != v.partition {
			h.require(slices.ContainsFunc(h.unit(v), func(r run) bool { return r.partition == request.Partition }),
				"%s is taken for a claim in another partition", v.ID)
			continue
		}
		// What a queue strands counts only against a container that strands something itself.
		strands := func(v run) bool {
			return h.orders[v.ID].Selector == "fit" && slices.ContainsFunc(h.unit(v), func(c run) bool {
				return slices.ContainsFunc(resourceNames, func(r string) bool {
					return h.governed(c.partition, r) && h.strands(c.Resources, h.node(c.Node), r).Sign() > 0
				})
			})
		}
		borrows := func(queue, side string, used wire.Resources, strands bool) bool {
			return held(h.stated(queue, v.partition)) == nil || slices.ContainsFunc(resourceNames, func(r string) bool {
				if strands {
					used[r] += roundDown(h.strandedBy(queue, v.partition, r, nil))
				}
				return h.governed(v.partition, r) && used[r] > h.guaranteeOutside(queue, side, v.partition, r)
			})
		}
		theirs := h.apart(leaf, e.For.Queue)
		for _, queue := range theirs {
			h.require(borrows(queue, theirs[len(theirs)-1], h.inUse(queue, v.partition), strands(v)), "%s is taken though %s is within its guarantee", v.ID, queue)
		}
		lost := filter(h.victims, func(r run) bool {
			return forOthers(r) && r.app.Queue == leaf && r.partition == v.partition && h.orders[r.ID].Selector != "priority"
		})
		h.require(slices.ContainsFunc(lost, func(last run) bool {
			used, unit := h.claimed(leaf, v.partition), h.unit(last)
			addTo(used, h.total(leaf, v.partition, func(r run) bool {
				return r.live() && !r.opportunistic() && (!slices.Contains(lost, r) || slices.Contains(unit, r))
			}), 1)
			apart := h.apart(leaf, h.orders[last.ID].For.Queue)
			return borrows(leaf, apart[len(apart)-1], used, strands(last))
		}), "%s goes on losing containers once it is within its guarantee", leaf)
	}
}

func (h *hearing) checkWholeApps() {
	for i := range h.Apps {
		app := &h.Apps[i]
		all := h.liveRuns(app)
		lost := filter(all, func(r run) bool { return h.taken(r) && !byAmount(h.orders[r.ID].Selector) })
		left := int64(len(all) - len(filter(all, h.taken)))
		headless := slices.ContainsFunc(lost, func(r run) bool { return r.Master })
		broken := lost != nil && int64(len(all)-len(lost)) < app.MinContainers
		h.require(left == 0 || !headless && !broken, "%d containers of %s are left with no master, or too few", left, app.ID)

		var claimed, ready int64
		for _, c := range h.decision.Claims {
			if c.App == app.ID && !gathers(c) && !h.moves(c) {
				claimed, ready = claimed+c.Count, ready+c.Ready
			}
		}
		stay := int64(len(all) - len(lost))
		h.require(claimed == 0 || stay+claimed >= app.MinContainers, "the claims of gang %s leave it short", app.ID)
		h.require(ready == 0 || int64(len(all))+ready >= app.MinContainers, "only part of gang %s is ready", app.ID)
	}
}

// shortOn lists the nodes on which the claims do not fit the room.
func (h *hearing) shortOn(roomOn func(node string) wire.Resources, count func(wire.Claim) int64) (nodes []string) {
	for _, node := range slices.Sorted(maps.Keys(h.claimsOn)) {
		asked := wire.Resources{}
		for _, c := range h.claimsOn[node] {
			addTo(asked, c.size, count(c.Claim))
		}
		if !covers(roomOn(node), asked) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// wanting lists the nodes and the maxima that the claims would overflow if just these victims went.
func (h *hearing) wanting(victims []run) []string {
	wanting := h.shortOn(func(node string) wire.Resources { return h.freeWithout(node, victims) }, func(c wire.Claim) int64 { return c.Count })
	for _, share := range h.decision.Shares {
		maximum := h.maximum(share.Queue, share.Partition)
		if maximum == nil {
			continue
		}
		claimed := h.claimed(share.Queue, share.Partition)
		stays := h.total(share.Queue, share.Partition, func(r run) bool {
			return r.live() && !r.opportunistic() && (!slices.Contains(victims, r) || h.orders[r.ID].MoveTo != "")
		})
		for _, r := range slices.Sorted(maps.Keys(maximum)) {
			if claimed[r] > 0 && stays[r]+claimed[r] > maximum[r] {
				wanting = append(wanting, "the max of "+share.Queue)
			}
		}
	}
	return wanting
}

func (h *hearing) checkCaps() {
	var claims []earlierClaim
	for _, c := range filter(h.decision.Claims, func(c wire.Claim) bool { return !h.moves(c) }) {
		app, request, _ := h.request(c.App, c.Request)
		claims = append(claims, earlierClaim{app: app, request: wayOf(request, c.Alternative), count: c.Count})
	}
	h.require(h.withinCaps(claims), "the claims pass a cap")
}

// checkNoneDieEarly lets a victim die before the end that its claim waits for only if another claim may need it sooner.
func (h *hearing) checkNoneDieEarly() {
	for _, c := range h.decision.Claims {
		for _, id := range c.Victims {
			e := h.orders[id]
			h.require(!e.Deadline.Before(c.ReadyBy) || e.Type == wire.Kill || len(h.decision.Claims) > 1 || c.Count > 1,
				"%s is to die before the end that %s/%s waits for", id, c.App, c.Request)
		}
	}
}

func (h *hearing) checkRoom() {
	// A claim that waits for a known end may have victims that are not warned yet.
	postponed := func(c wire.Claim) bool { return !c.ReadyBy.IsZero() }
	gone := filter(h.runs, func(r run) bool {
		return h.taken(r) || !r.EndsBy.IsZero() || !h.shielded(r) && slices.ContainsFunc(h.decision.Claims, func(c wire.Claim) bool {
			return postponed(c) && (c.Node == r.Node || slices.ContainsFunc(h.path(c.Queue), func(q string) bool { return h.maximum(q, r.partition) != nil }))
		})
	})
	wanting := h.wanting(gone)
	h.require(wanting == nil, "the claims overflow %v", wanting)
	busy := h.shortOn(h.freeNow, func(c wire.Claim) int64 { return c.Ready })
	h.require(busy == nil, "claims are called ready on %v, where the room is not free", busy)
}

func (h *hearing) checkNoneCouldBeSpared() {
	// Nobody dies for a borrower.
	for node := range h.claimsOn {
		h.claimsOn[node] = filter(h.claimsOn[node], func(c sizedClaim) bool { return c.Selector != "lend" || c.Ready > 0 })
	}
	for _, v := range h.victims {
		e := h.orders[v.ID]
		if byAmount(e.Selector) || e.Selector == "drain" {
			continue
		}
		if e.For == nil {
			overfull := func(r run) bool { return held(negated(h.freeNow(r.Node))) != nil }
			h.require(e.Selector == "opportunistic" && slices.ContainsFunc(h.unit(v), overfull), "%s is taken for nobody", v.ID)
			continue
		}
		h.require(slices.ContainsFunc(h.decision.Claims, func(c wire.Claim) bool {
			return c.App == e.For.App && c.Request == e.For.Request && slices.Contains(c.Victims, v.ID)
		}), "%s is no victim of the claim that it names", v.ID)
		unit := h.unit(v)
		others := filter(h.victims, func(r run) bool { return !slices.Contains(unit, r) })
		h.require(h.wanting(others) != nil, "%s could be spared", v.ID)
	}
}

func negated(r wire.Resources) wire.Resources {
	opposite := wire.Resources{}
	addTo(opposite, r, -1)
	return opposite
}

func (h *hearing) checkMessages() {
	told := map[string]bool{}
	for _, m := range h.decision.Messages {
		for _, id := range slices.Concat(m.Strict, m.Fungible.Containers) {
			e := h.orders[id]
			told[id] = true
			h.require(e.App == m.App && byAmount(e.Selector) != slices.Contains(m.Strict, id), "%s is in the wrong part of a message", id)
			h.require(e.Type == wire.Kill || !e.Deadline.Before(m.Deadline), "%s is told a deadline after that of %s", m.App, id)
		}
		for _, action := range m.Actions {
			r, known := h.run(action.Container)
			h.require(known && r.app.ID == m.App && r.live() && !h.shielded(r), "%s is wrongly asked to %s", action.Container, action.Action)
		}
	}
	for _, v := range h.victims {
		h.require(told[v.ID] || h.orders[v.ID].Type == wire.Kill, "the app of %s gets no message", v.ID)
	}
}
