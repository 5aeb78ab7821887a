package round

import (
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// By default a claim may destroy a quarter of the mean age of the running work, within these bounds. Where
// jobs are short, room soon comes free and a kill buys little; where they run for days, waiting is dear.
const (
	agePerAllowance = 4
	leastAllowance  = 10 * time.Minute
	mostAllowance   = time.Hour
)

// lossAllowance is the policy's, or else the default. The mean is weighted by size, and leaves out services and apps with no queue.
func (v *View) lossAllowance() wire.Duration {
	if stated := v.Policy.LossAllowance; stated != nil {
		return *stated
	}
	var ages, total, size float64
	shape, partition := cluster.None, cluster.None
	for a := range v.Apps {
		app := &v.Apps[a]
		for i := app.Containers.Start; i < app.Containers.End && app.Queue != cluster.None && !app.Stateless; i++ {
			c := &v.Containers[i]
			if !Alive(c) {
				continue
			}
			if c.Shape != shape || v.PartitionOf(i) != partition {
				shape, partition = c.Shape, v.PartitionOf(i)
				size = v.Shapes[shape].LargestFraction(v.Partitions[partition].Capacity)
			}
			ages, total = ages+float64(size*float64(v.Now.SecondsSince(c.Started))), total+size
		}
	}
	if total == 0 {
		return wire.Duration(leastAllowance)
	}
	seconds := min(ages/total/agePerAllowance, mostAllowance.Seconds())
	return wire.Duration(max(time.Duration(seconds)*time.Second, leastAllowance).Truncate(time.Minute))
}
