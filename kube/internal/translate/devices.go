package translate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/ptr"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

const (
	// selectorBudget is the work that one namespace's device selectors may cause in a round, in
	// CEL's units of cost. Results are kept, so a large cluster takes a few rounds to learn a new selector.
	selectorBudget = 1_000_000
	// evaluationCost is what a selector costs for one device, besides what CEL counts.
	evaluationCost = 20
	// keptSelections bounds the results that one slice keeps.
	keptSelections = 64
)

var programs = sync.OnceValue(func() *cel.Cache {
	return cel.NewCache(256, cel.Features{EnableConsumableCapacity: true})
})

// deviceFilter is CEL expressions that a device must all pass.
type deviceFilter struct {
	key         string
	expressions []string
}

func newDeviceFilter(selectors []resourcev1.DeviceSelector) deviceFilter {
	var expressions []string
	for _, selector := range selectors {
		if selector.CEL != nil {
			expressions = append(expressions, selector.CEL.Expression)
		}
	}
	return deviceFilter{digest(expressions...), expressions}
}

// DeviceClass is what the bridge keeps of a DeviceClass.
type DeviceClass struct {
	metav1.ObjectMeta
	filter deviceFilter
	// extended is the extended resource that its devices stand behind, if any.
	extended string
}

// NewDeviceClass keeps what the bridge needs of a DeviceClass.
func NewDeviceClass(class *resourcev1.DeviceClass) *DeviceClass {
	return &DeviceClass{identity(class), newDeviceFilter(class.Spec.Selectors), ptr.Deref(class.Spec.ExtendedResourceName, "")}
}

// DeviceSlice is what the bridge keeps of a ResourceSlice.
type DeviceSlice struct {
	metav1.ObjectMeta
	pool       poolID
	generation int64
	// node is empty for devices that several nodes can reach.
	node    string
	devices []resourcev1.Device

	mu         sync.Mutex
	selections map[string]deviceSelection
}

type poolID struct{ driver, pool string }

type deviceID struct {
	poolID
	name string
}

// deviceSelection is the devices of a slice that pass a filter.
type deviceSelection struct {
	passed *bitset.BitSet
	// failed is true if an expression gave an error, for which the scheduler gives up on the pod.
	failed bool
}

// NewDeviceSlice keeps what the bridge needs of a ResourceSlice.
func NewDeviceSlice(slice *resourcev1.ResourceSlice) *DeviceSlice {
	spec := &slice.Spec
	return &DeviceSlice{
		ObjectMeta: identity(slice), pool: poolID{spec.Driver, spec.Pool.Name}, generation: spec.Pool.Generation,
		node: ptr.Deref(spec.NodeName, ""), devices: spec.Devices, selections: map[string]deviceSelection{},
	}
}

// selected tries a filter on some devices, or with nil on all. The key must name both.
// It gives up when a budget, if there is one, is spent.
func (s *DeviceSlice) selected(key string, filter deviceFilter, among *bitset.BitSet, budget *int64) (deviceSelection, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.selections[key]; ok {
		return known, true
	}
	found := deviceSelection{passed: bitset.New(uint(len(s.devices)))}
	for i := range s.devices {
		d, passes := &s.devices[i], among == nil || among.Test(uint(i))
		for _, expression := range filter.expressions {
			if !passes {
				break
			}
			if budget != nil && *budget <= 0 {
				return deviceSelection{}, false
			}
			program := programs().GetOrCompile(expression)
			if program.Error != nil {
				passes, found.failed = false, true
				break
			}
			matches, details, err := program.DeviceMatches(context.Background(), cel.Device{
				Driver: s.pool.driver, AllowMultipleAllocations: d.AllowMultipleAllocations, Attributes: d.Attributes, Capacity: d.Capacity,
			})
			passes, found.failed = matches, found.failed || err != nil
			if budget != nil {
				*budget -= evaluationCost + int64(ptr.Deref(details.ActualCost(), 0))
			}
		}
		found.passed.SetTo(uint(i), passes)
	}
	if len(s.selections) == keptSelections {
		clear(s.selections)
	}
	s.selections[key] = found
	return found, true
}

func (s *DeviceSlice) ofClass(class *DeviceClass) deviceSelection {
	found, _ := s.selected(class.filter.key, class.filter, nil, nil)
	return found
}

// deviceIndex counts the devices of nodes as resources. A device is in one resource
// however many classes select it, so that no choice of class escapes a quota.
type deviceIndex struct {
	nodes   *nodeIndex
	classes map[string]*DeviceClass
	// extended has the class behind each extended resource, and is empty where the cluster shows no sign of that feature.
	extended map[string]*DeviceClass
	// names has the resources that devices are counted in.
	names map[string]bool
	// slices are the current ones, and resourceOf has an entry for each of their devices that is counted.
	slices     []*DeviceSlice
	resourceOf map[deviceID]string
	// capacity is by node. It leaves out tainted devices.
	capacity []wire.Resources
	claims   map[types.NamespacedName]*DeviceClaim
	// held has the claims that one pod has to itself.
	held map[types.UID][]*DeviceClaim

	// These fill as waiting pods are read.
	users   map[*DeviceClaim]int
	budgets map[string]*int64
	offers  map[string]deviceOffer
}

func newDeviceIndex(cfg *config.Config, nodes *nodeIndex, cluster Cluster) *deviceIndex {
	x := &deviceIndex{
		nodes: nodes, classes: byName(cluster.DeviceClasses), extended: map[string]*DeviceClass{}, names: map[string]bool{},
		resourceOf: map[deviceID]string{}, capacity: make([]wire.Resources, len(nodes.nodes)),
		claims: byPath(cluster.DeviceClaims), held: map[types.UID][]*DeviceClaim{},
		users: map[*DeviceClaim]int{}, budgets: map[string]*int64{}, offers: map[string]deviceOffer{},
	}
	classes := x.rankClasses(cfg, cluster)
	newest := map[poolID]int64{}
	for _, s := range cluster.DeviceSlices {
		newest[s.pool] = max(newest[s.pool], s.generation)
	}
	for _, s := range cluster.DeviceSlices {
		if s.generation == newest[s.pool] {
			x.slices = append(x.slices, s)
			x.count(cfg, s, classes)
		}
	}
	for _, claim := range cluster.DeviceClaims {
		if claim.soleUser != "" {
			x.held[claim.soleUser] = append(x.held[claim.soleUser], claim)
		}
	}
	return x
}

// rankClasses puts first the classes that name a resource, and then the oldest, so that a new class renames nothing.
func (x *deviceIndex) rankClasses(cfg *config.Config, cluster Cluster) []*DeviceClass {
	classes := slices.SortedFunc(slices.Values(cluster.DeviceClasses), func(a, b *DeviceClass) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	var configured, extended, others []*DeviceClass
	for _, class := range classes {
		// Of two classes behind one name the scheduler takes the newer, and then the first by name.
		if rival := x.extended[class.extended]; class.extended != "" && (rival == nil || rival.CreationTimestamp.Before(&class.CreationTimestamp)) {
			x.extended[class.extended] = class
		}
		switch {
		case cfg.Devices[class.Name] != "":
			configured = append(configured, class)
		case class.extended != "":
			extended = append(extended, class)
		default:
			others = append(others, class)
		}
	}
	if len(x.extended) > 0 || slices.ContainsFunc(cluster.DeviceClaims, func(c *DeviceClaim) bool { return c.forExtended }) {
		for _, class := range classes {
			x.extended[resourcev1.ResourceDeviceClassPrefix+class.Name] = class
		}
	}
	return slices.Concat(configured, extended, others)
}

func (x *deviceIndex) count(cfg *config.Config, s *DeviceSlice, classes []*DeviceClass) {
	node, ok := x.nodes.byName[s.node]
	if !ok {
		return
	}
	counted := bitset.New(uint(len(s.devices)))
	for _, class := range classes {
		if counted.All() {
			break
		}
		name := cmp.Or(cfg.Devices[class.Name], class.extended, resourcev1.ResourceDeviceClassPrefix+class.Name)
		for i := range s.ofClass(class).passed.Difference(counted).EachSet() {
			d := &s.devices[i]
			if counted.Set(i); ptr.Deref(d.AllowMultipleAllocations, false) {
				continue
			}
			x.resourceOf[deviceID{s.pool, d.Name}], x.names[name] = name, true
			// A device plugin that offers the same resource is taken to offer the same devices.
			if !tainted(d) && x.nodes.nodes[node].allocatable[name] == 0 {
				if x.capacity[node] == nil {
					x.capacity[node] = wire.Resources{}
				}
				x.capacity[node][name]++
			}
		}
	}
}

func tainted(d *resourcev1.Device) bool {
	return slices.ContainsFunc(d.Taints, func(t resourcev1.DeviceTaint) bool {
		return t.Effect == resourcev1.DeviceTaintEffectNoSchedule || t.Effect == resourcev1.DeviceTaintEffectNoExecute
	})
}

// allocatable is a node's resources with its devices.
func (x *deviceIndex) allocatable(node int) wire.Resources {
	resources := x.nodes.nodes[node].allocatable
	if devices := x.capacity[node]; devices != nil {
		resources = maps.Clone(resources)
		maps.Copy(resources, devices)
	}
	return resources
}

// heldBy is a placed pod's resources with its devices.
func (x *deviceIndex) heldBy(pod *Pod, at uint) wire.Resources {
	claims, node := x.held[pod.UID], x.nodes.nodes[at]
	if len(claims)+len(pod.deviceClaims) == 0 {
		return pod.resources
	}
	resources := maps.Clone(pod.resources)
	if slices.ContainsFunc(claims, func(c *DeviceClaim) bool { return c.forExtended }) {
		maps.DeleteFunc(resources, func(name string, _ int64) bool { return x.extended[name] != nil && node.allocatable[name] == 0 })
	}
	for _, claim := range claims {
		x.addAllocated(resources, claim)
	}
	// A pod that has just been admitted or bound can be seen before its allocation is.
	for _, named := range pod.deviceClaims {
		if claim := x.claims[types.NamespacedName{Namespace: pod.Namespace, Name: named.name}]; claim != nil {
			for _, choices := range claim.wants {
				if p := x.portionOn(at, pod.Namespace, choices); p.amount > 0 {
					resources[p.resource] += p.amount
				}
			}
		}
	}
	return resources
}

// portionOn is what the first of some choices that a node could serve would take there.
func (x *deviceIndex) portionOn(node uint, namespace string, choices []deviceWant) portion {
	for _, want := range choices {
		for _, p := range x.offer(namespace, want).portions {
			if p.nodes.Test(node) {
				return p
			}
		}
	}
	return portion{}
}

func (x *deviceIndex) addAllocated(resources wire.Resources, claim *DeviceClaim) {
	for _, id := range claim.allocated {
		if name := x.resourceOf[id]; name != "" {
			resources[name]++
		}
	}
}
