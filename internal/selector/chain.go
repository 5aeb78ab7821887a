// Package selector is stage 2: the chain that chooses victims.
package selector

// Names lists the selectors that a policy may name.
func Names() []string {
	return []string{"balance", "fifo", "fifo-balance", "fit", "intra-queue", "opportunistic"}
}
