package synth

import (
	"fmt"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// ManyQueues is like Batch, with about so many queues and as many nodes.
func ManyQueues(queues int, seed uint64) *wire.Snapshot {
	m := newMaker("queues", queues, seed, queues, nodeCores)
	m.contend(m.departments(max(4, queues*4/5)))
	return m.Snapshot
}

// DeepTree is like Batch on a tree that is depth queues deep. Each level holds a
// team and the next level, and brings five nodes.
func DeepTree(depth int, seed uint64) *wire.Snapshot {
	m := newMaker("deep", depth, seed, 5*depth, nodeCores)
	teams := m.teams(depth)
	below := int64(0)
	for _, t := range teams {
		below += t.guaranteed
	}
	parent := ""
	for level, t := range teams {
		m.addQueue(t.name, parent, t.guaranteed)
		if below -= t.guaranteed; level+1 < depth {
			name := fmt.Sprintf("level%d", level+1)
			m.addQueue(name, parent, below)
			parent = name
		}
	}
	m.contend(teams)
	return m.Snapshot
}

// The two queues of the simplest contended cluster. Each is guaranteed half, and
// the borrower has it all.
const (
	borrower = "borrower"
	owner    = "owner"
)

func (m *maker) halves(coresPerNode int64) {
	half := int64(len(m.Nodes)) * coresPerNode / 2
	m.addQueue(borrower, "", half)
	m.addQueue(owner, "", half)
}

// SmallContainers is 20 nodes that each run perNode containers of one core. Each
// container that the owner asks for needs a quarter of a node.
func SmallContainers(perNode int, seed uint64) *wire.Snapshot {
	const nodes, perApp = 20, 50
	m := newMaker("small", perNode, seed, nodes, int64(perNode))
	m.halves(int64(perNode))
	for i := range nodes * perNode {
		if i%perApp == 0 {
			m.addApp(borrower, 8*time.Hour)
		}
		m.run(i%nodes, 1)
	}
	m.ask(owner, m.size(max(int64(perNode)/4, 1)), 2*nodes)
	return m.Snapshot
}

// Unservable has so many requests, each of its own size and app, on a tenth as
// many nodes. Each is within its guarantee and would fit on an empty node, but
// protected containers hold half of every node and each asks for more than half.
func Unservable(requests int, seed uint64) *wire.Snapshot {
	const perNode = 16
	m := newMaker("unservable", requests, seed, max(requests/10, 2), nodeCores)
	m.halves(nodeCores)
	for node := range m.Nodes {
		m.addApp(borrower, 8*time.Hour)
		for i := range perNode {
			m.run(node, nodeCores/perNode).Protected = i%2 == 0
		}
	}
	const halfCores, halfMemory = nodeCores / 2, nodeCores / 2 * memoryPerCore
	for _, i := range m.random.Perm(requests) {
		m.ask(owner, wire.Resources{"vcores": halfCores + 1 + int64(i)%halfCores, "memory": halfMemory + 1 + int64(i)/halfCores}, 1)
	}
	return m.Snapshot
}

// Gangs is a cluster that eight gangs of size containers fill, mixed on every
// node. Every other one can shrink by a tenth. The owner asks for three more gangs.
func Gangs(size int, seed uint64) *wire.Snapshot {
	const running, waiting, memberCores = 8, 3, nodeCores / 8
	m := newMaker("gangs", size, seed, size, nodeCores)
	m.halves(nodeCores)
	for gang := range running {
		m.addApp(borrower, 8*time.Hour).MinContainers = int64(size - gang%2*size/10)
		for node := range size {
			m.run(node, memberCores)
		}
	}
	for range waiting {
		m.ask(owner, m.size(memberCores), int64(size)).MinContainers = int64(size)
	}
	return m.Snapshot
}
