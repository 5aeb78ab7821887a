// Package config reads the administrator's queues, namespaces and policy.
//
// It checks what only the bridge can know. The service has the last word on the
// queue tree and the policy's ranges.
package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/wire"
)

// Key is the entry of the ConfigMap that holds the configuration.
const Key = "config.yaml"

// MaxPreferWithin is the service's limit on the labels that an app prefers to stay within.
const MaxPreferWithin = 8

const defaultMaxTerminationGrace = 5 * time.Minute

// Config is a configuration that Parse has accepted.
type Config struct {
	// Text is what it was parsed from, in the form of Join.
	Text   string
	Queues []wire.Queue
	Policy wire.PolicyPatch
	// PartitionLabel is the node label whose value is the node's partition.
	PartitionLabel string
	// MaxTerminationGrace bounds how long an evicted pod may take to stop.
	MaxTerminationGrace time.Duration
	// KeepOwnerless leaves pods with no controller out of the queues.
	KeepOwnerless bool
	// PreferWithin are the node labels, from narrow to wide, within which a gang is kept if its pods name none.
	PreferWithin []string
	// Devices has, by DeviceClass, the resource that its devices count as.
	Devices map[string]string
	// TrustPreempted believes what a pod says of its earlier preemptions.
	TrustPreempted bool

	// namespaces maps a name, or a prefix followed by "*", to a queue.
	namespaces map[string]string
}

// Queue returns the queue of a namespace, or "" if it has none. A name wins over
// a prefix, and a longer prefix over a shorter.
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

// Queued reports whether any namespace is mapped to a queue.
func (c *Config) Queued(queue string) bool {
	return slices.Contains(slices.Collect(maps.Values(c.namespaces)), queue)
}

// Parse reads a configuration in YAML or JSON, and adds to it the queues that are objects of their own.
func Parse(text string, objects ...QueueObject) (*Config, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	var doc document
	switch err := decoder.Decode(&doc); {
	case errors.Is(err, io.EOF) && len(objects) == 0:
		return nil, fmt.Errorf("%s is missing or empty", Key)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	}
	var extra any
	if err := decoder.Decode(&extra); extra != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf(`%s has a second document after "---"; join them`, Key)
	}
	for _, object := range objects {
		if err := doc.add(object); err != nil {
			return nil, fmt.Errorf("the Queue %q: %w", object.Name, err)
		}
	}

	c := &Config{
		Text:                Join(text, objects),
		Policy:              wire.PolicyPatch(doc.Policy),
		PartitionLabel:      doc.PartitionLabel,
		MaxTerminationGrace: defaultMaxTerminationGrace,
		KeepOwnerless:       doc.KeepOwnerless,
		PreferWithin:        doc.PreferWithin,
		Devices:             doc.Devices,
		TrustPreempted:      doc.TrustPreempted,
		namespaces:          doc.Namespaces,
	}
	if doc.MaxTerminationGrace != nil {
		c.MaxTerminationGrace = time.Duration(*doc.MaxTerminationGrace)
	}
	for _, q := range doc.Queues {
		c.Queues = append(c.Queues, q.wire())
	}
	if err := errors.Join(c.checkQueues(), c.checkNamespaces(), c.checkSettings()); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) checkQueues() error {
	if len(c.Queues) == 0 {
		return errors.New("queues: there must be at least one")
	}
	for _, q := range c.Queues {
		if len(q.Partitions) > 0 && c.PartitionLabel == "" {
			return fmt.Errorf("queues: %q has partitions, so partitionLabel must name the node label that holds them", q.Name)
		}
	}
	return nil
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
		example := pattern
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
			example = prefix + "a"
		}
		switch queue := c.namespaces[pattern]; {
		case len(validation.IsDNS1123Label(example)) > 0:
			faults = append(faults, fmt.Errorf(`namespaces: %q is neither a namespace nor a prefix followed by "*"`, pattern))
		case queue == "":
		case !known[queue]:
			faults = append(faults, fmt.Errorf("namespaces: %q maps to %q, which is not in queues", pattern, queue))
		case parents[queue]:
			faults = append(faults, fmt.Errorf("namespaces: %q maps to %q, which has children; name a leaf", pattern, queue))
		}
	}
	return errors.Join(faults...)
}

func (c *Config) checkSettings() error {
	var faults []error
	if c.MaxTerminationGrace < time.Second || c.MaxTerminationGrace > 24*time.Hour {
		faults = append(faults, errors.New("maxTerminationGrace: it must be from 1s to 24h"))
	}
	if c.PartitionLabel != "" && len(validation.IsQualifiedName(c.PartitionLabel)) > 0 {
		faults = append(faults, fmt.Errorf("partitionLabel: %q is not a label key", c.PartitionLabel))
	}
	if len(c.PreferWithin) > MaxPreferWithin {
		faults = append(faults, fmt.Errorf("preferWithin: name at most %d labels", MaxPreferWithin))
	}
	for _, label := range c.PreferWithin {
		if len(validation.IsQualifiedName(label)) > 0 {
			faults = append(faults, fmt.Errorf("preferWithin: %q is not a label key", label))
		}
	}
	for _, class := range slices.Sorted(maps.Keys(c.Devices)) {
		if name := c.Devices[class]; !strings.Contains(name, "/") || !isResourceName(name) {
			faults = append(faults, fmt.Errorf("devices: %q maps to %q, which is not an extended resource such as nvidia.com/gpu", class, name))
		}
	}
	// YAML has .nan and .inf, which no snapshot can carry.
	if _, err := json.Marshal(wire.Snapshot{Queues: c.Queues, Policy: c.Policy}); err != nil {
		faults = append(faults, fmt.Errorf("a weight, percentage or fraction is not a number: %w", err))
	}
	for _, selector := range c.Policy.Selectors {
		if selector == "fifo" || selector == "fifo-balance" {
			faults = append(faults, fmt.Errorf(
				"policy: the selector %q makes no claims, so a victim's replacement would take the room back; use fit or balance", selector))
		}
	}
	return errors.Join(faults...)
}
