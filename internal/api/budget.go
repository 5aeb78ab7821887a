package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// budgetPatience lets a request outlast a few ordinary rounds ahead of it.
	budgetPatience = 2 * time.Second
	budgetPoll     = 10 * time.Millisecond
	// A transfer has stalled when stallBytes take longer than stallTime.
	stallBytes, stallTime = 64 << 10, 500 * time.Millisecond
)

var errOverloaded = refuse(http.StatusTooManyRequests, "too many bytes of snapshots are being decided at once")

// budget counts the bytes of snapshots that are in memory. Trials, which are dry runs and
// replays, leave a quarter of it to real rounds, and large rounds leave an eighth to small ones.
type budget struct {
	size int64

	mutex sync.Mutex
	held  int64
	// transfers are the requests that wait for their caller, each with the time of its last progress.
	transfers map[*share]time.Time
}

func newBudget(bytes int64) *budget { return &budget{size: bytes, transfers: map[*share]time.Time{}} }

// isSmall holds up to about 1,500 nodes, with the default size.
func (b *budget) isSmall(bytes int64) bool { return bytes <= b.size/64 }

// share is one request's part of the budget.
type share struct {
	budget *budget
	trial  bool
	reply  http.ResponseWriter
	held   int64
	// cutOff ends the transfer that is under way.
	cutOff func(time.Time) error
}

// join begins with nothing held. Only a share with a reply can watch a transfer.
func (b *budget) join(reply http.ResponseWriter, trial bool) *share {
	return &share{budget: b, trial: trial, reply: reply}
}

func (s *share) leave() {
	s.budget.mutex.Lock()
	defer s.budget.mutex.Unlock()
	delete(s.budget.transfers, s)
	s.budget.held, s.held = s.budget.held-s.held, 0
}

// hold makes the share this many bytes, or else all that it may have. It polls
// instead of queueing, so that a small request never waits behind a large one.
func (s *share) hold(ctx context.Context, total int64) error {
	s.rest()
	for giveUp := time.Now().Add(budgetPatience); !s.tryHold(total); {
		if time.Now().After(giveUp) {
			return errOverloaded
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(budgetPoll):
		}
	}
	return nil
}

// tryHold cuts off the transfers that have stalled, if there is no room. A trial cuts off only trials.
func (s *share) tryHold(total int64) bool {
	b := s.budget
	ceiling := b.size
	if s.trial {
		ceiling -= b.size / 4
	} else if !b.isSmall(total) {
		ceiling -= b.size / 8
	}
	more := min(total, ceiling) - s.held
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if more <= 0 || b.held+more <= ceiling {
		b.held, s.held = b.held+more, s.held+more
		return true
	}
	for other, moved := range b.transfers {
		if time.Since(moved) > stallTime && (other.trial || !s.trial) {
			_ = other.cutOff(moved)
			delete(b.transfers, other)
		}
	}
	return false
}

// progress starts the wait for the caller's next stallBytes.
func (s *share) progress() {
	s.budget.mutex.Lock()
	defer s.budget.mutex.Unlock()
	s.budget.transfers[s] = time.Now()
}

// rest says that the request no longer waits for its caller.
func (s *share) rest() {
	s.budget.mutex.Lock()
	defer s.budget.mutex.Unlock()
	delete(s.budget.transfers, s)
}

type upload struct {
	share *share
	body  io.Reader
	// due is how many bytes must come before the next progress.
	due int
}

func (s *share) watchUpload(body io.Reader) io.Reader {
	s.cutOff = http.NewResponseController(s.reply).SetReadDeadline
	return &upload{share: s, body: body}
}

func (u *upload) Read(into []byte) (int, error) {
	if u.due <= 0 {
		u.share.progress()
		u.due = stallBytes
	}
	count, err := u.body.Read(into)
	// With its buffer full the share rests until it has a larger one, and then the wait starts anew.
	if u.due -= count; count == len(into) {
		u.due = 0
	}
	return count, err
}

type download struct {
	http.ResponseWriter
	share *share
}

func (s *share) watchDownload() http.ResponseWriter {
	s.cutOff = http.NewResponseController(s.reply).SetWriteDeadline
	return download{s.reply, s}
}

func (d download) Write(body []byte) (written int, err error) {
	for part := range slices.Chunk(body, stallBytes) {
		d.share.progress()
		count, err := d.ResponseWriter.Write(part)
		if written += count; err != nil {
			return written, err
		}
	}
	return written, nil
}

// seatTrial waits until a trial may use a processor. More at once would only slow real rounds.
func (s *Server) seatTrial(ctx context.Context) (rise func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, s.limits.Round)
	defer cancel()
	if s.trials.Acquire(ctx, 1) != nil {
		return nil, refuse(http.StatusTooManyRequests, "too many dry runs and replays are waiting")
	}
	return func() { s.trials.Release(1) }, nil
}

// reserve gives a replay its seat and its bytes of the budget, until release is called.
func (s *Server) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	share := s.budget.join(nil, true)
	if err := share.hold(ctx, bytes); err != nil {
		return nil, err
	}
	rise, err := s.seatTrial(ctx)
	if err != nil {
		share.leave()
		return nil, err
	}
	return func() { rise(); share.leave() }, nil
}
