package faulttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

const (
	clusterName = "faulty"
	nodeCount   = 6
	gpusPerNode = 8
)

var queueNames = []string{"a", "b", "c"}

// The policy is short, in rounds of one second, so that a fault can outlast each part of it.
const (
	grace      = 4 * time.Second
	maxGap     = 15 * time.Second
	stuckAfter = 10 * time.Second
)

// cluster is a scheduler that obeys, over queues that are busy by turns, so that
// some warning is nearly always open.
type cluster struct {
	random         *rand.Rand
	now            time.Time
	epoch, applied int64
	jobs           []*job
	holds          []wire.Claim
	holdsUntil     time.Time
	serial         int
}

// job is an app of one container, which waits while it has no node.
type job struct {
	id, queue string
	gpus      int64
	// patience is when it gives up waiting, which is what cancels warnings.
	patience                   time.Time
	container, node            string
	started, terminating, ends time.Time
}

func newCluster(seed uint64) *cluster {
	return &cluster{random: rand.New(rand.NewPCG(seed, 1)), now: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), epoch: 1}
}

func (c *cluster) in(least, most int) time.Time {
	return c.now.Add(time.Duration(least+c.random.IntN(most-least+1)) * time.Second)
}

// tick lets a second pass, and returns the snapshot.
func (c *cluster) tick() *wire.Snapshot {
	c.now = c.now.Add(time.Second)
	c.jobs = slices.DeleteFunc(c.jobs, func(j *job) bool {
		return j.node != "" && !c.now.Before(j.ends) || j.node == "" && c.now.After(j.patience)
	})
	busy := queueNames[int(c.now.Unix()/20)%len(queueNames)]
	for range c.random.IntN(4) {
		c.serial++
		c.jobs = append(c.jobs, &job{id: fmt.Sprint("job-", c.serial), queue: busy, gpus: 1 << c.random.IntN(3), patience: c.in(2, 14)})
	}
	if c.now.After(c.holdsUntil) {
		c.holds = nil
	}
	for _, j := range c.jobs {
		for node := 0; node < nodeCount && j.node == ""; node++ {
			c.start(j, fmt.Sprint("n", node))
		}
	}
	return c.snapshot()
}

func (c *cluster) start(starting *job, node string) {
	room := int64(gpusPerNode)
	for _, j := range c.jobs {
		held := slices.ContainsFunc(c.holds, func(hold wire.Claim) bool { return hold.App == j.id && hold.Node == node })
		if j.node == node || j.node == "" && j != starting && held {
			room -= j.gpus
		}
	}
	if room >= starting.gpus {
		starting.container, starting.node, starting.started, starting.ends = starting.id+"/run", node, c.now, c.in(10, 70)
	}
}

func (c *cluster) snapshot() *wire.Snapshot {
	snapshot := &wire.Snapshot{
		Cluster: clusterName, Time: c.now, Epoch: c.epoch, Applied: new(c.applied),
		Policy: wire.PolicyPatch{
			Grace: new(wire.Duration(grace)), MaxGap: new(wire.Duration(maxGap)), StuckAfter: new(wire.Duration(stuckAfter)),
		},
	}
	share := wire.Resources{"gpu": int64(nodeCount * gpusPerNode / len(queueNames))}
	for _, name := range queueNames {
		snapshot.Queues = append(snapshot.Queues, wire.Queue{Name: name, Quota: wire.Quota{Guaranteed: share}})
	}
	for node := range nodeCount {
		snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: fmt.Sprint("n", node), Capacity: wire.Resources{"gpu": gpusPerNode}})
	}
	for _, j := range c.jobs {
		app, size := wire.App{ID: j.id, Queue: j.queue}, wire.Resources{"gpu": j.gpus}
		if j.node == "" {
			app.Requests = []wire.Request{{ID: "run", Resources: size}}
		} else {
			app.Containers = []wire.Container{{ID: j.container, Node: j.node, Resources: size, StartedAt: j.started, TerminatingSince: j.terminating}}
		}
		snapshot.Apps = append(snapshot.Apps, app)
	}
	return snapshot
}

func (c *cluster) obey(decision *wire.Decision) {
	c.applied, c.holds, c.holdsUntil = decision.ID, decision.Claims, decision.ValidUntil
	for _, event := range decision.Events {
		// Some kills fail, and must be ordered again.
		if event.Type != wire.Kill || c.random.IntN(5) == 0 {
			continue
		}
		if i := slices.IndexFunc(c.jobs, func(j *job) bool { return j.container == event.Container }); i >= 0 {
			c.jobs[i].terminating, c.jobs[i].ends = c.now, c.in(1, 3)
		}
	}
}

// elect hands the cluster to a new leader, which has heard nothing.
func (c *cluster) elect() { c.epoch, c.applied, c.holds = c.epoch+1, 0, nil }
