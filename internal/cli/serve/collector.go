package serve

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/preemptd/preemptd/internal/api"
)

const (
	// roundHeap is about what one round of 5,000 nodes allocates.
	roundHeap = 80 << 20
	// leastGrowth is the GOGC of a heap that is larger than that.
	leastGrowth = 50
	// smallestHeap is the size to which the runtime applies GOGC at the least.
	smallestHeap = 4 << 20
)

// TuneCollector suits the garbage collector to a heap that is nearly empty
// between rounds. By default it would run several times in each round, and still
// let the heap double at the round's peak: a request would take over a tenth
// longer. It is for the whole process, and yields to GOGC and GOMEMLIMIT.
func TuneCollector(limits api.Limits) {
	const floor, perByteInFlight = 1 << 30, 3
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(floor, perByteInFlight*limits.WithDefaults().BytesInFlight))
	}
	if os.Getenv("GOGC") == "" {
		aimCollector(struct{}{})
	}
}

// aimCollector puts the next collection at roundHeap, and runs again after it.
func aimCollector(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastGrowth, int(100*roundHeap/max(live[0].Value.Uint64(), smallestHeap))-100))
	runtime.AddCleanup(new(*byte), aimCollector, struct{}{})
}
