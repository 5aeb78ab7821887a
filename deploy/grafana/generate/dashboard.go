package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

//nolint:staticcheck // The newer schema that the SDK prefers does not load in Grafana 11.
type board = dashboard.DashboardBuilder

func build() (any, error) {
	used := series{name: "preemptd_queue_used_resources"}
	b := dashboard.NewDashboardBuilder("preemptd") //nolint:staticcheck // See board.
	b.Uid("preemptd").Tags([]string{"preemptd"}).
		Description("Whether preemption helps, what it costs, and who is still waiting.").
		Time("now-3h", "now").Refresh("30s").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Type("prometheus")).
		WithVariable(choice("cluster", "preemptd_last_decision_age_seconds")).
		WithVariable(choice("partition", used.String()).Multi(true).IncludeAll(true).AllValue(".*")).
		WithVariable(resourceChoice(used)).
		WithVariable(choice("queue", used.String()).Multi(true).IncludeAll(true).AllValue(".*"))
	addBenefit(b)
	addQueues(b)
	addWaits(b)
	addOrders(b)
	addService(b)

	built, err := b.Build()
	for i, entry := range built.Panels {
		if id := uint32(i + 1); entry.Panel != nil {
			entry.Panel.Id = &id
		} else {
			entry.RowPanel.Id = id
		}
	}
	return built, err
}

func addBenefit(b *board) {
	taken := preemptions.where(`outcome!="cancelled"`)
	started := sum(claims.where(`outcome="met"`).total()) + " + " + sum(elsewhere.total())
	b.WithRow(dashboard.NewRowBuilder("Does preemption help?")).
		WithPanel(figure("Claimants that started", "Of the claims that had victims, those whose request then started, on any node. One that was dropped at no cost is left out.",
			"percentunit", ratio("("+started+")", started+" + "+sum(wasted.total()))).
			Thresholds(colors("red", from(0.5, "orange"), from(0.8, "green")))).
		WithPanel(figure("Containers preempted", "Killed, or released after a warning, in this range.",
			"short", sum(taken.total()))).
		WithPanel(figure("Work lost", "The victims' running time since their last checkpoint, in this range.",
			"s", sum(workLost.total()))).
		WithPanel(figure("Work saved", "The victims' running time that a checkpoint kept, in this range.",
			"s", sum(workSaved.total()))).
		WithPanel(figure("Stuck kills", "Kills that the scheduler never carried out, in this range.",
			"short", ofCluster("preemptd_stuck_kills_total").total()).
			Thresholds(colors("green", from(1, "red")))).
		WithPanel(figure("Last decision", "Time since the scheduler last got a decision.",
			"s", ofCluster("preemptd_last_decision_age_seconds").value()).
			Thresholds(colors("green", from(120, "red")))).
		WithPanel(chart("Running time lost and saved", "The victims' work, as a part of the running time of all the cluster's containers.", "percentunit",
			line{"lost", ratio(sum(workLost.rate()), sum(ofCluster("preemptd_running_containers").value()))},
			line{"saved", ratio(sum(workSaved.rate()), sum(ofCluster("preemptd_running_containers").value()))})).
		WithPanel(chart("Claims ended, per minute", "A claim is met when its app starts a container on the node, and dropped when it ends in any other way.", "short",
			line{"{{outcome}}", perMinute(sumBy("outcome", claims.rate()))})).
		WithPanel(ranking("Queues that lost most work", "In this range.", "s", workLost.total()))
}

func addQueues(b *board) {
	b.WithRow(dashboard.NewRowBuilder("Who is waiting?")).
		WithPanel(chart("Starvation", "The part of its guarantee that a queue is waiting for and has a right to.", "percentunit",
			byQueue(starvation.value()+" > 0")).Span(12)).
		WithPanel(chart("Unserved containers", "Pending containers for which no room is being made, by the reason.", "short",
			line{"{{reason}}", sumBy("reason", unserved.where(`queue=~"$queue"`).value())}).Span(12)).
		WithPanel(chart("Used $resource, against the guarantee", "Above 100%, a queue is borrowing and can be preempted.", "percentunit",
			byQueue(ratio(share("used").value(), share("guaranteed").value())))).
		WithPanel(chart("Used $resource, against the fair share", "The fair share is the guarantee plus a queue's part of what others leave idle.", "percentunit",
			byQueue(ratio(share("used").value(), share("fair").value())))).
		WithPanel(chart("Pending $resource", "What each queue has asked for and not yet got.", "short",
			byQueue(share("pending").value()))).
		WithPanel(chart("$resource kept back", "The part of a queue's guarantee that its lending limit keeps from others.", "short",
			byQueue(share("kept_back").value())).Span(12)).
		WithPanel(chart("Past usage, in $resource-hours", "What a queue has lately used beyond its guarantee. With usageHalfLife, the most goes last.", "short",
			byQueue(ofQueues("preemptd_queue_past_usage_resource_seconds").where(`resource="$resource"`).value()+" / 3600")).Span(12))
}

func addWaits(b *board) {
	b.WithRow(dashboard.NewRowBuilder("Who waits rather than kill?")).
		WithPanel(chart("Waiting for cheaper victims", "Pending containers whose cheapest victims would lose more than is allowed yet.", "short",
			line{"{{queue}}", ofLeaves("preemptd_waiting_containers").value()})).
		WithPanel(chart("Loss against allowance", "For each queue's waiting request whose wait ends first, in seconds of its own size. It takes victims when the lines meet.", "s",
			line{"{{queue}} would destroy", ofLeaves("preemptd_wait_loss_seconds").value()},
			line{"{{queue}} may destroy", ofLeaves("preemptd_wait_allowed_seconds").value()})).
		WithPanel(chart("Wait left, at most", "Until that request takes victims whatever they lose.", "s",
			line{"{{queue}}", ofLeaves("preemptd_wait_left_seconds").value()})).
		WithPanel(chart("Idle $resource held for gathering", "Free room that is held for a large request until the rest comes free.", "short",
			line{"{{queue}}", ofLeaves("preemptd_gathering_idle_resources").where(`resource="$resource"`).value()}).Span(12)).
		WithPanel(chart("Longest gathering", "How long room has been gathering for one request of the queue.", "s",
			line{"{{queue}}", ofLeaves("preemptd_gathering_longest_seconds").value()}).Span(12))
}

func addOrders(b *board) {
	b.WithRow(dashboard.NewRowBuilder("What is being ordered?")).
		WithPanel(chart("New events, per minute", "By type and selector. An event that a later decision repeats counts once.", "short",
			line{"{{type}} by {{selector}}", perMinute(events.rate()) + " > 0"})).
		WithPanel(chart("Preemptions ended, per minute", "A released container left before its kill. A cancelled one was spared.", "short",
			line{"{{outcome}}", perMinute(sumBy("outcome", preemptions.rate()))})).
		WithPanel(chart("Open now", "Containers in the latest decision. Withheld ones would be victims but for observeOnly.", "short",
			line{"{{state}}", series{name: "preemptd_open_preemptions", labels: "state"}.value()},
			line{"claimed, {{state}}", series{name: "preemptd_claimed_containers", labels: "state"}.value()},
			line{"withheld", ofCluster("preemptd_observed_events").value()})).
		WithPanel(chart("Claimed containers, by selector", "lend hands out free room, and compact makes room by moves. Alternatives are among them.", "short",
			line{"{{selector}}", series{name: "preemptd_selector_claimed_containers", labels: "selector"}.value()},
			line{"as an alternative", ofCluster("preemptd_alternative_claimed_containers").value()}).Span(12)).
		WithPanel(chart("Notices", "Probable mistakes in the last snapshot, and drains that are blocked.", "short",
			line{"{{code}}", series{name: "preemptd_notices", labels: "code"}.value()}).Span(12)).
		WithPanel(chart("Checkpoints, per minute", "Checkpoints that apps reported.", "short",
			line{"checkpoints", perMinute(ofCluster("preemptd_checkpoints_total").rate())})).
		WithPanel(chart("Time to checkpoint", "The mean of what apps reported. A grace should be well above it.", "s",
			line{"mean", ratio(ofCluster("preemptd_checkpoint_seconds_total").rate(), ofCluster("preemptd_checkpoints_total").rate())})).
		WithPanel(chart("Checkpoint traffic", "Bytes that apps reported saving.", "Bps",
			line{"saved", ofCluster("preemptd_checkpoint_bytes_total").rate()}))
}

// addService charts each replica's own series, which do add up.
func addService(b *board) {
	b.WithRow(dashboard.NewRowBuilder("The service, for all clusters")).
		WithPanel(chart("Time of each stage of a round", "Decoding the snapshot, deciding, and storing the decision.", "s",
			line{"{{stage}}, median", quantile(0.5, "preemptd_stage_duration_seconds", "stage")},
			line{"{{stage}}, 99th percentile", quantile(0.99, "preemptd_stage_duration_seconds", "stage")}).Span(12)).
		WithPanel(chart("Requests", "By status code.", "reqps",
			line{"{{code}}", sumBy("code", "rate(preemptd_http_requests_total[$__rate_interval])")}).Span(12)).
		WithPanel(chart("Database errors, per minute", "By replica.", "short",
			line{"{{instance}}", perMinute("rate(preemptd_database_errors_total[$__rate_interval])")})).
		WithPanel(chart("Database connections", "Of all replicas together.", "short",
			line{"{{state}}", sumBy("state", "preemptd_pool_connections")},
			line{"limit", sum("preemptd_pool_max_connections")})).
		WithPanel(chart("Requests waiting for a connection", "The mean number. If it stays above 0, that pool is too small.", "short",
			line{"{{pool}} of {{instance}}", "rate(preemptd_pool_wait_seconds_total[$__rate_interval])"}))
}
