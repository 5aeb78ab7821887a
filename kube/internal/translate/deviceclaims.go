package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// DeviceClaim is what the bridge keeps of a ResourceClaim.
type DeviceClaim struct {
	metav1.ObjectMeta
	// wants has, for each request of a claim that is not allocated, its choices in order. key is equal for equal wants.
	wants [][]deviceWant
	key   string
	// owner is the pod for which it was made from a template.
	owner   types.UID
	deleted bool

	isAllocated bool
	allocated   []deviceID
	// nodes reach the allocated devices. It is nil if all do.
	nodes *corev1.NodeSelector
	// soleUser is the one pod that has the claim. A claim that more have, or that something else has, is shared.
	soleUser types.UID
	shared   bool
	users    []types.UID
	// forExtended marks a claim that the scheduler made for a pod's extended resources.
	forExtended bool
}

// deviceWant is a number of devices of one class.
type deviceWant struct {
	class  string
	filter deviceFilter
	// count is 0 for all that a node has.
	count int64
	// watches is true for administrative access, which takes no device from anyone.
	watches bool
	// alike are attributes in which the devices must agree.
	alike []resourcev1.FullyQualifiedName
	// intricate is true if it has conditions that no count can express.
	intricate bool
}

// NewDeviceClaim keeps what the bridge needs of a ResourceClaim.
func NewDeviceClaim(claim *resourcev1.ResourceClaim) *DeviceClaim {
	c := &DeviceClaim{
		ObjectMeta: identity(claim), deleted: claim.DeletionTimestamp != nil,
		forExtended: claim.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true",
	}
	if owner := metav1.GetControllerOfNoCopy(claim); owner != nil {
		c.owner = owner.UID
	}
	allocation := claim.Status.Allocation
	if c.isAllocated = allocation != nil; !c.isAllocated {
		for _, request := range claim.Spec.Devices.Requests {
			c.wants = append(c.wants, wantsOf(request, &claim.Spec.Devices))
		}
		c.key = digest(fmt.Sprint(c.wants))
		return c
	}
	c.nodes, c.key = allocation.NodeSelector, digest(allocation.NodeSelector.String(), string(claim.UID))
	for _, result := range allocation.Devices.Results {
		if !ptr.Deref(result.AdminAccess, false) {
			c.allocated = append(c.allocated, deviceID{poolID{result.Driver, result.Pool}, result.Device})
		}
	}
	if users := claim.Status.ReservedFor; len(users) == 1 && users[0].APIGroup == "" && users[0].Resource == "pods" {
		c.soleUser = users[0].UID
	} else {
		c.shared = len(users) > 0
		for _, user := range users {
			c.users = append(c.users, user.UID)
		}
	}
	return c
}

func wantsOf(request resourcev1.DeviceRequest, claim *resourcev1.DeviceClaim) []deviceWant {
	choices, watches := request.FirstAvailable, false
	if e := request.Exactly; e != nil {
		watches = ptr.Deref(e.AdminAccess, false)
		choices = []resourcev1.DeviceSubRequest{
			{DeviceClassName: e.DeviceClassName, Selectors: e.Selectors, AllocationMode: e.AllocationMode, Count: e.Count, Capacity: e.Capacity},
		}
	}
	var wants []deviceWant
	for _, choice := range choices {
		w := deviceWant{class: choice.DeviceClassName, filter: newDeviceFilter(choice.Selectors), watches: watches, intricate: choice.Capacity != nil}
		if choice.AllocationMode != resourcev1.DeviceAllocationModeAll {
			w.count = min(max(choice.Count, 1), maxGangSize)
		}
		for _, c := range claim.Constraints {
			switch {
			case len(c.Requests) > 0 && !slices.Contains(c.Requests, request.Name) && !slices.Contains(c.Requests, request.Name+"/"+choice.Name):
			case c.MatchAttribute != nil && (len(c.Requests) == 1 || len(claim.Requests) == 1):
				w.alike = append(w.alike, *c.MatchAttribute)
			default:
				w.intricate = true
			}
		}
		wants = append(wants, w)
	}
	return wants
}

// podDeviceClaim is one of a pod's claims. The name is empty while a claim has yet to be made from its template.
type podDeviceClaim struct {
	name         string
	fromTemplate bool
}

func podDeviceClaims(pod *corev1.Pod) []podDeviceClaim {
	var claims []podDeviceClaim
	for _, claim := range pod.Spec.ResourceClaims {
		made := slices.IndexFunc(pod.Status.ResourceClaimStatuses, func(s corev1.PodResourceClaimStatus) bool { return s.Name == claim.Name })
		switch {
		case claim.ResourceClaimName != nil:
			claims = append(claims, podDeviceClaim{name: *claim.ResourceClaimName})
		case made < 0:
			claims = append(claims, podDeviceClaim{})
		case pod.Status.ResourceClaimStatuses[made].ResourceClaimName != nil:
			claims = append(claims, podDeviceClaim{*pod.Status.ResourceClaimStatuses[made].ResourceClaimName, true})
		}
	}
	return claims
}

// deviceNeeds is what a waiting pod's claims ask for.
type deviceNeeds struct {
	// key is equal for equal needs.
	key     string
	claims  []*DeviceClaim
	missing bool
	// shared is true if an older waiting pod will bring one of the claims with it.
	shared bool
}

// needs must be asked once for each waiting pod, oldest first.
func (x *deviceIndex) needs(pod *Pod) (n deviceNeeds) {
	for _, named := range pod.deviceClaims {
		claim := x.claims[types.NamespacedName{Namespace: pod.Namespace, Name: named.name}]
		if claim == nil || claim.deleted || named.fromTemplate && claim.owner != pod.UID {
			return deviceNeeds{key: "missing", missing: true}
		}
		if x.users[claim]++; x.users[claim] > 1 && !claim.isAllocated {
			n.shared, n.key = true, n.key+"shared"
		} else {
			n.claims, n.key = append(n.claims, claim), n.key+claim.key
		}
	}
	return n
}

// apply gives a request its ways to run.
func (x *deviceIndex) apply(r *request, n deviceNeeds) {
	pod := r.Pods[0]
	r.ways = []way{{resources: pod.resources}}
	switch {
	case n.missing && len(x.classes) == 0:
		r.doubt("it has dynamic resource claims, and the bridge sees no DeviceClass")
	case n.missing:
		r.refuse("one of its ResourceClaims does not exist yet")
	case n.shared:
		r.doubt("it shares a ResourceClaim, whose place the first pod to start will decide")
	}
	for _, name := range slices.Sorted(maps.Keys(pod.resources)) {
		if x.names[name] || x.extended[name] != nil {
			x.applyExtended(r, name, pod.resources[name])
		}
	}
	for _, claim := range n.claims {
		if claim.isAllocated {
			r.narrow(reach{allowed: x.nodes.matching(claim.nodes)})
		}
		// The scheduler allocates a moment before it binds. Devices that no other pod has are still this one's to claim.
		if claim.isAllocated && !claim.shared && cmp.Or(claim.soleUser, pod.UID) == pod.UID {
			for i := range r.ways {
				r.ways[i].resources = maps.Clone(r.ways[i].resources)
				x.addAllocated(r.ways[i].resources, claim)
			}
		}
		for _, choices := range claim.wants {
			var offers []deviceOffer
			for _, want := range choices {
				offers = append(offers, x.offer(pod.Namespace, want))
			}
			x.choose(r, offers)
		}
	}
}

// applyExtended has an extended resource come from the device plugin of a node that has one, and otherwise from a class.
func (x *deviceIndex) applyExtended(r *request, name string, amount int64) {
	plugged := x.nodes.offering(name)
	offer := deviceOffer{safe: plugged, portions: []portion{{name, amount, plugged}}}
	if class := x.extended[name]; class != nil {
		backed := x.offer(r.Pods[0].Namespace, deviceWant{class: class.Name, filter: newDeviceFilter(nil), count: amount})
		offer.safe, offer.unknown = plugged.Union(backed.safe), backed.unknown
		for _, p := range backed.portions {
			if p.resource == name {
				offer.portions[0].nodes = plugged.Union(p.nodes)
			} else {
				offer.portions = append(offer.portions, portion{p.resource, p.amount, p.nodes.Difference(plugged)})
			}
		}
	}
	for i := range r.ways {
		if r.ways[i].resources = plus(r.ways[i].resources, name, -amount); r.ways[i].resources[name] == 0 {
			delete(r.ways[i].resources, name)
		}
	}
	x.choose(r, []deviceOffer{offer})
}

// choose has a request need one of some offers as well.
func (x *deviceIndex) choose(r *request, offers []deviceOffer) {
	var ways []way
	allowed, unsafe := x.nodes.none(), x.nodes.none()
	for _, offer := range offers {
		if offer.unfinished {
			r.refuse("its device selectors are still being tried on the cluster's devices")
			return
		}
		if r.doubt(offer.unknown); offer.unknown != "" && len(offer.portions) == 0 {
			return
		}
		for _, w := range r.ways {
			for _, p := range offer.portions {
				next := way{w.resources, p.nodes.Intersection(cmp.Or(w.nodes, p.nodes))}
				if p.amount > 0 {
					next.resources = plus(w.resources, p.resource, p.amount)
				}
				if next.nodes.IntersectionCardinality(r.allowed) > 0 && len(ways) <= maxAlternatives {
					ways = append(ways, next)
					allowed.InPlaceUnion(next.nodes)
					unsafe.InPlaceUnion(next.nodes.Difference(offer.safe))
				}
			}
		}
	}
	if len(ways) == 0 {
		if r.allowed.Any() {
			r.refuse("no node that it may use has the devices that it asks for")
		}
		return
	}
	r.ways, r.Devices = ways, true
	r.narrow(reach{allowed, unsafe.Complement(), "freeing any of a node's devices might not free the ones that it asks for"})
}
