package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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

// add defines a queue, unless the object has no spec and only shows one that the document has.
func (d *document) add(object QueueObject) error {
	var spec struct {
		Queue      queue    `yaml:",inline"`
		Namespaces []string `yaml:"namespaces"`
	}
	if len(object.Spec) > 0 {
		decoder := yaml.NewDecoder(bytes.NewReader(object.Spec))
		decoder.KnownFields(true)
		if err := decoder.Decode(&spec); err != nil {
			// The spec is one line of JSON that nobody wrote.
			return errors.New(strings.ReplaceAll(err.Error(), "line 1: ", ""))
		}
	}
	if slices.ContainsFunc(d.Queues, func(q queue) bool { return q.Name == object.Name }) {
		if reflect.ValueOf(spec).IsZero() {
			return nil
		}
		return errors.New("that queue is defined already; keep one definition, or leave this one's spec empty")
	}
	spec.Queue.Name = object.Name
	d.Queues = append(d.Queues, spec.Queue)
	for _, namespace := range spec.Namespaces {
		if other, taken := d.Namespaces[namespace]; taken && other != object.Name {
			return fmt.Errorf("the namespace %q is already mapped to %q", namespace, other)
		}
		if d.Namespaces == nil {
			d.Namespaces = map[string]string{}
		}
		d.Namespaces[namespace] = object.Name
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
