package selector

import (
	"cmp"
	"math"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// intraQueue settles a leaf's own affairs: between its apps' priorities, and between its users.
type intraQueue struct{ claiming }

func newIntraQueue(name string, l *ledger) selector {
	return &intraQueue{claiming{l.plan(), name, l.Policy.Grace}}
}

func (q *intraQueue) run() { q.serve(q) }

func (q *intraQueue) entitlement(u *usage) resource.Table { return u.Fair }

func (q *intraQueue) allowance(*ask) int64 { return math.MaxInt64 }

func (q *intraQueue) licence(a *ask) licence {
	claimant, split := &q.Apps[a.App], q.splitOf(a.Partition, a.leaf)
	tested := q.usage[a.Partition].FairTested(a.held)
	byUser := split.staysWithin(q.census.userOf[a.App], a.size, tested)
	if !byUser && q.census.appRank(a.leaf, claimant.Priority) == 0 {
		return q.opportunisticOnly(a)
	}
	userFirst := q.Policy.IntraQueueOrder == wire.OrderUser
	own := q.opportunisticOnly(a)
	own.key.anchor, own.key.reach, own.under = a.leaf, familyOnly, a.leaf
	// Only what can change the test goes into the key, so that many claimants share a market.
	runs := split.atStart.Row(q.census.userOf[a.App]).Held() != 0
	mayBeOver := runs && a.held != tested
	if mayBeOver || (userFirst && runs) {
		own.key.scope = "user " + claimant.User
	}
	if runs || !userFirst {
		own.key.priority = q.census.standing(a.leaf, claimant.Priority)
	}
	if byUser {
		own.key.tested = tested
	}
	own.test = func(victim *resident, held, lacks resource.Set) resource.Set {
		if victim.leaf != a.leaf {
			return 0
		}
		app := victim.app
		switch owner := &q.Apps[app]; {
		case q.outranks(claimant.Priority, owner.Priority, claimant.User == owner.User):
			return held & lacks
		case !byUser || (mayBeOver && claimant.User == owner.User) || (!userFirst && owner.Priority != claimant.Priority):
			return 0
		}
		over, governed := split.over(q.census.userOf[app]), held&q.usage[a.Partition].Governed
		switch {
		case held&lacks&^tested != 0:
			// What the claim lacks has no part to be over, so any that the container holds will do.
			return over & cmp.Or(governed, held)
		case governed != 0 && over&governed == 0:
			// Its user could take it straight back, being tested in what is governed.
			return 0
		}
		return over & held & lacks
	}
	return own
}

// outranks reports whether priority alone lets the claimant take from the owner.
func (q *intraQueue) outranks(claimant, owner int64, sameUser bool) bool {
	return owner < claimant && (sameUser || q.Policy.IntraQueueOrder == wire.OrderPriority)
}

func (q *intraQueue) byPriority(a *ask, app int32) bool {
	return q.outranks(q.Apps[a.App].Priority, q.Apps[app].Priority, q.Apps[a.App].User == q.Apps[app].User)
}

func (q *intraQueue) accuse(a *ask, app int32, because int) {
	q.text.Add("in queue ", a.claimant.Queue, ", ")
	if q.byPriority(a, app) {
		q.text.Add("app ", q.Apps[app].ID, " has priority ").Number(q.Apps[app].Priority)
	} else {
		q.sayUser(a, app, because)
	}
}

func (q *intraQueue) plead(a *ask, victimApp int32, prefer resource.Set) int {
	if q.Apps[victimApp].Queue != a.leaf || q.byPriority(a, victimApp) || prefer == 0 {
		q.text.Add("app ", a.claimant.App, " has priority ").Number(q.Apps[a.App].Priority).Add(" and ")
		return -1
	}
	q.sayUser(a, a.App, prefer.First())
	q.text.Add(" and ")
	return prefer.First()
}

func (q *intraQueue) sayUser(a *ask, app int32, r int) {
	split, user := q.splitOf(a.Partition, a.leaf), q.census.userOf[app]
	q.text.Add(`user "`, q.Apps[app].User, `" uses `).Number(split.atStart.Row(user)[r]).Add(" ", q.Resources[r]).
		Add(" of an even part of ").Number(split.parts.Row(user)[r])
}
