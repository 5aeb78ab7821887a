package translate

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

// maxResourceNames is the service's limit for one snapshot.
const maxResourceNames = 64

// resourceTable keeps a snapshot's resources within what the service accepts,
// whatever pods and nodes state.
type resourceTable struct {
	// nodesWith counts the nodes that have each name, and tracked has the names that are sent.
	nodesWith map[string]int
	tracked   map[string]bool
	// largest has the most of each resource that one node has.
	largest wire.Resources
	// most is so small that no sum of amounts can overflow.
	most int64
}

func newResourceTable(cfg *config.Config, nodes []wire.Resources, containers int) *resourceTable {
	t := &resourceTable{
		nodesWith: map[string]int{},
		largest:   wire.Resources{},
		tracked:   map[string]bool{string(corev1.ResourceCPU): true, string(corev1.ResourceMemory): true, string(corev1.ResourcePods): true},
		most:      1 << (62 - bits.Len(uint(len(nodes)+containers))),
	}
	for _, name := range cfg.Policy.Governed {
		t.tracked[name] = true
	}
	for _, queue := range cfg.Queues {
		for _, quota := range append(slices.Collect(maps.Values(queue.Partitions)), queue.Quota) {
			for _, resources := range []wire.Resources{quota.Guaranteed, quota.Max, quota.LendingLimit} {
				for name := range resources {
					t.tracked[name] = true
				}
			}
		}
	}
	for _, node := range nodes {
		for name, amount := range node {
			t.nodesWith[name]++
			t.largest[name] = max(t.largest[name], amount)
		}
	}
	// Pods have no say in which names are kept, so none can push another's out.
	for _, name := range slices.SortedFunc(maps.Keys(t.nodesWith), func(a, b string) int {
		return cmp.Or(t.nodesWith[b]-t.nodesWith[a], cmp.Compare(a, b))
	}) {
		if len(t.tracked) < maxResourceNames {
			t.tracked[name] = true
		}
	}
	return t
}

// fit returns resources itself unless something had to be cut.
func (t *resourceTable) fit(resources wire.Resources) wire.Resources {
	for name, amount := range resources {
		if amount > t.most || !t.tracked[name] {
			return t.cut(resources)
		}
	}
	return resources
}

func (t *resourceTable) cut(resources wire.Resources) wire.Resources {
	kept := wire.Resources{}
	for name, amount := range resources {
		if t.tracked[name] {
			kept[name] = min(amount, t.most)
		}
	}
	return kept
}

// untracked returns a name in resources that is not sent, preferring one that no node has.
func (t *resourceTable) untracked(resources wire.Resources) (name string, offered bool) {
	for _, candidate := range slices.Sorted(maps.Keys(resources)) {
		switch {
		case t.tracked[candidate]:
		case t.nodesWith[candidate] == 0:
			return candidate, false
		default:
			name = candidate
		}
	}
	return name, true
}

// scales says how the tracked resources that are not whole things are counted.
func (t *resourceTable) scales() wire.Scales {
	scales := wire.Scales{}
	for name := range t.tracked {
		switch {
		case name == string(corev1.ResourceCPU):
			scales[name] = wire.ScaleMilli
		case name == string(corev1.ResourceMemory), name == string(corev1.ResourceEphemeralStorage), strings.HasPrefix(name, corev1.ResourceHugePagesPrefix):
			scales[name] = wire.ScaleBytes
		}
	}
	return scales
}
