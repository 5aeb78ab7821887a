package faulttest

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// fault strikes, plays some rounds, and undoes what the service cannot.
type fault struct {
	name   string
	strike func(*trial)
}

var faults = []fault{
	{"kill -9 before a commit", func(t *trial) { t.killReplica(beforeCommit) }},
	{"kill -9 after a commit", func(t *trial) { t.killReplica(afterCommit) }},
	{"a frozen replica", (*trial).freezeReplica},
	{"a restart of Postgres", (*trial).restartPostgres},
	{"cut database connections", (*trial).cutDatabase},
	{"a cut client connection", (*trial).cutClient},
	{"lost requests", (*trial).loseRequests},
	{"lost replies", (*trial).loseReplies},
	{"late requests", (*trial).delayRequests},
	{"repeated requests", (*trial).repeatRequests},
	{"a new leader", (*trial).changeLeader},
	{"steps of the database's clock", (*trial).stepClock},
	{"a read-only database", (*trial).turnReadOnly},
	{"stalled uploads", (*trial).stallUploads},
	{"stalled downloads", (*trial).stallDownloads},
	{"a flood of dry runs", (*trial).floodWithDryRuns},
}

func (t *trial) anyReplica() *replica { return t.rig.replicas[t.random.IntN(len(t.rig.replicas))] }

func (t *trial) anyPoint() point {
	return []point{inTransaction, beforeCommit, afterCommit}[t.random.IntN(3)]
}

// outlasting is a number of rounds a little over some part of the policy.
func (t *trial) outlasting(part time.Duration) int {
	return int(part/time.Second) + 2 + t.random.IntN(3)
}

// strikeAt plays rounds until the victim reaches the point, and strikes there.
func (t *trial) strikeAt(victim *replica, at point, strike func()) {
	sprung := victim.link.arm(at, strike)
	t.playUntil("a replica is "+string(at), func() bool {
		select {
		case <-sprung:
			return true
		default:
			return false
		}
	})
}

func (t *trial) killReplica(at point) {
	victim := t.anyReplica()
	t.strikeAt(victim, at, func() {
		victim.kill()
		victim.link.cut()
	})
	t.play(t.random.IntN(4))
	victim.start()
}

// freezeReplica stops it while it holds the cluster's lock. The other must get through unaided.
func (t *trial) freezeReplica() {
	victim := t.anyReplica()
	t.strikeAt(victim, inTransaction, func() { victim.signal(syscall.SIGSTOP) })
	t.playUntilHeard()
	victim.signal(syscall.SIGCONT)
}

func (t *trial) restartPostgres() {
	// SIGQUIT is a crash: Postgres recovers from its log.
	how := []syscall.Signal{syscall.SIGQUIT, syscall.SIGQUIT, syscall.SIGINT}[t.random.IntN(3)]
	t.strikeAt(t.anyReplica(), t.anyPoint(), func() { t.rig.stopPostgres(how) })
}

func (t *trial) cutDatabase() {
	victim := t.anyReplica()
	t.strikeAt(victim, t.anyPoint(), victim.link.cut)
}

func (t *trial) cutClient() {
	connected, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	victim := t.anyReplica()
	t.network.meddle = func(ctx context.Context, sent message) (*http.Response, error) {
		if connected.Err() == nil {
			return t.network.send(connected, victim, sent)
		}
		return t.network.send(ctx, t.network.next(), sent)
	}
	t.strikeAt(victim, t.anyPoint(), hangUp)
}

// unheard plays rounds in which deliver gets the requests and the scheduler gets nothing.
func (t *trial) unheard(rounds int, deliver func(message)) {
	t.network.meddle = func(_ context.Context, sent message) (*http.Response, error) {
		deliver(sent)
		return nil, errLost
	}
	for range rounds {
		t.round(t.impatient)
	}
	t.network.meddle = nil
}

func (t *trial) deliver(sent message) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	t.network.sendAndLose(ctx, t.network.next(), sent)
}

func (t *trial) loseRequests() { t.unheard(t.outlasting(maxGap), func(message) {}) }

// loseReplies lets the service warn while nobody hears, and ends at the worst
// moment: when a warning that was never heard falls due in the next round.
func (t *trial) loseReplies() {
	t.unheard(t.outlasting(grace), t.deliver)
	for giveUp := t.rounds + 200; !t.unheardWarningFallsDue(); t.unheard(1, t.deliver) {
		if t.rounds > giveUp {
			t.Fatal("no warning fell due while replies were lost")
		}
	}
}

func (t *trial) unheardWarningFallsDue() bool {
	known := t.heard[len(t.heard)-1].Events
	return slices.ContainsFunc(t.network.acknowledged[len(t.network.acknowledged)-1].Events, func(event wire.Event) bool {
		return event.Type != wire.Cancel && !event.Deadline.After(t.cluster.now.Add(time.Second)) &&
			!slices.ContainsFunc(known, func(old wire.Event) bool { return old.Container == event.Container })
	})
}

func (t *trial) delayRequests() {
	var held []message
	t.unheard(t.outlasting(grace), func(sent message) { held = append(held, sent) })
	t.random.Shuffle(len(held), func(i, j int) { held[i], held[j] = held[j], held[i] })
	for i, late := range held {
		t.deliver(late)
		t.play(i % 2)
	}
}

// repeatRequests sends each to both replicas at once, and all once more at the end.
func (t *trial) repeatRequests() {
	var repeated []message
	t.network.meddle = func(ctx context.Context, sent message) (*http.Response, error) {
		repeated = append(repeated, sent)
		var copies sync.WaitGroup
		defer copies.Wait()
		for _, to := range t.rig.replicas {
			copies.Go(func() { t.network.sendAndLose(ctx, to, sent) })
		}
		return t.network.send(ctx, t.network.next(), sent)
	}
	t.play(t.outlasting(grace))
	for _, again := range repeated {
		t.deliver(again)
	}
}

// changeLeader also lets the old leader's last request arrive after the new one's first.
func (t *trial) changeLeader() {
	var last message
	t.unheard(1, func(sent message) { last = sent })
	t.cluster.elect()
	t.playUntilHeard()
	t.deliver(last)
}
