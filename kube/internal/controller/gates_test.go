package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// waitGated gives an app one request for gated pods.
func (r *round) waitGated(app string, count int) []*translate.Pod {
	pods := r.wait(app, "", make([]string, count)...).Pods
	for _, pod := range pods {
		pod.Gated = true
	}
	r.gated = append(r.gated, pods...)
	return pods
}

func TestWhenAGatedClaimClosesItsNode(t *testing.T) {
	important := func() *translate.Pod {
		return translate.NewPod(&corev1.Pod{Spec: corev1.PodSpec{Priority: new(int32(1))}})
	}
	for name, c := range map[string]struct {
		beside func(*round)
		closed bool
	}{
		"alone":                         {func(*round) {}, false},
		"beside an equal with no gate":  {func(r *round) { r.wait("other", "", "") }, false},
		"beside a superior with none":   {func(r *round) { r.wait("other", "", "").Pods[0] = important() }, true},
		"with a superior as its victim": {func(r *round) { r.Containers["v"] = important() }, true},
		"whose replacement will be gated": {func(r *round) {
			r.Containers["v"] = important()
			r.Containers["v"].AdmittedAt = noon
		}, false},
		"while another pod is let in": {func(r *round) {
			r.waitGated("other", 1)
			r.Decision.Claims = append(r.Decision.Claims, wire.Claim{App: "other", Node: "free", Count: 1, Ready: 1})
		}, true},
	} {
		r := newRound(wire.Claim{Node: "free", Count: 1, Victims: []string{"v"}})
		r.waitGated("", 1)
		c.beside(r)
		if h := plan(r)["free"]; h == nil || len(h.waiting) != 1 || h.closed() != c.closed {
			t.Errorf("%s: got %+v", name, h)
		}
	}
}

func TestANomineeKeepsItsNodeAndIsHeldOnlyOnceThatShows(t *testing.T) {
	r := newRound(wire.Claim{Node: "free", Count: 1}, wire.Claim{Node: "held", Count: 1})
	pods := r.waitGated("", 2)
	pods[0].Nominated = "held"
	holds := plan(r)
	if holds["held"].waiting[0] != pods[0] || holds["free"].waiting[0] != pods[1] {
		t.Fatalf("got %+v and %+v", holds["held"], holds["free"])
	}
	if r.isHeld(r.Decision.Claims[0], holds["free"]) || !r.isHeld(r.Decision.Claims[1], holds["held"]) {
		t.Error("the nominations do not decide which claim is held")
	}
}

func TestATaintOfTheOtherKeyIsReplaced(t *testing.T) {
	r := newRound(wire.Claim{Node: "held", Count: 1})
	r.wait("", "", "")
	if key := planHolds(r, translate.StatusHoldTaint, nil)["held"].key; key == "key" || key == "" {
		t.Errorf("the key is %q", key)
	}
}

func TestWhichGangsAreTakenBack(t *testing.T) {
	now := noon.Add(24 * time.Hour)
	member := func(node string, ago time.Duration) *translate.Pod {
		pod := &translate.Pod{Node: node}
		pod.App, pod.AdmittedAt = "g", now.Add(-ago)
		return pod
	}
	gated := func(ago time.Duration) *translate.Pod {
		pod := &translate.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-ago))}}
		pod.App, pod.Gated = "g", true
		return pod
	}
	const late = 2 * time.Minute
	for name, c := range map[string]struct {
		pods []*translate.Pod
		// want has the nodes of the pods that go.
		want string
	}{
		"whole":                       {[]*translate.Pod{member("a", late), member("b", late)}, "[]"},
		"still in time":               {[]*translate.Pod{member("a", time.Second), member("", time.Second)}, "[]"},
		"one unbound":                 {[]*translate.Pod{member("", late), member("a", late)}, `["a" ""]`},
		"one beyond its minimum":      {[]*translate.Pod{member("a", late), member("b", late), member("", late)}, "[]"},
		"one left behind":             {[]*translate.Pod{member("a", late), gated(time.Hour)}, `["a"]`},
		"one lost since":              {[]*translate.Pod{member("a", late), gated(time.Second)}, "[]"},
		"a replacement that is stuck": {[]*translate.Pod{member("a", time.Hour), member("", late)}, `[""]`},
		"long ago":                    {[]*translate.Pod{member("a", time.Hour), member("", time.Hour)}, "[]"},
	} {
		r := newRound()
		r.Gangs["g"], r.cluster.Pods = 2, c.pods
		if last := c.pods[len(c.pods)-1]; last.Gated {
			r.gated = []*translate.Pod{last}
		}
		var nodes []string
		for _, pods := range leaderOf(t, nil).findStalled(r, now) {
			for _, pod := range pods {
				nodes = append(nodes, pod.Node)
			}
		}
		if got := fmt.Sprintf("%q", nodes); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMessagesSpeakOfPods(t *testing.T) {
	const id = "35f998610918e88da2134adf"
	got := whyPreempted(wire.Event{
		For:     &wire.Claimant{Queue: "containers-team", App: "ads/Job/j", Request: id},
		Message: "queue containers-team needs 4 CPUs on node n1 for ads/Job/j/" + id + "; this container loses the least work (2s).",
	})
	want := "Its room is needed for ads/Job/j, of queue containers-team: queue containers-team needs 4 CPUs on node n1; " +
		"this pod loses the least work (2s)."
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	got = whyUnserved(wire.Unserved{Reason: wire.OverBudget, Message: "this gang is 2 short of 2 containers, and request " + id + " is stopped."}, &translate.Demand{})
	if !strings.HasSuffix(got, "(budget): this gang is 2 short of 2 pods, and one of its pods is stopped.") {
		t.Errorf("got %s", got)
	}
}
