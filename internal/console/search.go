package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// storiesShown is how many preemptions a search tells in full.
const storiesShown = 10

type searchView struct {
	Waiting                        []waitingView
	AsContainer, AsApp, AsClaimant stories
}

// stories is the newest preemptions that match one filter. More links to them all.
type stories struct {
	Items []wire.Preemption
	More  string
}

// Found reports whether anything is known of the id.
func (s searchView) Found() bool {
	return len(s.Waiting)+len(s.AsContainer.Items)+len(s.AsApp.Items)+len(s.AsClaimant.Items) > 0
}

// searchPage takes an id as it was typed, and failing that without the spaces
// that come with pasting: an id may itself begin or end with one.
func searchPage(v *visit) (*page, error) {
	id := v.query.Get("q")
	view, err := search(v, id)
	if trimmed := strings.TrimSpace(id); err == nil && !view.Found() && trimmed != id {
		id = trimmed
		view, err = search(v, id)
	}
	if err != nil {
		return nil, err
	}
	return &page{template: "search", Title: cmp.Or(id, "Search"), Search: id, View: view}, nil
}

func search(v *visit, id string) (view searchView, err error) {
	if id == "" {
		return view, nil
	}
	if view.AsContainer, err = readStories(v, client.PreemptionQuery{Container: id}, url.Values{"container": {id}}); err != nil {
		return view, err
	}
	if view.AsApp, err = readStories(v, client.PreemptionQuery{App: id}, url.Values{"app": {id}}); err != nil {
		return view, err
	}
	// A lone pod is both the app and its container.
	view.AsApp.Items = slices.DeleteFunc(view.AsApp.Items, func(p wire.Preemption) bool { return p.Container == id })
	if view.AsClaimant, err = readStories(v, client.PreemptionQuery{ForApp: id}, url.Values{"forApp": {id}}); err != nil {
		return view, err
	}
	view.Waiting, err = readWaiting(v, client.WaitingQuery{App: id})
	if err == nil && len(view.Waiting) == 0 {
		view.Waiting, err = readWaiting(v, client.WaitingQuery{Request: id})
	}
	return view, err
}

func readStories(v *visit, query client.PreemptionQuery, filter url.Values) (stories, error) {
	query.Limit = storiesShown
	found, err := v.api.Preemptions(v.ctx, query)
	if err != nil {
		return stories{}, err
	}
	s := stories{Items: found.Items}
	if found.Next != "" {
		s.More = "/ui/preemptions?" + filter.Encode()
	}
	return s, nil
}

type waitingView struct {
	*wire.Waiting
	UnservedPage list[wire.Unserved]
	ClaimsPage   list[claimRow]
	ObservedPage list[wire.Event]
}

// claimRow is a claim, and when the last of its victims is due to go.
type claimRow struct {
	wire.Claim
	Due time.Time
}

func readWaiting(v *visit, query client.WaitingQuery) ([]waitingView, error) {
	found, err := v.api.Waiting(v.ctx, query)
	views := make([]waitingView, len(found))
	for i := range found {
		waiting := &found[i]
		deadlines := map[string]time.Time{}
		for _, victim := range waiting.Victims {
			deadlines[victim.Container] = victim.Deadline
		}
		claims := make([]claimRow, len(waiting.Claims))
		for c, claim := range waiting.Claims {
			claims[c].Claim = claim
			for _, victim := range claim.Victims {
				if deadlines[victim].After(claims[c].Due) {
					claims[c].Due = deadlines[victim]
				}
			}
		}
		suffix := strconv.Itoa(i)
		views[i] = waitingView{
			waiting, pageOf(v, "unserved"+suffix, waiting.Unserved), pageOf(v, "claims"+suffix, claims),
			pageOf(v, "observed"+suffix, waiting.Observed),
		}
	}
	return views, err
}

func waitingPage(v *visit) (*page, error) {
	query := client.WaitingQuery{Cluster: v.query.Get("cluster"), Queue: v.query.Get("queue")}
	waiting, err := readWaiting(v, query)
	if err != nil {
		return nil, err
	}
	view := struct {
		Queue   string
		Waiting []waitingView
	}{query.Queue, waiting}
	return &page{template: "waiting", Title: "Waiting", Cluster: query.Cluster, Tab: "waiting", View: view}, nil
}
