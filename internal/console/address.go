package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
)

// carried is the part of the query that holds on every tab.
func (v *visit) carried() url.Values {
	query := url.Values{}
	for _, name := range []string{"cluster", "period", "since", "until", "zone", "partition"} {
		// The default partition's name is empty.
		if value := v.query.Get(name); value != "" || name == "partition" && v.query.Has(name) {
			query.Set(name, value)
		}
	}
	return query
}

// without is the query less some parameters, and less those that page it.
func (v *visit) without(names ...string) url.Values {
	query := maps.Clone(v.query)
	for _, name := range append(names, "page", "cursor") {
		query.Del(name)
	}
	return query
}

// link is this page's address with some parameters set, given as names and
// values in turn. It returns to the first page unless they say otherwise.
func (v *visit) link(pairs ...any) string {
	query := v.without()
	for i := 0; i < len(pairs); i += 2 {
		query.Set(fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]))
	}
	return v.request.URL.Path + "?" + query.Encode()
}

// choice is one of a row of links that set the same parameter.
type choice struct {
	Label, Link string
	Current     bool
}

// choose offers values for a parameter, and returns the one asked for or else fallback.
func (v *visit) choose(parameter string, values []string, fallback, emptyLabel string) (string, []choice) {
	current := fallback
	if v.query.Has(parameter) && slices.Contains(values, v.query.Get(parameter)) {
		current = v.query.Get(parameter)
	}
	choices := make([]choice, len(values))
	for i, value := range values {
		choices[i] = choice{cmp.Or(value, emptyLabel), v.link(parameter, value), value == current}
	}
	return current, choices
}

// partition is nil if the query names none.
func (v *visit) partition() *string {
	if v.query.Has("partition") {
		return new(v.query.Get("partition"))
	}
	return nil
}

func inPartition(link string, partition *string) string {
	if partition == nil {
		return link
	}
	return link + "&partition=" + url.QueryEscape(*partition)
}
