// Package app speaks to apps: what each is to do about its warnings, and which
// of its containers are to run as opportunistic.
package app

import (
	"slices"

	"github.com/preemptd/preemptd/internal/event"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// preemptionPolicy chooses the actions of one app, given its warnings.
type preemptionPolicy interface {
	actions(m *messenger, warnings []event.Warning) []wire.Action
}

var preemptionPolicies = map[cluster.OnPreempt]preemptionPolicy{
	cluster.OnPreemptNoop:       noop{},
	cluster.OnPreemptKill:       kill{},
	cluster.OnPreemptCheckpoint: checkpoint{},
}

// messenger is what the policies of one round share.
type messenger struct {
	*round.View
	victims    []*selector.Victim
	budgetLeft []int64
	// saving lists the containers that are checkpointing for a fungible ask.
	saving []int32
}

// Messages gives one message for each app with warnings, which are sorted by
// container, and the containers to remember as saving.
func Messages(v *round.View, selection *selector.Selection, warnings []event.Warning) ([]wire.Message, []memory.Run) {
	m := &messenger{View: v, victims: selection.Victims, budgetLeft: slices.Clone(selection.BudgetLeft)}
	messages := []wire.Message{}
	for len(warnings) > 0 {
		app, own := v.AppOf(warnings[0].Container), 1
		for own < len(warnings) && warnings[own].Container < app.Containers.End {
			own++
		}
		messages = append(messages, m.message(app, warnings[:own]))
		warnings = warnings[own:]
	}
	return messages, v.Remember(m.saving, v.Memory.Saving)
}

func (m *messenger) message(app *cluster.App, warnings []event.Warning) wire.Message {
	deadline, total := warnings[0].Deadline, make(resource.Vector, len(m.Resources))
	ids, strict := make([]string, 0, len(warnings)), 0
	for _, warning := range warnings {
		deadline = min(deadline, warning.Deadline)
		if !warning.Fungible {
			ids = append(ids, m.Containers[warning.Container].ID)
			strict++
		}
	}
	for _, warning := range warnings {
		if warning.Fungible {
			ids = append(ids, m.Containers[warning.Container].ID)
			total.Add(m.Size(warning.Container))
		}
	}
	return wire.Message{
		App: app.ID, Deadline: deadline.Time(), Strict: ids[:strict:strict],
		Fungible: wire.Fungible{Resources: m.Named(total, total.Held()), Containers: ids[strict:]},
		Actions:  preemptionPolicies[app.OnPreempt].actions(m, warnings),
	}
}

func (m *messenger) action(container int32, action wire.ActionType, deadline cluster.Instant) wire.Action {
	return wire.Action{Container: m.Containers[container].ID, Action: action, Deadline: deadline.Time()}
}

// noop runs on, in the hope of a cancel.
type noop struct{}

func (noop) actions(*messenger, []event.Warning) []wire.Action { return []wire.Action{} }

// kill gives up at once whatever was named.
type kill struct{}

func (kill) actions(m *messenger, warnings []event.Warning) []wire.Action {
	actions := make([]wire.Action, len(warnings))
	for i, warning := range warnings {
		actions[i] = m.action(warning.Container, wire.ActionRelease, warning.Deadline)
	}
	return actions
}
