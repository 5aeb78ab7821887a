package store

import (
	"context"
	"errors"
	"sync"
)

// MaxWaitingRounds is how many rounds of one cluster may be under way in one process.
const MaxWaitingRounds = 32

// ErrClusterBusy means that too many rounds of the cluster are waiting already.
var ErrClusterBusy = errors.New("too many rounds of this cluster are waiting")

// turns lets one round of each cluster at a time take a connection, so that a
// busy cluster cannot fill the pool with waiters. The row lock, not this, is
// what keeps rounds apart.
type turns struct {
	mutex    sync.Mutex
	clusters map[string]*line
}

type line struct {
	front  chan struct{}
	length int
}

// take waits for the cluster's turn, and reports whether a round was ahead.
func (t *turns) take(ctx context.Context, cluster string) (release func(), waited bool, err error) {
	t.mutex.Lock()
	l := t.clusters[cluster]
	if l == nil {
		if t.clusters == nil {
			t.clusters = map[string]*line{}
		}
		l = &line{front: make(chan struct{}, 1)}
		t.clusters[cluster] = l
	}
	if l.length == MaxWaitingRounds {
		t.mutex.Unlock()
		return nil, false, ErrClusterBusy
	}
	waited = l.length > 0
	l.length++
	t.mutex.Unlock()

	leave := func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		if l.length--; l.length == 0 {
			delete(t.clusters, cluster)
		}
	}
	select {
	case l.front <- struct{}{}:
		return func() { <-l.front; leave() }, waited, nil
	case <-ctx.Done():
		leave()
		return nil, false, ctx.Err()
	}
}
