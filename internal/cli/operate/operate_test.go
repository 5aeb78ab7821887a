package operate_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/operate"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// shell runs the real program against a real service.
type shell struct {
	*servicetest.Service
	t    *testing.T
	api  *client.Client
	zone string
}

func start(t *testing.T) *shell {
	t.Helper()
	t.Parallel()
	s := &shell{Service: servicetest.Start(t), t: t}
	var err error
	if s.api, err = client.New(s.URL); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *shell) run(wantCode int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, notes bytes.Buffer
	command := exec.CommandContext(s.t.Context(), servicetest.Binary(s.t), args...)
	command.Env, command.Stdout, command.Stderr = []string{"PREEMPTD_URL=" + s.URL, "TZ=" + cmp.Or(s.zone, "UTC")}, &out, &notes
	if err := command.Run(); command.ProcessState.ExitCode() != wantCode {
		s.t.Errorf("%q ended with %v, want the code %d:\n%s%s", args, err, wantCode, &out, &notes)
	}
	return out.String(), notes.String()
}

// says runs a line of words, and looks for each phrase with runs of spaces taken as one.
func (s *shell) says(wantCode int, line string, phrases ...string) {
	s.t.Helper()
	stdout, stderr := s.run(wantCode, strings.Fields(line)...)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(stdout+stderr), " "), phrase) {
			s.t.Errorf("%s does not say %q:\n%s%s", line, phrase, stdout, stderr)
		}
	}
}

// cast names the parts of a small contended cluster.
type cast struct{ cluster, queue, app, victim, claimant string }

var usual = cast{"prod", "batch", "sweep", "c2", "rank"}

// decide sends a node that the cast's app fills, while the claimant waits for
// half of it and for something that can never fit.
func (s *shell) decide(c cast, second int) {
	s.t.Helper()
	at := func(second int) time.Time { return time.Date(2025, 1, 1, 3, 0, second, 0, time.UTC) }
	half := wire.Resources{"gpu": 4}
	if _, err := s.api.Decide(s.t.Context(), &wire.Snapshot{
		Cluster: c.cluster, Time: at(second),
		Queues: []wire.Queue{{Name: "ads", Quota: wire.Quota{Guaranteed: half}}, {Name: c.queue, Quota: wire.Quota{Guaranteed: half}}},
		Nodes:  []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps: []wire.App{
			{ID: c.app, Queue: c.queue, Containers: []wire.Container{
				{ID: "c1", Node: "n1", Resources: half, StartedAt: at(-3600)},
				{ID: c.victim, Node: "n1", Resources: half, StartedAt: at(-600)},
			}},
			{ID: c.claimant, Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: half}, {ID: "huge", Resources: wire.Resources{"gpu": 16}}}},
		},
	}); err != nil {
		s.t.Fatal(err)
	}
}

func TestTheThreeQuestionsTakeOneCommandEach(t *testing.T) {
	s := start(t)
	s.decide(cast{"other", "batch", "train", "42", "serve"}, 0)
	s.decide(usual, 0)
	s.says(0, "why rank", "cluster prod", "request huge of app rank: never_fits", "Room on n1 is held. It waits for c2, whose grace ends at 2025-01-01 03:00:15 UTC")
	s.says(0, "why huge", "cluster prod", "cluster other")
	s.says(0, "why c2", "is warned, and may be killed from 2025-01-01 03:00:15 UTC")
	s.says(0, "history", "c2 warned 10m at stake")
	s.says(0, "history --csv", "c2,warned,600,")
	if stdout, _ := s.run(0, "why", " c2 "); !strings.Contains(stdout, "c2 of app sweep is warned") {
		t.Errorf("a pasted id gives %s", stdout)
	}

	s.decide(usual, 20)
	for _, name := range []string{"c2", "sweep"} {
		s.says(0, "why "+name, "c2 of app sweep was ordered killed at 2025-01-01 03:00:20 UTC (decision 3)",
			"For request r1 of app rank in queue ads", "with 15s of grace", "Lost 10m20s")
		s.says(0, "replay "+name+" --set grace=2m", "decision 2",
			"changed batch sweep c2 warn until 2025-01-01 03:00:15 UTC warn until 2025-01-01 03:02:00 UTC")
	}
	s.says(0, "why rank", "It waits for the scheduler to kill c2.", "To make room for rank: c2 of app sweep was ordered killed")
	s.says(1, "why c2 --cluster prdo", `no cluster named "prdo"`)
	s.says(0, "why c2 --until 1h", "The container c2 of app sweep in cluster prod had 1 container running and 0 waiting at 2025-01-01 03:00:20 UTC")
	s.says(0, "replay 3 --set grace=2m", "A deadline is fixed by the first warning")
	s.says(0, "replay 2 --set minRuntime=30m --set selectors=fit,balance", "spared batch sweep c2", "hit batch sweep c1")
	s.says(1, "replay 42", "there is no decision 42")
	s.says(0, "replay 42 --by-name", "Decision 1 of cluster other", "identical")

	s.decide(cast{"third", "batch", "sweep", "c2", "rank"}, 0)
	s.says(1, "replay c2", "--cluster: prod, third")
	s.says(0, "replay c2 --cluster third", "Decision 4")
}

func TestWhyExplainsWaitingAndGathering(t *testing.T) {
	s := start(t)
	s.Decide(t, patient("prod", 0))
	s.says(0, "why rank", "Room is made for it by 2026-01-01 16:00:00 UTC at the latest, when it will have waited 6h.",
		"gathering. Room on n1 has been held as it comes free since 2026-01-01 12:00:00 UTC", "Idle so far: 4 GPUs")
	s.says(0, "why rank --csv", "lossSeconds,allowedSeconds,until", ",43200,10800,2026-01-01T16:00:00Z")

	ending := patient("prod", 10)
	ending.Apps[0].Containers[0].EndsBy = ending.Time.Add(time.Minute)
	s.Decide(t, ending)
	s.says(0, "why rank", "gathering. Room on n1 is held. It can start by 2026-01-01 12:01:10 UTC, when a running job reaches its time limit.")
}

func TestWhyDoesNotHideAKillThatWasWithdrawn(t *testing.T) {
	s := start(t)
	s.decide(usual, 0)
	s.decide(usual, 20)
	const withdrawn = "Kill ordered at 2025-01-01 03:00:20 UTC in decision 2, and later withdrawn"
	s.decide(usual, 300)
	s.says(0, "why c2", "is warned, and may be killed from 2025-01-01 03:05:15 UTC", withdrawn)
	s.says(0, "policy set observeOnly=true")
	s.decide(usual, 305)
	s.says(0, "why c2", "was ordered killed, but was still there when the order was withdrawn at 2025-01-01 03:05:05 UTC", withdrawn)
}

func TestReplayAllFailsOnADifferenceOrOnNothing(t *testing.T) {
	s := start(t)
	s.says(1, "replay --all", "no decision to replay")
	for _, second := range []int{0, 5, 20} {
		s.decide(usual, second)
	}
	s.says(0, "replay --all", "Replayed 3 decisions: all identical.")
	s.says(0, "replay --all --set grace=1m", "1 with other victims, deadlines or claims")
	if _, err := s.Store.Prune(t.Context(), store.Retention{QuietRounds: time.Microsecond}); err != nil {
		t.Fatal(err)
	}
	s.says(0, "replay --all", "Replayed 2 decisions", "Skipped 1 decision")
	s.says(1, "replay 2", "410")

	// To a replay, this looks like an earlier engine that gave less grace.
	servicetest.Exec(t, s.DatabaseURL, `
		UPDATE inputs SET policy = policy || '{"grace": "1m"}' WHERE decision_id = 1;
		UPDATE decisions SET engine_version = '0' WHERE id = 1`)
	s.says(1, "replay --all", "1 of 2 decisions did not replay as answered", "events messages policy")
	s.says(1, "replay --all --json", `"identical":false`, `"identical":true`)
	s.says(1, "replay 1", "Engine 0 made it", "the upgrade may explain")
}

func TestPolicyFindsItsClusterAndRefusesAMisspeltOne(t *testing.T) {
	s := start(t)
	s.says(1, "policy set observeOnly=true", "no cluster has sent a snapshot")
	s.decide(usual, 0)
	s.says(0, "policy set observeOnly=true roundLimit=.5 --reason drill", "prod has these overrides: roundLimit=0.5 observeOnly=true")
	s.decide(usual, 20)
	s.says(0, "why c2", "let off")
	s.says(0, "why rank", "Request r1 of app rank: withheld. It would take c2 of app sweep on n1.")
	s.says(0, "policy", "prod observeOnly false true true", "prod grace 15s 15s", "prod maxWait 6h 6h follows the cluster, up to 6h")
	s.says(0, "policy unset observeOnly", "overrides: roundLimit=0.5")
	s.says(1, "policy set observeOnly=true --cluster prdo", `no cluster named "prdo"`)
	s.says(1, "policy set graec=1m", `did you mean "grace"`)
	s.says(1, "policy set grace=60 damping=2", "grace: must be a duration", "damping: ")
	s.says(1, "policy set observeOnly=null", "observeOnly: ")
	s.says(1, "policy set grace", "FIELD=VALUE")
	s.says(0, "policy set grace=1m --cluster next --new-cluster", "next has these overrides")
	s.says(1, "policy clear", "--cluster: next, prod")
	s.says(0, "policy clear --cluster prod", "prod has no overrides")
	s.says(0, "policy log --cluster prod", "anonymous roundLimit=0.5 observeOnly=true drill")
}

func TestHistoryAndReportForPeopleAndPrograms(t *testing.T) {
	s := start(t)
	s.says(0, "history", "No preemptions match.")
	s.says(0, "report", "Nothing was preempted")
	if stdout, _ := s.run(0, "history", "--json"); stdout != "[]\n" {
		t.Errorf("an empty list is %q", stdout)
	}
	s.decide(usual, 0)
	s.decide(usual, 20)
	s.says(0, "history --since 2h --state killed", "2025-01-01 03:00:00 UTC prod batch sweep c2 killed 10m20s rank 1")
	s.says(0, "history --until 2025-01-01T03:00", "No preemptions match.")
	s.says(80, "history --since tuesday", "--since", "tuesday")
	s.says(80, "history --json --csv", "--json and --csv")
	s.says(0, "report --since 7d --step 1d", "prod batch 1 1 0 0 310", "prod batch ads 1 310", "Timeline")
	s.says(0, "report --csv --table takings", "cluster,from,for,preemptions,workLost prod,batch,ads,1,310")

	const copies = 1100
	servicetest.Exec(t, s.DatabaseURL, `
		INSERT INTO preemptions SELECT copy.* FROM preemptions p, generate_series(1, $1) n,
			jsonb_populate_record(p, jsonb_build_object('container', 'copy' || n)) copy`, copies)
	s.says(0, "history", "There are more than these 50.")
	stdout, _ := s.run(0, "history", "--json")
	var items []wire.Preemption
	if err := json.Unmarshal([]byte(stdout), &items); err != nil || len(items) != copies+1 {
		t.Errorf("JSON has %d items, and %v", len(items), err)
	}
	stdout, _ = s.run(0, "history", "--csv", "--limit", "1050")
	if rows, err := csv.NewReader(strings.NewReader(stdout)).ReadAll(); err != nil || len(rows) != 1+1050 {
		t.Errorf("CSV has %d rows, and %v", len(rows), err)
	}
}

func TestHostileNamesStayText(t *testing.T) {
	s := start(t)
	const marker = "HOSTILE"
	hostile := cast{
		cluster:  "@SUM(1)" + marker + "\u202e",
		queue:    "+<script>alert(1)</script>" + marker,
		app:      `=cmd|' /C calc'!A0,"` + marker,
		victim:   "\x1b[2J\x1b]0;title\a\u009b31m\r\n\t=" + marker,
		claimant: " -2+3\x7f" + marker,
	}
	s.decide(hostile, 0)
	s.decide(hostile, 20)
	if _, err := s.api.App(hostile.cluster, hostile.app).RecordCheckpoint(t.Context(), hostile.queue, wire.Checkpoint{CheckpointID: hostile.victim}); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{
		{"policy", "set", "governed=gpu," + hostile.victim, "--reason", hostile.app},
		{"policy"}, {"policy", "log"}, {"report"}, {"report", "--table", "takings"},
		{"cost", "--since", "2025-01-01"}, {"cost", "--since", "2025-01-01", "--by", "app"}, {"queues", "--since", "2025-01-01"},
		{"history"}, {"history", "decisions"}, {"history", "claims"}, {"history", "checkpoints"}, {"history", "clusters"},
		{"why", hostile.victim}, {"why", hostile.claimant},
		{"replay", hostile.app, "--set", "minRuntime=30m"}, {"replay", "--all", "--set", "grace=1m"},
	} {
		for _, format := range [][]string{nil, {"--csv"}, {"--json"}} {
			args := slices.Concat(command, format)
			stdout, stderr := s.run(0, args...)
			if !strings.Contains(stdout, marker) || strings.ContainsFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Errorf("%q wrote %q and %q", args, stdout, stderr)
			}
			if slices.Contains(format, "--csv") {
				checkInert(t, stdout)
			}
		}
	}
	stdout, _ := s.run(0, "why", hostile.victim, "--json")
	var explanation explain.Explanation
	if err := json.Unmarshal([]byte(stdout), &explanation); err != nil || explanation.Preemptions[0].Container != hostile.victim {
		t.Errorf("JSON did not keep the name: %s, %v", stdout, err)
	}
}

func checkInert(t *testing.T, text string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Errorf("%v in %q", err, text)
	}
	for _, cell := range slices.Concat(rows...) {
		if cell = strings.TrimSpace(cell); strings.IndexAny(cell, "=+-@") == 0 {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
}

func FuzzParseSettings(f *testing.F) {
	for _, seed := range []string{"grace=2m", "selectors=fit, balance", "roundLimit=.5", "observeOnly=TRUE", `damping=1,"grace":"1s"`, "governed="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		patch, err := operate.ParseSettings([]string{word})
		if err != nil {
			return
		}
		var fields map[string]any
		text, _ := json.Marshal(patch)
		if err := json.Unmarshal(text, &fields); err != nil || len(fields) != 1 {
			t.Errorf("%q set %s, and %v", word, text, err)
		}
	})
}

// patient waits and gathers, as a stated maxWait has it do.
func patient(cluster string, second int) *wire.Snapshot {
	s := servicetest.Patient(cluster, second)
	s.Policy.MaxWait = new(wire.Duration(6 * time.Hour))
	return s
}
