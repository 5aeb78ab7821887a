package faulttest

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func (r *replica) service() *st.Service { return &st.Service{URL: "http://" + r.address} }

// stepClock sets the database's clock three times while warnings are open in a second cluster,
// whose snapshots have no time. Their graces are measured by the test's own clock.
func (t *trial) stepClock() {
	first := []time.Duration{5 * time.Second, 40 * time.Second, time.Hour}[t.random.IntN(3)]
	if t.random.IntN(2) == 0 {
		first = -first
	}
	name := fmt.Sprint("timeless-", t.rounds)
	t.stepDuringAGrace(name+"-a", first, t.random.IntN(3) == 0)
	// This one is never left to chance: it is past the grace, too short to pass for a silence, and no restart uses the grace up.
	t.stepDuringAGrace(name+"-b", first+40*time.Second, false)
	t.stepDuringAGrace(name+"-c", 0, t.random.IntN(3) == 0)
}

func (t *trial) stepDuringAGrace(name string, ahead time.Duration, restart bool) {
	const realGrace = time.Second
	snapshot := st.Contended(name, 0)
	snapshot.Time, snapshot.Policy.Grace = time.Time{}, new(wire.Duration(realGrace))
	orders := func(kinds ...wire.EventType) bool {
		reply := t.anyReplica().service().Call(t, http.MethodPost, "/decide", snapshot)
		return reply.Status != http.StatusServiceUnavailable && slices.Contains(kinds, st.Read[wire.Decision](t, reply, http.StatusOK).Events[0].Type)
	}
	began := time.Now()
	// A kill in place of the warning is a grace cut short, which is noted below.
	t.playUntil("the second cluster has orders", func() bool { return orders(wire.Warn, wire.Kill) })
	t.rig.clock.Set(ahead)
	if restart {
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
