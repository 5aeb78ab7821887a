package workload

import (
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/wire"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func gzipped(t testing.TB, text string) string {
	t.Helper()
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, text)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func onNodes(t *testing.T, nodes string) (options Options) {
	t.Helper()
	if err := options.AddNodes(nodes); err != nil {
		t.Fatal(err)
	}
	return options
}

// siteJob has its times in seconds.
func siteJob(id, queue, user string, submit, needs, limit time.Duration, tasks int, size wire.Resources) Job {
	job := Job{
		ID: id, Queue: queue, User: user, Submit: submit * time.Second, Limit: limit * time.Second,
		Gang: tasks > 1, Size: size, Saving: Saving{Checkpointable: true},
	}
	for range tasks {
		job.Tasks = append(job.Tasks, needs*time.Second)
	}
	return job
}

func TestAnExportOfSacct(t *testing.T) {
	export := sample(t, "sacct.txt")
	want := []Job{
		siteJob("7001", "vision", "user1", 0, 93_784, 172_800, 2, wire.Resources{"cpu": 32, "gpu": 4, "memory": 128_000}),
		siteJob("7002_1", "speech", "user2", 600, 300, 1800, 1, wire.Resources{"cpu": 4, "gpu": 1, "memory": 8000}),
		siteJob("7002_2", "speech", "user2", 600, 330, 1800, 1, wire.Resources{"cpu": 4, "gpu": 1, "memory": 8000}),
		siteJob("7004", "speech", "user3", 1200, 60, 0, 1, wire.Resources{"cpu": 2, "gpu": 3, "memory": 512}),
		siteJob("7005+0", "vision", "user1", 1500, 600, 0, 1, wire.Resources{"cpu": 1, "memory": 1024}),
		siteJob("7005+1", "vision", "user1", 1500, 600, 0, 2, wire.Resources{"cpu": 5, "gpu": 2, "memory": 1024}),
		siteJob("7004#2", "speech", "user3", 1800, 7200, 0, 1, wire.Resources{"cpu": 2, "gpu": 3, "memory": 512}),
		siteJob("7003", unassigned, "user3", 3600, 10, 60, 1, wire.Resources{"cpu": 1, "memory": 1 << 20}),
	}
	lines := strings.SplitAfter(export, "\n")
	for name, text := range map[string]string{
		"plain":           export,
		"gzipped":         gzipped(t, export),
		"Windows":         "\ufeff" + strings.ReplaceAll(export, "\n", "\r\n"),
		"--parsable":      strings.ReplaceAll(export, "\n", "|\n"),
		"two periods":     gzipped(t, lines[0]+strings.Replace(lines[1], "1-02:03:04", "05:00", 1)) + gzipped(t, export),
		"Unix times":      strings.ReplaceAll(export, "2026-03-02T08:00:00", "1772438400"),
		"another divider": strings.NewReplacer("|", ";", `"`, "").Replace(export),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, text, Options{}).Jobs); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}

	options := onNodes(t, "4:gpu=4")
	options.QueueBy = "partition"
	wantNotes := []string{
		"Read as an export of sacct. Each job's queue is its partition, and memory is in MiB.",
		"Left out 3 jobs that never started.",
		"Left out 2 jobs with none of the nodes' resources.",
		"Gave the time so far to 1 job that had not ended.",
		"Rounded up the part on each node for 1 job that did not divide evenly.",
		"Each component of a heterogeneous job runs on its own: 1 component.",
		"No queues were stated, so each is guaranteed its part of the work: --queue long:gpu=15 --queue short:gpu=0.",
	}
	if diff := cmp.Diff(wantNotes, mustRead(t, export, options).Notes); diff != "" {
		t.Errorf("notes, -want +got:\n%s", diff)
	}
}

func TestSacctsOtherColumns(t *testing.T) {
	want := []Job{siteJob("1", "a", "", 0, 90, 120, 1, wire.Resources{"cpu": 1})}
	for _, text := range []string{
		"JobIDRaw|Account|Submit|ElapsedRaw|TimelimitRaw|AllocTRES\n1|a|2026-01-01T00:00:00|90|2|cpu=1\n",
		"JobID|Account|Submit|Elapsed|Timelimit|AllocTRES\n1|a|2026-01-01T00:00:00|01:30|02:00|cpu=1\n",
		"JobID|Account|Submit|Start|End|Timelimit|AllocTRES\n1|a|1767225605|1767225610|1767225700|00:02:00|cpu=1\n2|a|1767225605|1767225610|Unknown|00:02:00|cpu=1\n",
		"JobID,Account,Submit,Elapsed,Timelimit,AllocTRES\n1,a,2026-01-01 00:00,0:01:30,0:02:00,\"cpu=1,node=1\"\n",
	} {
		if diff := cmp.Diff(want, mustRead(t, text, Options{}).Jobs); diff != "" {
			t.Errorf("%q: -want +got:\n%s", text, diff)
		}
	}
}

func TestAStandardWorkloadFormatLog(t *testing.T) {
	log := sample(t, "log.swf")
	want := []Job{
		siteJob("1", "group-2", "user-5", 0, 3600, 7200, 1, wire.Resources{"cpu": 40}),
		siteJob("2", "group-1", "user-6", 45, 13, 0, 1, wire.Resources{"cpu": 4}),
		siteJob("4", "group-1", "user-6", 200, 500, 900, 1, wire.Resources{"cpu": 16}),
		siteJob("5", unassigned, "", 300, 70, 0, 1, wire.Resources{"cpu": 1}),
	}
	for name, text := range map[string]string{
		"plain":              log,
		"gzipped":            gzipped(t, log),
		"Windows and tabs":   "\ufeff" + strings.NewReplacer("\n", " \r\n\r\n", " ", "\t").Replace(log),
		"a Latin-1 comment":  "; Universit\xe9\n" + log,
		"only nodes counted": strings.NewReplacer("MaxProcs", "MaxNodes", "; MaxNodes: 6\n", "").Replace(log),
	} {
		t.Run(name, func(t *testing.T) {
			w := mustRead(t, text, Options{})
			if diff := cmp.Diff(want, w.Jobs); diff != "" || len(w.Nodes) != 1 || w.Capacity("cpu") != 96 {
				t.Errorf("on %v, -want +got:\n%s", w.Nodes, diff)
			}
		})
	}

	options := onNodes(t, "6:cpu=16")
	options.QueueBy = "Queue"
	w := mustRead(t, log, options)
	if diff := cmp.Diff(siteJob("1", "queue-1", "user-5", 0, 3600, 7200, 3, wire.Resources{"cpu": 14}), w.Jobs[0]); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if !strings.HasPrefix(w.Notes[1], "Left out 2 jobs that never ran") {
		t.Errorf("the notes are %q", w.Notes)
	}
}

func TestMistakesInASitesRecordsAreNamed(t *testing.T) {
	const (
		header = "JobID|Account|Submit|Elapsed|AllocTRES\n"
		line   = "1 0 0 60 4 -1 -1 4 60 -1 1 1 1 -1 1 -1 -1 -1\n"
	)
	for _, c := range []struct {
		text, want string
		options    Options
	}{
		{text: "JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n", want: "lacks Submit, AllocTRES, Elapsed; the usual one is made with --duplicates --parsable2 --format="},
		{text: "JobID     Account\n-------- -------\n", want: "with --parsable2 and its header"},
		{text: header, options: Options{QueueBy: "QOS"}, want: "lacks QOS"},
		{text: header + "1|a|1767225600|00:00|\n", want: "no jobs to simulate. Read as an export of sacct"},
		{text: header + "1|a|b|0|01:00|cpu=1\n", want: "line 2 has 6 cells and the header has 5; it is cut short, or a column of free text"},
		{text: header + "1|a|1767225600|01:0", want: "line 2 has 4 cells"},
		{text: header + "|a|1767225600|01:00|cpu=1\n", want: "line 2: JobID is empty"},
		{text: header + "1|a|46083.5|01:00|cpu=1\n", want: `Submit: "46083.5" is not a time`},
		{text: header + "1|a|12:30:00|01:00|cpu=1\n", want: "SLURM_TIME_FORMAT"},
		{text: header + "1|a|1767225600|90|cpu=1\n", want: `line 2: Elapsed: "90" is not a length of time`},
		{text: header + "1|a|1767225600|01:00|cpu=1,mem=lots\n", want: `AllocTRES: "mem=lots" is not`},
		{text: header + "1|a|1767225600|01:00|cpu=9P\n", want: "is more than"},
		{text: header + "1|a|1767225600|01:00|cpu=1,node=2000000\n", want: "more than 1000000 tasks"},
		{text: "JobID|Account|Submit|Start|End|AllocTRES\n1|a|1767225600|1767225609|1767225605|cpu=1\n", want: "End is before its Start"},
		{text: "; note\n" + line + "2 0 0 60 4\n", want: "line 3 has 5 fields"},
		{text: line + strings.Replace(line, "60", "NaN", 1), want: `line 2: field 4: "NaN"`},
		{text: strings.Replace(line, "60", "1e10", 1), want: "line 1: the run time is longer"},
		{text: line + line, want: `line 2: job "1" is also on line 1`},
		{text: line, options: Options{QueueBy: "account"}, want: "has group, user, queue and partition"},
		{text: line, options: onNodes(t, "1:gpu=8"), want: "state nodes that have cpu"},
		{text: plain, options: Options{QueueBy: "user"}, want: "--queue-by is only for"},
		{text: gzipped(t, plain)[:40], want: "gzip data is cut short"},
		{text: gzipMagic + "not a header", want: "gzip header is damaged"},
		{text: strings.Repeat(gzipped(t, strings.Repeat("\n", 1<<20)), 65), want: "more than 64 MiB"},
		{text: "PK\x03\x04\x00", want: "unpack an archive"},
	} {
		if _, err := Read("test", strings.NewReader(c.text), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want an error with %q", c.text, err, c.want)
		}
	}
}

func TestTimeLimits(t *testing.T) {
	w := mustRead(t, "queue,submit,duration,gpu,time_limit\na,0,100,1,5m\na,30,100,1,\n", Options{From: 20 * time.Second})
	w.AssumeLimits(1.5)
	if got := [2]time.Duration{w.Jobs[0].Limit, w.Jobs[1].Limit}; got != [2]time.Duration{280 * time.Second, 150 * time.Second} {
		t.Errorf("what is left of a stated limit, and an assumed one, are %v", got)
	}
}

func TestTheBridgesFileGivesEachJobItsQueue(t *testing.T) {
	options := onNodes(t, "4:gpu=8,cpu=64,memory=2000000")
	err := options.AddSlurmConfig(strings.NewReader(`
queues: [{name: labs, guaranteed: {gpu: 16}}, {name: guests}]
accounts: {vision: {queue: labs, groups: [g]}, speech: {queue: labs, users: [user2]}}
defaultQueue: guests`))
	if err != nil {
		t.Fatal(err)
	}
	w, err := Read("jobs", strings.NewReader(sample(t, "sacct.txt")), options)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, job := range w.Jobs {
		got = append(got, job.Queue)
	}
	if want := "labs labs labs guests labs labs guests guests"; strings.Join(got, " ") != want || !strings.Contains(strings.Join(w.Notes, " "), "sub-accounts: unassigned.") {
		t.Errorf("the queues are %q, with the notes %q", got, w.Notes)
	}
}
