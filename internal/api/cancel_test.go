package api_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/cli/serve"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func decisionRoute(id int64) string { return fmt.Sprint("/decisions/", id) }

// Closing the warnings takes longer than both the limit of a small round and the caller's patience.
func TestASmallSnapshotEndsVeryManyWarnings(t *testing.T) {
	t.Parallel()
	const limit = 2 * time.Second
	patient := st.Start(t, func(o *serve.Options) { o.Limits.Round = 10 * time.Minute })
	hasty := replicaOf(t, patient, func(o *serve.Options) { o.Limits.Round = limit })
	crowded := st.Crowded("c", 0, 20_000)
	// Long names make the memory of several times as many.
	for i := range crowded.Apps[0].Containers {
		crowded.Apps[0].Containers[i].Task = fmt.Sprintf("%0500d", i)
	}
	patient.Call(t, "POST", "/decide", crowded).Expect(t, 200)
	st.Exec(t, patient.DatabaseURL, `
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(2); RETURN NULL; END';
		CREATE TRIGGER slow BEFORE UPDATE ON preemptions EXECUTE FUNCTION slow()`)

	ctx, hangUp := context.WithCancel(t.Context())
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, hasty.URL+"/decide", bytes.NewReader(st.JSON(t, st.Crowded("c", 1, 1))))
	go func() {
		if reply, err := http.DefaultClient.Do(request); err == nil {
			t.Errorf("status %d", reply.StatusCode)
			_ = reply.Body.Close()
		}
	}()
	awaitLockWait(t, patient, "PgSleep")
	hangUp()
	st.Await(t, "the round is stored, and marked as unheard", func() bool {
		return st.Query[bool](t, patient.DatabaseURL, `SELECT open_warnings = 1 AND undelivered FROM clusters`)
	})
	expectOrders(t, hasty.Decide(t, st.Crowded("c", 2, 1)), "warn c0 again")
}

func TestCancellingAllThatIsOpen(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	cancel := func(cluster string) wire.Cancelled {
		return st.Read[wire.Cancelled](t, service.Call(t, "POST", "/clusters/"+cluster+"/cancel?reason=a+drill", nil), 200)
	}
	record := func(cluster string) wire.Preemption {
		return st.Read[wire.Page[wire.Preemption]](t, service.Call(t, "GET", "/preemptions?cluster="+cluster, nil), 200).Items[0]
	}
	service.Call(t, "POST", "/clusters/c/cancel", nil).Expect(t, 404)
	for _, cluster := range []string{"c", "killed", "other"} {
		service.Decide(t, st.Contended(cluster, 0))
	}
	service.Decide(t, st.Contended("killed", 15))

	if got := cancel("c"); got != (wire.Cancelled{Warnings: 1, Claims: 1}) || cancel("c") != (wire.Cancelled{}) {
		t.Errorf("cancelled %+v", got)
	}
	expectAction(t, service, sweepRoutes, "new", wire.ActionNone)
	if got := record("c"); got.State != wire.PreemptionCancelled || got.LostSeconds != 0 || record("other").State != wire.PreemptionWarned {
		t.Errorf("the record is %+v", got)
	}
	for path, want := range map[string]string{
		"/preemptions?cluster=c": "anonymous cancelled all that was open in the cluster: a drill",
		"/claims?cluster=c":      `"state":"dropped"`,
		"/policy-changes":        "cancelled 1 warning, 0 kills and 1 claim: a drill",
		"/metrics":               `preemptd_events_total{cluster="c",selector="fit",type="cancel"} 1`,
	} {
		if body := service.Call(t, "GET", path, nil).Body; !bytes.Contains(body, []byte(want)) {
			t.Errorf("%s lacks %q:\n%.2000s", path, want, body)
		}
	}
	next := service.Decide(t, st.Contended("c", 15))
	expectOrders(t, next, "warn new")
	if !st.Read[wire.Replay](t, service.Call(t, "POST", decisionRoute(next.ID)+"/replay", nil), 200).Identical {
		t.Error("the next round does not replay")
	}

	// The scheduler had carried out the kill already.
	if got := cancel("killed"); got.Kills != 1 || record("killed").State != wire.PreemptionCancelled {
		t.Errorf("cancelled %+v", got)
	}
	gone := st.Contended("killed", 18)
	gone.Apps[0].Containers = gone.Apps[0].Containers[:1]
	service.Decide(t, gone)
	if got := record("killed"); got.State != wire.PreemptionKilled || got.LostSeconds == 0 {
		t.Errorf("the record is %+v", got)
	}
}
