package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/wire"
)

func resourcesJSON(resources wire.Resources) string {
	text, _ := json.Marshal(resources) // A nil map is {}.
	return string(text)
}

func (r Round) args() pgx.NamedArgs {
	return pgx.NamedArgs{"cluster": r.Cluster.Name, "decision": r.ID, "time": r.Time.Time(), "recorded_at": r.RecordedAt}
}

func (r Round) queuePreemptions(batch *pgx.Batch, changes []audit.Preemption, messages []wire.Message) {
	var opened, reordered, ended []audit.Preemption
	for _, p := range changes {
		switch {
		case p.Opened == r.ID:
			opened = append(opened, p)
		case p.Event != nil && p.Event.Type != wire.Cancel:
			reordered = append(reordered, p)
		default:
			ended = append(ended, p)
		}
	}
	r.queueEndedPreemptions(batch, ended)
	if len(reordered) > 0 {
		batch.Queue(statement("reorder_preemptions"), r.orderArgs(reordered, messages))
	}
	if len(opened) > 0 {
		batch.Queue(statement("open_preemptions"), r.orderArgs(opened, messages))
	}
}

func (r Round) queueEndedPreemptions(batch *pgx.Batch, ended []audit.Preemption) {
	if len(ended) > 0 {
		batch.Queue(statement("end_preemptions"), r.preemptionArgs(ended))
	}
}

// preemptionArgs has an array for each field that any change has. An empty event is a container that has gone.
func (r Round) preemptionArgs(changes []audit.Preemption) pgx.NamedArgs {
	type change = audit.Preemption
	args, none := r.args(), &wire.Event{}
	args["opened"] = column(changes, func(p change) int64 { return p.Opened })
	args["container"] = column(changes, func(p change) string { return p.Container })
	args["state"] = column(changes, func(p change) string { return string(p.State) })
	args["closed"] = column(changes, func(p change) bool { return p.Closed })
	args["age"] = column(changes, func(p change) int64 { return p.AgeSeconds })
	args["lost"] = column(changes, func(p change) int64 { return p.LostSeconds })
	args["event"] = column(changes, func(p change) string { return string(cmp.Or(p.Event, none).Type) })
	args["message"] = column(changes, func(p change) string { return cmp.Or(p.Event, none).Message })
	args["stuck"] = column(changes, func(p change) bool { return cmp.Or(p.Event, none).Stuck })
	return args
}

// orderArgs adds the fields of a warning or a kill.
func (r Round) orderArgs(changes []audit.Preemption, messages []wire.Message) pgx.NamedArgs {
	type change = audit.Preemption
	args, nobody := r.preemptionArgs(changes), &wire.Claimant{}
	text := func(name string, field func(change) string) { args[name] = column(changes, field) }
	text("app", func(p change) string { return p.Event.App })
	text("queue", func(p change) string { return p.Event.Queue })
	text("node", func(p change) string { return p.Event.Node })
	text("partition", func(p change) string { return p.Partition })
	text("resources", func(p change) string { return resourcesJSON(p.Event.Resources) })
	text("selector", func(p change) string { return p.Event.Selector })
	text("move_to", func(p change) string { return p.Event.MoveTo })
	text("for_queue", func(p change) string { return cmp.Or(p.Event.For, nobody).Queue })
	text("for_app", func(p change) string { return cmp.Or(p.Event.For, nobody).App })
	text("for_request", func(p change) string { return cmp.Or(p.Event.For, nobody).Request })
	text("for_user", func(p change) string { return r.userOf(cmp.Or(p.Event.For, nobody).App) })
	asked := map[string]wire.ActionType{}
	for i := range messages {
		for _, action := range messages[i].Actions {
			asked[action.Container] = action.Action
		}
	}
	text("asked", func(p change) string { return string(asked[p.Container]) })
	victims := column(changes, func(p change) victim { return r.victimOf(p.Event) })
	args["app_user"] = column(victims, func(v victim) string { return v.user })
	args["task"] = column(victims, func(v victim) string { return v.task })
	args["stateless"] = column(victims, func(v victim) bool { return v.stateless })
	args["started"] = column(victims, func(v victim) zeronull.Timestamptz { return zeronull.Timestamptz(v.started.Time()) })
	args["size"] = column(changes, func(p change) float64 { return p.Size })
	args["deadline"] = column(changes, func(p change) zeronull.Timestamptz { return zeronull.Timestamptz(p.Event.Deadline) })
	return args
}

func (r Round) claimArgs(changes []audit.Claim) pgx.NamedArgs {
	type change = audit.Claim
	args, none, starts := r.args(), &wire.Claim{}, audit.StartsIn(r.Cluster)
	args["opened"] = column(changes, func(c change) int64 { return c.Opened })
	args["app"] = column(changes, func(c change) string { return c.App })
	args["request"] = column(changes, func(c change) string { return c.Request })
	args["node"] = column(changes, func(c change) string { return c.Node })
	args["state"] = column(changes, func(c change) string { return string(c.State) })
	args["elsewhere"] = column(changes, func(c change) bool { return starts.Elsewhere(c, r.Previous) })
	args["count"] = column(changes, func(c change) int64 { return cmp.Or(c.Claim, none).Count })
	args["queue"] = column(changes, func(c change) string { return cmp.Or(c.Claim, none).Queue })
	args["selector"] = column(changes, func(c change) string { return cmp.Or(c.Claim, none).Selector })
	args["victims"] = column(changes, func(c change) string { return arrayLiteral(cmp.Or(c.Claim, none).Victims) })
	args["alternative"] = column(changes, func(c change) int64 { return cmp.Or(c.Claim, none).Alternative })
	return args
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral writes a text[] as text, because Postgres has no array of arrays of different lengths.
func arrayLiteral(elements []string) string {
	quoted := column(elements, func(element string) string { return `"` + arrayEscapes.Replace(element) + `"` })
	return "{" + strings.Join(quoted, ",") + "}"
}

func (r Round) queueClaims(batch *pgx.Batch, changes []audit.Claim) {
	opened := slices.DeleteFunc(slices.Clone(changes), func(c audit.Claim) bool { return c.Opened != r.ID })
	changed := slices.DeleteFunc(slices.Clone(changes), func(c audit.Claim) bool { return c.Opened == r.ID })
	r.queueChangedClaims(batch, changed)
	if len(opened) > 0 {
		batch.Queue(statement("open_claims"), r.claimArgs(opened))
	}
}

func (r Round) queueChangedClaims(batch *pgx.Batch, changed []audit.Claim) {
	if len(changed) > 0 {
		batch.Queue(statement("change_claims"), r.claimArgs(changed))
	}
}
