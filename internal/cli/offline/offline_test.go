package offline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/file"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

var now = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

func example(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustDecide(t *testing.T, name, text string) *wire.Decision {
	t.Helper()
	d, err := Decide(t.Context(), name, strings.NewReader(text), now)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func mustRead(t *testing.T, name, text string) *cluster.Cluster {
	t.Helper()
	var c *cluster.Cluster
	err := file.ReadSnapshot(name, strings.NewReader(text), func(body []byte) (err error) {
		c, err = decode.Snapshot(body)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTheExamplesWarnTheYoungerContainerHoweverTheyAreSaved(t *testing.T) {
	want := mustDecide(t, "a.json", example(t, "snapshot.json"))
	if len(want.Events) != 1 || want.Events[0].Container != "c2" || want.Events[0].Type != wire.Warn {
		t.Fatalf("got %+v", want.Events)
	}
	for _, name := range []string{"snapshot.json", "snapshot.yaml"} {
		text := example(t, name)
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, windows, "\uFEFF" + windows, little, big} {
			for _, called := range []string{name, "standard input", "a.yml"} {
				if diff := cmp.Diff(want, mustDecide(t, called, saved)); diff != "" {
					t.Errorf("%s as %s: %s", name, called, diff)
				}
			}
		}
	}
}

func TestYAMLMeansWhatWasTyped(t *testing.T) {
	got := mustRead(t, "a.yaml", `
---
# Nothing here.
---
x-small: &small {cpu: 1_000, mem: 0x10}
x-node: &node {capacity: *small, unschedulable: yes, partition: first}
cluster: 2026-01-01
time: 2026-01-01 11:00:00+0100
policy: {grace: 0, roundLimit: .5, damping: +1., observeOnly: Off}
queues: [{name: 007, priority: -07, weight: 1e1}, {name: no, parent: ~}]
nodes:
  - {id: 1e3, <<: [*node, {partition: second, labels: {1: 1.10, ssd: true, gone: }}]}
  - <<: *node
    id: 12:30
    capacity: {<<: *small, cpu: 9007199254740993.0}
apps:
  - {id: "null", queue: 007, user: !!str 0o17, containers: }
---
`)
	want := mustRead(t, "a.json", `{"cluster": "2026-01-01", "time": "2026-01-01T10:00:00Z",
		"policy": {"grace": "0s", "roundLimit": 0.5, "damping": 1, "observeOnly": false},
		"queues": [{"name": "007", "priority": -7, "weight": 10}, {"name": "no"}],
		"nodes": [
			{"id": "1e3", "capacity": {"cpu": 1000, "mem": 16}, "unschedulable": true, "partition": "first", "labels": {"1": "1.10", "ssd": "true"}},
			{"id": "12:30", "capacity": {"cpu": 9007199254740993, "mem": 16}, "unschedulable": true, "partition": "first"}],
		"apps": [{"id": "null", "queue": "007", "user": "0o17"}]}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	asJSON, asYAML := example(t, "snapshot.json"), example(t, "snapshot.yaml")
	mergeBomb := "x-0: &a0 {k: 1}\n"
	for i := 1; i < 20; i++ {
		mergeBomb += fmt.Sprintf("x-%d: &a%d {<<: [%s]}\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	listBomb := "x-c: &c {id: c}\nx-a: &a {containers: [" + strings.Repeat("*c,", 5000) + "]}\napps: [" + strings.Repeat("*a,", 5000) + "]"
	for _, test := range []struct{ name, text, old, new, want string }{
		{"a.json", asJSON, `"queue": "ads"`, `"queue": "adds"`, `a.json: line 13: /apps/1/queue: there is no queue "adds"; did you mean "ads"?`},
		{"a.json", asJSON, `"id": "c2", `, ``, `a.json: line 11: /apps/0/containers/1/id: is required`},
		{"a.json", asJSON, `"prod",`, `"prod"`, `a.json: line 3, column 3: expected ',' or '}'`},
		{"a.json", asJSON, `"r1"`, `"` + strings.Repeat("r", 600) + `"`, `line 14: /apps/1/requests/0/id: is past the limit of 512 bytes`},
		{"a.json", asJSON, `"cluster"`, `"a\nb": 1, "cluster"`, `line 2: /a\nb: is not a known field`},
		{"a.json", " \n", "", "", "a.json: is empty"},
		{"a.yaml", "# only this\n", "", "", "a.yaml: is empty"},
		{"a.yaml", "\n- 1\n", "", "", "a.yaml: line 2: the snapshot must be an object, and is a list"},
		{"a.yaml", asYAML, "queue: ads", "qeue: ads", "line 28: /apps/1/qeue: is not a known field; did you mean \"queue\"?\na.yaml: line 27: /apps/1/queue: is required"},
		{"a.yaml", asYAML, "T10:00:00Z", "T10:00:31Z", "line 3: /time: is more than 30s ahead"},
		{"a.yaml", asYAML, "T09:50:00Z", " 09:50:00", "line 26: /apps/0/containers/1/startedAt: has no time zone"},
		{"a.yaml", asYAML, "gpu: 8", "gpu: 010", "line 13: 010 is octal"},
		{"a.yaml", asYAML, "gpu: 8", "gpu: .inf", "line 13: /nodes/0/capacity/gpu: must be a whole number"},
		{"a.yaml", asYAML, "gpu: 8", `gpu: "8"`, "line 13: /nodes/0/capacity/gpu: must be a whole number"},
		{"a.yaml", asYAML, "gpu: 8", "gpu: !Ref size", "line 13: the tag !Ref is not supported"},
		{"a.yaml", asYAML, "gpu: 8", "[gpu]: 8", "line 13: a key must be text"},
		{"a.yaml", asYAML, "gpu: 8", "<<: 8", "line 13: << must be followed by a mapping"},
		{"a.yaml", asYAML, "nodes:", "cluster: other\nnodes:", "line 11: /cluster: is given more than once"},
		{"a.yaml", asYAML, "nodes:", "---\nnodes:", "line 11: a second document"},
		{"a.yaml", asYAML, "  - id: n1", "\t- id: n1", "line 12 is indented with a tab"},
		{"a.yaml", asYAML, "cluster: ", "cluster:\u00a0", "line 2 has a no-break space"},
		{"a.yaml", "```yaml\n" + asYAML, "", "", "line 1 is a Markdown fence"},
		{"a.yaml", "apps: &a [*a]", "", "", "line 1: /apps/0: must be an object"},
		{"a.yaml", "policy: &a {<<: *a}", "", "", "levels of nesting"},
		{"a.yaml", mergeBomb + "capacity: *a19", "", "", "line 21: aliases expand past the limit"},
		{"a.yaml", listBomb, "", "", "line 3: aliases expand past the limit"},
		{"a.yaml", "apps: [" + strings.Repeat("{},", 200) + "]", "", "", "stopped after 100 faults"},
	} {
		_, err := Decide(t.Context(), test.name, strings.NewReader(strings.Replace(test.text, test.old, test.new, 1)), now)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestTables(t *testing.T) {
	gpus := func(n int64) wire.Resources { return wire.Resources{"gpu": n, "tpu": 0} }
	var out bytes.Buffer
	err := WriteTables(&out, &wire.Decision{
		Cluster: "p\x1b[2J", Time: now, Policy: wire.DefaultPolicy(),
		Notices: []wire.Notice{{Code: wire.NoticeGuaranteesScaled, Message: "scaled"}},
		Shares: []wire.Share{
			{Queue: "ads", Guaranteed: gpus(1), Used: gpus(2), Pending: gpus(3), Ideal: gpus(4), Fair: gpus(5)},
			{Queue: "idle", Parent: "ads", Used: gpus(0)},
		},
		Events: []wire.Event{
			{Type: wire.Warn, Container: "c\t2", App: "a", Queue: "q", Node: "n", Resources: wire.Resources{"gpu": 4, "cpu": 8},
				Grace: wire.Duration(15 * time.Second), Deadline: now.Add(15 * time.Second), Selector: "fit", Message: "why"},
		},
		Claims:         []wire.Claim{{App: "b", Request: "r", Queue: "ads", Node: "n", Count: 2, Ready: 1, Selector: "fit", Victims: []string{"c1", "c2"}}},
		Unserved:       []wire.Unserved{{App: "b", Request: "s", Queue: "ads", Count: 3, Reason: wire.InBackoff, Until: now, Message: "wait"}},
		Messages:       []wire.Message{{App: "a", Actions: []wire.Action{{Container: "c2", Action: wire.ActionCheckpoint}}}},
		ExecutionTypes: []wire.ExecutionCount{{App: "b", Request: "r", Guaranteed: 1, Opportunistic: 2}},
		Promotions:     []string{"c9"},
	})
	want := `Cluster p\x1b[2J at 2026-01-01T10:00:00Z, with the selectors fit, opportunistic

Notices
CODE               MESSAGE
guarantees_scaled  scaled

Shares
QUEUE  PARENT  RESOURCE  GUARANTEED  USED  PENDING  IDEAL  FAIR
ads    -       gpu       1           2     3        4      5
idle   ads     -         0           0     0        0      0

Victims
EVENT  CONTAINER  APP  QUEUE  NODE  RESOURCES    GRACE  SELECTOR  REASON
warn   c\t2       a    q      n     cpu=8,gpu=4  15s    fit       why

Claims
APP  REQUEST  QUEUE  NODE  COUNT  READY  SELECTOR  VICTIMS
b    r        ads    n     2      1      fit       c1, c2

Unserved
APP  REQUEST  QUEUE  COUNT  REASON   UNTIL                 MESSAGE
b    s        ads    3      backoff  2026-01-01T10:00:00Z  wait

Asked of apps
APP  CONTAINER  ACTION
a    c2         checkpoint

Execution types
APP  REQUEST  GUARANTEED  OPPORTUNISTIC
b    r        1           2

Promoted to guaranteed
CONTAINER
c9
`
	if diff := cmp.Diff(want, out.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestObserveOnlyShowsWhatWasWithheld(t *testing.T) {
	var out bytes.Buffer
	err := WriteTables(&out, mustDecide(t, "a.yaml", example(t, "snapshot.yaml")+"policy: {observeOnly: true}"))
	if err != nil || !strings.Contains(out.String(), "Nothing is preempted.\n\nWithheld by observeOnly\n") {
		t.Error(err, &out)
	}
}

func TestJSONIsTheReply(t *testing.T) {
	want := mustDecide(t, "a.yaml", example(t, "snapshot.yaml"))
	var out bytes.Buffer
	var got wire.Decision
	if err := WriteJSON(&out, want); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &got); err != nil || !cmp.Equal(want, &got) {
		t.Error(err, cmp.Diff(want, &got))
	}
}

func TestTablesShowWaitingAndGathering(t *testing.T) {
	var out bytes.Buffer
	err := WriteTables(&out, mustDecide(t, "a.yaml", `
cluster: prod
policy: {lossAllowance: 1h, urgency: 1, maxWait: 6h}
queues: [{name: ads, guaranteed: {gpu: 8}}, {name: batch}]
nodes: [{id: n1, capacity: {gpu: 8}}]
apps:
  - {id: sweep, queue: batch, containers: [{id: c1, node: n1, resources: {gpu: 4}, startedAt: "2025-12-31T10:00:00Z"}]}
  - {id: rank, queue: ads, requests: [{id: r1, resources: {gpu: 8}, pendingSince: "2026-01-01T08:00:00Z"}]}`))
	for _, want := range []string{"GATHERING IDLE", "since 2026-01-01T10:00:00Z gpu=4", "LOSS ALLOWED UNTIL", "not_preempting 12h 3h 2026-01-01T14:00:00Z"} {
		if err != nil || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q, %v:\n%s", want, err, &out)
		}
	}
}

func TestTablesShowAlternativesMovesDrainsAndLending(t *testing.T) {
	var out bytes.Buffer
	err := WriteTables(&out, &wire.Decision{
		Notices: []wire.Notice{{Code: wire.NoticeDrainBlocked, Node: "n9", Message: "left"}},
		Shares:  []wire.Share{{Queue: "ads", Used: wire.Resources{"gpu": 1}, KeptBack: wire.Resources{"gpu": 2}, PastUsage: wire.Resources{"gpu": 5400}}},
		Events:  []wire.Event{{Type: wire.Warn, Container: "c1", Node: "n1", MoveTo: "n2", Selector: "compact"}, {Type: wire.Kill, Container: "c2", Node: "n9", Selector: "drain"}},
		Claims:  []wire.Claim{{App: "b", Request: "r", Alternative: 2, Selector: "lend"}},
	})
	for _, want := range []string{
		"CODE NODE MESSAGE drain_blocked n9 left", "KEPT-BACK PAST-HOURS ads gpu 0 1 0 0 0 2 1.5",
		"NODE MOVE-TO SELECTOR warn c1 n1 n2 compact kill c2 n9 - drain", "ALTERNATIVE COUNT READY SELECTOR b r 2 0 0 lend",
	} {
		if err != nil || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q, %v:\n%s", want, err, &out)
		}
	}
}
