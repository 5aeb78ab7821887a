// Package explain gathers, through package client, the answers that the commands and the console both give.
package explain

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// mostMeant is how many ids that share a short name are explained together.
const mostMeant = 5

// Explanation is all that is known about a name.
type Explanation struct {
	// Waiting is the present, whatever period was asked for.
	Waiting []wire.Waiting `json:"waiting"`
	// Preemptions has the kills first, and the cancelled warnings last.
	Preemptions []wire.Preemption `json:"preemptions"`
	// MadeRoom holds the preemptions of others for the app of that name. One that was cancelled made none.
	MadeRoom []wire.Preemption `json:"madeRoom"`
	// FailedRestores has the checkpoints of that app from which a task could not resume.
	FailedRestores []wire.CheckpointRecord `json:"failedRestores,omitempty"`
	// Totals has what each app of that name has lost and caused in all its history.
	Totals []wire.Cost `json:"totals,omitempty"`
	// Shadow and ShadowMadeRoom are the same as two above, for what observeOnly withheld.
	Shadow         []wire.ShadowPreemption `json:"shadow,omitempty"`
	ShadowMadeRoom []wire.ShadowPreemption `json:"shadowMadeRoom,omitempty"`
	// Names has the ids that the name stands for. Near has some that are like it, if it is unknown.
	Names []wire.Name `json:"names,omitempty"`
	Near  []wire.Name `json:"near,omitempty"`
	// Cut has the lists that had more than the limit.
	Cut []Cut `json:"-"`
}

// Cut names a list by the parameter that filters it.
type Cut struct {
	Shadow        bool
	Parameter, ID string
}

// Known reports whether anything is known of the name.
func (e *Explanation) Known() bool {
	return e.hasHistory() || len(e.Waiting)+len(e.Names)+len(e.FailedRestores) > 0
}

func (e *Explanation) hasHistory() bool {
	return len(e.Preemptions)+len(e.MadeRoom)+len(e.Shadow)+len(e.ShadowMadeRoom) > 0
}

type inquiry struct {
	Explanation
	ctx    context.Context
	api    *client.Client
	within client.ListQuery
}

// Why explains a container, an app, a request or a Kubernetes pod, with up to within.Limit items in each list.
// A name is tried as it was typed, and then without the spaces that come with pasting: an id may itself begin or end with one.
func Why(ctx context.Context, api *client.Client, name string, within client.ListQuery) (*Explanation, error) {
	q := &inquiry{ctx: ctx, api: api, within: within}
	q.Waiting, q.Preemptions, q.MadeRoom = []wire.Waiting{}, []wire.Preemption{}, []wire.Preemption{}
	err := q.about(name, "")
	if err == nil && len(q.Waiting) == 0 {
		err = q.resolve(name)
	}
	if trimmed := strings.TrimSpace(name); err == nil && !q.Known() && trimmed != name && trimmed != "" {
		return Why(ctx, api, trimmed, within)
	}
	q.Preemptions, q.MadeRoom = q.gravest(q.Preemptions), q.gravest(q.MadeRoom)
	return &q.Explanation, err
}

// resolve asks what else the name may stand for, and explains that too.
func (q *inquiry) resolve(name string) error {
	names, err := q.api.Names(q.ctx, q.within.Cluster, name)
	if err != nil || len(names) == 0 {
		return err
	}
	if names[0].Match == wire.MatchExact {
		q.Names = names
		return nil
	}
	if q.hasHistory() {
		return nil
	}
	if names[0].Match == wire.MatchNear {
		q.Near = names
		return nil
	}
	q.Names = names[:min(len(names), mostMeant)]
	for _, n := range q.Names {
		q.within.Cluster = n.Cluster
		if err := q.about(n.ID, n.Kind); err != nil {
			return err
		}
		// Room is made for a pod's workload, which is all that the history knows of a pod that waited.
		if n.Kind == wire.KindContainer && n.Current {
			if err := q.addMadeRoom(n.App); err != nil {
				return err
			}
		}
	}
	return nil
}

// about takes id for one kind of thing, or for any if kind is empty.
func (q *inquiry) about(id string, kind wire.NameKind) error {
	if kind != wire.KindApp {
		if err := q.addVictims(client.PreemptionQuery{Container: id}, Cut{Parameter: "container", ID: id}, &q.Preemptions, &q.Shadow); err != nil {
			return err
		}
	}
	if kind == wire.KindContainer {
		return nil
	}
	if err := q.addVictims(client.PreemptionQuery{App: id}, Cut{Parameter: "app", ID: id}, &q.Preemptions, &q.Shadow); err != nil {
		return err
	}
	if err := q.addMadeRoom(id); err != nil {
		return err
	}
	waiting, err := q.api.Waiting(q.ctx, client.WaitingQuery{Cluster: q.within.Cluster, App: id})
	if err == nil && len(waiting) == 0 {
		waiting, err = q.api.Waiting(q.ctx, client.WaitingQuery{Cluster: q.within.Cluster, Request: id})
	}
	if q.Waiting = append(q.Waiting, waiting...); err != nil {
		return err
	}
	if err := q.addFailedRestores(id); err != nil {
		return err
	}
	return q.addTotals(id)
}

func (q *inquiry) addFailedRestores(app string) error {
	_, err := Walk(client.ListQuery{Scope: client.Scope{Cluster: q.within.Cluster}, Limit: LargestPage}, func(page client.ListQuery) (*wire.Page[wire.CheckpointRecord], error) {
		return q.api.Checkpoints(q.ctx, client.CheckpointQuery{ListQuery: page, App: app})
	}, func(c wire.CheckpointRecord) error {
		if c.FailedRestores > 0 && len(q.FailedRestores) < q.within.Limit {
			q.FailedRestores = append(q.FailedRestores, c)
		}
		return nil
	})
	return err
}

func (q *inquiry) addMadeRoom(app string) error {
	return q.addVictims(client.PreemptionQuery{ForApp: app}, Cut{Parameter: "forApp", ID: app}, &q.MadeRoom, &q.ShadowMadeRoom)
}

var (
	byGravity       = []wire.PreemptionState{wire.PreemptionKilled, wire.PreemptionReleased, wire.PreemptionWarned, wire.PreemptionCancelled}
	shadowByGravity = []wire.ShadowState{wire.ShadowTaken, wire.ShadowSpared, wire.ShadowStandIn}
)

func (q *inquiry) addVictims(filter client.PreemptionQuery, list Cut, ordered *[]wire.Preemption, withheld *[]wire.ShadowPreemption) error {
	states, anyState := byGravity, wire.PreemptionState("")
	if filter.ForApp != "" {
		states, anyState = byGravity[:3], wire.PreemptionKilled+","+wire.PreemptionReleased+","+wire.PreemptionWarned
	}
	found, cut, err := ofEachState(q.within, states, func(page client.ListQuery, state wire.PreemptionState) (*wire.Page[wire.Preemption], error) {
		filter.ListQuery, filter.State = page, cmp.Or(state, anyState)
		return q.api.Preemptions(q.ctx, filter)
	})
	if err != nil {
		return err
	}
	*ordered = union(*ordered, found, func(p wire.Preemption) (int64, string) { return p.OpenedDecision, p.Container })
	if cut {
		q.Cut = append(q.Cut, list)
	}
	shadows, cut, err := ofEachState(q.within, shadowByGravity, func(page client.ListQuery, state wire.ShadowState) (*wire.Page[wire.ShadowPreemption], error) {
		return q.api.ShadowPreemptions(q.ctx, client.ShadowQuery{ListQuery: page, App: filter.App, Container: filter.Container, ForApp: filter.ForApp, State: state})
	})
	*withheld = union(*withheld, shadows, func(s wire.ShadowPreemption) (int64, string) { return s.OpenedDecision, s.Container })
	slices.SortStableFunc(*withheld, func(a, b wire.ShadowPreemption) int {
		return slices.Index(shadowByGravity, a.State) - slices.Index(shadowByGravity, b.State)
	})
	if *withheld, list.Shadow = (*withheld)[:min(len(*withheld), q.within.Limit)], true; cut {
		q.Cut = append(q.Cut, list)
	}
	return err
}

// ofEachState returns a whole list if that is within the limit, and otherwise the newest of each state.
func ofEachState[T any, S ~string](within client.ListQuery, states []S, fetch func(client.ListQuery, S) (*wire.Page[T], error)) (items []T, cut bool, err error) {
	collect := func(state S) (bool, error) {
		return Walk(within, func(page client.ListQuery) (*wire.Page[T], error) { return fetch(page, state) }, func(item T) error {
			items = append(items, item)
			return nil
		})
	}
	if cut, err = collect(""); !cut {
		return items, false, err
	}
	for _, state := range states {
		if _, err := collect(state); err != nil {
			return nil, false, err
		}
	}
	return items, true, nil
}

// union appends the items that list lacks. A lone pod is both an app and its container, and so is found twice.
func union[T any](list, more []T, key func(T) (int64, string)) []T {
	type identity struct {
		opened    int64
		container string
	}
	seen := map[identity]bool{}
	return slices.DeleteFunc(append(list, more...), func(item T) bool {
		opened, container := key(item)
		repeated := seen[identity{opened, container}]
		seen[identity{opened, container}] = true
		return repeated
	})
}

// gravest keeps the limit, with the kills first. A warning that is running is never left out altogether.
func (q *inquiry) gravest(all []wire.Preemption) []wire.Preemption {
	slices.SortStableFunc(all, func(a, b wire.Preemption) int {
		return cmp.Or(slices.Index(byGravity, a.State)-slices.Index(byGravity, b.State), b.OpenedAt.Compare(a.OpenedAt))
	})
	limit := q.within.Limit
	if i := slices.IndexFunc(all, func(p wire.Preemption) bool { return p.State == wire.PreemptionWarned }); i >= limit && limit > 1 {
		all[limit-1] = all[i]
	}
	return all[:min(len(all), limit)]
}

func (q *inquiry) addTotals(app string) error {
	var clusters []string
	meant := func(id string) bool { return id == app || id == strings.TrimSpace(app) }
	for _, p := range slices.Concat(q.Preemptions, q.MadeRoom) {
		if meant(p.App) || p.For != nil && meant(p.For.App) {
			clusters = append(clusters, p.Cluster)
		}
	}
	slices.Sort(clusters)
	for _, cluster := range slices.Compact(clusters) {
		if q.within.Cluster != "" && cluster != q.within.Cluster {
			continue
		}
		always := client.Scope{Cluster: cluster, Since: client.At(time.Unix(0, 0)), Until: client.At(time.Now().Add(time.Hour))}
		total, err := q.api.Cost(q.ctx, client.CostQuery{Scope: always, By: wire.ByApp, App: app})
		if err != nil {
			return err
		}
		if len(total.Rows) > 0 {
			q.Totals = append(q.Totals, *total)
		}
	}
	return nil
}
