package console

import (
	"net/http"
	"time"
	_ "time/tzdata" // The image has no zones of its own.
)

// zoneCookie is set by static/zone.js, since nothing else tells a server its reader's zone.
const zoneCookie = "preemptd_zone"

func zoneOf(r *http.Request) *time.Location {
	if cookie, err := r.Cookie(zoneCookie); err == nil {
		if zone, known := findZone(cookie.Value); known {
			return zone
		}
	}
	return time.UTC
}

// findZone takes no name for UTC, and never gives the server's own zone.
func findZone(name string) (*time.Location, bool) {
	zone, err := time.LoadLocation(name)
	return zone, err == nil && zone != time.Local
}

func (v *visit) when(t time.Time) string { return t.In(v.zone).Format(time.DateTime) }

// from labels a step of a plot.
func (v *visit) from(start time.Time) string {
	return "From " + start.In(v.zone).Format("Jan 2 15:04") + ": "
}
