package preempt_test

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/wire"
)

var resourceNames = []string{"cpu", "gpu"}

// dice makes random clusters. Every draw shrinks toward the plainest choice.
type dice struct{ t *rapid.T }

// below is close to uniform, where rapid's integers favour small values and
// would leave most clusters too empty to contend.
func (d dice) below(n int) int {
	return int(rapid.Uint32().Draw(d.t, "") * 2654435761 >> 8 % uint32(n))
}

func (d dice) between(least, most int) int64 { return int64(least + d.below(most-least+1)) }
func (d dice) oneIn(n int) bool              { return d.below(n) == n-1 }

func pick[T any](d dice, choices ...T) T { return choices[d.below(len(choices))] }

func seconds(n int64) wire.Duration { return wire.Duration(time.Duration(n) * time.Second) }

func (d dice) ago(most int) time.Time { return origin.Add(-time.Duration(seconds(d.between(0, most)))) }

// tree returns queues with no quotas, and the names of the leaves.
func (d dice) tree(most int) (queues []wire.Queue, leaves []string) {
	for i := range d.between(2, most) {
		q := wire.Queue{Name: string(rune('a' + i))}
		if i > 0 && d.oneIn(2) {
			q.Parent = pick(d, queues...).Name
		}
		queues = append(queues, q)
		leaves = append(slices.DeleteFunc(leaves, func(name string) bool { return name == q.Parent }), q.Name)
	}
	return queues, leaves
}

// quotaCluster exercises stage 1 alone, at times with amounts whose products pass 64 bits.
func (d dice) quotaCluster() *wire.Snapshot {
	unit := pick[int64](d, 1, 1, 1, 1<<53)
	some := func(most int) wire.Resources {
		r := wire.Resources{}
		for _, name := range resourceNames {
			if !d.oneIn(5) {
				r[name] = d.between(0, most)*unit + d.between(0, 999)%unit
			}
		}
		return r
	}
	queues, leaves := d.tree(8)
	s := &wire.Snapshot{Cluster: "test", Time: origin, Queues: queues, Nodes: []wire.Node{{ID: "n", Capacity: some(100)}}}
	s.Policy.Selectors = []string{"fifo"}
	if d.oneIn(4) {
		s.Policy.ExecutionPolicy = new(wire.ExecutionShare)
	}
	for i := range queues {
		q := &queues[i]
		if d.oneIn(6) {
			q.GuaranteedPercent = new(pick(d, 50, 0, 0.7, 29, 33.3, 100))
		} else if !d.oneIn(3) {
			q.Guaranteed = some(30)
		}
		if d.oneIn(5) {
			q.Max = some(40)
		}
		if d.oneIn(6) {
			q.LendingLimit = some(15)
		}
		if d.oneIn(5) {
			q.Weight = new(pick(d, 1, 0, 0.1, 0.3, 2.5, 1000))
		}
		if d.oneIn(5) {
			q.Priority = d.between(-1, 1)
		}
		if d.oneIn(6) {
			q.Protected = new(d.oneIn(2))
		}
	}
	for _, leaf := range leaves {
		app := wire.App{ID: "app-" + leaf, Queue: leaf}
		for i := range d.below(3) {
			c := wire.Container{ID: fmt.Sprint(leaf, i), Node: "n", Resources: some(20)}
			switch d.below(10) {
			case 7:
				c.State = pick(d, wire.StateReserved, wire.StateQueued)
			case 8:
				c.ExecutionType = wire.Opportunistic
			case 9:
				c.TerminatingSince = d.ago(300)
			}
			app.Containers = append(app.Containers, c)
		}
		if !d.oneIn(3) {
			app.Requests = []wire.Request{{ID: "r", Resources: some(15), Count: d.between(1, 3)}}
		}
		s.Apps = append(s.Apps, app)
	}
	return s
}

// recipe bounds a busy cluster.
type recipe struct {
	nodes int
	// A node has scale times 8 gpu, and at most as many containers.
	scale  int
	chains [][]string
	// maxima and reservations are left out where the planner need not be exact.
	maxima, reservations bool
}

var (
	claimChains = [][]string{
		{"fit", "opportunistic"}, {"fit"}, {"balance"}, {"intra-queue"}, {"opportunistic"},
		{"fit", "balance"}, {"fit", "intra-queue"}, {"intra-queue", "fit", "opportunistic"},
		{"fit", "balance", "intra-queue", "opportunistic"}, {"fit", "priority", "balance"},
	}
	fifoChains = [][]string{{"fifo"}, {"fifo", "fifo-balance"}, {"fit", "fifo"}, {"fit", "fifo-balance"}, {"fifo", "fit", "opportunistic"}}
)

func (d dice) size() wire.Resources {
	return wire.Resources{"gpu": pick[int64](d, 2, 1, 1, 2, 4, 0), "cpu": pick[int64](d, 1, 2, 2, 4, 8)}
}

// busyCluster has nearly full nodes and no requests. Each feature is off in most
// clusters, so that the others decide the outcome.
func (d dice) busyCluster(r recipe) *wire.Snapshot {
	queues, leaves := d.tree(6)
	s := &wire.Snapshot{Cluster: "test", Time: origin, Queues: queues, Policy: d.policy(r)}
	for i := range d.between(1, r.nodes) {
		node := wire.Node{ID: fmt.Sprint("n", i), Capacity: wire.Resources{"gpu": 8 * int64(r.scale), "cpu": pick[int64](d, 32, 16, 16) * int64(r.scale)}}
		node.Unschedulable = d.oneIn(20)
		s.Nodes = append(s.Nodes, node)
	}
	d.quotas(s, leaves, r)
	for i := range d.between(2, 6) {
		s.Apps = append(s.Apps, d.app(fmt.Sprint("app", i), pick(d, leaves...)))
	}
	if d.oneIn(10) {
		s.Apps = append(s.Apps, wire.App{ID: "daemon"})
	}
	if d.oneIn(4) {
		s.Budgets = []wire.Budget{{Name: "web", Allowed: d.between(0, 2)}}
	}
	d.fill(s, r)
	return s
}

func (d dice) policy(r recipe) wire.PolicyPatch {
	p := wire.PolicyPatch{Selectors: pick(d, r.chains...)}
	if d.oneIn(5) {
		p.Tolerance = new(pick(d, 0.25, 0.5, 0.1))
	}
	if d.oneIn(6) {
		p.MinRuntime = new(seconds(d.between(1, 1200)))
	}
	if d.oneIn(8) {
		p.Governed = pick(d, []string{"gpu"}, []string{"cpu"}, resourceNames)
	}
	if d.oneIn(4) {
		p.VictimOrder = new(wire.OrderRank)
	}
	if d.oneIn(8) {
		p.ReclaimUngoverned = new(true)
	}
	if d.oneIn(2) {
		p.LossAllowance, p.Urgency = new(seconds(pick[int64](d, 600, 0, 1800))), new(pick(d, 0, 1, 2.5))
	}
	p.MaxWait, p.GatherAfter, p.GatherLimit = new(seconds(pick[int64](d, 240, 200, 0))), new(seconds(pick[int64](d, 0, 60, 3600))), new(pick(d, 1, 0.3, 0))
	if d.oneIn(4) {
		p.MaxWait = nil
	}
	if slices.Contains(p.Selectors, "intra-queue") && d.oneIn(2) {
		p.IntraQueueOrder = new(wire.OrderUser)
	}
	return p
}

func (d dice) quotas(s *wire.Snapshot, leaves []string, r recipe) {
	gpus, bothGoverned := 8*r.scale*len(s.Nodes), d.oneIn(3)
	for i := range s.Queues {
		q := &s.Queues[i]
		if slices.Contains(leaves, q.Name) != d.oneIn(5) {
			q.Guaranteed = wire.Resources{"gpu": d.between(0, 2*gpus/len(leaves))}
			if bothGoverned && !d.oneIn(5) {
				q.Guaranteed["cpu"] = d.between(0, 5*gpus/len(leaves))
			}
		}
		q.Fence = d.oneIn(15)
		if d.oneIn(25) {
			q.Protected = new(true)
		}
		if d.oneIn(10) || slices.Contains(s.Policy.Selectors, "priority") {
			q.Priority = d.between(0, 2)
		}
		if d.oneIn(12) && slices.Contains(s.Policy.Selectors, "intra-queue") {
			q.NoIntraQueue, q.UserFloorPercent = d.oneIn(3), pick[float64](d, 75, 100)
		}
		if d.oneIn(12) {
			q.MaxWait, q.LossAllowance = new(seconds(pick[int64](d, 0, 300))), new(seconds(120))
		}
		if r.maxima && d.oneIn(4) {
			q.Max = wire.Resources{pick(d, "gpu", "gpu", "cpu"): d.between(2, gpus)}
		}
	}
}

func (d dice) app(id, queue string) wire.App {
	app := wire.App{ID: id, Queue: queue, Priority: pick[int64](d, 0, 0, 0, 1, 5), User: pick(d, "", "", "u1", "u2")}
	if d.oneIn(6) {
		app.MinContainers = d.between(1, 3)
	}
	if d.oneIn(8) {
		app.RestartTime = seconds(d.between(1, 2400))
	}
	app.Stateless, app.NoRestart, app.Interactive = d.oneIn(8), d.oneIn(12), d.oneIn(12)
	if d.oneIn(6) {
		app.OnPreempt = wire.OnPreemptCheckpoint
		app.Grace = seconds(pick[int64](d, 0, 40, 900))
	}
	return app
}

func (d dice) fill(s *wire.Snapshot, r recipe) {
	masters, opportunists, ranks, ends := d.oneIn(3), d.oneIn(3), d.oneIn(4), d.oneIn(3)
	for _, node := range s.Nodes {
		room := wire.Resources{}
		addTo(room, node.Capacity, 1)
		for i := range 8 * r.scale {
			c := wire.Container{ID: fmt.Sprint(node.ID, "c", i), Node: node.ID, Resources: d.size(), StartedAt: d.ago(3600)}
			if !covers(room, c.Resources) {
				continue
			}
			app := &s.Apps[d.below(len(s.Apps))]
			c.Master = masters && d.oneIn(5)
			c.Protected = d.oneIn(25)
			c.Checkpointable = app.OnPreempt == wire.OnPreemptCheckpoint && !d.oneIn(3)
			if ranks {
				c.Priority = d.between(0, 2)
			}
			if ends && d.oneIn(2) {
				c.EndsBy = origin.Add(time.Duration(seconds(pick[int64](d, 60, 10, -30, 150, 400, -500))))
			}
			if d.oneIn(12) {
				c.Preempted = new(d.between(0, 12))
			}
			if s.Budgets != nil && d.oneIn(2) {
				c.Budget = "web"
			}
			switch {
			case opportunists && d.oneIn(4):
				c.ExecutionType = wire.Opportunistic
			case d.oneIn(25):
				c.TerminatingSince = d.ago(200)
			case d.oneIn(10):
				c.CheckpointedAt = d.ago(600)
			case r.reservations && app.Queue != "" && d.oneIn(15):
				c.State = wire.StateReserved
			}
			if c.State == "" {
				addTo(room, c.Resources, -1)
			}
			app.Containers = append(app.Containers, c)
		}
	}
}

func (d dice) request(id string, s *wire.Snapshot) wire.Request {
	request := wire.Request{ID: id, Resources: wire.Resources{"gpu": pick[int64](d, 2, 1, 3, 4, 4, 6, 0), "cpu": pick[int64](d, 1, 2, 4, 8, 12)}}
	request.NoPreempt = d.oneIn(25)
	if d.oneIn(2) {
		request.PendingSince = d.ago(200)
	}
	if d.oneIn(8) {
		request.Nodes = []string{pick(d, s.Nodes...).ID}
	}
	return request
}

// newcomer is an app with no containers, more often than not in a queue that has room in its guarantee.
func (d dice) newcomer(id string, m *model) wire.App {
	leaves := filter(m.Queues, func(q wire.Queue) bool { return m.children(q.Name) == nil })
	starved := filter(leaves, func(q wire.Queue) bool { return m.used(q.Name, "")["gpu"] < q.Guaranteed["gpu"] })
	app := d.app(id, pick(d, slices.Concat(starved, starved, starved, leaves)...).Name)
	app.Priority += d.between(0, 1)
	app.Requests = []wire.Request{d.request("r", m.Snapshot)}
	return app
}

// contendedCluster is a busy cluster with many requests.
func (d dice) contendedCluster(chains [][]string) *wire.Snapshot {
	s := d.smallContendedCluster(chains, pick(d, 1, 1, 1, 1, 1, 3))
	if d.oneIn(8) {
		s = withManyNodes(*s)
	}
	return s
}

func (d dice) smallContendedCluster(chains [][]string, scale int) *wire.Snapshot {
	s := d.busyCluster(recipe{nodes: pick(d, 4, 4, 2), scale: scale, chains: chains, maxima: d.oneIn(2), reservations: d.oneIn(3)})
	for i := range s.Apps {
		if app := &s.Apps[i]; app.Queue != "" && d.oneIn(4) {
			app.Requests = append(app.Requests, d.request("more", s))
		}
	}
	for i := range d.between(1, 4) {
		app := d.newcomer(fmt.Sprint("new", i), modelOf(s))
		app.Requests[0].Count = max(d.between(1, 3), app.MinContainers-1)
		if app.MinContainers > 1 {
			app.Requests = append(app.Requests, d.request("second", s))
			app.Requests[1].Master = d.oneIn(3)
		}
		s.Apps = append(s.Apps, app)
	}
	if len(s.Nodes) > 1 && d.oneIn(8) {
		d.splitOffPartition(s)
	}
	if d.oneIn(5) {
		d.addCaps(s)
	}
	if d.oneIn(5) {
		s.Policy.RoundLimit = new(pick(d, 0.5, 0.25, 0.1))
	}
	s.Policy.Grace = new(seconds(pick[int64](d, 15, 15, 0, 25)))
	s.Policy.BalanceGrace = new(seconds(30))
	s.Policy.MaxGrace = new(seconds(45))
	if d.oneIn(4) {
		s.Policy.OpportunisticGrace = new(seconds(5))
	}
	if d.oneIn(2) {
		d.addPlacement(s)
	}
	return s
}

func (d dice) addCaps(s *wire.Snapshot) {
	s.Caps = []wire.Cap{{Name: "gpus", Resources: wire.Resources{"gpu": d.between(0, 12)}}, {Name: "jobs", Apps: new(d.between(0, 2))}}
	for _, app := range s.Apps {
		for i := range app.Requests {
			app.Requests[i].Caps = pick(d, []string{"gpus"}, []string{"jobs"}, []string{"jobs", "gpus"}, nil)
		}
	}
}

func (d dice) splitOffPartition(s *wire.Snapshot) {
	s.Nodes[0].Partition = "other"
	for i := range s.Queues {
		s.Queues[i].Partitions = map[string]wire.Quota{"other": pick(d, s.Queues...).Quota}
	}
	for _, app := range s.Apps {
		for i := range app.Requests {
			app.Requests[i].Partition = pick(d, "", "other")
		}
	}
}

// withManyNodes adds nodes that have no capacity, and so change no share.
func withManyNodes(s wire.Snapshot) *wire.Snapshot {
	s.Nodes = slices.Clone(s.Nodes)
	for i := range 201 {
		s.Nodes = append(s.Nodes, wire.Node{ID: fmt.Sprint("empty", i), Capacity: wire.Resources{}})
	}
	return &s
}
