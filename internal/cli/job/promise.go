package job

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

const (
	// graceMargin covers the heartbeat, CRIU's start and the record.
	graceMargin = 10 * time.Second
	// fastestFreeze is in bytes a second. A short probe can show the speed of a cache, which a large image outruns.
	fastestFreeze = 500e6
	longestReason = 500
)

// graceFor allows twice the time of a plain write.
func graceFor(bytes int64, speed float64) time.Duration {
	writing := time.Duration(2*float64(bytes)/min(speed, fastestFreeze)+1) * time.Second
	return graceMargin + writing
}

// promises keeps the service told whether the command can be frozen, and in what time.
// The service prices a container by that, so a change for the worse goes out at once.
type promises struct {
	mutex   sync.Mutex
	latest  *wire.Saving
	changed chan struct{}
}

func startPromises(ctx context.Context, j *Job) *promises {
	p := &promises{changed: make(chan struct{}, 1)}
	go func() {
		for range p.changed {
			err := j.persist(ctx, "report whether the command can be frozen", func() error {
				p.mutex.Lock()
				latest := *p.latest
				p.mutex.Unlock()
				return j.App.ReportSaving(ctx, j.Container, latest)
			})
			if err != nil {
				j.logf("the service was not told whether the command can be frozen: %v", err)
			}
		}
	}()
	return p
}

// can asks for a fifth more than is needed, so that a command that grows is reported seldom.
func (p *promises) can(needs time.Duration) {
	p.change(wire.Saving{Able: true, Grace: wire.Duration((needs + needs/5).Round(time.Second))}, func(was wire.Saving) bool {
		return was.Able && needs <= time.Duration(was.Grace) && time.Duration(was.Grace) < 2*needs
	})
}

// cannot reports whether that is news.
func (p *promises) cannot(reason string) bool {
	return p.change(wire.Saving{Reason: brief(reason)}, func(was wire.Saving) bool { return !was.Able })
}

func (p *promises) change(next wire.Saving, willDo func(was wire.Saving) bool) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.latest != nil && willDo(*p.latest) {
		return false
	}
	p.latest = &next
	select {
	case p.changed <- struct{}{}:
	default:
	}
	return true
}

// brief makes a reason that the service takes, whatever file names it holds.
func brief(reason string) string {
	reason = terminal.Safe(strings.Join(strings.Fields(reason), " "))
	return strings.ToValidUTF8(reason[:min(len(reason), longestReason)], "?")
}
