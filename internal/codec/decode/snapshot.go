package decode

import (
	"reflect"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

var (
	snapshotSchema    = schemaOf(reflect.TypeFor[wire.Snapshot]())
	queueSchema       = schemaOf(reflect.TypeFor[wire.Queue]())
	quotaSchema       = schemaOf(reflect.TypeFor[wire.Quota]())
	nodeSchema        = schemaOf(reflect.TypeFor[wire.Node]())
	appSchema         = schemaOf(reflect.TypeFor[wire.App]())
	containerSchema   = schemaOf(reflect.TypeFor[wire.Container]())
	budgetSchema      = schemaOf(reflect.TypeFor[wire.Budget]())
	capSchema         = schemaOf(reflect.TypeFor[wire.Cap]())
	alternativeSchema = schemaOf(reflect.TypeFor[wire.Alternative]())
	requestSchema     = func() *schema {
		of := schemaOf(reflect.TypeFor[wire.Request]())
		of.excluded = map[string]string{
			"executionType": "a request has no executionType: the service assigns it, by the policy's executionPolicy",
		}
		return of
	}()
)

// snapshotReader hands the entries of a snapshot to a Draft as it meets them.
// It checks types and spellings, and leaves the meaning to the Draft.
type snapshotReader struct {
	*scanner
	draft *cluster.Draft

	sizes     memo[cluster.Amounts]
	labelSets memo[map[string]string]
	// These are scratch space.
	amounts []cluster.Amount
	pairs   [][2]string
	nodeIDs []string
}

func (r *snapshotReader) snapshot() {
	d := r.draft
	var hasQueues, hasApps bool
	for field := range r.fields(snapshotSchema) {
		switch field {
		case "cluster":
			d.Name = r.text()
		case "time":
			d.Time = r.instant()
		case "epoch":
			d.Epoch = r.integer()
		case "applied":
			d.Applied = new(r.integer())
		case "policy":
			r.structure(reflect.ValueOf(&d.Policy).Elem())
		case "capacity":
			d.Capacity = r.resources()
		case "queues":
			hasQueues = true
			r.each(r.queue)
		case "nodes":
			d.HasNodes = true
			r.each(r.node)
		case "apps":
			hasApps = true
			r.each(r.app)
		case "budgets":
			r.each(r.budget)
		case "caps":
			r.each(r.cap)
		case "units":
			for name := range r.entries(resource.MaxKinds, "units") {
				d.AddUnit(name, wire.Scale(r.text()))
			}
		}
	}
	r.require("queues", hasQueues)
	r.require("apps", hasApps)
}

func (r *snapshotReader) each(read func()) {
	for range r.items() {
		read()
	}
}

// appendWithin keeps at most one item past a limit, which is enough for the Draft to refuse the list.
func appendWithin[T any](list []T, item T, limit int) []T {
	return append(list[:min(len(list), limit)], item)
}

// require is for a field of the object just read whose absence a Draft cannot see.
func (r *snapshotReader) require(field string, present bool) {
	if !present {
		r.faults.Add(r.pointer()+"/"+field, "is required")
	}
}

func (r *snapshotReader) queue() {
	var q cluster.QueueDraft
	for field := range r.fields(queueSchema) {
		switch field {
		case "name":
			q.Name = r.text()
		case "parent":
			q.Parent = r.text()
		case "partitions":
			for partition := range r.entries(cluster.MaxPartitions, "partitions") {
				quota := cluster.QuotaDraft{Partition: partition}
				for field := range r.fields(quotaSchema) {
					r.quotaField(field, &quota)
				}
				q.Partitions = append(q.Partitions, quota)
			}
			slices.SortFunc(q.Partitions, func(a, b cluster.QuotaDraft) int { return strings.Compare(a.Partition, b.Partition) })
		case "weight":
			q.Weight = new(r.float())
		case "priority":
			q.Priority = r.integer()
		case "protected":
			q.Protected = new(r.boolean())
		case "minRuntime":
			q.MinRuntime = new(r.duration())
		case "lossAllowance":
			q.Waiting.LossAllowance = new(r.duration())
		case "urgency":
			q.Waiting.Urgency = new(r.float())
		case "maxWait":
			q.Waiting.MaxWait = new(r.duration())
		case "fence":
			q.Fence = r.boolean()
		case "noIntraQueue":
			q.NoIntraQueue = r.boolean()
		case "userFloorPercent":
			q.UserFloorPercent = r.float()
		default:
			r.quotaField(field, &q.Own)
		}
	}
	r.draft.AddQueue(&q)
}

func (r *snapshotReader) quotaField(field string, quota *cluster.QuotaDraft) {
	switch field {
	case "guaranteed":
		quota.Guaranteed = r.resources()
	case "guaranteedPercent":
		quota.GuaranteedPercent = new(r.float())
	case "max":
		quota.Max = r.resources()
	case "maxPercent":
		quota.MaxPercent = new(r.float())
	case "lendingLimit":
		quota.LendingLimit = r.resources()
	}
}

func (r *snapshotReader) node() {
	n := cluster.NodeDraft{DrainBy: cluster.Unset}
	for field := range r.fields(nodeSchema) {
		switch field {
		case "id":
			n.ID = r.text()
		case "capacity":
			n.Capacity = r.resources()
		case "partition":
			n.Partition = r.text()
		case "labels":
			n.Labels = r.labels()
		case "unschedulable":
			n.Unschedulable = r.boolean()
		case "drainBy":
			n.DrainBy = r.instant()
		}
	}
	r.draft.AddNode(&n)
}

func (r *snapshotReader) app() {
	var a cluster.AppDraft
	a.Submitted = cluster.Unset
	for field := range r.fields(appSchema) {
		switch field {
		case "id":
			a.ID = r.text()
		case "queue":
			a.QueueName = r.text()
		case "grace":
			a.Grace = r.duration()
		case "restartTime":
			a.RestartTime = r.duration()
		case "stateless":
			a.Stateless = r.boolean()
		case "noRestart":
			a.NoRestart = r.boolean()
		case "interactive":
			a.Interactive = r.boolean()
		case "user":
			a.User = r.text()
		case "priority":
			a.Priority = r.integer()
		case "submittedAt":
			a.Submitted = r.instant()
		case "minContainers":
			a.MinContainers = r.integer()
		case "onPreempt":
			a.OnPreemptName = r.text()
		case "within":
			a.Stated.Within = r.text()
		case "preferWithin":
			for range r.items() {
				a.Stated.PreferWithin = appendWithin(a.Stated.PreferWithin, r.text(), cluster.MaxPreferences)
			}
		case "movable":
			a.Stated.Movable = r.boolean()
		case "moveSelector":
			a.Stated.MoveSelector = r.labels()
		case "containers":
			r.each(r.container)
		case "requests":
			r.each(r.request)
		}
	}
	r.draft.AddApp(&a)
}

func (r *snapshotReader) container() {
	var c cluster.ContainerDraft
	c.Started, c.Checkpointed, c.TerminatingSince, c.EndsBy = cluster.Unset, cluster.Unset, cluster.Unset, cluster.Unset
	for field := range r.fields(containerSchema) {
		switch field {
		case "id":
			c.ID = r.text()
		case "node":
			c.NodeID = r.text()
		case "resources":
			c.Resources = r.resources()
		case "startedAt":
			c.Started = r.instant()
		case "priority":
			c.Priority = r.integer()
		case "master":
			c.Master = r.boolean()
		case "protected":
			c.Protected = r.boolean()
		case "budget":
			c.BudgetName = r.text()
		case "state":
			c.StateName = r.text()
		case "executionType":
			c.ExecutionType = r.text()
		case "terminatingSince":
			c.TerminatingSince = r.instant()
		case "terminationGrace":
			c.TerminationGrace = r.duration()
		case "preempted":
			c.StatedPreempted = new(r.integer())
		case "endsBy":
			c.EndsBy = r.instant()
		case "task":
			c.Task = r.text()
		case "checkpointable":
			c.Checkpointable = r.boolean()
		case "checkpointedAt":
			c.Checkpointed = r.instant()
		}
	}
	r.draft.AddContainer(&c)
}

func (r *snapshotReader) request() {
	var q cluster.RequestDraft
	q.Count, q.PendingSince = 1, cluster.Unset
	for field := range r.fields(requestSchema) {
		switch field {
		case "id":
			q.ID = r.text()
		case "resources":
			q.Resources = r.resources()
		case "count":
			q.Count = r.integer()
		case "partition":
			q.PartitionName = r.text()
		case "nodeSelector":
			q.NodeSelector = r.labels()
		case "nodes":
			q.NodeIDs = r.allowedNodes()
		case "master":
			q.Master = r.boolean()
		case "pendingSince":
			q.PendingSince = r.instant()
		case "noPreempt":
			q.NoPreempt = r.boolean()
		case "blocked":
			q.Blocked = r.text()
		case "duration":
			q.Duration = r.duration()
		case "caps":
			for range r.items() {
				q.CapNames = appendWithin(q.CapNames, r.text(), cluster.MaxRequestCaps)
			}
		case "alternatives":
			for range r.items() {
				q.Stated = appendWithin(q.Stated, r.alternative(), cluster.MaxAlternatives)
			}
		}
	}
	r.draft.AddRequest(&q)
}

func (r *snapshotReader) alternative() (a cluster.AlternativeDraft) {
	for field := range r.fields(alternativeSchema) {
		switch field {
		case "resources":
			a.Resources = r.resources()
		case "nodeSelector":
			a.NodeSelector = r.labels()
		}
	}
	return a
}

// allowedNodes is never nil, and is good until the next call.
func (r *snapshotReader) allowedNodes() []string {
	r.nodeIDs = slices.Grow(r.nodeIDs[:0], 1)
	for i := range r.items() {
		if i == cluster.MaxNodeNames {
			r.faults.Exceed(r.pointer(), cluster.MaxNodeNames, "nodes in one list")
		}
		r.nodeIDs = append(r.nodeIDs, r.text())
	}
	return r.nodeIDs
}

func (r *snapshotReader) budget() {
	var b wire.Budget
	hasAllowed := false
	for field := range r.fields(budgetSchema) {
		switch field {
		case "name":
			b.Name = r.text()
		case "allowed":
			b.Allowed, hasAllowed = r.integer(), true
		}
	}
	r.require("allowed", hasAllowed)
	r.draft.AddBudget(b)
}

func (r *snapshotReader) cap() {
	var c cluster.CapDraft
	for field := range r.fields(capSchema) {
		switch field {
		case "name":
			c.Name = r.text()
		case "resources":
			c.Resources = r.resources()
		case "apps":
			c.Apps = new(r.integer())
		}
	}
	r.draft.AddCap(c)
}

func (r *snapshotReader) resources() cluster.Amounts {
	return r.sizes.read(r.scanner, func() cluster.Amounts {
		r.amounts = r.amounts[:0]
		for name := range r.entries(resource.MaxKinds, "resource names") {
			r.amounts = append(r.amounts, cluster.Amount{Resource: name, Value: r.integer()})
		}
		return r.draft.Amounts(r.amounts)
	})
}

func (r *snapshotReader) labels() map[string]string {
	return r.labelSets.read(r.scanner, func() map[string]string {
		r.pairs = r.pairs[:0]
		for key := range r.entries(cluster.MaxLabels, "labels") {
			r.pairs = append(r.pairs, [2]string{key, r.text()})
		}
		labels := make(map[string]string, len(r.pairs))
		for _, pair := range r.pairs {
			labels[pair[0]] = pair[1]
		}
		return labels
	})
}
