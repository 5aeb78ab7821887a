package translate

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// maxMoveLabels, with maxLabels, is within the service's limit for one node.
const maxMoveLabels = 50

// markMovable marks each job that has offered to move, if Slurm would start it again at once on another node.
// It comes after the pending jobs, whose limits it needs.
func (p *placer) markMovable() {
	labels := map[string]bool{}
	for _, i := range p.offeredToMove {
		app := &p.Snapshot.Apps[i]
		nodes := p.destinations(p.Jobs[app.ID], app)
		if nodes == nil {
			continue
		}
		if pool := p.nodes[p.index[app.Containers[0].Node]].Partition; !nodes.IsSuperSet(p.byPool.of(pool)) {
			label := labelOf(nodes)
			if !labels[label] && len(labels) == maxMoveLabels {
				continue
			} else if !labels[label] {
				labels[label] = true
				p.label(nodes, label)
			}
			app.MoveSelector = map[string]string{label: "y"}
		}
		app.Movable = true
	}
}

// destinations is where room of the job's present size would let it start, or nil.
func (p *placer) destinations(job *command.Job, app *wire.App) *bitset.BitSet {
	if !job.Batch || !job.Requeue || job.Guessed || job.Leader != 0 || job.RequiredNodes != "" || job.Reservation != "" && !IsHold(job.Reservation) ||
		len(app.Containers) != 1 || app.Queue == "" {
		return nil
	}
	d, limits := p.choosePartitions(job, app.Queue)
	// Between its runs, a waiting job could take its licence, its turn in the array or its part of a limit.
	// And a new run counts its whole time limit against a budget.
	if job.Licenses != "" || job.MaxTasks > 0 || slices.ContainsFunc(limits, func(l limit) bool { return l.left < 0 || l.perMinute && !l.alone || p.awaited[l.name] }) {
		return nil
	}
	if !d.fits || d.nodes != 1 {
		return nil
	}
	for name, amount := range d.requests[0].Resources {
		if amount > app.Containers[0].Resources[name] && name != openNode {
			return nil
		}
	}
	return d.allowed[0]
}

// labelOf names a set by its content, so that the label stays from round to round.
func labelOf(nodes *bitset.BitSet) string {
	hash := fnv.New64a()
	for i := range nodes.EachSet() {
		fmt.Fprintln(hash, i)
	}
	return fmt.Sprintf("#move-%x", hash.Sum64())
}

func (cl *cluster) label(nodes *bitset.BitSet, label string) {
	for i := range nodes.EachSet() {
		if cl.nodes[i].Labels == nil {
			cl.nodes[i].Labels = map[string]string{}
		}
		cl.nodes[i].Labels[label] = "y"
	}
}
