package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/kube/internal/config"
)

// QueueLabel is how a pod or its job chooses among the queues that are open to the namespace.
const QueueLabel = "preemptd.io/queue"

// queueChoice is what an object's labels ask for.
type queueChoice struct{ own, kueue string }

func readChoice(labels map[string]string) queueChoice {
	return queueChoice{labels[QueueLabel], labels[kueueQueue]}
}

func (b *builder) route(namespace string) config.Route {
	route, ok := b.routes[namespace]
	if !ok {
		route = b.config.Route(namespace)
		b.routes[namespace] = route
	}
	return route
}

// choice is the pod's own, or else its job's.
func (b *builder) choice(member *Membership) queueChoice {
	choice := member.choice
	for _, id := range []string{member.job, member.workload} {
		if w := b.byID[id]; w != nil {
			choice = queueChoice{cmp.Or(choice.own, w.choice.own), cmp.Or(choice.kueue, w.choice.kueue)}
		}
	}
	return choice
}

// queue is one that the administrator has given the pod's namespace, which is the one thing that a pod cannot choose.
func (b *builder) queue(pod *Pod, member *Membership) string {
	// Anyone can write an owner reference, so the DaemonSet must really exist.
	infrastructure := member.critical || member.daemonSet && b.daemonSets[member.controller] == pod.Namespace
	// A namespace with admission is a team's, and a team can make its pods look like the cluster's own.
	if member.static || infrastructure && !b.Admitting[pod.Namespace] || member.ownerless && b.config.KeepOwnerless {
		return ""
	}
	route := b.route(pod.Namespace)
	if len(route.Others) == 0 {
		return route.Default
	}
	choice := b.choice(member)
	return cmp.Or(route.Others[cmp.Or(choice.own, choice.kueue)], route.Default)
}

// wrongChoice tells of a label that names no queue of the pod's namespace. Kueue's
// label is often left over from another cluster, and is passed over in silence.
func (b *builder) wrongChoice(pod *Pod) string {
	route, name := b.route(pod.Namespace), b.choice(&pod.Membership).own
	if name == "" || name == route.Default || route.Others[name] != "" {
		return ""
	}
	return fmt.Sprintf("The label %s names %s, which is not open to this namespace, so the pod is in the queue %s. It may name: %s.",
		QueueLabel, name, route.Default, strings.Join(append([]string{route.Default}, slices.Sorted(maps.Keys(route.Others))...), ", "))
}
