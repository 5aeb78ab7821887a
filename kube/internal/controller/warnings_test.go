package controller

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// leaderOf is a term whose API server is a handler.
func leaderOf(t *testing.T, handler http.HandlerFunc) *term {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	api, err := newClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	leader := newTerm(&replica{Options: Options{Log: slog.New(slog.DiscardHandler), BindTimeout: time.Minute}, metrics: newMetrics(prometheus.NewRegistry(), true)})
	leader.writer = writer{api: api}
	return leader
}

func TestPodThatCannotBeToldIsPassedOver(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		node   string
		// want is the round in which it is passed over, or 0 for never.
		want int
	}{
		"the warning is refused": {http.StatusForbidden, "held", 1},
		"the warning fails":      {http.StatusInternalServerError, "held", 3},
		"the hold is refused":    {http.StatusForbidden, "free", 1},
		"the hold fails":         {http.StatusInternalServerError, "free", 3},
		"the server is busy":     {http.StatusTooManyRequests, "held", 0},
	} {
		leader := leaderOf(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) })
		r := newRound(wire.Claim{Node: c.node, Count: 1, Victims: []string{"a"}}).order(wire.Warn, noon.Add(time.Minute), "a")
		r.wait("", "", "")
		r.Containers["a"].Namespace, r.Containers["a"].Name = "batch", "a"
		got := 0
		for number := 1; number <= 4 && got == 0; number++ {
			leader.holds = plan(r)
			leader.warnings.update(r)
			leader.closeNodes(t.Context(), r)
			leader.writeWarnings(t.Context(), r)
			if len(leader.refused.BeginRound(time.Now())) > 0 {
				got = number
			}
		}
		if got != c.want {
			t.Errorf("%s: passed over in round %d, want %d", name, got, c.want)
		}
	}
}

func TestADeadlineOnThePodStandsUnlessTheServiceHasMovedIt(t *testing.T) {
	for shown, want := range map[time.Duration]time.Duration{
		10 * time.Second: 10 * time.Second, 20 * time.Second: 20 * time.Second, 9 * time.Second: time.Minute, time.Hour: time.Minute,
	} {
		r := newRound().order(wire.Warn, noon.Add(10*time.Second), "v")
		r.Decision.Events[0].Grace = wire.Duration(time.Minute)
		r.Containers["v"].Deadline = noon.Add(shown).Format(time.RFC3339)
		var ws warnings
		ws.update(r)
		if got := ws.open["v"].Deadline.Sub(noon); got != want || ws.open["v"].shown() != (want == shown) {
			t.Errorf("a pod that shows %s has %s, which it is taken to show: %t", shown, got, ws.open["v"].shown())
		}
	}
}

func TestABudgetRefusesAndABusyServerDoesNot(t *testing.T) {
	busy, budget := apierrors.NewTooManyRequests("busy", 1), apierrors.NewTooManyRequests("budget", 0)
	budget.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
	if isRefusal(busy) || !isRefusal(budget) {
		t.Errorf("as refusals, a busy server is %t and a budget %t", isRefusal(busy), isRefusal(budget))
	}
}

func TestAGangMayEndWithTheMemberThatSaves(t *testing.T) {
	for size, want := range map[int64]bool{0: false, 2: true} {
		r := newRound().order(wire.Warn, noon.Add(time.Minute), "saves", "other")
		r.Gangs[""] = size
		r.Containers["saves"] = translate.NewPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{translate.GraceAnnotation: "1m"}}})
		var ws warnings
		if ws.update(r); !ws.open["saves"].mayEnd || ws.open["other"].mayEnd != want {
			t.Errorf("in a gang of %d, the other pod may end: %t", size, ws.open["other"].mayEnd)
		}
	}
}
