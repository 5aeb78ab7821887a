package store

import (
	"maps"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/store/difference"
	"github.com/preemptd/preemptd/internal/store/packed"
)

const (
	// A chain ends at longestChain rounds, which bounds the time to read its last. It ends sooner at
	// heaviestChain times the size of its first, since one round that is kept keeps all of them.
	longestChain, heaviestChain = 64, 4
	// chainIdleLimit and chainBytesLimit bound the documents that a replica holds on to.
	chainIdleLimit, chainBytesLimit = 2 * time.Minute, 256 << 20
)

// chain is the end of a series of one cluster's rounds that this replica has stored,
// each as its difference from the one before. No other replica adds to it.
type chain struct {
	id, lastDecision int64
	// rounds, firstBytes and bytes measure what is stored.
	rounds, firstBytes, bytes int
	// These are the documents of lastDecision.
	snapshot, memory, answer []byte
	// recalled is the memory that it left, which is decoded while the cluster is between rounds.
	recalled func() (recalled, error)
	storedAt time.Time
}

type recalled struct {
	id     int64
	gob    []byte
	memory memory.Memory
}

func newChain() *chain { return &chain{id: rand.Int64()} }

// held counts the memory thrice: as it was, as it was left, and decoded.
func (c *chain) held() int { return cap(c.snapshot) + 3*cap(c.memory) + cap(c.answer) }

// queueCheck sets intact if the database's copy ends where this one does, which after a failover or a
// doubtful commit it may not. The locks keep retention from taking the chain before the round has joined it.
func (c *chain) queueCheck(batch *pgx.Batch, intact *bool) {
	batch.Queue(`
		SELECT EXISTS (
			SELECT FROM inputs i JOIN answers a USING (decision_id, chain)
			WHERE decision_id = $2 AND chain = $1 AND $2 = (SELECT max(decision_id) FROM input_chains WHERE chain = $1)
			FOR KEY SHARE SKIP LOCKED)`, c.id, c.lastDecision,
	).QueryRow(func(row pgx.Row) error { return row.Scan(intact) })
}

// chains spare a round reading its predecessor back. To lose one costs only disk.
type chains struct {
	mutex    sync.Mutex
	clusters map[string]*chain
	held     int
}

func (all *chains) of(cluster string) *chain {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return all.clusters[cluster]
}

// keep puts c in place of the cluster's chain, if it may grow and there is room.
func (all *chains) keep(cluster string, c *chain) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if old := all.clusters[cluster]; old != nil {
		all.held -= old.held()
		delete(all.clusters, cluster)
	}
	if c.rounds < longestChain && c.bytes < heaviestChain*c.firstBytes && all.held+c.held() <= chainBytesLimit {
		all.clusters[cluster], all.held = c, all.held+c.held()
	}
}

func (all *chains) forgetIdle() {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	maps.DeleteFunc(all.clusters, func(_ string, c *chain) bool {
		idle := time.Since(c.storedAt) > chainIdleLimit
		if idle {
			all.held -= c.held()
		}
		return idle
	})
}

// rebuild returns the last document of a chain's rows. A whole document is a chain of one.
func rebuild(rows [][]byte) ([]byte, error) {
	document, err := packed.Unpack(rows[0])
	if err != nil {
		return nil, err
	}
	var spare []byte
	for _, stored := range rows[1:] {
		changes, err := packed.Unpack(stored)
		if err != nil {
			return nil, err
		}
		next, err := difference.Apply(spare, document, changes)
		if err != nil {
			return nil, packed.Damaged(err)
		}
		document, spare = next, document
	}
	return document, nil
}
