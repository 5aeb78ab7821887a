package translate

import (
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// expectMoves says to which nodes a job may move, with "" for none.
func (f *fixture) expectMoves(name, want string) {
	f.Helper()
	built := f.build().Snapshot
	app := built.Apps[slices.IndexFunc(built.Apps, func(app wire.App) bool { return app.ID == f.job(name).ID() })]
	var nodes []string
	for _, node := range built.Nodes {
		matches := app.Movable
		for label, value := range app.MoveSelector {
			matches = matches && node.Labels[label] == value
		}
		if matches {
			nodes = append(nodes, node.ID)
		}
	}
	if got := strings.Join(nodes, " "); got != want {
		f.Errorf("%s may move to %q, want %q", name, got, want)
	}
}

func TestAJobMovesOnlyWhereSlurmWouldStartItAgain(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.expectMoves("one", "")
		f.job("gang").Comment = MovableWord
		f.expectMoves("gang", "")
		f.view.Reservations = nil
		job := f.job("one")
		job.Comment, job.RequiredNodes, job.Licenses = MovableWord, "", ""
		offered := *job
		for _, test := range []struct {
			change func(*command.Job)
			want   string
		}{
			{func(*command.Job) {}, "n1 n2 n3 n4"},
			{func(j *command.Job) { j.Features = "a100" }, "n1 n2"},
			{func(j *command.Job) { j.ExcludedNodes = "n2" }, "n1 n3 n4"},
			{func(j *command.Job) { j.RequiredNodes = "n1" }, ""},
			{func(j *command.Job) { j.Requeue = false }, ""},
			{func(j *command.Job) { j.Licenses = "tool" }, ""},
			{func(j *command.Job) { j.MaxTasks = 2 }, ""},
			{func(j *command.Job) { j.Reservation = "course" }, ""},
			{func(j *command.Job) { j.MemoryPerNode = 9000 }, ""},
		} {
			*job = offered
			test.change(job)
			f.expectMoves("one", test.want)
		}

		*job = offered
		f.view.Settings["AccountingStorageEnforce"] = "associations,limits"
		f.view.Accounting = command.ReadAccounting(`ClusterName=c Account=batch UserName= Partition= ParentAccount= GrpJobs=20(5)
ClusterName=c Account=batch UserName=daemon(1) Partition= ParentAccount=
`)
		f.expectMoves("one", "")
		f.view.Jobs = slices.DeleteFunc(f.view.Jobs, func(j *command.Job) bool { return j.Pending() && j.Account == "batch" })
		f.expectMoves("one", "n1 n2 n3 n4")
	})
}
