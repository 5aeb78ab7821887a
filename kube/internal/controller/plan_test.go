package controller

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// noon is long past.
var noon = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

// newRound has the nodes "free" and "held", whose key is "key".
func newRound(claims ...wire.Claim) *round {
	return &round{
		Result: &translate.Result{Snapshot: &wire.Snapshot{}, Gangs: map[string]int64{}, Containers: map[string]*translate.Pod{}, Requests: map[translate.RequestKey]*translate.Demand{}},
		nodes:  map[string]*translate.Node{"free": {}, "held": {Held: true, HoldTaint: translate.HoldTaint, HoldKey: "key"}},
		Round:  &bridge.Round{Decision: &wire.Decision{Time: noon, Claims: claims}, AskedAt: noon},
	}
}

func plan(r *round) map[string]*hold { return planHolds(r, translate.HoldTaint, nil) }

// wait gives an app one request, with a pod for each of keys that tolerates that hold.
func (r *round) wait(app, gang string, keys ...string) *translate.Demand {
	demand := &translate.Demand{Tried: true, Placeable: true}
	for i, key := range keys {
		demand.Pods = append(demand.Pods, translate.NewPod(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{UID: types.UID(fmt.Sprint(app, i)), Labels: map[string]string{translate.GangLabel: gang}},
			Spec:       corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: translate.HoldTaint, Value: key}}},
		}))
	}
	if gang != "" {
		r.Gangs[app], r.Gangs[demand.Pods[0].App] = int64(len(keys)), int64(len(keys))
	}
	r.Requests[translate.RequestKey{App: app}] = demand
	r.cluster.Pods = append(r.cluster.Pods, demand.Pods...)
	return demand
}

func (r *round) order(kind wire.EventType, deadline time.Time, containers ...string) *round {
	for _, id := range containers {
		r.Containers[id] = &translate.Pod{ID: id}
		r.Decision.Events = append(r.Decision.Events, wire.Event{Type: kind, Container: id, Deadline: deadline})
	}
	return r
}

func TestWhichClaimsAreHeld(t *testing.T) {
	for name, c := range map[string]struct {
		claim             wire.Claim
		unplaceable, want bool
	}{
		"victims":                 {claim: wire.Claim{Node: "free", Count: 1, Victims: []string{"v"}}, want: true},
		"room coming free":        {claim: wire.Claim{Node: "free", Count: 2, Ready: 1}, want: true},
		"room that is just free":  {claim: wire.Claim{Node: "free", Count: 1, Ready: 1}},
		"room that was freed":     {claim: wire.Claim{Node: "held", Count: 1, Ready: 1}, want: true},
		"a pod that may not fit":  {claim: wire.Claim{Node: "held", Count: 1}, unplaceable: true},
		"a node that is not ours": {claim: wire.Claim{Node: "other", Count: 1}},
	} {
		r := newRound(c.claim)
		r.wait("", "", "", "").Placeable = !c.unplaceable
		h := plan(r)[c.claim.Node]
		if (h != nil) != c.want || h != nil && (h.key == "" || len(h.ready) != int(c.claim.Ready)) {
			t.Errorf("%s: got %+v", name, h)
		}
	}
}

func TestPodKeepsTheNodeWhoseKeyItHas(t *testing.T) {
	r := newRound(wire.Claim{Node: "free", Count: 2, Ready: 1}, wire.Claim{Node: "held", Count: 1, Ready: 1})
	pods := r.wait("", "", "key", "", "").Pods
	holds := plan(r)
	if holds["held"].key != "key" || !slices.Equal(holds["held"].ready, pods[:1]) || !slices.Equal(holds["free"].ready, pods[1:2]) {
		t.Errorf("got %+v and %+v", holds["held"], holds["free"])
	}
}

func TestKeyChangesWhenAStrangerHasIt(t *testing.T) {
	r := newRound(wire.Claim{Node: "held", Count: 1})
	r.wait("", "", "")
	stranger := r.wait("other", "", "key").Pods[0]
	if key := plan(r)["held"].key; key == "key" || key == "" {
		t.Errorf("the key is %q", key)
	}
	stranger.Node = "held"
	if key := plan(r)["held"].key; key != "key" {
		t.Errorf("a pod that has started changed the key to %q", key)
	}
}

func TestAppliedWaitsForWarningsToBeWritten(t *testing.T) {
	var ws warnings
	decide := func(id int64, warned ...string) {
		r := newRound().order(wire.Warn, noon.Add(time.Duration(id)*time.Minute), warned...)
		r.Decision.ID = id
		ws.update(r)
	}
	want := func(id int64) {
		t.Helper()
		if got := ws.Applied(); got != id {
			t.Errorf("applied is %d, want %d", got, id)
		}
	}
	want(0)
	decide(3, "z")
	want(0)
	decide(5, "z", "b")
	if first := ws.unwritten()[0].pod.ID; first != "z" {
		t.Errorf("%s is written before the older warning", first)
	}
	ws.open["z"].ToldAt = noon
	want(3)
	decide(8, "z", "b", "c")
	ws.open["b"].ToldAt = noon
	want(5)
	if first := ws.unwritten()[0].pod.ID; first != "c" {
		t.Errorf("a later deadline for %s is written before a first warning", first)
	}
	decide(9, "z", "b")
	want(9)
}

func TestSweeps(t *testing.T) {
	claim := func(node string, victims ...string) wire.Claim {
		return wire.Claim{Node: node, Count: 1, Victims: victims}
	}
	for name, c := range map[string]struct {
		claims []wire.Claim
		gang   string
		want   string
	}{
		"all killed":                  {claims: []wire.Claim{claim("held", "a", "b")}, want: "[[a b]]"},
		"room not yet held":           {claims: []wire.Claim{claim("free", "a", "b")}, want: "[]"},
		"one still warned":            {claims: []wire.Claim{claim("held", "a", "warned")}, want: "[]"},
		"one told late":               {claims: []wire.Claim{claim("held", "a", "late")}, want: "[]"},
		"one never told":              {claims: []wire.Claim{claim("held", "a", "untold")}, want: "[]"},
		"claims that stand alone":     {claims: []wire.Claim{claim("held", "a"), claim("held", "warned")}, want: "[[a]]"},
		"a shared victim":             {claims: []wire.Claim{claim("held", "a"), claim("held", "a", "b")}, want: "[[a] [b]]"},
		"a gang":                      {claims: []wire.Claim{claim("held", "a"), claim("held", "b")}, gang: "g", want: "[[a b]]"},
		"a gang with one warned":      {claims: []wire.Claim{claim("held", "a"), claim("held", "warned")}, gang: "g", want: "[]"},
		"a gang with room not yet in": {claims: []wire.Claim{claim("held", "a"), claim("free")}, gang: "g", want: "[]"},
	} {
		r := newRound(c.claims...)
		r.wait("", c.gang, "", "")
		told := map[string]time.Time{"a": noon, "b": noon, "warned": noon, "late": time.Now()}
		open := map[string]*warning{}
		for _, claim := range c.claims {
			for _, id := range claim.Victims {
				open[id] = &warning{membership: translate.Membership{App: id}, pod: &translate.Pod{ID: id}, Warning: &bridge.Warning{
					Event: wire.Event{Type: wire.Kill}, Grace: time.Minute, ToldAt: told[id],
				}}
			}
		}
		if w := open["warned"]; w != nil {
			w.Event.Type = wire.Warn
		}
		var got [][]string
		for _, s := range planSweeps(r, open, plan(r)) {
			var ids []string
			for _, w := range s.victims {
				ids = append(ids, w.pod.ID)
			}
			got = append(got, ids)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestKillThatIsNewToTheBridgeGetsAFullGrace(t *testing.T) {
	r := newRound().order(wire.Kill, noon.Add(-time.Minute), "v")
	r.Decision.Events[0].Grace = wire.Duration(time.Minute)
	var ws warnings
	ws.update(r)
	ws.open["v"].ToldAt = noon
	if deadline := ws.open["v"].deadline; deadline != "2020-01-01T12:01:00Z" {
		t.Errorf("the pod is told %s", deadline)
	}
	for after, want := range map[time.Duration]int{time.Minute - time.Millisecond: 0, time.Minute: 1} {
		r.Decision.Time = noon.Add(after)
		if got := len(planSweeps(r, ws.open, nil)); got != want {
			t.Errorf("%d sweeps after %s", got, after)
		}
	}
}

func TestGrowingGangDoesNotPutOffItsEviction(t *testing.T) {
	r := newRound(wire.Claim{Node: "held", Count: 1, Victims: []string{"old", "new"}})
	r.wait("", "", "")
	member := r.wait("victim", "g", "").Pods[0].Membership
	open := map[string]*warning{
		"old": {membership: member, Warning: &bridge.Warning{Event: wire.Event{Type: wire.Kill}, ToldAt: noon}},
		"new": {membership: member, Warning: &bridge.Warning{Event: wire.Event{Type: wire.Warn}, ToldAt: noon}},
	}
	if sweeps := planSweeps(r, open, plan(r)); len(sweeps) != 1 || !slices.Equal(sweeps[0].victims, []*warning{open["old"]}) {
		t.Errorf("got %+v", sweeps)
	}
}

func TestRemarksDoNotFlood(t *testing.T) {
	r := newRound()
	r.wait("huge", "", make([]string, 60)...)
	small := r.wait("small", "", "").Pods[0]
	r.wait("new", "", "").Tried = false
	r.Decision.Unserved = []wire.Unserved{{App: "huge", Count: 60}, {App: "small", Count: 1}, {App: "new", Count: 1}}
	made := remarks{}
	first := made.due(r, nil, noon)
	if !slices.ContainsFunc(first, func(remark translate.Remark) bool { return remark.Pod == small }) {
		t.Error("the large job took all of the first round's Events")
	}
	counts := []int{len(first), len(made.due(r, nil, noon)), len(made.due(r, nil, noon)), len(made.due(r, nil, noon)), len(made.due(r, nil, noon.Add(time.Hour)))}
	if want := []int{25, 25, 11, 0, 25}; !slices.Equal(counts, want) {
		t.Errorf("the rounds made %v Events, want %v", counts, want)
	}
}

func TestEpochRisesWhenTheClockIsBehind(t *testing.T) {
	first := state{}.nextEpoch(noon)
	if next := (state{epoch: first}).nextEpoch(noon.Add(-time.Hour)); next <= first {
		t.Errorf("%d follows %d", next, first)
	}
}
