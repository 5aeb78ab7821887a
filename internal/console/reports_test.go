package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

const day = 24 * time.Hour

// inDepartments puts ads under product, and batch under research.
func inDepartments(s *wire.Snapshot) *wire.Snapshot {
	s.Queues[0].Parent, s.Queues[1].Parent = "product", "research"
	s.Queues = append(s.Queues, wire.Queue{Name: "product"}, wire.Queue{Name: "research"})
	return s
}

// killAt has the app victim lose an hour of 4 GPUs to rank, from a warning at that time.
func (f *fixture) killAt(at time.Time, victim string) {
	f.t.Helper()
	f.start = at
	s := inDepartments(f.contended("prod", victim))
	s.Apps[0].User, s.Apps[0].Containers[1].StartedAt = "user-of-"+victim, at.Add(20*time.Second-time.Hour)
	f.decide(s, 0)
	f.decide(s, 20*time.Second)
	s.Apps[0].Containers, s.Apps[1].Requests = s.Apps[0].Containers[:1], nil
	s.Apps[1].Containers = []wire.Container{{ID: "own", Node: "n1", Resources: wire.Resources{"gpu": 4}}}
	f.decide(s, time.Minute)
}

var spikes = regexp.MustCompile(`<a href="(/ui/cost[^"]*)" aria-label="From`)

// Every round is recorded just now, so by the database's clock all would be one spike.
func TestWeekAndMonthGoByTheDecisionsTime(t *testing.T) {
	f := newFixture(t)
	now := time.Now()
	for _, days := range []time.Duration{45, 20, 5, 2} {
		f.killAt(now.Add(-days*day), fmt.Sprint("ago", int(days)))
	}
	for period, victims := range map[string][]string{"24h": {}, "7d": {"ago5", "ago2"}, "30d": {"ago20", "ago5", "ago2"}} {
		n := len(victims)
		overview := f.expect("/ui/cluster?cluster=prod&period="+period, http.StatusOK, fmt.Sprintf("Killed %d Released 0 Still warned 0 GPU-hours lost %d", n, 4*n))
		plot := f.send(http.MethodGet, "/ui/queues?cluster=prod&queue=research&period="+period, "")
		for _, links := range [][]string{overview.find(spikes), plot.find(spikes)} {
			if len(links) != n {
				t.Fatalf("%s has the spikes %q, want %d", period, links, n)
			}
			for i, link := range links {
				f.expect(link, http.StatusOK, victims[i]+" in batch 1 4 0 0", "Taken from For Containers GPU-hours batch ads 1 4")
			}
		}
	}
	f.expect("/ui/cluster?cluster=prod&since=1970-01-01T00:00&until=9999-01-01T00:00", http.StatusOK, "Killed 4")
	f.expect("/ui/cost?cluster=prod&period=last+month", http.StatusOK, fmt.Sprintf("00:00:00 to %s-01 00:00:00", now.UTC().Format("2006-01")))
	const month = "?cluster=prod&period=30d"
	f.expect("/ui/cluster"+month, http.StatusOK, "Claimants that started 100%", "Who took most from whom", "batch ads 3 12")
	f.expect("/ui/cost"+month, http.StatusOK, "product 0 0 3 12 ads 0 0 3 12 research 3 12 0 0 batch 3 12 0 0 All 3 12 3 12")
	f.expect("/ui/cost"+month+"&by=user&queue=research", http.StatusOK, "user-of-ago20 1 4 0 0")
	f.expect("/ui/queues"+month+"&queue=product", http.StatusOK, "Hours below guarantee 0.05 of 0.15", "Mean guarantee 4")
	f.expect("/ui/queues"+month, http.StatusOK, "All queues", "research 5.33 4 0 0 even batch")
	f.expect("/ui/queues"+month+"&queue=reserch", http.StatusUnprocessableEntity, `did you mean "research"`)
	sheet := f.send(http.MethodGet, "/ui/cost.csv"+month, "")
	wantPhrases(t, sheet.html+sheet.header.Get("Content-Disposition"), "GPU-hours lost", "prod,batch,research,3,0,12,0,0,0,2,", "attachment; filename=cost-prod-by-queue-")
}

func TestARangeAcrossMidnightAndInAnotherZone(t *testing.T) {
	f := newFixture(t)
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	for i, minutes := range []time.Duration{-90, -10, 10, 90} {
		f.killAt(midnight.Add(minutes*time.Minute), fmt.Sprint("app", i))
	}
	for _, night := range []string{
		"?cluster=prod&since=2026-02-28T23:00&until=2026-03-01T01:00",
		"?cluster=prod&since=2026-03-01T04:30%2B05:30&until=2026-02-28T17:00-08:00",
	} {
		overview := f.expect("/ui/cluster"+night, http.StatusOK, "Killed 2", "23:30 Mar 1 00:30")
		wantPhrases(t, overview.html, `name="since" value="2026-02-28T23:00"`, `name="until" value="2026-03-01T01:00"`)
		f.expect("/ui/cost"+night, http.StatusOK, "2026-02-28 23:00:00 to 2026-03-01 01:00:00", "All 2 8 2 8")
		if text := f.expect("/ui/preemptions"+night, http.StatusOK, "2026-03-01 00:10:00", "2026-02-28 23:50:00").text(); strings.Contains(text, "app0") || strings.Contains(text, "app3") {
			t.Errorf("%s lists: %s", night, text)
		}
	}
}

func TestAShadowRunIsKeptApartFromRealLosses(t *testing.T) {
	f := newFixture(t)
	s := inDepartments(f.contended("prod", "sweep"))
	s.Policy.ObserveOnly = new(true)
	for minute := range time.Duration(5) {
		f.decide(s, minute*time.Minute)
	}
	const mark = "Nothing here was ordered, and nothing was lost."
	overview := f.expect("/ui/cluster?cluster=prod", http.StatusOK, mark, "Would have been preempted 1 GPU-hours at stake 0.67", "1 still waited",
		"Killed 0 Released 0 Still warned 0 GPU-hours lost 0", "Nothing was preempted in this period")
	f.expect(overview.find(spikes)[0], http.StatusOK, mark, "Work that would have been lost", "sweep in batch 1 0.67")
	for _, path := range []string{"/ui/shadow?cluster=prod&queue=research", "/ui/search?q=c2", "/ui/search?q=rank"} {
		f.expect(path, http.StatusOK, mark, "would have been preempted, and lost 10m of work", "The request was still waiting 4m later")
	}
	f.expect("/ui/shadow?cluster=prod", http.StatusOK, "Would have been preempted 1 GPU-hours at stake 0.67", "1 still waited")
	f.expect("/ui/shadow?cluster=prod&since=2020-01-01T00:00", http.StatusOK, "Would have been preempted 1")
	f.expect("/ui/cost?cluster=prod", http.StatusOK, "No container was killed or released")
	f.expect("/ui/preemptions?cluster=prod", http.StatusOK, "No preemption matches")
	f.expect("/ui/what-if?cluster=prod&replay=1&minRuntime=1h", http.StatusOK, "5 decisions", "count what they would have ordered",
		"Victims 1 → 1 GPU-hours at stake 0.67 → 32", "Each round is replayed on its own")
}

func TestWhatIfOverAPeriodChecksItsForm(t *testing.T) {
	f := newFixture(t)
	f.killAt(f.start, "sweep")
	const path = "/ui/what-if?cluster=prod&replay=1"
	f.expect(path+"&minRuntime=24h", http.StatusOK, "With minRuntime: 24h", "Victims 1 → 0", "Requests served by victims 1 → 0", "batch 1 → 0")
	f.expect(path+"&grace=soon", http.StatusUnprocessableEntity, "Nothing was replayed", "must be a duration")
	f.expect(path+"&until=2020-01-01T00:00", http.StatusUnprocessableEntity, "No decision of this period")
	linked := f.send(http.MethodGet, path+"&minRuntime=24h", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
	wantPhrases(t, linked.text(), "Decide this period again")
}

func TestMovesDrainsLoansAndLimitsAreShown(t *testing.T) {
	f := newFixture(t)
	first := f.Decide(t, servicetest.Placed("prod", 0))
	f.Decide(t, servicetest.Placed("prod", 100))
	f.expect("/ui/search?q=small", http.StatusOK, "Moves to n2", "Chosen by compact")
	f.expect("/ui/search?q=doomed", http.StatusOK, "For the drain of its node")
	f.expect("/ui/search?q=either", http.StatusOK, "The room is lent, and may be taken back. It runs as the request's alternative 1.")
	f.expect("/ui/preemptions?cluster=prod", http.StatusOK, "the drain of its node drain", "compact moves to n2")
	f.expect(decisionPath(&first), http.StatusOK, first.Notices[0].Message, "moves to n2", "by drain", "2 tpu 0 r2 of either: 1 tpu 1", "alternative 1")
	f.expect("/ui/cluster?cluster=prod&resource=tpu", http.StatusOK, "pinned", "Pending Kept back", "reserve 0 2 1 0 1")
	f.expect("/ui/cluster?cluster=prod&resource=gpu", http.StatusOK, "Past usage, hours", " 0.06 ")
}

func TestTheStoredSideIsTheSameWhateverIsTried(t *testing.T) {
	f := newFixture(t)
	s := inDepartments(f.contended("prod", "sweep"))
	s.Policy.ObserveOnly = new(true)
	// The request is unserved under some policies and not under others, while its victim changes.
	for minute := range time.Duration(6) {
		s.Apps[0].Containers[1].ID = fmt.Sprint("c", 2+int(minute)/2)
		if minute%2 == 1 {
			s.Policy.MinRuntime = new(wire.Duration(day))
		} else {
			s.Policy.MinRuntime = nil
		}
		f.decide(s, minute*time.Minute)
	}
	for _, tried := range []string{"", "&observeOnly=false", "&minRuntime=0s", "&minRuntime=1h", "&selectors=fifo"} {
		f.expect("/ui/what-if?cluster=prod&replay=1"+tried, http.StatusOK, "Victims 1 →", "GPU-hours at stake 0.67 →", "Requests served by victims 1 →")
	}
}

func TestAWhatIfThatChangesNothingSaysWhy(t *testing.T) {
	f := newFixture(t)
	s := f.contended("prod", "sweep")
	first, second := decisionPath(f.decide(s, 0)), decisionPath(f.decide(s, 5*time.Second))
	s.Cluster, s.Apps = "calm", s.Apps[:1]
	f.decide(s, 0)
	for path, why := range map[string]string{
		first + "/what-if?replay=1":                  "no setting was changed",
		first + "/what-if?replay=1&maxWait=1m":       "The same victims are still the cheapest that may be taken. The requests that still wait fit on no node. A queue that states its own maxWait",
		second + "/what-if?replay=1&grace=2m":        "warned in an earlier round",
		"/ui/what-if?cluster=calm&replay=1&grace=2m": "no request was short of room",
	} {
		f.expect(path, http.StatusOK, why)
	}
	if r := f.expect(first+"/what-if?replay=1&grace=2m", http.StatusOK); strings.Contains(r.html, `class="unchanged"`) {
		t.Errorf("another grace changes a deadline: %s", r.text())
	}
}

func TestQueuesShowWhoIsOverAndUnderAndCanBeSorted(t *testing.T) {
	f := newFixture(t)
	f.start = time.Now().Add(-time.Minute)
	s := inDepartments(f.contended("prod", "sweep"))
	f.decide(s, 0)
	f.decide(s, 30*time.Second)
	rows := regexp.MustCompile(`(\w+) [0-9. <]+ (4 over|4 under, waiting)`)
	for order, want := range map[string]string{"": "product- ads- research+ batch+", "now": "research+ batch+ product- ads-", "-used": "product- ads- research+ batch+", "used": "research+ batch+ product- ads-"} {
		var got []string
		for _, row := range rows.FindAllStringSubmatch(f.expect("/ui/queues?cluster=prod&sort="+order, http.StatusOK, "Hours below Now").text(), -1) {
			got = append(got, row[1]+map[bool]string{true: "+", false: "-"}[row[2] == "4 over"])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("by %q the queues are %q, want %q", order, got, want)
		}
	}
}

func TestThePeriodAndPartitionSurviveEveryTab(t *testing.T) {
	f := newFixture(t)
	f.killAt(time.Now().Add(-20*day), "ago20")
	f.killAt(time.Now().Add(-2*day), "ago2")
	tabs := regexp.MustCompile(`(?m)^    <a href="([^"]*)" [^>]*>[A-Z][a-z ]+</a>$`)
	path := "/ui/cluster?cluster=prod&partition=&period=7d"
	for i := range 8 {
		links := f.expect(path, http.StatusOK).find(tabs)
		if path = links[(i+1)%8]; !strings.HasSuffix(path, "?cluster=prod&partition=&period=7d") {
			t.Fatalf("tab %d leads to %s", i, path)
		}
	}
	if text := f.expect("/ui/preemptions?cluster=prod&period=7d", http.StatusOK, "ago2").text(); strings.Contains(text, "ago20") {
		t.Errorf("the list passes its period: %s", text)
	}
	f.expect("/ui/cost?cluster=prod&period=7d&partition=", http.StatusOK, "in the default partition", "All 1 4 1 4")
}

func TestTimesAreInTheReadersZoneAndALinkMeansTheSameToAll(t *testing.T) {
	f := newFixture(t)
	// Berlin's clocks go forward at one in UTC.
	f.killAt(time.Date(2026, time.March, 29, 1, 30, 0, 0, time.UTC), "sweep")
	in := func(zone, path string) reply {
		return f.send(http.MethodGet, path, "", "Cookie", "preemptd_zone="+zone)
	}
	const night = "?cluster=prod&since=2026-03-29T00:00&until=2026-03-29T06:00&zone=Europe/Berlin"
	wantPhrases(t, in("Europe/Berlin", "/ui/preemptions"+night).text(), "2026-03-29 03:30:00", "in Europe/Berlin")
	wantPhrases(t, in("Europe/Berlin", "/ui/cluster"+night).text(), "Mar 29 01:00 03:00 04:00", "From Mar 29 03:30")
	wantPhrases(t, in("America/Chicago", "/ui/cost"+night).text(), "2026-03-28 18:00:00 to 2026-03-28 23:00:00", "All 1 4 1 4")
	wantPhrases(t, in("Asia/Kolkata", "/ui/cost?cluster=prod&period=last+month").text(), "-01 00:00:00 to ")
	for _, zone := range []string{"Mars/Olympus", "Local", "../../etc/passwd"} {
		wantPhrases(t, in(zone, "/ui/preemptions"+night).text(), "2026-03-29 01:30:00", "in UTC")
	}
	f.expect("/ui/cost?cluster=prod&since=2026-03-29T00:00&zone=Mars", http.StatusUnprocessableEntity, "time zone that is not known")
}

func TestTheCostFileIsOfThePagesOwnTimes(t *testing.T) {
	f := newFixture(t)
	f.killAt(time.Now().Add(-time.Hour), "sweep")
	download := regexp.MustCompile(`href="(/ui/cost.csv[^"]*)"`)
	page := f.expect("/ui/cost?cluster=prod&period=7d&queue=research", http.StatusOK, "not final")
	f.start = time.Now()
	later := inDepartments(f.contended("prod", "later"))
	f.decide(later, 0)
	f.decide(later, 15*time.Second)
	if link := page.find(download)[0]; !strings.Contains(f.expect(link, http.StatusOK).html, ",1,0,4,0,0") {
		t.Errorf("the file of %s has what came after the page", link)
	}
	for query, want := range map[string]string{
		"&since=2026-01-01T00:00&until=2026-02-01T00:00&queue=research":     "cost-prod-research-by-queue-2026-01-01-to-2026-02-01.csv",
		"&since=2026-01-01T06:30&until=2026-01-02T00:00&by=app&shadow=true": "shadow-cost-prod-by-app-2026-01-01T0630-to-2026-01-02.csv",
	} {
		link := f.expect("/ui/cost?cluster=prod"+query, http.StatusOK, "These figures are final.").find(download)[0]
		if got := f.expect(link, http.StatusOK).header.Get("Content-Disposition"); got != "attachment; filename="+want {
			t.Errorf("the file is %s, want %s", got, want)
		}
	}
	later.Apps[0].Containers[1].ID = "c3"
	f.decide(later, 16*time.Second)
	f.expect("/ui/cost?cluster=prod&since=2026-01-01T00:00&until=9000-01-01T00:00", http.StatusOK, "not final: 1 preemption of this period had not ended")
}
