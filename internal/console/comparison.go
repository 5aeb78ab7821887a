package console

import (
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// A page replays for so long, among so many of a period's newest decisions. The command has no such limits.
const (
	comparingFor  = 20 * time.Second
	mostDecisions = 10_000
)

type comparisonView struct {
	policyForm
	Period period
	Result *comparisonResult
}

type comparisonResult struct {
	*explain.Comparison
	Sums        explain.Totals
	Main        []wire.Unit
	Changes     []field
	Caveat, Why string
}

// comparisonPage lays the fields that differ from the last decision's over the policy of each decision of a period.
func comparisonPage(v *visit) (*page, error) {
	last, err := v.api.Decision(v.ctx, v.cluster.LastDecision.ID)
	if err != nil {
		return nil, err
	}
	view := &comparisonView{policyForm: newPolicyForm(v, last), Period: v.period()}
	result := &page{template: "comparison", status: view.Period.status(), Title: "What if", Tab: "what-if", View: view}
	if !view.Period.Valid() {
		return result, nil
	}
	result.status, err = view.submit(v, func(changes []field, patch wire.PolicyPatch) error {
		query := client.DecisionQuery{ListQuery: client.ListQuery{Scope: view.Period.scope(v.cluster.Cluster), Limit: mostDecisions}, Replayable: true}
		giveUp := time.Now().Add(comparingFor)
		comparison, err := explain.Compare(v.ctx, v.api, query, patch, func(*wire.Replay) bool { return time.Now().Before(giveUp) })
		if err != nil {
			return err
		}
		if comparison.Replayed == 0 {
			return refusal(http.StatusUnprocessableEntity, "No decision of this period still has its snapshot, so nothing was replayed.")
		}
		sums := comparison.Totals()
		view.Result = &comparisonResult{comparison, sums, unit.Main(sums.Units), changes, explain.EachRoundAlone, comparison.Unchanged(patch)}
		return nil
	})
	return result, err
}
