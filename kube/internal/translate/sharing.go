package translate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/wire"
)

// joinSharers makes one gang of the apps whose pods share devices, in a namespace with admission, and charges
// the devices to one of those pods. They come free only when the last has gone, and a team could otherwise keep them.
func (b *builder) joinSharers(cluster Cluster) {
	var pods map[types.UID]*Pod
	for _, claim := range slices.SortedFunc(slices.Values(cluster.DeviceClaims), func(x, y *DeviceClaim) int { return strings.Compare(x.Name, y.Name) }) {
		if !claim.shared || !b.Admitting[claim.Namespace] || !slices.ContainsFunc(claim.allocated, func(id deviceID) bool { return b.devices.resourceOf[id] != "" }) {
			continue
		}
		if pods == nil {
			pods = make(map[types.UID]*Pod, len(cluster.Pods))
			for _, pod := range cluster.Pods {
				pods[pod.UID] = pod
			}
		}
		var users []*Pod
		for _, uid := range claim.users {
			if pod := pods[uid]; pod != nil && pod.Node != "" && !pod.Finished {
				users = append(users, pod)
			}
		}
		if len(users) == 0 {
			continue
		}
		// While one of them is not stopping, the devices are not coming free.
		holder := users[max(slices.IndexFunc(users, func(pod *Pod) bool { return !pod.Stopping() }), 0)]
		b.devices.held[holder.UID], b.charged[claim] = append(b.devices.held[holder.UID], claim), true
		for _, pod := range users {
			x, y := b.sharedApp(b.membership(holder).App), b.sharedApp(b.membership(pod).App)
			b.sharers[x], b.sharers[y] = min(x, y), min(x, y)
		}
	}
}

// sharedApp is the app that an app's running pods are counted in.
func (b *builder) sharedApp(id string) string {
	for b.sharers[id] != "" && b.sharers[id] != id {
		id = b.sharers[id]
	}
	return id
}

const sharedDevices = "/ResourceClaims"

// IsSharedDevices reports whether an app's containers are claims that pods share, and not pods.
func IsSharedDevices(app string) bool {
	return strings.HasSuffix(app, sharedDevices) && strings.Count(app, "/") == 1
}

// addSharedDevices counts any other claim that several pods use toward their queue. It is
// protected, because its devices come free only when the last of them has gone.
func (b *builder) addSharedDevices(cluster Cluster) {
	var nodeOf map[poolID]string
	for _, claim := range cluster.DeviceClaims {
		resources := wire.Resources{}
		if claim.shared && !b.charged[claim] {
			b.devices.addAllocated(resources, claim)
		}
		if len(resources) == 0 {
			continue
		}
		if nodeOf == nil {
			nodeOf = map[poolID]string{}
			for _, s := range b.devices.slices {
				nodeOf[s.pool] = max(nodeOf[s.pool], s.node)
			}
		}
		counted := slices.IndexFunc(claim.allocated, func(id deviceID) bool { return b.devices.resourceOf[id] != "" })
		name := nodeOf[claim.allocated[counted].poolID]
		if node, ok := b.nodes.byName[name]; ok && !b.nodes.nodes[node].dead {
			app := b.app(claim.Namespace + sharedDevices)
			app.Queue, app.User = b.config.Queue(claim.Namespace), claim.Namespace
			app.Containers = append(app.Containers, wire.Container{
				ID: ownerID(claim.Namespace, "ResourceClaim", claim.Name), Node: name, Resources: b.resources.fit(resources),
				StartedAt: claim.CreationTimestamp.UTC(), Protected: true,
			})
		}
	}
}
