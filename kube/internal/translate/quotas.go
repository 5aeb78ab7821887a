package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

const (
	limitsPrefix = "limits."
	// maxCaps is within the service's limit.
	maxCaps = 10_000
)

// Quota is what the bridge keeps of a ResourceQuota.
type Quota struct {
	metav1.ObjectMeta
	// left is what more pods may have, in the terms of quotaCharge.
	left   wire.Resources
	scopes []corev1.ScopedResourceSelectorRequirement
}

// NewQuota keeps what the bridge needs of a ResourceQuota.
func NewQuota(quota *corev1.ResourceQuota) *Quota {
	q := &Quota{ObjectMeta: identity(quota), left: wire.Resources{}}
	for key, hard := range quota.Status.Hard {
		name := strings.TrimPrefix(strings.TrimPrefix(string(key), corev1.DefaultResourceRequestsPrefix), "count/")
		unit := corev1.ResourceName(strings.TrimPrefix(name, limitsPrefix))
		left := max(config.Amount(unit, hard)-config.Amount(unit, quota.Status.Used[key]), 0)
		if other, twice := q.left[name]; !twice || left < other {
			q.left[name] = left
		}
	}
	for _, scope := range quota.Spec.Scopes {
		q.scopes = append(q.scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		q.scopes = append(q.scopes, selector.MatchExpressions...)
	}
	return q
}

// quotaScope is what decides which quotas count a pod.
type quotaScope struct {
	priorityClass           string
	terminating, bestEffort bool
}

func scopeOf(pod *corev1.Pod) quotaScope {
	return quotaScope{pod.Spec.PriorityClassName, pod.Spec.ActiveDeadlineSeconds != nil, pod.Status.QOSClass == corev1.PodQOSBestEffort}
}

// counts is false where the bridge cannot tell, since a quota that is wrongly applied would keep a job out for good.
func (q *Quota) counts(pod quotaScope) bool {
	return !slices.ContainsFunc(q.scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		switch scope.ScopeName {
		case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
			return pod.terminating != (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
		case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
			return pod.bestEffort != (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
		case corev1.ResourceQuotaScopePriorityClass:
			named := slices.Contains(scope.Values, pod.priorityClass) || len(scope.Values) == 0 && pod.priorityClass != ""
			return named != (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
		}
		return true
	})
}

// quotaCharge is a pod's requests, its limits under "limits.", and one "pods". It serves for a template too, which has no defaults yet.
func quotaCharge(spec *corev1.PodSpec) wire.Resources {
	pod := &corev1.Pod{Spec: *spec}
	requests, charge := podresource.PodRequests(pod, podresource.PodResourcesOptions{}), wire.Resources{}
	for name, amount := range amounts(podresource.PodLimits(pod, podresource.PodResourcesOptions{})) {
		charge[name], charge[limitsPrefix+name] = amount, amount
	}
	for name, quantity := range requests {
		charge[string(name)] = config.Amount(name, quantity)
	}
	charge[string(corev1.ResourcePods)] = 1
	return charge
}

// addTimes stops at amounts that no quota has.
func addTimes(sum, each wire.Resources, times int64) {
	for name, amount := range each {
		if times > 0 && amount > 0 {
			sum[name] = min(sum[name]+min(times, config.MaxAmount/amount)*amount, config.MaxAmount)
		}
	}
}

// unmade is what the pods that a gang still lacks will count against a quota.
func (b *builder) unmade(app *app) wire.Resources {
	unmade := wire.Resources{}
	if job := b.byID[app.workload]; job != nil && job.needs != nil && (app.stated == 0 || app.stated > app.live && job.first > 0) {
		made := wire.Resources{}
		for _, pod := range app.placed {
			if !pod.Stopping() {
				addTimes(made, pod.charge, 1)
			}
		}
		for _, request := range app.Requests {
			addTimes(made, b.Requests[RequestKey{app.ID, request.ID}].Pods[0].charge, request.Count)
		}
		for name, amount := range job.needs {
			unmade[name] = amount - made[name]
		}
	} else {
		addTimes(unmade, b.Requests[RequestKey{app.ID, app.Requests[0].ID}].Pods[0].charge, app.MinContainers-app.live)
	}
	if unmade[string(corev1.ResourcePods)] <= 0 {
		return nil
	}
	return unmade
}

// capUnfinishedGangs keeps out the gangs whose other pods a ResourceQuota would refuse.
//
// A quota is charged when a pod is made, so it stops no pod that exists from
// starting. Its cap allows nothing, and only the requests of such gangs name it.
func (b *builder) capUnfinishedGangs(quotas []*Quota) {
	byNamespace, left := map[string][]*Quota{}, map[*Quota]wire.Resources{}
	for _, q := range slices.SortedFunc(slices.Values(quotas), func(x, y *Quota) int { return cmp.Compare(x.Name, y.Name) }) {
		byNamespace[q.Namespace], left[q] = append(byNamespace[q.Namespace], q), maps.Clone(q.left)
	}
	gangs := slices.DeleteFunc(slices.Collect(maps.Values(b.apps)), func(app *app) bool {
		return app.MinContainers == 0 || len(app.Requests) == 0 || byNamespace[app.User] == nil
	})
	slices.SortFunc(gangs, func(x, y *app) int { return cmp.Or(x.SubmittedAt.Compare(y.SubmittedAt), cmp.Compare(x.ID, y.ID)) })
	for _, gang := range gangs {
		unmade, scope := b.unmade(gang), b.Requests[RequestKey{gang.ID, gang.Requests[0].ID}].Pods[0].placement.scope
		counting := slices.DeleteFunc(slices.Clone(byNamespace[gang.User]), func(q *Quota) bool { return !q.counts(scope) })
		if slices.ContainsFunc(counting, func(q *Quota) bool { return b.capIfShort(gang, q, left[q], unmade) }) {
			continue
		}
		// Two gangs must not both count on the same remainder.
		for _, q := range counting {
			for name := range left[q] {
				left[q][name] -= max(unmade[name], 0)
			}
		}
	}
}

func (b *builder) capIfShort(gang *app, q *Quota, left, unmade wire.Resources) bool {
	names := slices.Sorted(maps.Keys(left))
	at := slices.IndexFunc(names, func(name string) bool { return unmade[name] > left[name] })
	if at < 0 {
		return false
	}
	short, id := names[at], ownerID(q.Namespace, "ResourceQuota", q.Name)
	listed := slices.ContainsFunc(b.Snapshot.Caps, func(c wire.Cap) bool { return c.Name == id })
	if !listed && len(b.Snapshot.Caps) < maxCaps {
		b.Snapshot.Caps, listed = append(b.Snapshot.Caps, wire.Cap{Name: id, Resources: wire.Resources{string(corev1.ResourcePods): 0}}), true
	}
	unit := strings.TrimPrefix(short, limitsPrefix)
	for i := range gang.Requests {
		request := &gang.Requests[i]
		if listed {
			request.Caps = []string{id}
		} else {
			request.Blocked = "a ResourceQuota leaves too little for its other pods"
		}
		b.Requests[RequestKey{gang.ID, request.ID}].Obstacle = fmt.Sprintf("the pods that its job has yet to make need %s %s, and the ResourceQuota %s leaves %s",
			config.Quantity(unit, unmade[short]), short, q.Name, config.Quantity(unit, left[short]))
	}
	return true
}
