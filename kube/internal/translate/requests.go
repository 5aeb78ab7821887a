package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/wire"
)

// request is a wire.Request whose nodes are still sets.
type request struct {
	wire.Request
	*Demand
	app *app
	// allowed has the nodes that would take its pods if there were room.
	allowed nodeSet
	// safe is nil, or has the nodes on which the room that a claim makes is sure to be enough. unsafe says why others are not.
	safe   nodeSet
	unsafe string
	// ways are in order of preference. There is at least one.
	ways []way
	// unknown says why its victims might die for nothing.
	unknown string
	// parts have been split off it, a pod each.
	parts []*request
}

// way is one way to run a request's pods.
type way struct {
	resources wire.Resources
	// nodes is nil for any that the request allows.
	nodes nodeSet
}

// reach is what one rule leaves of the nodes. Either set may be nil for all of them.
type reach struct {
	allowed, safe nodeSet
	unsafe        string
}

func (r *request) key() RequestKey { return RequestKey{r.app.ID, r.ID} }

func (r *request) narrow(to reach) {
	if to.allowed != nil {
		r.allowed.InPlaceIntersection(to.allowed)
	}
	if to.safe == nil || to.safe.IsSuperSet(r.allowed) {
		return
	}
	if r.safe == nil {
		r.safe, r.unsafe = to.safe.Clone(), to.unsafe
	}
	r.safe.InPlaceIntersection(to.safe)
}

// settle keeps to the safe nodes if there are any, and otherwise to free room.
func (r *request) settle() {
	switch {
	case r.safe == nil || r.allowed.None():
	case r.safe.IntersectionCardinality(r.allowed) > 0:
		r.allowed.InPlaceIntersection(r.safe)
	default:
		r.doubt(r.unsafe)
	}
}

// doubt leaves the request free room only.
func (r *request) doubt(why string) { r.unknown = cmp.Or(r.unknown, why) }

// refuse leaves the request no node for this round.
func (r *request) refuse(why string) {
	r.allowed.ClearAll()
	r.Obstacle = cmp.Or(r.Obstacle, why)
}

func (r *request) waitTurn() {
	r.refuse("its rules about other pods let it start only after some that are ahead of it")
}

// pieces are the request's parts, or the request itself if it has not been split.
func (r *request) pieces() []*request {
	if len(r.parts) > 0 {
		return r.parts
	}
	return []*request{r}
}

// split gives each of the first pods a request of its own, and has the rest wait their turn.
func (b *builder) split(r *request, most int) []*request {
	if len(r.Pods) == 1 || r.allowed.None() {
		return []*request{r}
	}
	for _, pod := range r.Pods[:min(most, len(r.Pods))] {
		part, demand := *r, *r.Demand
		demand.Pods = []*Pod{pod}
		part.ID, part.Demand, part.allowed, part.parts = digest(r.ID, pod.ID), &demand, r.allowed.Clone(), nil
		r.parts = append(r.parts, &part)
	}
	r.Pods = r.Pods[len(r.parts):]
	r.waitTurn()
	return r.parts
}

// joinWaiting counts into their apps the waiting pods that are to have requests, and returns them, oldest first.
func (b *builder) joinWaiting(waiting []*Pod) []*Pod {
	waiting = slices.DeleteFunc(waiting, func(pod *Pod) bool { return b.queue(pod, &pod.Membership) == "" || b.awaitsWorkload(pod) })
	slices.SortFunc(waiting, func(x, y *Pod) int {
		return cmp.Or(x.CreationTimestamp.Compare(y.CreationTimestamp.Time), cmp.Compare(x.ID, y.ID))
	})
	for _, pod := range waiting {
		b.join(b.app(pod.App), pod, &pod.Membership)
	}
	return waiting
}

// addRequests first narrows each request by what is already placed, and then keeps the requests' claims from clashing.
func (b *builder) addRequests(waiting []*Pod, cluster Cluster) {
	if len(waiting) == 0 {
		return
	}
	b.selected = b.selectPlaced(waiting)
	rules := b.newApartIndex(waiting)
	requests := b.group(waiting, rules, b.newVolumeIndex(cluster, waiting))
	for _, rule := range rules.used {
		b.keepFromPlaced(rule)
	}
	spreadings := b.keepSpread(requests)
	founders := b.keepTogether(requests)

	partitions := b.partitions()
	for _, r := range requests {
		r.settle()
		r.choosePartition(partitions)
	}
	for _, g := range spreadings {
		b.spreadOut(g)
	}
	for _, rule := range rules.used {
		b.keepFromEachOther(rule)
	}
	for _, group := range founders {
		b.found(group)
	}

	var all []*request
	for _, r := range requests {
		if all = append(all, r.parts...); len(r.Pods) > 0 {
			all = append(all, r)
		}
	}
	b.name(all)
	b.list(all)
	b.Snapshot.Nodes = append(b.Snapshot.Nodes, b.madeUp.ballast(slices.Sorted(maps.Keys(partitions)))...)
}

// group makes one request of the waiting pods that are alike, within each app. A
// request's id depends only on what its pods ask for, so it stays while they
// come and go, and the service can keep its claims in place.
func (b *builder) group(waiting []*Pod, rules *apartIndex, volumes *volumeIndex) []*request {
	var requests []*request
	byKey, allowedByRules := map[RequestKey]*request{}, map[string]nodeSet{}
	for _, pod := range waiting {
		app, p := b.apps[pod.App], pod.placement
		disks, devices, parts := volumes.needs(pod), b.devices.needs(pod), rules.partsOf(pod)
		if disks.scarce != "" {
			parts = append(parts, rules.onePerNode(disks.scarce))
		}
		isNew := !b.history.NewSince.IsZero() && pod.CreationTimestamp.After(b.history.NewSince)
		traits := []string{
			p.sizeKey, p.rulesKey, p.unknown, disks.key, devices.key, pod.sizeKey,
			fmt.Sprint(p.tried, p.neverPreempts, isNew, pod.head, p.limit, b.selectsAll(p.attracts, pod)),
		}
		for _, part := range parts {
			traits = append(traits, part.rule.key, strconv.Itoa(int(part.role)))
		}
		key := RequestKey{app.ID, digest(traits...)}
		if r := byKey[key]; r != nil {
			r.Pods = append(r.Pods, pod)
			continue
		}

		if allowedByRules[p.rulesKey] == nil {
			allowedByRules[p.rulesKey] = b.nodes.selected(p).Intersection(b.nodes.tolerated(p))
		}
		r := &request{
			Request: wire.Request{ID: key.Request, Master: pod.head, Duration: wire.Duration(p.limit)},
			Demand:  &Demand{Pods: []*Pod{pod}, Tried: p.tried},
			app:     app, allowed: allowedByRules[p.rulesKey].Clone(), unknown: p.unknown,
		}
		if pod.sizeKey != "" && app.MinContainers == 0 {
			r.doubt("its gang has no valid " + pod.sizeKey)
		}
		disks.apply(r)
		b.devices.apply(r, devices)
		b.keepTracked(r)
		rules.join(r, parts)
		byKey[key], requests = r, append(requests, r)
	}
	return requests
}

// keepTracked cuts a request down to the resources that the snapshot has.
func (b *builder) keepTracked(r *request) {
	for i, w := range r.ways {
		if name, offered := b.resources.untracked(w.resources); !offered {
			r.allowed.ClearAll()
			r.doubt("no node has " + name)
		} else if name != "" {
			r.doubt("it asks for " + name + ", which is not among the " + strconv.Itoa(maxResourceNames) + " resources that are tracked")
		}
		r.ways[i].resources = b.resources.fit(w.resources)
	}
}

// list puts finished requests into the snapshot.
func (b *builder) list(requests []*request) {
	// A gang's victims go together, so one pod in doubt is enough to spare them all.
	blockedGangs, triedGangs := map[*app]string{}, map[*app]bool{}
	for _, r := range requests {
		if r.app.MinContainers == 0 {
			continue
		}
		triedGangs[r.app] = triedGangs[r.app] || r.Tried
		if r.unknown != "" {
			blockedGangs[r.app] = r.unknown
		} else if !r.Tried && r.Pods[0].Nominated != "" {
			blockedGangs[r.app] = "the scheduler is making room for it"
		}
	}
	for _, r := range requests {
		// A gang scheduler such as Volcano calls the members that would fit schedulable, and binds none of them.
		r.Tried, r.Advice = r.Tried || triedGangs[r.app], b.advice(r.app)
		if obstacle := blockedGangs[r.app]; obstacle != "" {
			r.doubt("another pod of its gang is held back: " + obstacle)
		}
		r.Placeable, r.Obstacle = r.Tried && r.unknown == "", cmp.Or(r.Obstacle, r.unknown)
		r.NoPreempt = !r.Placeable
		if r.Pods[0].placement.neverPreempts {
			r.NoPreempt, r.Obstacle = true, cmp.Or(r.Obstacle, "its preemptionPolicy is Never")
		}
		r.PendingSince = r.Pods[0].CreationTimestamp.UTC()
		r.app.Requests = append(r.app.Requests, r.Request)
		b.Requests[r.key()] = r.Demand
	}
}
