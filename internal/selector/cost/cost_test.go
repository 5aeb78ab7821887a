package cost_test

import (
	"math"
	"testing"

	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestCostIsSizeTimesTheTimeThatIsLost(t *testing.T) {
	for lines, seconds := range map[string]float64{
		"":                         600,
		"set c checkpointedAt=-1m": 60,
		"app job restartTime=1m":   660,
		"app job restartTime=9h":   600 + 1800,
		"set c preempted=2":        4 * 600,
		"app job stateless":        0,
		"set c checkpointable":     600,
		"app job onPreempt=checkpoint\nset c checkpointable": 15,
	} {
		p := script.Plan(t, "queue q gpu:0\nnode n gpu:8\napp job queue=q\nrun n c@-10m gpu:2\n"+lines, nil)
		table := cost.NewTable(p)
		if got := table.Price(new(table.Describe(0)), cost.ByCost, p.Policy.Grace).Cost; got != seconds/4 {
			t.Errorf("%q: the cost is %g, want %g", lines, got, seconds/4)
		}
	}
}

func TestTurnoverCountsAGangOnceAndAServiceNever(t *testing.T) {
	p := script.Plan(t, `
		queue q gpu:16
		node n,m gpu:8
		app gang queue=q minContainers=2
		run n g1@-1000s g2@-1000s gpu:4
		app small queue=q
		run m s@-1s gpu:2
		app web queue=q stateless
		run m w@-1s gpu:6
		app want queue=q
		ask r gpu:4`, nil)
	r := &p.Requests[0]
	if got, want := cost.NewTable(p).Turnover(r, r.Held, r.Part), 1.0/1000+0.5/300; math.Abs(got-want) > 1e-12 {
		t.Errorf("the rate is %g, want %g", got, want)
	}
}
