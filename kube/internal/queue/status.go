package queue

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

type status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	standing
}

// standing is how a queue and all those below it fare.
type standing struct {
	Total       amounts            `json:"total,omitzero"`
	Partitions  map[string]amounts `json:"partitions,omitempty"`
	RunningPods int64              `json:"runningPods"`
	WaitingPods int64              `json:"waitingPods"`
	// Unserved counts the waiting pods that have no claim, by reason.
	Unserved map[wire.Reason]int64 `json:"unserved,omitempty"`
	// WaitsUntil is when the first wait that has a known end ends.
	WaitsUntil string   `json:"waitsUntil,omitempty"`
	Notices    []string `json:"notices,omitempty"`
	Summary    summary  `json:"summary,omitzero"`
}

type amounts struct {
	Guaranteed map[string]string `json:"guaranteed,omitempty"`
	Used       map[string]string `json:"used,omitempty"`
	Pending    map[string]string `json:"pending,omitempty"`
	Fair       map[string]string `json:"fair,omitempty"`
}

// summary is for the columns of kubectl, which cannot print a map.
type summary struct {
	Guaranteed string `json:"guaranteed,omitempty"`
	Used       string `json:"used,omitempty"`
	Why        string `json:"why,omitempty"`
}

func standingsOf(snapshot *wire.Snapshot, decision *wire.Decision) map[string]*standing {
	standings, parents := map[string]*standing{}, map[string]string{}
	for _, q := range snapshot.Queues {
		standings[q.Name], parents[q.Name] = &standing{Partitions: map[string]amounts{}, Unserved: map[wire.Reason]int64{}}, q.Parent
	}
	upFrom := func(queue string, visit func(*standing)) {
		for ; standings[queue] != nil; queue = parents[queue] {
			visit(standings[queue])
		}
	}
	for _, app := range snapshot.Apps {
		var running, waiting int64
		for i := range app.Containers {
			if c := &app.Containers[i]; c.TerminatingSince.IsZero() && !translate.IsSharedDevices(app.ID) {
				running++
			}
		}
		for _, request := range app.Requests {
			waiting += request.Count
		}
		upFrom(app.Queue, func(s *standing) { s.RunningPods, s.WaitingPods = s.RunningPods+running, s.WaitingPods+waiting })
	}
	waits := func(queue string, until time.Time) {
		if until.IsZero() {
			return
		}
		// Whole minutes, so that an estimate that moves a little is not written in every round.
		text := until.Add(time.Minute - 1).Truncate(time.Minute).UTC().Format(time.RFC3339)
		upFrom(queue, func(s *standing) { s.WaitsUntil = min(cmp.Or(s.WaitsUntil, text), text) })
	}
	for _, unserved := range decision.Unserved {
		upFrom(unserved.Queue, func(s *standing) { s.Unserved[unserved.Reason] += unserved.Count })
		waits(unserved.Queue, unserved.Until)
	}
	for _, claim := range decision.Claims {
		waits(claim.Queue, claim.ReadyBy)
	}
	for _, event := range decision.Events {
		if event.Type == wire.Warn && event.For != nil {
			waits(event.For.Queue, event.Deadline)
		}
	}
	for _, notice := range decision.Notices {
		if s := standings[notice.Queue]; s != nil {
			s.Notices = append(s.Notices, notice.Message)
		}
	}
	shares := map[string][]wire.Share{}
	for _, share := range decision.Shares {
		shares[share.Queue] = append(shares[share.Queue], share)
	}
	for name, s := range standings {
		s.Total = total(shares[name]...)
		for _, share := range shares[name] {
			if share.Partition != "" {
				s.Partitions[share.Partition] = total(share)
			}
		}
		s.Summary = summary{line(s.Total.Guaranteed, decision.Policy.Governed), line(s.Total.Used, decision.Policy.Governed), commonest(s.Unserved)}
	}
	return standings
}

func total(shares ...wire.Share) amounts {
	sum := func(of func(wire.Share) wire.Resources) map[string]string {
		sums, written := wire.Resources{}, map[string]string{}
		for _, share := range shares {
			for name, amount := range of(share) {
				sums[name] += amount
			}
		}
		for name, amount := range sums {
			if amount > 0 && !strings.HasPrefix(name, translate.RulePrefix) {
				written[name] = config.Quantity(name, amount)
			}
		}
		return written
	}
	return amounts{
		Guaranteed: sum(func(s wire.Share) wire.Resources { return s.Guaranteed }),
		Used:       sum(func(s wire.Share) wire.Resources { return s.Used }),
		Pending:    sum(func(s wire.Share) wire.Resources { return s.Pending }),
		Fair:       sum(func(s wire.Share) wire.Resources { return s.Fair }),
	}
}

// line shows the resources that quotas are about, but for the count of pods, which has its own columns.
func line(quantities map[string]string, governed []string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(quantities)) {
		if slices.Contains(governed, name) && name != string(corev1.ResourcePods) {
			parts = append(parts, name+"="+quantities[name])
		}
	}
	return cmp.Or(strings.Join(parts, ","), "0")
}

func commonest(counts map[wire.Reason]int64) string {
	var most wire.Reason
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		if counts[reason] > counts[most] {
			most = reason
		}
	}
	return string(most)
}
