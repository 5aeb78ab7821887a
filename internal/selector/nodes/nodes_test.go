package nodes_test

import (
	"fmt"
	"testing"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestTheBestNodeIsFoundWithAndWithoutShortcuts(t *testing.T) {
	lines := "queue q gpu:0\napp want queue=q\nask r gpu:8\napp job queue=q\n"
	for i := range 40 {
		lines += fmt.Sprintf("node n%d gpu:8\nrun n%d c%d@-%dm gpu:8\n", i, i, i, 1+(i+23)%40)
	}
	for _, thresholds := range []nodes.Thresholds{nodes.DefaultThresholds, {Nodes: 1, Candidates: 2, Containers: 5}} {
		p := script.Plan(t, lines, nil)
		chooser := nodes.New(t.Context(), p, cost.NewTable(p), thresholds)
		q := search.Query{Request: &p.Requests[0], Terms: search.Terms{Permission: script.Anyone{}, Fence: cluster.None}}
		if found := chooser.Best(&q); found == nil || script.Chosen(p.View, found.Victims) != "c17" {
			t.Errorf("%+v: found %+v", thresholds, found)
		}
		if q.Permission = nil; chooser.Best(&q) != nil || chooser.Free(q.Request) != cluster.None {
			t.Errorf("%+v: it found room on a full cluster with no victim", thresholds)
		}
	}
}

func TestFreeRoomIsTakenWhereItFitsMostTightly(t *testing.T) {
	p := script.Plan(t, `
		queue q gpu:0
		node empty,snug,tight gpu:8
		app job queue=q
		run snug c1@0s gpu:4
		run tight c2@0s gpu:6
		ask r gpu:3`, nil)
	if node := nodes.New(t.Context(), p, cost.NewTable(p), nodes.DefaultThresholds).Free(&p.Requests[0]); node != p.FindNode("snug") {
		t.Errorf("it chose node %d", node)
	}
}
