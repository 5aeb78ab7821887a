package synth

import (
	"fmt"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Batch is a full cluster with about 16 containers a node, in departments of four
// teams. A quarter of the teams have half of their guarantee and ask for the rest.
func Batch(nodes int, seed uint64) *wire.Snapshot {
	m := newMaker("batch", nodes, seed, nodes, nodeCores)
	m.contend(m.departments(max(8, nodes/25)))
	return m.Snapshot
}

// team is a leaf queue, in cores.
type team struct {
	name             string
	guaranteed, used int64
}

// teams divides the cluster unevenly among count leaves.
func (m *maker) teams(count int) []team {
	teams, weights := make([]team, count), int64(0)
	for i := range teams {
		teams[i] = team{name: fmt.Sprintf("team%d", i), guaranteed: 100 + m.random.Int64N(300)}
		weights += teams[i].guaranteed
	}
	for i := range teams {
		teams[i].guaranteed = teams[i].guaranteed * int64(len(m.Nodes)) * nodeCores / weights
	}
	return teams
}

// departments adds count teams, four to a department.
func (m *maker) departments(count int) []team {
	teams := m.teams(count)
	for first := 0; first < count; first += 4 {
		name, sum := fmt.Sprintf("dept%d", first/4), int64(0)
		for _, t := range teams[first:min(first+4, count)] {
			m.addQueue(t.name, name, t.guaranteed)
			sum += t.guaranteed
		}
		m.addQueue(name, "", sum)
	}
	return teams
}

// contend fills the nodes with the teams' apps, and starves a quarter of the teams.
func (m *maker) contend(teams []team) {
	m.random.Shuffle(len(teams), func(i, j int) { teams[i], teams[j] = teams[j], teams[i] })
	starved, fed := teams[:(len(teams)+3)/4], teams[(len(teams)+3)/4:]
	room := newRoom(m)
	left := int64(len(m.Nodes)) * nodeCores
	for i := range starved {
		m.fill(&starved[i], starved[i].guaranteed/2, room)
		left -= starved[i].used
	}
	appetites, hunger := make([]int64, len(fed)), int64(0)
	for i := range fed {
		appetites[i] = 1 + fed[i].guaranteed*(90+m.random.Int64N(70))/100
		hunger += appetites[i]
	}
	for i := range fed {
		m.fill(&fed[i], left*appetites[i]/hunger, room)
		left, hunger = left-fed[i].used, hunger-appetites[i]
	}
	for _, t := range starved {
		for missing := t.guaranteed - t.used; missing > 0; {
			size := min(m.pick(1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 8, 16, 16, 32), missing)
			count := min(1+m.random.Int64N(20), missing/size)
			m.ask(t.name, m.size(size), count)
			missing -= size * count
		}
	}
}

// fill starts apps, each with a master, until t uses target cores.
func (m *maker) fill(t *team, target int64, room *room) {
	for t.used < target {
		m.addApp(t.name, 8*time.Hour)
		workerSize := m.pick(1, 1, 1, 2, 2, 2, 2, 4, 4, 4, 4, 8, 8, 8, 16)
		for i := range 5 + m.random.IntN(90) {
			size := workerSize
			if i == 0 {
				size = 1
			}
			if t.used == target {
				break
			}
			node, size := room.take(min(size, target-t.used))
			m.run(node, size).Master = i == 0
			t.used += size
		}
	}
}

// room hands out cores on random nodes.
type room struct {
	*maker
	free []int64
	// open are the nodes that have some.
	open []int
}

func newRoom(m *maker) *room {
	r := &room{maker: m, free: make([]int64, len(m.Nodes)), open: make([]int, len(m.Nodes))}
	for node := range r.free {
		r.free[node], r.open[node] = nodeCores, node
	}
	return r
}

// take returns a node and the cores taken there: fewer than wanted if that fills it.
func (r *room) take(wanted int64) (node int, taken int64) {
	i := r.random.IntN(len(r.open))
	node = r.open[i]
	taken = min(wanted, r.free[node])
	if r.free[node] -= taken; r.free[node] == 0 {
		r.open[i] = r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
	}
	return node, taken
}
