package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func decisionPath(d *wire.Decision) string { return fmt.Sprint("/ui/decisions/", d.ID) }

func TestEmptyServiceAndMistakenAddresses(t *testing.T) {
	f := newFixture(t)
	f.expect("/ui/", http.StatusOK, "No cluster yet")
	f.expect("/ui/search?q=c1", http.StatusOK, "This id is unknown")
	f.expect("/ui/preemptions", http.StatusOK, "No preemption matches")
	f.expect("/ui/cluster?cluster=prod", http.StatusNotFound, "no such cluster")
	f.expect("/ui/decisions/7", http.StatusNotFound)
	f.expect("/ui/decisions/seven", http.StatusNotFound, "whole number")
	f.expect("/ui/elsewhere", http.StatusNotFound, "no such page")
	f.expect("/ui/preemptions?since=yesterday", http.StatusUnprocessableEntity, "Since must be a time")

	if _, err := f.api.SetOverrides(t.Context(), "prod", wire.PolicyPatch{ObserveOnly: new(true)}, ""); err != nil {
		t.Fatal(err)
	}
	f.expect("/ui/", http.StatusOK, "prod overridden none yet")
	f.expect("/ui/cluster?cluster=prod", http.StatusOK, "observeOnly: true", "No snapshot has come yet")
	observed := f.decide(f.contended("prod", "sweep"), 0)
	f.expect(decisionPath(observed), http.StatusOK, "only observed", "1 withheld", "c2")
}

func TestEveryLinkWorksAndEveryNameStaysText(t *testing.T) {
	f := newFixture(t)
	name := func(kind string) string { return kind + hostile }
	s := f.contended(name("cluster"), name("victim"))
	size := wire.Resources{name("resource"): 4}
	s.Nodes[0] = wire.Node{ID: name("node"), Partition: name("partition"), Capacity: wire.Resources{name("resource"): 8}}
	for i := range s.Queues {
		queue := name(s.Queues[i].Name)
		s.Queues[i] = wire.Queue{Name: queue, Parent: name("parent"), Partitions: map[string]wire.Quota{name("partition"): {Guaranteed: size}}}
		s.Apps[1-i].Queue = queue
	}
	s.Queues = append(s.Queues, wire.Queue{Name: name("parent")})
	for i := range s.Apps[0].Containers {
		c := &s.Apps[0].Containers[i]
		c.ID, c.Node, c.Resources = name(c.ID), name("node"), size
	}
	s.Apps[1].ID = name("claimant")
	s.Apps[1].Requests = []wire.Request{{ID: name("request"), Resources: size, Count: 2, Partition: name("partition")}}
	f.decide(s, 0)
	f.decide(s, 20*time.Second)
	s.Policy.ObserveOnly, s.Apps[0].User = new(true), name("user")
	f.decide(s, 30*time.Second)

	// Pages that differ only in their period are visited once.
	periods := regexp.MustCompile(`&(since|until|period)=[^&]*`)
	var all strings.Builder
	paths, seen := []string{"/ui/"}, map[string]bool{}
	for i := 0; i < len(paths); i++ {
		r := f.expect(paths[i], http.StatusOK)
		if r.header.Get("Content-Type") == "text/csv; charset=utf-8" {
			continue
		}
		if strings.Count(r.html, "<script") > 1 || strings.Contains(r.html, "ZgotmplZ") || strings.Contains(r.html, "%!") {
			t.Fatalf("%s is not well formed: %s", paths[i], r.html)
		}
		if strings.Contains(r.html, "This id is unknown") {
			t.Errorf("the link %s finds nothing", paths[i])
		}
		all.WriteString(r.text())
		for _, link := range r.find(links) {
			if page := periods.ReplaceAllString(link, ""); !seen[page] {
				paths, seen[page] = append(paths, link), true
			}
		}
	}
	for _, kind := range []string{"cluster", "victim", "resource", "node", "parent", "ads", "c2", "claimant", "request", "user"} {
		if !strings.Contains(all.String(), name(kind)) {
			t.Errorf("none of %d pages shows the %s", len(paths), kind)
		}
	}
}

func TestSearchTakesAPastedIdAndARequestsId(t *testing.T) {
	f := newFixture(t)
	f.decide(f.contended("prod", " spaced "), 0)
	f.expect("/ui/search?q="+url.QueryEscape(" c2\u00a0\t"), http.StatusOK, "warned c2", "Stands to lose 10m")
	f.expect("/ui/search?q="+url.QueryEscape(" spaced "), http.StatusOK, "warned c2")
	f.expect("/ui/search?q=huge", http.StatusOK, "Why is it waiting?", "never fits")
	f.expect("/ui/preemptions?container=c2+&queue=+batch", http.StatusOK, "warned c2", "10m at stake")
	f.expect("/ui/decisions/1?node=n1+", http.StatusOK, "warn c2")
}

var rects = regexp.MustCompile(`<rect (class="[a-z]+" [xy]="[^"]*" width="[^"]*")`)

func TestCancelledPreemptionSaysWhyItWasChosenAndWhySpared(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "sweep")
	warning := f.decide(s, 0)
	s.Apps = s.Apps[:1]
	cancel := f.decide(s, time.Second)
	f.expect("/ui/search?q=sweep", http.StatusOK, "cancelled c2", warning.Events[0].Message, "Later: "+cancel.Events[0].Message)
	if text := f.send(http.MethodGet, "/ui/search?q=rank", "").text(); strings.Contains(text, "Who made room") {
		t.Errorf("a cancelled preemption made no room: %s", text)
	}
}

func TestSearchDoesNotPassAnOldSnapshotOffAsThePresent(t *testing.T) {
	f := newFixture(t)
	f.decide(f.contended("prod", "sweep"), 0)
	then := f.start.UTC().Format(time.DateTime)
	if text := f.expect("/ui/search?q=c1", http.StatusOK, "had 1 container running and 0 waiting at "+then).text(); strings.Contains(text, "is running") {
		t.Errorf("the page says: %s", text)
	}
	f.expect("/ui/search?q=c2", http.StatusOK, "has sent nothing since "+then, "no longer in force")
}

func TestAmountsAreInTheSchedulersUnits(t *testing.T) {
	f := newFixture(t)
	s, size := f.contended("prod", "sweep"), wire.Resources{"cpu": 1000, "memory": 4 << 30, "pods": 1}
	s.Units, s.Nodes[0].Capacity = wire.Scales{"cpu": wire.ScaleMilli, "memory": wire.ScaleBytes}, wire.Resources{"cpu": 2000, "memory": 8 << 30, "pods": 110}
	s.Queues[0].Guaranteed, s.Queues[1].Guaranteed = wire.Resources{"cpu": 1000}, wire.Resources{"cpu": 1000}
	s.Apps[0].Containers[0].Resources, s.Apps[0].Containers[1].Resources, s.Apps[1].Requests = size, size, []wire.Request{{ID: "r1", Resources: size}}
	f.expect(decisionPath(f.decide(s, 0)), http.StatusOK, "2 CPUs", "8 GiB", "1 CPU and 4 GiB · by fit")
	f.expect("/ui/search?q=c2", http.StatusOK, "Held 1 CPU and 4 GiB")
	f.expect("/ui/cluster?cluster=prod", http.StatusOK, "Shares of core", "batch 2 1 1 0")
}

func TestBrakeShowsTheWithdrawnKillAndTheRoomThatWouldBeMade(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "sweep")
	f.decide(s, 0)
	f.decide(s, 20*time.Second)
	s.Policy.ObserveOnly = new(true)
	f.decide(s, 25*time.Second)
	f.expect("/ui/search?q=c2", http.StatusOK, "cancelled c2", "Kill ordered, and later withdrawn")
	f.expect("/ui/search?q=r1", http.StatusOK, "only observes", "rank r1 n1 c2 of sweep")
	f.expect("/ui/decisions", http.StatusOK, "1 withheld")
}

func TestWaitingAndGatheringAreExplained(t *testing.T) {
	f := newFixture(t)
	decision := f.Decide(t, patient("prod", 0))
	f.expect("/ui/cluster?cluster=prod", http.StatusOK, "1 container for cheaper room. Room is made for the first by 2026-01-01 16:00:00", "Room for 1 container, with 4 GPUs held idle")
	for _, path := range []string{"/ui/search?q=rank", "/ui/waiting?cluster=prod"} {
		f.expect(path, http.StatusOK, "Room is made for it by 2026-01-01 16:00:00 at the latest, when it will have waited 6h.",
			"gathering Room on n1 has been held as it comes free since 2026-01-01 12:00:00, and nobody is preempted for it. Idle so far: 4 GPUs.")
	}
	drawn := f.expect(decisionPath(&decision), http.StatusOK, "gathering rank").find(rects)
	if want := `class="gathering" x="50.00%" width="50.00%"`; drawn[len(drawn)-1] != want {
		t.Errorf("the node is drawn as %q, want it to end in %s", drawn, want)
	}
}

func TestNodeIsDrawnBeforeAndAfter(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "sweep")
	s.Nodes[0].Capacity["gpu"] = 10
	s.Apps[1].Requests = []wire.Request{{ID: "r1", Resources: wire.Resources{"gpu": 4}}}
	s.Apps = append(s.Apps, wire.App{ID: "system", Containers: []wire.Container{
		{ID: "going", Node: "n1", Resources: wire.Resources{"gpu": 1}, TerminatingSince: f.start},
		{ID: "later", Node: "n1", Resources: wire.Resources{"gpu": 5}, State: wire.StateQueued},
	}})
	got := f.expect(decisionPath(f.decide(s, 0)), http.StatusOK, "10 GPUs").find(rects)
	want := []string{
		`class="stays" x="0.00%" width="40.00%"`, `class="leaving" x="40.00%" width="10.00%"`, `class="warn" x="50.00%" width="40.00%"`,
		`class="stays" x="0.00%" width="40.00%"`, `class="claimed" x="40.00%" width="40.00%"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// crowded has one borrowed container on each of n nodes, or all on none, and a queue that is owed them.
func crowded(n int, withNodes bool) *wire.Snapshot {
	one, all := wire.Resources{"gpu": 1}, wire.Resources{"gpu": int64(n)}
	s := &wire.Snapshot{
		Cluster: fmt.Sprint("nodes-", withNodes),
		Queues:  []wire.Queue{{Name: "owner", Quota: wire.Quota{Guaranteed: all}}, {Name: "borrower"}},
		Apps: []wire.App{
			{ID: "old", Queue: "borrower"},
			{ID: "new", Queue: "owner", Requests: []wire.Request{{ID: "r", Resources: one, Count: int64(n)}}},
		},
	}
	for i := range n {
		container := wire.Container{ID: fmt.Sprintf("c%03d", i), Resources: one}
		if withNodes {
			container.Node = fmt.Sprint("n", i)
			s.Nodes = append(s.Nodes, wire.Node{ID: container.Node, Capacity: one})
		} else {
			s.Capacity = all
		}
		s.Apps[0].Containers = append(s.Apps[0].Containers, container)
	}
	return s
}

func TestPagesOfALargeDecisionHoldEachVictimOnce(t *testing.T) {
	f := newFixture(t)
	const victims = 70
	onNodes, pooled := decisionPath(f.decide(crowded(victims, true), 0)), decisionPath(f.decide(crowded(victims, false), 0))
	f.expect(pooled, http.StatusOK, "the whole cluster", "See all of this node")
	f.expect(onNodes+"?page=99", http.StatusOK, "61–70 of 70")
	f.expect("/ui/search?q=old", http.StatusOK, "See them all")
	victim := regexp.MustCompile(`href="/ui/search\?q=(c\d+)"`)
	for _, first := range []string{
		onNodes, pooled + "?node=&container=c069", onNodes + "/what-if?replay=1&minRuntime=1h", "/ui/preemptions?cluster=nodes-true",
	} {
		var seen []string
		pages := 0
		for next := []string{first}; len(next) > 0; pages++ {
			r := f.expect(next[0], http.StatusOK)
			seen, next = append(seen, r.find(victim)...), r.find(nextLink)
		}
		slices.Sort(seen)
		if listed := len(seen); pages < 2 || listed != victims || len(slices.Compact(seen)) != victims {
			t.Errorf("%s has %d victims on %d pages, want %d different ones on several", first, listed, pages, victims)
		}
	}
}

func TestQueueTree(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "sweep")
	f.decide(s, 0)
	r := f.expect("/ui/cluster?cluster=prod", http.StatusOK, "ads 1 unserved 0 4 4 13", "batch 8 4 4 0")
	wantPhrases(t, strings.Join(r.find(rects), "\n"), `class="borrowed" x="43.48%" width="43.48%"`, `class="fair" x="0.00%" width="43.48%"`)

	s.Queues = append(s.Queues, wire.Queue{Name: "teams"})
	for i := range 60 {
		s.Queues = append(s.Queues, wire.Queue{Name: fmt.Sprint("team", i), Parent: "teams"})
	}
	s.Apps = append(s.Apps, wire.App{ID: "late", Queue: "team7", Requests: []wire.Request{{ID: "r", Resources: wire.Resources{"gpu": 9}}}})
	f.decide(s, time.Second)
	if top := f.expect("/ui/cluster?cluster=prod", http.StatusOK, "teams 60 queues 1 unserved"); strings.Contains(top.html, "team0") {
		t.Error("a long tree is not folded")
	}
	f.expect("/ui/cluster?cluster=prod&under=teams&page=2", http.StatusOK, "All queues / teams", "team50", "team59", "51–60 of 60")
}

func TestPrunedSnapshotAndSilentSchedulerAreSaid(t *testing.T) {
	f := newFixture(t)
	f.start = time.Now().Add(-9 * 24 * time.Hour)
	decision := f.decide(f.contended("prod", "sweep"), 0)
	servicetest.Exec(t, f.DatabaseURL, `DELETE FROM inputs`)
	f.expect(decisionPath(decision), http.StatusOK, "has been pruned", decision.Events[0].Message)
	f.expect(decisionPath(decision)+"/what-if?replay=1", http.StatusGone, "can no longer be replayed")
	f.expect("/ui/cluster?cluster=prod", http.StatusOK, "9d ago and has expired")
}

func TestWhatIfOffersAndChecksTheWholePolicy(t *testing.T) {
	f := newFixture(t)
	path := decisionPath(f.decide(f.contended("prod", "sweep"), 0)) + "/what-if?replay=1"
	form := f.expect(path+"&grace=&selectors=fit+,opportunistic,", http.StatusOK, "identical")
	for field := range reflect.TypeFor[wire.Policy]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !strings.Contains(form.html, `name="`+name+`"`) {
			t.Errorf("the form lacks %s", name)
		}
		if name == "governed" {
			continue // Any word can be a resource.
		}
		refused := f.expect(path+"&"+name+"=NaN", http.StatusUnprocessableEntity, "Nothing was replayed")
		if !strings.Contains(refused.html, `aria-describedby="`+name+`-help" aria-invalid`) {
			t.Errorf("a bad %s is not marked", name)
		}
	}
	f.expect(path+"&tolerance=1.5", http.StatusOK, "Would have been spared")
	f.expect(path+"&observeOnly=true", http.StatusOK, "With observeOnly: true")
}

func TestWhatIfStatesAnAdaptiveSettingOnlyIfItIsTyped(t *testing.T) {
	f := newFixture(t)
	s := patient("prod", 0)
	s.Policy, s.Apps[1].Requests[0].PendingSince = wire.PolicyPatch{}, servicetest.Epoch.Add(-20*time.Minute)
	decision := f.Decide(t, s)
	path := decisionPath(&decision) + "/what-if?replay=1"
	form := f.expect(path+"&maxWait=&maxGap=&lossAllowance=", http.StatusOK, "With the same policy", "Victims 1 → 1")
	wantPhrases(t, form.html, `name="maxWait" value="" placeholder="follows the cluster, up to 6h"`, `name="maxGap" value="" placeholder="follows the cluster, now 2m"`)
	f.expect(path+"&maxWait=6h&maxGap=2m", http.StatusOK, "With maxWait: 6h maxGap: 2m", "was not stated", "Victims 1 → 0")
}

func TestCapsAndStatelessAppsAreShown(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "web")
	s.Apps[0].Stateless = true
	s.Caps = []wire.Cap{{Name: "qos/short", Resources: wire.Resources{"gpu": 0}}, {Name: "user/u1", Apps: new(int64(0))}}
	s.Apps[1].Requests[1] = wire.Request{ID: "capped", Resources: wire.Resources{"gpu": 1}, Caps: []string{"qos/short"}}
	path := decisionPath(f.decide(s, 0))
	f.expect(path, http.StatusOK, "of web in batch stateless")
	f.expect(path+"/unserved", http.StatusOK, "over cap", "qos/short 0 GPUs any number user/u1 any amount 0")
	f.expect("/ui/search?q=capped", http.StatusOK, "over cap", "qos/short")
}

func TestANodeCountsOnlyItsOwnPartOfAGang(t *testing.T) {
	f := newFixture(t)
	s := crowded(40, true)
	s.Nodes, s.Apps[0].MinContainers = s.Nodes[:5], 40
	for i := range s.Apps[0].Containers {
		s.Nodes[i/8].Capacity, s.Apps[0].Containers[i].Node = wire.Resources{"gpu": 8}, s.Nodes[i/8].ID
	}
	s.Apps[1].Requests[0] = wire.Request{ID: "r", Resources: wire.Resources{"gpu": 8}}
	f.expect(decisionPath(f.decide(s, 0)), http.StatusOK, "It waits for 8 containers there and 32 containers on other nodes, whose grace ends at")
}
