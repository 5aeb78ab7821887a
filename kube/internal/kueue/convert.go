package kueue

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type document struct {
	PartitionLabel string            `yaml:"partitionLabel,omitempty"`
	Queues         []*queue          `yaml:"queues"`
	Namespaces     map[string]string `yaml:"namespaces"`
	Policy         struct {
		Selectors []string `yaml:"selectors,flow,omitempty"`
	} `yaml:"policy,omitempty"`
}

type queue struct {
	Name       string            `yaml:"name"`
	Parent     string            `yaml:"parent,omitempty"`
	OpenTo     []string          `yaml:"openTo,flow,omitempty"`
	Quota      quota             `yaml:",inline"`
	Partitions map[string]*quota `yaml:"partitions,omitempty"`
	Weight     *float64          `yaml:"weight,omitempty"`

	// object is empty for a cohort that is only named.
	object   *Object
	children []*queue
}

type converter struct {
	document
	byKind map[string][]*Object
	// partitionOf is by flavor.
	partitionOf map[string]string
	lost        []string
}

func (c *converter) lose(format string, arguments ...any) {
	c.lost = append(c.lost, fmt.Sprintf(format, arguments...))
}

// Convert returns a configuration, and a sentence for each thing that it does not carry over.
func Convert(objects []Object) (text string, lost []string, err error) {
	c := &converter{byKind: map[string][]*Object{}, partitionOf: map[string]string{}}
	for i := range objects {
		c.byKind[objects[i].Kind] = append(c.byKind[objects[i].Kind], &objects[i])
	}
	for _, list := range c.byKind {
		slices.SortFunc(list, func(a, b *Object) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	if len(c.byKind["ClusterQueue"]) == 0 {
		return "", nil, errors.New("found no ClusterQueue to convert")
	}
	c.choosePartitions()
	roots, err := c.buildTree()
	if err != nil {
		return "", nil, err
	}
	c.convertQuotas(roots)
	c.mapNamespaces()
	c.convertPolicies()

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(c.document)
	return out.String(), c.lost, err
}

// buildTree makes a parent of each cohort, lists the queues from the top down, and returns those at the top.
func (c *converter) buildTree() (roots []*queue, err error) {
	clusterQueues := c.byKind["ClusterQueue"]
	cohorts := map[string]*queue{}
	var all []*queue
	cohort := func(name string) *queue {
		if cohorts[name] == nil {
			cohorts[name] = &queue{Name: name, object: &Object{}}
			// Kueue keeps the two kinds of name apart.
			if slices.ContainsFunc(clusterQueues, func(o *Object) bool { return o.Name == name }) {
				cohorts[name].Name += "-cohort"
			}
			all = append(all, cohorts[name])
		}
		return cohorts[name]
	}
	for _, o := range c.byKind["Cohort"] {
		cohort(o.Name).object = o
	}
	for _, o := range clusterQueues {
		all = append(all, &queue{Name: o.Name, object: o})
	}
	for i := 0; i < len(all); i++ {
		if q := all[i]; q.object.cohort() == "" {
			roots = append(roots, q)
		} else {
			parent := cohort(q.object.cohort())
			q.Parent, parent.children = parent.Name, append(parent.children, q)
		}
	}
	var list func(siblings []*queue)
	list = func(siblings []*queue) {
		weighted := slices.ContainsFunc(siblings, func(q *queue) bool { return q.object.Spec.FairSharing.Weight != nil })
		for _, q := range siblings {
			if weight := q.object.Spec.FairSharing.Weight; weight != nil {
				q.Weight = new(float64(weight.MilliValue()) / 1000)
			} else if weighted {
				q.Weight = new(1.0)
			}
			c.Queues = append(c.Queues, q)
			list(q.children)
		}
	}
	if list(roots); len(c.Queues) < len(all) {
		return nil, errors.New("the parents of some Cohorts go round in a circle")
	}
	return roots, nil
}

// mapNamespaces gives each namespace the queue of its LocalQueue "default", or else of its
// first. Its jobs choose the others by the LocalQueue's name, as they do under Kueue.
func (c *converter) mapNamespaces() {
	type use struct{ name, queue string }
	uses := map[string][]use{}
	known := func(name string) bool {
		return slices.ContainsFunc(c.byKind["ClusterQueue"], func(o *Object) bool { return o.Name == name })
	}
	for _, local := range c.byKind["LocalQueue"] {
		namespace, target := cmp.Or(local.Namespace, "default"), local.Spec.ClusterQueue
		switch {
		case !known(target):
			c.lose("LocalQueue %s/%s: its ClusterQueue %q was not given.", namespace, local.Name, target)
		case local.Name == "default":
			uses[namespace] = slices.Insert(uses[namespace], 0, use{local.Name, target})
		default:
			uses[namespace] = append(uses[namespace], use{local.Name, target})
		}
		if local.Spec.FairSharing.Weight != nil || local.Spec.StopPolicy != "" && local.Spec.StopPolicy != "None" {
			c.lose("LocalQueue %s/%s: its weight or stopPolicy. A namespace has no settings of its own.", namespace, local.Name)
		}
	}
	for _, o := range c.byKind["ClusterQueue"] {
		for _, namespace := range o.selectedNamespaces() {
			if len(c.byKind["LocalQueue"]) == 0 {
				uses[namespace] = append(uses[namespace], use{o.Name, o.Name})
			}
		}
	}
	c.Namespaces = map[string]string{}
	var mapped []string
	for _, namespace := range slices.Sorted(maps.Keys(uses)) {
		first := uses[namespace][0]
		c.Namespaces[namespace], mapped = first.queue, append(mapped, first.queue)
		if !slices.ContainsFunc(uses[namespace], func(u use) bool { return u.queue != first.queue }) {
			continue
		}
		for _, u := range uses[namespace] {
			q := c.Queues[slices.IndexFunc(c.Queues, func(q *queue) bool { return q.Name == u.queue })]
			q.OpenTo, mapped = append(q.OpenTo, namespace+"/"+u.name), append(mapped, u.queue)
		}
	}
	for _, o := range c.byKind["ClusterQueue"] {
		if !slices.Contains(mapped, o.Name) {
			c.lose("ClusterQueue %s: who may use it. No LocalQueue that was given maps a namespace to it, so add one under namespaces.", o.Name)
		}
	}
}

func (c *converter) convertPolicies() {
	in := func(value string, defaults ...string) bool { return value == "" || slices.Contains(defaults, value) }
	preemptsItself := func(o *Object) bool { return !in(o.Spec.Preemption.WithinClusterQueue, "Never") }
	intraQueue := slices.ContainsFunc(c.byKind["ClusterQueue"], preemptsItself)
	c.lose("Preempting at once. A job within its guarantee whose victims would lose much work waits for cheaper room while that is likely to pay: " +
		"15 minutes at most if its queue runs nothing, and up to 6 hours if it runs nearly all its guarantee. For no wait, set maxWait: 0s under policy.")
	c.lose("Waiting as a suspended job. Jobs are not suspended while they wait: their pods are made and gated, and count toward ResourceQuotas. " +
		"Label each namespace preemptd.io/admission=true, or no max holds.")
	if intraQueue {
		c.Policy.Selectors = []string{"fit", "intra-queue"}
	}
	for _, setting := range []struct {
		has  func(*Object) bool
		lost string
	}{
		{func(o *Object) bool { return o.cohort() != "" && o.Spec.Preemption.ReclaimWithinCohort != "Any" },
			"reclaimWithinCohort Never or LowerPriority. Every queue takes back its guarantee, whatever the borrower's priority."},
		{func(o *Object) bool { return !in(o.Spec.Preemption.BorrowWithinCohort.Policy, "Never") },
			"borrowWithinCohort. Priorities are not compared across queues; the selector balance evens out borrowing."},
		{func(o *Object) bool { return intraQueue && !preemptsItself(o) },
			"withinClusterQueue Never. The selector intra-queue, which other queues need, applies to all."},
		{func(o *Object) bool { return o.Spec.Preemption.WithinClusterQueue == "LowerOrNewerEqualPriority" },
			"withinClusterQueue LowerOrNewerEqualPriority. A pod does not take from a newer one of its own priority and namespace."},
		{func(o *Object) bool { return o.Spec.QueueingStrategy == "StrictFIFO" },
			"StrictFIFO. A job that waits does not block those behind it; room is gathered for it."},
		{func(o *Object) bool {
			return len(o.Spec.AdmissionChecks)+len(o.Spec.AdmissionChecksStrategy.AdmissionChecks) > 0
		},
			"admission checks, such as provisioning requests and MultiKueue."},
		{func(o *Object) bool { return !in(o.Spec.StopPolicy, "None") }, "stopPolicy. A max of 0 stops new pods."},
		{func(o *Object) bool { return !in(o.Spec.AdmissionScope.AdmissionMode, "NoAdmissionFairSharing") },
			"fair sharing among LocalQueues. The policy's usageHalfLife weighs past usage among queues."},
	} {
		var names []string
		for _, o := range c.byKind["ClusterQueue"] {
			if setting.has(o) {
				names = append(names, o.Name)
			}
		}
		if len(names) > 0 {
			c.lose("ClusterQueue %s: %s", strings.Join(names, ", "), setting.lost)
		}
	}
	for _, flavor := range c.byKind["ResourceFlavor"] {
		if flavor.Spec.TopologyName != "" {
			c.lose("ResourceFlavor %s: its Topology. List the levels under preferWithin, from narrow to wide.", flavor.Name)
		}
		if len(flavor.Spec.NodeLabels)+len(flavor.Spec.Tolerations) > 0 {
			c.lose("ResourceFlavor %s: the node selector and tolerations that Kueue adds to pods. Pods must state their own.", flavor.Name)
		}
	}
}
