package preempt_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

func shuffled[T any](random *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func shuffledSnapshot(random *rand.Rand, s wire.Snapshot) *wire.Snapshot {
	s.Queues, s.Nodes = shuffled(random, s.Queues), shuffled(random, s.Nodes)
	s.Apps, s.Budgets = shuffled(random, s.Apps), shuffled(random, s.Budgets)
	for i := range s.Apps {
		app := &s.Apps[i]
		app.Containers, app.Requests = shuffled(random, app.Containers), shuffled(random, app.Requests)
		for r := range app.Requests {
			app.Requests[r].Nodes = shuffled(random, app.Requests[r].Nodes)
		}
	}
	return &s
}

func throughGob(t failer, before memory.Memory) (after memory.Memory) {
	var stored bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&stored).Encode(before), gob.NewDecoder(&stored).Decode(&after)); err != nil {
		t.Fatalf("%v", err)
	}
	return after
}

func difference(t failer, a, b any) string {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	if err := errors.Join(errA, errB); err != nil {
		t.Fatalf("%v", err)
	}
	if bytes.Equal(first, second) {
		return ""
	}
	return gocmp.Diff(a, b, cmpopts.EquateEmpty())
}

// decideRepeatably also replays the round, from stored memory and with every
// list in another order, and wants the same result.
func decideRepeatably(t failer, s *service, snapshot *wire.Snapshot) *preempt.Result {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(s.previous.ID), 0))
	replay, given := *s, s.memory
	replay.memory = throughGob(t, given)
	replay.reports.Offers, replay.reports.Checkpoints = shuffled(random, s.reports.Offers), shuffled(random, s.reports.Checkpoints)
	result := s.decide(t, snapshot)
	if diff := difference(t, replay.memory, given); diff != "" {
		t.Fatalf("memory was changed in place, or did not survive being stored:\n%s", diff)
	}
	again := replay.try(t, shuffledSnapshot(random, *snapshot))
	for _, offers := range [][]memory.Offer{result.TakenOffers, again.TakenOffers} {
		// These are a set, which the store deletes.
		slices.SortFunc(offers, func(a, b memory.Offer) int { return strings.Compare(a.Container, b.Container) })
	}
	if diff := difference(t, result, again); diff != "" {
		t.Fatalf("a shuffled replay differs:\n%s\n%s", diff, script.Of(snapshot))
	}
	return result
}
