package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// The service's limits on caps, in all and for one request.
const maxCaps, maxRequestCaps = 100_000, 64

// exceeded returns a limit that keeps the job from starting even if no other job does.
func exceeded(limits []limit, job *command.Job, d *demand) (limit, bool) {
	at := slices.IndexFunc(limits, func(l limit) bool { return l.need(job, d) > max(0, l.left) })
	if at < 0 {
		return limit{}, false
	}
	return limits[at], true
}

// inSnapshot is the resource by which requests can count against the limit, or "".
func (l limit) inSnapshot() string {
	if gres, generic := strings.CutPrefix(l.resource, "gres/"); l.perMinute {
		return ""
	} else if generic {
		name, _, _ := strings.Cut(gres, ":")
		return name
	}
	return map[string]string{"cpu": cpu, "mem": memory}[l.resource]
}

// capsFor adds the caps that a job counts against to the snapshot, and returns their names.
//
// What requests do not state, such as licences, nodes or minutes, is capped by the number
// of jobs that would fit if all were as large as the largest. More follow as those start.
func (b *builder) capsFor(limits []limit, job *command.Job, d *demand) (names []string, ok bool) {
	for _, l := range limits {
		need, left := l.need(job, d), max(0, l.left)
		if need == 0 || l.alone && need <= left {
			continue
		}
		b.awaited[l.name] = !l.alone
		c := wire.Cap{Name: l.name}
		switch resource := l.inSnapshot(); {
		case need > left && left > 0 && (resource == "" || l.alone):
			// Smaller jobs may still start.
			c.Name, c.Apps = fmt.Sprintf("%s, which has %d for a job that needs %d,", l.name, left, need), new(int64(0))
		case resource == "" || l.alone:
			c.Apps = new(left / need)
		default:
			c.Resources = wire.Resources{resource: left}
		}
		c.Name = clip(c.Name)
		at, known := b.caps[c.Name]
		switch {
		case !known && len(b.caps) == maxCaps, len(names) == maxRequestCaps:
			return nil, false
		case !known:
			b.caps[c.Name], b.Snapshot.Caps = len(b.Snapshot.Caps), append(b.Snapshot.Caps, c)
		case c.Apps != nil:
			*b.Snapshot.Caps[at].Apps = min(*b.Snapshot.Caps[at].Apps, *c.Apps)
		}
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names, true
}

// clip keeps Slurm's text within what a snapshot allows.
func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 500)], "") }
