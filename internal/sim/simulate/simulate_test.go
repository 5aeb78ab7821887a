package simulate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
)

func example() Options {
	return Options{
		Seed: 1, Seeds: 1, Interval: sim.DefaultScheduler.Interval, KillDelay: sim.DefaultScheduler.KillDelay, Save: 20 * time.Second, Restore: 30 * time.Second,
		Workload: "../../../examples/workload.csv",
		Nodes:    []string{"4:gpu=8,cpu=96"},
		Queues:   []string{"batch:gpu=8", "research:gpu=8", "training:gpu=16"},
	}
}

func output(t *testing.T, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Run(t.Context(), options, &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneSeedGivesOneOutput(t *testing.T) {
	options := Options{Seed: 3, Seeds: 1, Duration: 2 * time.Hour, FailureInterval: 24 * time.Hour, Interval: sim.DefaultScheduler.Interval, KillDelay: sim.DefaultScheduler.KillDelay, JSON: true}
	first := output(t, options)
	if output(t, options) != first {
		t.Error("two runs with one seed differ")
	}
	options.Seed++
	if strings.Replace(output(t, options), `"seed": 4`, `"seed": 3`, 1) == first {
		t.Error("two seeds give the same results")
	}
}

func TestUsersPoliciesRunBesideTheBuiltinOnes(t *testing.T) {
	options := example()
	options.JSON, options.Only = true, []string{"default"}
	options.Policies = []string{`same={}`, write(t, "watch.json", "\ufeff"+`{"observeOnly": true}`)}
	options.CheckpointingPolicies = []string{"saves=" + write(t, "x.json", `{}`)}
	var got struct {
		Policies []struct {
			Name string
			Mean sim.Figures
		}
	}
	if err := json.Unmarshal([]byte(output(t, options)), &got); err != nil {
		t.Fatal(err)
	}
	lost := map[string]float64{}
	for _, policy := range got.Policies {
		lost[policy.Name] = policy.Mean.LostHours
	}
	if len(lost) != 4 || lost["same"] != lost["default"] || lost["watch"] != 0 || lost["saves"] == 0 || lost["saves"] >= lost["default"] {
		t.Errorf("work lost: %v", lost)
	}
}

func TestMistakesInOptionsAreNamed(t *testing.T) {
	jobs := write(t, "jobs.csv", "queue,submit,duration,gpu\nbatch,0,1,1\n")
	for want, change := range map[string]func(*Options){
		"/roundLimit":               func(o *Options) { o.Policies = []string{`x={"roundLimit":2}`} },
		"/graze":                    func(o *Options) { o.Policies = []string{`x={"graze":"1s"}`} },
		"give the policy a name":    func(o *Options) { o.Policies = []string{`{}`} },
		"two policies are called":   func(o *Options) { o.Policies = []string{`fifo={}`} },
		"no opportunistic":          func(o *Options) { o.Policies = []string{`x={"executionPolicy":"share"}`} },
		"none, yarn, fifo":          func(o *Options) { o.Only = []string{"hadoop"} },
		"--interval must be":        func(o *Options) { o.Interval = 0 },
		"--allowances must":         func(o *Options) { o.Allowances = []time.Duration{-time.Second} },
		"--limit-factor must":       func(o *Options) { o.LimitFactor = 0.5 },
		"--old-cards must":          func(o *Options) { o.OldCards = 1 },
		"--rack-size must":          func(o *Options) { o.RackSize = -1 },
		"leaves none":               func(o *Options) { o.DrainNotice = time.Hour },
		"--seeds must be":           func(o *Options) { o.Seeds = 0 },
		"its own nodes and queues":  func(o *Options) { o.Workload = "" },
		`measured in "tpu"`:         func(o *Options) { o.Measure = "tpu" },
		`"spare" is guaranteed gpv`: func(o *Options) { o.Queues = append(o.Queues, "spare:gpv=1") },
		"the nodes and queues":      func(o *Options) { o.Queues = append(o.Queues, "batch") },
		"--report: stat":            func(o *Options) { o.Report = filepath.Join(t.TempDir(), "missing", "report.html") },
		"would overwrite":           func(o *Options) { o.Workload, o.Report = jobs, jobs },
	} {
		options := example()
		change(&options)
		if err := Run(t.Context(), options, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestUsersTextStaysTextAndTheReportStandsAlone(t *testing.T) {
	const name = "<script>\x1b[2J"
	options := Options{Seed: 1, Seeds: 2, Interval: sim.DefaultScheduler.Interval, KillDelay: sim.DefaultScheduler.KillDelay, Policies: []string{name + "={}"}}
	options.Workload = write(t, "jobs.csv", "queue,submit,duration,gpu\n"+name+",0,60,1\n")
	options.Report = filepath.Join(t.TempDir(), "report.html")
	if table := output(t, options); strings.Contains(table, "\x1b") || !strings.Contains(table, `mean  <script>\x1b[2J`) {
		t.Errorf("the table is:\n%s", table)
	}
	page, err := os.ReadFile(options.Report)
	if err != nil {
		t.Fatal(err)
	}
	for _, wanted := range []string{"&lt;script&gt;", "<polyline", "default, seed 2"} {
		if !bytes.Contains(page, []byte(wanted)) {
			t.Errorf("the report lacks %q", wanted)
		}
	}
	for _, unwanted := range []string{"<script", "src=", "http", "NaN", "Inf", "ZgotmplZ"} {
		if bytes.Contains(page, []byte(unwanted)) {
			t.Errorf("the report has %q", unwanted)
		}
	}
}

func TestTheReportPlotsARangeOfAllowances(t *testing.T) {
	options := example()
	options.Only, options.Allowances = []string{"none"}, []time.Duration{6 * time.Hour, 0, 0}
	options.Report = filepath.Join(t.TempDir(), "report.html")
	output(t, options)
	page, err := os.ReadFile(options.Report)
	if err != nil {
		t.Fatal(err)
	}
	_, plot, _ := strings.Cut(string(page), `id="tradeoff"`)
	plot, _, _ = strings.Cut(plot, "</figure>")
	var leastX, leastY, mostX, mostY float64
	_, line, _ := strings.Cut(plot, `points="`)
	if _, err := fmt.Sscanf(line, `%g,%g %g,%g "`, &leastX, &leastY, &mostX, &mostY); err != nil || strings.Count(plot, "<circle") != 3 {
		t.Fatalf("%v in:\n%s", err, plot)
	}
	if mostX >= leastX || mostY >= leastY {
		t.Errorf("the greater allowance is not left of and above the lesser:\n%s", plot)
	}
}

func TestOnlyALongRunGetsAProgressBar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for lasts, wanted := range map[time.Duration]bool{longRun / 2: false, longRun * 2: true} {
			var out strings.Builder
			stop := showProgress(&out, func() float64 { return 0.4 })
			time.Sleep(lasts)
			stop()
			if strings.Contains(out.String(), "40%") != wanted || !wanted && out.Len() > 0 {
				t.Errorf("a run of %s drew %q", lasts, out.String())
			}
		}
	})
}
