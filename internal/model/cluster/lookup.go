package cluster

import (
	"sort"
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// FindApp returns the index of the app with this id, or None.
func (c *Cluster) FindApp(id string) int32 {
	return find(Span{0, int32(len(c.Apps))}, id, func(i int32) string { return c.Apps[i].ID })
}

// FindNode returns the index of the node with this id, or None.
func (c *Cluster) FindNode(id string) int32 {
	return find(Span{0, int32(len(c.Nodes))}, id, func(i int32) string { return c.Nodes[i].ID })
}

// FindContainer returns the index of app's container with this id, or None. The app may be None.
func (c *Cluster) FindContainer(app int32, id string) int32 {
	if app == None {
		return None
	}
	return find(c.Apps[app].Containers, id, func(i int32) string { return c.Containers[i].ID })
}

// FindRequest returns the index of app's request with this id, or None. The app may be None.
func (c *Cluster) FindRequest(app int32, id string) int32 {
	if app == None {
		return None
	}
	return find(c.Apps[app].Requests, id, func(i int32) string { return c.Requests[i].ID })
}

// Finder returns search, or a table that gives the same answers if so many
// lookups among items would repay making one.
func Finder[T any](items []T, lookups int, search func(string) int32, idOf func(*T) string) func(string) int32 {
	const itemsPerLookup = 8
	if lookups*itemsPerLookup < len(items) {
		return search
	}
	table := make(map[string]int32, len(items))
	for i := range items {
		table[idOf(&items[i])] = int32(i) + 1
	}
	return func(id string) int32 { return table[id] - 1 }
}

func find(in Span, id string, idOf func(int32) string) int32 {
	offset, found := sort.Find(int(in.End-in.Start), func(i int) int {
		return strings.Compare(id, idOf(in.Start+int32(i)))
	})
	if !found {
		return None
	}
	return in.Start + int32(offset)
}

// Size is the resources of a container.
func (c *Cluster) Size(container int32) resource.Vector {
	return c.Shapes[c.Containers[container].Shape]
}

// QueueName is the name of a queue, or "" for None.
func (c *Cluster) QueueName(queue int32) string {
	if queue == None {
		return ""
	}
	return c.Queues[queue].Name
}

// Named gives the amounts of the resources in only, by name.
func (c *Cluster) Named(amounts resource.Vector, only resource.Set) wire.Resources {
	named := make(wire.Resources)
	for r := range only.All() {
		named[c.Resources[r]] = amounts[r]
	}
	return named
}
