package preempt_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// Each of these clusters is synth.Batch with one change that makes it hard to plan.

// These are as in synth.Batch.
const nodeCores, memoryPerCore = 64, 4096

func cores(count int64) wire.Resources {
	return wire.Resources{"memory": count * memoryPerCore, "vcores": count}
}

// waitingQueues lists the queue of each app that has requests.
func waitingQueues(s *wire.Snapshot) (queues []string) {
	for _, app := range s.Apps {
		if len(app.Requests) > 0 {
			queues = append(queues, app.Queue)
		}
	}
	return queues
}

// withDaemons adds a container that has no queue to every node, so that none can be emptied.
func withDaemons(s *wire.Snapshot) {
	daemons := wire.App{ID: "daemons"}
	for _, node := range s.Nodes {
		daemons.Containers = append(daemons.Containers, wire.Container{ID: "daemon-" + node.ID, Node: node.ID, Resources: wire.Resources{"vcores": 1}})
	}
	s.Apps = append(s.Apps, daemons)
}

func addWaiting(s *wire.Snapshot, queue string, size wire.Resources, count int64) *wire.App {
	s.Apps = append(s.Apps, wire.App{ID: fmt.Sprint("extra-", len(s.Apps)), Queue: queue, Requests: []wire.Request{{ID: "r", Resources: size, Count: count}}})
	return &s.Apps[len(s.Apps)-1]
}

// withHopelessRequests gives the starved queues one more request for each node.
// Each has its own size, just short of a whole node, and every node runs a daemon.
func withHopelessRequests(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	starved := waitingQueues(s)
	for i, node := range s.Nodes {
		size := maps.Clone(node.Capacity)
		size["memory"] -= int64(i)
		addWaiting(s, starved[i%len(starved)], size, 1)
	}
	withDaemons(s)
	return s
}

// withHopelessGangs adds a gang for every tenth node. Fifteen of its members could be placed, and the last needs a whole node.
func withHopelessGangs(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	starved := waitingQueues(s)
	for i := range nodes / 10 {
		gang := addWaiting(s, starved[i%len(starved)], cores(4), 15)
		gang.MinContainers, gang.Priority = 16, 1
		gang.Requests = append(gang.Requests, wire.Request{ID: "whole", Resources: cores(nodeCores)})
	}
	withDaemons(s)
	return s
}

// settled is a cluster in which every borrower is barely over its guarantee, with a large request of its own size for each node.
func settled(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	used := map[string]int64{}
	for _, app := range s.Apps {
		for _, c := range app.Containers {
			used[app.Queue] += c.Resources["vcores"]
		}
	}
	s.Queues = nil
	for _, queue := range slices.Sorted(maps.Keys(used)) {
		s.Queues = append(s.Queues, wire.Queue{Name: queue, Parent: "borrowers", Quota: wire.Quota{Guaranteed: cores(used[queue] - 1)}})
	}
	var total int64
	for _, amount := range used {
		total += amount
	}
	s.Queues = append(s.Queues, wire.Queue{Name: "borrowers", Quota: wire.Quota{Guaranteed: cores(total - 2)}}, wire.Queue{Name: "owner", Quota: wire.Quota{Guaranteed: cores(total / 10)}})
	for i := range s.Apps {
		s.Apps[i].Requests = nil
		for c := range s.Apps[i].Containers {
			s.Apps[i].Containers[c].Master = false
		}
	}
	for i := range int64(nodes) {
		addWaiting(s, "owner", wire.Resources{"vcores": nodeCores*3/4 + i%8, "memory": nodeCores*3/4*memoryPerCore + i}, 1)
	}
	return s
}

// withDistinctSizes gives every pending container a request and a size of its own.
func withDistinctSizes(nodes int, seed uint64) *wire.Snapshot {
	s, shaved := synth.Batch(nodes, seed), int64(0)
	for i := range s.Apps {
		var requests []wire.Request
		for _, request := range s.Apps[i].Requests {
			for range request.Count {
				size := maps.Clone(request.Resources)
				shaved++
				size["memory"] -= shaved % 2048
				requests = append(requests, wire.Request{ID: fmt.Sprint("r", shaved), Resources: size})
			}
		}
		s.Apps[i].Requests = requests
	}
	return s
}

// asOneNode leaves out the node list, as a caller may.
func asOneNode(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	s.Capacity = wire.Resources{}
	for _, node := range s.Nodes {
		for name, amount := range node.Capacity {
			s.Capacity[name] += amount
		}
	}
	s.Nodes = nil
	for _, app := range s.Apps {
		for i := range app.Containers {
			app.Containers[i].Node = ""
		}
	}
	return s
}

// pastRoundLimit has a low round limit, and ten more requests for each node, each of its own size.
func pastRoundLimit(nodes int, seed uint64) *wire.Snapshot {
	s, random := synth.Batch(nodes, seed), rand.New(rand.NewPCG(seed, 1))
	starved := waitingQueues(s)
	for range 10 * nodes {
		addWaiting(s, starved[random.IntN(len(starved))], wire.Resources{"memory": 2048 + random.Int64N(62*1024), "vcores": 1 + random.Int64N(16)}, 1)
	}
	s.Policy.RoundLimit = new(0.03)
	return s
}

// oneAppEach is synth.Batch with every pending container in an app of its own.
func oneAppEach(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	for i := range len(s.Apps) {
		for _, request := range s.Apps[i].Requests {
			for range request.Count {
				addWaiting(s, s.Apps[i].Queue, request.Resources, 1)
			}
		}
		s.Apps[i].Requests = nil
	}
	return s
}

func inOneQueue(nodes int, seed uint64) *wire.Snapshot {
	s := oneAppEach(nodes, seed)
	s.Queues, s.Policy.Selectors = []wire.Queue{{Name: "all", Quota: wire.Quota{GuaranteedPercent: new(100.0)}}}, []string{"fit", "intra-queue"}
	for i := range s.Apps {
		s.Apps[i].Queue = "all"
	}
	return s
}

// distinctPriorities has one queue under intra-queue, in which no two apps have the same priority.
func distinctPriorities(nodes int, seed uint64) *wire.Snapshot {
	s := inOneQueue(nodes, seed)
	for i, priority := range rand.New(rand.NewPCG(seed, 1)).Perm(len(s.Apps)) {
		s.Apps[i].Priority = int64(priority)
	}
	return s
}

// manyUsers has one queue that is split among a user for every fifth node.
func manyUsers(nodes int, seed uint64) *wire.Snapshot {
	s, random := inOneQueue(nodes, seed), rand.New(rand.NewPCG(seed, 1))
	s.Policy.IntraQueueOrder = new(wire.OrderUser)
	for i := range s.Apps {
		s.Apps[i].User = fmt.Sprint("user", random.IntN(nodes/5))
	}
	return s
}

// overlappingSelectors lets each pending container use a different quarter of the nodes.
func overlappingSelectors(nodes int, seed uint64) *wire.Snapshot {
	const features = 24
	s, random := oneAppEach(nodes, seed), rand.New(rand.NewPCG(seed, 1))
	labels := func(count int) map[string]string {
		chosen := map[string]string{}
		for _, feature := range random.Perm(features)[:count] {
			chosen[fmt.Sprint("feature", feature)] = fmt.Sprint(random.IntN(2))
		}
		return chosen
	}
	for i := range s.Nodes {
		s.Nodes[i].Labels = labels(features)
	}
	for _, app := range s.Apps {
		for i := range app.Requests {
			app.Requests[i].NodeSelector = labels(2)
		}
	}
	return s
}

// rackBoundGangs puts the nodes in racks of 32, and adds a gang for every 25 nodes that needs one rack.
// The gangs go first in their queues, and have 4 to 16 members of a quarter of a node up to a whole one.
func rackBoundGangs(nodes int, seed uint64) *wire.Snapshot {
	s, random := synth.Batch(nodes, seed), rand.New(rand.NewPCG(seed, 1))
	for i := range s.Nodes {
		s.Nodes[i].Labels = map[string]string{"rack": fmt.Sprint("rack", i/32)}
	}
	starved := waitingQueues(s)
	for range nodes / 25 {
		members := int64(4) << random.IntN(3)
		gang := addWaiting(s, starved[random.IntN(len(starved))], cores(nodeCores>>random.IntN(3)), members)
		gang.MinContainers, gang.Priority, gang.Within = members, 1, "rack"
	}
	return s
}

// ownersOfRacks is rackBoundGangs with smaller gangs in a queue of their own, whose guarantee lets nearly all of them be served.
func ownersOfRacks(nodes int, seed uint64) *wire.Snapshot {
	s := rackBoundGangs(nodes, seed)
	s.Queues = append(s.Queues, wire.Queue{Name: "owner", Priority: 1, Quota: wire.Quota{Guaranteed: cores(int64(nodes) * nodeCores / 10)}})
	for i := range s.Apps {
		if gang := &s.Apps[i]; gang.Within != "" {
			gang.Queue, gang.Requests[0].Resources = "owner", cores(2*nodeCores/gang.MinContainers)
		}
	}
	return s
}
