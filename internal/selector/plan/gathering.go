package plan

import "github.com/preemptd/preemptd/internal/model/resource"

// Gather holds room on a node for count containers of r, although it is not free and
// nobody is taken for it. A negative count lets it go. No trial undoes this.
func (p *Plan) Gather(r *Request, node int32, count int64) {
	p.room.Row(node).AddTimes(r.Size, -count)
	p.gathered.Row(node).AddTimes(r.Size, count)
	p.apps[r.App].Topologies.hold(node, count)
	p.CapsLeft.Spend(r.Caps, r.App, r.Size, count)
	for q := range p.Tree.Path(r.Leaf) {
		p.Usage[r.Partition].Gathered.Row(q).AddTimes(r.Size, count)
	}
	p.Changed = append(p.Changed, node)
}

// Gathered is the room that is being gathered on a node. While there is any, no
// further claim takes victims there: it would be taking them for the gathering.
func (p *Plan) Gathered(node int32) resource.Vector { return p.gathered.Row(node) }
