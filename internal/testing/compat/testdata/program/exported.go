package main

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// This file uses every name that the first release exported, with its type.

func zero[T any]() (value T) { return value }

// key holds for the types that could be compared, or be the keys of a map.
func key[T comparable](value T) T { return value }

var constantsHold = []bool{
	client.DefaultAttemptTimeout == time.Duration(60000000000),
	client.DefaultAttempts == 4,
	wire.ActionCheckpoint == wire.ActionType("checkpoint"),
	wire.ActionNone == wire.ActionType("none"),
	wire.ActionRelease == wire.ActionType("release"),
	wire.Cancel == wire.EventType("cancel"),
	wire.ClaimDropped == wire.ClaimState("dropped"),
	wire.ClaimMet == wire.ClaimState("met"),
	wire.ClaimReady == wire.ClaimState("ready"),
	wire.ClaimWaiting == wire.ClaimState("waiting"),
	wire.ExecutionGuaranteed == "guaranteed",
	wire.ExecutionShare == "share",
	wire.GangIncomplete == wire.Reason("gang_incomplete"),
	wire.Guaranteed == wire.ExecutionType("guaranteed"),
	wire.InBackoff == wire.Reason("backoff"),
	wire.Kill == wire.EventType("kill"),
	wire.MinRuntime == wire.Reason("min_runtime"),
	wire.NeverFits == wire.Reason("never_fits"),
	wire.NoRoom == wire.Reason("no_room"),
	wire.NotPreempting == wire.Reason("not_preempting"),
	wire.NoticeGuaranteesScaled == wire.NoticeCode("guarantees_scaled"),
	wire.NoticeMissingGuarantee == wire.NoticeCode("missing_guarantee"),
	wire.NoticeUnknownResource == wire.NoticeCode("unknown_resource"),
	wire.NoticeWarningsRestarted == wire.NoticeCode("warnings_restarted"),
	wire.OnPreemptCheckpoint == wire.OnPreempt("checkpoint"),
	wire.OnPreemptKill == wire.OnPreempt("kill"),
	wire.OnPreemptNoop == wire.OnPreempt("noop"),
	wire.Opportunistic == wire.ExecutionType("opportunistic"),
	wire.OrderPriority == "priority",
	wire.OrderUser == "user",
	wire.OutcomeCompleted == wire.OutcomeType("completed"),
	wire.OutcomeFailed == wire.OutcomeType("failed"),
	wire.OutcomePreempted == wire.OutcomeType("preempted"),
	wire.OverBudget == wire.Reason("budget"),
	wire.OverMax == wire.Reason("over_max"),
	wire.OverShare == wire.Reason("over_share"),
	wire.PreemptionCancelled == wire.PreemptionState("cancelled"),
	wire.PreemptionKilled == wire.PreemptionState("killed"),
	wire.PreemptionReleased == wire.PreemptionState("released"),
	wire.PreemptionWarned == wire.PreemptionState("warned"),
	wire.ProblemNoCheckpoint == "urn:preemptd:no-checkpoint",
	wire.RoundLimit == wire.Reason("round_limit"),
	wire.StateQueued == wire.ContainerState("queued"),
	wire.StateReserved == wire.ContainerState("reserved"),
	wire.StateRunning == wire.ContainerState("running"),
	wire.Unreserve == wire.EventType("unreserve"),
	wire.Warn == wire.EventType("warn"),
}

var (
	_ func(time.Duration) client.Moment                                                        = client.Ago
	_ func(context.Context) (*wire.Message, error)                                             = new(client.App).Message
	_ func(context.Context, string) (wire.Heartbeat, error)                                    = new(client.App).Heartbeat
	_ func(context.Context, string) error                                                      = new(client.App).Offer
	_ func(context.Context, string, wire.Outcome) error                                        = new(client.App).ReportOutcome
	_ func(context.Context, string, wire.Checkpoint) (*wire.CheckpointRecord, error)           = new(client.App).RecordCheckpoint
	_ func(context.Context, string) (*wire.CheckpointRecord, error)                            = new(client.App).Checkpoint
	_ func(context.Context, string) error                                                      = new(client.App).ForgetCheckpoint
	_ func(context.Context, time.Duration) (*wire.IssuedToken, error)                          = new(client.App).IssueToken
	_ func(time.Time) client.Moment                                                            = client.At
	_ func(string, string) *client.App                                                         = new(client.Client).App
	_ func(context.Context, *wire.Snapshot) (*wire.Decision, error)                            = new(client.Client).Decide
	_ func(context.Context, *wire.Snapshot) (*wire.Decision, error)                            = new(client.Client).DryRun
	_ func(context.Context, client.ListQuery) (*wire.Page[wire.ClusterSummary], error)         = new(client.Client).Clusters
	_ func(context.Context, client.DecisionQuery) (*wire.Page[wire.DecisionSummary], error)    = new(client.Client).Decisions
	_ func(context.Context, int64) (*wire.Decision, error)                                     = new(client.Client).Decision
	_ func(context.Context, int64) (json.RawMessage, error)                                    = new(client.Client).DecisionSnapshot
	_ func(context.Context, int64, wire.PolicyPatch) (*wire.Replay, error)                     = new(client.Client).Replay
	_ func(context.Context, client.PreemptionQuery) (*wire.Page[wire.Preemption], error)       = new(client.Client).Preemptions
	_ func(context.Context, client.ClaimQuery) (*wire.Page[wire.ClaimRecord], error)           = new(client.Client).Claims
	_ func(context.Context, client.CheckpointQuery) (*wire.Page[wire.CheckpointRecord], error) = new(client.Client).Checkpoints
	_ func(context.Context, client.WaitingQuery) ([]wire.Waiting, error)                       = new(client.Client).Waiting
	_ func(context.Context, client.ReportQuery) (*wire.Report, error)                          = new(client.Client).Report
	_ func(context.Context, string) (*wire.PolicyPatch, error)                                 = new(client.Client).Overrides
	_ func(context.Context, string, wire.PolicyPatch, string) (*wire.PolicyPatch, error)       = new(client.Client).SetOverrides
	_ func(context.Context, string, wire.OverridesEdit, string) (*wire.PolicyPatch, error)     = new(client.Client).EditOverrides
	_ func(context.Context, client.ListQuery) (*wire.Page[wire.PolicyChange], error)           = new(client.Client).PolicyChanges
	_ error                                                                                    = client.ErrNoCheckpoint
	_ func() string                                                                            = new(client.Error).Error
	_ func() bool                                                                              = new(client.Error).Temporary
	_ func(string, ...client.Option) (*client.Client, error)                                   = client.New
	_ func(time.Duration) client.Option                                                        = client.WithAttemptTimeout
	_ func(int) client.Option                                                                  = client.WithAttempts
	_ func(*http.Client) client.Option                                                         = client.WithHTTPClient
	_ func(string) client.Option                                                               = client.WithToken
	_ func() wire.Policy                                                                       = wire.DefaultPolicy
	_ func() string                                                                            = new(wire.Duration).String
	_ func() ([]byte, error)                                                                   = new(wire.Duration).MarshalText
	_ func([]byte) error                                                                       = new(wire.Duration).UnmarshalText
	_ func(wire.PolicyPatch, wire.PolicyPatch) wire.Policy                                     = wire.EffectivePolicy
	_ func(wire.PolicyPatch) wire.Policy                                                       = new(wire.Policy).With
)

var (
	_ = key(client.App{})
	_ = key(client.CheckpointQuery{ListQuery: zero[client.ListQuery](), App: zero[string](), Task: zero[string]()})
	_ = key(client.ClaimQuery{ListQuery: zero[client.ListQuery](), Queue: zero[string](), App: zero[string](), State: zero[wire.ClaimState]()})
	_ = client.Client{}
	_ = key(client.DecisionQuery{ListQuery: zero[client.ListQuery](), Changed: zero[bool]()})
	_ = client.Error{Problem: zero[wire.Problem](), RetryAfter: zero[time.Duration]()}
	_ = key(client.ListQuery{Scope: zero[client.Scope](), Limit: zero[int](), Cursor: zero[string]()})
	_ = key(client.Moment{})
	_ = client.Option(zero[func(*client.Client)]())
	_ = key(client.PreemptionQuery{
		ListQuery: zero[client.ListQuery](), Queue: zero[string](), App: zero[string](), Container: zero[string](),
		ForApp: zero[string](), State: zero[wire.PreemptionState](),
	})
	_ = key(client.ReportQuery{Scope: zero[client.Scope](), Step: zero[time.Duration]()})
	_ = key(client.Scope{Cluster: zero[string](), Since: zero[client.Moment](), Until: zero[client.Moment]()})
	_ = key(client.WaitingQuery{Cluster: zero[string](), Queue: zero[string](), App: zero[string](), Request: zero[string]()})
	_ = key(wire.Action{Container: zero[string](), Action: zero[wire.ActionType](), Deadline: zero[time.Time]()})
	_ = wire.ActionType(zero[string]())
	_ = wire.App{
		ID: zero[string](), Queue: zero[string](), Grace: zero[wire.Duration](), User: zero[string](), Priority: zero[int64](),
		SubmittedAt: zero[time.Time](), MinContainers: zero[int64](), OnPreempt: zero[wire.OnPreempt](),
		Containers: zero[[]wire.Container](), Requests: zero[[]wire.Request](),
	}
	_ = key(wire.Budget{Name: zero[string](), Allowed: zero[int64]()})
	_ = key(wire.Checkpoint{CheckpointID: zero[string](), Bytes: zero[int64](), DurationMs: zero[int64](), TakenAt: zero[time.Time]()})
	_ = key(wire.CheckpointRecord{
		Cluster: zero[string](), App: zero[string](), Task: zero[string](), Checkpoint: zero[wire.Checkpoint](),
		RecordedAt: zero[time.Time](), ForgottenAt: zero[time.Time](),
	})
	_ = wire.Claim{
		App: zero[string](), Request: zero[string](), Queue: zero[string](), Node: zero[string](), Count: zero[int64](),
		Selector: zero[string](), Victims: zero[[]string](), Ready: zero[int64](),
	}
	_ = wire.ClaimRecord{
		Cluster: zero[string](), App: zero[string](), Request: zero[string](), Queue: zero[string](), Node: zero[string](),
		Count: zero[int64](), Selector: zero[string](), Victims: zero[[]string](), State: zero[wire.ClaimState](),
		RecordedAt: zero[time.Time](), OpenedAt: zero[time.Time](), ReadyAt: zero[time.Time](), ClosedAt: zero[time.Time](),
		OpenedDecision: zero[int64](), ClosedDecision: zero[int64](),
	}
	_ = wire.ClaimState(zero[string]())
	_ = key(wire.Claimant{Queue: zero[string](), App: zero[string](), Request: zero[string]()})
	_ = wire.ClusterSummary{
		Cluster: zero[string](), LastDecision: zero[*wire.DecisionSummary](), Open: zero[wire.OpenCounts](),
		Overrides: zero[wire.PolicyPatch](),
	}
	_ = wire.Container{
		ID: zero[string](), Node: zero[string](), Resources: zero[wire.Resources](), StartedAt: zero[time.Time](),
		Priority: zero[int64](), Master: zero[bool](), Protected: zero[bool](), Budget: zero[string](),
		State: zero[wire.ContainerState](), ExecutionType: zero[wire.ExecutionType](), TerminatingSince: zero[time.Time](),
		TerminationGrace: zero[wire.Duration](), Task: zero[string](), Checkpointable: zero[bool](),
		CheckpointedAt: zero[time.Time](),
	}
	_ = wire.ContainerState(zero[string]())
	_ = wire.Decision{
		ID: zero[int64](), Cluster: zero[string](), Time: zero[time.Time](), ValidUntil: zero[time.Time](),
		Policy: zero[wire.Policy](), Notices: zero[[]wire.Notice](), Shares: zero[[]wire.Share](), Events: zero[[]wire.Event](),
		Claims: zero[[]wire.Claim](), Unserved: zero[[]wire.Unserved](), Messages: zero[[]wire.Message](),
		ExecutionTypes: zero[[]wire.ExecutionCount](), Promotions: zero[[]string](), Observed: zero[[]wire.Event](),
	}
	_ = key(wire.DecisionSummary{
		ID: zero[int64](), Cluster: zero[string](), Time: zero[time.Time](), RecordedAt: zero[time.Time](),
		Changed: zero[bool](), ObserveOnly: zero[bool](), NewEvents: zero[wire.EventCounts](), Observed: zero[int64](),
		Claims: zero[int64](), Unserved: zero[int64](), EngineVersion: zero[string](), Replayable: zero[bool](),
	})
	_ = wire.Diff{
		Fields: zero[[]string](), Spared: zero[[]wire.Event](), Hit: zero[[]wire.Event](), Changed: zero[[]wire.EventChange](),
		Requests: zero[[]wire.RequestChange](),
	}
	_ = wire.Duration(zero[int64]())
	_ = wire.Event{
		Type: zero[wire.EventType](), Container: zero[string](), App: zero[string](), Queue: zero[string](),
		Node: zero[string](), Resources: zero[wire.Resources](), Selector: zero[string](), Message: zero[string](),
		LostSeconds: zero[int64](), Repeat: zero[bool](), Deadline: zero[time.Time](), For: zero[*wire.Claimant](),
		Stuck: zero[bool](),
	}
	_ = wire.EventChange{Before: zero[wire.Event](), After: zero[wire.Event]()}
	_ = key(wire.EventCounts{Warn: zero[int64](), Kill: zero[int64](), Cancel: zero[int64](), Unreserve: zero[int64]()})
	_ = wire.EventType(zero[string]())
	_ = key(wire.ExecutionCount{App: zero[string](), Request: zero[string](), Guaranteed: zero[int64](), Opportunistic: zero[int64]()})
	_ = wire.ExecutionType(zero[string]())
	_ = key(wire.Fault{Pointer: zero[string](), Detail: zero[string]()})
	_ = key(wire.Figures{
		Preemptions: zero[int64](), Warned: zero[int64](), Killed: zero[int64](), Released: zero[int64](),
		Cancelled: zero[int64](), WorkLost: zero[float64](), WorkSaved: zero[float64](), LostSeconds: zero[int64](),
		SavedSeconds: zero[int64](), Claims: zero[int64](), ClaimsMet: zero[int64](), ClaimsDropped: zero[int64](),
		MetRatio: zero[*float64](), MeanReadySeconds: zero[*float64](),
	})
	_ = wire.Fungible{Resources: zero[wire.Resources](), Containers: zero[[]string]()}
	_ = key(wire.Heartbeat{Preempted: zero[bool](), Action: zero[wire.ActionType](), Deadline: zero[time.Time]()})
	_ = key(wire.IssuedToken{ID: zero[int64](), Token: zero[string](), ExpiresAt: zero[time.Time]()})
	_ = wire.Message{
		App: zero[string](), Deadline: zero[time.Time](), Strict: zero[[]string](), Fungible: zero[wire.Fungible](),
		Actions: zero[[]wire.Action](),
	}
	_ = wire.Node{
		ID: zero[string](), Capacity: zero[wire.Resources](), Partition: zero[string](), Labels: zero[map[string]string](),
		Unschedulable: zero[bool](),
	}
	_ = key(wire.Notice{Code: zero[wire.NoticeCode](), Queue: zero[string](), Message: zero[string]()})
	_ = wire.NoticeCode(zero[string]())
	_ = wire.OnPreempt(zero[string]())
	_ = key(wire.OpenCounts{Warned: zero[int64](), Killed: zero[int64](), Claims: zero[int64]()})
	_ = key(wire.Outcome{Outcome: zero[wire.OutcomeType](), Task: zero[string]()})
	_ = wire.OutcomeType(zero[string]())
	_ = wire.OverridesEdit{Set: zero[wire.PolicyPatch](), Unset: zero[[]string]()}
	_ = wire.Page[int]{Items: zero[[]int](), Next: zero[string]()}
	_ = wire.Policy{
		Selectors: zero[[]string](), Grace: zero[wire.Duration](), BalanceGrace: zero[wire.Duration](),
		OpportunisticGrace: zero[wire.Duration](), MaxGrace: zero[wire.Duration](), Patience: zero[wire.Duration](),
		Governed: zero[[]string](), RoundLimit: zero[float64](), Tolerance: zero[float64](), Damping: zero[float64](),
		MasterReserve: zero[float64](), MinRuntime: zero[wire.Duration](), IntraQueueOrder: zero[string](),
		ExecutionPolicy: zero[string](), StuckAfter: zero[wire.Duration](), MaxGap: zero[wire.Duration](),
		Backoff: zero[wire.Duration](), ObserveOnly: zero[bool](),
	}
	_ = wire.PolicyChange{
		ID: zero[int64](), Cluster: zero[string](), RecordedAt: zero[time.Time](), Actor: zero[string](), Reason: zero[string](),
		Before: zero[wire.PolicyPatch](), After: zero[wire.PolicyPatch](),
	}
	_ = wire.PolicyPatch{
		Selectors: zero[[]string](), Grace: zero[*wire.Duration](), BalanceGrace: zero[*wire.Duration](),
		OpportunisticGrace: zero[*wire.Duration](), MaxGrace: zero[*wire.Duration](), Patience: zero[*wire.Duration](),
		Governed: zero[[]string](), RoundLimit: zero[*float64](), Tolerance: zero[*float64](), Damping: zero[*float64](),
		MasterReserve: zero[*float64](), MinRuntime: zero[*wire.Duration](), IntraQueueOrder: zero[*string](),
		ExecutionPolicy: zero[*string](), StuckAfter: zero[*wire.Duration](), MaxGap: zero[*wire.Duration](),
		Backoff: zero[*wire.Duration](), ObserveOnly: zero[*bool](),
	}
	_ = wire.Preemption{
		Cluster: zero[string](), Container: zero[string](), App: zero[string](), Queue: zero[string](), Node: zero[string](),
		Partition: zero[string](), Resources: zero[wire.Resources](), State: zero[wire.PreemptionState](),
		Type: zero[wire.EventType](), Selector: zero[string](), Message: zero[string](), CancelMessage: zero[string](),
		For: zero[*wire.Claimant](), Deadline: zero[time.Time](), Stuck: zero[bool](), Outcome: zero[wire.OutcomeType](),
		LostSeconds: zero[int64](), AgeSeconds: zero[int64](), Size: zero[float64](), RecordedAt: zero[time.Time](),
		OpenedAt: zero[time.Time](), KilledAt: zero[time.Time](), ClosedAt: zero[time.Time](), OpenedDecision: zero[int64](),
		KilledDecision: zero[int64](), ClosedDecision: zero[int64](),
	}
	_ = wire.PreemptionState(zero[string]())
	_ = wire.Problem{Type: zero[string](), Title: zero[string](), Status: zero[int](), Detail: zero[string](), Errors: zero[[]wire.Fault]()}
	_ = wire.Queue{
		Name: zero[string](), Parent: zero[string](), Quota: zero[wire.Quota](), Partitions: zero[map[string]wire.Quota](),
		Weight: zero[*float64](), Priority: zero[int64](), Protected: zero[*bool](), MinRuntime: zero[*wire.Duration](),
		Fence: zero[bool](),
	}
	_ = key(wire.QueueReport{Cluster: zero[string](), Queue: zero[string](), Figures: zero[wire.Figures]()})
	_ = wire.Quota{
		Guaranteed: zero[wire.Resources](), GuaranteedPercent: zero[*float64](), Max: zero[wire.Resources](),
		MaxPercent: zero[*float64](),
	}
	_ = wire.Reason(zero[string]())
	_ = wire.Replay{
		Identical: zero[bool](), Decision: zero[wire.Decision](), Diff: zero[wire.Diff](), EngineVersion: zero[string](),
		RecordedEngineVersion: zero[string](),
	}
	_ = wire.ReplayRequest{Policy: zero[wire.PolicyPatch]()}
	_ = wire.Report{
		Since: zero[time.Time](), Until: zero[time.Time](), Total: zero[wire.Figures](), Queues: zero[[]wire.QueueReport](),
		Takings: zero[[]wire.Taking](), Timeline: zero[[]wire.TimeBucket](),
	}
	_ = wire.Request{
		ID: zero[string](), Resources: zero[wire.Resources](), Count: zero[int64](), Partition: zero[string](),
		NodeSelector: zero[map[string]string](), Nodes: zero[[]string](), Master: zero[bool](), PendingSince: zero[time.Time](),
		NoPreempt: zero[bool](),
	}
	_ = key(wire.RequestChange{Claimant: zero[wire.Claimant](), Before: zero[int64](), After: zero[int64]()})
	_ = wire.Resources(zero[map[string]int64]())
	_ = wire.Share{
		Queue: zero[string](), Parent: zero[string](), Partition: zero[string](), Guaranteed: zero[wire.Resources](),
		Used: zero[wire.Resources](), Pending: zero[wire.Resources](), Ideal: zero[wire.Resources](),
		Fair: zero[wire.Resources](),
	}
	_ = wire.Snapshot{
		Cluster: zero[string](), Time: zero[time.Time](), Epoch: zero[int64](), Applied: zero[*int64](),
		Policy: zero[wire.PolicyPatch](), Queues: zero[[]wire.Queue](), Nodes: zero[[]wire.Node](),
		Capacity: zero[wire.Resources](), Apps: zero[[]wire.App](), Budgets: zero[[]wire.Budget](),
	}
	_ = key(wire.Taking{
		Cluster: zero[string](), From: zero[string](), For: zero[string](), Preemptions: zero[int64](),
		WorkLost: zero[float64](),
	})
	_ = key(wire.TimeBucket{
		Start: zero[time.Time](), Warned: zero[int64](), Killed: zero[int64](), Released: zero[int64](),
		Cancelled: zero[int64](),
	})
	_ = key(wire.TokenRequest{TTL: zero[wire.Duration]()})
	_ = key(wire.Unserved{
		App: zero[string](), Request: zero[string](), Queue: zero[string](), Count: zero[int64](), Reason: zero[wire.Reason](),
		Message: zero[string](), Until: zero[time.Time](),
	})
	_ = wire.Waiting{
		Cluster: zero[string](), Decision: zero[int64](), Time: zero[time.Time](), RecordedAt: zero[time.Time](),
		Policy: zero[wire.Policy](), Unserved: zero[[]wire.Unserved](), Claims: zero[[]wire.Claim](),
		Victims: zero[[]wire.Event](), Observed: zero[[]wire.Event](),
	}
)
