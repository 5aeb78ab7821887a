package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/testing/script"
)

const contended = `
	queue a gpu:16 max=gpu:12
	queue b gpu:0
	node n,m gpu:8
	budget web allowed=2
	cap qos gpu:10
	app gang queue=b minContainers=2
	run n g1@-1m gpu:8 budget=web
	run m g2@-1m gpu:4 budget=web
	app want queue=a
	ask r gpu:4 count=9 caps=qos pendingSince=0s
`

func TestATrialThatFailsLeavesNothingBehind(t *testing.T) {
	p := script.Plan(t, contended, nil)
	r, n := &p.Requests[0], p.FindNode("n")
	state := func() string {
		return fmt.Sprint(p.Room(n), p.Room(p.FindNode("m")), r.Remaining(), p.UnderMax(r), p.UnderCaps(r), p.BudgetLeft, len(p.SortedVictims()), len(p.Claims))
	}
	before := state()
	p.Try(func() bool {
		p.Add(plan.Claim{Request: r, Node: n, Count: 1}, []plan.Choice{{Container: script.Container(t, p.View, "g1"), Whole: true}})
		if during := state(); during != "[4] [8] 8 2 1 [0] 2 1" {
			t.Errorf("with the claim and the whole gang taken, the plan is %s", during)
		}
		return false
	})
	if after := state(); after != before {
		t.Errorf("the plan was %s and is %s", before, after)
	}
}

func TestTheLimitOfAWaitRisesWithWhatTheQueueRuns(t *testing.T) {
	for lines, want := range map[string]time.Duration{
		"":                                  15 * time.Minute,
		"run m own@0s gpu:4":                15*time.Minute + 345*time.Minute/4,
		"run m own@0s gpu:4\nqueue a gpu:4": 6 * time.Hour,
		"app want interactive":              0,
		"queue a maxWait=9h":                9 * time.Hour,
	} {
		p := script.Plan(t, contended+lines, nil)
		if got := time.Duration(p.WaitLimit(&p.Requests[0]).Duration); got != want {
			t.Errorf("%q: the limit is %s, want %s", lines, got, want)
		}
	}
}
