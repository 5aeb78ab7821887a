package workload

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNoJobIsBoundSoThatItCouldNeverStart(t *testing.T) {
	w := mustRead(t, "queue,submit,duration,gpu,tasks,gang\na,0,1,8,2,yes\na,0,1,8,3,yes\na,0,1,8,5,yes\na,0,1,1,2,no\n", onNodes(t, "5:gpu=8"))
	w.Arrange(1, Layout{RackSize: 2, OldCards: 0.4, EitherCard: 1, Movable: true})
	either := []string{NewCard, OldCard}
	for i, want := range []Placement{{InOneRack: true, Cards: either}, {Cards: either}, {}, {Cards: either, Movable: true}} {
		if diff := cmp.Diff(want, w.Jobs[i].Placement); diff != "" {
			t.Errorf("job %d, -want +got:\n%s", i, diff)
		}
	}
	if diff := cmp.Diff([][][]int{{{0, 1}, {2}}, {{3}, {4}}}, w.Domains(w.Jobs[0].Placement)); diff != "" {
		t.Errorf("racks by card, -want +got:\n%s", diff)
	}
}

func TestJobsNeedCardsInProportionToTheNodes(t *testing.T) {
	w := Builtin(1, 10*Day)
	w.Arrange(1, Layout{OldCards: 0.25, EitherCard: 0.2})
	parts := map[string]float64{}
	for _, job := range w.Jobs {
		parts[fmt.Sprint(job.Cards)] += 1 / float64(len(w.Jobs))
	}
	for cards, want := range map[string]float64{"[new old]": 0.2, "[old]": 0.2, "[new]": 0.6} {
		if math.Abs(parts[cards]-want) > 0.03 {
			t.Errorf("%.2f of the jobs take %s, not %v", parts[cards], cards, want)
		}
	}
}
