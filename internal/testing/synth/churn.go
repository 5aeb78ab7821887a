package synth

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Churn moves a snapshot on by step, in which containers end at random after a
// mean of lifetime. Each one's app starts another like it, at the end of its list.
func Churn(snapshot *wire.Snapshot, step, lifetime time.Duration) {
	snapshot.Time = snapshot.Time.Add(step)
	random := rand.New(rand.NewPCG(uint64(snapshot.Time.UnixNano()), 0))
	for a := range snapshot.Apps {
		app := &snapshot.Apps[a]
		for i := len(app.Containers) - 1; i >= 0; i-- {
			if random.Int64N(int64(lifetime)) >= int64(step) {
				continue
			}
			next := app.Containers[i]
			next.ID, next.StartedAt = fmt.Sprintf("container_%d_%06d_01_%06d", snapshot.Time.UnixMilli(), a+1, i+1), snapshot.Time
			app.Containers = append(slices.Delete(app.Containers, i, i+1), next)
		}
	}
}
