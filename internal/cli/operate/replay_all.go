package operate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// verdict is the outcome of replaying one decision of many.
type verdict struct {
	ID        int64    `json:"id"`
	Cluster   string   `json:"cluster"`
	Identical bool     `json:"identical"`
	Fields    []string `json:"fields"`
	// These four are the lengths of the lists of a wire.Diff.
	Spared   int `json:"spared"`
	Hit      int `json:"hit"`
	Changed  int `json:"changed"`
	Requests int `json:"requests"`

	RecordedEngineVersion string `json:"recordedEngineVersion"`
	EngineVersion         string `json:"engineVersion"`
}

var verdictLayout = layout[verdict]{columns: "id cluster [identical] spared hit changed requests recordedEngineVersion engineVersion fields"}

// replayAll replays every decision that still has its input. A table lists only
// those that differ. With no whatIf, a difference is an error. So is finding
// nothing to replay, because a check that looked at nothing has not passed.
func (c *replayCommand) replayAll(ctx context.Context, whatIf wire.PolicyPatch) error {
	checking := spell(whatIf) == ""
	var verdicts []verdict
	differing := 0
	query := client.DecisionQuery{ListQuery: c.on(client.ListQuery{Scope: c.scope(), Limit: math.MaxInt}), Changed: c.Changed}
	comparison, err := explain.Compare(ctx, c.service, query, whatIf, func(replay *wire.Replay) bool {
		diff := replay.Diff
		v := verdict{
			ID: replay.Decision.ID, Cluster: replay.Decision.Cluster, Identical: replay.Identical, Fields: diff.Fields,
			Spared: len(diff.Spared), Hit: len(diff.Hit), Changed: len(diff.Changed), Requests: len(diff.Requests),
			RecordedEngineVersion: replay.RecordedEngineVersion, EngineVersion: replay.EngineVersion,
		}
		// A what-if always differs in its policy, so there only the orders count.
		differs := checking && !v.Identical || v.Spared+v.Hit+v.Changed+v.Requests > 0
		if differs {
			differing++
		}
		if differs || !c.forPeople() {
			verdicts = append(verdicts, v)
		}
		return true
	})
	if err != nil {
		return err
	}
	if slices.Reverse(verdicts); !c.Totals {
		writeSheet(&c.operator, verdictLayout, verdicts)
	}
	if comparison.Pruned > 0 {
		c.note("Skipped %s whose input retention has removed.", phrase.Count(comparison.Pruned, "decision"))
	}
	total := phrase.Count(comparison.Replayed, "decision")
	switch {
	case comparison.Replayed == 0:
		return errors.New("there is no decision to replay")
	case checking && differing > 0:
		return fmt.Errorf("%d of %s did not replay as answered", differing, total)
	case c.forPeople() && checking:
		c.say("Replayed %s: all identical.", total)
	case c.forPeople():
		c.say("Replayed %s with %s: %d with other victims, deadlines or claims.", total, spell(whatIf), differing)
		if why := comparison.Unchanged(whatIf); why != "" {
			c.say("%s", why)
		}
		c.tellComparison(comparison)
	case c.Totals && c.JSON:
		c.writeJSON(comparison.Totals())
	case c.Totals:
		totals := comparison.Totals()
		c.writeTotals(totals.Queues, totals.Units)
	}
	return nil
}

func (o *operator) tellComparison(comparison *explain.Comparison) {
	for _, notice := range comparison.Notices {
		o.say("Notice: %s", notice.Message)
	}
	totals := comparison.Totals()
	o.say("")
	if comparison.Shadow {
		o.say("Rounds under observeOnly count what they would have ordered.")
	}
	o.say("Victims are taken for %s under the stored policy, and for %d under the changed one.", phrase.Count(totals.Requests[0], "request"), totals.Requests[1])
	totals.All.Queue = "(all)"
	o.writeTotals(append(totals.Queues, totals.All), unit.Main(totals.Units))
	o.say("")
	o.say(explain.EachRoundAlone)
}

func (o *operator) writeTotals(queues []explain.QueueTotals, units []wire.Unit) {
	header := []string{"cluster", "queue", "victims stored", "victims changed"}
	for _, u := range units {
		header = append(header, u.Name+"-hours stored", u.Name+"-hours changed")
	}
	var rows [][]string
	for _, q := range queues {
		row := []string{q.Cluster, q.Queue, fmt.Sprint(q.Victims[0]), fmt.Sprint(q.Victims[1])}
		for _, u := range units {
			row = append(row, o.cell("", q.Lost[0][u.Resource]), o.cell("", q.Lost[1][u.Resource]))
		}
		rows = append(rows, row)
	}
	o.writeGrid(header, rows)
}
