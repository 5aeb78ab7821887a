package cluster

import (
	"math"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/internal/model/resource"
)

const demandName = "the sum of all containers and requests"

func (b *builder) buildApps() {
	b.shapeOf = slices.Repeat([]int32{None}, len(b.amounts.faulty))
	b.ids.reset(len(b.containers))
	demand := b.vectors.zero()
	b.linkApps()
	b.linkContainers(demand)
	b.linkRequests(demand)
	b.sortApps()
}

func (b *builder) containerPlace(i int32) place {
	app := b.containers[i].App
	return item("/apps", int(app)).in("/containers", int(i-b.apps[app].Containers.Start))
}

func (b *builder) requestPlace(i int32) place {
	app := b.requests[i].App
	return item("/apps", int(app)).in("/requests", int(i-b.apps[app].Requests.Start))
}

// shape returns the index in c.Shapes for an entry's Amounts.
func (b *builder) shape(amounts int32) int32 {
	if b.shapeOf[amounts] == None {
		b.shapeOf[amounts] = int32(len(b.c.Shapes))
		b.c.Shapes = push(b.c.Shapes, b.vectors.of(Amounts(amounts)))
	}
	return b.shapeOf[amounts]
}

func (b *builder) linkApps() {
	queueOf := resolve(b.queueNames.list, b.sortedQueueNames)
	for i := 0; i < len(b.apps) && !b.Stopped(); i++ {
		app := &b.apps[i]
		name := b.queueNames.list[app.Queue]
		switch app.Queue = queueOf[app.Queue]; {
		case name == "":
		case app.Queue == None:
			b.dangling(item("/apps", i).pointer("queue"), "queue", name, b.sortedQueueNames)
		case b.c.Queues[app.Queue].Children != nil:
			b.Add(item("/apps", i).pointer("queue"), "must be a leaf queue, and %s is the parent of %s",
				Quote(name), Quote(b.c.QueueName(b.c.Queues[app.Queue].Children[0])))
		}
	}
}

func (b *builder) hasID(id string) func(int32) bool {
	return func(i int32) bool { return b.containers[i].ID == id }
}

func (b *builder) linkContainers(demand resource.Vector) {
	for i := int32(0); int(i) < len(b.containers) && !b.Stopped(); i++ {
		c := &b.containers[i]
		if first := b.ids.find(b.idHashes[i], b.hasID(c.ID)); first == None {
			b.ids.insert(b.idHashes[i], i)
		} else {
			b.repeated(b.containerPlace(i), b.containerPlace(first), "id", c.ID)
		}
		node, budget := c.Node, c.Budget
		c.Node, c.Budget, c.Shape = b.nodeOf[node], b.budgetOf[budget], b.shape(c.Shape)
		if c.Node == None {
			b.refuseNode(b.containerPlace(i).pointer("node"), b.nodeNames.list[node])
		}
		if c.Budget == None && budget != 0 {
			b.dangling(b.containerPlace(i).pointer("budget"), "budget", b.budgetNames.list[budget], b.sortedBudgetNames)
		}
		if r := demand.AddChecked(b.c.Shapes[c.Shape], 1); r >= 0 {
			b.overflow(b.containerPlace(i).pointer("resources"), r, demandName, demand)
		}
	}
}

func (b *builder) refuseNode(pointer, id string) {
	switch {
	case !b.HasNodes && b.Capacity == 0:
		// The missing list is the one fault.
	case !b.HasNodes:
		b.Add(pointer, `must be left out when the snapshot has a "capacity" in place of "nodes"`)
	case id == "":
		b.Add(pointer, `is required when the snapshot has "nodes"`)
	default:
		b.dangling(pointer, "node", id, nil)
	}
}

func (b *builder) linkRequests(demand resource.Vector) {
	containers := int64(len(b.containers))
	for i := int32(0); int(i) < len(b.requests) && !b.Stopped(); i++ {
		r := &b.requests[i]
		r.Shape, r.Partition = b.shape(r.Shape), b.partitionOf[r.Partition]
		b.linkCaps(i)
		for n, name := range r.Nodes {
			r.Nodes[n] = b.nodeOf[name]
		}
		slices.Sort(r.Nodes)
		if r.Nodes = slices.Compact(r.Nodes); len(r.Nodes) > 0 && r.Nodes[0] == None {
			r.Nodes = r.Nodes[1:]
		}
		// A claim names a reservation by its container's id, so the two would be confused.
		c := b.ids.find(b.ids.hash(r.ID), b.hasID(r.ID))
		if c != None && b.containers[c].App == r.App && b.containers[c].State == Reserved {
			b.Add(b.requestPlace(i).pointer("id"), "%s is already the id of the reservation %s",
				Quote(r.ID), b.containerPlace(c).pointer(""))
		}
		count := max(r.Count, 0)
		for n := range r.Alternatives {
			way := &r.Alternatives[n]
			way.Shape = b.shape(way.Shape)
			if over := demand.AddChecked(b.c.Shapes[way.Shape], count); over >= 0 {
				b.overflow(b.requestPlace(i).pointer("alternatives/"+strconv.Itoa(n)+"/resources"), over, demandName, demand)
			}
		}
		if over := demand.AddChecked(b.c.Shapes[r.Shape], count); over >= 0 {
			b.overflow(b.requestPlace(i).pointer("resources"), over, demandName, demand)
		} else if count > math.MaxInt64-containers {
			b.Add(b.requestPlace(i).pointer("count"), "takes the number of containers past 2^63 - 1")
		} else {
			containers += count
		}
	}
}

func (b *builder) sortApps() {
	requestID := func(i int32) string { return b.requests[i].ID }
	appOrder := b.unique("/apps", "id", len(b.apps), func(i int32) string { return b.apps[i].ID })
	containerOrder, requestOrder := make([]int32, 0, len(b.containers)), make([]int32, 0, len(b.requests))
	for _, from := range appOrder {
		span := b.apps[from].Containers
		containerOrder = append(containerOrder, b.containerOrder[span.Start:span.End]...)
		start := len(requestOrder)
		requestOrder = appendSorted(requestOrder, b.apps[from].Requests, requestID)
		b.refuseRepeats(requestOrder[start:], "id", requestID, b.requestPlace)
	}
	rearrange(b.apps, appOrder)
	rearrange(b.containers, containerOrder)
	rearrange(b.requests, requestOrder)

	var containers, requests Span
	for index := range int32(len(b.apps)) {
		app := &b.apps[index]
		containers = Span{containers.End, containers.End + app.Containers.End - app.Containers.Start}
		requests = Span{requests.End, requests.End + app.Requests.End - app.Requests.Start}
		app.Containers, app.Requests = containers, requests
		for i := containers.Start; i < containers.End; i++ {
			b.containers[i].App = index
		}
		for i := requests.Start; i < requests.End; i++ {
			b.requests[i].App = index
		}
	}
	b.c.Apps, b.c.Containers, b.c.Requests = b.apps, b.containers, b.requests
}
