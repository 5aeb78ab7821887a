package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/wire"
)

// QueueObject is the name and the spec of a Queue resource.
type QueueObject struct {
	Name string          `json:"name"`
	Spec json.RawMessage `json:"spec"`
}

const objectsMark = "\n# Queue objects: "

// Join is one text for a configuration and its Queue objects, which Restore reads.
func Join(text string, objects []QueueObject) string {
	if len(objects) == 0 {
		return text
	}
	listed, _ := json.Marshal(objects) // Each spec was JSON to begin with.
	return text + objectsMark + string(listed)
}

// Restore reads a Config's Text.
func Restore(joined string) (*Config, error) {
	var objects []QueueObject
	if at := strings.LastIndex(joined, objectsMark); at >= 0 && json.Unmarshal([]byte(joined[at+len(objectsMark):]), &objects) == nil {
		return Parse(joined[:at], objects...)
	}
	return Parse(joined)
}

// addObject defines a queue, unless the object has no spec and only shows one that the document has.
func (c *Config) addObject(object QueueObject) error {
	var spec struct {
		queue
		Namespaces []string `json:"namespaces"`
	}
	defined, bare := slices.ContainsFunc(c.Queues, func(q wire.Queue) bool { return q.Name == object.Name }), true
	text := string(object.Spec)
	if text == "" || text == "null" {
		text = "{}"
	}
	if err := read("spec", text, "spec", &spec, func(found *faults) {
		if bare, spec.Name = reflect.ValueOf(spec).IsZero(), object.Name; !defined {
			c.addQueue(spec.queue, "", found)
		}
	}); err != nil {
		// The spec is one line of JSON that nobody wrote.
		return errors.New(strings.ReplaceAll(err.Error(), "spec: line 1: ", ""))
	}
	if defined && !bare {
		return errors.New("that queue is defined already; keep one definition, or leave this one's spec empty")
	}
	for _, namespace := range spec.Namespaces {
		if other, taken := c.namespaces[namespace]; taken && other != object.Name {
			return fmt.Errorf("the namespace %q is already mapped to %q; to let its pods choose this queue, list it under openTo", namespace, other)
		}
		c.namespaces[namespace] = object.Name
	}
	return nil
}

var queuePointer = regexp.MustCompile(`/queues/([0-9]+)/?`)

// NameQueues rewrites the service's refusal of a configuration, which has queues by their place in a list that no file shows.
func (c *Config) NameQueues(refusal string) string {
	return queuePointer.ReplaceAllStringFunc(refusal, func(pointer string) string {
		if at, err := strconv.Atoi(queuePointer.FindStringSubmatch(pointer)[1]); err == nil && at < len(c.Queues) {
			return fmt.Sprintf("queue %q, ", c.Queues[at].Name)
		}
		return pointer
	})
}
