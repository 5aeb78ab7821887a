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

func TestRoomCountsAsHeldOnceTheSnapshotShowsIt(t *testing.T) {
	for node, want := range map[string]bool{"held": true, "free": false} {
		claim := wire.Claim{Node: node, Count: 1, Victims: []string{"v"}}
		r := newRound(claim)
		r.wait("", "", "")
		if got := r.isHeld(claim, plan(r)[node]); got != want {
			t.Errorf("on the node %s, got %t", node, got)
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
		if got := len(ws.Sweeps(r.Round, r.isGang, nil)); got != want {
			t.Errorf("%d sweeps after %s", got, after)
		}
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
