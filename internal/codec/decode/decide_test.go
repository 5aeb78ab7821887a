package decode_test

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// decides runs three rounds, so that warnings are also repeated and become kills.
func decides(t *testing.T, c *cluster.Cluster) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	first := preempt.Round{Time: c.Time, Policy: round.PolicyOf(c.Policy, wire.PolicyPatch{})}
	if first.Time == cluster.Unset {
		first.Time = cluster.InstantOf(synth.Now)
	}
	for first.ID = 1; first.ID <= 3; first.ID++ {
		result, err := preempt.Decide(ctx, c, first)
		if err != nil {
			t.Fatal(err)
		}
		if reply := encode.Decision(&result.Decision); json.Unmarshal(reply, new(wire.Decision)) != nil {
			t.Fatalf("the reply cannot be read: %s", reply)
		}
		for _, share := range result.Decision.Shares {
			for _, amounts := range []wire.Resources{share.Guaranteed, share.Used, share.Pending, share.Ideal, share.Fair} {
				for _, amount := range amounts {
					if amount < 0 {
						t.Fatalf("a negative amount in %+v", share)
					}
				}
			}
		}
		first.Previous, first.Memory, first.Time = result.Previous, result.Memory, first.Time.Add(wire.Duration(time.Minute))
	}
}

var (
	scalarValue = regexp.MustCompile(`: ("[^"]*"|-?[0-9][0-9.]*|true|false)`)
	oddValues   = [][]string{
		{"0", "1", "2", "3", "7", "100", "0.3", "1e-300", "1e300", "1000000000", "4611686018427387904", "9223372036854775000", "9223372036854775807", "-9223372036854775808"},
		{`"0s"`, `"1ns"`, `"1m"`, `"87660h"`},
		{`"1970-01-01T00:00:00Z"`, `"2026-01-01T10:00:00Z"`, `"9000-12-31T23:59:59.999999Z"`, `"0001-01-01T00:00:00Z"`},
		{"true", "false"},
		{`"n1"`, `"n2"`, `"s1"`},
		{`"ads"`, `"vision"`, `"speech"`, `"research"`},
		{`"running"`, `"reserved"`, `"queued"`},
	}
	kinds = []*regexp.Regexp{
		regexp.MustCompile(`^[-0-9]`), regexp.MustCompile(`^"\d+[smh]"`), regexp.MustCompile(`^"\d{4}-`), regexp.MustCompile(`^[tf]`),
		regexp.MustCompile(`^"[ns]\d"`), regexp.MustCompile(`^"(ads|vision|research)"`), regexp.MustCompile(`^"(running|reserved|queued)"`),
	}
)

// withOddValues replaces values of body by null or by extremes of the same kind.
// Each pair of edits is which value and which replacement. Changing bytes at
// random would seldom give a snapshot that reaches the engine.
func withOddValues(body, edits []byte) []byte {
	choices := make(map[int]int)
	for edit := range slices.Chunk(edits, 2) {
		choices[int(edit[0])] = int(edit[len(edit)-1])
	}
	index := -1
	return scalarValue.ReplaceAllFunc(body, func(match []byte) []byte {
		index++
		choice, edited := choices[index]
		if !edited {
			return match
		}
		kind := slices.IndexFunc(kinds, func(kind *regexp.Regexp) bool { return kind.Match(match[2:]) })
		if kind < 0 || choice%16 == 15 {
			return []byte(": null")
		}
		return []byte(": " + oddValues[kind][choice%len(oddValues[kind])])
	})
}

func FuzzDecide(f *testing.F) {
	for chain := range byte(len(chains)) {
		f.Add(everyField(f), chain, []byte{})
	}
	f.Add([]byte(base), byte(0), []byte{3, 9})
	f.Fuzz(func(t *testing.T, body []byte, chain byte, edits []byte) {
		if c, err := decode.Snapshot(withOddValues(body, edits)); err == nil {
			c.Policy.Selectors = strings.Fields(chains[int(chain)%len(chains)])
			decides(t, c)
		}
	})
}

var chains = []string{"fit opportunistic", "fifo fifo-balance", "balance intra-queue", "fifo opportunistic intra-queue fit balance fifo-balance"}

func TestOddValuesAgreeAndAreDecided(t *testing.T) {
	body, accepted := everyField(t), 0
	for value := range len(scalarValue.FindAll(body, -1)) {
		for choice := value % 2; choice < 16; choice += 2 {
			if c := agreesWithReference(t, withOddValues(body, []byte{byte(value), byte(choice)})); c != nil {
				accepted++
				decides(t, c)
			}
		}
	}
	if accepted < 300 {
		t.Errorf("only %d were accepted", accepted)
	}
}
