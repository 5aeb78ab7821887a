package workload

import (
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/preemptd/preemptd/wire"
)

const (
	plain = "job,queue,submit,duration,gpu,tasks,gang\nfirst,ads,0,5400,2,1,no\nsecond,batch,90,60,8,2,yes\n"
	// pods is made up, in the columns of Alibaba's trace.
	pods = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n" +
		"p1,4000,1024,1,250,,BE,Running,100,700,160\n" +
		"p2,8000,2048,2,1000,,LS,Failed,130,400,130\n" +
		"p3,1000,512,0,0,,LS,Pending,140,150,\n"
)

func mustRead(t *testing.T, text string, options Options) *Workload {
	t.Helper()
	w, err := Read("test", strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	saving := Saving{Checkpointable: true}
	want := []Job{
		{ID: "first", Queue: "ads", Tasks: []time.Duration{90 * time.Minute}, Size: wire.Resources{"gpu": 2}, Saving: saving},
		{ID: "second", Queue: "batch", Submit: 90 * time.Second, Tasks: []time.Duration{time.Minute, time.Minute},
			Gang: true, Size: wire.Resources{"gpu": 8}, Saving: saving},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	for name, text := range map[string]string{
		"plain":           plain,
		"Windows":         "\ufeff" + replace("\n", "\r\n"),
		"old Mac":         replace("\n", "\r"),
		"UTF-16 and tabs": utf16,
		"semicolons":      replace("5400", "5400,0", ",", ";"),
		"title and gaps":  "Jobs of \"March\"\n\n" + replace("\n", ",,\n,,,\n"),
		"padding":         replace(",", " ,\u00a0"),
		"header case":     replace("queue", "Queue", "gpu", "GPU"),
		"units":           replace("5400", "1h 30m", ",90,", ",1m30s,"),
		"stopwatch":       replace("5400", "0-01:30:00", ",60,", ",0:01:00,"),
		"Unix times":      replace(",0,", ",1767225600,", ",90,", ",1767225690,"),
		"dates":           replace(",0,", ",2026-01-01 01:00:00 +01:00,", ",90,", ",2026-01-01T00:01:30.000Z,"),
		"any order":       "gang,gpu,duration,submit,queue,job,tasks\nTRUE,8.0,60,90,batch,second,2\n,2,5400,0,ads,first\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustRead(t, text, Options{}).Jobs); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	const header = "queue,submit,duration,gpu,tasks,job\n"
	var stated Options
	if err := errors.Join(stated.AddNodes("1:gpu=8"), stated.AddQueue("ads:gpu=4")); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"":                                               "found no header",
		"queue,submit,gpu\n":                             "missing: duration",
		"queue,submit,duration,gpus\n":                   "no column is named after a resource of the nodes: gpu",
		"queue,submit,duration,gpu,GPU\n":                `line 1: two columns are called "GPU"`,
		header:                                           "it has no jobs",
		header + "caf\xe9,0,1,1\n":                       "not UTF-8",
		header + "adz,0,1,1\n":                           `line 2: queue "adz" is not one of the leaf queues: ads`,
		header + "\nads,0,,1\n":                          "line 3: duration is empty",
		header + "ads,0,-5,1\n":                          `duration: "-5" is negative`,
		header + "ads,0,1.200,1\n":                       `duration: "1.200" is ambiguous`,
		header + "ads,0,1:30,1\n":                        "not a length of time",
		header + "ads,0,1e12,1\n":                        "longer than ten years",
		header + "ads,0,NaN,1\n":                         "not a length of time",
		header + "ads,01/02/2026 10:00,1,1\n":            "year first",
		header + "ads,0,1,0.5\n":                         "not a whole number",
		header + "ads,0,1,0\n":                           "asks for nothing",
		header + "ads,0,1,9\n":                           "no job fits",
		header + "ads,0,1,1,0\n":                         "tasks is 0",
		header + "ads,0,1,1,4000000000\n":                "more than 1000000 tasks",
		header + "ads,0,1,1,1,a,b\n":                     "line 2 has 7 cells",
		header + "ads,0,1,1,1,x\nads,0,1,1,1,x\n":        `line 3: job "x" is also on line 2`,
		header + "ads,0,1,1\nads,2026-01-01 00:00,1,1\n": "line 3: submit mixes dates",
		header + "ads,0,1,1\nads,1767225600,1,1\n":       "line 3: submit is more than ten years",
	} {
		if _, err := Read("test", strings.NewReader(text), stated); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestAMisspeltQueueIsNotANewOne(t *testing.T) {
	for _, slip := range []string{"ADS", "ads.", "ａｄｓ"} {
		_, err := Read("test", strings.NewReader(strings.Replace(plain, "batch", slip, 1)), Options{})
		if err == nil || !strings.Contains(err.Error(), `looks like "ads"`) {
			t.Errorf("%s: got %v", slip, err)
		}
	}
}

func TestWhatIsAssumedOrLeftOutIsNoted(t *testing.T) {
	w := mustRead(t, "queue,submit,duration,gpu,cost\na,0,300,4,1\nb,0,100,4,2\nb,0,0,4,3\n", Options{})
	want := []string{
		"Ignored these columns, which name neither a field nor a resource of the nodes: cost.",
		"No nodes were stated, so assumed --nodes 2:gpu=4.",
		"No queues were stated, so each is guaranteed its part of the work: --queue a:gpu=5 --queue b:gpu=2.",
	}
	if diff := cmp.Diff(want, w.Notes); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	var options Options
	if err := options.AddNodes("1:gpu=8"); err != nil {
		t.Fatal(err)
	}
	if w = mustRead(t, plain, options); len(w.Jobs) != 1 || !strings.Contains(w.Notes[0], `1 job too large for the empty cluster, first "second"`) {
		t.Errorf("got %d jobs and the notes %q", len(w.Jobs), w.Notes)
	}
}

func TestAWindowKeepsWhatIsLeftOfEarlierJobs(t *testing.T) {
	const text = "queue,submit,duration,gpu\na,0,50,1\na,10,100,1\na,70,5,1\na,500,5,1\n"
	var got [][2]time.Duration
	for _, job := range mustRead(t, text, Options{From: time.Minute, Duration: time.Minute}).Jobs {
		got = append(got, [2]time.Duration{job.Submit / time.Second, job.Tasks[0] / time.Second})
	}
	if diff := cmp.Diff([][2]time.Duration{{0, 50}, {10, 5}}, got); diff != "" {
		t.Errorf("submissions and running times, -want +got:\n%s", diff)
	}
	for _, from := range []time.Duration{200 * time.Second, time.Hour} {
		if _, err := Read("test", strings.NewReader(text), Options{From: from, Duration: time.Minute}); err == nil {
			t.Errorf("read an empty window from %s", from)
		}
	}
}

func TestAlibabasFormat(t *testing.T) {
	var options Options
	if err := options.AddAlibabaNodes(strings.NewReader("sn,cpu_milli,memory_mib,gpu,model\nn1,64000,4096,2,T4\n")); err != nil {
		t.Fatal(err)
	}
	w := mustRead(t, pods, options)
	saving := Saving{Checkpointable: true}
	want := []Job{
		{ID: "p1", Queue: "BE", Tasks: []time.Duration{540 * time.Second}, Saving: saving,
			Size: wire.Resources{"cpu_milli": 4000, "memory_mib": 1024, "gpu_milli": 250}},
		{ID: "p2", Queue: "LS", Submit: 30 * time.Second, Tasks: []time.Duration{270 * time.Second}, Saving: saving,
			Size: wire.Resources{"cpu_milli": 8000, "memory_mib": 2048, "gpu_milli": 2000}},
	}
	if diff := cmp.Diff(want, w.Jobs); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if w.Measure != "gpu_milli" || w.Capacity(w.Measure) != 2000 || !strings.Contains(w.Notes[1], "Left out 1 pod ") {
		t.Errorf("got %d %s and the notes %q", w.Capacity(w.Measure), w.Measure, w.Notes)
	}
}

func TestNodesAndQueuesFromASnapshot(t *testing.T) {
	var c Cluster
	err := c.AddSnapshot(strings.NewReader(`{"cluster":"c","capacity":{"gpu":8},"apps":[],
		"queues":[{"name":"top"},{"name":"ads","parent":"top","guaranteedPercent":50}]}`))
	if err != nil || c.Capacity("gpu") != 8 || !cmp.Equal(c.leaves(), []string{"ads"}) {
		t.Errorf("got %+v, %v", c, err)
	}
	if err := c.AddSnapshot(strings.NewReader(`{"cluster":"c","capacity":{},"apps":[],"queues":[{"nam":"x"}]}`)); err == nil {
		t.Error("an invalid snapshot was read")
	}
}

func TestBadNodesAndQueuesAreRefused(t *testing.T) {
	var c Cluster
	for _, text := range []string{"gpu=8", "0:gpu=8", "2:gpu", "2:gpu=-1", "2:gpu=1,gpu=2", "50001:gpu=1"} {
		if c.AddNodes(text) == nil {
			t.Errorf("nodes %q were added", text)
		}
	}
	for _, text := range []string{"", ":gpu=1", "ads=4", "ads:4"} {
		if c.AddQueue(text) == nil {
			t.Errorf("queue %q was added", text)
		}
	}
}

func TestTheBuiltinWorkloadAsksForWhatItStates(t *testing.T) {
	w := Builtin(1, 200*Day)
	gpuHours := map[string]float64{}
	for _, job := range w.Jobs {
		for _, needs := range job.Tasks {
			gpuHours[job.Queue] += float64(job.Size["gpu"]) * needs.Hours()
		}
	}
	for _, team := range teams {
		if got := gpuHours[team.queue] / w.Duration.Hours(); math.Abs(got/team.demand-1) > 0.08 {
			t.Errorf("%s asks for %.1f GPUs on average, not %v", team.queue, got, team.demand)
		}
	}
	w.AddFailures(1, 7*Day)
	if got, want := float64(len(w.Failures)), 32*200/7.0; math.Abs(got/want-1) > 0.1 {
		t.Errorf("%v failures, not about %.0f", got, want)
	}
}

func FuzzRead(f *testing.F) {
	example, err := os.ReadFile("../../../examples/workload.csv")
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{plain, pods, string(example), sample(f, "sacct.txt"), sample(f, "log.swf"), gzipped(f, plain), "queue;submit;duration;cpu\na;2026-01-01 00:00;1-00:00:01;1,0\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := Read("fuzz", strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		var last time.Duration
		for _, job := range w.Jobs {
			if job.Submit < last || job.Submit >= w.Duration || job.Tasks[0] < time.Second || job.Tasks[0] > MaxDuration ||
				job.Queue == "" || min(job.Limit, job.Save, job.Restore, job.Every) < 0 || w.roomFor(job.Size) < int64(job.Width()) {
				t.Fatalf("accepted %+v", job)
			}
			last = job.Submit
		}
	})
}
