package claim_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestTheLeastOfRulesServesWholeGangsInOrder(t *testing.T) {
	p := script.Plan(t, `
		queue a,b gpu:0
		node n,m gpu:8
		app job queue=b
		run n young@-1m gpu:8
		run m old@-1h gpu:8
		app large queue=a priority=2 minContainers=3
		ask r gpu:8 count=3
		app first queue=a priority=1
		ask r gpu:8
		app second queue=a
		ask r gpu:8 count=2`, nil)
	rule := &claim.Rule{
		Selector:    plan.Selector{Name: "any"},
		Entitled:    func(*plan.Request, bool) int64 { return 9 },
		Level:       func(to []float64, _ *plan.Request) []float64 { return to },
		Permission:  func(*plan.Request) search.Permission { return script.Anyone{} },
		SayOwner:    func(*round.Text, *plan.Request, int32, int) {},
		SayClaimant: func(*round.Text, *plan.Request, int32, resource.Set) int { return -1 },
	}
	planner := claim.New(t.Context(), p, cost.NewTable(p), make([]bool, len(p.Apps)), nil, claim.Defaults)
	planner.Add(rule)
	planner.Serve(rule)
	var got []string
	outcome := planner.Finish()
	for _, c := range outcome.Claims {
		got = append(got, fmt.Sprint(c.App, c.Victims))
	}
	for _, u := range outcome.Unserved {
		got = append(got, fmt.Sprint(u.App, " ", u.Reason))
	}
	if want := []string{"first[young]", "second[old]", "large gang_incomplete", "second no_room"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
