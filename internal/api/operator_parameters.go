package api

import (
	"cmp"

	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/preemptd/preemptd/internal/api/names"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	maxCostRows     = 100_000
	maxReasonBytes  = 1000
	// maxCursorBytes holds three ids of which every byte is escaped.
	maxCursorBytes = 16 << 10
	// maxWordBytes is for numbers, times and the like.
	maxWordBytes = 100
)

// parameters reads a query strictly, because a filter that is misspelt and
// ignored gives a wrong answer that looks right. It keeps the first fault.
type parameters struct {
	values url.Values
	caller store.Caller
	// knows reports whether the history has an id.
	knows func(id string) (bool, error)
	known []string
	fault error
}

func readParameters(r *http.Request) (*parameters, error) {
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		if _, err := url.ParseQuery(pair); err != nil {
			name, _, _ := strings.Cut(pair, "=")
			return nil, refuse(http.StatusBadRequest, "the parameter %.40q is not valid: %v", name, err)
		}
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the query is not valid: %v", err)
	}
	return &parameters{values: values, caller: callerOf(r)}, nil
}

func badParameter(name, detail string) error {
	return refuse(http.StatusUnprocessableEntity, "the parameter %s is not valid: %s", name, detail)
}

// blameParameter explains the faults that only the store can see.
func blameParameter(err error) error {
	for name, fault := range map[string]error{
		"cursor": history.ErrBadCursor, "since": history.ErrBackwardPeriod, "step": history.ErrTooManyBuckets,
		"queue": history.ErrUnknownQueue, "resource": history.ErrUnknownResource,
	} {
		if errors.Is(err, fault) {
			return badParameter(name, err.Error())
		}
	}
	return err
}

func (q *parameters) reject(name, format string, arguments ...any) {
	if q.fault == nil {
		q.fault = badParameter(name, fmt.Sprintf(format, arguments...))
	}
}

// finish returns the first fault, counting any parameter that nothing has asked for.
func (q *parameters) finish() error {
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		switch {
		case slices.Contains(q.known, name):
		case q.known == nil:
			return refuse(http.StatusUnprocessableEntity, "unknown parameter %.40q: this route takes none", name)
		default:
			return refuse(http.StatusUnprocessableEntity, "unknown parameter %.40q: this route takes %s", name, strings.Join(q.known, ", "))
		}
	}
	return q.fault
}

// text returns "" for a parameter that is absent or at fault.
func (q *parameters) text(name string, maxBytes int) string {
	q.known = append(q.known, name)
	switch values := q.values[name]; {
	case values == nil:
	case len(values) > 1:
		q.reject(name, "it is given %d times", len(values))
	case values[0] == "" && name != "cursor" && name != "partition":
		// An unset variable in a script must not widen a filter to everything.
		q.reject(name, "it is empty")
	case len(values[0]) > maxBytes || !utf8.ValidString(values[0]) || strings.ContainsRune(values[0], 0):
		q.reject(name, "it must be at most %d bytes of UTF-8 with no NUL", maxBytes)
	default:
		return values[0]
	}
	return ""
}

// id takes off the space that comes with a pasted id, unless the history has one that is spelt so.
func (q *parameters) id(name string) string {
	typed := q.spelling(name)
	if typed.Trimmed() == string(typed) {
		return string(typed)
	}
	known, err := q.knows(string(typed))
	if q.fault = cmp.Or(q.fault, err); known {
		return string(typed)
	}
	return typed.Trimmed()
}

// spelling is for an id that the history may not have.
func (q *parameters) spelling(name string) names.Typed {
	return names.Typed(q.text(name, cluster.MaxText))
}

// partition is nil if it is absent, since one partition is named "".
func (q *parameters) partition() *string {
	if name := q.text("partition", cluster.MaxText); q.values.Has("partition") {
		return &name
	}
	return nil
}

func (q *parameters) isTrue(name string) bool {
	return oneOf(q, name, []string{"true", "false"}) == "true"
}

// anyOf reads a list with commas between its values.
func anyOf[S ~string](q *parameters, name string, allowed []S) (values []S) {
	for value := range strings.SplitSeq(q.text(name, maxWordBytes), ",") {
		if !slices.Contains(allowed, S(value)) && q.values.Has(name) {
			q.reject(name, "%q is not one of %q", value, allowed)
		} else if value != "" && !slices.Contains(values, S(value)) {
			values = append(values, S(value))
		}
	}
	return values
}

func oneOf[S ~string](q *parameters, name string, allowed []S) S {
	value := S(q.text(name, maxWordBytes))
	if value != "" && !slices.Contains(allowed, value) {
		q.reject(name, "%q is not one of %q", value, allowed)
	}
	return value
}

// clusters returns the one asked for, or else those of the token. Nil is all.
func (q *parameters) clusters() []string {
	name := q.id("cluster")
	if name == "" {
		return q.caller.Clusters
	}
	if !q.caller.Sees(name) {
		q.fault = foreignCluster(name)
	}
	return []string{name}
}

func (q *parameters) moment(name string) moment.Moment {
	text := q.text(name, maxWordBytes)
	if text == "" {
		return moment.Moment{}
	}
	parsed, err := moment.Parse(text, time.UTC)
	switch {
	case err != nil && strings.Contains(text, " "):
		q.reject(name, "%v; in a URL, write the + of an offset as %%2B", err)
	case err != nil:
		q.reject(name, "%v", err)
	case parsed.At != nil && (parsed.At.UTC().Year() < 1970 || parsed.At.UTC().Year() > 9999):
		q.reject(name, "%q is not in the years 1970 to 9999", text)
	}
	return parsed
}

func (q *parameters) scope() history.Scope {
	return history.Scope{Clusters: q.clusters(), Since: q.moment("since"), Until: q.moment("until")}
}

// period is the scope of a route that has its cluster in its path.
func (q *parameters) period(cluster string) history.Scope {
	return history.Scope{Clusters: []string{cluster}, Since: q.moment("since"), Until: q.moment("until")}
}

func (q *parameters) clock() wire.Clock {
	return oneOf(q, "clock", []wire.Clock{wire.ClockRecorded, wire.ClockDecision})
}

func (q *parameters) limit(usual, most int) int {
	text := q.text("limit", maxWordBytes)
	if text == "" {
		return usual
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > most {
		q.reject("limit", "%q is not a whole number from 1 to %d", text, most)
	}
	return limit
}

func (q *parameters) listing() history.Listing {
	return history.Listing{Scope: q.scope(), Cursor: q.text("cursor", maxCursorBytes), Limit: q.limit(defaultPageSize, maxPageSize)}
}

// decidedListing is for a list of what decisions began, which can go by either clock.
func (q *parameters) decidedListing() history.Listing {
	listing := q.listing()
	listing.Clock = q.clock()
	return listing
}

func (q *parameters) victims() history.PreemptionFilter {
	return history.PreemptionFilter{Queue: q.id("queue"), App: q.id("app"), Container: q.id("container"), ForApp: q.id("forApp")}
}

func (q *parameters) step() time.Duration {
	text := q.text("step", maxWordBytes)
	if text == "" {
		return 0
	}
	step, err := moment.ParseDuration(text)
	if err != nil || step <= 0 || step%time.Minute != 0 {
		q.reject("step", "%q is not a length in whole minutes, such as 15m, 1h or 1d", text)
	}
	return step
}
