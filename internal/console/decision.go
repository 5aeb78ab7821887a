package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

const (
	nodesPerPage = 20
	// linesPerNode is how many events, and how many claims, a node lists among others.
	linesPerNode = 4
)

// decisionHead is the top of each of a decision's pages.
type decisionHead struct {
	*wire.Decision
	Tab    string
	Counts map[wire.EventType]int
	// Banners is one page of its notices.
	Banners list[wire.Notice]
}

func readDecision(v *visit, tab string) (decisionHead, error) {
	id, err := strconv.ParseInt(v.request.PathValue("id"), 10, 64)
	if err != nil {
		return decisionHead{}, refusal(http.StatusNotFound, "A decision's id is a whole number.")
	}
	decision, err := v.api.Decision(v.ctx, id)
	if err != nil {
		return decisionHead{}, err
	}
	head := decisionHead{decision, tab, map[wire.EventType]int{}, paginate(v, "notices", decision.Notices, 3)}
	for _, event := range decision.Events {
		head.Counts[event.Type]++
	}
	return head, nil
}

func (h decisionHead) page(template string, view any) *page {
	return &page{template: template, Title: fmt.Sprintf("Decision %d", h.ID), View: view}
}

type nodesView struct {
	Head  decisionHead
	Nodes list[*affectedNode]
	// Focused is set when one node was asked for, and Container marks a line of it.
	Focused         bool
	Node, Container string
	Pruned          bool
	// Story is the preemption of Container that this decision is part of, if it has been for more than one request.
	Story *wire.Preemption
}

// affectedNode is a node with an event or a claim.
type affectedNode struct {
	ID     string
	events []wire.Event
	claims []wire.Claim
	holds  []explain.Hold

	Events list[wire.Event]
	Claims list[explain.Hold]
	Gauges []nodeGauge
	// Stateless has the apps of its events that are.
	Stateless map[string]bool
	// Abridged is set when the node's own page has more.
	Abridged bool
}

func (c *console) nodesPage(v *visit) (*page, error) {
	head, err := readDecision(v, "nodes")
	if err != nil {
		return nil, err
	}
	view := nodesView{Head: head, Focused: v.query.Has("node"), Node: v.query.Get("node"), Container: v.query.Get("container")}
	nodes := affectedNodes(v, head.Decision)
	if view.Focused {
		if !slices.ContainsFunc(nodes, func(n *affectedNode) bool { return n.ID == view.Node }) {
			view.Node = strings.TrimSpace(view.Node)
		}
		nodes = slices.DeleteFunc(nodes, func(n *affectedNode) bool { return n.ID != view.Node })
	}
	view.Nodes = paginate(v, "page", nodes, nodesPerPage)
	if len(nodes) == 0 {
		return head.page("nodes", view), nil
	}

	if view.Story, err = readStory(v, head.Decision, view.Container); err != nil {
		return nil, err
	}
	if view.Pruned, err = c.withSnapshot(v, head.ID, func(snapshot *cluster.Cluster) {
		drawNodes(snapshot, v.teller.Cluster(head.Cluster).Units, view.Nodes.Items)
	}); err != nil {
		return nil, err
	}
	for _, node := range view.Nodes.Items {
		if view.Focused {
			node.listAll(v, view.Container)
		} else {
			node.abridge()
		}
	}
	return head.page("nodes", view), nil
}

func readStory(v *visit, decision *wire.Decision, container string) (*wire.Preemption, error) {
	if container == "" {
		return nil, nil
	}
	found, err := v.api.Preemptions(v.ctx, client.PreemptionQuery{ListQuery: client.ListQuery{Scope: client.Scope{Cluster: decision.Cluster}}, Container: container})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(found.Items, func(p wire.Preemption) bool { return p.OpenedDecision <= decision.ID })
	if i < 0 || found.Items[i].FirstFor == nil || found.Items[i].ClosedDecision != 0 && found.Items[i].ClosedDecision < decision.ID {
		return nil, nil
	}
	return &found.Items[i], nil
}

// withSnapshot lends out a decision's snapshot, unless retention has pruned it.
func (c *console) withSnapshot(v *visit, id int64, use func(*cluster.Cluster)) (pruned bool, err error) {
	if err := c.drawing.Acquire(v.ctx, 1); err != nil {
		return false, err
	}
	defer c.drawing.Release(1)
	body, err := v.api.DecisionSnapshot(v.ctx, id)
	if statusOf(err) == http.StatusGone {
		return true, nil
	} else if err != nil {
		return false, err
	}
	snapshot, err := decode.Snapshot(body)
	if err == nil {
		use(snapshot)
	}
	return false, err
}

// affectedNodes puts first the nodes on which this decision said something new.
func affectedNodes(v *visit, decision *wire.Decision) []*affectedNode {
	var nodes []*affectedNode
	byID := map[string]*affectedNode{}
	find := func(id string) *affectedNode {
		if byID[id] == nil {
			byID[id] = &affectedNode{ID: id}
			nodes = append(nodes, byID[id])
		}
		return byID[id]
	}
	for _, event := range slices.Concat(decision.Events, decision.Observed) {
		node := find(event.Node)
		node.events = append(node.events, event)
	}
	for _, claim := range decision.Claims {
		node := find(claim.Node)
		node.claims = append(node.claims, claim)
	}
	for _, hold := range v.teller.Holds(decision.Cluster, decision.Claims, decision.Events) {
		byID[hold.Node].holds = append(byID[hold.Node].holds, hold)
	}
	order := naturalOrder()
	slices.SortStableFunc(nodes, func(a, b *affectedNode) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), order(a.ID, b.ID))
	})
	return nodes
}

func (n *affectedNode) rank() int {
	switch {
	case slices.ContainsFunc(n.events, func(e wire.Event) bool { return !e.Repeat }):
		return 0
	case len(n.events) > 0:
		return 1
	}
	return 2
}

// listAll puts the container that was asked about first, so that it is on the first page.
func (n *affectedNode) listAll(v *visit, container string) {
	if i := slices.IndexFunc(n.events, func(e wire.Event) bool { return e.Container == container }); i > 0 {
		n.events[0], n.events[i] = n.events[i], n.events[0]
	}
	n.Events, n.Claims = pageOf(v, "events", n.events), pageOf(v, "claims", n.holds)
}

func (n *affectedNode) abridge() {
	n.Abridged = max(len(n.events), len(n.holds), len(n.Gauges)) > linesPerNode
	n.Events.Items = n.events[:min(len(n.events), linesPerNode)]
	n.Claims.Items = n.holds[:min(len(n.holds), linesPerNode)]
	n.Gauges = n.Gauges[:min(len(n.Gauges), linesPerNode)]
}
