package search_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestTheSearchFindsTheCheapestSetThatMakesRoom(t *testing.T) {
	for _, test := range []struct{ name, lines, want string }{
		{"two young ones before one old", "", "b c"},
		{"one wide one before two that cost more together", "set wide startedAt=-90s", "wide"},
		{"within a budget", "budget web allowed=1\nset b,c budget=web", "wide"},
		{"never one that is protected", "set wide protected\nset b protected", ""},
		{"a gang goes whole", "app pair minContainers=3\nrun m far@-9h gpu:8", "wide"},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := script.Plan(t, `
				queue q gpu:0
				node n,m gpu:8
				app want queue=q
				ask r gpu:4
				app one queue=q
				run n wide@-10m gpu:4
				app pair queue=q
				run n b@-1m c@-3m gpu:2
			`+test.lines, nil)
			costs, node, best := cost.NewTable(p), p.FindNode("n"), new(search.Set).Reset()
			q := search.Query{Request: &p.Requests[0], Terms: search.Terms{Permission: script.Anyone{}, Fence: cluster.None}}
			search.New(p, costs, 12).Improve(&q, search.Among{Node: node, Candidates: costs.On(node)}, best)
			if got := script.Chosen(p.View, best.Victims); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
