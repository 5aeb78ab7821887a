package kueue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/preemptd/preemptd/kube/internal/config"
)

type quota struct {
	Guaranteed   quantities `yaml:"guaranteed,omitempty"`
	Max          quantities `yaml:"max,omitempty"`
	LendingLimit quantities `yaml:"lendingLimit,omitempty"`
}

type quantities map[string]int64

func (q quantities) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, name := range slices.Sorted(maps.Keys(q)) {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{Kind: yaml.ScalarNode, Value: config.Quantity(name, q[name])})
	}
	return node, nil
}

func (q *quantities) set(name string, amount int64) {
	if *q == nil {
		*q = quantities{}
	}
	(*q)[name] = amount
}

// choosePartitions looks for one node label that tells apart the flavors of every resource that has several.
func (c *converter) choosePartitions() {
	flavorsOf := map[string][]string{}
	for _, o := range slices.Concat(c.byKind["ClusterQueue"], c.byKind["Cohort"]) {
		o.eachQuota(func(flavor string, r resourceQuota) {
			if name := string(r.Name); !slices.Contains(flavorsOf[name], flavor) {
				flavorsOf[name] = append(flavorsOf[name], flavor)
			}
		})
	}
	maps.DeleteFunc(flavorsOf, func(_ string, flavors []string) bool { return len(flavors) < 2 })
	if len(flavorsOf) == 0 {
		return
	}
	labelsOf, keys := map[string]map[string]string{}, map[string]bool{}
	for _, flavor := range c.byKind["ResourceFlavor"] {
		labelsOf[flavor.Name] = flavor.Spec.NodeLabels
		for key := range flavor.Spec.NodeLabels {
			keys[key] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		blurs := func(flavors []string) bool {
			values := map[string]bool{}
			for _, flavor := range flavors {
				values[labelsOf[flavor][key]] = true
			}
			return len(values) < len(flavors)
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(flavorsOf)), blurs) {
			continue
		}
		c.PartitionLabel = key
		for flavor, labels := range labelsOf {
			c.partitionOf[flavor] = labels[key]
		}
		c.lose("Falling back from one flavor to the next. Each is now a partition, and a pod claims in only one. "+
			"A flavor without the label %s covers only the nodes without it.", key)
		return
	}
	c.lose("The flavors of %s. No one node label of the ResourceFlavors that were given tells them apart, so their quotas are added up.",
		strings.Join(slices.Sorted(maps.Keys(flavorsOf)), " and "))
}

func (o *Object) eachQuota(visit func(flavor string, r resourceQuota)) {
	for _, group := range o.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, r := range flavor.Resources {
				visit(flavor.Name, r)
			}
		}
	}
}

// pool is one resource in one partition.
type pool struct{ partition, resource string }

// terms are an object's own quota in a pool. A limit is nil if any flavor of the pool has none.
type terms struct {
	nominal            int64
	borrowing, lending *int64
}

func (c *converter) termsOf(o *Object) map[pool]terms {
	all := map[pool]terms{}
	o.eachQuota(func(flavor string, r resourceQuota) {
		p := pool{c.partitionOf[flavor], string(r.Name)}
		t, seen := all[p]
		if !seen {
			t = terms{borrowing: new(int64), lending: new(int64)}
		}
		nominal := config.Amount(r.Name, r.NominalQuota)
		t.nominal = add(t.nominal, nominal)
		if r.BorrowingLimit == nil || t.borrowing == nil {
			t.borrowing = nil
		} else {
			t.borrowing = new(add(*t.borrowing, config.Amount(r.Name, *r.BorrowingLimit)))
		}
		if r.LendingLimit == nil || t.lending == nil {
			t.lending = nil
		} else {
			t.lending = new(add(*t.lending, config.Amount(r.Name, *r.LendingLimit)))
		}
		all[p] = t
	})
	return all
}

func add(a, b int64) int64 { return min(a+b, config.MaxAmount) }

func (c *converter) convertQuotas(roots []*queue) {
	pools := map[pool]bool{}
	for _, q := range c.Queues {
		for p := range c.termsOf(q.object) {
			pools[p] = true
		}
	}
	for _, root := range roots {
		c.convertQuota(root, pools)
	}
}

// convertQuota returns the nominal quota of a queue and all below it.
func (c *converter) convertQuota(q *queue, pools map[pool]bool) map[pool]int64 {
	own, nominal := c.termsOf(q.object), map[pool]int64{}
	for p, t := range own {
		nominal[p] = t.nominal
	}
	for _, child := range q.children {
		for p, amount := range c.convertQuota(child, pools) {
			nominal[p] = add(nominal[p], amount)
		}
	}
	for p := range pools {
		t, covered := own[p]
		if nominal[p] > 0 {
			q.in(p.partition).Guaranteed.set(p.resource, nominal[p])
		}
		// Nobody borrows from outside its tree, nor uses a flavor that it does not list.
		if t.borrowing != nil || q.Parent == "" || !covered && q.object.Kind == "ClusterQueue" {
			borrowing := *cmp.Or(t.borrowing, new(int64))
			q.in(p.partition).Max.set(p.resource, add(nominal[p], borrowing))
		}
		if t.lending != nil {
			q.in(p.partition).LendingLimit.set(p.resource, *t.lending)
		}
	}
	return nominal
}

func (q *queue) in(partition string) *quota {
	if partition == "" {
		return &q.Quota
	}
	if q.Partitions == nil {
		q.Partitions = map[string]*quota{}
	}
	if q.Partitions[partition] == nil {
		q.Partitions[partition] = &quota{}
	}
	return q.Partitions[partition]
}
