package faulttest

import (
	"fmt"
	"net/http"
	"time"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func (r *replica) service() *st.Service { return &st.Service{URL: "http://" + r.address} }

// stepClock sets the database's clock twice while warnings are open in a second cluster,
// whose snapshots have no time. Their graces are measured by the test's own clock.
func (t *trial) stepClock() {
	ahead := []time.Duration{5 * time.Second, 40 * time.Second, time.Hour}[t.random.IntN(3)]
	steps := []time.Duration{ahead, 0}
	if t.random.IntN(2) == 0 {
		steps[0] = -ahead
	}
	for i, step := range steps {
		t.stepDuringAGrace(fmt.Sprint("timeless-", t.rounds, "-", i), step)
	}
}

func (t *trial) stepDuringAGrace(name string, ahead time.Duration) {
	const realGrace = time.Second
	snapshot := st.Contended(name, 0)
	snapshot.Time, snapshot.Policy.Grace = time.Time{}, new(wire.Duration(realGrace))
	orders := func(kind wire.EventType) bool {
		reply := t.anyReplica().service().Call(t, http.MethodPost, "/decide", snapshot)
		return reply.Status != http.StatusServiceUnavailable && st.Read[wire.Decision](t, reply, http.StatusOK).Events[0].Type == kind
	}
	began := time.Now()
	t.playUntil("the second cluster is warned", func() bool { return orders(wire.Warn) })
	t.rig.clock.Set(ahead)
	if t.random.IntN(3) == 0 {
		// A replica that has just started did not see the step.
		fresh := t.anyReplica()
		fresh.kill()
		fresh.start()
		fresh.awaitReady()
	}
	for ; !orders(wire.Kill); time.Sleep(realGrace / 10) {
		if t.play(1); time.Since(began) > patience {
			t.witnessed.add(recovers, "%s: no kill has come %s after the clock was set to %s", name, patience, ahead)
			return
		}
	}
	if passed := time.Since(began); passed < realGrace {
		t.witnessed.add(neverEarly, "%s: with the clock set to %s, a grace of %s lasted %s", name, ahead, realGrace, passed)
	}
}

// turnReadOnly is a failover as replicas see it: they are cut off and reach a standby,
// whose connections stay open and read-only once the primary is back.
func (t *trial) turnReadOnly() {
	set := func(value string) {
		st.Exec(t, t.rig.databaseURL, `BEGIN READ WRITE; ALTER DATABASE postgres SET default_transaction_read_only = `+value+`; COMMIT`)
	}
	set("on")
	for _, replica := range t.rig.replicas {
		replica.link.cut()
	}
	for range 2 + t.random.IntN(6) {
		t.round(t.impatient)
	}
	for _, replica := range t.rig.replicas {
		// The first may only find that its connection was cut.
		for range 3 {
			if status := replica.service().Call(t, http.MethodGet, "/readyz", nil).Status; status != http.StatusServiceUnavailable {
				t.witnessed.add(recovers, "/readyz gives %d on a read-only database", status)
			}
		}
	}
	set("off")
}
