package bridge_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/wire"
)

// ordered has a warning for each victim of the claims. All have
// had their grace but those whose names say otherwise. A victim's app is its name up to a dot.
func ordered(claims ...wire.Claim) (*bridge.Warnings, *bridge.Round) {
	round := &bridge.Round{Decision: &wire.Decision{ID: 1, Claims: claims}}
	for _, claim := range claims {
		for _, id := range claim.Victims {
			app, _, _ := strings.Cut(id, ".")
			event := wire.Event{Type: wire.Kill, Container: id, App: app}
			if strings.HasSuffix(id, "warned") {
				event.Type = wire.Warn
			}
			round.Decision.Events = append(round.Decision.Events, event)
		}
	}
	round.Decision.Claims = slices.DeleteFunc(claims, func(claim wire.Claim) bool { return claim.App == "" })
	warnings := new(bridge.Warnings)
	warnings.Update(round.Decision)
	for id, w := range warnings.Open {
		if w.Grace, w.ToldAt = time.Minute, time.Now().Add(-time.Hour); id == "late" {
			w.ToldAt = time.Now()
		} else if id == "untold" {
			w.ToldAt = time.Time{}
		}
	}
	return warnings, round
}

func claim(app, node string, victims ...string) wire.Claim {
	return wire.Claim{App: app, Node: node, Victims: victims}
}

func isGang(app string) bool { return app == "gang" }

func isHeld(claim wire.Claim) bool { return claim.Node == "held" }

func containers(warnings []*bridge.Warning) (ids []string) {
	for _, w := range warnings {
		ids = append(ids, w.Event.Container)
	}
	return ids
}

func TestAllOfAClaimantsVictimsGoOrNone(t *testing.T) {
	for name, c := range map[string]struct {
		claims []wire.Claim
		want   string
	}{
		"all killed":                  {[]wire.Claim{claim("x", "held", "a", "b")}, "[[a b]]"},
		"room not yet held":           {[]wire.Claim{claim("x", "free", "a", "b")}, "[]"},
		"one still warned":            {[]wire.Claim{claim("x", "held", "a", "warned")}, "[]"},
		"one told late":               {[]wire.Claim{claim("x", "held", "a", "late")}, "[]"},
		"one never told":              {[]wire.Claim{claim("x", "held", "a", "untold")}, "[]"},
		"claims that stand alone":     {[]wire.Claim{claim("x", "held", "a"), claim("x", "held", "warned")}, "[[a]]"},
		"a shared victim":             {[]wire.Claim{claim("x", "held", "a"), claim("y", "held", "a", "b")}, "[[a] [a b]]"},
		"a gang":                      {[]wire.Claim{claim("gang", "held", "a"), claim("gang", "held", "a", "b")}, "[[a b]]"},
		"a gang with one warned":      {[]wire.Claim{claim("gang", "held", "a"), claim("gang", "held", "warned")}, "[]"},
		"a gang with room not yet in": {[]wire.Claim{claim("gang", "held", "a"), claim("gang", "free")}, "[]"},
		"a victim that is growing":    {[]wire.Claim{claim("x", "held", "gang.old", "gang.warned")}, "[[gang.old]]"},
		"victims of no claim":         {[]wire.Claim{claim("", "", "a", "warned")}, "[[a]]"},
	} {
		warnings, round := ordered(c.claims...)
		var got [][]string
		for _, s := range warnings.Sweeps(round, isGang, isHeld) {
			got = append(got, containers(s.Victims))
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestAFailedKillEndsEverySweepThatNeedsIt(t *testing.T) {
	warnings, round := ordered(claim("x", "held", "a", "stuck", "b"), claim("y", "held", "stuck", "c"), claim("z", "held", "a", "d"))
	for range 2 {
		warnings.Update(round.Decision)
		var tried []string
		for _, s := range warnings.Sweeps(round, isGang, isHeld) {
			whole := s.Kill(1, func(w *bridge.Warning) bool {
				tried = append(tried, w.Event.Container)
				return w.Event.Container != "stuck"
			})
			if whole != (s.Claims[0].App == "z") {
				t.Errorf("the sweep for %s was whole: %v", s.Claims[0].App, whole)
			}
		}
		if fmt.Sprint(tried) != "[a stuck d]" {
			t.Errorf("it tried %v", tried)
		}
	}
}

func TestNobodyIsToldBeforeTheRoomIsHeld(t *testing.T) {
	warnings, round := ordered(claim("x", "held", "a", "shared", "untold"), claim("y", "free", "shared", "b"))
	if got := containers(warnings.Tellable(round, isHeld)); fmt.Sprint(got) != "[untold a]" {
		t.Errorf("got %v", got)
	}
}

func TestThreeRoundsOfFailureSetAside(t *testing.T) {
	s := bridge.NewSetAside(time.Hour, slog.New(slog.DiscardHandler))
	for round := range 3 {
		if aside := s.BeginRound(time.Now()); len(aside) > 0 || s.HasFailed("a") != (round > 0) {
			t.Fatalf("after %d rounds: %v", round, aside)
		}
		s.Failed("a", "its hold")
		s.Failed("a", "its warning")
	}
	s.Put("b", "refused", 3*time.Hour)
	if aside := s.BeginRound(time.Now()); aside["a"].Why != "its warning" || len(aside) != 2 {
		t.Errorf("got %v", aside)
	}
	if aside := s.BeginRound(time.Now().Add(2 * time.Hour)); aside["b"].Why != "refused" || len(aside) != 1 || s.HasFailed("a") {
		t.Errorf("two hours later: %v", aside)
	}
}

func TestNoRequestIsOfferedANodeThatItCannotUse(t *testing.T) {
	const size = 1000
	nodes, index := make([]wire.Node, size), map[string]uint{}
	for i := range nodes {
		nodes[i].ID = fmt.Sprint("n", i)
		index[nodes[i].ID] = uint(i)
	}
	var requests []bridge.Confined
	ask := func(from, to uint) *wire.Request {
		requests = append(requests, bridge.Confined{App: fmt.Sprint(len(requests)), Request: new(wire.Request), Nodes: bitset.New(size).FlipRange(from, to)})
		return requests[len(requests)-1].Request
	}
	whole, none, few, shared := ask(0, size), ask(0, 0), ask(size-2, size+5), ask(0, 500)
	ask(0, 500)
	var last *wire.Request
	for i := range uint(400) {
		last = ask(i+1, size)
	}
	claimed := []wire.Claim{{App: fmt.Sprint(len(requests) - 1), Node: "n999"}, {App: fmt.Sprint(len(requests) - 1), Node: "n0"}}
	bridge.NameNodes(nodes, requests, claimed, 1)

	if whole.Nodes != nil || whole.NodeSelector != nil || none.Nodes == nil || len(none.Nodes) > 0 || fmt.Sprint(few.Nodes) != "[n998 n999]" {
		t.Errorf("all, none and a few are %+v, %+v and %+v", whole, none, few)
	}
	if len(shared.NodeSelector) != 1 || len(last.Nodes) > 25 || !slices.Contains(last.Nodes, "n999") {
		t.Errorf("a shared set is %+v, and one past the budget %+v", shared, last)
	}
	for _, r := range requests[1:] {
		for _, name := range r.Request.Nodes {
			if !r.Nodes.Test(index[name]) {
				t.Fatalf("%s is offered %s", r.App, name)
			}
		}
		for label, value := range r.Request.NodeSelector {
			for i, node := range nodes {
				if (node.Labels[label] == value) != r.Nodes.Test(uint(i)) {
					t.Fatalf("the label of %s is wrong on %s", r.App, node.ID)
				}
			}
		}
	}
}

func TestOnlyAStatedGapBoundsTheInterval(t *testing.T) {
	if err := bridge.CheckInterval(wire.PolicyPatch{}, 3*time.Minute); err != nil {
		t.Error(err)
	}
	if bridge.CheckInterval(wire.PolicyPatch{MaxGap: new(wire.Duration(2 * time.Minute))}, 3*time.Minute) == nil {
		t.Error("a stated maxGap below the interval is accepted")
	}
}
