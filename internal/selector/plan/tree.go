package plan

import (
	"iter"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// Tree answers questions about the queues' ancestry in constant time. None stands for the root.
type Tree struct {
	cluster       *cluster.Cluster
	parent, fence []int32
	// family is the range of each queue and its descendants in a depth-first numbering.
	family []cluster.Span
	// apps lists the apps that have a queue, in that numbering, and firstApp
	// where each number starts. They are worked out when first needed.
	apps, firstApp []int32
}

func newTree(c *cluster.Cluster) Tree {
	t := Tree{cluster: c, parent: make([]int32, len(c.Queues)), fence: make([]int32, len(c.Queues)), family: make([]cluster.Span, len(c.Queues))}
	next := int32(0)
	var visit func(queues []int32, fence int32)
	visit = func(queues []int32, fence int32) {
		for _, q := range queues {
			t.parent[q], t.fence[q], t.family[q].Start = c.Queues[q].Parent, fence, next
			if c.Queues[q].Fence {
				t.fence[q] = q
			}
			next++
			visit(c.Queues[q].Children, t.fence[q])
			t.family[q].End = next
		}
	}
	visit(c.Roots, cluster.None)
	return t
}

// Parent is the queue above q.
func (t *Tree) Parent(q int32) int32 { return t.parent[q] }

// Fence is the nearest fence at or above q.
func (t *Tree) Fence(q int32) int32 { return t.fence[q] }

// Path yields q and its ancestors.
func (t *Tree) Path(q int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for q != cluster.None && yield(q) {
			q = t.parent[q]
		}
	}
}

// Under reports whether q is ancestor or lies below it.
func (t *Tree) Under(q, ancestor int32) bool {
	if ancestor == cluster.None || q == cluster.None {
		return ancestor == cluster.None
	}
	at, family := t.family[q].Start, t.family[ancestor]
	return family.Start <= at && at < family.End
}

// Siblings includes q itself.
func (t *Tree) Siblings(q int32) []int32 {
	if parent := t.parent[q]; parent != cluster.None {
		return t.cluster.Queues[parent].Children
	}
	return t.cluster.Roots
}

// Facing is the ancestor of from, or from itself, that is a sibling of one of other's.
func (t *Tree) Facing(from, other int32) int32 {
	for !t.Under(other, t.parent[from]) {
		from = t.parent[from]
	}
	return from
}

// AppsUnder lists the apps in a queue and below it.
func (t *Tree) AppsUnder(q int32) []int32 {
	if t.firstApp == nil {
		t.apps, t.firstApp = cluster.GroupBy(len(t.cluster.Apps), len(t.family), func(app int32) int32 {
			if leaf := t.cluster.Apps[app].Queue; leaf != cluster.None {
				return t.family[leaf].Start
			}
			return cluster.None
		})
	}
	if q == cluster.None {
		return t.apps
	}
	return t.apps[t.firstApp[t.family[q].Start]:t.firstApp[t.family[q].End]]
}
