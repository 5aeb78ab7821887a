package console

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

const (
	day = 24 * time.Hour
	// inputTime is the form in which a datetime-local input holds a time.
	inputTime = "2006-01-02T15:04"
	lastMonth = "last month"
	always    = "all"
)

var presets = []string{"1h", "6h", "24h", "7d", "30d", lastMonth}

// period is the time that a page covers, by the decisions' clock. A bound that is zero is open.
type period struct {
	since, until time.Time
	Zone         *time.Location
	Presets      []choice
	Since, Until timeField
	// Action and Kept make a form that changes only the period.
	Action string
	Kept   url.Values
}

// timeField is one end of a period, as it was typed.
type timeField struct{ Name, Label, Value, Problem string }

// bounds is the period of a list, which by default has none. A fault is put beside its field, and the page then shows only its form.
func (v *visit) bounds() period { return v.readPeriod(append(slices.Clone(presets), always), always) }

// period is bounds with both ends set: by default, the last 24 hours.
func (v *visit) period() period {
	p := v.readPeriod(presets, "24h")
	if p.until.IsZero() {
		p.until = time.Now()
	}
	if p.since.IsZero() {
		p.since = p.until.Add(-day)
	}
	if p.Valid() && p.since.After(p.until) {
		p.Since.Problem = "Since must not be in the future."
	}
	return p
}

func (v *visit) readPeriod(offered []string, usual string) period {
	p := period{Zone: v.zone, Action: v.request.URL.Path, Kept: v.without("since", "until", "zone", "period")}
	p.since, p.Since = v.timeField("since", "Since")
	p.until, p.Until = v.timeField("until", "Until")
	if p.Valid() && !p.until.IsZero() && p.since.After(p.until) {
		p.Since.Problem = "Since must not be after Until."
	}
	preset, now := v.query.Get("period"), time.Now().In(v.zone)
	if p.Custom() {
		preset = ""
	} else if !slices.Contains(offered, preset) {
		preset = usual
	}
	for _, name := range offered {
		query := v.without("since", "until", "zone", "replay")
		query.Set("period", name)
		p.Presets = append(p.Presets, choice{name, p.Action + "?" + query.Encode(), name == preset})
	}
	if preset == lastMonth {
		p.until = time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, v.zone)
		p.since = p.until.AddDate(0, -1, 0)
	} else if length, err := moment.ParseDuration(preset); err == nil {
		p.since = now.Add(-length)
	}
	return p
}

// timeField reads a time in the zone that the address names, or else in UTC, so that a link means the same to every reader.
func (v *visit) timeField(name, label string) (time.Time, timeField) {
	f := timeField{Name: name, Label: label + " (" + v.zone.String() + ")", Value: v.query.Get(name)}
	if f.Value == "" {
		return time.Time{}, f
	}
	zone, known := findZone(v.query.Get("zone"))
	if !known {
		f.Problem = "The address names a time zone that is not known."
		return time.Time{}, f
	}
	parsed, err := moment.Parse(f.Value, zone)
	at := parsed.Resolve(time.Now())
	if err != nil || at.Before(time.Unix(0, 0)) || at.UTC().Year() > 9999 {
		f.Problem = label + " must be a time from 1970 on, such as 2026-01-31T03:00."
		return time.Time{}, f
	}
	f.Value = at.In(v.zone).Format(inputTime)
	return *at, f
}

// Valid reports whether both fields are.
func (p period) Valid() bool { return p.Since.Problem == "" && p.Until.Problem == "" }

// Custom reports whether a field is filled in.
func (p period) Custom() bool { return p.Since.Value != "" || p.Until.Value != "" }

func (p period) status() int {
	if p.Valid() {
		return http.StatusOK
	}
	return http.StatusUnprocessableEntity
}

func (p period) scope(cluster string) client.Scope {
	scope := client.Scope{Cluster: cluster, Clock: wire.ClockDecision}
	if !p.since.IsZero() {
		scope.Since = client.At(p.since)
	}
	if !p.until.IsZero() {
		scope.Until = client.At(p.until)
	}
	return scope
}

// step is the shortest of steps that cuts the period into at most so many parts, or else enough whole days.
func (p period) step(most int, steps ...time.Duration) time.Duration {
	least := p.until.Sub(p.since) / time.Duration(most)
	if i := slices.IndexFunc(steps, func(step time.Duration) bool { return step >= least }); i >= 0 {
		return steps[i]
	}
	return least.Truncate(day) + day
}

// link leads to a page about this period. The pairs are more parameters, of which empty ones are left out.
func (p period) link(path, cluster string, pairs ...string) string {
	query := url.Values{
		"cluster": {cluster},
		"since":   {p.since.UTC().Format(inputTime)},
		"until":   {p.until.Add(time.Minute - 1).UTC().Format(inputTime)},
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return path + "?" + query.Encode()
}

// within is the part of the period that one step covers.
func (p period) within(start time.Time, step time.Duration) period {
	part := period{since: start, until: start.Add(step)}
	if part.since.Before(p.since) {
		part.since = p.since
	}
	if part.until.After(p.until) {
		part.until = p.until
	}
	return part
}

// ticks labels the axis of a plot of so many steps.
func (p period) ticks(first time.Time, step time.Duration, steps int) []chart.Mark {
	const mostTicks = 7
	gap := p.step(mostTicks, time.Minute, 10*time.Minute, 30*time.Minute, time.Hour, 2*time.Hour, 4*time.Hour, 12*time.Hour, day, 2*day, 5*day)
	var ticks []chart.Mark
	// Ticks are counted on the reader's wall clock, on which every day has 24 hours.
	_, offset := first.In(p.Zone).Zone()
	for wall := first.UTC().Add(time.Duration(offset)*time.Second + gap - 1).Truncate(gap); ; wall = wall.Add(gap) {
		at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, p.Zone)
		left, layout := chart.Part(float64(at.Unix()-first.Unix()), step.Seconds()*float64(steps)), "15:04"
		if left > 97 || steps == 0 {
			return ticks
		}
		if wall.Equal(wall.Truncate(day)) {
			layout = "Jan 2"
		}
		// A change of the clocks skips some times.
		if at.Hour() == wall.Hour() || layout != "15:04" {
			ticks = append(ticks, chart.Mark{Label: wall.Format(layout), Start: left})
		}
	}
}
