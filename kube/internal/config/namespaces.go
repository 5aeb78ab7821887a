package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// opening is an entry of a queue's openTo: the pods of some namespaces may choose the queue by a name.
type opening struct{ entry, pattern, name, queue string }

// Route has the queues of one namespace.
type Route struct {
	// Default is "" for a namespace with no queue.
	Default string
	// Others are by the name with which a pod chooses them.
	Others map[string]string
}

// Queue returns the queue of a namespace's pods that choose none, or "" if it has
// none. A name wins over a prefix, and a longer prefix over a shorter.
func (c *Config) Queue(namespace string) string {
	if queue, ok := c.namespaces[namespace]; ok {
		return queue
	}
	for end := len(namespace); end >= 0; end-- {
		if queue, ok := c.namespaces[namespace[:end]+"*"]; ok {
			return queue
		}
	}
	return ""
}

// Route returns the queues that a namespace may use.
func (c *Config) Route(namespace string) Route {
	route := Route{Default: c.Queue(namespace), Others: map[string]string{}}
	for _, o := range c.openings {
		prefix, isPrefix := strings.CutSuffix(o.pattern, "*")
		if route.Default != "" && (o.pattern == namespace || isPrefix && strings.HasPrefix(namespace, prefix) && route.Others[o.name] == "") {
			route.Others[o.name] = o.queue
		}
	}
	return route
}

// Queued reports whether any namespace may use a queue.
func (c *Config) Queued(queue string) bool {
	return slices.Contains(slices.Collect(maps.Values(c.namespaces)), queue) || slices.ContainsFunc(c.openings, func(o opening) bool { return o.queue == queue })
}

func isPattern(pattern string) bool {
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
		pattern = prefix + "a"
	}
	return len(validation.IsDNS1123Label(pattern)) == 0
}

func (c *Config) checkNamespaces() error {
	if len(c.namespaces) == 0 {
		return errors.New("namespaces: map at least one namespace to a queue")
	}
	known, parents := map[string]bool{}, map[string]bool{}
	for _, q := range c.Queues {
		known[q.Name], parents[q.Parent] = true, true
	}
	var faults []error
	for _, pattern := range slices.Sorted(maps.Keys(c.namespaces)) {
		switch queue := c.namespaces[pattern]; {
		case !isPattern(pattern):
			faults = append(faults, fmt.Errorf(`namespaces: %q is neither a namespace nor a prefix followed by "*"`, pattern))
		case queue == "":
		case !known[queue]:
			faults = append(faults, fmt.Errorf("namespaces: %q maps to %q, which is not in queues", pattern, queue))
		case parents[queue]:
			faults = append(faults, fmt.Errorf("namespaces: %q maps to %q, which has children; name a leaf", pattern, queue))
		}
	}
	taken := map[[2]string]string{}
	for _, o := range c.openings {
		var fault string
		switch key := [2]string{o.pattern, o.name}; {
		case !isPattern(o.pattern):
			fault = `is neither a namespace nor a prefix followed by "*"`
		case len(validation.IsValidLabelValue(o.name)) > 0:
			fault = fmt.Sprintf(`needs a name that a label can hold, which %q is not; put one after a "/"`, o.name)
		case parents[o.queue]:
			fault = "cannot use a queue that has children; name a leaf"
		case !strings.HasSuffix(o.pattern, "*") && c.Queue(o.pattern) == "":
			fault = "has no queue for its pods that choose none; list it under some queue's namespaces too"
		case taken[key] != "" && taken[key] != o.queue:
			fault = fmt.Sprintf("already chooses %q by the name %q", taken[key], o.name)
		default:
			taken[key] = o.queue
			continue
		}
		faults = append(faults, fmt.Errorf("queues: the openTo of %q: %q %s", o.queue, o.entry, fault))
	}
	return errors.Join(faults...)
}
