package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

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
	for _, row := range cost.Rows {
		link := p.link("/ui/cost", cost.Cluster, "queue", row.Queue, "shadow", flag(query.Shadow))
		table.Lines = append(table.Lines, costLine{row, indent(row.Level - 1), inPartition(link, query.Partition)})
	}
	return table, nil
}

type costView struct {
	Period               period
	Queue                string
	Partition            *string
	Shadow               bool
	Groupings, Resources []choice
	// The links lead to the same period: for all queues or partitions, as a plot, as a list, as CSV, and on the other side of observeOnly.
	AllQueues, AllPartitions, Plot, List, CSV, OtherSide string

	Table, Pairs costTable
	Victims      preemptionTable
	Shadows      []wire.ShadowPreemption
}

func costQuery(v *visit) (client.CostQuery, []choice) {
	by, choices := v.choose("by", []string{string(wire.ByQueue), string(wire.ByUser), string(wire.ByApp)}, string(wire.ByQueue), "")
	return client.CostQuery{By: wire.Grouping(by), Queue: v.query.Get("queue"), Partition: v.partition(), Resource: v.query.Get("resource"), Shadow: v.query.Get("shadow") == "true"}, choices
}

func costPage(v *visit) (*page, error) {
	p, name := v.period(), v.cluster.Cluster
	query, groupings := costQuery(v)
	view := &costView{
		Period: p, Queue: query.Queue, Partition: query.Partition, Shadow: query.Shadow, Groupings: groupings,
		AllQueues: v.link("queue", ""), OtherSide: v.link("shadow", flag(!query.Shadow)), AllPartitions: "/ui/cost?" + v.without("partition").Encode(),
		Plot: inPartition(p.link("/ui/queues", name, "queue", query.Queue), query.Partition), List: p.link("/ui/preemptions", name, "queue", query.Queue),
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
	// The file is for the very times of the page, which a period such as 7d would not be a minute later.
	exact := v.without("period", "zone")
	exact.Set("since", view.Table.Since.UTC().Format(time.RFC3339Nano))
	exact.Set("until", view.Table.Until.UTC().Format(time.RFC3339Nano))
	view.CSV = "/ui/cost.csv?" + exact.Encode()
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
	name := costFileName(cost, query, v.zone)
	return &page{Title: name, download: explain.CostSheet(cost)}, nil
}

// costFileName is such as cost-prod-research-by-queue-2026-01-01-to-2026-02-01.csv.
func costFileName(cost *wire.Cost, query client.CostQuery, zone *time.Location) string {
	plain := func(name string) string {
		words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) })
		const mostBytes = 60 // A file's name may have 255.
		name = strings.Join(words, "-")
		return strings.ToValidUTF8(name[:min(len(name), mostBytes)], "")
	}
	date := func(t time.Time) string { return strings.TrimSuffix(t.In(zone).Format("2006-01-02T1504"), "T0000") }
	parts := []string{"cost", plain(cost.Cluster), plain(query.Queue), plain(*cmp.Or(query.Partition, new(""))), "by", string(cost.By), date(cost.Since), "to", date(cost.Until)}
	if cost.Shadow {
		parts[0] = "shadow-cost"
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-") + ".csv"
}
