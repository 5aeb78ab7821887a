package faulttest

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// trial is one run of the scheduler against the rig.
type trial struct {
	*testing.T
	random  *rand.Rand
	rig     *rig
	network *network
	cluster *cluster
	// Both are the public client. The second does not retry.
	patient, impatient *client.Client
	rounds             int
	heard              []heard
	witnessed          findings
}

// runTrial plays at least that many rounds, with every kind of fault in turn, in a seeded order.
func runTrial(test *testing.T, binary string, seed uint64, rounds, strikes int) history {
	t := &trial{T: test, random: rand.New(rand.NewPCG(seed, 2)), rig: newRig(test, binary), cluster: newCluster(seed), witnessed: findings{}}
	t.network = &network{rig: t.rig}
	defer t.network.transport.CloseIdleConnections()
	t.patient, t.impatient = t.connect(3), t.connect(1)

	order := slices.Clone(faults)
	for strike := range strikes {
		if strike%len(order) == 0 {
			t.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		t.play((strike+1)*rounds/(strikes+1) - t.rounds)
		t.playUntil("a warning is open", t.warningIsOpen)
		next, began, first := order[strike%len(order)], time.Now(), t.rounds
		next.strike(t)
		t.network.meddle = nil
		t.rig.awaitReady()
		t.playUntilHeard()
		t.Logf("rounds %d to %d, %s: %s", first, t.rounds, time.Since(began).Round(time.Millisecond), next.name)
	}
	t.play(rounds - t.rounds)

	past := readHistory(test, t.rig.replicas[0].address)
	past.rounds, past.heard, past.witnessed = t.rounds, t.heard, t.witnessed
	past.acknowledged, past.surprises = t.network.acknowledged, t.network.surprises
	return past
}

func (t *trial) connect(attempts int) *client.Client {
	service, err := client.New("http://replicas.invalid", client.WithHTTPClient(&http.Client{Transport: t.network}),
		client.WithAttempts(attempts), client.WithAttemptTimeout(2*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	return service
}

// round ends with no decision when a fault has its way. The network judges the refusals.
func (t *trial) round(service *client.Client) {
	t.rounds++
	if decision, err := service.Decide(t.Context(), t.cluster.tick()); err == nil {
		t.heard = append(t.heard, heard{Decision: *decision, epoch: t.cluster.epoch, at: t.cluster.now})
		t.cluster.obey(decision)
	}
}

func (t *trial) play(rounds int) {
	for range rounds {
		t.round(t.patient)
	}
}

func (t *trial) playUntil(what string, done func() bool) {
	for giveUp := time.Now().Add(patience); !done(); t.play(1) {
		if time.Now().After(giveUp) {
			t.Fatalf("waited %s until %s; the logs end:\n%s\n%s", patience, what, t.rig.replicas[0].logTail(), t.rig.replicas[1].logTail())
		}
	}
}

func (t *trial) playUntilHeard() {
	before := len(t.heard)
	t.playUntil("the service answers", func() bool { return len(t.heard) > before })
}

func (t *trial) warningIsOpen() bool {
	return len(t.heard) > 0 &&
		slices.ContainsFunc(t.heard[len(t.heard)-1].Events, func(event wire.Event) bool { return event.Type == wire.Warn })
}
