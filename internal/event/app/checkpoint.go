package app

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/event"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// checkpoint saves the strict victims that can be saved, and answers a fungible
// ask with containers that can be, whether or not they were the ones named.
type checkpoint struct{}

// fungibleAsk is the part of an app's fungible victims, in one partition, that nothing covers yet.
type fungibleAsk struct {
	uncovered resource.Vector
	deadline  cluster.Instant
}

func (checkpoint) actions(m *messenger, warnings []event.Warning) []wire.Action {
	actions := []wire.Action{}
	asks, named := map[int32]*fungibleAsk{}, map[int32]cluster.Instant{}
	for _, warning := range warnings {
		if !warning.Fungible {
			if m.Saves(warning.Container) {
				actions = append(actions, m.action(warning.Container, wire.ActionCheckpoint, warning.Deadline))
			}
			continue
		}
		partition := m.PartitionOf(warning.Container)
		if asks[partition] == nil {
			asks[partition] = &fungibleAsk{make(resource.Vector, len(m.Resources)), warning.Deadline}
		}
		asks[partition].uncovered.Add(m.Size(warning.Container))
		asks[partition].deadline = min(asks[partition].deadline, warning.Deadline)
		named[warning.Container] = warning.Deadline
	}
	app := m.AppOf(warnings[0].Container)
	if len(asks) == 0 || app.MinContainers > 0 {
		return actions
	}
	for _, container := range m.standIns(app, named) {
		c, ask := &m.Containers[container], asks[m.PartitionOf(container)]
		if ask == nil || m.Held[c.Shape]&ask.uncovered.Held() == 0 {
			continue
		}
		deadline, isNamed := named[container]
		if !isNamed {
			if !m.spendBudget(c.Budget) {
				continue
			}
			deadline = ask.deadline
		}
		ask.uncovered.Sub(m.Shapes[c.Shape])
		m.saving = append(m.saving, container)
		actions = append(actions, m.action(container, wire.ActionCheckpoint, deadline))
	}
	return actions
}

// standIns lists the containers that could answer a fungible ask: those that
// are saving already, so that no second checkpoint starts, and then the newest.
func (m *messenger) standIns(app *cluster.App, named map[int32]cluster.Instant) []int32 {
	var list []int32
	for i := app.Containers.Start; i < app.Containers.End; i++ {
		c := &m.Containers[i]
		if !m.Saves(i) || c.Master || c.Opportunistic || !round.Alive(c) || m.OffLimits(i) {
			continue
		}
		if _, isNamed := named[i]; isNamed || !isVictim(m.victims, i) {
			list = append(list, i)
		}
	}
	slices.SortFunc(list, func(a, b int32) int {
		return cmp.Or(round.TrueFirst(m.Is(a, round.Saving), m.Is(b, round.Saving)), m.NewestFirst(a, b))
	})
	return list
}

func (m *messenger) spendBudget(budget int32) bool {
	if budget == cluster.None {
		return true
	}
	m.budgetLeft[budget]--
	return m.budgetLeft[budget] >= 0
}

func isVictim(victims []*selector.Victim, container int32) bool {
	_, found := slices.BinarySearchFunc(victims, container, func(v *selector.Victim, container int32) int {
		return cmp.Compare(v.Container, container)
	})
	return found
}
