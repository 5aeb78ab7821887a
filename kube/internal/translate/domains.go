package translate

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

const (
	kueueRequiredTopology  = "kueue.x-k8s.io/podset-required-topology"
	kueuePreferredTopology = "kueue.x-k8s.io/podset-preferred-topology"

	// maxDomainLabels bounds the node labels that are copied into a snapshot, and so is the part of a node's labels kept for them.
	maxDomainLabels = 16
)

// closeness is how near to each other a pod asks its app's pods to be, in node labels.
type closeness struct {
	within string
	// prefer is from narrow to wide, with commas between.
	prefer string
	// podSet is the part of a job for which Kueue's annotation speaks.
	podSet string
}

func (p *Pod) readCloseness(pod *corev1.Pod) {
	read := func(key string, most int) string {
		text, ok := pod.Annotations[key]
		names := strings.Split(strings.ReplaceAll(text, " ", ""), ",")
		if ok && (len(names) > most || slices.ContainsFunc(names, func(name string) bool { return len(validation.IsQualifiedName(name)) > 0 })) {
			p.ignore(pod.Annotations, key, `a node label's key, such as "example.com/rack"`)
			return ""
		}
		return strings.Join(names, ",")
	}
	if len(pod.Annotations) == 0 {
		return
	}
	p.closeness = closeness{within: read(WithinAnnotation, 1), prefer: cmp.Or(read(PreferWithinAnnotation, config.MaxPreferWithin), read(kueuePreferredTopology, 1))}
	if p.closeness.within == "" {
		p.closeness.within, p.closeness.podSet = read(kueueRequiredTopology, 1), pod.Labels[jobSetPart]
	}
}

// closenesses sums up what the pods of one app ask for, whatever their order.
type closenesses struct {
	closeness
	seen, mixed bool
}

func (c *closenesses) add(pod closeness) {
	c.mixed = c.mixed || c.seen && (c.within != pod.within || c.podSet != pod.podSet)
	c.seen, c.closeness = true, closeness{leastID(c.within, pod.within), leastID(c.prefer, pod.prefer), pod.podSet}
}

// addDomains gives the nodes the labels that waiting apps are kept within.
func (b *builder) addDomains(apps []wire.App) {
	var copied []string
	use := func(label string) bool {
		if !slices.Contains(copied, label) {
			if len(copied) == maxDomainLabels {
				return false
			}
			copied = append(copied, label)
			for i := range b.live {
				if value, ok := b.nodes.nodes[i].Labels[label]; ok {
					b.setLabel(uint(i), label, value)
				}
			}
		}
		return true
	}
	for i := range apps {
		if app := &apps[i]; app.Within != "" && !use(app.Within) {
			app.Within = ""
			for r := range app.Requests {
				app.Requests[r].NoPreempt = true
			}
		}
	}
	for i := range apps {
		var prefer []string
		for _, label := range apps[i].PreferWithin {
			if !slices.Contains(prefer, label) && use(label) {
				prefer = append(prefer, label)
			}
		}
		apps[i].PreferWithin = prefer
	}
}

// askCloseness states what an app's pods ask for, or for a gang the administrator's default. The
// service keeps a whole app together, so what only some of its pods require is followed as a preference.
func (b *builder) askCloseness(app *app) {
	within, prefer := app.closeness.within, app.closeness.prefer
	if app.closeness.mixed {
		within, prefer = "", cmp.Or(within, prefer)
	}
	if app.Within = within; prefer != "" {
		app.PreferWithin = strings.Split(prefer, ",")
	} else if app.MinContainers > 1 {
		app.PreferWithin = b.config.PreferWithin
	}
}
