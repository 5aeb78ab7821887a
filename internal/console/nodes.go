package console

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// maxBlocks is the most blocks of one kind that are drawn apart. More become one.
const maxBlocks = 48

// nodeGauge is one resource of a node, as the snapshot shows it and once the
// victims have gone and the claims have started.
type nodeGauge struct {
	Resource, Capacity string
	Before, After      bar
}

type bar struct {
	Held  string
	Marks []chart.Mark
}

// block is a container, or the containers of a claim.
type block struct {
	label string
	size  resource.Vector
	count int64
}

// The kinds of block, which are also their classes in the style sheet.
const (
	stays   = "stays"
	leaving = "leaving"
	claimed = "claimed"
	idle    = "gathering"
)

var (
	drawnBefore = []string{stays, string(wire.Cancel), leaving, string(wire.Warn), string(wire.Kill)}
	drawnAfter  = []string{stays, string(wire.Cancel), claimed, idle}
)

func drawNodes(c *cluster.Cluster, scales wire.Scales, nodes []*affectedNode) {
	blocks := map[int32]map[string][]block{}
	fates := map[string]wire.EventType{}
	for _, node := range nodes {
		blocks[c.FindNode(node.ID)] = claimBlocks(c, node.claims)
		node.Stateless = map[string]bool{}
		for _, event := range node.events {
			if app := c.FindApp(event.App); app != cluster.None {
				node.Stateless[event.App] = c.Apps[app].Stateless
			}
			fates[event.Container] = event.Type
		}
	}
	for i := range c.Containers {
		container := &c.Containers[i]
		onNode := blocks[container.Node]
		// Reserved and queued containers take no room.
		if onNode == nil || container.State != cluster.Running {
			continue
		}
		kind := cmp.Or(string(fates[container.ID]), stays)
		if container.Leaving() {
			kind = leaving
		}
		label := container.ID + " of " + c.Apps[container.App].ID
		onNode[kind] = append(onNode[kind], block{label, c.Shapes[container.Shape], 1})
	}
	for _, node := range nodes {
		if n := c.FindNode(node.ID); n != cluster.None {
			node.Gauges = gauges(c, unit.Of(c.Resources, scales), c.Nodes[n].Capacity, blocks[n])
		}
	}
}

// claimBlocks draws only the idle room of a gathering claim, since the rest of its room is still in use.
func claimBlocks(c *cluster.Cluster, claims []wire.Claim) map[string][]block {
	blocks := map[string][]block{}
	for _, claim := range claims {
		app, label := c.FindApp(claim.App), claim.Request+" of "+claim.App
		switch request, container := c.FindRequest(app, claim.Request), c.FindContainer(app, claim.Request); {
		case claim.Gathering:
			held := make(resource.Vector, len(c.Resources))
			for r, name := range c.Resources {
				held[r] = claim.Idle[name]
			}
			blocks[idle] = append(blocks[idle], block{label, held, 1})
		case request != cluster.None:
			blocks[claimed] = append(blocks[claimed], block{label, sizeOf(c, request, claim.Alternative), claim.Count})
		case container != cluster.None:
			blocks[claimed] = append(blocks[claimed], block{label, c.Size(container), claim.Count})
		}
	}
	return blocks
}

func sizeOf(c *cluster.Cluster, request int32, alternative int64) resource.Vector {
	if others := c.Requests[request].Alternatives; alternative > 0 {
		return c.Shapes[others[alternative-1].Shape]
	}
	return c.Shapes[c.Requests[request].Shape]
}

// gauges puts first the resource that the node is shortest of.
func gauges(c *cluster.Cluster, units []wire.Unit, capacity resource.Vector, blocks map[string][]block) []nodeGauge {
	var all []nodeGauge
	pressure := map[string]float64{}
	for r, name := range c.Resources {
		before, after := held(blocks, r, drawnBefore...), held(blocks, r, drawnAfter...)
		if before == 0 && after == 0 {
			continue
		}
		u, scale := unit.Find(units, name), float64(max(capacity[r], before, after))
		all = append(all, nodeGauge{
			Resource: name, Capacity: unit.Quantity(capacity[r], u),
			Before: bar{amount(before, u), marks(blocks, r, u, scale, drawnBefore)},
			After:  bar{amount(after, u), marks(blocks, r, u, scale, drawnAfter)},
		})
		pressure[name] = float64(before+held(blocks, r, claimed)) / scale
	}
	slices.SortStableFunc(all, func(a, b nodeGauge) int { return cmp.Compare(pressure[b.Resource], pressure[a.Resource]) })
	return all
}

func held(blocks map[string][]block, r int, kinds ...string) (total int64) {
	for _, kind := range kinds {
		for _, b := range blocks[kind] {
			total += b.size[r] * b.count
		}
	}
	return total
}

func marks(blocks map[string][]block, r int, u wire.Unit, scale float64, kinds []string) []chart.Mark {
	var layers []chart.Layer
	add := func(kind, label string, amount int64) {
		layers = append(layers, chart.Layer{Class: kind, Label: label + ": " + unit.Quantity(amount, u), Amount: float64(amount)})
	}
	for _, kind := range kinds {
		if len(blocks[kind]) > maxBlocks {
			add(kind, number(len(blocks[kind]))+" together", held(blocks, r, kind))
			continue
		}
		for _, b := range blocks[kind] {
			add(kind, b.label, b.size[r]*b.count)
		}
	}
	return chart.Stack(scale, layers...)
}
