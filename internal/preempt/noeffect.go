package preempt

import (
	"maps"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// noEffect points at settings that were changed from their default, and that nothing in this round can read.
// A setting that is turned off has no effect by design, and gets no notice.
func noEffect(v *round.View, shares share.Shares) (notices []wire.Notice) {
	p, usual := &v.Policy, wire.DefaultPolicy()
	has := func(names ...string) bool {
		return slices.ContainsFunc(p.Selectors, func(name string) bool { return slices.Contains(names, name) })
	}
	note := func(queue string, applies bool, because string, settings ...string) {
		if settings = slices.DeleteFunc(settings, func(name string) bool { return name == "" }); applies && len(settings) > 0 {
			notices = append(notices, wire.Notice{Code: wire.NoticeNoEffect, Queue: queue,
				Message: strings.Join(settings, " and ") + " can have no effect, because " + because + "."})
		}
	}
	allowance := []string{changed("lossAllowance", p.LossAllowance, usual.LossAllowance), changed("urgency", p.Urgency, usual.Urgency)}
	gatherAfter := changed("gatherAfter", p.GatherAfter, usual.GatherAfter)
	waiting := append([]string{changed("patience", p.Patience, 0), changed("maxWait", p.MaxWait, usual.MaxWait),
		gatherAfter, changed("gatherLimit", p.GatherLimit, usual.GatherLimit)}, allowance...)

	note("", !has("fifo", "fifo-balance"), "the chain has no fifo selector",
		changed("damping", p.Damping, usual.Damping), changed("masterReserve", p.MasterReserve, usual.MasterReserve))
	note("", !has("balance", "fifo-balance"), "the chain has no balance selector", changed("balanceGrace", p.BalanceGrace, usual.BalanceGrace))
	note("", !has("intra-queue"), "the chain has no intra-queue", changed("intraQueueOrder", p.IntraQueueOrder, usual.IntraQueueOrder))
	note("", has("priority") && !slices.ContainsFunc(v.Queues, func(q cluster.Queue) bool { return q.Priority != v.Queues[0].Priority }),
		"all queues have the same priority", "the selector priority")
	note("", !has("fit"), "the chain has no fit", changed("reclaimUngoverned", p.ReclaimUngoverned, false))
	note("", has("compact") && !selector.Claims(slices.DeleteFunc(slices.Clone(p.Selectors), func(name string) bool { return name == "compact" })), "no other selector lets a request claim", "the selector compact")
	switch {
	case !selector.Claims(p.Selectors):
		note("", true, "the chain has no claim selector", waiting...)
	case len(v.Requests) > 0 && !slices.ContainsFunc(v.Requests, func(r cluster.Request) bool { return r.PendingSince != cluster.Unset }):
		note("", true, "no request has a pendingSince", waiting...)
	default:
		note("", !slices.ContainsFunc(v.TopDown, func(q int32) bool { return v.Waiting(q).MaxWait > 0 }), "maxWait is 0s", allowance...)
		note("", p.GatherLimit == 0 && !has("compact"), "gatherLimit is 0", gatherAfter)
	}
	governs := slices.ContainsFunc(shares, func(p share.Partition) bool { return p.Governed != 0 })
	note("", has("fit") && len(v.Requests) > 0 && !governs && len(p.Governed) == 0, "no resource is governed", "the selector fit")

	for q := range int32(len(v.Queues)) {
		queue := &v.Queues[q]
		var inherited cluster.Waiting
		if queue.Parent != cluster.None {
			inherited = v.Queues[queue.Parent].Waiting
		}
		note(queue.Name, len(queue.Children) == 0 && v.Waiting(q).MaxWait == 0, "the maxWait of "+queue.Name+" is 0s",
			changed("lossAllowance", queue.Waiting.LossAllowance, inherited.LossAllowance), changed("urgency", queue.Waiting.Urgency, inherited.Urgency))
		for _, name := range slices.Sorted(maps.Keys(queue.Quotas)) {
			partition, exists := slices.BinarySearchFunc(v.Partitions, name, func(p cluster.Partition, name string) int { return strings.Compare(p.Name, name) })
			note(queue.Name, exists && queue.Quotas[name].LendingLimit != nil && shares[partition].KeptBack.Row(q).Held() == 0,
				"it is no less than the guarantee", "the lendingLimit of "+queue.Name)
			note(queue.Name, !exists && name != "", "no node or request is in that partition", "the quota of "+queue.Name+" in partition "+name)
		}
	}
	return notices
}

// changed is the setting's name, unless it has its usual value or is turned off.
func changed[T comparable](name string, value, usual T) string {
	var off T
	if value == usual || value == off {
		return ""
	}
	return name
}
