package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/wire"
)

// request is a wire.Request whose nodes are still a set.
type request struct {
	wire.Request
	app     *app
	allowed nodeSet
}

// joinWaiting counts into their apps the waiting pods that are to have requests, and returns them, oldest first.
func (b *builder) joinWaiting(waiting []*Pod) []*Pod {
	waiting = slices.DeleteFunc(waiting, func(pod *Pod) bool { return b.queue(pod, pod.Membership) == "" || b.awaitsWorkload(pod) })
	slices.SortFunc(waiting, func(x, y *Pod) int {
		return cmp.Or(x.CreationTimestamp.Compare(y.CreationTimestamp.Time), cmp.Compare(x.ID, y.ID))
	})
	for _, pod := range waiting {
		b.join(pod, pod.Membership, b.queue(pod, pod.Membership))
	}
	return waiting
}

// addRequests groups the waiting pods that are alike, within each app. A
// request's id depends only on what its pods ask for, so it stays while they
// come and go, and the service can keep its claims in place.
func (b *builder) addRequests(waiting []*Pod, cluster Cluster) {
	if len(waiting) == 0 {
		return
	}
	volumes := newVolumeIndex(cluster)
	partitions := b.partitions()
	allowedByRules := map[string]nodeSet{}
	var requests []*request
	blockedGangs := map[*app]string{}
	for _, pod := range waiting {
		app, p := b.apps[pod.App], pod.placement
		reach, unknown := volumes.reach(pod)
		repelled := b.repulsions.matching(pod)
		rules := []string{p.rulesKey}
		for _, volume := range reach {
			rules = append(rules, volume.affinityKey)
		}
		for _, r := range repelled {
			rules = append(rules, r.key)
		}
		rulesKey := digest(rules...)
		unknown = cmp.Or(p.unknown, unknown)
		if pod.sizeKey != "" && app.MinContainers == 0 {
			unknown = "its gang has no valid " + pod.sizeKey
		}
		isNew := !b.history.NewSince.IsZero() && pod.CreationTimestamp.After(b.history.NewSince)
		key := RequestKey{app.ID, digest(p.sizeKey, rulesKey, unknown, fmt.Sprint(p.tried, p.neverPreempts, isNew, pod.head))}
		if demand := b.Requests[key]; demand != nil {
			demand.Pods = append(demand.Pods, pod)
			continue
		}

		allowed := allowedByRules[rulesKey]
		if allowed == nil {
			allowed = b.allowedNodes(p, reach, repelled)
			allowedByRules[rulesKey] = allowed
		}
		if name, offered := b.resources.untracked(pod.resources); !offered {
			allowed, unknown = b.nodes.none(), "no node has "+name
		} else if name != "" {
			unknown = "it asks for " + name + ", which is not among the " + strconv.Itoa(maxResourceNames) + " resources that are tracked"
		}
		demand := &Demand{Pods: []*Pod{pod}, Tried: p.tried, Placeable: p.tried && unknown == "", Obstacle: unknown}
		if p.neverPreempts {
			demand.Obstacle = cmp.Or(unknown, "its preemptionPolicy is Never")
		}
		if unknown != "" && app.MinContainers > 0 {
			blockedGangs[app] = unknown
		}
		b.Requests[key] = demand
		r := &request{app: app, Request: wire.Request{
			ID: key.Request, Resources: b.resources.fit(pod.resources), Master: pod.head,
			PendingSince: pod.CreationTimestamp.UTC(), NoPreempt: !demand.Placeable || p.neverPreempts,
		}}
		r.Partition, r.allowed = choosePartition(partitions, app.Queue, r.Resources, allowed)
		requests = append(requests, r)
	}

	b.nameNodes(requests, partitions)
	for _, r := range requests {
		demand := b.Requests[RequestKey{r.app.ID, r.ID}]
		// A gang's victims go together, and this one's room can never all be held.
		if obstacle := blockedGangs[r.app]; obstacle != "" {
			r.NoPreempt, demand.Placeable = true, false
			demand.Obstacle = cmp.Or(demand.Obstacle, "another pod of its gang is held back: "+obstacle)
		}
		r.Count = int64(len(demand.Pods))
		r.app.Requests = append(r.app.Requests, r.Request)
	}
}

func (b *builder) allowedNodes(p *placement, volumes []*Volume, repelled []*repelled) nodeSet {
	set := b.nodes.allowed(p)
	for _, volume := range volumes {
		set.InPlaceIntersection(b.nodes.matching(volume.affinity))
	}
	for _, r := range repelled {
		set.InPlaceDifference(b.nodes.labelled(r.topology, slices.Collect(maps.Keys(r.domains))...))
	}
	return set
}

// volumeIndex has the volume behind each claim that the bridge can reason about.
type volumeIndex map[types.NamespacedName]*Volume

func newVolumeIndex(cluster Cluster) volumeIndex {
	byName := make(map[string]*Volume, len(cluster.Volumes))
	for _, volume := range cluster.Volumes {
		byName[volume.Name] = volume
	}
	x := volumeIndex{}
	for _, claim := range cluster.VolumeClaims {
		if volume := byName[claim.volume]; volume != nil && !volume.zonedByLabel {
			x[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = volume
		}
	}
	return x
}

// reach returns the pod's volumes that only some nodes can reach.
func (x volumeIndex) reach(pod *Pod) (volumes []*Volume, unknown string) {
	for _, claim := range pod.placement.volumeClaims {
		switch volume := x[types.NamespacedName{Namespace: pod.Namespace, Name: claim}]; {
		case volume == nil:
			unknown = "one of its PersistentVolumeClaims is unbound, is ReadWriteOncePod, or has a volume that gives its zone only as a label"
		case volume.affinity != nil:
			volumes = append(volumes, volume)
		}
	}
	return volumes, unknown
}
