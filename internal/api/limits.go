package api

import (
	"cmp"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits bound what one caller can cost.
type Limits struct {
	// BodyBytes is the largest snapshot, before and after decompression.
	BodyBytes int64
	// BytesInFlight bounds the snapshots of all requests together.
	BytesInFlight int64
	// RequestsPerSecond is for each token, or each address that has shown none.
	RequestsPerSecond int
	// Round is how long a round may take, from waiting for its cluster's lock until its commit.
	Round time.Duration
}

// The default limits.
const (
	DefaultBodyBytes         = 256 << 20
	DefaultRequestsPerSecond = 50_000
	DefaultRound             = 10 * time.Second
)

// WithDefaults fills in the limits that are 0.
func (l Limits) WithDefaults() Limits {
	l.BodyBytes = cmp.Or(l.BodyBytes, DefaultBodyBytes)
	// The largest snapshot leaves room for ordinary ones beside it.
	l.BytesInFlight = cmp.Or(l.BytesInFlight, l.BodyBytes+max(l.BodyBytes/2, 64<<20))
	l.RequestsPerSecond = cmp.Or(l.RequestsPerSecond, DefaultRequestsPerSecond)
	l.Round = cmp.Or(l.Round, DefaultRound)
	return l
}

// roundStep is the JSON of about 13,000 nodes.
const roundStep = 32 << 20

// roundFor gives a snapshot Round again for each full roundStep. A cluster whose
// first round is always cut short would never get a decision at all.
func (l Limits) roundFor(snapshot []byte) time.Duration {
	return l.Round * time.Duration(1+len(snapshot)/roundStep)
}

// rates has a bucket for each caller. A token gets its own only once it has
// proved good, so that made-up ones all draw on their sender's address.
type rates struct {
	perSecond int

	mutex             sync.Mutex
	tokens, addresses map[string]*rate.Limiter
	since             time.Time
}

// ratesLifetime is how often all buckets are dropped, which bounds their number.
const ratesLifetime = time.Minute

func newRates(perSecond int) *rates { return &rates{perSecond: perSecond} }

func (l *rates) allow(r *http.Request) bool {
	now := time.Now()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if now.Sub(l.since) > ratesLifetime {
		l.tokens, l.addresses, l.since = map[string]*rate.Limiter{}, map[string]*rate.Limiter{}, now
	}
	bucket := l.tokens[bearer(r)]
	if bucket == nil {
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		bucket = l.bucket(l.addresses, address)
	}
	return bucket.AllowN(now, 1)
}

func (l *rates) recognise(token string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.bucket(l.tokens, token)
}

func (l *rates) bucket(buckets map[string]*rate.Limiter, key string) *rate.Limiter {
	if buckets[key] == nil {
		buckets[key] = rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond)
	}
	return buckets[key]
}
