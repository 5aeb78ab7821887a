package history

import (
	"iter"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/guarantee"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// debt is a queue's guarantee in one partition, and the part of its demand for which that has room.
type debt struct {
	guaranteed, used, wanted resource.Vector
	// reserved is the part of wanted that is also in used.
	reserved resource.Vector
	named    resource.Set
}

// debts works out a debt when it is first needed.
type debts struct {
	c        *cluster.Cluster
	governed []string
	shares   map[place]*wire.Share
	known    map[*wire.Share]*debt
}

type place struct {
	queue     int32
	partition string
}

// starvations has the part of its guarantee that each share waits for, where it is below its guarantee.
func starvations(c *cluster.Cluster, d *wire.Decision, queues map[string]int32) map[*wire.Share]float64 {
	all := debts{c, d.Policy.Governed, make(map[place]*wire.Share, len(d.Shares)), map[*wire.Share]*debt{}}
	for i := range d.Shares {
		all.shares[place{queues[d.Shares[i].Queue], d.Shares[i].Partition}] = &d.Shares[i]
	}
	barred := barredRequests(c, d)
	for i := range c.Apps {
		all.addRequests(&c.Apps[i], barred)
	}
	for i := range c.Containers {
		if container := &c.Containers[i]; container.State == cluster.Reserved && !container.Opportunistic && !container.Leaving() {
			all.addReservation(container)
		}
	}
	starved := make(map[*wire.Share]float64, len(all.known))
	for share, owed := range all.known {
		starved[share] = owed.starvation()
	}
	return starved
}

// above yields the debts of a leaf and of the queues above it.
func (all debts) above(leaf, partition int32) iter.Seq[*debt] {
	return func(yield func(*debt) bool) {
		for q := leaf; q != cluster.None; q = all.c.Queues[q].Parent {
			share := all.shares[place{q, all.c.Partitions[partition].Name}]
			if share == nil {
				continue
			}
			if all.known[share] == nil {
				all.known[share] = newDebt(all.c, &all.c.Queues[q], share, all.governed)
			}
			if !yield(all.known[share]) {
				return
			}
		}
	}
}

func (all debts) addRequests(app *cluster.App, barred map[int32]int64) {
	gang := gangAsks(all.c, app)
	for r := app.Requests.Start; r < app.Requests.End; r++ {
		request := &all.c.Requests[r]
		size, count := all.c.Shapes[request.Shape], request.Count-barred[r]
		if count <= 0 || request.Blocked != "" {
			continue
		}
		ask := size
		if gang != nil {
			ask = gang[request.Partition]
		}
		for owed := range all.above(app.Queue, request.Partition) {
			if guarantee.HasRoom(owed.guaranteed, owed.used, ask, owed.named) {
				owed.wanted.AddTimes(size, count)
			}
		}
	}
}

// addReservation counts a container that waits, although its share has it as used.
func (all debts) addReservation(container *cluster.Container) {
	size := all.c.Shapes[container.Shape]
	for owed := range all.above(all.c.Apps[container.App].Queue, all.c.Nodes[container.Node].Partition) {
		if owed.used.Sub(size); guarantee.HasRoom(owed.guaranteed, owed.used, size, owed.named) {
			owed.wanted.Add(size)
			owed.reserved.Add(size)
		}
		owed.used.Add(size)
	}
}

func newDebt(c *cluster.Cluster, queue *cluster.Queue, share *wire.Share, governed []string) *debt {
	table, stated := resource.NewTable(4, len(c.Resources)), queue.Quotas[share.Partition].GuaranteedNames
	owed := &debt{guaranteed: table.Row(0), used: table.Row(1), wanted: table.Row(2), reserved: table.Row(3)}
	for r, name := range c.Resources {
		owed.guaranteed[r], owed.used[r] = share.Guaranteed[name], share.Used[name]
		if (owed.guaranteed[r] > 0 || stated.Has(r)) && slices.Contains(governed, name) {
			owed.named = owed.named.With(r)
		}
	}
	return owed
}

// starvation is bounded by the resource with least headroom: a queue that has
// nearly all its GPUs is not starved of all the CPUs that would go with more.
func (d *debt) starvation() float64 {
	headroom, wanted := 1.0, 0.0
	for r := range (d.wanted.Held() & d.named).All() {
		whole := float64(d.guaranteed[r])
		headroom, wanted = min(headroom, float64(d.guaranteed[r]-d.used[r]+d.reserved[r])/whole), max(wanted, float64(d.wanted[r])/whole)
	}
	return min(headroom, wanted)
}

// barredRequests counts the containers of each request that could not start however much room there were.
func barredRequests(c *cluster.Cluster, d *wire.Decision) map[int32]int64 {
	barred := map[int32]int64{}
	for i := range d.Unserved {
		if u := &d.Unserved[i]; u.Reason == wire.NeverFits || u.Reason == wire.OverMax || u.Reason == wire.OverCap {
			barred[c.FindRequest(c.FindApp(u.App), u.Request)] += u.Count
		}
	}
	return barred
}

// gangAsks is what a gang is short of in each partition. It is nil for an app whose containers can start one by one.
func gangAsks(c *cluster.Cluster, app *cluster.App) map[int32]resource.Vector {
	missing := app.MinContainers
	if missing <= 1 || app.Requests.Start == app.Requests.End {
		return nil
	}
	for i := app.Containers.Start; i < app.Containers.End; i++ {
		if container := &c.Containers[i]; container.State == cluster.Running && !container.Leaving() {
			missing--
		}
	}
	if missing <= 1 {
		return nil
	}
	asks := map[int32]resource.Vector{}
	for _, request := range c.Requests[app.Requests.Start:app.Requests.End] {
		if asks[request.Partition] == nil {
			asks[request.Partition] = make(resource.Vector, len(c.Resources))
		}
		count := min(request.Count, missing)
		asks[request.Partition].AddTimes(c.Shapes[request.Shape], count)
		missing -= count
	}
	return asks
}
