package translate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
)

// deviceOffer is what the nodes have for one want.
type deviceOffer struct {
	portions []portion
	// safe has the nodes on which any devices of the resource would do.
	safe    nodeSet
	unknown string
	// unfinished is true when this round's budget for selectors ran out.
	unfinished bool
}

// portion is what a want takes on some nodes.
type portion struct {
	resource string
	amount   int64
	nodes    nodeSet
}

// suitable is the devices of one node that would serve a want.
type suitable struct {
	resource string
	count    int64
	// uneven is true when some sets of them would not.
	uneven bool
	first  *resourcev1.Device
}

func (x *deviceIndex) offer(namespace string, want deviceWant) deviceOffer {
	key := fmt.Sprint(want.class, want.filter.key, want.count, want.watches, want.alike, want.intricate)
	offer, ok := x.offers[key]
	if !ok || offer.unfinished {
		if x.budgets[namespace] == nil {
			x.budgets[namespace] = new(int64(selectorBudget))
		}
		offer = x.findOffer(want, x.budgets[namespace])
		x.offers[key] = offer
	}
	return offer
}

func (x *deviceIndex) findOffer(want deviceWant, budget *int64) deviceOffer {
	offer, class := deviceOffer{safe: x.nodes.none()}, x.classes[want.class]
	if class == nil {
		return offer
	}
	byNode, key := make([]suitable, len(x.nodes.nodes)), class.filter.key+want.filter.key
	var failed, uncounted bool
	for _, s := range x.slices {
		found := s.ofClass(class)
		if failed = failed || found.failed; found.passed.Any() && len(want.filter.expressions) > 0 {
			var done bool
			if found, done = s.selected(key, want.filter, found.passed, budget); !done {
				return deviceOffer{unfinished: true}
			}
			failed = failed || found.failed
		}
		node, local := x.nodes.byName[s.node]
		for i := range found.passed.EachSet() {
			if resource := x.resourceOf[deviceID{s.pool, s.devices[i].Name}]; resource != "" {
				byNode[node].add(want, resource, s.pool.driver, &s.devices[i])
			} else if local || s.node == "" {
				uncounted = true
			}
		}
	}
	switch {
	case failed:
		offer.unknown = "one of its device selectors fails on some device"
		return offer
	case uncounted:
		offer.unknown = "it asks for a device that several pods or several nodes can share, and those are not counted"
		return offer
	}
	for node, found := range byNode {
		if found.count < max(want.count, 1) {
			continue
		}
		p := portion{resource: found.resource, amount: cmp.Or(want.count, found.count)}
		if want.watches {
			p = portion{}
		}
		at := slices.IndexFunc(offer.portions, func(other portion) bool { return other.resource == p.resource && other.amount == p.amount })
		if at < 0 {
			at, p.nodes = len(offer.portions), x.nodes.none()
			offer.portions = append(offer.portions, p)
		}
		offer.portions[at].nodes.Set(uint(node))
		offer.safe.SetTo(uint(node), want.watches || !want.intricate && !found.uneven && found.count == x.capacity[node][found.resource])
	}
	return offer
}

func (s *suitable) add(want deviceWant, resource, driver string, d *resourcev1.Device) {
	if tainted(d) {
		s.uneven = s.uneven || want.count == 0
		return
	}
	if s.first == nil {
		s.resource, s.first = resource, d
	}
	s.count++
	// Devices that draw on shared counters are overlapping ways to divide one piece of hardware.
	s.uneven = s.uneven || resource != s.resource || len(d.ConsumesCounters) > 0
	s.resource = min(s.resource, resource)
	for _, name := range want.alike {
		value, ok := attribute(d, driver, name)
		first, _ := attribute(s.first, driver, name)
		s.uneven = s.uneven || !ok || !reflect.DeepEqual(value, first)
	}
}

// attribute also finds one that the driver has named without its own domain.
func attribute(d *resourcev1.Device, driver string, name resourcev1.FullyQualifiedName) (resourcev1.DeviceAttribute, bool) {
	value, ok := d.Attributes[resourcev1.QualifiedName(name)]
	if !ok {
		value, ok = d.Attributes[resourcev1.QualifiedName(strings.TrimPrefix(string(name), driver+"/"))]
	}
	return value, ok
}
