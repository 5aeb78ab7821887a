package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/wire"
)

// cluster is the live nodes, indexed by all that a job can choose them by. A
// set of nodes is a bit for each.
type cluster struct {
	nodes []wire.Node
	index map[string]int
	// byType has a node under "gpu:a100" only if all its GPUs are of that type.
	byPartition, byFeature, byType, byPool nodeSets
	models                                 []*model
	// reservations are the site's own, the soonest first.
	reservations []reservation
	// reserved is the nodes of those that have begun, by name.
	reserved nodeSets

	selection             command.Words
	countsMemory, noShare bool
}

// model is the nodes that have the same hardware.
type model struct {
	capacity wire.Resources
	threads  int64
	// unit is the fewest CPUs that Slurm gives out.
	unit  int64
	nodes *bitset.BitSet
}

type reservation struct {
	name       string
	start, end time.Time
	nodes      *bitset.BitSet
}

type nodeSets map[string]*bitset.BitSet

var noNodes = new(bitset.BitSet)

func (s nodeSets) of(name string) *bitset.BitSet {
	if set := s[name]; set != nil {
		return set
	}
	return noNodes
}

func (s nodeSets) add(name string, node int) {
	if s[name] == nil {
		s[name] = new(bitset.BitSet)
	}
	s[name].Set(uint(node))
}

func newCluster(c *config.Config, view *command.View) *cluster {
	cl := &cluster{
		index: make(map[string]int, len(view.Nodes)), byPartition: nodeSets{}, byFeature: nodeSets{}, byType: nodeSets{},
		byPool: nodeSets{}, reserved: nodeSets{}, selection: view.Settings.List("SelectTypeParameters"),
		countsMemory: strings.Contains(view.Settings["SelectTypeParameters"], "MEMORY"),
		noShare:      view.Settings["SelectType"] == "select/linear",
	}
	pools, models := slices.Sorted(maps.Keys(c.Pools)), map[string]*model{}
	for _, node := range view.Nodes {
		if node.Is("DOWN", "FUTURE") {
			continue
		}
		i := len(cl.nodes)
		hardware := fmt.Sprint(node.CPUs, node.EffectiveCPUs, node.Sockets, node.Threads, node.Memory-node.ReservedMemory, " ", node.Gres)
		m := models[hardware]
		if m == nil {
			m = cl.newModel(node)
			models[hardware], cl.models = m, append(cl.models, m)
		}
		m.nodes.Set(uint(i))
		pool := ""
		if first := slices.IndexFunc(pools, func(pool string) bool { return node.Partitions.Has(c.Pools[pool]...) }); first >= 0 {
			pool = pools[first]
		}
		cl.index[node.Name] = i
		cl.nodes = append(cl.nodes, wire.Node{
			ID: node.Name, Capacity: m.capacity, Partition: pool,
			Unschedulable: node.Is("DRAIN", "FAIL", "NOT_RESPONDING", "UNKNOWN", "ERROR", "INVALID_REG", "MAINTENANCE",
				"REBOOT_REQUESTED", "REBOOT_ISSUED", "POWER_DOWN", "POWERING_DOWN"),
		})
		cl.byPool.add(pool, i)
		for _, partition := range node.Partitions {
			cl.byPartition.add(partition, i)
		}
		for _, feature := range node.Features {
			cl.byFeature.add(feature, i)
		}
		for gres := range command.Resources(node.Gres) {
			if gres.Type != "" && gres.Count == m.capacity[gres.Name] {
				cl.byType.add(gres.Name+":"+gres.Type, i)
			}
		}
	}
	cl.addReservations(view)
	return cl
}

func (cl *cluster) newModel(node *command.Node) *model {
	m := &model{capacity: wire.Resources{cpu: node.CPUs, ownNode: 1}, threads: max(1, node.Threads), unit: 1, nodes: new(bitset.BitSet)}
	if node.EffectiveCPUs > 0 {
		m.capacity[cpu] = node.EffectiveCPUs
	}
	if cl.countsMemory {
		m.capacity[memory] = max(0, node.Memory-node.ReservedMemory)
	}
	for gres := range command.Resources(node.Gres) {
		m.capacity[gres.Name] += gres.Count
	}
	if cl.selection.Has("CR_CORE", "CR_CORE_MEMORY") {
		m.unit = m.threads
	} else if cl.selection.Has("CR_SOCKET", "CR_SOCKET_MEMORY") {
		m.unit = max(1, m.capacity[cpu]/max(1, node.Sockets))
	}
	return m
}

func (cl *cluster) addReservations(view *command.View) {
	for _, fields := range view.Reservations {
		name, start := fields["ReservationName"], time.Unix(fields.Int("StartTime"), 0)
		if IsHold(name) || fields.Int("EndTime") < view.Time.Unix() {
			continue
		}
		nodes := cl.named(fields["Nodes"])
		cl.reservations = append(cl.reservations, reservation{name, start, time.Unix(fields.Int("EndTime"), 0), nodes})
		if start.After(view.Time) {
			continue
		}
		cl.reserved[name] = nodes
		for i := range nodes.EachSet() {
			cl.nodes[i].Unschedulable = true
		}
	}
	slices.SortFunc(cl.reservations, func(a, b reservation) int { return a.start.Compare(b.start) })
}

// named is the live nodes of one of Slurm's lists.
func (cl *cluster) named(list string) *bitset.BitSet {
	set := new(bitset.BitSet)
	for _, name := range command.Hosts(list) {
		if i, live := cl.index[name]; live {
			set.Set(uint(i))
		}
	}
	return set
}

func (cl *cluster) wireNodes(anyOwned bool) []wire.Node {
	if anyOwned {
		for _, m := range cl.models {
			m.capacity[openNode] = openNodeSize
		}
	}
	return append([]wire.Node{}, cl.nodes...)
}

// MainResource is what a site divides among its teams, with how much of it the nodes have.
func MainResource(nodes []*command.Node) (name string, amount int64) {
	total := wire.Resources{}
	for _, node := range nodes {
		for name, amount := range new(cluster).newModel(node).capacity {
			total[name] += amount
		}
	}
	if total[gpu] > 0 {
		return gpu, total[gpu]
	}
	return cpu, total[cpu]
}
