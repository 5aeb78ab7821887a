package client

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/preemptd/preemptd/wire"
)

// WhoAmI describes the client's token.
func (c *Client) WhoAmI(ctx context.Context) (*wire.Identity, error) {
	return fetch[wire.Identity](ctx, c, call{method: http.MethodGet, path: []string{"whoami"}})
}

// IssueViewerToken makes a token that reads what the client's can, for 12 hours at most.
func (c *Client) IssueViewerToken(ctx context.Context) (*wire.IssuedToken, error) {
	return fetch[wire.IssuedToken](ctx, c, call{method: http.MethodPost, path: []string{"viewer-tokens"}, once: true})
}

// Clusters lists the clusters that the token may see, by name.
func (c *Client) Clusters(ctx context.Context, query ListQuery) (*wire.Page[wire.ClusterSummary], error) {
	return readOperatorList[wire.ClusterSummary](ctx, c, "clusters", query.with(filters{}))
}

// Decisions lists summaries of decisions.
func (c *Client) Decisions(ctx context.Context, query DecisionQuery) (*wire.Page[wire.DecisionSummary], error) {
	return readOperatorList[wire.DecisionSummary](ctx, c, "decisions", query.with(filters{"changed": query.Changed, "replayable": query.Replayable}))
}

// Decision returns a decision as it was answered.
func (c *Client) Decision(ctx context.Context, id int64) (*wire.Decision, error) {
	return fetch[wire.Decision](ctx, c, call{method: http.MethodGet, path: decisionPath(id)})
}

// DecisionSnapshot returns the JSON that a decision was made from. Once
// retention has removed it, the [Error] has the status 410.
func (c *Client) DecisionSnapshot(ctx context.Context, id int64) (json.RawMessage, error) {
	var snapshot json.RawMessage
	err := c.do(ctx, call{method: http.MethodGet, path: append(decisionPath(id), "snapshot"), into: &snapshot})
	return snapshot, err
}

// Replay decides a stored round again, with whatIf laid over its policy, and writes nothing.
func (c *Client) Replay(ctx context.Context, id int64, whatIf wire.PolicyPatch) (*wire.Replay, error) {
	return fetch[wire.Replay](ctx, c, call{
		method: http.MethodPost, path: append(decisionPath(id), "replay"), body: wire.ReplayRequest{Policy: whatIf},
	})
}

// Preemptions lists preemptions.
func (c *Client) Preemptions(ctx context.Context, query PreemptionQuery) (*wire.Page[wire.Preemption], error) {
	return readOperatorList[wire.Preemption](ctx, c, "preemptions", query.with(filters{
		"queue": query.Queue, "app": query.App, "container": query.Container,
		"forApp": query.ForApp, "state": query.State,
	}))
}

// ShadowPreemptions lists the victims that observeOnly withheld, each once.
func (c *Client) ShadowPreemptions(ctx context.Context, query ShadowQuery) (*wire.Page[wire.ShadowPreemption], error) {
	return readOperatorList[wire.ShadowPreemption](ctx, c, "shadow-preemptions", query.with(filters{
		"queue": query.Queue, "app": query.App, "container": query.Container,
		"forApp": query.ForApp, "state": query.State,
	}))
}

// Claims lists the claims that had victims.
func (c *Client) Claims(ctx context.Context, query ClaimQuery) (*wire.Page[wire.ClaimRecord], error) {
	return readOperatorList[wire.ClaimRecord](ctx, c, "claims", query.with(filters{
		"queue": query.Queue, "app": query.App, "state": query.State,
	}))
}

// Checkpoints lists checkpoint records, forgotten ones included.
func (c *Client) Checkpoints(ctx context.Context, query CheckpointQuery) (*wire.Page[wire.CheckpointRecord], error) {
	return readOperatorList[wire.CheckpointRecord](ctx, c, "checkpoints", query.with(filters{"app": query.App, "task": query.Task}))
}

// Waiting says why pending containers have not started, with one item for each
// cluster whose latest decision names some that match.
func (c *Client) Waiting(ctx context.Context, query WaitingQuery) ([]wire.Waiting, error) {
	page, err := readOperatorList[wire.Waiting](ctx, c, "waiting", filters{
		"cluster": query.Cluster, "queue": query.Queue, "app": query.App, "request": query.Request,
	})
	if err != nil {
		return nil, err
	}
	return page.Items, nil
}

// Report sums up a period.
func (c *Client) Report(ctx context.Context, query ReportQuery) (*wire.Report, error) {
	return fetch[wire.Report](ctx, c, call{method: http.MethodGet, path: []string{"report"}, query: query.with(filters{"step": query.Step})})
}

// Cost says who lost work in a period, and for whom.
func (c *Client) Cost(ctx context.Context, query CostQuery) (*wire.Cost, error) {
	return fetch[wire.Cost](ctx, c, call{method: http.MethodGet, path: []string{"clusters", query.Cluster, "cost"}, query: query.period(filters{
		"by": query.By, "queue": query.Queue, "app": query.App, "resource": query.Resource, "limit": query.Limit, "shadow": query.Shadow,
		"partition": query.Partition,
	})})
}

// Usage says what queues used, were guaranteed and waited for over a period.
func (c *Client) Usage(ctx context.Context, query UsageQuery) (*wire.Usage, error) {
	return fetch[wire.Usage](ctx, c, call{method: http.MethodGet, path: []string{"clusters", query.Cluster, "usage"}, query: query.period(filters{
		"queue": query.Queue, "step": query.Step,
	})})
}

// Names finds the ids that someone may mean by name, in one cluster or, if that is empty, in all.
func (c *Client) Names(ctx context.Context, cluster, name string) ([]wire.Name, error) {
	page, err := readOperatorList[wire.Name](ctx, c, "names", filters{"cluster": cluster, "name": name})
	if err != nil {
		return nil, err
	}
	return page.Items, nil
}

// Overrides returns the operator's overrides of a cluster's policy.
func (c *Client) Overrides(ctx context.Context, cluster string) (*wire.PolicyPatch, error) {
	return fetch[wire.PolicyPatch](ctx, c, call{method: http.MethodGet, path: overridesPath(cluster)})
}

// SetOverrides replaces all of a cluster's overrides. The reason, which may be
// empty, goes to the audit trail.
func (c *Client) SetOverrides(ctx context.Context, cluster string, overrides wire.PolicyPatch, reason string) (*wire.PolicyPatch, error) {
	return fetch[wire.PolicyPatch](ctx, c, call{
		method: http.MethodPut, path: overridesPath(cluster), query: filters{"reason": reason}, body: overrides,
	})
}

// EditOverrides changes some overrides in one step, so that it cannot undo
// what another operator sets at the same time. It returns them all.
func (c *Client) EditOverrides(ctx context.Context, cluster string, edit wire.OverridesEdit, reason string) (*wire.PolicyPatch, error) {
	return fetch[wire.PolicyPatch](ctx, c, call{
		method: http.MethodPatch, path: overridesPath(cluster), query: filters{"reason": reason}, body: edit,
	})
}

// PolicyChanges lists the changes made to overrides.
func (c *Client) PolicyChanges(ctx context.Context, query ListQuery) (*wire.Page[wire.PolicyChange], error) {
	return readOperatorList[wire.PolicyChange](ctx, c, "policy-changes", query.with(filters{}))
}

func decisionPath(id int64) []string { return []string{"decisions", strconv.FormatInt(id, 10)} }

func overridesPath(cluster string) []string { return []string{"clusters", cluster, "policy"} }

func readOperatorList[T any](ctx context.Context, c *Client, name string, query filters) (*wire.Page[T], error) {
	return fetch[wire.Page[T]](ctx, c, call{method: http.MethodGet, path: []string{name}, query: query})
}
