// Package config reads the administrator's queues, namespaces and policy.
//
// It checks what only the bridge can know. The service has the last word on the
// queue tree and the policy's ranges.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/wire"
)

// Key is the entry of the ConfigMap that holds the configuration.
const Key = "config.yaml"

// MaxPreferWithin is the service's limit on the labels that an app prefers to stay within.
const MaxPreferWithin = 8

// DefaultMaxTerminationGrace is in force until a configuration is.
const DefaultMaxTerminationGrace = 5 * time.Minute

const defaultMaxBudgetWait = 10 * time.Minute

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
	// MaxBudgetWait is how long a PodDisruptionBudget may keep borrowed room from its owner.
	MaxBudgetWait time.Duration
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
	openings   []opening
}

// Parse reads a configuration in YAML or JSON, and adds to it the queues that are objects of their own.
func Parse(text string, objects ...QueueObject) (*Config, error) {
	c := &Config{Text: Join(text, objects), MaxTerminationGrace: DefaultMaxTerminationGrace, MaxBudgetWait: defaultMaxBudgetWait, namespaces: map[string]string{}}
	if !blank.MatchString(text) {
		var doc document
		if err := read(Key, text, "configuration", &doc, func(found *faults) { c.take(&doc, found) }); err != nil {
			return nil, err
		}
	} else if len(objects) == 0 {
		return nil, fmt.Errorf("there is no Queue, and %s is missing or empty", Key)
	}
	for _, object := range objects {
		if err := c.addObject(object); err != nil {
			return nil, fmt.Errorf("the Queue %q: %w", object.Name, err)
		}
	}
	if err := errors.Join(c.checkQueues(), c.checkNamespaces(), c.checkSettings()); err != nil {
		return nil, err
	}
	return c, nil
}

// blank matches YAML that has only comments.
var blank = regexp.MustCompile(`\A(\s|\x{feff}|---|#.*(\n|\z))*\z`)

func (c *Config) take(doc *document, found *faults) {
	c.Policy, c.PartitionLabel, c.PreferWithin, c.Devices = doc.Policy, doc.PartitionLabel, doc.PreferWithin, doc.Devices
	c.KeepOwnerless, c.TrustPreempted = doc.KeepOwnerless, doc.TrustPreempted
	maps.Copy(c.namespaces, doc.Namespaces)
	if doc.MaxTerminationGrace != nil {
		c.MaxTerminationGrace = time.Duration(*doc.MaxTerminationGrace)
	}
	if doc.MaxBudgetWait != nil {
		c.MaxBudgetWait = time.Duration(*doc.MaxBudgetWait)
	}
	for i, q := range doc.Queues {
		c.addQueue(q, "/queues/"+strconv.Itoa(i), found)
	}
}

func (c *Config) addQueue(q queue, pointer string, found *faults) {
	c.Queues = append(c.Queues, q.wire(pointer, found))
	for _, entry := range q.OpenTo {
		pattern, name, _ := strings.Cut(entry, "/")
		c.openings = append(c.openings, opening{entry: entry, pattern: pattern, name: cmp.Or(name, q.Name), queue: q.Name})
	}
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

func (c *Config) checkSettings() error {
	var faults []error
	if c.MaxTerminationGrace < time.Second || c.MaxTerminationGrace > 24*time.Hour {
		faults = append(faults, errors.New("maxTerminationGrace: it must be from 1s to 24h"))
	}
	if c.MaxBudgetWait < 0 {
		faults = append(faults, errors.New("maxBudgetWait: it must not be negative"))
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
	for _, selector := range c.Policy.Selectors {
		if selector == "fifo" || selector == "fifo-balance" {
			faults = append(faults, fmt.Errorf(
				"policy: the selector %q makes no claims, so a victim's replacement would take the room back; use fit or balance", selector))
		}
	}
	return errors.Join(faults...)
}
