package workload

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/wire"
)

// MaxNodes is the size of the largest cluster that is simulated.
const MaxNodes = 50_000

// Cluster is the nodes and queues of a simulation, as a snapshot states them.
type Cluster struct {
	Nodes  []wire.Node
	Queues []wire.Queue
}

// Resources lists the names of what the nodes have, in order.
func (c *Cluster) Resources() []string {
	names := map[string]bool{}
	for _, node := range c.Nodes {
		for name, amount := range node.Capacity {
			if amount > 0 {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Capacity is how much of one resource all the nodes have.
func (c *Cluster) Capacity(name string) int64 {
	var total int64
	for _, node := range c.Nodes {
		total += node.Capacity[name]
	}
	return total
}

// AddSnapshot adds the nodes and queues of a snapshot, and ignores its apps and policy.
func (c *Cluster) AddSnapshot(file io.Reader) error {
	text, err := ReadText(file)
	if err != nil {
		return err
	}
	if _, err := decode.Snapshot(text); err != nil {
		return err
	}
	var snapshot struct {
		Nodes    []wire.Node    `json:"nodes"`
		Queues   []wire.Queue   `json:"queues"`
		Capacity wire.Resources `json:"capacity"`
	}
	if err := json.Unmarshal(text, &snapshot); err != nil {
		return err
	}
	for _, node := range snapshot.Nodes {
		if node.Partition != "" {
			return fmt.Errorf("node %q is in partition %q; the simulator has only the default partition", node.ID, node.Partition)
		}
	}
	c.Nodes, c.Queues = append(c.Nodes, snapshot.Nodes...), append(c.Queues, snapshot.Queues...)
	if snapshot.Capacity != nil {
		c.Nodes = numberedNodes(c.Nodes, 1, snapshot.Capacity)
	}
	return nil
}

// AddNodes adds the nodes of a text such as "4:gpu=8,cpu=96".
func (c *Cluster) AddNodes(text string) error {
	countText, amounts, found := strings.Cut(text, ":")
	count, err := strconv.Atoi(strings.TrimSpace(countText))
	if !found || err != nil || count < 1 {
		return fmt.Errorf("%q is not a count and a size such as 4:gpu=8,cpu=96", text)
	}
	if count > MaxNodes-len(c.Nodes) {
		return fmt.Errorf("%q makes more than %d nodes", text, MaxNodes)
	}
	capacity, err := parseResources(amounts)
	if err != nil {
		return err
	}
	c.Nodes = numberedNodes(c.Nodes, count, capacity)
	return nil
}

// AddQueue adds the queue of a text such as "ads:gpu=16", which gives its
// guarantee, or "scavenger", which has none.
func (c *Cluster) AddQueue(text string) (err error) {
	queue := wire.Queue{Name: text}
	if colon := strings.LastIndex(text, ":"); colon >= 0 {
		queue.Name = text[:colon]
		if queue.Guaranteed, err = parseResources(text[colon+1:]); err != nil {
			return err
		}
	}
	if queue.Name = strings.TrimSpace(queue.Name); queue.Name == "" || strings.Contains(queue.Name, "=") {
		return fmt.Errorf("%q is not a name and a guarantee such as ads:gpu=16", text)
	}
	c.Queues = append(c.Queues, queue)
	return nil
}

func parseResources(text string) (wire.Resources, error) {
	resources := wire.Resources{}
	for part := range strings.SplitSeq(text, ",") {
		name, amount, found := strings.Cut(part, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return nil, fmt.Errorf("%q is not a resource and an amount such as gpu=8", part)
		}
		if _, twice := resources[name]; twice {
			return nil, fmt.Errorf("%q names %s twice", text, name)
		}
		var err error
		if resources[name], err = parseAmount(strings.TrimSpace(amount)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return resources, nil
}

func numberedNodes(nodes []wire.Node, count int, capacity wire.Resources) []wire.Node {
	for range count {
		nodes = append(nodes, wire.Node{ID: fmt.Sprintf("node-%02d", len(nodes)+1), Capacity: capacity})
	}
	return nodes
}
