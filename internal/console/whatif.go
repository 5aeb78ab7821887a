package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

// field is one setting of the policy in the what-if form.
type field struct {
	Name, Help string
	Options    []string

	// Was is the decision's own value. If nobody stated that, it is empty and Adaptive tells it, so that whatever is typed is a change.
	Was, Adaptive, Value, Problem string
}

// commonFields is how many of policyFields the form shows unfolded.
const commonFields = 6

var policyFields = []field{
	{Name: "selectors", Help: "In order, from " + strings.Join(selector.Names(), ", ")},
	{Name: "lossAllowance", Help: "The work that a claim may destroy at once, for its own size"},
	{Name: "urgency", Help: "The allowance grows by this many times the wait"},
	{Name: "maxWait", Help: "The longest wait for cheaper room. One that is stated is kept to the letter"},
	{Name: "grace", Help: "From warning to kill"},
	{Name: "minRuntime", Help: "Younger containers are not victims"},
	{Name: "victimOrder", Options: []string{wire.OrderCost, wire.OrderRank}, Help: "Whether cost or priority decides which queue pays"},
	{Name: "gatherAfter", Help: "How long a request waits before room is gathered for it"},
	{Name: "gatherLimit", Help: "The most of a partition's nodes that gather at once"},
	{Name: "usageHalfLife", Help: "How fast past usage is forgotten; 0s keeps none"},
	{Name: "reclaimUngoverned", Options: []string{"false", "true"}, Help: "Whether a guarantee shields containers that hold nothing governed"},
	{Name: "patience", Help: "How long a request waits before it may take victims"},
	{Name: "tolerance", Help: "A queue this fraction over its guarantee is left alone"},
	{Name: "roundLimit", Help: "The most of a partition that is taken at once"},
	{Name: "balanceGrace", Help: "The grace of balance and fifo-balance"},
	{Name: "opportunisticGrace", Help: "The grace of opportunistic containers"},
	{Name: "maxGrace", Help: "The most grace that an app can ask for"},
	{Name: "governed", Help: "The resources that quotas are about"},
	{Name: "damping", Help: "The fraction of the excess that fifo takes"},
	{Name: "masterReserve", Help: "fifo keeps masters within this fraction of the guarantee"},
	{Name: "intraQueueOrder", Options: []string{wire.OrderPriority, wire.OrderUser}, Help: "Who yields inside a queue"},
	{Name: "executionPolicy", Options: []string{wire.ExecutionGuaranteed, wire.ExecutionShare}, Help: "Whether work beyond a fair share is opportunistic"},
	{Name: "stuckAfter", Help: "How long a kill or a ready claim is waited for"},
	{Name: "maxGap", Help: "A longer silence restarts every warning"},
	{Name: "backoff", Help: "The pause for an app that does not use its room"},
	{Name: "observeOnly", Options: []string{"false", "true"}, Help: "Decide and record, order nothing"},
}

// policyForm is a policy to change.
type policyForm struct {
	fields       []field
	Common, Rare []field
	// Unfolded is set when one of Rare is changed.
	Unfolded bool
	Problem  string
}

type whatIfView struct {
	policyForm
	Head   decisionHead
	Result *whatIfResult
}

type whatIfResult struct {
	*wire.Replay
	Unchanged     string
	Changes       []field
	Notices       []wire.Notice
	Before, After harm
	Spared, Hit   list[wire.Event]
	Changed       list[wire.EventChange]
	Requests      list[wire.RequestChange]
}

// harm sums a decision's victims, ordered or withheld, and what they make room for.
type harm struct{ Victims, LostSeconds, Claimed int64 }

func whatIfPage(v *visit) (*page, error) {
	head, err := readDecision(v, "what-if")
	if err != nil {
		return nil, err
	}
	view := &whatIfView{policyForm: newPolicyForm(v, head.Decision), Head: head}
	p := head.page("whatif", view)
	p.status, err = view.submit(v, func(changes []field, patch wire.PolicyPatch) error {
		replayed, err := v.api.Replay(v.ctx, head.ID, patch)
		if err != nil {
			return err
		}
		diff := replayed.Diff
		view.Result = &whatIfResult{
			Replay: replayed, Unchanged: explain.Unchanged(replayed, patch), Changes: changes, Notices: explain.NewNotices(replayed), Before: harmOf(head.Decision), After: harmOf(&replayed.Decision),
			Spared: pageOf(v, "spared", diff.Spared), Hit: pageOf(v, "hit", diff.Hit),
			Changed: pageOf(v, "changed", diff.Changed), Requests: pageOf(v, "requests", diff.Requests),
		}
		return nil
	})
	return p, err
}

// newPolicyForm gives a field that was left empty the policy's own value.
func newPolicyForm(v *visit, decision *wire.Decision) policyForm {
	was, fields := setting.Of(decision.Policy), slices.Clone(policyFields)
	for i := range fields {
		f := &fields[i]
		if f.Was, _ = setting.Find(was, f.Name); slices.Contains(decision.Adaptive, f.Name) {
			f.Was, f.Adaptive = "", setting.Adaptive(f.Name, f.Was)
		}
		f.Value = cmp.Or(strings.TrimSpace(v.query.Get(f.Name)), f.Was)
	}
	rare := fields[commonFields:]
	return policyForm{fields: fields, Common: fields[:commonFields], Rare: rare, Unfolded: len(changedFields(rare)) > 0}
}

func changedFields(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.Value == f.Was })
}

// submit calls replay if the form was sent, and returns the page's status. It keeps the faults that the form can show.
func (f *policyForm) submit(v *visit, replay func(changes []field, patch wire.PolicyPatch) error) (int, error) {
	// A replay is a whole round's work, so another site's link only fills the form.
	if !v.query.Has("replay") || fromAnotherSite(v.request) {
		return http.StatusOK, nil
	}
	changes := changedFields(f.fields)
	patch, err := patchOf(changes)
	if err == nil {
		err = replay(changes, patch)
	}
	switch statusOf(err) {
	case http.StatusGone:
		f.Problem = "This decision's snapshot has been pruned, so it can no longer be replayed."
	case http.StatusUnprocessableEntity:
		f.Problem = markFaults(f.fields, problemOf(err))
	default:
		return http.StatusOK, err
	}
	return statusOf(err), nil
}

// patchOf leaves judging the values to the API's own decoder, whose faults name the field.
func patchOf(changes []field) (wire.PolicyPatch, error) {
	values := map[string]string{}
	for _, f := range changes {
		values[f.Name] = f.Value
	}
	patch, err := setting.Parse(values)
	if invalid, ok := errors.AsType[*cluster.InvalidError](err); ok {
		err = &client.Error{Problem: wire.Problem{Status: http.StatusUnprocessableEntity, Errors: invalid.Faults}}
	} else if err != nil {
		err = refusal(http.StatusUnprocessableEntity, err.Error())
	}
	return patch, err
}

// markFaults puts each fault beside its field, and returns what to say above the form.
func markFaults(fields []field, problem wire.Problem) string {
	for _, fault := range problem.Errors {
		name, _, _ := strings.Cut(strings.TrimPrefix(fault.Pointer, "/"), "/")
		if i := slices.IndexFunc(fields, func(f field) bool { return f.Name == name }); i >= 0 {
			fields[i].Problem = fault.Detail
		}
	}
	return cmp.Or(problem.Detail, "Nothing was replayed. Correct the marked settings.")
}

func harmOf(decision *wire.Decision) (h harm) {
	for _, event := range slices.Concat(decision.Events, decision.Observed) {
		if event.Type != wire.Cancel {
			h.Victims++
			h.LostSeconds += event.LostSeconds
		}
	}
	for _, claim := range decision.Claims {
		h.Claimed += claim.Count
	}
	return h
}
