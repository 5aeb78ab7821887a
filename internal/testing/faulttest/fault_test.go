package faulttest

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

var (
	long = flag.Bool("long", false, "play 2,000 rounds or more with many faults, and try the planted bugs")
	many = flag.Int("faults", 50, "how many faults -long has")
	seed = flag.Uint64("seed", 1, "the seed of the workload and the faults")
)

const shortRounds = 200

func TestFaults(t *testing.T) {
	rounds, strikes := shortRounds, len(faults)
	if *long {
		rounds, strikes = max(2000, 10**many), *many
	}
	past := runTrial(t, servicetest.Binary(t), *seed, rounds, strikes)
	for broken, breaches := range check(past) {
		t.Errorf("seed %d broke %q %d times, first: %s", *seed, broken, len(breaches), breaches[0])
	}

	states := map[wire.PreemptionState]int{}
	for _, preemption := range past.preemptions {
		states[preemption.State]++
	}
	t.Logf("%d rounds, %d faults: %d decisions stored, %d replies acknowledged, %d heard; preemptions %v",
		past.rounds, strikes, len(past.stored), len(past.acknowledged), len(past.heard), states)
	if states[wire.PreemptionKilled] < rounds/50 || states[wire.PreemptionCancelled] == 0 || len(past.heard) == len(past.stored) {
		t.Error("too little happened for the check to mean anything")
	}
	if !t.Failed() {
		t.Run("a forged history is caught", func(t *testing.T) { forge(t, past) })
	}
}

// forge breaks each rule in a copy of a sound history.
func forge(t *testing.T, sound history) {
	isKill := func(event wire.Event) bool { return event.Type == wire.Kill }
	killed := slices.IndexFunc(sound.stored, func(round stored) bool { return slices.ContainsFunc(round.Events, isKill) })
	heardKill := slices.IndexFunc(sound.heard, func(reply heard) bool { return slices.ContainsFunc(reply.Events, isKill) })
	for broken, change := range map[rule]func(*history){
		storedOnce:      func(h *history) { h.stored = slices.Insert(h.stored, 1, h.stored[0]) },
		inOrder:         func(h *history) { h.stored[0], h.stored[1] = h.stored[1], h.stored[0] },
		replays:         func(h *history) { h.stored[0].replays = false },
		neverEarly:      func(h *history) { h.stored[killed].Time = h.stored[killed].Time.Add(-time.Hour) },
		neverUnheard:    func(h *history) { h.heard = h.heard[heardKill:] },
		neverDoubled:    func(h *history) { h.stored = slices.Insert(h.stored, killed, h.stored[killed]) },
		neverForgotten:  func(h *history) { h.stored[killed].Events = nil },
		trailAgrees:     func(h *history) { h.preemptions = h.preemptions[1:] },
		onlyFairRefusal: func(h *history) { h.surprises = []string{"500"} },
	} {
		forged := sound
		forged.stored = slices.Clone(sound.stored)
		if change(&forged); len(check(forged)[broken]) == 0 {
			t.Errorf("the checker missed a breach of %q", broken)
		}
	}
}
