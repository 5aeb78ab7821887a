package command

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// row is a listing's, from pairs of a column and its text.
func row(pairs ...string) Row {
	r := make(Row, len(columns))
	for i, column := range columns {
		if r[i] = "N/A"; slices.Contains(pairs, column.name) {
			r[i] = pairs[slices.Index(pairs, column.name)+1]
		}
	}
	return r
}

func TestARoundNeedsOnlyTheListing(t *testing.T) {
	var r Reader
	pending, running := Words{"PENDING"}, Words{"RUNNING"}
	r.remember([]*Job{
		{Record: 1, State: pending, Tasks: 7}, {Record: 2, State: running, Nodes: "a", Allocation: Allocation{{"a", 4, 9}}},
		{Record: 3, State: pending, Array: 3, PendingTasks: "1-9", Tasks: 5}, {Record: 4, State: running, Nodes: "a"}, {Record: 5},
	})
	var got []string
	for _, job := range r.merge([]Row{
		row("JobID", "1", "State", "PENDING", "Reason", "ReqNodeNotAvail, UnavailableNodes:a"),
		row("JobID", "2", "State", "RUNNING", "NodeList", "a"),
		row("JobID", "3", "State", "PENDING", "ArrayJobID", "3", "ArrayTaskID", "2-9%2"),
		row("JobID", "4", "State", "RUNNING", "NodeList", "a", "RestartCnt", "1", "tres-alloc", "cpu=2,mem=800M,gres/gpu=2,gres/gpu:a100=2"),
		row("JobID", "6", "State", "PENDING", "ArrayJobID", "3", "ArrayTaskID", "1"),
		row("JobID", "7", "State", "PENDING"),
		row("JobID", "8", "State", "RUNNING", "NodeList", "b[1-2]", "tres-alloc", "cpu=2,mem=800M"),
	}, nil, true) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(job.ID(), job.PendingTasks, job.Reason, job.Tasks, job.Allocation, job.Gres, job.Guessed)), " "))
	}
	want := []string{
		"1 ReqNodeNotAvail 7 [] [] false", "2 0 [{a 4 9}] [] false", "3 2-9%2 5 [] [] false", "4 0 [{a 1 800}] [gpu:2] false",
		"3_1 5 [] [] false", "8 0 [{b1 1 400} {b2 1 400}] [ ] true",
	}
	if !slices.Equal(got, want) || len(r.known) != 4 {
		t.Errorf("with %d remembered:\n got %q\nwant %q", len(r.known), got, want)
	}
}

func TestNewRunsAndClaimantsAreReadFirstAndEveryJobInTurn(t *testing.T) {
	var r Reader
	var rows []Row
	var jobs []*Job
	for record := range int64(3 * refreshed) {
		rows, jobs = append(rows, row("JobID", fmt.Sprint(record+2), "State", "PENDING")), append(jobs, &Job{Record: record + 2})
	}
	r.remember(jobs)
	r.remember(jobs[:refreshed])
	rows = append(rows, row("JobID", "9001", "State", "PENDING"), row("JobID", "9002", "State", "RUNNING"))
	filter := r.due(rows, map[int64]bool{5: true})[0]
	if !strings.HasPrefix(filter, "--jobs=1,9002,5,9001,1002,1003,") || strings.Count(filter, ",") != refreshed {
		t.Errorf("it asks for %.60s, and %d in all", filter, strings.Count(filter, ","))
	}
}

func TestACommentCannotForgeAJob(t *testing.T) {
	comment := "\n" + strings.Join(row("JobID", "9"), "|") + "|\n"
	line := strings.Join(row("JobID", "1", "Comment", comment), "|X") + "|X\n"
	rows, err := ReadListing(line+line, "|X")
	if err != nil || len(rows) != 2 || rows[1].Over(Job{}).Comment != comment || rows[1].Over(Job{}).Record != 1 {
		t.Errorf("%q, %v", rows, err)
	}
	if _, err := ReadListing(line[:len(line)/2], "|X"); err == nil {
		t.Error("half a line is accepted")
	}
}

func TestWhatDiffersBetweenVersions(t *testing.T) {
	jobs, err := ReadJobs(strings.NewReader(`{"jobs": [{"nice": 4294967286}, {"nice": -10}]}`))
	if err != nil || jobs[0].Nice != -10 || jobs[1].Nice != -10 {
		t.Errorf("%+v, %v", jobs, err)
	}
	if got := jsonFlag(Fields{"SLURM_VERSION": "26.05.3"}); got != "--json=v0.0.44" {
		t.Errorf("26.05 is asked with %s", got)
	}
	if _, err := new(Reader).Look(t.Context(), Fields{"SLURM_VERSION": "23.02.7"}, nil); err == nil || !strings.Contains(err.Error(), "without slurmdbd") {
		t.Errorf("23.02 with no accounting gives %v", err)
	}
}

func TestTheSignalThatAJobAsksFor(t *testing.T) {
	const asks = "#!/bin/sh\n\n# notes\n#SBATCH -N1 --signal=B:USR1@120 # --signal=TERM\n"
	for _, c := range []struct {
		script, line string
		want         Signal
	}{
		{asks, "", Signal{"USR1", true, 2 * time.Minute}},
		{asks + "#SBATCH --signal 'sigusr2'\r\n", "", Signal{"USR2", false, time.Minute}},
		{asks, "sbatch -p gpu --signal=RB:10@5 ./run.sh --signal=HUP", Signal{"10", true, 5 * time.Second}},
		{"#!/bin/sh\ndate\n#SBATCH --signal=USR1", "", Signal{}},
		{"##SBATCH --signal=USR1", "sbatch --wrap timeout --signal=TERM 5 x", Signal{}},
		{"#SBATCH --signal=KILL@30", "", Signal{}},
		{"#SBATCH --signal=--user=x", "", Signal{}},
	} {
		if got := ReadSignal(c.script, c.line, "/home/ann/run.sh"); got != c.want {
			t.Errorf("%q and %q give %+v", c.script, c.line, got)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("QOS=a(1) GrpTRES=cpu=4(1) Account Limits= b={MaxJobsPA=1(0)} User Limits= c(2)={MaxJobsPU=N(0)}\nClusterName=x Account=b ParentAccount=b(1)\n")
	f.Add("#SBATCH --signal=B:USR1@1")
	f.Add(strings.Join(row("JobID", "1", "TimeLimit", "1-02:03:04"), "|") + "|\n")
	f.Fuzz(func(t *testing.T, text string) {
		a := ReadAccounting(text)
		for _, qos := range a.QOS {
			_, _ = slices.Collect(qos.Limits("GrpTRES")), qos.Used("GrpTRES", "cpu")
		}
		if depth := len(slices.Collect(a.Lineage("b"))); depth > len(a.Associations)+1 {
			t.Errorf("a lineage of %d", depth)
		}
		if name := ReadSignal(text, text, "x").Name; strings.ContainsAny(name, "- ") {
			t.Errorf("the signal is %q", name)
		}
		rows, _ := ReadListing(text, "|")
		for _, row := range rows {
			row.Over(Job{})
		}
	})
}
