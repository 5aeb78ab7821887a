// Command program was built on the first release's client and wire. It stands for
// users' programs, so it is never changed, and must always print output.txt.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

var start = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func snapshot(second int, running ...string) *wire.Snapshot {
	half := wire.Resources{"gpu": 4}
	sweep := wire.App{ID: "sweep", Queue: "batch", OnPreempt: wire.OnPreemptCheckpoint}
	for i, id := range running {
		sweep.Containers = append(sweep.Containers, wire.Container{
			ID: id, Task: id, Node: "n1", Resources: half, Checkpointable: true, StartedAt: start.Add(time.Duration(i-2) * time.Hour),
		})
	}
	return &wire.Snapshot{
		Cluster: "prod", Time: start.Add(time.Duration(second) * time.Second),
		Queues: []wire.Queue{{Name: "ads", Quota: wire.Quota{Guaranteed: half}}, {Name: "batch", Quota: wire.Quota{Guaranteed: half}}},
		Nodes:  []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps:   []wire.App{sweep, {ID: "rank", Queue: "ads", Requests: []wire.Request{{ID: "r", Resources: half}}}},
	}
}

func show(decision *wire.Decision) {
	for _, e := range decision.Events {
		fmt.Println(decision.ID, e.Type, e.Container, e.Selector, e.For.App, e.Deadline.Sub(start), e.Repeat)
	}
	for _, c := range decision.Claims {
		fmt.Println(decision.ID, "claim", c.App, c.Node, c.Count, c.Ready, c.Victims)
	}
}

func main() {
	ctx := context.Background()
	service := must(client.New(os.Args[1], client.WithAttemptTimeout(time.Minute)))
	app := service.App("prod", "sweep")
	fmt.Println("constants hold:", !slices.Contains(constantsHold, false))

	show(must(service.DryRun(ctx, snapshot(0, "old", "new"))))
	first := must(service.Decide(ctx, snapshot(0, "old", "new")))
	show(first)
	fmt.Println("heartbeat", must(app.Heartbeat(ctx, "new")).Action, "message", must(app.Message(ctx)).Strict)
	_, err := app.Checkpoint(ctx, "new")
	fmt.Println("no checkpoint:", errors.Is(err, client.ErrNoCheckpoint))
	must(app.RecordCheckpoint(ctx, "new", wire.Checkpoint{CheckpointID: "step-7", TakenAt: start.Add(5 * time.Second)}))
	must(0, app.Offer(ctx, "new"))
	fmt.Println("checkpoint", must(app.Checkpoint(ctx, "new")).CheckpointID)
	fmt.Println("waiting", len(must(service.Waiting(ctx, client.WaitingQuery{App: "rank"}))))
	show(must(service.Decide(ctx, snapshot(15, "old", "new"))))
	must(0, app.ReportOutcome(ctx, "new", wire.Outcome{Outcome: wire.OutcomePreempted, Task: "new"}))
	show(must(service.Decide(ctx, snapshot(18, "old"))))

	_, err = service.Decide(ctx, snapshot(1, "old"))
	var refusal *client.Error
	fmt.Println("stale:", errors.As(err, &refusal), refusal.Status, refusal.Temporary())

	for _, p := range must(service.Preemptions(ctx, client.PreemptionQuery{App: "sweep"})).Items {
		fmt.Println("preemption", p.Container, p.State, p.OpenedDecision, p.LostSeconds)
	}
	fmt.Println("lists",
		len(must(service.Clusters(ctx, client.ListQuery{})).Items),
		len(must(service.Decisions(ctx, client.DecisionQuery{Changed: true})).Items),
		len(must(service.Claims(ctx, client.ClaimQuery{Queue: "ads"})).Items),
		len(must(service.Checkpoints(ctx, client.CheckpointQuery{Task: "new"})).Items),
		len(must(service.Report(ctx, client.ReportQuery{Scope: client.Scope{Since: client.Ago(time.Hour)}})).Queues))
	var sent wire.Snapshot
	must(0, json.Unmarshal(must(service.DecisionSnapshot(ctx, first.ID)), &sent))
	show(must(service.Decision(ctx, first.ID)))
	longer := wire.PolicyPatch{Grace: new(wire.Duration(time.Minute))}
	fmt.Println("replay", len(sent.Apps), must(service.Replay(ctx, first.ID, wire.PolicyPatch{})).Identical, must(service.Replay(ctx, first.ID, longer)).Identical)

	must(service.SetOverrides(ctx, "prod", longer, "trial"))
	must(service.EditOverrides(ctx, "prod", wire.OverridesEdit{Set: wire.PolicyPatch{ObserveOnly: new(true)}, Unset: []string{"grace"}}, ""))
	fmt.Println("overrides", string(must(json.Marshal(must(service.Overrides(ctx, "prod"))))), len(must(service.PolicyChanges(ctx, client.ListQuery{})).Items))
	must(0, app.ForgetCheckpoint(ctx, "new"))
	worker := must(client.New(os.Args[1], client.WithToken(must(app.IssueToken(ctx, time.Hour)).Token)))
	fmt.Println("with a token", must(worker.App("prod", "sweep").Heartbeat(ctx, "old")).Action)
}
