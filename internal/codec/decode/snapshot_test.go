package decode_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

const base = `{"cluster": "prod", "time": "2026-01-01T10:00:00Z",
"queues": [{"name": "batch", "guaranteed": {"gpu": 4}}, {"name": "ads"}],
"nodes": [{"id": "n1", "capacity": {"gpu": 8}}],
"apps": [
{"id": "sweep", "queue": "batch", "containers": [{"id": "c1", "node": "n1", "resources": {"gpu": 6}}]},
{"id": "rank", "queue": "ads", "requests": [{"id": "r1", "resources": {"gpu": 2}}]}]}`

// edited is base with its one old replaced. A "+" at the start of replacement stands for old and a comma.
func edited(old, replacement string) []byte {
	if strings.Count(base, old) != 1 {
		panic(old + " is not in the snapshot exactly once")
	}
	if rest, adds := strings.CutPrefix(replacement, "+"); adds {
		replacement = old + ", " + rest
	}
	return []byte(strings.Replace(base, old, replacement, 1))
}

// Places in base.
const (
	top       = `"cluster": "prod"`
	clock     = `"2026-01-01T10:00:00Z"`
	queue     = `"name": "batch"`
	lastQueue = `{"name": "ads"}`
	nodes     = `"nodes": [{"id": "n1", "capacity": {"gpu": 8}}]`
	node      = `"id": "n1"`
	app       = `"id": "sweep"`
	container = `"id": "c1"`
	asked     = `"id": "r1"`
	size      = `{"gpu": 6}`
	most      = `9223372036854775807`
)

type refusal struct{ old, new, pointer, detail string }

func (r refusal) body() []byte { return edited(r.old, r.new) }

// Each of these has exactly one fault.
var refusals = []refusal{
	{base, `[]`, "", "must be an object, and is a list"},
	{base, `null`, "", "must be an object, and is null"},
	{base, `{"cluster": "c", "nodes": [], "apps": []}`, "/queues", "is required"},
	{base, `{"cluster": "c", "nodes": [], "queues": [], "apps": null}`, "/apps", "is required"},
	{top, `"cluster": ""`, "/cluster", "must not be empty"},
	{top, `"cluster": 7`, "/cluster", "must be text in double quotes, and is the number 7"},
	{top, `+"cluster": "prod"`, "/cluster", "more than once"},
	{top, `+"\u0063luster": null`, "/cluster", "more than once"},
	{top, `+"a/b~": {"c": [1]}`, "/a~1b~0", "the fields here are cluster, time"},
	{top, `+"epoch": -1`, "/epoch", "negative"},
	{top, `+"applied": -1`, "/applied", "negative"},
	{top, `+"capacity": {"gpu": 8}`, "/capacity", `together with "nodes"`},
	{top, `+"units": {"cpu": "mili"}`, "/units/cpu", "milli"},
	{top, `+"units": {"": "milli"}`, "/units/", "empty"},
	{top, `+"caps": [{"apps": 1}]`, "/caps/0/name", "is required"},
	{top, `+"caps": [{"name": "c", "apps": -1}]`, "/caps/0/apps", "negative"},
	{top, `+"caps": [{"name": "c", "resources": {"gpu": -1}}]`, "/caps/0/resources/gpu", "negative"},
	{top, `+"caps": [{"name": "c"}, {"name": "c"}]`, "/caps/1/name", "of /caps/0"},
	{asked, `+"caps": ["qos"]`, "/apps/1/requests/0/caps/0", "there is no cap"},
	{asked, `+"caps": "qos"`, "/apps/1/requests/0/caps", "list"},
	{asked, `+"blocked": true`, "/apps/1/requests/0/blocked", "text"},
	{app, `+"stateless": "yes"`, "/apps/0/stateless", "true or false"},
	{queue, `+"userFloorPercent": 101`, "/queues/0/userFloorPercent", "from 0 to 100"},
	{top, `+"budgets": [{"name": "b"}]`, "/budgets/0/allowed", "is required"},
	{top, `+"budgets": [{"name": "b", "allowed": -1}]`, "/budgets/0/allowed", "negative"},
	{top, `+"budgets": [{"name": "b", "allowed": 1}, {"name": "b", "allowed": 1}]`, "/budgets/1/name", "of /budgets/0"},
	{top, `+"policy": {"selectors": ["lifo"]}`, "/policy/selectors/0", `did you mean "fifo"?`},
	{top, `+"policy": {"selectors": ["fit", "fit"]}`, "/policy/selectors/1", "already in the chain"},
	{top, `+"policy": {"selectors": "fit"}`, "/policy/selectors", "must be a list"},
	{top, `+"policy": {"governed": [""]}`, "/policy/governed/0", "empty"},
	{top, `+"policy": {"usageHalfLife": "-1h"}`, "/policy/usageHalfLife", "negative"},
	{top, `+"policy": {"urgency": -1}`, "/policy/urgency", "from 0 up"},
	{top, `+"policy": {"gatherLimit": 2}`, "/policy/gatherLimit", "from 0 to 1"},
	{queue, `+"lendingLimit": {"gpu": -1}`, "/queues/0/lendingLimit/gpu", "negative"},
	{queue, `+"partitions": {"spot": {"lendingLimit": {"gpu": -1}}}`, "/queues/0/partitions/spot/lendingLimit/gpu", "negative"},
	{node, `+"drainBy": "1960-01-01T00:00:00Z"`, "/nodes/0/drainBy", "1970 to 9000"},
	{app, `+"within": ["rack"]`, "/apps/0/within", "must be text"},
	{app, `+"preferWithin": "rack"`, "/apps/0/preferWithin", "must be a list"},
	{app, `+"preferWithin": ["rack", ""]`, "/apps/0/preferWithin/1", "must not be empty"},
	{app, `+"preferWithin": ["rack", "rack"]`, "/apps/0/preferWithin/1", "already in the list"},
	{app, `+"preferWithin": ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"]`, "/apps/0/preferWithin", "at most 8"},
	{app, `+"moveSelector": {"": "x"}`, "/apps/0/moveSelector/", "must not be empty"},
	{asked, `+"duration": "-5m"`, "/apps/1/requests/0/duration", "negative"},
	{asked, `+"alternatives": [{}]`, "/apps/1/requests/0/alternatives/0", `must have "resources" or "nodeSelector"`},
	{asked, `+"alternatives": [{"resources": {"gpu": -1}}]`, "/apps/1/requests/0/alternatives/0/resources/gpu", "negative"},
	{asked, `+"alternatives": [{"resources": {"gpu": ` + most + `}}]`, "/apps/1/requests/0/alternatives/0/resources/gpu", "2^63"},
	{asked, `+"alternatives": [` + strings.Repeat(`{"nodeSelector": {}}, `, 9) + `{"nodeSelector": {}}]`, "/apps/1/requests/0/alternatives", "at most 8"},
	{top, `+"policy": {"grace": "15"}`, "/policy/grace", "duration"},
	{top, `+"policy": {"grace": 15}`, "/policy/grace", "duration"},
	{top, `+"policy": {"roundLimit": 10}`, "/policy/roundLimit", "from 0 to 1"},
	{top, `+"policy": {"tolerance": 1e999}`, "/policy/tolerance", "too large"},
	{top, `+"policy": {"intraQueueOrder": "users"}`, "/policy/intraQueueOrder", `did you mean "user"?`},
	{top, `+"policy": {"executionPolicy": ""}`, "/policy/executionPolicy", "one of guaranteed, share"},
	{clock, `"2026-01-01 10:00:00"`, "/time", "no time zone"},
	{clock, `"2026-02-30T10:00:00Z"`, "/time", "RFC 3339"},
	{clock, `"2026-01-01T24:00:00Z"`, "/time", "RFC 3339"},
	{clock, `1767261600`, "/time", "must be a time"},
	{clock, `"1970-01-01T00:30:00+01:00"`, "/time", "1970 to 9000"},
	{clock, `"9001-01-01T00:00:00Z"`, "/time", "1970 to 9000"},

	{`"guaranteed"`, `"guaranteeed"`, "/queues/0/guaranteeed", `did you mean "guaranteed"?`},
	{queue, `+"parent": "adds"`, "/queues/0/parent", `did you mean "ads"?`},
	{queue, `+"guaranteedPercent": 50`, "/queues/0/guaranteedPercent", "together"},
	{queue, `+"max": {}, "maxPercent": 50`, "/queues/0/maxPercent", "together"},
	{queue, `+"maxPercent": 100.5`, "/queues/0/maxPercent", "from 0 to 100"},
	{queue, `+"weight": -1`, "/queues/0/weight", "from 0 up"},
	{queue, `+"minRuntime": "-1s"`, "/queues/0/minRuntime", "negative"},
	{queue, `+"partitions": {"": {"maxPercent": 5}}`, "/queues/0/partitions/", "own quota"},
	{queue, `+"partitions": {"a/b": {"max": {"x/y": -1}}}`, "/queues/0/partitions/a~1b/max/x~1y", "negative"},
	{queue, `+"partitions": {"p": {"weight": 1}}`, "/queues/0/partitions/p/weight", "not a known field"},
	{queue, `+"partitions": {"p": {}, "p": {}}`, "/queues/0/partitions/p", "more than once"},
	{queue, `+"partitions": {"p\u0000": {}}`, "/queues/0/partitions/p\x00", "NUL"},
	{lastQueue, `+null`, "/queues/2", "must be an object"},
	{lastQueue, `+{}`, "/queues/2/name", "is required"},
	{lastQueue, `+{"name": "batch"}`, "/queues/2/name", "already the name of /queues/0"},
	{lastQueue, `+{"name": "x", "parent": "x"}`, "/queues/2/parent", `cycle: "x" is in "x"`},
	{lastQueue, `+{"name": "z", "parent": "y"}, {"name": "y", "parent": "z"}, {"name": "x", "parent": "y"}`, "/queues/3/parent", `"y" is in "z" is in "y"`},
	{lastQueue, `+{"name": "x", "parent": "batch"}`, "/apps/0/queue", "leaf"},
	{lastQueue, `+{"name": "x", "guaranteed": {"gpu": ` + most + `}}`, "/queues/2/guaranteed/gpu", "2^63"},
	{lastQueue, `+{"name": "x"}, {"name": "y", "parent": "x", "guaranteed": {"gpu": ` + most + `}}`, "/queues/3/guaranteed/gpu", "2^63"},

	{nodes, `"nodes": null`, "/nodes", `unless there is a "capacity"`},
	{nodes, `"capacity": {"gpu": 8}`, "/apps/0/containers/0/node", "must be left out"},
	{`{"gpu": 8}`, `null`, "/nodes/0/capacity", "is required"},
	{`{"gpu": 8}`, `{"gpu": 8}}, {"id": "n1", "capacity": {}`, "/nodes/1/id", "of /nodes/0"},
	{`{"gpu": 8}`, `{"gpu": 8}}, {"id": "n0", "partition": "p", "capacity": {"gpu": ` + most + `}`, "/nodes/1/capacity/gpu", "2^63"},
	{node, `+"labels": {"ssd": true}`, "/nodes/0/labels/ssd", "must be text"},
	{node, `+"labels": {"a": "1", "b": "2", "a": null}`, "/nodes/0/labels/a", "more than once"},
	{node, `+"labels": {"a": "\u0000"}`, "/nodes/0/labels/a", "NUL"},
	{node, `+"labels": {"": "x"}`, "/nodes/0/labels/", "empty"},
	{node, `+"unschedulable": "yes"`, "/nodes/0/unschedulable", "true or false"},

	{app, `"id": "x\u0000"`, "/apps/0/id", "NUL"},
	{app, `"id": "rank"`, "/apps/1/id", "of /apps/0"},
	{app, `+"user": "\u0000"`, "/apps/0/user", "NUL"},
	{app, `+"onPreempt": "Checkpoint"`, "/apps/0/onPreempt", `did you mean "checkpoint"?`},
	{app, `+"minContainers": -1`, "/apps/0/minContainers", "negative"},
	{app, `+"grace": "87661h"`, "/apps/0/grace", "10 years"},
	{app, `+"submittedAt": "1969-12-31T23:59:59Z"`, "/apps/0/submittedAt", "1970"},
	{`"queue": "batch"`, `"queue": "bacth"`, "/apps/0/queue", `did you mean "batch"?`},
	{`"queue": "ads"`, `"queue": null`, "/apps/1/queue", "has requests"},
	{`"queue": "ads"`, `+"containers": [{"id": "c1", "node": "n1", "resources": {}}]`, "/apps/1/containers/0/id", "of /apps/0/containers/0"},
	{`"queue": "ads"`, `+"containers": [{"id": "r1", "node": "n1", "resources": {}, "state": "reserved"}]`, "/apps/1/requests/0/id", "reservation"},

	{`"node": "n1"`, `"node": "n2"`, "/apps/0/containers/0/node", `there is no node "n2"`},
	{`"node": "n1"`, `"node": null`, "/apps/0/containers/0/node", "is required"},
	{container, `"id": null`, "/apps/0/containers/0/id", "is required"},
	{container, `+"started_at": "x"`, "/apps/0/containers/0/started_at", `did you mean "startedAt"?`},
	{container, `+"budget": "web"`, "/apps/0/containers/0/budget", "there is no budget"},
	{container, `+"state": "runnin"`, "/apps/0/containers/0/state", `did you mean "running"?`},
	{container, `+"executionType": "spot"`, "/apps/0/containers/0/executionType", "one of"},
	{container, `+"task": "\u0000"`, "/apps/0/containers/0/task", "NUL"},
	{container, `+"terminationGrace": "-1s"`, "/apps/0/containers/0/terminationGrace", "negative"},
	{size, `null`, "/apps/0/containers/0/resources", "is required"},
	{size, `{"gpu": "6"}`, "/apps/0/containers/0/resources/gpu", `whole number, and is the text "6"`},
	{size, `{"gpu": 0.5}`, "/apps/0/containers/0/resources/gpu", "whole number"},
	{size, `{"gpu": 1.0000000000000000001}`, "/apps/0/containers/0/resources/gpu", "whole number"},
	{size, `{"gpu": 1e-99999999999999999999}`, "/apps/0/containers/0/resources/gpu", "whole number"},
	{size, `{"gpu": 1e99999999999999999999}`, "/apps/0/containers/0/resources/gpu", "2^63"},
	{size, `{"gpu": 9223372036854775808}`, "/apps/0/containers/0/resources/gpu", "2^63"},
	{size, `{"gpu": -1}`, "/apps/0/containers/0/resources/gpu", "negative"},
	{size, `{"gpu": 1, "gpu": 1}`, "/apps/0/containers/0/resources/gpu", "more than once"},
	{size, `{"": 1}`, "/apps/0/containers/0/resources/", "empty"},
	{size, `{"gpu": ` + most + `}`, "/apps/1/requests/0/resources/gpu", "2^63"},

	{asked, `+"executionType": "opportunistic"`, "/apps/1/requests/0/executionType", "the service assigns it"},
	{asked, `+"count": -1`, "/apps/1/requests/0/count", "negative"},
	{asked, `+"count": 4611686018427387904`, "/apps/1/requests/0/resources/gpu", "2^63"},
	{asked, `+"nodes": ["n1", 2]`, "/apps/1/requests/0/nodes/1", "must be text"},
	{asked, `+"nodes": ["n1", "\u0000"]`, "/apps/1/requests/0/nodes/1", "NUL"},
	{asked, `+"resources": {}}, {"id": "r1"`, "/apps/1/requests/1/id", "of /apps/1/requests/0"},
	{`{"gpu": 2}`, `{}, "count": ` + most, "/apps/1/requests/0/count", "2^63"},
}

func faultsOf(t *testing.T, err error) []wire.Fault {
	t.Helper()
	invalid, ok := errors.AsType[*cluster.InvalidError](err)
	if !ok {
		t.Fatalf("got %v, want an InvalidError", err)
	}
	return invalid.Faults
}

func pointersOf(t *testing.T, err error) []string {
	t.Helper()
	var pointers []string
	for _, fault := range faultsOf(t, err) {
		pointers = append(pointers, fault.Pointer)
	}
	return pointers
}

func TestRefusals(t *testing.T) {
	for _, r := range refusals {
		t.Run(r.pointer, func(t *testing.T) {
			_, err := decode.Snapshot(r.body())
			if got := faultsOf(t, err); len(got) != 1 || got[0].Pointer != r.pointer || !strings.Contains(got[0].Detail, r.detail) {
				t.Errorf("%s: got %q, want one with %q", r.new, got, r.detail)
			}
		})
	}
}

// Each new means the same as its same.
var spellings = []struct{ old, new, same string }{
	{base, "\uFEFF\r\n\t " + base + "\r\n", base},
	{size, `{"gpu": 6.0}`, size},
	{size, `{"gpu": 0.06E+2}`, size},
	{size, `{"gpu": 600e-2}`, size},
	{size, `{"gpu": -0.0e99999999999}`, `{"gpu": 0}`},
	{size, `{"gpu": 9.007199254740993e15}`, `{"gpu": 9007199254740993}`},
	{size, `{ "\u0067pu" : 6, "tpu": null }`, size},
	{clock, `"2026-01-01 11:30:00+01:30"`, clock},
	{clock, `"2026-01-01T10:00:00+0000"`, clock},
	{clock, `"2026-01-01 08:30:00 -0130"`, clock},
	{clock, `"2025-12-31t23:00:00.0000009-11:00"`, clock},
	{clock, `"0001-01-01T00:00:00Z"`, `null`},
	{clock, `"9000-12-31T23:59:59.9999999z"`, `"9000-12-31T23:59:59.999999Z"`},
	{container, `"id": "\ud83d\ude00\/\u00e9"`, `"id": "😀/é"`},
	{container, `+"state": "", "budget": "", "task": null, "priority": null, "master": false`, container},
	{app, `+"onPreempt": "noop", "requests": []`, app},
	{asked, `+"count": 1, "executionType": null, "nodes": null, "nodeSelector": {}`, asked},
	{asked, `+"nodes": ["dead"]`, `+"nodes": []`},
	{asked, `+"count": 0e5`, `+"count": 0`},
	{lastQueue, `{"name": "ads", "partitions": {"": {"maxPercent": 5}, "p": null}}`, `{"name": "ads", "maxPercent": 5}`},
	{top, `+"policy": {"grace": null}, "budgets": [], "capacity": null`, top},
}

func TestSpellings(t *testing.T) {
	for _, s := range spellings {
		got, err := decode.Snapshot(edited(s.old, s.new))
		want, wantErr := decode.Snapshot(edited(s.old, s.same))
		if err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v\n%s", s.new, err, wantErr, cmp.Diff(want, got))
		}
	}
}

func TestKeysMayComeInAnyOrder(t *testing.T) {
	var tree any
	if err := unmarshal(everyField(t), &tree); err != nil {
		t.Fatal(err)
	}
	// Sorted keys put the apps before all that they name, and an app's id after its containers.
	got, err := decode.Snapshot(marshal(t, tree))
	want, _ := decode.Snapshot(everyField(t))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n%s", err, cmp.Diff(want, got))
	}
}

func TestEveryFaultIsListedWhereTheCallerPutIt(t *testing.T) {
	var apps, want, dangling []string
	for i := range 12 {
		apps = append(apps, fmt.Sprintf(`{"id": "app%d", "queue": "nope", "containers": [{"id": "c%d", "resources": {"a": 0.5, "b": -1}}]}`, 99-i, i))
		want = append(want, fmt.Sprintf("/apps/%d/containers/0/resources/a", i), fmt.Sprintf("/apps/%d/containers/0/resources/b", i))
		dangling = append(dangling, fmt.Sprintf("/apps/%d/queue", i))
	}
	_, err := decode.Snapshot([]byte(`{"cluster": "c", "queues": [], "capacity": {}, "apps": [` + strings.Join(apps, ",") + `]}`))
	if diff := cmp.Diff(append(want, dangling...), pointersOf(t, err)); diff != "" {
		t.Error(diff)
	}
}

func TestABraceInALabelIsNotTheEndOfTheLabels(t *testing.T) {
	c := agreesWithReference(t, edited(node, `"id": "a", "capacity": {}, "labels": {"k": "}1"}}, {"labels": {"k": "}2"}, `+node))
	if got := c.Nodes[0].Labels["k"] + c.Nodes[1].Labels["k"]; got != "}1}2" {
		t.Errorf("got %s", got)
	}
}

func TestSyntaxErrorsNameThePlace(t *testing.T) {
	for body, want := range map[string]string{
		"":                             "line 1, column 1: expected a value, but the text ends",
		"{\n\"cluster\": \"é\",}":      "line 2, column 16: JSON allows no comma before '}'",
		"{\"x\": 1,\r\n // note\r\n}":  "line 2, column 2: expected a name in double quotes, but found '/'; JSON has no comments",
		`{"epoch": 01}`:                "line 1, column 12: a JSON number has no leading zero",
		`{"cluster": "C:\dir"}`:        `line 1, column 13: this text has an invalid escape; a backslash itself is written \\`,
		`{"cluster": "\ud83d"}`:        `line 1, column 13: this text has an invalid escape; a backslash itself is written \\`,
		"{\"cluster\": \"caf\xe9\"}":   "line 1, column 17: expected a closing quote, but found the byte 0xe9; JSON must be UTF-8 text",
		`{"cluster": "a" "epoch": 1}`:  `line 1, column 17: expected ',' or '}', but found '"'`,
		`{} {}`:                        "line 1, column 4: expected nothing after the first value, but found '{'",
		`{"policy": {"damping": NaN}}`: "line 1, column 24: expected a value, but found 'N'",
	} {
		if _, err := decode.Snapshot([]byte(body)); !errors.As(err, new(*decode.SyntaxError)) || err.Error() != want {
			t.Errorf("%q: got %v, want %s", body, err, want)
		}
	}
}

func TestLines(t *testing.T) {
	got := decode.Lines([]byte("\n"+base), []string{"", "/nodes/0/capacity/gpu", "/apps", "/apps/1", "/apps/0/containers/0/missing/too", "/missing"})
	if diff := cmp.Diff([]int{2, 4, 5, 7, 6, 2}, got); diff != "" {
		t.Error(diff)
	}
}
