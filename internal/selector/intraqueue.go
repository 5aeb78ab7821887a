package selector

import (
	"cmp"
	"math"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/wire"
)

// intraQueue settles a leaf's own affairs: between its apps' priorities, and between its users.
type intraQueue struct{ base }

func intraQueueRule(b base) claim.Rule {
	q := &intraQueue{b}
	return claim.Rule{Entitled: q.entitled, Permission: q.permission, Outright: q.outright, SayOwner: q.sayOwner, SayClaimant: q.sayClaimant}
}

func (q *intraQueue) entitled(r *plan.Request, _ bool) int64 {
	if q.plan.Queues[r.Leaf].NoIntraQueue {
		return 0
	}
	return math.MaxInt64
}

func (q *intraQueue) permission(r *plan.Request) search.Permission {
	l := q.within(r)
	// A gang is tested whole, or the user rule would let in one that it then takes out again.
	size := q.plan.WithGang(r)
	l.fromSpare = q.startsFromNothing(r) && l.users.HasSpare(l.user, l.priority)
	if tested := q.plan.Usage[r.Partition].FairTested(size.Held()); l.users.StaysWithin(l.user, size, tested) {
		l.byUserRule, l.tested = true, tested
	} else if q.costs.AppsBelow(r.Leaf, l.priority) == 0 && !l.fromSpare {
		return nil
	}
	// Claimants share more where the user cannot change an answer.
	if l.users.AtStart.Row(l.user).Held() == 0 || (!l.userFirst && !l.byUserRule && !l.fromSpare) {
		l.user = cluster.None
	}
	return l
}

// outright reaches the jobs that the team has ranked lower itself.
func (q *intraQueue) outright(r *plan.Request) search.Permission {
	l := q.within(r)
	if q.costs.AppsBelow(r.Leaf, l.priority) == 0 {
		return nil
	}
	if !l.userFirst || l.users.AtStart.Row(l.user).Held() == 0 {
		l.user = cluster.None
	}
	return l
}

// startsFromNothing reports whether r's app runs nothing, and its claims are not yet enough for it to start.
func (q *intraQueue) startsFromNothing(r *plan.Request) bool {
	return q.plan.Running(r.App) == 0 && q.plan.App(r.App).Claimed < max(q.plan.Apps[r.App].MinContainers, 1)
}

func (q *intraQueue) within(r *plan.Request) ownLeaf {
	users := q.plan.Users(r.Partition, r.Leaf)
	return ownLeaf{
		plan: q.plan, users: users, leaf: r.Leaf, governed: q.plan.Usage[r.Partition].Governed,
		user: users.Of(r.App), priority: q.plan.Apps[r.App].Priority, userFirst: q.plan.Policy.IntraQueueOrder == wire.OrderUser,
	}
}

// ownLeaf is the permission to take from the claimant's own leaf.
type ownLeaf struct {
	plan     *plan.Plan
	users    *plan.Users
	leaf     int32
	governed resource.Set
	// user and priority are the claimant's.
	user      int32
	priority  int64
	userFirst bool
	// byUserRule is set if the claimant's user stays within its part in the tested resources.
	byUserRule bool
	tested     resource.Set
	// fromSpare is set if it may take what its user's gangs of the same priority run beyond their minimums.
	fromSpare bool
}

func (l ownLeaf) Family() int32 { return l.leaf }

// Shared leaves the priority out: claimants come in falling priority, so what one cannot take, the next cannot.
func (l ownLeaf) Shared() []search.Permission {
	l.priority, l.fromSpare = math.MaxInt64, false
	anyUser, ownUser := l, l
	anyUser.user = cluster.None
	ownUser.byUserRule, ownUser.tested = false, 0
	switch {
	case !l.userFirst || l.user == cluster.None:
		return []search.Permission{anyUser}
	case !l.byUserRule:
		return []search.Permission{ownUser}
	}
	return []search.Permission{anyUser, ownUser}
}

// outranks reports whether priority alone lets the claimant take from an app.
func (l *ownLeaf) outranks(app int32) bool {
	return l.plan.Apps[app].Priority < l.priority && (!l.userFirst || l.users.Of(app) == l.user)
}

// yields reports whether an app gives up the containers that it can do without.
func (l *ownLeaf) yields(app int32) bool {
	return l.fromSpare && l.plan.Apps[app].MinContainers > 0 && l.plan.Apps[app].Priority == l.priority && l.users.Of(app) == l.user
}

// userOver is the resources in which the user rule lets the claimant take from an app.
func (l *ownLeaf) userOver(app int32, before *search.Losses) (over resource.Set) {
	if !l.byUserRule || (!l.userFirst && l.plan.Apps[app].Priority != l.priority) {
		return 0
	}
	user := l.users.Of(app)
	for r := 0; r < len(l.plan.Resources) && user != l.user; r++ {
		if !before.UseUp(l.users.PastLargestPart(user, r), r, func(loss *search.Loss) bool { return l.users.Of(loss.App) == user }) {
			over = over.With(r)
		}
	}
	return over
}

func (l ownLeaf) Reaches(app int32) bool {
	return l.plan.Apps[app].Queue == l.leaf && (l.outranks(app) || l.yields(app) || l.userOver(app, nil) != 0)
}

func (l ownLeaf) Over(victim search.Loss, held, lacks resource.Set, before *search.Losses) resource.Set {
	if victim.Leaf != l.leaf {
		return 0
	}
	if l.outranks(victim.App) || (l.yields(victim.App) && !victim.Whole) {
		return held & lacks
	}
	switch over, governed := l.userOver(victim.App, before), (held|victim.Amount.Held())&l.governed; {
	case victim.ForMaster && l.user != cluster.None && l.overshoots(victim, before):
		return 0
	case held&lacks&^l.tested != 0:
		// What the claim lacks has no part to be over, so any that the container holds will do.
		return over & cmp.Or(governed, held)
	case governed != 0 && over&governed == 0:
		// Its user could take it straight back, being tested in what is governed.
		return 0
	default:
		return over & held & lacks
	}
}

// overshoots reports whether a loss leaves its user with less than the claimant's has. An app that
// needs only its master to start again would then take its part back, grow past it, and be taken again.
func (l *ownLeaf) overshoots(victim search.Loss, before *search.Losses) bool {
	user := l.users.Of(victim.App)
	for r := range (victim.Amount.Held() & l.tested).All() {
		spare := l.users.Running(user)[r] - victim.Amount[r] - l.users.AtStart.Row(l.user)[r]
		if before.UseUp(spare+1, r, func(loss *search.Loss) bool { return l.users.Of(loss.App) == user }) {
			return true
		}
	}
	return false
}

func (q *intraQueue) sayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	text.Add("in queue ", r.Claimant.Queue, ", ")
	if l := q.within(r); l.outranks(app) {
		text.Add("app ", q.plan.Apps[app].ID, " has priority ").Number(q.plan.Apps[app].Priority)
	} else if l.users.Of(app) == l.user {
		text.Add("app ", q.plan.Apps[app].ID, " runs ").Number(q.plan.Running(app)).Add(" containers and needs only ").Number(q.plan.Apps[app].MinContainers)
	} else {
		q.sayUser(text, r, app, because)
	}
}

func (q *intraQueue) sayClaimant(text *round.Text, r *plan.Request, victimApp int32, prefer resource.Set) int {
	if l := q.within(r); q.plan.Apps[victimApp].Queue != r.Leaf || l.outranks(victimApp) || prefer == 0 {
		text.Add("app ", r.Claimant.App, " has priority ").Number(l.priority).Add(" and ")
		return -1
	} else if l.users.Of(victimApp) == l.user {
		text.Add("app ", r.Claimant.App, " of the same user and priority runs nothing and ")
		return -1
	}
	in := cmp.Or(r.Quota.Tested&prefer, r.Quota.Tested, prefer).First()
	q.sayUser(text, r, r.App, in).Add(" and ")
	return in
}

func (q *intraQueue) sayUser(text *round.Text, r *plan.Request, app int32, in int) *round.Text {
	users := q.plan.Users(r.Partition, r.Leaf)
	return text.Add(`user "`, q.plan.Apps[app].User, `" uses `, q.plan.Quantity(in, users.AtStart.Row(users.Of(app))[in])).
		Add(" of an even part of ", q.plan.Figure(in, users.Parts.Row(users.Of(app))[in]))
}
