package cluster

import "time"

// The limits of a snapshot. Together they bound the memory that reading one
// takes, and the size of its decision. openapi.yaml lists them for users.
const (
	// MaxText is in bytes. Ids are Postgres index keys, several to an entry of 2,704 bytes.
	MaxText       = 512
	MaxQueues     = 20_000
	MaxQueueDepth = 1_000
	MaxPartitions = 1_000
	// MaxShares bounds queues × partitions, and MaxShareAmounts that × resources.
	MaxShares       = 100_000
	MaxShareAmounts = 1_000_000
	MaxNodes        = 200_000
	MaxApps         = 1_000_000
	MaxContainers   = 2_000_000
	MaxRequests     = 500_000
	MaxBudgets      = 100_000
	// MaxLabels is for one node or nodeSelector, and MaxTotalLabels for all of them.
	MaxLabels      = 1_000
	MaxTotalLabels = 4_000_000
	// MaxNodeNames counts different names, those of absent nodes included.
	MaxNodeNames = 2 * MaxNodes
	// MaxAllowedNodes is for the node lists of all requests together.
	MaxAllowedNodes = 4_000_000
	// MaxAmounts bounds different sizes, capacities and quotas × resources.
	MaxAmounts = 4_000_000
	// MaxAlternatives is for one request.
	MaxAlternatives = 8
	// MaxPreferences is for one app's preferWithin.
	MaxPreferences = 8
	// MaxTopologies counts the different labels in within and preferWithin. One that is preferred counts once for each within that it goes with.
	MaxTopologies = 300
	// MaxCaps is for a snapshot, and MaxRequestCaps for one request.
	MaxCaps        = 100_000
	MaxRequestCaps = 64
	// MaxFaults is how many faults an InvalidError lists.
	MaxFaults = 100
)

// The ranges of times and durations, within which no deadline can overflow or
// leave the years that RFC 3339 can spell.
const (
	maxDuration = 10 * 8766 * time.Hour
	// endOfTime is the first instant of the year 9001.
	endOfTime Instant = 221_876_928_000_000_000
)
