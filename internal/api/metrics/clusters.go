package metrics

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// readTimeout leaves time to answer within Prometheus's default of 10 seconds.
const readTimeout = 4 * time.Second

var (
	databaseUp = gauge("database_up", "1 if this replica could read the database for this scrape.")

	lastDecisionAge   = gauge("last_decision_age_seconds", "Time since the cluster's last decision, by the database's clock.", "cluster")
	maxGap            = gauge("max_gap_seconds", "The policy's maxGap: how long a decision is valid.", "cluster")
	observeOnly       = gauge("observe_only", "1 if the last decision was made under observeOnly.", "cluster")
	observedEvents    = gauge("observed_events", "Events that observeOnly withheld from the last decision.", "cluster")
	runningContainers = gauge("running_containers", "Containers that run and are not shutting down.", "cluster")
	openPreemptions   = gauge("open_preemptions", "Containers that are warned, or killed and not yet gone.", "cluster", "state")
	claimedContainers = gauge("claimed_containers", "Pending containers for which room is held.", "cluster", "state")
	claimedBySelector = gauge("selector_claimed_containers", "Pending containers for which room is held, by the selector that claimed it.", "cluster", "selector")
	alternatives      = gauge("alternative_claimed_containers", "Pending containers whose room is held for one of their request's alternatives.", "cluster")
	notices           = gauge("notices", "Probable mistakes in the last snapshot.", "cluster", "code")
	sharesOmitted     = gauge("shares_omitted", "1 if the cluster has too many shares to list.", "cluster")

	queueInfo       = gauge("queue_info", "Always 1. Places a queue in the tree.", "cluster", "queue", "parent", "leaf")
	queueGuaranteed = shareGauge("guaranteed", "What the queue is guaranteed")
	queueUsed       = shareGauge("used", "What the queue's guaranteed containers hold")
	queuePending    = shareGauge("pending", "What the queue is waiting for")
	queueIdeal      = shareGauge("ideal", "The queue's ideal share")
	queueFair       = shareGauge("fair", "The queue's fair share")
	queueKeptBack   = shareGauge("kept_back", "The part of its guarantee that lending limits keep from others")
	queuePastUsage  = gauge("queue_past_usage_resource_seconds", "What the queue has lately used beyond its guarantee.", "cluster", "queue", "partition", "resource")
	queueStarvation = gauge("queue_starvation_ratio", "The part of its guarantee that the queue waits for and has a right to.", "cluster", "queue", "partition")
	unserved        = gauge("unserved_containers", "Pending containers with no claim.", "cluster", "queue", "reason")

	waitingContainers = gauge("waiting_containers", "Pending containers whose cheapest victims would lose more than is allowed yet.", "cluster", "queue")
	waitLoss          = waitGauge("loss", "What its cheapest victims would lose, in seconds of its own size")
	waitAllowed       = waitGauge("allowed", "What it may destroy now, in seconds of its own size")
	waitLeft          = waitGauge("left", "The most that it will still wait before it takes victims")
	gatheringIdle     = gauge("gathering_idle_resources", "Room that is held idle while more is gathered, in the scheduler's units.", "cluster", "queue", "resource")
	gatheringLongest  = gauge("gathering_longest_seconds", "The longest that room has been gathering for one of the queue's requests.", "cluster", "queue")

	events            = counter("events_total", "Events ordered, repeats left out.", "cluster", "type", "selector")
	stuckKills        = counter("stuck_kills_total", "Kills that were cancelled because they were never carried out.", "cluster")
	preemptions       = counter("preemptions_total", "Preemptions that have ended, by the victim's queue.", "cluster", "queue", "outcome")
	workLost          = counter("work_lost_seconds_total", "Victims' running time since their last checkpoint.", "cluster", "queue")
	workSaved         = counter("work_saved_seconds_total", "Victims' running time that a checkpoint kept.", "cluster", "queue")
	claims            = counter("claims_total", "Claims that had victims and have ended, by the claimant's queue.", "cluster", "queue", "outcome")
	claimsWasted      = counter("claims_wasted_total", "Dropped claims for which a victim had gone, and whose request did not start.", "cluster", "queue")
	claimsElsewhere   = counter("claims_started_elsewhere_total", "Claims that were dropped because their request started on another node.", "cluster", "queue")
	checkpoints       = counter("checkpoints_total", "Checkpoints that apps reported.", "cluster")
	checkpointBytes   = counter("checkpoint_bytes_total", "The reported size of checkpoints.", "cluster")
	checkpointSeconds = counter("checkpoint_seconds_total", "The reported time spent on checkpoints.", "cluster")
)

func shareGauge(kind, help string) family {
	return gauge("queue_"+kind+"_resources", help+", in the scheduler's units.", "cluster", "queue", "partition", "resource")
}

func waitGauge(kind, help string) family {
	return gauge("wait_"+kind+"_seconds", "Of the queue's waiting request whose maxWait ends first. "+help+".", "cluster", "queue")
}

// collectClusters reads at every scrape, so all replicas agree and none remembers
// a queue that has gone.
func (m *Metrics) collectClusters(out sink) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	clusters, err := m.store.History().ClusterMetrics(ctx)
	out.put(databaseUp, oneIf(err == nil))
	if err != nil {
		m.ObserveDatabaseError()
		slog.Warn("a scrape has no series of clusters", "error", err)
		return
	}
	for _, c := range clusters {
		collectStanding(out, c)
		collectTotals(out, c)
		for i := range c.Queues {
			collectQueue(out, c, &c.Queues[i])
		}
	}
}

func collectStanding(out sink, c *history.ClusterMetrics) {
	out.put(lastDecisionAge, c.AgeSeconds, c.Cluster)
	out.put(maxGap, c.MaxGap.Seconds(), c.Cluster)
	out.put(observeOnly, oneIf(c.ObserveOnly), c.Cluster)
	out.put(sharesOmitted, oneIf(c.SharesOmitted), c.Cluster)
	out.put(observedEvents, float64(c.Observed), c.Cluster)
	out.put(runningContainers, float64(c.Running), c.Cluster)
	out.put(openPreemptions, float64(c.Warned), c.Cluster, string(wire.PreemptionWarned))
	out.put(openPreemptions, float64(c.Killed), c.Cluster, string(wire.PreemptionKilled))
	out.put(claimedContainers, c.ClaimsWaiting, c.Cluster, string(wire.ClaimWaiting))
	out.put(claimedContainers, c.ClaimsReady, c.Cluster, string(wire.ClaimReady))
	out.put(claimedContainers, c.ClaimsGathering, c.Cluster, "gathering")
	out.put(alternatives, c.Alternatives, c.Cluster)
	for name, count := range c.ClaimedBy {
		out.put(claimedBySelector, count, c.Cluster, name)
	}
	for code, count := range c.Notices {
		out.put(notices, float64(count), c.Cluster, string(code))
	}
}

// collectTotals gives every counter from 0: rate cannot see the step with which a series begins.
func collectTotals(out sink, c *history.ClusterMetrics) {
	// A drain acts whatever the chain.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(selector.Names(), "drain")))) {
		for _, eventType := range []wire.EventType{wire.Warn, wire.Kill, wire.Cancel, wire.Unreserve} {
			out.put(events, c.Events[history.EventKind{Type: eventType, Selector: name}], c.Cluster, string(eventType), name)
		}
	}
	out.put(stuckKills, c.StuckKills, c.Cluster)
	out.put(checkpoints, c.Checkpoints, c.Cluster)
	out.put(checkpointBytes, c.CheckpointBytes, c.Cluster)
	out.put(checkpointSeconds, c.CheckpointSeconds, c.Cluster)
	for _, queue := range c.Queues {
		totals, counted := c.Totals[queue.Name]
		if !queue.Leaf && !counted {
			continue
		}
		out.put(preemptions, totals.Killed, c.Cluster, queue.Name, string(wire.PreemptionKilled))
		out.put(preemptions, totals.Released, c.Cluster, queue.Name, string(wire.PreemptionReleased))
		out.put(preemptions, totals.Cancelled, c.Cluster, queue.Name, string(wire.PreemptionCancelled))
		out.put(workLost, totals.LostSeconds, c.Cluster, queue.Name)
		out.put(workSaved, totals.SavedSeconds, c.Cluster, queue.Name)
		out.put(claims, totals.ClaimsMet, c.Cluster, queue.Name, string(wire.ClaimMet))
		out.put(claims, totals.ClaimsDropped, c.Cluster, queue.Name, string(wire.ClaimDropped))
		out.put(claimsElsewhere, totals.ClaimsElsewhere, c.Cluster, queue.Name)
		out.put(claimsWasted, totals.ClaimsWasted, c.Cluster, queue.Name)
	}
}

func collectQueue(out sink, c *history.ClusterMetrics, queue *history.QueueStanding) {
	out.put(queueInfo, 1, c.Cluster, queue.Name, queue.Parent, strconv.FormatBool(queue.Leaf))
	for reason, count := range queue.Unserved {
		out.put(unserved, count, c.Cluster, queue.Name, string(reason))
	}
	if w := queue.Waiting; w != nil {
		out.put(waitingContainers, w.Containers, c.Cluster, queue.Name)
		out.put(waitLoss, float64(w.LossSeconds), c.Cluster, queue.Name)
		out.put(waitAllowed, float64(w.AllowedSeconds), c.Cluster, queue.Name)
		out.put(waitLeft, w.Left.Seconds(), c.Cluster, queue.Name)
	}
	if g := queue.Gathering; g != nil {
		out.put(gatheringLongest, g.Longest.Seconds(), c.Cluster, queue.Name)
		for name, amount := range g.Idle {
			out.put(gatheringIdle, float64(amount), c.Cluster, queue.Name, name)
		}
	}
	for _, p := range queue.Partitions {
		out.put(queueStarvation, p.Starvation, c.Cluster, queue.Name, p.Partition)
		for _, share := range p.Shares {
			labels := []string{c.Cluster, queue.Name, p.Partition, share.Resource}
			out.put(queueGuaranteed, float64(share.Guaranteed), labels...)
			out.put(queueUsed, float64(share.Used), labels...)
			out.put(queuePending, float64(share.Pending), labels...)
			out.put(queueIdeal, float64(share.Ideal), labels...)
			out.put(queueFair, float64(share.Fair), labels...)
			if share.KeptBack > 0 {
				out.put(queueKeptBack, float64(share.KeptBack), labels...)
			}
			if share.PastUsage > 0 {
				out.put(queuePastUsage, float64(share.PastUsage), labels...)
			}
		}
	}
}
