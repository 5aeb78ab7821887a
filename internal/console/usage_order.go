package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// standing is a queue in the last decision, in the unit of its row.
type standing struct {
	// Over is what it uses beyond its guarantee, and negative if it uses less.
	Over    float64
	Waiting bool
}

// Under is what it leaves unused of its guarantee.
func (s standing) Under() float64 { return -s.Over }

func (view *usageView) addStandings(v *visit, rows []usageRow) error {
	last, err := v.api.Decision(v.ctx, v.cluster.LastDecision.ID)
	if statusOf(err) == http.StatusGone {
		return nil
	} else if err != nil {
		return err
	}
	resource, now := view.Unit.Resource, map[[2]string]*standing{}
	for _, s := range last.Shares {
		if s.Partition == rows[0].Partition {
			now[[2]string{s.Queue, s.Parent}] = &standing{float64(s.Used[resource]-s.Guaranteed[resource]) / view.Unit.Per, s.Pending[resource] > 0}
		}
	}
	for i := range rows {
		rows[i].Now = now[[2]string{rows[i].Queue, rows[i].Parent}]
	}
	return nil
}

// heading is a link that sorts a table. Sort is its aria-sort.
type heading struct{ Link, Sort string }

var queueOrders = map[string]func(usageRow) float64{
	"used":       func(r usageRow) float64 { return r.Used },
	"guaranteed": func(r usageRow) float64 { return r.Guaranteed },
	"pending":    func(r usageRow) float64 { return r.Pending },
	"below":      func(r usageRow) float64 { return r.HoursBelow },
	"now":        func(r usageRow) float64 { return cmp.Or(r.Now, &standing{}).Over },
}

// sortQueues puts the largest first, or with a minus before the column's name the least. That undoes the tree.
func sortQueues(v *visit, rows []usageRow) map[string]heading {
	chosen, rising := strings.CutPrefix(v.query.Get("sort"), "-")
	headings := map[string]heading{"tree": {v.link("sort", ""), "none"}}
	for name := range queueOrders {
		headings[name] = heading{v.link("sort", name), "none"}
	}
	value, sign := queueOrders[chosen], 1.0
	switch {
	case value == nil:
		return headings
	case rising:
		headings[chosen] = heading{v.link("sort", chosen), "ascending"}
	default:
		headings[chosen], sign = heading{v.link("sort", "-"+chosen), "descending"}, -1
	}
	slices.SortStableFunc(rows, func(a, b usageRow) int { return cmp.Compare(sign*value(a), sign*value(b)) })
	for i := range rows {
		rows[i].Indent = nil
	}
	return headings
}
