package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Every container needs 4 GPUs and every node has 8, so room is counted in slots.
const slotsPerNode = 2

var (
	nodes         = []string{"n1", "n2"}
	containerSize = wire.Resources{"gpu": 4}
)

// cluster stands for the state that a scheduler has anyway.
type cluster struct {
	apps []*app
	out  io.Writer
	// started numbers the containers, so that an id names one run.
	started int
}

type app struct {
	id, queue string
	wants     int
	running   []wire.Container
}

func newCluster(out io.Writer) *cluster {
	c := &cluster{out: out, apps: []*app{{id: "sweep", queue: "batch", wants: 4}}}
	c.schedule(nil)
	c.apps = append(c.apps, &app{id: "rank", queue: "ads", wants: 1})
	return c
}

func (c *cluster) snapshot() *wire.Snapshot {
	half := wire.Quota{Guaranteed: wire.Resources{"gpu": 8}}
	snapshot := &wire.Snapshot{Queues: []wire.Queue{{Name: "ads", Quota: half}, {Name: "batch", Quota: half}}}
	for _, node := range nodes {
		snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: node, Capacity: wire.Resources{"gpu": 8}})
	}
	for _, app := range c.apps {
		entry := wire.App{ID: app.id, Queue: app.queue, Containers: app.running}
		if pending := app.wants - len(app.running); pending > 0 {
			entry.Requests = []wire.Request{{ID: "workers", Resources: containerSize, Count: int64(pending)}}
		}
		snapshot.Apps = append(snapshot.Apps, entry)
	}
	return snapshot
}

// schedule is first come, first served, in room that is not held. Without the
// holds, it would hand the freed room straight back to the victim.
func (c *cluster) schedule(holds []wire.Claim) {
	for _, node := range nodes {
		room := c.freeSlots(node)
		for _, hold := range holds {
			if hold.Node == node {
				room -= int(hold.Count)
			}
		}
		for _, app := range c.apps {
			for room > 0 && c.start(app.id, node) {
				room--
			}
		}
	}
}

// start reports whether the app still wanted a container and the node had room.
func (c *cluster) start(appID, node string) bool {
	app := c.app(appID)
	if len(app.running) == app.wants || c.freeSlots(node) == 0 {
		return false
	}
	c.started++
	id := fmt.Sprintf("%s-%d", app.id, c.started)
	app.running = append(app.running, wire.Container{ID: id, Node: node, Resources: containerSize, StartedAt: time.Now()})
	fmt.Fprintf(c.out, "start %s on %s\n", id, node)
	return true
}

// stop does nothing for a container that has gone. Its app wants it again at once.
func (c *cluster) stop(id string) {
	for _, app := range c.apps {
		app.running = slices.DeleteFunc(app.running, func(running wire.Container) bool { return running.ID == id })
	}
}

func (c *cluster) freeSlots(node string) int {
	free := slotsPerNode
	for _, app := range c.apps {
		for _, running := range app.running {
			if running.Node == node {
				free--
			}
		}
	}
	return free
}

func (c *cluster) runs(appID string) bool { return len(c.app(appID).running) > 0 }

func (c *cluster) app(id string) *app {
	return c.apps[slices.IndexFunc(c.apps, func(app *app) bool { return app.id == id })]
}
