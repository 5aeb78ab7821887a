// Package names finds the ids that someone means by what they typed.
//
// The Kubernetes bridge names a container namespace/pod/uid, and an app namespace/kind/name.
// A snapshot does not name the pods that wait, so those are found by the workload that they are named after.
package names

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

const (
	mostMatches = 20
	mostNear    = 5
	// leastPart is the shortest text for which an id that contains it counts as near.
	leastPart = 3
	// maxEffort bounds the letters that one search compares.
	maxEffort = 200_000_000
)

// Search collects the ids that match one text.
type Search struct {
	typed Typed
	lower string
	// namespace is empty unless typed is namespace/pod.
	namespace, pod string

	found  []candidate
	seen   map[[4]string]bool
	effort int
}

// candidate is a name, with a distance that orders those of one Match.
type candidate struct {
	wire.Name
	distance int
}

// NewSearch begins a search.
func NewSearch(typed Typed) *Search {
	namespace, pod := path.Split(typed.Trimmed())
	return &Search{typed: typed, lower: strings.ToLower(typed.Trimmed()), namespace: strings.TrimSuffix(namespace, "/"), pod: pod, seen: map[[4]string]bool{}}
}

// Pod is the name of the pod that may be meant.
func (s *Search) Pod() string { return s.pod }

// InSnapshot looks among a cluster's present ids. Call it before InHistory.
func (s *Search) InSnapshot(c *cluster.Cluster, round *preempt.Round, latest *wire.ClusterSummary) {
	cannotSave := map[wire.NameKind]map[string]string{wire.KindApp: {}, wire.KindContainer: {}}
	for _, saving := range round.Reports.Saving {
		if !saving.Able {
			cannotSave[wire.KindApp][saving.App], cannotSave[wire.KindContainer][saving.Container] = saving.Reason, saving.Reason
		}
	}
	add := func(kind wire.NameKind, id string, app *cluster.App, running, pending int64) {
		name := wire.Name{
			Cluster: c.Name, Kind: kind, ID: id, App: app.ID, Current: true, Running: running, Pending: pending,
			Stateless: app.Stateless, CannotSave: cannotSave[kind][id], SeenAt: latest.LastDecision.Time, Expired: latest.Expired,
		}
		if pending > 0 {
			name.Selectors, name.ObserveOnly = round.Policy.Selectors, round.Policy.ObserveOnly
		}
		s.consider(name)
	}
	for i := range c.Apps {
		app := &c.Apps[i]
		var running, pending int64
		for _, container := range c.Containers[app.Containers.Start:app.Containers.End] {
			if container.State == cluster.Running {
				running++
				add(wire.KindContainer, container.ID, app, 1, 0)
			} else {
				add(wire.KindContainer, container.ID, app, 0, 0)
			}
		}
		for _, request := range c.Requests[app.Requests.Start:app.Requests.End] {
			pending += request.Count
			add(wire.KindRequest, request.ID, app, 0, request.Count)
		}
		add(wire.KindApp, app.ID, app, running, pending)
	}
}

// InHistory looks among the ids of past preemptions.
func (s *Search) InHistory(recent []wire.Name) {
	for _, name := range recent {
		s.consider(name)
	}
}

func (s *Search) consider(name wire.Name) {
	match, distance := s.judge(name)
	if key := [4]string{name.Cluster, string(name.Kind), name.ID, name.App}; match != "" && !s.seen[key] {
		name.Match, s.seen[key] = match, true
		s.found = append(s.found, candidate{name, distance})
	}
}

func (s *Search) judge(name wire.Name) (match wire.Match, distance int) {
	if s.typed.Means(name.ID) {
		return wire.MatchExact, 0
	}
	spelling := name.ID
	if strings.Count(name.ID, "/") == 2 {
		parts := strings.Split(name.ID, "/")
		short, placed := parts[1], s.namespace == "" || s.namespace == parts[0] || name.Kind == wire.KindContainer && s.namespace == "pod"
		if name.Kind == wire.KindApp {
			// kubectl writes a workload as job/train.
			short, placed = parts[2], placed || strings.EqualFold(s.namespace, parts[1])
		}
		switch {
		case placed && short == s.pod:
			return wire.MatchShort, 0
		case placed && name.Kind == wire.KindApp && name.Pending > 0 && strings.HasPrefix(s.pod, short+"-"):
			return wire.MatchOwner, len(s.pod) - len(short)
		}
		if spelling = short; s.namespace != "" {
			spelling = parts[0] + "/" + short
		}
	}
	tooFar := min(len(s.lower), 2+min(len(s.lower)/4, 2))
	if gap := len(spelling) - len(s.lower); max(gap, -gap) < tooFar && s.effort < maxEffort {
		s.effort += len(spelling) * len(s.lower)
		if distance := levenshtein.ComputeDistance(s.lower, strings.ToLower(spelling)); distance < tooFar {
			return wire.MatchNear, distance
		}
	}
	if len(s.lower) >= leastPart && strings.Contains(strings.ToLower(name.ID), s.lower) {
		return wire.MatchNear, tooFar + len(name.ID)
	}
	return "", 0
}

// Results lists the closest matches, the present ones first.
func (s *Search) Results() []wire.Name {
	of := func(match wire.Match) []candidate {
		found := slices.DeleteFunc(slices.Clone(s.found), func(c candidate) bool { return c.Match != match })
		slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
		return found
	}
	found, most := of(wire.MatchExact), mostMatches
	if len(found) == 0 {
		found = of(wire.MatchShort)
		// A pod that was killed may be waiting again under the same name.
		if owners := of(wire.MatchOwner); !slices.ContainsFunc(found, func(c candidate) bool { return c.Current }) {
			found = append(slices.DeleteFunc(slices.Clone(owners), func(c candidate) bool { return c.distance > owners[0].distance }), found...)
		}
	}
	if len(found) == 0 {
		found, most = of(wire.MatchNear), mostNear
	}
	results := []wire.Name{}
	for _, c := range found[:min(len(found), most)] {
		results = append(results, c.Name)
	}
	return results
}
