package sim

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Each node has four GPUs, and each queue is guaranteed half of the cluster. A victim takes ten seconds to stop.
func TestTheModelsOfRealSchedulers(t *testing.T) {
	const s, end = time.Second, 15 * time.Minute
	yarn := Scheduler{Heartbeats: true}
	for name, test := range map[string]struct {
		rows    string
		options Options
		want    []Stint
	}{
		"heartbeats spread small jobs, so a large one waits": {
			"a,0,100,1\na,0,200,1\nb,10,50,4\n", Options{Scheduler: yarn},
			[]Stint{{Job: "row-1", End: 100 * s}, {Job: "row-3", Start: 100 * s, End: 150 * s}, {Job: "row-2", End: 200 * s}},
		},
		"a gang holds one node idle until it has the other": {
			"b,0,100,4\na,10,50,4,2,yes\nb,20,10,1\n", Options{Scheduler: yarn},
			[]Stint{{Job: "row-1", End: 100 * s}, {Job: "row-3", Start: 100 * s, End: 110 * s}, {Job: "row-2", Start: 110 * s, End: 160 * s}},
		},
		"a collected gang that loses a member starts again": {
			"a,0,500,4,2,yes\nb,60,100,4\n", Options{Scheduler: yarn, Policy: builtin(t, Default)},
			[]Stint{{Job: "row-1", End: 85 * s, Preempted: true}, {Job: "row-2", Start: 85 * s, End: 185 * s}, {Job: "row-1", Start: 185 * s, End: 685 * s}},
		},
		"a job that the cluster lacks room for stops those behind it": {
			"a,0,100,3\na,0,200,3\nb,10,50,4\nb,20,10,1\n", Options{Scheduler: yarn},
			[]Stint{{Job: "row-1", End: 100 * s}, {Job: "row-4", Start: 100 * s, End: 110 * s}, {Job: "row-3", Start: 100 * s, End: 150 * s}, {Job: "row-2", End: 200 * s}},
		},
		"a job of the lower QOS is taken though its queue no longer borrows": {
			"a,0,100,4\na,0,300,4\nb,150,500,4\na,200,50,4\n", Options{Scheduler: Scheduler{RequeueDelay: 30 * s}, Policy: Policy{Newest: true, Search: ByQOS}},
			[]Stint{
				{Job: "row-1", End: 100 * s}, {Job: "row-2", End: 210 * s, Preempted: true}, {Job: "row-4", Start: 210 * s, End: 260 * s},
				{Job: "row-2", Start: 260 * s, End: 560 * s}, {Job: "row-3", Start: 150 * s, End: 650 * s},
			},
		},
		"a partition's owner takes its own node, though another is idle": {
			"a,0,100,4\na,0,300,4\nb,200,50,4\n", Options{Policy: Policy{Newest: true, Search: ByPartition}},
			[]Stint{{Job: "row-1", End: 100 * s}, {Job: "row-2", End: 210 * s, Preempted: true}, {Job: "row-3", Start: 210 * s, End: 260 * s}, {Job: "row-2", Start: 210 * s, End: 510 * s}},
		},
		"Hadoop's defaults stop at a reservation": {
			"a,0,500,3\na,0,500,3\nb,60,100,2\n", Options{Scheduler: yarn, Policy: builtin(t, YARN)},
			[]Stint{{Job: "row-1", End: 500 * s}, {Job: "row-2", End: 500 * s}, {Job: "row-3", Start: 500 * s, End: 600 * s}},
		},
		"its selector clears the reserved node": {
			"a,0,500,3\na,0,500,3\nb,60,100,2\n", Options{Scheduler: yarn, Policy: Policy{Newest: true, Search: OnReservedNodes}},
			[]Stint{
				{Job: "row-1", End: 70 * s, Preempted: true}, {Job: "row-3", Start: 70 * s, End: 170 * s},
				{Job: "row-2", End: 500 * s}, {Job: "row-1", Start: 170 * s, End: 670 * s},
			},
		},
		"under admission a borrower waits for a round": {
			"a,0,100,4\na,1,100,4\n", Options{Scheduler: Scheduler{Admits: true}, Policy: builtin(t, Default)},
			[]Stint{{Job: "row-1", End: 100 * s}, {Job: "row-2", Start: 3 * s, End: 103 * s}},
		},
	} {
		if diff := cmp.Diff(test.want, stintsOf(t, small(t, 2, end, test.rows), test.options)); diff != "" {
			t.Errorf("%s, -want +got:\n%s", name, diff)
		}
	}
}
