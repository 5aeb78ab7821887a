// Package synth makes contended clusters for benchmarks and tests. The same
// arguments always give the same snapshot.
//
// Entries of one size share a wire.Resources: replace a map, do not change it.
package synth

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Now is the time of every snapshot.
var Now = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	nodeCores     = 64
	memoryPerCore = 4096
)

// cores is an amount of CPU with the memory that goes with it.
func cores(count int64) wire.Resources {
	return wire.Resources{"memory": count * memoryPerCore, "vcores": count}
}

// maker builds one snapshot on identical nodes.
type maker struct {
	*wire.Snapshot
	random *rand.Rand
	sizes  map[int64]wire.Resources
}

func newMaker(kind string, size int, seed uint64, nodes int, coresPerNode int64) *maker {
	m := &maker{
		Snapshot: &wire.Snapshot{
			Cluster: fmt.Sprintf("%s-%d-%d", kind, size, seed),
			Time:    Now,
			Queues:  []wire.Queue{},
			Nodes:   make([]wire.Node, nodes),
			Apps:    []wire.App{},
		},
		random: rand.New(rand.NewPCG(seed, 0)),
		sizes:  make(map[int64]wire.Resources),
	}
	for i := range m.Nodes {
		m.Nodes[i] = wire.Node{ID: fmt.Sprintf("node-%05d", i), Capacity: m.size(coresPerNode)}
	}
	return m
}

func (m *maker) size(count int64) wire.Resources {
	if m.sizes[count] == nil {
		m.sizes[count] = cores(count)
	}
	return m.sizes[count]
}

func (m *maker) addQueue(name, parent string, guaranteed int64) {
	m.Queues = append(m.Queues, wire.Queue{Name: name, Parent: parent, Quota: wire.Quota{Guaranteed: cores(guaranteed)}})
}

// addApp returns a new app that was submitted up to maxAge ago. The pointer is good until the next.
func (m *maker) addApp(queue string, maxAge time.Duration) *wire.App {
	m.Apps = append(m.Apps, wire.App{
		ID:          fmt.Sprintf("application_%d_%06d", Now.UnixMilli(), len(m.Apps)+1),
		Queue:       queue,
		User:        fmt.Sprintf("user%d", m.random.IntN(50)),
		SubmittedAt: m.since(Now.Add(-maxAge)),
	})
	return &m.Apps[len(m.Apps)-1]
}

// since is a whole second from start up to, and not including, Now.
func (m *maker) since(start time.Time) time.Time {
	return start.Add(time.Duration(m.random.Int64N(int64(Now.Sub(start))))).Truncate(time.Second)
}

// run starts a container of the latest app.
func (m *maker) run(node int, count int64) *wire.Container {
	app := &m.Apps[len(m.Apps)-1]
	app.Containers = append(app.Containers, wire.Container{
		ID:        fmt.Sprintf("container_%d_%06d_01_%06d", Now.UnixMilli(), len(m.Apps), len(app.Containers)+1),
		Node:      m.Nodes[node].ID,
		Resources: m.size(count),
		StartedAt: m.since(app.SubmittedAt),
	})
	return &app.Containers[len(app.Containers)-1]
}

// ask adds an app that waits for count containers.
func (m *maker) ask(queue string, size wire.Resources, count int64) *wire.App {
	app := m.addApp(queue, time.Minute)
	app.Requests = []wire.Request{{ID: "r1", Resources: size, Count: count}}
	return app
}

func (m *maker) pick(choices ...int64) int64 { return choices[m.random.IntN(len(choices))] }
