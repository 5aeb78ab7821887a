package round

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// CapsLeft follows what the snapshot's caps still let start.
type CapsLeft struct {
	view *View
	// spent has only the caps that something counts against, and held the containers of each app that runs nothing.
	spent map[int32]*cluster.Cap
	held  map[[2]int32]int64
}

// NewCapsLeft has nothing spent.
func (v *View) NewCapsLeft() CapsLeft {
	return CapsLeft{v, map[int32]*cluster.Cap{}, map[[2]int32]int64{}}
}

// Of is what is left of one cap.
func (c *CapsLeft) Of(limit int32) *cluster.Cap { return cmp.Or(c.spent[limit], &c.view.Caps[limit]) }

// Allow is how many more containers of an app some caps let start, and the cap that lets fewest, or None.
func (c *CapsLeft) Allow(caps []int32, app int32, size resource.Vector) (count int64, tightest int32) {
	count, tightest = math.MaxInt64, cluster.None
	for _, limit := range caps {
		own := c.Of(limit).Resources.Holds(size)
		if c.LetsNoApp(limit, app) {
			own = 0
		}
		if own < count {
			count, tightest = own, limit
		}
	}
	return count, tightest
}

// LetsNoApp reports whether an app would be one more than a cap lets start.
func (c *CapsLeft) LetsNoApp(limit, app int32) bool {
	return c.Of(limit).Apps <= 0 && c.view.Running(app) == 0 && c.held[[2]int32{limit, app}] == 0
}

// Spend counts containers against some caps. A negative count gives them back.
func (c *CapsLeft) Spend(caps []int32, app int32, size resource.Vector, count int64) {
	for _, limit := range caps {
		if c.spent[limit] == nil {
			stated := c.view.Caps[limit]
			stated.Resources = slices.Clone(stated.Resources)
			c.spent[limit] = &stated
		}
		left := c.spent[limit]
		if left.Resources.AddTimes(size, -count); c.view.Running(app) == 0 {
			key := [2]int32{limit, app}
			left.Apps += min(c.held[key], 1) - min(c.held[key]+count, 1)
			c.held[key] += count
		}
	}
}
