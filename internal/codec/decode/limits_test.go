package decode_test

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/testing/synth"
)

// repeated joins count copies of item with commas, with each # as the copy's number.
func repeated(count int, item string) string {
	parts := strings.Split(item, "#")
	var list []byte
	for i := range count {
		for _, part := range parts[:len(parts)-1] {
			list = strconv.AppendInt(append(list, part...), int64(i), 10)
		}
		list = append(append(list, parts[len(parts)-1]...), ',')
	}
	return strings.TrimSuffix(string(list), ",")
}

func snapshot(queues, nodes, apps string) string {
	if nodes == "" {
		return `{"cluster":"c","queues":[` + queues + `],"capacity":{},"apps":[` + apps + `]}`
	}
	return `{"cluster":"c","queues":[` + queues + `],"nodes":[` + nodes + `],"apps":[` + apps + `]}`
}

func withRequests(requests string) string {
	return snapshot(`{"name":"q"}`, "", `{"id":"a","queue":"q","requests":[`+requests+`]}`)
}

func withContainers(nodes, containers string) string {
	return snapshot("", nodes, `{"id":"a","containers":[`+containers+`]}`)
}

func wideNode(resources int) string {
	return `{"id":"n","capacity":{` + repeated(resources, `"r#":1`) + `}}`
}

// measured also checks all that the decoder allocates, garbage included. The
// densest body is of apps with only an id: 16 bytes become 104, in a list that doubles.
func measured(t *testing.T, body string) error {
	t.Helper()
	const multiple, allowance = 16, 32 << 20
	bytes := []byte(body)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := decode.Snapshot(bytes)
	runtime.ReadMemStats(&after)
	allocated := int(after.TotalAlloc - before.TotalAlloc)
	if t.Logf("%d kB allocated for %d kB", allocated>>10, len(body)>>10); allocated > multiple*len(body)+allowance {
		t.Errorf("%d MB allocated for a body of %d MB", allocated>>20, len(body)>>20)
	}
	return err
}

func TestLimitsAreExact(t *testing.T) {
	for _, limit := range []struct {
		what string
		most int
		body func(n int) string
	}{
		{"caps", cluster.MaxCaps, func(n int) string {
			return `{"cluster":"c","queues":[],"capacity":{},"apps":[],"caps":[` + repeated(n, `{"name":"c#"}`) + `]}`
		}},
		{"caps of one request", cluster.MaxRequestCaps, func(n int) string {
			return `{"caps":[` + repeated(n, `{"name":"c#"}`) + `],` + withRequests(`{"id":"r","resources":{},"caps":[` + repeated(n, `"c#"`) + `]}`)[1:]
		}},
		{"bytes of text", cluster.MaxText, func(n int) string { return snapshot("", "", `{"id":"`+strings.Repeat("x", n)+`"}`) }},
		{"bytes in a name", cluster.MaxText, func(n int) string { return withRequests(`{"id":"r","resources":{"` + strings.Repeat("x", n) + `":1}}`) }},
		{"different labels in within and preferWithin", cluster.MaxTopologies, func(n int) string { return snapshot("", "", repeated(n, `{"id":"a#","within":"label#"}`)) }},
		{"characters in a number", cluster.MaxText - 2, func(n int) string {
			return snapshot("", "", `{"id":"a","priority":1.`+strings.Repeat("0", n)+`}`)
		}},
		{"resource names", resource.MaxKinds, func(n int) string { return snapshot("", wideNode(n), "") }},
		{"resource names", resource.MaxKinds, func(n int) string { return withRequests(repeated(n, `{"id":"#","resources":{"r#":1}}`)) }},
		{"queues", cluster.MaxQueues, func(n int) string { return snapshot(repeated(n, `{"name":"#"}`), "", "") }},
		{"levels of queues", cluster.MaxQueueDepth, func(n int) string {
			return snapshot(`{"name":"top"`+strings.ReplaceAll(repeated(n-1, `;"parent":"#"};{"name":"#"`), ",", "")+"}", "", "")
		}},
		{"partitions", cluster.MaxPartitions, func(n int) string { return snapshot("", repeated(n, `{"id":"#","partition":"#","capacity":{}}`), "") }},
		{"queues × partitions", cluster.MaxShares / 100, func(n int) string {
			return snapshot(repeated(n, `{"name":"#"}`), repeated(100, `{"id":"#","partition":"#","capacity":{}}`), "")
		}},
		{"queues × partitions", cluster.MaxShares / 100, func(n int) string {
			return snapshot(repeated(n, `{"name":"#","partitions":{`+repeated(99, `"p#":{}`)+`,"":{}}}`), "", "")
		}},
		{"queues × partitions × resource names", cluster.MaxShareAmounts / 64, func(n int) string {
			return snapshot(repeated(n, `{"name":"#"}`), wideNode(64), "")
		}},
		{"nodes", cluster.MaxNodes, func(n int) string { return snapshot("", repeated(n, `{"id":"#","capacity":{}}`), "") }},
		{"apps", cluster.MaxApps, func(n int) string { return snapshot("", "", repeated(n, `{"id":"#"}`)) }},
		{"containers", cluster.MaxContainers, func(n int) string { return withContainers("", repeated(n, `{"id":"#","resources":{}}`)) }},
		{"requests", cluster.MaxRequests, func(n int) string { return withRequests(repeated(n, `{"id":"#","resources":{}}`)) }},
		{"budgets", cluster.MaxBudgets, func(n int) string {
			return `{"budgets":[` + repeated(n, `{"name":"#","allowed":0}`) + "]," + snapshot("", "", "")[1:]
		}},
		{"labels", cluster.MaxLabels, func(n int) string {
			return snapshot("", `{"id":"n","capacity":{},"labels":{`+repeated(n, `"#":""`)+`}}`, "")
		}},
		{"labels in all", cluster.MaxTotalLabels / 100, func(n int) string {
			return withRequests(repeated(n, `{"id":"#","resources":{},"nodeSelector":{`+repeated(100, `"#":""`)+`}}`))
		}},
		{"different node names", cluster.MaxNodeNames, func(n int) string {
			return withRequests(`{"id":"r","resources":{},"nodes":["x"]},{"id":"s","resources":{},"nodes":[` + repeated(n-1, `"#"`) + `]}`)
		}},
		{"entries in the node lists of all requests", cluster.MaxAllowedNodes / 1000, func(n int) string {
			return withRequests(repeated(n, `{"id":"#","resources":{},"nodes":[`+repeated(1000, `"n"`)+`]}`))
		}},
		{"different sizes, capacities and quotas × resource names", cluster.MaxAmounts/64 - 1, func(n int) string {
			return withContainers(wideNode(64), repeated(n, `{"id":"#","node":"n","resources":{"r0":#}}`))
		}},
	} {
		t.Run(limit.what, func(t *testing.T) {
			body := func(n int) string { return strings.ReplaceAll(limit.body(n), ";", ",") }
			if err := measured(t, body(limit.most)); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			_, err := decode.Snapshot([]byte(body(limit.most + 1)))
			if past, ok := errors.AsType[*cluster.LimitError](err); !ok || !strings.HasSuffix(past.Detail, " "+limit.what) {
				t.Errorf("past the limit: %v", err)
			}
		})
	}
}

func TestFloodsAreRefusedInLittleMemory(t *testing.T) {
	const many = 4_000_000
	long := strings.Repeat("x", many)
	for name, body := range map[string]string{
		"empty containers": withContainers("", repeated(many, "{}")),
		"empty apps":       snapshot("", "", repeated(many, "{}")),
		"empty queues":     snapshot(repeated(many, "{}"), "", ""),
		"wrong types":      snapshot("", repeated(many, "0"), ""),
		"unknown fields":   "{" + repeated(many, `"#":0`) + "}",
		"one key":          "{" + repeated(many, `"epoch":0`) + "}",
		"selectors":        `{"policy":{"selectors":[` + repeated(many, `""`) + "]}}",
		"node list":        withRequests(`{"id":"r","resources":{},"nodes":[` + repeated(many, `""`) + `]}`),
		"null labels":      withRequests(`{"nodeSelector":{` + repeated(many, `"":null`) + `}}`),
		"lists":            strings.Repeat("[", many),
		"objects":          strings.Repeat(`{"":`, many),
		"long key":         `{"` + long + `":0}`,
		"long time":        `{"time":"` + long + `"}`,
		"long escaped":     snapshot("", "", `{"id":"a","onPreempt":"\n`+long+`"}`),
	} {
		t.Run(name, func(t *testing.T) {
			err := measured(t, body)
			invalid, isInvalid := errors.AsType[*cluster.InvalidError](err)
			if !isInvalid && !errors.As(err, new(*cluster.LimitError)) {
				t.Fatalf("got %v", err)
			}
			if isInvalid && (len(invalid.Faults) > cluster.MaxFaults || len(fmt.Sprint(invalid.Faults)) > 50_000) {
				t.Errorf("%d faults in %d bytes", len(invalid.Faults), len(fmt.Sprint(invalid.Faults)))
			}
		})
	}
}

func TestTheFaultsThatAreNotListedAreAdmitted(t *testing.T) {
	_, err := decode.Snapshot([]byte(snapshot("", "", repeated(500, "{}"))))
	if want := "/apps/0/id: is required, and must not be empty (and at least 99 more)"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTheLargestRealClustersAreAccepted(t *testing.T) {
	if _, err := cluster.FromWire(synth.Batch(50_000, 1)); err != nil {
		t.Error(err)
	}
}
