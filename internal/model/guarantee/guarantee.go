// Package guarantee says when a queue is below its guarantee: while it waits for something that its
// guarantee has room for. The simulator, the history and the metrics all count that time by this rule.
package guarantee

import "github.com/preemptd/preemptd/internal/model/resource"

// HasRoom reports whether a guarantee covers ask, which is one container or all that a gang is short of, on top of used.
// Only the resources that the guarantee names are tested, and ask must need one of them.
func HasRoom(guaranteed, used, ask resource.Vector, named resource.Set) bool {
	tested := ask.Held() & named
	for r := range tested.All() {
		if ask[r] > guaranteed[r]-used[r] {
			return false
		}
	}
	return tested != 0
}
