package console

import (
	"fmt"
	"net/http"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

const (
	pairsShown   = 10
	victimsShown = 10
	// mostCostRows is the most that the API gives.
	mostCostRows = 100_000
)

// costTable is a cost, ready to be drawn.
type costTable struct {
	*wire.Cost
	Main  []wire.Unit
	Lines []costLine
	// Page leads to the cost's own page.
	Page string
}

type costLine struct {
	wire.CostRow
	Indent []struct{}
	// Link leads to the cost within its queue.
	Link string
}

func readCost(v *visit, p period, query client.CostQuery) (costTable, error) {
	query.Scope = p.scope(v.cluster.Cluster)
	cost, err := v.api.Cost(v.ctx, query)
	if err != nil {
		return costTable{}, err
	}
	table := costTable{Cost: cost, Main: unit.Main(cost.Units), Page: p.link("/ui/cost", cost.Cluster, "shadow", flag(query.Shadow))}
	depths := explain.Depths{}
	for _, row := range cost.Rows {
		line := costLine{CostRow: row, Link: p.link("/ui/cost", cost.Cluster, "queue", row.Queue, "shadow", flag(query.Shadow))}
		if cost.By == wire.ByQueue {
			line.Indent = make([]struct{}, min(depths.Of(row.Queue, row.Parent), maxIndent))
		}
		table.Lines = append(table.Lines, line)
	}
	return table, nil
}

type costView struct {
	Period               period
	Queue                string
	Shadow               bool
	Groupings, Resources []choice
	// The links lead to the same period: for all queues, as a plot, as a list, as CSV, and on the other side of observeOnly.
	AllQueues, Plot, List, CSV, OtherSide string

	Table, Pairs costTable
	Victims      preemptionTable
	Shadows      []wire.ShadowPreemption
}

func costQuery(v *visit) (client.CostQuery, []choice) {
	by, choices := v.choose("by", []string{string(wire.ByQueue), string(wire.ByUser), string(wire.ByApp)}, string(wire.ByQueue), "")
	return client.CostQuery{By: wire.Grouping(by), Queue: v.query.Get("queue"), Resource: v.query.Get("resource"), Shadow: v.query.Get("shadow") == "true"}, choices
}

func costPage(v *visit) (*page, error) {
	p, name := v.period(), v.cluster.Cluster
	query, groupings := costQuery(v)
	view := &costView{
		Period: p, Queue: query.Queue, Shadow: query.Shadow, Groupings: groupings,
		AllQueues: v.link("queue", ""), OtherSide: v.link("shadow", flag(!query.Shadow)), CSV: "/ui/cost.csv?" + v.without().Encode(),
		Plot: p.link("/ui/queues", name, "queue", query.Queue), List: p.link("/ui/preemptions", name, "queue", query.Queue),
	}
	if query.Shadow {
		view.List = p.link("/ui/shadow", name, "queue", query.Queue)
	}
	result := &page{template: "cost", status: p.status(), Title: "Cost", Tab: "cost", View: view}
	if !p.Valid() {
		return result, nil
	}
	return result, view.read(v, query)
}

func (view *costView) read(v *visit, query client.CostQuery) (err error) {
	if query.By != wire.ByQueue {
		query.Limit = rowsPerPage
	}
	if view.Table, err = readCost(v, view.Period, query); err != nil {
		return err
	}
	view.Resources = resourceChoices(v, view.Table.Units)
	query.By, query.Limit = wire.ByPair, pairsShown
	if view.Pairs, err = readCost(v, view.Period, query); err != nil {
		return err
	}
	newest := client.ListQuery{Scope: view.Period.scope(v.cluster.Cluster), Limit: victimsShown}
	if query.Shadow {
		found, err := v.api.ShadowPreemptions(v.ctx, client.ShadowQuery{ListQuery: newest, Queue: query.Queue, State: wire.ShadowTaken})
		if err == nil {
			view.Shadows = found.Items
		}
		return err
	}
	found, err := v.api.Preemptions(v.ctx, client.PreemptionQuery{ListQuery: newest, Queue: query.Queue})
	if err == nil {
		view.Victims.Items = found.Items
	}
	return err
}

// resourceChoices offers the units in their usual order, with the first of those given as the current one.
func resourceChoices(v *visit, units []wire.Unit) []choice {
	var names []string
	for _, u := range units {
		names = append(names, u.Resource)
	}
	var choices []choice
	for _, u := range unit.Of(names, nil) {
		choices = append(choices, choice{u.Resource, v.link("resource", u.Resource), u.Resource == names[0]})
	}
	return choices
}

func costSheet(v *visit) (*page, error) {
	p := v.period()
	if !p.Valid() {
		return nil, refusal(http.StatusUnprocessableEntity, p.Since.Problem+" "+p.Until.Problem)
	}
	query, _ := costQuery(v)
	query.Scope, query.Limit = p.scope(v.cluster.Cluster), mostCostRows
	cost, err := v.api.Cost(v.ctx, query)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("cost-by-%s-%s.csv", cost.By, cost.Since.Format("2006-01-02"))
	if cost.Shadow {
		name = "shadow-" + name
	}
	return &page{Title: name, download: explain.CostSheet(cost)}, nil
}
