package round

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

// An app can only go on taking victims if it never uses their room, or goes on being a victim itself. So pausing the
// discretionary claims of such an app ends every circle that they are part of, however many rules it runs through.
const (
	// UndoneToPause is how many of those claims must come to nothing before the first pause.
	UndoneToPause = 3
	firstPause    = wire.Duration(time.Hour)
	// Each pause is four times the last, up to this many times.
	mostLengthenings = 2
)

// DiscretionPausedUntil is when an app may make discretionary claims again, or Unset if it may now.
func (v *View) DiscretionPausedUntil(app int32) cluster.Instant {
	if len(v.Undone) > 0 {
		at, found := slices.BinarySearchFunc(v.Undone, v.Apps[app].ID, func(u memory.Undone, id string) int { return cmp.Compare(u.App, id) })
		if found && v.Now < v.Undone[at].Until {
			return v.Undone[at].Until
		}
	}
	return cluster.Unset
}

func (v *View) recallUndone() {
	byApp := map[string]memory.Undone{}
	for _, was := range v.Memory.Undone {
		if v.Now < was.Until.Add(forgetAfter) && v.FindApp(was.App) != cluster.None {
			byApp[was.App] = was
		}
	}
	// began has the apps for which the last round warned new victims, and goesOn those that had earlier ones too.
	began, goesOn := map[string]bool{}, map[string]bool{}
	for i := range v.Open {
		open := &v.Open[i]
		if own, known := byApp[open.App]; known && open.Ended && (open.Started >= own.First || open.Started == cluster.Unset) {
			own.Lost = true
			byApp[open.App] = own
		}
		if open.Claim == 0 || !v.Memory.Claims[open.Claim-1].Discretionary {
			continue
		}
		if app := v.Memory.Claims[open.Claim-1].App; open.Opened == v.Previous.ID {
			began[app] = true
		} else {
			goesOn[app] = true
		}
	}
	for app := range began {
		own, known := byApp[app]
		if known && (own.Lost || (!goesOn[app] && !v.startedSince(app, own.Last))) {
			if own.Count, own.Until = own.Count+1, v.Now; own.Count >= UndoneToPause {
				own.Until = v.Now.Add(firstPause << (2 * min(own.Count-UndoneToPause, mostLengthenings)))
			}
		}
		own.App, own.First, own.Last, own.Lost = app, cmp.Or(own.First, v.Previous.Time), v.Previous.Time, false
		if own.Count == 0 {
			own.Until = own.Last
		}
		byApp[app] = own
	}
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		v.Undone = append(v.Undone, byApp[app])
	}
}

// startedSince reports whether an app that is in the snapshot runs a container that may have started since a time.
func (v *View) startedSince(app string, since cluster.Instant) bool {
	span := v.Apps[v.FindApp(app)].Containers
	return slices.ContainsFunc(v.Containers[span.Start:span.End], func(c cluster.Container) bool {
		return c.State == cluster.Running && (c.Started >= since || c.Started == cluster.Unset)
	})
}
