package controller

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/preemptd/preemptd/wire"
)

func TestPodThatCannotBeToldIsPassedOver(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		node   string
		// want is the round in which it is passed over, or 0 for never.
		want int
	}{
		"the warning is refused": {http.StatusForbidden, "held", 1},
		"the warning fails":      {http.StatusInternalServerError, "held", writeTries},
		"the hold is refused":    {http.StatusForbidden, "free", 1},
		"the hold fails":         {http.StatusInternalServerError, "free", writeTries},
		"the server is busy":     {http.StatusTooManyRequests, "held", 0},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(c.status) }))
		t.Cleanup(server.Close)
		api, err := newClient(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		leader := &term{
			bridge: &bridge{Options: Options{Log: slog.New(slog.DiscardHandler)}, metrics: newMetrics(prometheus.NewRegistry())},
			writer: writer{api: api}, refused: map[string]time.Time{},
		}
		r := newRound(wire.Claim{Node: c.node, Count: 1, Victims: []string{"a"}}).order(wire.Warn, noon.Add(time.Minute), "a")
		r.wait("", "", "")
		r.Containers["a"].Namespace, r.Containers["a"].Name = "batch", "a"
		got := 0
		for number := 1; number <= writeTries+1 && got == 0; number++ {
			leader.held = planHolds(r)
			leader.warnings.update(r)
			leader.writeWarnings(t.Context(), leader.placeHolds(t.Context(), r))
			if len(leader.refused) > 0 {
				got = number
			}
		}
		if got != c.want {
			t.Errorf("%s: passed over in round %d, want %d", name, got, c.want)
		}
	}
}

func TestAWarningThatStatesNoGraceIsOwedTheTimeToItsDeadline(t *testing.T) {
	var ws warnings
	ws.update(newRound().order(wire.Warn, noon.Add(time.Minute), "v"))
	w := ws.open["v"]
	w.toldAt = noon.Add(30 * time.Second)
	if w.served(noon.Add(time.Minute)) || !w.served(noon.Add(90*time.Second)) {
		t.Errorf("the pod is owed %s", w.grace)
	}
}

func TestABudgetRefusesAndABusyServerDoesNot(t *testing.T) {
	busy, budget := apierrors.NewTooManyRequests("busy", 1), apierrors.NewTooManyRequests("budget", 0)
	budget.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}}
	if isRefusal(busy) || !isRefusal(budget) {
		t.Errorf("as refusals, a busy server is %t and a budget %t", isRefusal(busy), isRefusal(budget))
	}
}
